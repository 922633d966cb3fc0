"""Reads a receipt in any form that a person may have saved: XML, an AT's zip, or a PEC mail."""

import re

from schemas.receipts import MAX_RECEIPT_SIZE, NotAReceipt, Receipt, read_receipt
from sdi_client.pec.envelope import sdi_attachments

_MAIL_HEADER = re.compile(rb"From |[A-Za-z][\w-]*:")


def read_receipt_file(content: bytes) -> Receipt:
    if len(content) > MAX_RECEIPT_SIZE or not _MAIL_HEADER.match(content):
        return read_receipt(content)
    for attachment in sdi_attachments(content):
        try:
            return read_receipt(attachment)
        except NotAReceipt:
            continue  # A supplier's invoice, beside its metadata.
    raise NotAReceipt("the mail is from SdI but carries no receipt")
