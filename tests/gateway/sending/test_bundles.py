from dataclasses import replace

import pytest

from gateway.channels import status
from gateway.maintenance import verify
from gateway.receipts import progress, unmatched
from gateway.sending import attempts, claims
from gateway.store.sending import due
from schemas.sample import SELLER
from sdi_client.channel import Reply, Result
from sdi_client.simulator.exchange import Mishaps
from tests.support.console import ON_SQLITE
from tests.support.history import STAFF
from tests.support.sqlite_steps import steps_of
from tests.support.world import CHANNEL_HOLDER, OTHER_SELLER, invoice
from tests.support.zips import zipped

DELIVERED = ("delivered", None)


@pytest.fixture
def world(world):
    world.sdi.use_zips()
    world.context = replace(world.context, parallel_sends=2)
    return world


def post(world, *codes, first=1, **options):
    files = {f"{n}.xml": invoice(str(n), code, **options) for n, code in enumerate(codes, first)}
    return [
        e["invoice_id"] for e in world.api.post("/v1/batches", data=zipped(files)).json["items"]
    ]


def usual(world, count, **options):
    return post(world, *["ABC1234"] * count, **options)


def zip_sizes(world):
    return [len(each.members) for each in world.ledger.zips()]


def test_only_what_would_wait_shares_a_zip_and_each_file_keeps_its_own_outcome(world):
    alone = usual(world, 2)
    world.work()
    assert all(world.get(id)["sdi_id"] for id in alone)
    ids = post(world, "ABC1234", "SCARTO0", "0000000", first=3)
    world.work()
    [zip] = world.ledger.zips()
    assert (zip.file_name[:13], zip.members) == (
        CHANNEL_HOLDER,
        [world.get(id)["file_name"] for id in ids],
    )
    assert {(world.get(id)["state"], world.get(id)["sdi_id"]) for id in ids} == {("sent", None)}

    world.settle()
    shown = [(world.get(id)["state"], world.get(id)["sdi_id"]) for id in ids]
    assert shown == [(each.outcome, each.sdi_id) for each in world.ledger.entries()[2:]]
    assert world.events(ids[0])[1]["detail"]["bundle"] == zip.file_name
    assert list(verify.faults(world.gateway)) == []


@ON_SQLITE
@pytest.mark.parametrize(
    ("limits", "sizes"),
    [
        ({"most_files": 1}, []),
        ({"most_files": 4}, [4, 4]),
        ({"most_bytes": len(invoice()) * 3}, [3, 3, 3]),
    ],
)
def test_a_zip_keeps_to_its_limits(world, limits, sizes):
    world.sdi.use_zips(**limits)
    ids = usual(world, 9)
    world.settle()
    assert (zip_sizes(world), set(map(world.look, ids))) == (sizes, {DELIVERED})


@ON_SQLITE
def test_a_public_bodys_invoice_leaves_alone_and_learns_its_id(world):
    public, *_ = post(world, "ACCETT", "ABC1234", "ABC1234")
    world.work()
    assert (zip_sizes(world), bool(world.get(public)["sdi_id"])) == ([2], True)


@ON_SQLITE
def test_a_zip_named_after_a_company_holds_no_others_files(world):
    world.sdi.use_zips(prefix=None)
    usual(world, 3)
    usual(world, 3, seller=OTHER_SELLER)
    world.work()
    held = {
        each.file_name[:13]: {name[:13] for name in each.members} for each in world.ledger.zips()
    }
    assert held == {SELLER: {SELLER}, OTHER_SELLER: {OTHER_SELLER}}


@pytest.mark.parametrize("loses_reply", [False, True])
def test_the_files_of_a_rejected_zip_leave_again_in_smaller_ones_under_their_names(
    world, loses_reply
):
    ids = post(world, *["ABC1234"] * 19, "ZIPROTT")
    names = [world.get(id)["file_name"] for id in ids]
    if loses_reply:
        world.sdi.lose_replies()
    world.settle()
    world.sdi.mend()
    assert set(map(world.look, ids)) == {("pending", None)}
    assert "00106" in world.events(ids[0])[-1]["detail"]["message"]
    for _ in range(2):
        world.clock.advance(seconds=40)
        world.settle()
    assert zip_sizes(world) == [20, *[2] * 10]
    assert set(map(world.look, ids)) == {DELIVERED}
    assert sorted(each.file_name for each in world.ledger.entries()) == names
    assert unmatched.newest(world.gateway, STAFF, 0, 1) == ([], 0)


