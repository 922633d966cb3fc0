import pytest

from schemas.xml import NotXml, parse_xml


def test_an_external_dtd_is_never_opened(tmp_path):
    # Were it read, its broken syntax would be the error.
    dtd = tmp_path / "broken.dtd"
    dtd.write_text("<!ELEMENT")
    with pytest.raises(NotXml, match="DOCTYPE"):
        parse_xml(f'<!DOCTYPE a SYSTEM "{dtd.as_uri()}"><a/>'.encode())


def test_a_namespace_that_is_no_uri_is_tolerated():
    assert parse_xml(b'<a xmlns:x="one two"><b>1</b></a>').findtext("b") == "1"


def test_that_tolerance_hides_no_other_fault():
    with pytest.raises(NotXml):
        parse_xml(b'<a xmlns:x="one two"/>trailing')


def test_a_comment_does_not_cut_a_value_short():
    assert parse_xml(b"<a>1<!-- x -->2<?y?>3</a>").text == "123"
