import pytest

from schemas.format import ORDINARY, SIMPLIFIED
from schemas.format.compare import differences
from schemas.format.folder import UnusableFolder
from tests.support.shared import OFFICIAL, needs_shared
from tests.support.xsd_folders import edited_official_folder


@needs_shared
def test_the_tables_equal_the_official_schemas():
    assert differences(OFFICIAL / "invoice") == []


@needs_shared
@pytest.mark.parametrize(
    ("old", "new", "field", "aspect"),
    [
        ('value="TD29"', 'value="TD30"', "TipoDocumento", "code TD30"),
        ('value="TD29"', 'value="TD30"', "TipoDocumento", "code TD29"),
        ("{1,1000}", "{1,2000}", "Descrizione", "pattern"),
        ('"100.00"', '"99.00"', "AliquotaIVA", "maxInclusive"),
        ('maxLength value="35"', 'maxLength value="36"', "CodiceValore", "maxLength"),
        ('length value="4"', 'length value="3"', "TipoCassa", "maxLength"),
        ('value="collapse"', 'value="replace"', "Titolo", "white space"),
        ('default="IT"', 'default="SM"', "Nazione", "default"),
        ('use="optional"', 'use="required"', "@SistemaEmittente", "use"),
        ('name="UnitaMisura"', 'name="Unita"', "DettaglioLinee", "content"),
        ('name="UnitaMisura"', 'maxOccurs="2" name="UnitaMisura"', "UnitaMisura", "occurs"),
        ('"xs:dateTime"', '"xs:date"', "DataOraRitiro", "type"),
        ("xs:choice", "xs:sequence", "Anagrafica", "content"),
        ('version="1.2.3"', 'version="1.2.4"', "FatturaElettronica", "version"),
    ],
)
def test_a_planted_difference_is_found(tmp_path, old, new, field, aspect):
    found = differences(edited_official_folder(tmp_path, old, new))
    assert (field, aspect) in {(each.path.rpartition("/")[2], each.aspect) for each in found}


@needs_shared
def test_a_new_namespace_is_a_difference(tmp_path):
    found = differences(edited_official_folder(tmp_path, "fatture/v1.2", "fatture/v1.3"))
    assert {(each.ours, each.official) for each in found} == {
        ("declared", None),
        (None, "declared"),
    }


def test_a_folder_without_schemas_is_an_error_not_a_match(tmp_path):
    with pytest.raises(UnusableFolder, match="no FatturaPA schema"):
        differences(tmp_path)


@pytest.mark.parametrize(
    ("format", "number", "name"),
    [
        (ORDINARY, "1.1.6", "PECDestinatario"),
        (ORDINARY, "1.4.4.1.2", "IdCodice"),
        (ORDINARY, "2.1.1.12", "Art73"),
        (ORDINARY, "2.2.1.16.2", "RiferimentoTesto"),
        (SIMPLIFIED, "1.2.8.1.2", "IdCodice"),
        (SIMPLIFIED, "1.3.2.6.1.2", "IdCodice"),
        (SIMPLIFIED, "2.2.3.2", "Aliquota"),
    ],
)
def test_fields_have_their_official_numbers(format, number, name):
    assert [p.field.name for p in format.places.values() if p.number == number] == [name]
