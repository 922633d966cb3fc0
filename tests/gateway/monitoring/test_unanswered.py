"""The alert for a channel on which SdI takes files and nothing comes back."""

from dataclasses import replace

import pytest

from gateway.monitoring.alerts import concerns
from gateway.monitoring.alerts.unanswered import unanswered_channels
from gateway.monitoring.metrics import exposition
from gateway.receipts import inbox
from sdi_client.channel import Result
from tests.support.site import samples
from tests.support.sqlite_steps import steps_of
from tests.support.world import OTHER_SELLER, invoice


def unanswered(world):
    causes = [
        each.subject for each in concerns.present(world.gateway, ()) if each.kind == "unanswered"
    ]
    gauges = samples(exposition(world.gateway).decode())
    flagged = [name for name in world.gateway.channels if gauges["varco_channel_unanswered", name]]
    assert causes == flagged
    return causes


def hand_over(world, *numbers, **options):
    """Has SdI take the files, and returns the receipts that it then keeps back."""
    for number in numbers:
        world.accept(invoice(number, **options))
    world.work()
    return world.take_receipts()


def test_a_first_file_with_no_answer_is_told_after_six_hours_and_until_one_comes(world):
    kept = hand_over(world, "1")
    world.wait(hours=5, minutes=59)
    assert unanswered(world) == []
    world.wait(minutes=1)
    assert unanswered(world) == ["main"]
    world.deliver(*kept)
    assert unanswered(world) == []


def test_answers_that_stop_in_the_middle_of_a_batch_are_missed(world):
    kept = hand_over(world, *"1234")
    world.wait(hours=1)
    world.deliver(kept[0])
    world.wait(hours=5)
    assert unanswered(world) == []
    world.wait(hours=1)
    assert unanswered(world) == ["main"]


def test_slow_files_that_a_later_one_has_overtaken_raise_nothing(world):
    hand_over(world, "1", "2")
    world.wait(minutes=1)
    world.send(invoice("3", seller=OTHER_SELLER))
    world.wait(days=3)
    assert unanswered(world) == []


def test_the_last_file_of_a_day_with_answers_is_given_a_day(world):
    world.send(invoice("1"))
    world.wait(hours=1)
    hand_over(world, "2")
    world.wait(hours=23)
    hand_over(world, "3")
    assert unanswered(world) == []
    world.wait(hours=1)
    assert unanswered(world) == ["main"]


def test_last_weeks_answer_and_an_uploaded_receipt_show_nothing_about_today(world):
    world.send(invoice("1"))
    world.wait(days=7)
    _, fetched = hand_over(world, "2", "3")
    world.wait(hours=6)
    inbox.store_upload(world.gateway, fetched.file.name, fetched.file.content)
    world.work()
    assert unanswered(world) == ["main"]


def test_time_in_which_sdi_could_not_be_reached_does_not_count(world):
    world.sdi.answer(Result.UNREACHABLE)
    id = world.send(invoice("1", "SILENTE"))
    world.wait(hours=7)
    world.sdi.mend()
    world.wait(minutes=10)
    assert (world.get(id)["state"], unanswered(world)) == ("sent", [])


def test_answers_on_one_channel_do_not_hide_the_silence_of_another(world):
    world.gateway = replace(world.gateway, channels=dict.fromkeys(["main", "other"], world.sdi))
    hand_over(world, "1", seller=OTHER_SELLER)
    with world.gateway.db.write() as tx:
        tx.exec_driver_sql("UPDATE companies SET channel = 'other' WHERE name = 'Bottega'")
    world.wait(hours=6)
    world.send(invoice("2"))
    assert unanswered(world) == ["other"]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_settled_invoices_add_nothing_to_the_cost(world):
    def steps_after(numbers):
        for number in numbers:
            world.accept(invoice(str(number)))
        world.settle()
        return steps_of(world, lambda tx: unanswered_channels(world.gateway, tx, world.clock()))

    few = steps_after(range(1, 4))
    assert 0 < steps_after(range(4, 60)) <= few
