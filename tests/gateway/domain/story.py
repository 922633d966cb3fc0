"""Builds a `Case` fact by fact, with no store behind it."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from gateway.domain.case import Arrival, Attempt, Case, Decision, Invoice, Name, Revision, Status
from gateway.domain.states import Command, State
from gateway.domain.status import derive
from gateway.domain.timing import LIVE
from schemas.receipts import DocumentReference, Receipt, ReceiptType, SdiError
from schemas.summary import Document, Party, Summary
from sdi_client.channel import Result

START = datetime(2026, 12, 15, 12, tzinfo=UTC)
SELLER = "IT01234560017"
NAME, SECOND_NAME = f"{SELLER}_00001.xml", f"{SELLER}_00002.xml"
FOREIGN_NAME = "IT09876540015_ZZZZZ.xml"

# The receipts that tests name by a word.
_KINDS = {
    "NS": ("NS", {"errors": (SdiError("00305", "IdFiscaleIVA non valido"),)}),
    "00002": ("NS", {"errors": (SdiError("00002", "Nome file duplicato"),)}),
    "00404": ("NS", {"errors": (SdiError("00404", "Fattura duplicata"),)}),
    "EC01": ("NE", {"accepted": True}),
    "EC02": ("NE", {"accepted": False}),
}


def receipt(kind, sdi_id="1", file_name=NAME, *, about=None, **fields):
    """`about` is the number of the one document of a lot that a verdict is for."""
    type, usual = _KINDS.get(kind, (kind, {}))
    document = about and DocumentReference(about, 2026, None)
    return Receipt(ReceiptType(type), sdi_id, file_name, **{"document": document} | usual | fields)


def attempt(result, number=1, at=START, *, file_name=NAME, channel="main", probe=False, **fields):
    """It ends as it starts. With no result it has not ended."""
    lease_until, ended_at = at + timedelta(seconds=180), result and at
    fields = {"ended_at": ended_at} | fields
    return Attempt(number, file_name, channel, at, lease_until, probe, result, **fields)


def hash_of(revision):
    return f"hash of revision {revision}"


def posted(*, public=False, numbers=("1",), fault=None, **fields):
    """An invoice that has no file name yet."""
    documents = tuple(
        Document(SELLER, "TD01", number, "2026-12-15", 2026, False, "EUR", None)
        for number in numbers
    )
    parties = Party(SELLER, None, "Officina"), Party("IT09876540015", None, "Bottega")
    summary = Summary("FPA12" if public else "FPR12", *parties, None, None, documents)
    revision = Revision(1, START, hash_of(1), None, ".xml", summary, fault, **fields)
    invoice = Invoice(1, "inv_1", None, None, START)
    return Story(Case(invoice, (revision,), Status(State.PENDING, 1)), START)


def waiting(**options):
    return posted(**options).named()


def sent(**options):
    """SdI has taken it, under the id 1."""
    return waiting(**options).tried(Result.TAKEN, sdi_id="1")


def unanswered(**options):
    return waiting(**options).tried(Result.UNKNOWN)


class Story(Struct, frozen=True):
    """A case and the time. Each step gives a new story, so tables can share a beginning."""

    case: Case
    now: datetime

    @property
    def status(self):
        return derive(self.case, self.now, LIVE)

    @property
    def look(self):
        status = self.status
        return status.state, status.attention

    @property
    def file_name(self):
        return self.case.names[-1].file_name if self.case.names else None

    def after(self, **span):
        return self.at(self.now + timedelta(**span))

    def at(self, now):
        return replace(self, now=now)

    def named(self):
        file_name = f"{SELLER}_{len(self.case.names) + 1:05}.xml"
        return self._add("names", Name(file_name, self.case.latest.number, self.now))

    def tried(self, result, **fields):
        number = len(self.case.attempts) + 1
        made = attempt(result, number, self.now, file_name=self.file_name, **fields)
        return self._add("attempts", made)

    def reported(self, progress):
        """A carrier's later word on the last attempt."""
        last = replace(self.case.attempts[-1], progress=progress, progress_at=self.now)
        return replace(self, case=self.case.with_attempt(last))

    def got(self, kind, sdi_id="1", file_name=None, **fields):
        arrived = receipt(kind, sdi_id, file_name or self.file_name, **fields)
        return self._add("arrivals", Arrival(len(self.case.arrivals) + 1, self.now, arrived))

    def decided(self, command, file_name=None, outcome=None, revision=None):
        case = self.case
        counts = len(case.attempts), len(case.arrivals)
        revision, answers = revision or case.latest.number, self.status.attention
        said = Decision(Command(command), self.now, revision, *counts, answers, file_name, outcome)
        return self._add("decisions", said)

    def resolved(self, outcome):
        return self.decided("resolve", self.file_name, State(outcome))

    def restored(self):
        return self.decided("restore", self.file_name)

    def corrected(self, **fields):
        return self._add("revisions", self._next_revision(**fields))

    def supplied(self):
        """A person brings in the file that SdI issued."""
        file = self._next_revision()
        return self.decided("supply", revision=file.number)._add("revisions", file)

    def attached(self, kind, **fields):
        """A receipt for a send that Varco has no record of."""
        return self.decided("attach", FOREIGN_NAME).got(kind, "9", FOREIGN_NAME, **fields)

    def _next_revision(self, **fields):
        number = len(self.case.revisions) + 1
        fields = {"fault": None, "signing": None} | fields
        return replace(
            self.case.latest, number=number, created_at=self.now, sha256=hash_of(number), **fields
        )

    def _add(self, part, fact):
        return replace(self, case=replace(self.case, **{part: (*getattr(self.case, part), fact)}))


def table(rows):
    """Arguments for `parametrize`, from rows that are keyed by their names."""
    return {"argvalues": rows.values(), "ids": list(rows)}
