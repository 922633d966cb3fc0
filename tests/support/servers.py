"""Private PostgreSQL, PgBouncer and Redis servers on loopback, in temporary folders."""

import itertools
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import redis

# PostgreSQL and PgBouncer refuse to run as root.
_USER = "nobody" if os.geteuid() == 0 else None


def free_port():
    """Below the range of outgoing connections, so that none takes it during a restart."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return port


def eventually(condition, seconds=60):
    """The condition's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.05)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        eventually(lambda: listens(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()

    def client(self):
        return redis.Redis.from_url(self.url)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class PostgreSQL:
    def __init__(self, *, durable=False):
        """Tests kill processes, never the machine, so they need not wait for the disk."""
        # Autovacuum would also visit each of the databases that tests leave behind.
        self._settings = [] if durable else ["-c", "fsync=off", "-c", "autovacuum=off"]
        self.port = free_port()
        self._names = (f"varco_{number}" for number in itertools.count())
        self._folder = Path(tempfile.mkdtemp(prefix="varco-postgresql-"))
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self._programs = (
            Path(installed[-1] if installed else shutil.which("initdb")).resolve().parent
        )

    def url(self, database):
        return f"postgresql://varco@127.0.0.1:{self.port}/{database}"

    def new_database(self, like=None):
        name = next(self._names)
        template = like.rpartition("/")[2] if like else "template0"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", *self._settings]
        self.process = self._run("postgres", *options, "-c", "max_connections=300")
        eventually(self._answers)

    def stop(self):
        """As in a crash: no checkpoint, and no goodbye to clients."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def freeze(self):
        """Connections stay open, and the kernel goes on taking what is sent on them."""
        self._signal_all(signal.SIGSTOP)

    def thaw(self):
        self._signal_all(signal.SIGCONT)

    def __enter__(self):
        if _USER:
            shutil.chown(self._folder, _USER)
        options = ["--username=varco", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C"]
        assert self._run("initdb", *options).wait() == 0
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def _signal_all(self, number):
        self.process.send_signal(number)
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                child.send_signal(number)

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *options):
        return subprocess.Popen(
            [self._programs / program, "-D", self._folder, *options],
            user=_USER,
            cwd=self._folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def _answers(self):
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


class PgBouncer:
    """Its clients take turns on two connections to each database, so they soon meet."""

    def __init__(self, postgresql, mode="transaction"):
        self.port = free_port()
        self._behind, self._mode = postgresql, mode

    def url(self, direct_url):
        return direct_url.replace(f":{self._behind.port}/", f":{self.port}/")

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="varco-pgbouncer-"))
        if _USER:
            shutil.chown(self._folder, _USER)
        settings = self._folder / "pgbouncer.ini"
        lines = (
            "[databases]",
            f"* = host=127.0.0.1 port={self._behind.port} user=varco",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = any",
            f"pool_mode = {self._mode}",
            "default_pool_size = 2",
            "server_round_robin = 1",
        )
        settings.write_text("\n".join(lines))
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        self.process = subprocess.Popen([program, "--quiet", settings], user=_USER)
        eventually(lambda: listens(self.port))
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self._folder)
