from datetime import date

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from schemas.editing.differences import differences
from schemas.editing.draft import Draft, can_hold
from schemas.editing.entry import Edit, Unclear, edit_for, shown
from schemas.editing.outline import Node
from schemas.reading import open_invoice
from schemas.sample import sample_invoice
from tests.support import invoices as built
from tests.support.signing import sign_cades, sign_xades

BODY = "/FatturaElettronica/FatturaElettronicaBody[1]"
GENERAL = f"{BODY}/DatiGenerali/DatiGeneraliDocumento"
PRICE = f"{BODY}/DatiBeniServizi/DettaglioLinee[1]/PrezzoUnitario"


def root(content):
    return Node.root_of(open_invoice(content))


def edited(content, typed):
    return Draft(content, typed).content


def changes(older, newer):
    found = differences(open_invoice(older), open_invoice(newer))
    return [(each.old, each.new) for each in found]


@pytest.mark.parametrize("sign", [bytes, sign_cades, sign_xades])
@pytest.mark.parametrize("content", [built.invoice(), built.simplified()], ids=["FPR", "FSM"])
def test_a_form_left_as_it_was_changes_no_field_and_drops_the_signature(content, sign):
    leaves = root(sign(content)).leaves()
    assert not any(edit_for(leaf, shown(leaf.text, leaf.value)) for leaf in leaves)
    written = edited(sign(content), {})
    assert changes(sign(content), written) == []
    assert built.report(written).valid
    assert not built.report(written).signed


@pytest.mark.parametrize(
    ("path", "typed", "written"),
    [
        (PRICE, "1.234,5", "1234.50"),
        (PRICE, "0,12345", "0.12345"),
        (PRICE, " 12 ", "12.00"),
        (PRICE, "12.5", "12.50"),
        (PRICE, "-3,00", "-3.00"),
        (f"{GENERAL}/Data", "01/02/2026", "2026-02-01"),
        (f"{GENERAL}/Numero", "", None),
    ],
)
def test_values_are_typed_the_italian_way(path, typed, written):
    assert edit_for(root(built.invoice()).at(path), typed) == Edit(path, written)


@pytest.mark.parametrize("typed", ["1.234", "1\x00"])
def test_what_is_unclear_is_not_guessed(typed):
    with pytest.raises(Unclear):
        edit_for(root(built.invoice()).at(PRICE), typed)


def test_a_new_field_takes_its_place_and_an_emptied_group_goes():
    stamp = f"{GENERAL}/DatiBollo/BolloVirtuale"
    edits = {f"{GENERAL}/Causale[1]": "a < b", stamp: "SI"}
    content = edited(built.invoice(), edits)
    assert built.report(content).valid
    assert changes(built.invoice(), content) == [(None, "SI"), (None, "a < b")]
    assert b"DatiBollo" not in edited(content, {stamp: ""})


@pytest.mark.parametrize("path", ["Nope", "Causale[201]", "Numero[2]", "Nope/Numero"])
def test_a_draft_holds_nothing_that_fits_nowhere(path):
    assert not can_hold(root(built.invoice()).at(f"{GENERAL}/{path}"))


@seed(1)
@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["keep", "edit", "remove"]), min_size=2, max_size=6).filter(
        lambda f: set(f) != {"remove"}
    )
)
def test_every_line_keeps_its_identity_whatever_is_removed(fates):
    original = sample_invoice("1", date(2026, 12, 1), lines=len(fates))
    lines = {n: f"{BODY}/DatiBeniServizi/DettaglioLinee[{n}]" for n in range(1, len(fates) + 1)}
    of = {fate: [n for n in lines if fates[n - 1] == fate] for fate in ("keep", "edit", "remove")}
    typed = {f"{lines[n]}/Descrizione": f"New {n}" for n in of["edit"] + of["remove"]}
    draft = Draft(original, typed | {lines[n]: None for n in of["remove"]})

    expected = {(f"Articolo di prova {n}", f"New {n}") for n in of["edit"]}
    expected |= {(f"Articolo di prova {n}", None) for n in of["remove"]}
    own = [(each.old, each.new) for each in draft.differences()]
    for found in (own, changes(original, draft.content)):
        assert {pair for pair in found if "Articolo" in pair[0]} == expected
    kept = draft.result.at(f"{BODY}/DatiBeniServizi").copies("DettaglioLinee")
    assert [draft.node_for(each.path).position for each in kept] == sorted(of["keep"] + of["edit"])


def test_a_removed_line_does_not_show_as_every_later_line_changed():
    def with_lines(texts):
        return built.with_goods(*(built.line(text=text) for text in texts), built.summary())

    found = changes(with_lines("abcde"), with_lines("acdX"))
    assert [pair for pair in found if pair[0] in set("abcde")] == [("b", None), ("e", "X")]


@pytest.mark.parametrize("is_renumbered", [False, True])
def test_a_change_is_carried_to_its_own_line_in_a_long_invoice(is_renumbered):
    original, line = (
        sample_invoice("1", date(2026, 12, 1), lines=400),
        f"{BODY}/DatiBeniServizi/DettaglioLinee",
    )
    theirs = {f"{line}[1]": None, f"{line}[400]/Descrizione": "Viti"}
    theirs |= {f"{line}[{n}]/NumeroLinea": str(n - 1) for n in range(2, 401) if is_renumbered}
    mine = Draft(original, {f"{line}[{n}]/Quantita": str(n) for n in (1, 200, 400)})
    carried = mine.carried_to(edited(original, theirs))
    assert carried == {f"{line}[199]/Quantita": "200", f"{line}[399]/Quantita": "400"}
