"""What a check reports, and how that becomes a finding that a person can act on.

A fault is cheap to make. Its path, label and wording are worked out only if it is listed.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

from schemas.catalogue import catalogue
from schemas.findings import Finding, Severity
from schemas.format.model import Format
from schemas.paths import Locator, Step, descend, path_of
from schemas.text import Text, quoted, sentences, shortened
from schemas.xml import Element

# The limit applies to each code and severity, so that many of one kind cannot hide another.
MOST_LISTED = 50
_FOUND, _EXPECTED = Text("Trovato:", "Found"), Text("Atteso:", "Expected")

# Groups whose label helps to tell one Country or Number from another.
_NAMED_IN_HEADINGS = frozenset(
    {"CedentePrestatore", "CessionarioCommittente", "RappresentanteFiscale", "IdTrasmittente"}
    | {"TerzoIntermediarioOSoggettoEmittente", "IdFiscaleIVA", "Sede", "StabileOrganizzazione"}
)


class Fault(NamedTuple):
    code: str
    element: Element | None = None
    below: str | None = None
    """A path from `element` to the field concerned, which may be missing."""
    severity: Severity = "error"
    cause: Text | None = None
    """In place of the catalogue's."""
    note: Text | None = None
    """Said after the cause."""
    fix: Text | None = None
    """In place of the catalogue's."""
    found: str | None = None
    """In place of the field's text."""
    expected: str | None = None
    replacement: str | None = None
    line: int | None = None
    only_text: bool = False
    """True for a schema fault in a field's text alone, which leaves the tree's shape valid."""

    def warning(self, why: Text | None = None) -> Self:
        """The same fault as one that does not block."""
        return self._replace(
            severity="warning", note=sentences(self.note, why) if why else self.note
        )


class Unreadable(Exception):
    """A fault after which nothing more can be checked."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.cause.en if fault.cause else fault.code)
        self.fault = fault


def describe_all(faults: Iterable[Fault], format: Format) -> list[Finding]:
    if not (faults := list(faults)):
        return []
    locator = Locator(format)
    findings = []
    counts: Counter[tuple[str, Severity]] = Counter()
    for fault in faults:
        counts[fault.code, fault.severity] += 1
        if counts[fault.code, fault.severity] <= MOST_LISTED:
            findings.append(describe(fault, locator))
    for (code, _), count in counts.items():
        if (more := count - MOST_LISTED) > 0:
            cause = Text(
                f"Casi di {code} non elencati: {more}.", f"Cases of {code} not listed: {more}."
            )
            findings.append(describe(Fault("more_findings", cause=cause).warning()))
    return findings


def describe(fault: Fault, locator: Locator | None = None) -> Finding:
    entry = catalogue()[fault.code]
    steps: list[Step] = []
    found, line = fault.found, fault.line
    if fault.element is not None and locator:
        steps = locator.steps(fault.element, fault.below)
        target = descend(fault.element, fault.below or "")
        line = (fault.element if target is None else target).sourceline
        if found is None and target is not None and len(target) == 0:
            found = target.text
    place = steps[-1].place if steps else None
    values = _value(_FOUND, found), _value(_EXPECTED, fault.expected)
    message = sentences(_heading(steps), fault.cause or entry.cause, *values, fault.note)
    return Finding(
        fault.code,
        fault.severity,
        message,
        fault.fix or entry.fix,
        path=path_of(steps) or None,
        line=line,
        field_number=place.number if place else None,
        label=place.field.label if place else None,
        found=found and shortened(found),
        expected=fault.expected and shortened(fault.expected),
        replacement=fault.replacement,
    )


def _heading(steps: list[Step]) -> Text | None:
    """The start of a message, such as `Line 3, Line total (2.2.1.11 PrezzoTotale):`."""
    known = [(step, step.place) for step in steps if step.place]
    if not known:
        return None
    last, last_place = known[-1]
    labels = []
    for step, place in known:
        label = place.field.label
        if place.field.repeats and (step.name, step.position) != ("FatturaElettronicaBody", 1):
            labels.append(Text(f"{label.it} {step.position}", f"{label.en} {step.position}"))
        elif step is last or step.name in _NAMED_IN_HEADINGS:
            labels.append(label)
    official = f" ({last_place.number} {last.name}):"
    return Text(*(", ".join(words) + official for words in zip(*labels, strict=True)))


def _value(label: Text, value: str | None) -> Text | None:
    return Text(*(f"{word} {quoted(value)}." for word in label)) if value else None
