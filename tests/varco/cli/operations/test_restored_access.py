"""A restore brings back no access that was withdrawn, and takes away no other."""

import re
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import update

from gateway.accounts import api_keys, changes, sessions, users
from gateway.domain.access import Role
from gateway.errors import Forbidden
from gateway.store.core.database import Database
from gateway.store.maintenance.tables import installation
from gateway.webhooks import endpoints
from tests.support.history import STAFF
from tests.support.world import OTHER_SELLER, SELLER
from varco.cli.doctor import machine
from varco.settings import load_settings

PASSWORD, NEW_PASSWORD = "the first password", "the second password"
URL = "https://receiver.example/hook?token=hidden"
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def file(operator):
    return operator.folder / "varco.withdrawals"


@pytest.fixture
def gateway(world, file):
    return replace(world.gateway, withdrawals_file=file)


@pytest.fixture
def back_up(operator, tmp_path_factory):
    return lambda: operator.tries("backup", tmp_path_factory.mktemp("backups")).output.strip()


@pytest.fixture
def restore(operator, gateway, request, tmp_path_factory):
    """Gives the gateway on a new database of the same kind, and what the command printed."""

    def restore(*arguments):
        if gateway.db.file:
            url = f"sqlite:///{tmp_path_factory.mktemp('restored')}/varco.db"
        else:
            url = request.getfixturevalue("postgresql").new_database()
        done = operator.at(url).tries("restore", *arguments)
        assert done.exit_code == 0, done.output
        return replace(gateway, db=stack.enter_context(closing(Database(url)))), done.output

    with ExitStack() as stack:
        yield restore


def new_key(gateway, label="erp"):
    text = api_keys.create(gateway, label, None)
    return text, api_keys.every(gateway)[-1].id


def new_webhook(gateway, key):
    return endpoints.create(gateway, api_keys.authenticate(gateway, key), URL).id


def webhooks(gateway):
    return {each.id: each.disabled_because for each in endpoints.every(gateway, STAFF)}


def without_times(printed):
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "", printed)


def signs_in(gateway, login, password=PASSWORD):
    try:
        return bool(sessions.with_password(gateway, login, password, "here"))
    except Forbidden:
        return False


def test_withdrawn_keys_and_webhooks_stay_so_and_the_others_work(gateway, back_up, restore, file):
    (kept, _), (revoked, revoked_id), (rotated, rotated_id) = (new_key(gateway) for _ in range(3))
    live, removed, stopped, carried = (
        new_webhook(gateway, key) for key in (kept, kept, revoked, rotated)
    )
    backup = back_up()
    api_keys.revoke(gateway, revoked_id)
    new_text = api_keys.rotate(gateway, rotated_id, timedelta(0))
    endpoints.remove(gateway, STAFF, removed)

    (after, printed), (again, printed_again) = restore(backup), restore(backup)

    works = [bool(api_keys.authenticate(after, key)) for key in (kept, revoked, rotated)]
    assert works == [True, False, False]
    last = changes.page(after, changes.key(revoked_id), 0, 9)[-1]
    assert (last.action, last.actor) == ("key_revoked", "restore")
    assert webhooks(after) == {live: None, stopped: "key_revoked", carried: None}
    assert f"`varco key rotate {rotated_id}`" in printed
    assert api_keys.every(again) == api_keys.every(after)
    assert without_times(printed_again) == without_times(printed)
    assert api_keys.authenticate(after, api_keys.rotate(after, rotated_id))
    assert not api_keys.authenticate(after, rotated)
    assert file.stat().st_mode & 0o777 == 0o600
    hidden = [rotated, new_text, "hidden", *(each.sha256 for each in api_keys.every(gateway))]
    assert [each for each in hidden if each in file.read_text()] == []


