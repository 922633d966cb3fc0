from datetime import date

from schemas import validate
from schemas.sample import sample_invoice
from tests.support.shared import needs_shared
from tests.support.xsd_folders import edited_official_folder

SAMPLE = sample_invoice("1", date(2026, 12, 15))


def test_the_sample_is_valid():
    assert validate(SAMPLE).valid


@needs_shared
def test_a_folder_of_newer_schemas_replaces_the_tables(tmp_path):
    invoice = SAMPLE.replace(b"TD01", b"TD30")
    folder = edited_official_folder(tmp_path, 'value="TD29"', 'value="TD30"')
    assert not validate(invoice).valid
    assert validate(invoice, xsd_folder=folder).valid
