"""Signs in to each channel, and sends nothing."""

from collections.abc import Iterator

from gateway.context import system_clock
from sdi_client.checks import Check, fault
from varco.settings import BadSettings, Settings


def check_channels(settings: Settings) -> Iterator[Check]:
    if not settings.channels:
        yield fault("channels", "none is configured", "Run `varco init` in a terminal.")
    for name, each in settings.channels.items():
        try:
            settings.open_channel(name)
        except BadSettings as error:
            yield fault(f"channel {name}", str(error), f"Correct that file, or [channels.{name}].")
        else:
            yield from each.check(f"channel {name}", system_clock)
