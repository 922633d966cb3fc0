"""Compares a posted file with the invoices that have its numbers, or once had them."""

from functools import partial

from gateway.domain.case import Case, Revision
from gateway.domain.sales import Sales
from gateway.domain.states import State
from gateway.errors import Conflict
from gateway.intake.revisions import Upload
from gateway.store.invoices import files
from gateway.transaction import Transaction
from schemas.summary import Summary


class Comparison:
    def __init__(self, transaction: Transaction, upload: Upload, summary: Summary) -> None:
        self._tx, self._upload = transaction.tx, upload
        self._posted = Sales(summary, lambda: upload.content)

    def is_same_as(self, case: Case, *, exactly: bool = False) -> bool:
        """Whether the posted file is plainly the same sale as this invoice, in every document."""
        if self._has_other_reference(case):
            return False
        return self._sales(case, case.latest).is_replaced_by(self._posted, exactly=exactly)

    def is_second_export_of(self, case: Case) -> bool:
        """Whether it has that invoice's very types, dates, lines and totals."""
        documents = case.latest.summary.documents
        return documents == self._posted.summary.documents and self.is_same_as(case, exactly=True)

    def require_not_withdrawn(self, case: Case) -> None:
        """A cancellation stands until someone undoes it on purpose."""
        if case.is_withdrawn and (number := self._repeated_number(case, exactly=False)):
            id, state = case.invoice.public_id, case.status.state
            done = "cancelled" if state is State.CANCELLED else "asked to cancel"
            message = (
                f"Number {number} is the same sale as invoice {id}, which someone has {done}. "
                "To issue it after all, retry that invoice or PUT this file there."
            )
            raise Conflict("cancelled", message, invoice_id=id, state=state)

    def require_not_renumbered(self, case: Case) -> None:
        """SdI would see no duplicate, and would issue the sale under both numbers."""
        if number := self._repeated_number(case, exactly=True):
            id, status = case.invoice.public_id, case.status
            present = case.revision(status.revision).summary.documents[0].number
            message = (
                f"Number {number} is the same sale as invoice {id}, which is now number {present} "
                f"and {status.state}. If it is another sale, give it a free number."
            )
            raise Conflict("renumbered", message, invoice_id=id, state=status.state, number=present)

    def _repeated_number(self, case: Case, *, exactly: bool) -> str | None:
        # A batch's reference names the batch, so the same sale may come again under another.
        if self._has_other_reference(case) and not (self._upload.bulk or case.invoice.bulk):
            return None
        # Compare every revision, since the sender may not know of a correction made by staff.
        for revision in (each for each in reversed(case.revisions) if not each.signed_by):
            if keys := self._sales(case, revision).repeated_in(self._posted, exactly=exactly):
                return keys[0].number
        return None

    def _has_other_reference(self, case: Case) -> bool:
        theirs, ours = case.invoice.reference, self._upload.reference
        return bool(theirs and ours and theirs != ours)

    def _sales(self, case: Case, revision: Revision) -> Sales:
        return Sales(revision.summary, partial(files.content, self._tx, case.invoice.id, revision))
