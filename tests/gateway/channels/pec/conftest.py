import pytest

from tests.support.post_office import ASSIGNED_ADDRESS
from tests.support.world import World


class MailWorld(World):
    """Its one channel is a mailbox on real SMTP and IMAP servers."""

    def __init__(self, database_url, provider, **options):
        channel = provider.channel(**{"sdi_address": ASSIGNED_ADDRESS} | options)
        super().__init__(database_url, channels={"main": channel})
        self.provider, self.office, provider.clock = provider, provider.office, self.clock

    def read_mail(self):
        """The next poll, and the work that follows from it."""
        self.wait(seconds=61)
        self.work()

    def hear_from_sdi(self):
        self.provider.deliver_receipts()
        self.read_mail()

    def issued(self):
        return [entry.number for entry in self.office.ledger.entries() if entry.issued]


@pytest.fixture
def open_world(database_url, provider, request):
    def open(**options):
        world = MailWorld(database_url, provider, **options)
        request.addfinalizer(world.close)
        return world

    return open


@pytest.fixture
def world(open_world):
    return open_world()
