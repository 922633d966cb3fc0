"""The simulator's SdIRiceviFile web service, to be served over mutual TLS."""

import random
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from flask import Flask, Response, request

from schemas.days import ROME
from schemas.receipts import MAX_RECEIPT_SIZE
from sdi_client.sdicoop.messages import read_file, write_fault, write_reply
from sdi_client.sdicoop.mtom import BadMessage, Message
from sdi_client.simulator.exchange import Answer, receive
from sdi_client.simulator.ledger import Ledger

SERVICE_PATH = "/ricevi_file"


@dataclass(frozen=True)
class Faults:
    """Trouble on demand, set with `PUT /faults`."""

    delay: float = 0
    """Seconds that each call takes."""
    busy: float = 0
    """The share of calls that get EI02."""
    lost_requests: float = 0
    lost_replies: float = 0


def create_service(
    ledger: Ledger, on_file: Callable[[], None], clock: Callable[[], datetime]
) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_RECEIPT_SIZE
    faults = Faults()

    @app.post(SERVICE_PATH)
    def receive_file() -> Response:
        try:
            file = read_file(Message(request.content_type or "", request.get_data()))
        except BadMessage as error:
            return _respond(write_fault(str(error)), 500)
        time.sleep(faults.delay)
        now = clock().astimezone(ROME)
        if random.random() < faults.lost_requests:
            answer = Answer(lost=True)
        elif random.random() < faults.busy:
            answer = Answer(error="EI02")
        else:
            answer = receive(ledger, file, now)
            on_file()
        if answer.lost or random.random() < faults.lost_replies:
            # The plain socket's method: the TLS one would let the reply out unencrypted.
            socket.socket.shutdown(request.environ["gunicorn.socket"], socket.SHUT_RDWR)
        return _respond(write_reply(answer.sdi_id, now, answer.error))

    @app.put("/faults")
    def set_faults() -> Response:
        nonlocal faults
        faults = Faults(**request.get_json())
        return Response(status=204)

    return app


def _respond(message: Message, status: int = 200) -> Response:
    return Response(message.body, status, content_type=message.content_type)
