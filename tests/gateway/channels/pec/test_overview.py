from sdi_client.channel import Quota
from tests.support.console import Person, console_of
from tests.support.world import invoice


def test_the_console_says_when_the_mail_will_have_left(open_world):
    world = open_world(quota=Quota(2, 3))
    for number in range(5):
        world.accept(invoice(str(number)))
    page = Person.signed_in(console_of(world.gateway)).open("/overview")
    assert "the queue will have left by 16/12/2026 13:00" in page.text
