"""A gateway as separate processes, with no supervisor."""

import os
import resource
import signal
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import requests

from cli.sandbox_settings import write_settings
from schemas.sample import SELLER
from sdi_client.simulator.certificates import ensure_certificates
from sdi_client.simulator.ledger import LEDGER_FILE, Ledger
from tests.support.sandbox import VARCO, environment, varco
from tests.support.servers import PostgreSQL, Redis, eventually, free_port, listens
from tests.support.world import OTHER_SELLER

SET_UPS = ("embedded", "rq")


class Node:
    """One `varco` command, with whatever it forks."""

    def __init__(self, role, log, port=None, **settings):
        self.role, self.port, self._log, self._settings = role, port, log, settings

    def start(self):
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [*VARCO, *self.role.split()],
                env=environment(**self._settings),
                stderr=log,
                start_new_session=True,
            )

    def stop(self):
        self._signal(signal.SIGKILL)
        self._process.wait()

    def freeze(self):
        self._signal(signal.SIGSTOP)

    def thaw(self):
        self._signal(signal.SIGCONT)

    def has_ended(self):
        return self._process.poll() is not None

    def fill_disk(self, is_full=True):
        """Every write to a file fails, as the kernel enforces it."""
        limit = (0 if is_full else resource.RLIM_INFINITY, resource.RLIM_INFINITY)
        leader = psutil.Process(self._process.pid)
        for process in (leader, *leader.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, limit)

    def _signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)


class Cluster:
    def __init__(self, folder, postgresql, redis, lean):
        self.folder, self.postgresql, self.redis = folder, postgresql, redis
        web_port, simulator_port, callback_port = write_settings(folder, free_port())[:3]
        self._settings = {"config": folder / "varco.toml"}
        roles, web_ports = ["worker"], [web_port]
        if redis:
            self._settings |= {"database_url": postgresql.new_database(), "redis_url": redis.url}
            roles = 3 * ["worker --queue submit"] + 2 * ["worker --queue receipts", "scheduler"]
            web_ports.append(free_port())
        if lean:
            roles, web_ports = sorted(set(roles)), web_ports[:1]
        self.simulator = self._node("simulator", simulator_port)
        self.callback = self._node("callback", callback_port)
        self.webs = [self._node("web", port, bind=f"127.0.0.1:{port}") for port in web_ports]
        self.workers = [self._node(role) for role in roles]
        self.nodes = [*self.webs, self.callback, *self.workers]
        self._credentials = ensure_certificates(folder / "simulator").gateway
        self.varco("init")
        for seller in (SELLER, OTHER_SELLER):
            self.varco("company", "add", seller, seller)
        self.key = self.varco("key", "create", "chaos", "--all-companies").strip()

    def varco(self, *arguments):
        done = varco(*arguments, **self._settings)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def trouble_sdi(self, **faults):
        own = self._credentials
        with requests.Session() as session:
            session.trust_env, session.verify = False, str(own.ca)
            session.cert = (str(own.certificate), str(own.key))
            url = f"https://127.0.0.1:{self.simulator.port}/faults"
            session.put(url, json=faults, timeout=30).raise_for_status()

    def ledger(self):
        return closing(Ledger(self.folder / "simulator" / LEDGER_FILE))

    def _node(self, role, port=None, **settings):
        return Node(role, self.folder / "processes.log", port, **self._settings, **settings)


@contextmanager
def cluster(set_up, folder, *, lean=False):
    """With `lean`, one process of each kind."""
    with ExitStack() as stack:
        servers = [
            stack.enter_context(s()) if set_up == "rq" else None for s in (PostgreSQL, Redis)
        ]
        made = Cluster(folder, *servers, lean)
        nodes = [made.simulator, *made.nodes]
        for node in nodes:
            node.start()
            stack.callback(node.stop)
        eventually(lambda: all(listens(node.port) for node in nodes if node.port), 120)
        yield made
