"""Makes a tree with schema faults readable by the content rules, where that takes no guessing."""

from schemas.faults import Fault
from schemas.format.model import Format, Value
from schemas.paths import Locator

_READ_AS_NUMBERS = ("decimal", "date")


def mend_for_rules(faults: list[Fault], format: Format) -> bool:
    """Applies the faults' replacements to the tree, and tells whether the rules can then run.

    They can if every field is in its place, and every amount and date can be read.
    """
    locator = Locator(format)
    for fault in faults:
        if fault.severity == "warning":
            continue
        if fault.element is None or not fault.only_text:
            return False
        place = locator.steps(fault.element)[-1].place
        if fault.replacement:
            fault.element.text = fault.replacement
        elif (
            place
            and isinstance(value := place.field.content, Value)
            and value.base in _READ_AS_NUMBERS
        ):
            return False
    return True
