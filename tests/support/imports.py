"""The results of an import, and old providers' folders with something left out."""

import re

from tests.support.portal import invoices_of

IMPORTED, UNCHANGED, UPDATED = ("imported", None), ("unchanged", None), ("updated", None)


def the_id(reply):
    [item] = invoices_of(reply)
    return item["invoice_id"]


def first(folder):
    return dict([next(iter(folder.items()))])


def without_hashes(folder):
    """As SdI writes a public body's receipts."""
    return {name: re.sub(rb"<Hash>\w+</Hash>", b"", each) for name, each in folder.items()}
