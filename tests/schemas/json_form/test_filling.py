import json

import pytest

from schemas import validate
from schemas.json_form import to_json, to_xml
from schemas.json_form.sample import sample_document
from schemas.reading import open_invoice
from tests.support.world import START

TEN_OFF = {"Tipo": "SC", "Percentuale": 10}


def filled(document):
    opened = open_invoice(to_xml(json.dumps(document).encode()))
    return to_json(opened.root, opened.format)


def findings(document):
    report = validate(to_xml(json.dumps(document).encode()), now=START)
    return [each.code for each in report.findings]


def line(price, rate=22, **more):
    return {"Descrizione": "x", "PrezzoUnitario": price, "AliquotaIVA": rate, **more}


def of_lines(*lines, summaries=None, **details):
    document = sample_document()
    [body] = document["FatturaElettronicaBody"]
    body["DatiBeniServizi"] = {"DettaglioLinee": lines, "DatiRiepilogo": summaries}
    body["DatiGenerali"]["DatiGeneraliDocumento"] |= details
    return document


def sums(document):
    [body] = filled(document)["FatturaElettronicaBody"]
    goods = body["DatiBeniServizi"]
    return (
        [each["PrezzoTotale"] for each in goods["DettaglioLinee"]],
        [tuple(each.values()) for each in goods["DatiRiepilogo"]],
        body["DatiGenerali"]["DatiGeneraliDocumento"].get("ImportoTotaleDocumento"),
    )


def transmission(document):
    return filled(document)["FatturaElettronicaHeader"]["DatiTrasmissione"]


def test_the_least_document_is_a_valid_invoice():
    assert findings(sample_document()) == []
    assert sums(sample_document()) == (["25.00"], [("22.00", "25.00", "5.50")], "30.50")


@pytest.mark.parametrize(
    ("given", "total"),
    [
        (line(1.005), "1.01"),
        (line(-1.005), "-1.01"),
        (line(-0.001), "0.00"),
        (line("0.030987", Quantita=22633), "701.33"),
        (line(100, Quantita=3, ScontoMaggiorazione=[TEN_OFF, TEN_OFF]), "243.00"),
        (line(100, Quantita=2, ScontoMaggiorazione={"Tipo": "MG", "Importo": 5}), "210.00"),
        (line(100, PrezzoTotale="100.01"), "100.01"),
    ],
)
def test_a_line_total_is_exact_and_then_rounded_half_up(given, total):
    assert (sums(of_lines(given))[0], findings(of_lines(given))) == ([total], [])


def test_summaries_go_by_rate_and_nature_and_take_in_the_pension_fund():
    fund = {"TipoCassa": "TC22", "AlCassa": 4, "ImportoContributoCassa": 4, "AliquotaIVA": 22}
    document = of_lines(
        *(line(60), line("0.05", 10), line(40, "22.00")),
        *(line(2, 0, Natura="N1"), line(3, 0, Natura="N4")),
        DatiCassaPrevidenziale=[fund],
    )
    assert sums(document)[1:] == (
        [
            ("22.00", "104.00", "22.88"),
            ("10.00", "0.05", "0.01"),
            ("0.00", "N1", "2.00", "0.00"),
            ("0.00", "N4", "3.00", "0.00"),
        ],
        "131.94",
    )
    assert findings(document) == []


def test_a_summary_can_carry_its_words_and_leave_the_figures():
    summaries = [{"AliquotaIVA": 22, "EsigibilitaIVA": "D"}]
    assert sums(of_lines(line(10), line(10, 4), summaries=summaries))[1] == [
        ("22.00", "10.00", "2.20", "D"),
        ("4.00", "10.00", "0.40"),
    ]


def test_the_callers_own_figures_are_checked_and_never_mended():
    summaries = [{"AliquotaIVA": 22, "ImponibileImporto": 10, "Imposta": 9}]
    document = of_lines(line(10), line(10, 4), summaries=summaries)
    assert sums(document)[1:] == ([("22.00", "10.00", "9.00")], None)
    assert "00421" in findings(document)


def test_what_only_the_caller_can_know_is_not_guessed():
    split = [{"AliquotaIVA": 22, "EsigibilitaIVA": due} for due in "ID"]
    assert set(findings(of_lines(line(10), summaries=split))) == {"00200"}
    assert sums(of_lines(line(10), ScontoMaggiorazione=TEN_OFF))[2] is None


def test_the_transmission_block_follows_from_the_parties():
    document = sample_document()
    header = document["FatturaElettronicaHeader"]
    header["DatiTrasmissione"] = {"CodiceDestinatario": "UFABCD"}
    assert filled(document)["versione"] == transmission(document)["FormatoTrasmissione"] == "FPA12"
    del header["DatiTrasmissione"]
    assert transmission(document) | {"ProgressivoInvio": ""} == {
        "IdTrasmittente": {"IdPaese": "IT", "IdCodice": "01234560017"},
        "ProgressivoInvio": "",
        "FormatoTrasmissione": "FPR12",
        "CodiceDestinatario": "0000000",
    }
    header["CedentePrestatore"]["DatiAnagrafici"]["CodiceFiscale"] = "RSSMRA80A01H501U"
    header["CessionarioCommittente"]["DatiAnagrafici"]["IdFiscaleIVA"]["IdPaese"] = "DE"
    found = transmission(document)
    assert found["IdTrasmittente"]["IdCodice"] == "RSSMRA80A01H501U"
    assert found["CodiceDestinatario"] == "XXXXXXX"


def test_the_buyer_transmits_a_self_billed_document():
    document = of_lines(line(1), TipoDocumento="TD17")
    assert transmission(document)["IdTrasmittente"]["IdCodice"] == "07654320154"


def test_the_document_type_picks_the_simplified_format():
    document = of_lines(TipoDocumento="TD07")
    header, [body] = document.values()
    seller, buyer = header["CedentePrestatore"], header["CessionarioCommittente"]
    seller |= seller["DatiAnagrafici"].pop("Anagrafica") | seller.pop("DatiAnagrafici")
    tax_id = buyer["DatiAnagrafici"]["IdFiscaleIVA"]
    header["CessionarioCommittente"] = {"IdentificativiFiscali": {"IdFiscaleIVA": tax_id}}
    body["DatiBeniServizi"] = {"Descrizione": "x", "Importo": 10, "DatiIVA": {"Aliquota": 22}}
    assert (filled(document)["versione"], findings(document)) == ("FSM10", [])
