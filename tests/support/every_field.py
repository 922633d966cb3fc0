"""An invoice file with each field of its format, valid only in whose it is."""

from itertools import count

from lxml import etree

from schemas.sample import SELLER


def with_every_field(format, text_for):
    """`text_for` is given each field's ordinal."""
    root, ordinals = etree.Element(format.root_tag), count(1)

    def fill(element, field):
        for child in field.children:
            fill(etree.SubElement(element, child.name), child)
        if not field.children:
            element.text = text_for(next(ordinals))

    fill(root, format.root)
    country, code = root.find(".//CedentePrestatore//IdFiscaleIVA")
    country.text, code.text = SELLER[:2], SELLER[2:]
    return etree.tostring(root)
