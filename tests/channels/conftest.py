from contextlib import closing
from dataclasses import replace

import pytest

from sdi_client.kinds import KINDS, settings_of
from tests.channels.other_sides import Pec, Relay, SdICoop
from tests.support.world import World

OTHER_SIDES = {"pec": Pec, "sdicoop": SdICoop, "relay": Relay}


@pytest.fixture(autouse=True)
def _relay_is_a_kind(monkeypatch):
    """This is the one line that adding a channel takes outside its own folder."""
    monkeypatch.setitem(KINDS, "relay", "tests.channels.relay.settings:RelaySettings")


class ChannelWorld(World):
    """Its channel `main` is opened from settings. `other` leads straight to the same SdI."""

    def connect(self, other_side):
        section = other_side.start()
        self.other_side = other_side
        self.settings = settings_of(section["kind"]).model_validate(section)
        channel = self.settings.open(self.clock)
        other_side.callback(other_side.hang_up, channel)
        self.use(replace(self.gateway, channels={"main": channel, "other": self.sdi}))
        other_side.serve(self.gateway)

    def hear_from_sdi(self):
        self.other_side.hand_over_receipts()
        self.wait(seconds=61)
        self.work()


@pytest.fixture(params=OTHER_SIDES)
def kind(request):
    return request.param


@pytest.fixture
def world(database_url, kind, request, tmp_path):
    with (
        closing(ChannelWorld(database_url)) as world,
        OTHER_SIDES[kind](request, tmp_path, world.ledger, world.clock) as other_side,
    ):
        world.connect(other_side)
        yield world
