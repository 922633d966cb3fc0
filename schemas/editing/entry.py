"""Values as an Italian bookkeeper reads and types them: 1.234,50 and 31/12/2026."""

import re
from decimal import Decimal
from typing import NamedTuple

from schemas.editing.outline import Node
from schemas.format.model import Value
from schemas.structure.compiled import accepts
from schemas.structure.wrong_values import explain_value
from schemas.text import Text

_ITALIAN_NUMBER = re.compile(r"(-?)([0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+),([0-9]+)")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_ISO_DAY = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})")
_AMOUNT_IN_TEXT = re.compile(r"(?<![\w.])[0-9]+\.[0-9]{2,8}(?!\.?[0-9])")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINE_BREAK = re.compile("\r\n?")
_ITALIAN_MARKS = str.maketrans(",.", ".,")


class Edit(NamedTuple):
    path: str
    text: str | None
    """None removes the field or the group."""


class Unclear(Exception):
    def __init__(self, why: Text) -> None:
        super().__init__(why.en)
        self.why = why


def italian_number(number: Decimal) -> str:
    """With two decimals, or as many more as it needs."""
    whole, _, decimals = f"{number:,f}".partition(".")
    return f"{whole}.{decimals.rstrip('0'):0<2}".translate(_ITALIAN_MARKS)


def italian_day(written: str) -> str:
    day = _ISO_DAY.fullmatch(written)
    return f"{day[3]}/{day[2]}/{day[1]}" if day else written


def italian_figures(sentence: str) -> str:
    """The sentence with its amounts and dates as they are typed in a form."""
    dated = _ISO_DAY.sub(lambda day: italian_day(day[0]), sentence)
    return _AMOUNT_IN_TEXT.sub(lambda amount: italian_number(Decimal(amount[0])), dated)


def shown(text: str, value: Value | None) -> str:
    """Anything that is not a well-written number or date is shown as it is."""
    if value is None or value.base not in ("decimal", "date") or not accepts(value, text.strip()):
        return text
    return italian_number(Decimal(text)) if value.base == "decimal" else italian_day(text.strip())


def edit_for(node: Node, typed: str) -> Edit | None:
    """What a person means by leaving this in the field's box. None if it is no change."""
    value, typed = node.value, _LINE_BREAK.sub("\n", typed)
    if value is None or node.element is None:
        return Edit(node.path, _written(typed, value)) if value and typed.strip() else None
    if not typed.strip():
        return None if node.text and typed == node.text else Edit(node.path, None)
    # A box of one line drops line breaks.
    if typed.replace("\n", "") != re.sub("[\r\n]", "", shown(node.text, value)):
        return Edit(node.path, _written(typed, value))
    if len(node.element):
        return Edit(node.path, node.text)
    # The file's 12,50 is wrong and 12.50 is right, and both look the same in the box.
    mended = mended_text(node.text, value)
    return Edit(node.path, mended) if mended != node.text and value.free_text is None else None


def _written(typed: str, value: Value) -> str:
    if _NOT_XML.search(typed):
        raise Unclear(Text("Il testo ha caratteri di controllo.", "The text has control codes."))
    typed = typed.strip()
    if value.base == "decimal":
        if _THOUSANDS_OR_DECIMALS.fullmatch(typed):
            thousands, decimals = f"{typed},00", typed.replace(".", ",")
            raise Unclear(
                Text(
                    f"Migliaia o decimali? Scrivi {thousands} oppure {decimals}.",
                    f"Thousands or decimals? Write {thousands} or {decimals}.",
                )
            )
        if number := _ITALIAN_NUMBER.fullmatch(typed):
            return f"{number[1]}{number[2].replace('.', '')}.{number[3].rstrip('0'):0<2}"
    return mended_text(typed, value)


def mended_text(text: str, value: Value) -> str:
    return text if accepts(value, text) else explain_value(text, value).replacement or text
