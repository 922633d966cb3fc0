"""The page of recipes, run as it is written."""

import json
import re

import pytest

from gateway.accounts.company_import import import_csv
from tests.support.console import ON_SQLITE
from tests.support.shared import CHECKOUT

pytestmark = ON_SQLITE

INTRODUCTION, *RECIPES = (CHECKOUT / "docs/integrator/recipes.md").read_text("utf-8").split("\n## ")


def block(text, language):
    [found] = re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)
    return found


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.partition("\n")[0])
def test_a_recipe_is_short_and_is_issued_with_its_amounts_and_no_finding(world, recipe):
    world.with_signer()
    assert not import_csv(world.gateway, block(INTRODUCTION, "csv").encode()).faults
    post = json.loads(block(recipe, "json"))
    amounts = dict(re.findall(r"`(taxable|vat|total|to_pay)` ([0-9]+\.[0-9]{2})", recipe))
    assert len(amounts) == 4
    assert len(json.dumps(post, indent=2).splitlines()) <= 35

    for call in ("validate", "invoices"):
        reply = world.api.post(f"/v1/{call}", json=post).json
        assert reply["findings"] == []
        assert {name: reply["documents"][0][name] for name in amounts} == amounts
    world.settle()
    world.wait(minutes=5)
    world.settle()
    assert world.get(reply["id"])["state"] in ("delivered", "undelivered", "accepted")
