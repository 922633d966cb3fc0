"""TrasmissioneFatture, the service that SdI calls with receipts. It has a listener of its own."""

import logging
from collections.abc import Mapping

from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden

from gateway import receipts
from gateway.api.problems import answer_errors_as_problems
from gateway.context import Gateway
from schemas.receipts import MAX_RECEIPT_SIZE
from sdi_client.sdicoop.listener import caller_has_subject
from sdi_client.sdicoop.messages import NamedFile, read_file
from sdi_client.sdicoop.mtom import BadMessage, Message

log = logging.getLogger(__name__)


def create_callback(gateway: Gateway, sdi_subject: Mapping[str, str]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_RECEIPT_SIZE
    answer_errors_as_problems(app)

    # Any path: the address is whatever was registered at accreditation.
    @app.post("/")
    @app.post("/<path:path>")
    def receive(path: str = "") -> Response:
        if not caller_has_subject(request.environ, sdi_subject):
            log.warning("Refused a callback from %s, which is not SdI", request.remote_addr)
            raise Forbidden("Only SdI may call this service.")
        message = Message(request.content_type or "", request.get_data(cache=False))
        try:
            file = read_file(message)
        except BadMessage:
            # Refusing would only bring the same message back in 12 hours. Keep it for a person.
            file = NamedFile("unreadable-callback", message.body)
        receipts.store(gateway, "sdicoop", file.name, file.content)
        # The usual answer to a one-way operation. Some SOAP clients fail on an empty 200.
        return Response(status=202, content_type="text/xml")

    return app
