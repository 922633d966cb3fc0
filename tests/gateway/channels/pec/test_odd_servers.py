"""IMAP servers that lack a feature, or answer oddly. None may stop the reading or hide a mail."""

from dataclasses import replace
from datetime import timedelta

import pytest

from gateway.channels import fetch, status
from gateway.store.receipts import inbox
from tests.support.imap_proxy import HANG_UP, SILENCE, imap_proxy
from tests.support.pec import Provider
from tests.support.world import invoice

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

QUOTA = rb"\* QUOTA [^\r]*"
FIELDS = rb"BODY\.PEEK\[HEADER\.FIELDS \([^)]*\)\]"
DATE = rb'INTERNALDATE "[^"]*"'
HABITS = {
    "no QUOTA capability": {"answers": {rb" QUOTA\b": b""}},
    "quota refused": {"commands": {b"GETQUOTAROOT": b"UNHEARDOF"}},
    "half a quota": {"answers": {QUOTA: b'* QUOTA "" (STORAGE 5)'}},
    "a quota in words": {"answers": {QUOTA: b'* QUOTA "" (STORAGE some NIL STORAGE a b)'}},
    "a quota with no list": {"answers": {QUOTA: b'* QUOTA "" 7'}},
    "a quota that is not IMAP": {"answers": {QUOTA: b"what?"}},
    "a hang-up at the quota": {"commands": {b"GETQUOTAROOT": HANG_UP}},
    "a goodbye at the quota": {"answers": {QUOTA: b"* BYE Internal error"}},
    "silence at the quota": {"commands": {b"GETQUOTAROOT": SILENCE}},
    "no UIDNEXT": {"answers": {rb"\[UIDNEXT \d+\] ": b""}},
    "a UIDNEXT of 0": {"answers": {rb"UIDNEXT \d+": b"UIDNEXT 0"}},
    "an unreadable UIDNEXT": {"answers": {rb"UIDNEXT \d+": b"UIDNEXT NIL"}},
    "UIDVALIDITY only on request": {"answers": {rb"\[UIDVALIDITY \d+\] ": b""}},
    "no date": {"answers": {DATE + b" ": b""}},
    "an unreadable date": {"answers": {DATE: b'INTERNALDATE "ieri"'}},
    "no size": {"answers": {rb"RFC822.SIZE \d+ ": b""}},
    "a size of NIL": {"answers": {rb"RFC822.SIZE \d+": b"RFC822.SIZE NIL"}},
    "chosen headers left out": {"commands": {FIELDS: b"FLAGS"}},
    "chosen headers refused": {"commands": {FIELDS: b"UNHEARDOF"}},
    "no LOGIN": {"commands": {b" LOGIN ": b" NO "}, "answers": {b"AUTH=": b"LOGINDISABLED AUTH="}},
    "a hang-up at the end": {"commands": {b"LOGOUT": HANG_UP}},
}


def state(world):
    return status.every(world.gateway)["main"]


@pytest.mark.parametrize("habit", HABITS)
def test_the_receipt_is_read_all_the_same(world, provider, habit):
    id = world.send(invoice())
    provider.deliver_receipts()
    world.clock.advance(seconds=61)
    hasty = replace(world.gateway.timing, send_deadline=timedelta(seconds=20))
    with imap_proxy(provider, **HABITS[habit]) as proxy:
        odd = replace(world.gateway, channels={"main": provider.channel()}, timing=hasty)
        assert fetch.fetch(odd, "main"), state(world).problem
    world.work()
    assert (world.look(id), proxy.edits > 0) == (("delivered", None), True)


def test_a_mailbox_with_no_quota_is_read(dovecot, world):
    with Provider(dovecot, quota=None) as unlimited:
        assert fetch.fetch(replace(world.gateway, channels={"main": unlimited.channel()}), "main")
    assert (state(world).read_at, state(world).used_share) == (world.clock(), None)


@pytest.mark.parametrize(
    "commands",
    [{rb"BODY\.PEEK\[HEADER[^\]]*\]": b"FLAGS"}, {rb"UID FETCH [^\r]*": b"NOOP"}],
    ids=["no headers at all", "no word of the mails"],
)
def test_mail_that_the_server_withholds_is_never_passed_in_silence(world, provider, commands):
    id = world.send(invoice())
    provider.deliver_receipts()
    world.clock.advance(seconds=61)
    with imap_proxy(provider, commands):
        fetch.fetch(replace(world.gateway, channels={"main": provider.channel()}), "main")
    assert "does not hand over" in state(world).problem
    world.read_mail()
    with world.gateway.db.read() as tx:
        assert (world.look(id), inbox.needing_a_look(tx)) == (("delivered", None), [])
