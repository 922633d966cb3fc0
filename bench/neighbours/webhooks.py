"""A neighbour with 200 webhooks for all companies."""

import json
import sys
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from gateway.webhooks.endpoints import MOST_FOR_ONE_CREATOR
from schemas.sample import SELLER
from tests.support.sandbox import running
from tests.support.servers import eventually, free_port, listens

WEBHOOKS = 200


@contextmanager
def many_webhooks(rig, hanging=0):
    """Yields a function that tells how many messages each webhook, by its number, has taken.

    The first `hanging` of them never answer. Number `WEBHOOKS` is the quiet company's own.
    The rig must have loopback in `webhook_networks`.
    """
    port = free_port()

    def call(key, method, path, body=None):
        # A connection for each call, since the server closes one that has been idle.
        with closing(rig.connect()) as connection:
            connection.headers = {"Authorization": f"Bearer {key}"}
            return connection.fetch(method, path, body and json.dumps(body).encode())

    def taken():
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/")
            return Counter({int(n): count for n, count in json.load(connection.getresponse())})

    with ExitStack() as stack:
        receiver = [sys.executable, "-m", "bench.neighbours.receiver", str(port), str(hanging)]
        stack.enter_context(running(receiver, cwd=Path(__file__).parents[2]))
        eventually(lambda: listens(port))
        for number in range(WEBHOOKS + 1):
            if number == WEBHOOKS:
                key = rig.varco("key", "create", "quiet hook", "--company", SELLER).strip()
            elif number % MOST_FOR_ONE_CREATOR == 0:
                key = rig.varco("key", "create", f"hooks {number}", "--all-companies").strip()
            made = call(key, "POST", "/v1/webhooks", {"url": f"http://127.0.0.1:{port}/{number}"})
            stack.callback(call, key, "DELETE", f"/v1/webhooks/{json.loads(made)['id']}")
        yield taken