@ON_SQLITE
def test_a_zips_rejection_may_overtake_its_reply(world):
    ids, world.sdi.mishaps = usual(world, 3), Mishaps(rejects_zip=True)
    started = claims.claim(world.gateway, {"main": 1})
    reply = attempts.send(world.gateway, *started)
    world.deliver(*world.take_receipts())
    attempts.record(world.gateway, [(each, reply) for each in started])
    assert set(map(world.look, ids)) == {("pending", None)}


@ON_SQLITE
def test_anothers_later_zip_of_the_same_name_changes_nothing(world):
    ids = usual(world, 3)
    world.work()
    [zip] = world.ledger.zips()
    world.deliver(*world.used_elsewhere(zip.file_name, zipped({"a.xml": b"a"})))
    assert set(map(world.look, ids)) == {("sent", None)}


@ON_SQLITE
def test_a_lost_reply_counts_once_against_the_channel_and_copies_issue_nothing_twice(world):
    ids = usual(world, 30)
    world.sdi.lose_replies()
    world.work()
    world.sdi.mend()
    assert set(map(world.look, ids)) == {("uncertain", None)}
    assert status.every(world.gateway)["main"].failures == 1
    world.wait(minutes=20)
    world.settle()
    assert (set(map(world.look, ids)), len(world.issued()), zip_sizes(world)) == (
        {DELIVERED},
        30,
        [30, 30],
    )


@ON_SQLITE
def test_a_declined_bundle_fails_none_of_its_files(world):
    ids = usual(world, 3)
    world.sdi.answer(Result.DECLINED)
    world.work()
    world.sdi.mend()
    world.clock.advance(seconds=15)
    world.settle()
    assert (set(map(world.look, ids)), zip_sizes(world)) == ({DELIVERED}, [])


def test_a_call_has_fair_shares_with_single_invoices_and_then_the_nearest_deadlines_first(world):
    world.sdi.use_zips(most_files=6)
    later, sooner = usual(world, 6, day=14), usual(world, 2, first=7, day=4)
    single = world.accept(invoice("9"))
    others = usual(world, 2, seller=OTHER_SELLER)
    chosen = {each.file.file_name for each in claims.claim(world.gateway, {"main": 1})}
    assert chosen == {world.get(id)["file_name"] for id in (single, *sooner, later[0], *others)}


@ON_SQLITE
def test_choosing_the_next_invoices_costs_no_more_behind_a_backlog(world):
    def choose(tx):
        [company] = due.companies_by_channel(tx, world.clock())["main"]
        assert len(due.lock_to_send(tx, "main", company, world.clock(), 3)) == 3

    usual(world, 5)
    few = steps_of(world, choose)
    usual(world, 50, first=6)
    assert 0 < steps_of(world, choose) <= few


@ON_SQLITE
def test_files_whose_zips_keep_getting_no_reply_end_up_leaving_alone(world):
    ids = usual(world, 12)
    lost = Reply(Result.UNKNOWN, detail=f"too large: {world.get(ids[1])['file_name']}")
    hand_over = world.sdi.hand_over
    world.sdi.fault = lambda name, content: (
        lost if name.endswith(".zip") else hand_over(name, content)
    )
    for _ in range(3):
        world.settle()
        world.clock.advance(minutes=20)
    assert set(map(world.look, ids)) == {DELIVERED}
    assert world.events(ids[0])[2]["detail"]["message"] == "too large: (another file)"


@ON_SQLITE
def test_a_member_that_cannot_be_processed_holds_back_no_other_of_a_rejected_zip(
    world, monkeypatch
):
    bad, *others = post(world, "ABC1234", "ABC1234", "ZIPROTT")
    world.work()
    add = progress.add

    def fail_on_one(transaction, actor, case, *rest):
        if case.invoice.public_id == bad:
            raise ValueError
        return add(transaction, actor, case, *rest)

    monkeypatch.setattr(progress, "add", fail_on_one)
    world.deliver(*world.take_receipts())
    assert (world.look(bad), set(map(world.look, others))) == (
        ("sent", "set_aside"),
        {("pending", None)},
    )
