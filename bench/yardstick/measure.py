"""Time the yardstick from POST to "delivered" and print one JSON line.

    python -m bench.yardstick.measure [--count 2000] [--lines 10] [--worker fork|simple] [--db URL]

Needs flask, rq, lxml, requests, sqlalchemy, gunicorn, psutil and `redis-server` on PATH.
The three stages run one after another. CPU time counts the web, worker, poller and Redis
processes; it leaves out the load generator, the SdI stand-in and a PostgreSQL server.

It validates against the Agenzia's XSD if the tests' folder of official files has it, and otherwise
against the equivalent one that Varco writes from its own tables. `xsd` in the output says which.
"""

import argparse
import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from bench.yardstick.sample import invoice
from schemas.format.ordinary import ORDINARY
from schemas.format.xsd import write_xsd
from tests.support.shared import OFFICIAL

HERE = Path(__file__).parent
CLIENTS = 8
WORKERS = {"fork": "Worker", "simple": "SimpleWorker"}


class StandIn(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock = threading.Lock()
    received = 0

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        with self.lock:
            StandIn.received += 1
            sdi_id = StandIn.received
        self.reply(str(sdi_id))

    def do_GET(self):
        receipt = "<RicevutaConsegna><IdentificativoSdI>{}</IdentificativoSdI></RicevutaConsegna>"
        self.reply(json.dumps([receipt.format(n + 1) for n in range(self.received)]))

    def reply(self, text):
        self.send_response(200)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def find_xsd(scratch):
    """Which kind it is, and its file."""
    if official := max((OFFICIAL / "invoice").glob("*VFPR12*.xsd"), default=None):
        return "official", official
    generated = Path(scratch) / "ordinary.xsd"
    generated.write_bytes(write_xsd(ORDINARY))
    return "generated", generated


def cpu_of(*children):
    roots = [psutil.Process(child.pid) for child in children]
    return sum(sum(p.cpu_times()[:4]) for root in roots for p in [root, *root.children()])


def post_all(port, bodies):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for body in bodies:
        connection.request("POST", "/invoices", body, {"Content-Type": "application/xml"})
        response = connection.getresponse()
        response.read()
        assert response.status == 202, response.status


def run_python(code):
    """Run `code` once per line of stdin, so that start-up stays outside the timing."""
    program = (
        "import sys, textbook, rq\nprint(flush=True)\n"
        f"for _ in sys.stdin:\n {code}; print(flush=True)"
    )
    child = subprocess.Popen(
        [sys.executable, "-c", program], cwd=HERE, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    child.stdout.readline()
    return child


def trigger(children):
    for child in children:
        child.stdin.write(b"\n")
        child.stdin.flush()
    for child in children:
        assert child.stdout.readline(), "a stage died"


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--count", type=int, default=2000)
    options.add_argument("--lines", type=int, default=10)
    options.add_argument("--worker", choices=WORKERS, default="simple")
    options.add_argument("--db")
    args = options.parse_args()

    sdi = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=sdi.serve_forever, daemon=True).start()
    scratch = tempfile.TemporaryDirectory()
    port, redis_socket = free_port(), f"{scratch.name}/redis.sock"
    xsd_kind, xsd = find_xsd(scratch.name)
    os.environ.update(
        PYTHONDONTWRITEBYTECODE="1",
        TEXTBOOK_SDI=f"http://127.0.0.1:{sdi.server_port}",
        TEXTBOOK_DB=args.db or f"sqlite:///{scratch.name}/db",
        TEXTBOOK_REDIS=f"unix://{redis_socket}",
        TEXTBOOK_XSD=str(xsd),
    )
    # It reads those variables as it loads.
    from bench.yardstick import textbook

    textbook.Base.metadata.drop_all(textbook.engine)
    textbook.Base.metadata.create_all(textbook.engine)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    redis = subprocess.Popen(
        ["redis-server", "--port", "0", "--unixsocket", redis_socket, "--save", ""], **quiet
    )
    web = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "gunicorn",
            "-w2",
            "--preload",
            "--no-control-socket",
            f"-b127.0.0.1:{port}",
            "textbook:app",
        ],
        cwd=HERE,
        **quiet,
    )
    work = f"rq.{WORKERS[args.worker]}([textbook.queue]).work(burst=True, logging_level='ERROR')"
    workers = [run_python(work) for _ in range(2)]
    poller = run_python(f"assert textbook.poll() == {args.count}")
    everyone = [redis, web, *workers, poller]
    bodies = [invoice(n + 1, args.lines) for n in range(args.count)]

    def accept():
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(lambda k: post_all(port, bodies[k::CLIENTS]), range(CLIENTS)))

    stages = {
        "accept": accept,
        "submit": lambda: trigger(workers),
        "poll": lambda: trigger([poller]),
    }
    cpu_ms, wall = {}, {}
    try:
        for name, stage in stages.items():
            cpu, start = cpu_of(*everyone), time.perf_counter()
            stage()
            wall[name] = time.perf_counter() - start
            cpu_ms[name] = (cpu_of(*everyone) - cpu) * 1000 / args.count
    finally:
        for child in [*workers, poller]:
            child.communicate()
        for server in (web, redis):
            server.terminate()
            server.wait()
    cpu_ms["total"], wall["total"] = sum(cpu_ms.values()), sum(wall.values())
    print(
        json.dumps(
            {
                "xsd": xsd_kind,
                "cpu_ms_per_invoice": {name: round(ms, 2) for name, ms in cpu_ms.items()},
                "invoices_per_s": {name: round(args.count / s) for name, s in wall.items()},
            }
        )
    )


if __name__ == "__main__":
    main()
