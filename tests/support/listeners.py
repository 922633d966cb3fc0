"""Where alerts go in tests: a mail server and a chat webhook, on loopback."""

import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from aiosmtpd.controller import Controller

from tests.support.servers import free_port

CHAT_TOKEN = "chat-token-6f1d"


class Postbox:
    def __init__(self):
        self.messages, self._port = [], free_port()
        self.url = f"mailto://127.0.0.1:{self._port}?from=varco@example.com&to=ops@example.com"

    def __enter__(self):
        self._server = Controller(
            self, "127.0.0.1", self._port, ready_timeout=60, server_hostname="mail.example"
        )
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.messages.append(f"{mail['Subject']}\n{mail.get_body(['plain']).get_content()}")
        return "250 OK"


class Chat:
    def __init__(self):
        self.messages, self.status = [], 200
        chat = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if chat.status == 200:
                    chat.messages.append(f"{sent['title']}\n{sent['message']}")
                self.send_response(chat.status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self._server.server_port}/{CHAT_TOKEN}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def about(listener, words):
    return [message for message in listener.messages if words in message]
