"""A mutual-TLS server on loopback that answers each request as a test tells it to."""

import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

from sdi_client.sdicoop.listener import server_context
from sdi_client.sdicoop.mtom import Message


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]) if self.server.reads else 0)
        self.message = Message(self.headers["Content-Type"], body)
        self.server.requests.append(self.message)
        self.server.script(self)

    def do_GET(self):
        self.server.script(self)

    def reply(self, message, status=200, **headers):
        self.send_response(status)
        headers |= {"Content-Type": message.content_type, "Content-Length": len(message.body)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(message.body)

    def hang_up(self):
        self.close_connection = True

    def log_message(self, *_):
        pass


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def finish_request(self, plain, address):
        self.connections += 1
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        with suppress(OSError), self.context.wrap_socket(plain, server_side=True) as secure:
            Exchange(secure, address, self)


@contextmanager
def scripted_server(credentials, script, version=ssl.TLSVersion.TLSv1_2):
    """`script` gets an `Exchange` for each request. The server keeps them in `requests`.

    With `reads` turned off, it answers without reading a request's body.
    """
    with _Server(("127.0.0.1", 0), Exchange) as server:
        server.context = server_context(credentials)
        server.context.maximum_version = version
        server.script, server.requests, server.connections = script, [], 0
        server.reads = True
        server.url = f"https://127.0.0.1:{server.server_address[1]}/ricevi_file"
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
