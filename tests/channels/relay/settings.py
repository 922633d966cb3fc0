from sdi_client.checks import ok, unreachable
from sdi_client.settings import ChannelSettings, Question
from tests.channels.relay.channel import RelayChannel
from tests.channels.relay.provider import BY_ACCOUNT


class RelaySettings(ChannelSettings):
    questions = (Question("relay_login", "login", "The account.", "Login at the relay"),)

    login: str

    def open(self, clock):
        return RelayChannel(BY_ACCOUNT[self.login])

    def check(self, subject, clock):
        try:
            BY_ACCOUNT[self.login].receipts_after(0)
        except ConnectionRefusedError:
            yield unreachable(subject, "the relay", "could not connect")
        else:
            yield ok(subject, "signed in")
