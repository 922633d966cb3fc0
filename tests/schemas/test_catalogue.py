import re
from collections import Counter

from schemas.catalogue import DecidedBy, catalogue, explain_rejection
from schemas.catalogue.page import markdown
from schemas.rules import REFUSING_CODES
from tests.support.shared import CHECKOUT

# Only SdI can look an id up, but one of the wrong length cannot exist.
BY_LENGTH = {"00300", "00301", "00303", "00305", "00306"}


def test_all_69_of_sdis_codes_are_there():
    counts = Counter(
        entry.decided_by for code, entry in catalogue().items() if re.fullmatch("[0-9]{5}", code)
    )
    assert counts == {DecidedBy.FILE: 44, DecidedBy.HISTORY: 2, DecidedBy.REGISTRY: 23}


def test_every_content_code_that_the_file_decides_has_a_rule():
    decided = {code for code, entry in catalogue().items() if entry.decided_by is DecidedBy.FILE}
    assert {code for code in decided if code >= "00300"} == REFUSING_CODES - BY_LENGTH


def test_a_rejection_is_explained_beside_sdis_own_words():
    finding = explain_rejection("00305", "IdCodice non valido: 123", "Verificare il campo")
    assert (
        finding.message.en
        == "The buyer's VAT number is unknown. SdI says: IdCodice non valido: 123"
    )
    assert finding.fix.it.startswith(catalogue()["00305"].fix.it)
    assert finding.fix.it.endswith("Verificare il campo")


def test_an_unknown_code_is_kept_with_sdis_text():
    finding = explain_rejection("00999", "Controllo {nuovo}")
    assert (finding.code, finding.severity) == ("00999", "error")
    assert all(words.endswith("Controllo {nuovo}") for words in finding.message)


def test_the_page_of_error_codes_is_current():
    assert (CHECKOUT / "docs/integrator/error-codes.md").read_text(encoding="utf-8") == markdown()