def test_users_get_back_nothing_that_was_taken_from_them(gateway, back_up, restore, file):
    for login in ("kept", "disabled", "narrowed", "changed", "invited"):
        users.add(gateway, login, Role.ADMIN, None, PASSWORD)
    for login in ("widened", "moved"):
        users.add(gateway, login, Role.VIEWER, [SELLER])
    session = sessions.with_password(gateway, "kept", PASSWORD, "here")
    link = sessions.invite(gateway, "widened")
    backup, widened = back_up(), users.find(gateway, "widened")
    users.change(gateway, "disabled", Role.ADMIN, None, True)
    narrowed = users.change(gateway, "narrowed", Role.VIEWER, [SELLER], False)
    users.change(gateway, "widened", Role.ADMIN, None, False)
    users.change(gateway, "moved", Role.VIEWER, [OTHER_SELLER], False)
    users.set_password(gateway, "changed", NEW_PASSWORD)
    sessions.invite(gateway, "invited")

    after, printed = restore(backup)

    assert [users.find(after, login) for login in ("narrowed", "widened")] == [narrowed, widened]
    moved = users.find(after, "moved")
    assert (moved.company_ids, moved.disabled) == (frozenset(), True)
    assert sessions.signed_in(after, session) is None
    with pytest.raises(Forbidden):
        sessions.invited(after, link)
    logins = [each.login for each in users.every(after) if signs_in(after, each.login)]
    assert logins == ["kept", "narrowed"]
    assert "`varco user password changed`" in printed
    assert "argon2" not in file.read_text()


def test_a_webhook_that_was_stopped_or_changed_does_not_send_as_it_once_did(
    gateway, back_up, restore
):
    key, _ = new_key(gateway)
    renamed, stopped, moved, rotated = (new_webhook(gateway, key) for _ in range(4))
    backup = back_up()
    endpoints.change(gateway, STAFF, renamed, {"description": "ERP"})
    endpoints.change(gateway, STAFF, stopped, {"enabled": False})
    endpoints.change(gateway, STAFF, moved, {"url": "https://other.example/hook"})
    endpoints.rotate_secret(gateway, STAFF, rotated)
    after, _ = restore(backup)
    assert webhooks(after) == {renamed: None} | dict.fromkeys(
        [stopped, moved, rotated], "by_request"
    )


def test_what_was_withdrawn_and_given_again_before_the_backup_works(gateway, back_up, restore):
    (old, rotated_id), (revoked, revoked_id) = new_key(gateway), new_key(gateway)
    webhook = new_webhook(gateway, revoked)
    new = api_keys.rotate(gateway, rotated_id)
    api_keys.revoke(gateway, revoked_id)
    endpoints.change(gateway, STAFF, webhook, {"enabled": True})
    users.add(gateway, "anna", Role.ADMIN, None, PASSWORD)
    users.change(gateway, "anna", Role.VIEWER, [SELLER], True)
    users.set_password(gateway, "anna", NEW_PASSWORD)
    anna = users.change(gateway, "anna", Role.ADMIN, None, False)

    after, _ = restore(back_up())

    assert api_keys.authenticate(after, old)
    assert api_keys.authenticate(after, new)
    assert webhooks(after) == {webhook: None}
    assert users.find(after, "anna") == anna
    assert signs_in(after, "anna", NEW_PASSWORD)


def test_ids_and_logins_used_again_after_a_restore_are_not_confused(
    world, gateway, back_up, restore, operator
):
    backup = back_up()
    _, lost_id = new_key(gateway)
    api_keys.revoke(gateway, lost_id)
    users.add(gateway, "anna", Role.ADMIN, None)
    users.change(gateway, "anna", Role.ADMIN, None, True)
    between, _ = restore(backup)
    world.clock.advance(hours=1)
    key, id = new_key(between)
    anna = users.add(between, "anna", Role.ADMIN, None)
    # The last command left the settings pointing at the restored database.
    second = operator.at(load_settings().database_url).tries("backup", operator.folder)

    after, _ = restore(second.output.strip())

    assert id == lost_id
    assert api_keys.authenticate(after, key)
    assert users.find(after, "anna") == anna


