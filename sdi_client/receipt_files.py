"""Reads a receipt in any form that a person may have saved: XML, an AT's zip, or a PEC mail."""

import re

from schemas.receipts import MAX_RECEIPT_SIZE, NotAReceipt, Receipt, read_receipt
from sdi_client.pec.envelope import BadEnvelope, open_envelope
from sdi_client.pec.sdi_mail import read_sdi_mail

_MAIL_HEADER = re.compile(rb"From |[A-Za-z][\w-]*:")


def read_receipt_file(content: bytes) -> Receipt:
    if len(content) > MAX_RECEIPT_SIZE or not _MAIL_HEADER.match(content):
        return read_receipt(content)
    try:
        mail = read_sdi_mail(open_envelope(content))
    except BadEnvelope as error:
        raise NotAReceipt(str(error)) from error
    if not mail.receipts:
        raise NotAReceipt("the mail is from SdI but carries no receipt")
    return mail.receipts[0][1]
