"""Caddy in front of Varco, as in docs/operator/install.md, with the test's own certificate."""

import os
import subprocess
from contextlib import contextmanager

from tests.support.sandbox import running
from tests.support.servers import eventually, listens


@contextmanager
def tls_proxy(folder, port, certificate, upstream):
    pem = folder / "proxy.pem"
    certificate.private_key_and_cert_chain_pem.write_to_path(pem)
    (folder / "Caddyfile").write_text(f"""{{
        admin off
        auto_https off
    }}
    https://:{port} {{
        bind 127.0.0.1
        tls {pem} {pem}
        reverse_proxy {upstream}
    }}""")
    home = {"HOME": str(folder), "PATH": os.environ["PATH"]}
    with running(["caddy", "run"], cwd=folder, env=home, stderr=subprocess.DEVNULL):
        eventually(lambda: listens(port))
        yield
