from decimal import Decimal

import pytest

from schemas.editing.amounts import dependent_amounts
from schemas.editing.draft import Draft
from schemas.editing.entry import shown
from tests.support import invoices as built
from tests.support.invoices import line, summary, tags
from tests.support.shared import corpus_invoices, needs_shared

LINE = "/FatturaElettronica/FatturaElettronicaBody[1]/DatiBeniServizi/DettaglioLinee"
TWO_LINES = line("100.00"), line("50.00"), summary("150.00")


def invoice(*goods, before_total="", total=None, paid=()):
    details = (
        tags(DettaglioPagamento=tags(ModalitaPagamento="MP05", ImportoPagamento=a)) for a in paid
    )
    payments = (
        tags(DatiPagamento=tags(CondizioniPagamento="TP02") + "".join(details)) if paid else ""
    )
    document = before_total + tags(ImportoTotaleDocumento=total)
    return built.with_goods(*goods, document=document, after=payments)


def offered(content, typed):
    """Taking the offer must give a valid file, with nothing left to offer."""

    def amounts(draft):
        return dependent_amounts(draft, map(draft.placed, built.report(draft.content).findings))

    found = amounts(Draft(content, typed))
    taken = Draft(
        content, typed | {each.path: each.new and shown(each.new, each.value) for each in found}
    )
    assert (built.report(taken.content).errors, amounts(taken)) == ((), [])
    return [(each.path.rpartition("/")[2], each.new) for each in found]


def test_everything_follows_a_new_price_down_to_the_instalments():
    content = invoice(*TWO_LINES, total="183.00", paid=["61.00"] * 3)
    assert offered(content, {f"{LINE}[2]/PrezzoUnitario": "0,50"}) == [
        ("PrezzoTotale", "0.50"),
        ("ImponibileImporto", "100.50"),
        ("Imposta", "22.11"),
        ("ImportoTotaleDocumento", "122.61"),
        *[("ImportoPagamento", "40.87")] * 3,
    ]


@pytest.mark.parametrize(
    ("before_total", "due", "stated", "expected"),
    [
        (
            tags(DatiBollo=tags(BolloVirtuale="SI", ImportoBollo="2.00")),
            None,
            ("185.00", "185.00"),
            ["124.00", "124.00"],
        ),
        (
            tags(DatiBollo=tags(BolloVirtuale="SI", ImportoBollo="2.00")),
            None,
            ("183.00", "183.00"),
            ["122.00", "122.00"],
        ),
        ("", "S", ("183.00", "150.00"), ["122.00", "100.00"]),
        ("", None, ("183.00", "170.00"), ["122.00", "109.00"]),
    ],
    ids=["stamp charged", "stamp borne", "split payment", "a deposit was paid"],
)
def test_the_total_and_the_payment_keep_the_files_own_formula(before_total, due, stated, expected):
    goods = *TWO_LINES[:2], summary("150.00", due=due)
    content = invoice(*goods, before_total=before_total, total=stated[0], paid=stated[1:])
    assert [new for _, new in offered(content, {f"{LINE}[2]": None})[-2:]] == expected


def test_a_professionals_fund_and_withholding_follow():
    extras = built.WITHHOLDING + built.fund("4.00")
    goods = line("60.00"), line("40.00"), summary("104.00")
    content = invoice(*goods, before_total=extras, total="126.88", paid=["106.88"])
    assert offered(content, {f"{LINE}[2]": None}) == [
        ("ImportoContributoCassa", "2.40"),
        ("ImponibileImporto", "62.40"),
        ("Imposta", "13.73"),
        ("ImportoRitenuta", "12.00"),
        ("ImportoTotaleDocumento", "76.13"),
        ("ImportoPagamento", "64.13"),
    ]


def test_a_summary_comes_with_its_first_line_and_goes_with_its_last():
    added = offered(invoice(*TWO_LINES), {f"{LINE}[2]/AliquotaIVA": "10"})
    assert [new for _, new in added] == ["10.00", "100.00", "22.00", "50.00", "5.00"]
    two_rates = invoice(line(), line(rate="10.00"), summary(), summary(rate="10.00"))
    assert offered(two_rates, {f"{LINE}[2]": None}) == [("DatiRiepilogo[2]", None)]


def test_nothing_is_offered_for_a_change_that_moves_no_amount():
    odd = invoice(*TWO_LINES[:2], summary("150.40"), total="200.00", paid=["10.00"])
    assert offered(odd, {f"{LINE}[1]/Descrizione": "Viti", f"{LINE}[1]/Quantita": "1"}) == []


def test_a_discount_on_the_whole_keeps_its_percentage():
    content = invoice(
        *TWO_LINES, before_total=built.adjustment("SC", "10.00", "18.30"), total="164.70"
    )
    assert offered(content, {f"{LINE}[1]": None})[-2:] == [
        ("Importo", "6.10"),
        ("ImportoTotaleDocumento", "54.90"),
    ]


def test_no_total_is_offered_while_two_summaries_of_one_rate_do_not_add_up():
    goods = *TWO_LINES[:2], summary("100.00", due="I"), summary("50.00", due="D")
    draft = Draft(invoice(*goods, total="183.00"), {f"{LINE}[1]/AliquotaIVA": "10"})
    assert all("DatiRiepilogo[3]" in each.path for each in dependent_amounts(draft, []))


@needs_shared
def test_in_real_files_a_new_price_never_turns_an_amount_negative():
    tried = 0
    for row in corpus_invoices():
        content, typed = row["file"].read_bytes(), {f"{LINE}[1]/PrezzoUnitario": "77,13"}
        if built.report(content).errors or row["format"] == "FSM10" or row["xsd"] != "valid":
            continue
        assert dependent_amounts(Draft(content, {}), []) == []
        found = dependent_amounts(Draft(content, typed), [])
        payable = (each for each in found if each.path.endswith(("Documento", "Pagamento")))
        assert not any(Decimal(each.new) < 0 < Decimal(each.old) for each in payable), row["path"]
        tried += bool(found)
    assert tried > 30


def test_no_offer_undoes_a_typed_total_or_turns_a_payment_negative():
    draft = Draft(
        invoice(*TWO_LINES, total="183.00", paid=["20.00"]), {f"{LINE}[1]/PrezzoTotale": "10"}
    )
    assert [each.new for each in dependent_amounts(draft, [])] == ["60.00", "13.20", "73.20"]
