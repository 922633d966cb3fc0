"""Each fault picks its target, and says how to strike it, how to mend it, and when."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gateway.domain.timing import SANDBOX


class Wound(NamedTuple):
    target: object
    strike: Callable[[], object]
    mend: Callable[[], object]
    seconds: float


def kill_worker(cluster, dice):
    return _restart(dice.choice(cluster.workers), dice)


def kill_listener(cluster, dice):
    return _restart(dice.choice(cluster.listeners), dice)


def freeze(cluster, dice):
    return _freeze(dice.choice([*cluster.nodes, cluster.workers[0]]), dice)


def fill_disk(cluster, dice):
    node = dice.choice(cluster.nodes)
    return Wound(node, node.fill_disk, partial(node.fill_disk, False), dice.uniform(1, 3))


def flush_redis(cluster, dice):
    def flush():
        with cluster.redis.client() as redis:
            redis.flushall()

    return Wound(cluster.redis, flush, flush, 0.5)


def restart_redis(cluster, dice):
    return _restart(cluster.redis, dice)


def restart_postgresql(cluster, dice):
    return _restart(cluster.postgresql, dice)


def freeze_postgresql(cluster, dice):
    return _freeze(cluster.postgresql, dice)


def sdi_down(cluster, dice):
    return _restart(cluster.sdi, dice)


def mailbox_down(cluster, dice):
    return _restart(cluster.sdi.dovecot, dice)


def sdi_slow(cluster, dice):
    return _trouble(cluster, delay=dice.choice([1, SANDBOX.send_deadline.total_seconds() + 1]))


def sdi_dropping(cluster, dice):
    return _trouble(cluster, lost_replies=0.4, lost_requests=0.2, busy=0.2, rejected_zips=0.3)


def _restart(server, dice):
    return Wound(server, server.stop, server.start, dice.uniform(0, 2))


def _freeze(server, dice):
    seconds = dice.choice([1, 3, SANDBOX.lease.total_seconds() + 3])
    return Wound(server, server.freeze, server.thaw, seconds)


def _trouble(cluster, **faults):
    return Wound(cluster.sdi, partial(cluster.sdi.trouble, **faults), cluster.sdi.trouble, 2)


def possible_faults(set_up, channel):
    anywhere = (kill_worker, kill_worker, kill_listener, freeze, sdi_down, sdi_slow, sdi_dropping)
    servers = (flush_redis, restart_redis, restart_postgresql, freeze_postgresql)
    stores = servers if set_up == "rq" else (fill_disk,)
    return (*anywhere, *stores, *([mailbox_down] if channel == "pec" else []))
