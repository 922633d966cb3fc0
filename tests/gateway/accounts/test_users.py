import pytest

from gateway.accounts import sessions, users
from gateway.domain.access import Role
from gateway.errors import Refusal
from schemas.sample import SELLER
from tests.support.world import OTHER_SELLER

PASSWORD = "correct horse battery"
HERE = "192.0.2.1"


def refusal(function, *arguments, **options):
    with pytest.raises(Refusal) as raised:
        function(*arguments, **options)
    return raised.value.code


@pytest.fixture
def gateway(world):
    users.add(world.gateway, " Anna@Example.com", Role.ADMIN, [SELLER], PASSWORD)
    return world.gateway


def enter(gateway, password=PASSWORD, address=HERE, login="anna@example.com"):
    return sessions.with_password(gateway, login, password, address)


def test_a_session_ends_on_signing_out_or_after_twelve_hours(world, gateway):
    first, second = enter(gateway), enter(gateway, login="ANNA@example.com ")
    sessions.sign_out(gateway, first)
    assert sessions.signed_in(gateway, first) is None
    assert sessions.signed_in(gateway, second).login == "anna@example.com"
    world.clock.advance(hours=12)
    assert sessions.signed_in(gateway, second) is None


def test_five_wrong_passwords_shut_out_that_address_for_a_while(world, gateway):
    codes = [refusal(enter, gateway, "guess") for _ in range(6)]
    assert codes == ["wrong_password"] * 5 + ["throttled"]
    assert refusal(enter, gateway) == "throttled"
    assert enter(gateway, address="192.0.2.2")
    world.clock.advance(minutes=15)
    assert enter(gateway)


def test_guesses_from_many_addresses_or_at_many_logins_are_throttled(gateway, monkeypatch):
    monkeypatch.setattr(sessions, "_MANY_TRIES", 3)
    for n in range(3):
        assert refusal(enter, gateway, "guess", f"198.51.100.{n}") == "wrong_password"
        assert refusal(enter, gateway, login=f"nobody\x00{n}") == "wrong_password"
    assert refusal(enter, gateway, address="198.51.100.9") == "throttled"
    assert refusal(enter, gateway, login="somebody") == "throttled"


def test_an_invitation_works_once_and_no_password_works_before_it(gateway):
    session = enter(gateway)
    token = sessions.invite(gateway, "anna@example.com")
    assert sessions.signed_in(gateway, session) is sessions.signed_in(gateway, token) is None
    assert refusal(enter, gateway) == refusal(enter, gateway, "") == "wrong_password"
    assert refusal(sessions.accept_invitation, gateway, token, "short") == "weak_password"
    sessions.accept_invitation(gateway, token, "un caff\u00e8 al mattino")
    assert refusal(sessions.accept_invitation, gateway, token, PASSWORD) == "dead_link"
    assert enter(gateway, "un caffe\u0300 al mattino")


def test_a_disabled_user_is_out_at_once(gateway):
    session = enter(gateway)
    users.change(gateway, "anna@example.com", Role.ADMIN, [SELLER], disabled=True)
    assert sessions.signed_in(gateway, session) is None
    assert refusal(enter, gateway) == "wrong_password"


def test_an_admin_of_some_companies_reaches_no_further(gateway):
    anna = users.find(gateway, "anna@example.com")
    users.add(gateway, "boss", Role.VIEWER, [SELLER, OTHER_SELLER])
    users.add(gateway, "clerk", Role.OPERATOR, [SELLER], by=anna)
    assert [user.login for user in users.every(gateway, anna)] == ["anna@example.com", "clerk"]
    assert refusal(users.add, gateway, "x", Role.VIEWER, None, by=anna) == "not_yours"
    assert refusal(users.add, gateway, "x", Role.VIEWER, [OTHER_SELLER], by=anna) == "not_found"
    assert refusal(sessions.invite, gateway, "boss", anna) == "not_found"
    own = (anna.login, Role.VIEWER, [SELLER], False)
    assert refusal(users.change, gateway, *own, by=anna) == "own_account"


def test_a_sandbox_link_opens_no_live_gateway(gateway):
    token = sessions.sandbox_link(gateway)
    assert refusal(sessions.with_sandbox_link, gateway, token) == "dead_link"
