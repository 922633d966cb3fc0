"""Stands before Dovecot on loopback, and gives it the habits of other IMAP servers."""

import re
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress

from sdi_client.pec.account import Server
from tests.support.pec import server_certificate, trusting

HANG_UP, SILENCE = b"(hang up)", b"(silence)"


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        proxy = self.server
        with (
            suppress(OSError),
            proxy.tls.wrap_socket(self.request, server_side=True) as client,
            trusting().wrap_socket(socket.socket(), server_hostname="127.0.0.1") as dovecot,
        ):
            dovecot.connect(proxy.dovecot)
            while True:
                for source in select.select([client, dovecot], [], [])[0]:
                    # A whole TLS record, in which Dovecot puts the whole of a short answer.
                    data = source.recv(2**16)
                    edited = _edit(data, proxy.commands if source is client else proxy.answers)
                    proxy.edits += edited != data
                    if not data or HANG_UP in edited:
                        return
                    if SILENCE not in edited:
                        (dovecot if source is client else client).sendall(edited)


def _edit(data, changes):
    for pattern, replacement in changes.items():
        data = re.sub(pattern, replacement, data)
    return data


@contextmanager
def imap_proxy(provider, commands=(), answers=()):
    """Each maps patterns to what replaces them. The provider's later channels go through it."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.commands, proxy.answers, proxy.edits = dict(commands), dict(answers), 0
        proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server_certificate().configure_cert(proxy.tls)
        proxy.dovecot, provider.imap = provider.imap, Server(*proxy.server_address)
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
            provider.imap = proxy.dovecot
