from datetime import timedelta

import pytest

from gateway.accounts import api_keys
from gateway.errors import NotFound
from gateway.store.intake import idempotency
from schemas.sample import SELLER
from tests.support.world import invoice


def test_a_rotated_key_is_the_same_caller_and_its_old_text_works_for_a_day(world):
    gateway = world.gateway
    old = api_keys.create(gateway, "erp", [SELLER], read_only=True)
    access = api_keys.authenticate(gateway, old)
    new = api_keys.rotate(gateway, api_keys.every(gateway)[-1].id)
    world.clock.advance(hours=23)
    assert access.read_only
    assert api_keys.authenticate(gateway, old) == api_keys.authenticate(gateway, new) == access
    world.clock.advance(hours=1)
    assert (api_keys.authenticate(gateway, old), api_keys.authenticate(gateway, new)) == (
        None,
        access,
    )


def test_a_leaked_key_can_be_rotated_with_no_grace(world):
    old = api_keys.create(world.gateway, "erp", None)
    api_keys.rotate(world.gateway, api_keys.every(world.gateway)[-1].id, timedelta())
    assert api_keys.authenticate(world.gateway, old) is None


def test_revoking_ends_both_texts_for_good(world):
    old = api_keys.create(world.gateway, "erp", None)
    id = api_keys.every(world.gateway)[-1].id
    new = api_keys.rotate(world.gateway, id)
    api_keys.revoke(world.gateway, id)
    assert [api_keys.authenticate(world.gateway, each) for each in (old, new)] == [None, None]
    with pytest.raises(NotFound):
        api_keys.rotate(world.gateway, id)


def test_only_old_idempotency_keys_expire(world):
    for number in "12":
        world.clock.advance(days=1)
        world.accept(invoice(number), headers={"Idempotency-Key": number})
    with world.gateway.db.write() as tx:
        assert idempotency.expire(tx, world.clock(), 100) == 1
    statuses = [world.post(invoice("3"), headers={"Idempotency-Key": k}).status_code for k in "21"]
    assert statuses == [422, 202]
