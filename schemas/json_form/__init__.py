"""An invoice as JSON, under FatturaPA's own names. Its shape comes from the format tables."""

import codecs
import re

from lxml import etree

from schemas.json_form.building import BadJson, build, parse
from schemas.json_form.filling import fill_in
from schemas.json_form.reading import to_json

__all__ = ["BadJson", "looks_like_json", "to_json", "to_xml"]

_START = re.compile(rb"(?:%b)?\s*[{\[]" % codecs.BOM_UTF8)


def looks_like_json(content: bytes) -> bool:
    return _START.match(content) is not None


def to_xml(content: bytes) -> bytes:
    """The invoice file, with what Varco can work out filled in. Raises `BadJson`.

    The same values give the same bytes, in whatever order and layout they come, so that posting
    them again is a repeat. What is wrong with a value is left for validation to say.
    """
    root, format = build(parse(content))
    fill_in(root, format)
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True)
