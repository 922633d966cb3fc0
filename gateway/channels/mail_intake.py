"""What becomes of fetched mail.

SdI's receipts go to the inbox, providers' notices to the attempts that they are about, and
anything doubtful before staff. Suppliers' invoices are left to whoever else reads the mailbox.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from email import message_from_bytes

from gateway.channels import mailing
from gateway.context import Gateway, Queue
from gateway.store.channels import mailboxes
from gateway.store.core.database import Tx
from gateway.store.receipts import inbox
from gateway.store.receipts.inbox import Incoming
from gateway.store.sending import file_names
from schemas.text import excerpt, printable
from sdi_client.pec.envelope import header
from sdi_client.pec.notices import ProviderNotice
from sdi_client.pec.sdi_mail import SdiMail
from sdi_client.pec.sorting import Doubtful, Sorted

_LONGEST_NAME = 200
_LONGEST_QUOTE = 1000


@dataclass(frozen=True)
class Fetched:
    head: bytes
    raw: bytes
    found: Sorted


def take_in(gateway: Gateway, channel: str, mails: Sequence[Fetched]) -> None:
    notices = [each.found for each in mails if isinstance(each.found, ProviderNotice)]
    mailing.apply_notices(gateway, notices)
    if len(notices) == len(mails):
        return
    source, now = f"pec:{channel}", gateway.clock()
    answers: list[SdiMail] = []
    with gateway.db.write() as tx:
        for mail in mails:
            found = mail.found
            if isinstance(found, Doubtful):
                # Only its headers, which nothing can ever mistake for a receipt.
                subject = _name(header(message_from_bytes(mail.head), "Subject"))
                problem = printable(f"a mail was not believed, because {found.reason}")
                inbox.add_unreadable(tx, source, subject, mail.head, problem, now)
            elif isinstance(found, SdiMail) and not found.receipts:
                quote = excerpt(found.text, _LONGEST_QUOTE)
                problem = f"SdI wrote, with no receipt: {quote}"
                inbox.add_unreadable(tx, source, _name(found.subject), mail.raw, problem, now)
            elif isinstance(found, SdiMail) and not found.brings_supplier_invoice:
                files = [Incoming(source, _name(f.name), f.content) for f, _ in found.receipts]
                inbox.add(tx, files, now)
                answers.append(found)
        is_redirected = _follow_assignment(gateway, tx, channel, answers)
    if answers:
        gateway.wake(Queue.RECEIPTS)
    if is_redirected:
        gateway.wake(Queue.SUBMIT)


def clear_doubts(gateway: Gateway, mails: Sequence[Fetched]) -> None:
    """Take off the staff's list those that were doubted before and are proved now."""
    with gateway.db.write() as tx:
        inbox.withdraw(tx, [each.head for each in mails if not isinstance(each.found, Doubtful)])


def _follow_assignment(gateway: Gateway, tx: Tx, channel: str, answers: list[SdiMail]) -> bool:
    """Take SdI's address from its latest answer about a file of ours. True if it is a new one."""
    for mail in reversed(answers):
        files = [receipt.file_name for _, receipt in mail.receipts]
        if (assigned := mail.assigned_address) and file_names.holders(tx, files):
            address = gateway.pec_channels[channel].address
            before = mailboxes.lock(tx, address, gateway.clock()).sdi_address
            mailboxes.change(tx, address, sdi_address=assigned)
            return assigned != before
    return False


def _name(text: str) -> str:
    return printable(text[:_LONGEST_NAME]) or "(no subject)"
