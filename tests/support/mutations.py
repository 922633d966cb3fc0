"""Invoices that use every field of the format, and seeded random damage to them."""

import copy

from lxml import etree

from schemas.format.model import Choice, Value
from schemas.structure.compiled import accepts

_FITTING = (
    "QUJD", "IT", "EUR", "2026-12-15", "2026-12-15T10:00:00", "1", "10.00", "12345", "ABC1234",
    "01234560017", "RSSMRA80A01H501U", "IT60X0542811101000000123456", "BCITITMM",
    "a@example.com",
)  # fmt: skip
_LONGEST = (8, 10, 15, 16, 20, 28, 35, 60, 80, 100, 200, 1000)
_ODD = (
    "", " ", "\n", "0", "-1", "+1", "007", "9999", "10000", "1.0", "1.5", "0.00", "-0.00",
    "1,50", " 1.50 ", "+1.50", ".50", "1.", "1e2", "100.00", "100.01", "1.12345678",
    "1.123456789", "99999999999.99", "999999999999.99", "NaN", "2026-02-29", "2024-02-29",
    " 2026-01-01 ", "2026-01-01Z", "2026-01-01+14:00", "2026-01-01+14:01", "1969-12-31",
    "1970-01-01", "0001-01-01", "0000-01-01", "12026-01-01", "-2026-01-01", "2026-1-1",
    "01/01/2026", "2026-01-01T24:00:00", "2026-01-01T10:00:60", "2026-01-01T10:00:00.5+01:00",
    "it", "ITA", "è", "ÿ", "Ā", "€", "🙂", "a\tb", "a  b", "SI", "NO", "N2", "N6.1", "TD04",
    "TD07", "TD21", "FPA12", "XXXXXXX", "a@b", "a b@example.com", "QUJ", "QQ==", "QR==", "QU JD",
    "QU*JD",
    *("A" * (length + over) for length in _LONGEST for over in (0, 1)),
)  # fmt: skip


def with_every_field(format, option=0):
    """Valid against the schema, though its content makes no sense."""

    def fill(element, field):
        if isinstance(field.content, Value):
            candidates = (*(field.content.codes or ()), *_FITTING)
            element.text = next(text for text in candidates if accepts(field.content, text))
            return
        for row in field.content:
            for child in row.options[option] if isinstance(row, Choice) else [row]:
                fill(etree.SubElement(element, child.name), child)

    root = etree.Element(format.root_tag, nsmap={"p": format.namespace})
    fill(root, format.root)
    root.set("versione", root.findtext(".//FormatoTrasmissione"))
    return etree.tostring(root)


def mutated(root, draw):
    """The tree's bytes after one or two random changes."""
    root = copy.deepcopy(root)
    for _ in range(draw.choice((1, 1, 2))):
        elements = list(root.iterdescendants())
        element, other = draw.choice(elements), draw.choice(elements)
        leaf = draw.choice([each for each in elements if not len(each)])
        match draw.randrange(14):
            case 0 | 1:
                element.getparent().remove(element)
            case 2:
                element.addnext(copy.deepcopy(element))
            case 3:
                element.getparent().insert(draw.randrange(len(element.getparent())), element)
            case 4:
                element.tag = other.tag
            case 5:
                element.append(copy.deepcopy(leaf))
            case 6:
                draw.choice((root, element)).set(
                    draw.choice(("id", "versione", "SistemaEmittente")), draw.choice(_ODD)
                )
            case 7:
                element.tail = draw.choice(("x", " \n"))
            case 8:
                text = leaf.text or ""
                leaf.text = draw.choice((text[:-1], text + text[-1:], f" {text}", text.lower()))
            case 9:
                leaf.text = draw.choice(_FITTING)
            case _:
                leaf.text = draw.choice(_ODD)
    return etree.tostring(root)