@on_sqlite
def test_a_user_of_another_installation_is_not_confused(gateway, back_up, restore):
    anna = users.add(gateway, "anna", Role.ADMIN, None)
    backup = back_up()
    with gateway.db.write() as tx:
        tx.execute(update(installation).values(id="another"))
    users.change(gateway, "anna", Role.ADMIN, None, True)
    assert users.find(restore(backup)[0], "anna") == anna


@on_sqlite
def test_the_files_of_several_machines_are_read_together(world, gateway, back_up, restore, file):
    other = replace(gateway, withdrawals_file=file.with_name("other.withdrawals"))
    key, id = new_key(gateway)
    users.add(other, "anna", Role.ADMIN, None)
    users.add(gateway, "bruno", Role.ADMIN, None)
    backup = back_up()
    api_keys.revoke(other, id)
    users.change(other, "bruno", Role.ADMIN, None, True)
    world.clock.advance(minutes=1)
    users.change(gateway, "anna", Role.ADMIN, None, True)
    users.change(gateway, "bruno", Role.ADMIN, None, False)

    after, _ = restore(backup, "--withdrawals", other.withdrawals_file)

    assert not api_keys.authenticate(after, key)
    assert [each.disabled for each in users.every(after)] == [True, False]


@on_sqlite
def test_a_clock_that_goes_back_undoes_no_withdrawal(world, gateway, back_up, restore):
    users.add(gateway, "anna", Role.ADMIN, None)
    backup = back_up()
    world.clock.advance(days=-1)
    users.change(gateway, "anna", Role.ADMIN, None, True)
    assert users.find(restore(backup)[0], "anna").disabled


def test_the_commands_record_beside_the_secret(world, operator, back_up, restore):
    key, id = new_key(world.gateway)
    backup = back_up()
    operator.does("key", "revoke", str(id))
    assert not api_keys.authenticate(restore(backup)[0], key)


@on_sqlite
def test_without_the_file_a_restore_says_so_and_lists_what_is_live(gateway, back_up, restore, file):
    key, id = new_key(gateway, "accounts")
    webhook = new_webhook(gateway, key)
    api_keys.revoke(gateway, new_key(gateway, "retired")[1])
    users.add(gateway, "anna", Role.VIEWER, [SELLER])
    file.unlink()

    _, printed = restore(back_up())

    assert f"There is no {file}" in printed
    assert f"key {id}  accounts  (all companies)" in printed
    assert f"user anna  viewer  ({SELLER})" in printed
    assert f"webhook {webhook}  https://receiver.example\n" in printed
    assert "retired" not in printed


def checked():
    [finding] = machine.check_withdrawals(load_settings())
    return finding.verdict, finding.message


@on_sqlite
def test_a_torn_line_is_reported_and_spoils_no_other(gateway, back_up, restore, file, caplog):
    key, id = new_key(gateway)
    backup = back_up()
    assert checked()[0] == "ok"
    file.write_bytes(b'{"type":"KeyRev\xff')
    api_keys.revoke(gateway, id)

    after, printed = restore(backup)

    assert not api_keys.authenticate(after, key)
    assert f"Line 1 of {file} is damaged" in printed
    assert checked() == ("warning", f"line 1 of {file} is damaged")
    assert "cut short" in caplog.text


@on_sqlite
def test_a_file_that_cannot_be_written_stops_no_revocation(gateway, file, caplog):
    key, id = new_key(gateway)
    file.mkdir()
    api_keys.revoke(gateway, id)
    assert not api_keys.authenticate(gateway, key)
    assert "a restore would undo" in caplog.text
    assert checked()[0] == "warning"


@on_sqlite
def test_a_file_that_cannot_be_read_stops_a_restore(operator, back_up, file):
    backup, new = back_up(), operator.folder / "new/varco.db"
    file.mkdir()
    assert str(file) in operator.at(f"sqlite:///{new}").is_refused("restore", backup)
    assert not new.exists()
