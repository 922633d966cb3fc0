"""SdI's checks on an invoice's content, and our warnings. A rule is one small function."""

from decimal import Context, localcontext

from schemas.faults import Fault
from schemas.rules import amounts, documents, identifiers, parties, routing, vat
from schemas.rules.invoice import Invoice
from schemas.rules.registry import BODY_RULES, FILE_RULES

# Importing a subject registers its rules.
SUBJECTS = (routing, parties, identifiers, documents, vat, amounts)
REFUSING_CODES = frozenset().union(
    *(rule.refuses for rule in FILE_RULES), *(rule.refuses for rule in BODY_RULES)
)

# Price times quantity can take 39 digits, and each percentage 4 more. Python's default is 28.
_EXACT = Context(prec=120)


def check_content(invoice: Invoice) -> list[Fault]:
    faults: list[Fault] = []
    with localcontext(_EXACT):
        for file_rule in FILE_RULES:
            if invoice.format in file_rule.formats:
                faults += file_rule.check(invoice)
        for body in invoice.bodies:
            for body_rule in BODY_RULES:
                if invoice.format in body_rule.formats:
                    faults += body_rule.check(body, invoice)
    return faults
