"""Our schema verdict beside that of an independent validator on the Agenzia's own XSDs."""

import os
import random

import pytest

from schemas.format import ORDINARY, SIMPLIFIED
from schemas.structure import check_structure
from schemas.structure.walk import walk
from schemas.xml import parse_xml
from tests.support.invoices import invoice, report
from tests.support.mutations import mutated, with_every_field
from tests.support.official import official_schema
from tests.support.shared import needs_shared

MUTATIONS = int(os.environ.get("MUTATIONS", "250"))
XSDS = {ORDINARY: "Schema_VFPR12_v1.2.3.xsd", SIMPLIFIED: "Schema_VFSM10v_1.0.2.xsd"}
ORIGINALS = {
    "every ordinary field": (ORDINARY, with_every_field(ORDINARY)),
    "every simplified field": (SIMPLIFIED, with_every_field(SIMPLIFIED, option=1)),
    "a small invoice": (ORDINARY, invoice()),
}


@needs_shared
@pytest.mark.parametrize("name", ORIGINALS)
def test_random_mutations_get_the_official_schemas_verdict(name):
    format, original = ORIGINALS[name]
    root, draw, verdicts = parse_xml(original), random.Random(name), []
    schema = official_schema(f"invoice/{XSDS[format]}")
    for _ in range(MUTATIONS):
        content = mutated(root, draw)
        errors = [each for each in report(content).errors if each.code == "00200"]
        theirs = next(schema.iter_errors(content.decode()), None)
        assert bool(errors) == bool(theirs), (errors, theirs)
        assert all(each.path and each.line for each in errors)
        # On long files the walk gives the verdict, so it must agree as well.
        tree = parse_xml(content)
        check_structure(tree, format, len(content))  # Trims its dates, as before any walk.
        assert errors or not list(walk(tree, format))
        verdicts.append(not errors)
    assert 0.05 < sum(verdicts) / MUTATIONS < 0.95
