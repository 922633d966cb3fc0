"""Takes in a batch, a few files to a transaction.

Files are checked outside the transactions, which leaves the database free for single invoices.
If the work stops halfway, posting the batch again is safe: what was taken is then `unchanged`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from gateway.context import Gateway
from gateway.domain.access import USER_PREFIX, Access
from gateway.errors import Refusal, Unprocessable
from gateway.ids import new_id
from gateway.intake.admit import admit_all
from gateway.intake.batches import progress
from gateway.intake.batches.replies import Batch, Result
from gateway.intake.batches.sources import MOST_FILES, Source, count_files, members
from gateway.intake.checking import check_upload
from gateway.intake.evidence import KnownToSdi
from gateway.intake.post import LONGEST_NAME, base_name
from gateway.intake.related import Candidate
from gateway.intake.revisions import Admission, Upload
from gateway.intake.turns import all_in_turns
from gateway.store.intake import batches
from gateway.store.intake.batches import FileResult
from gateway.transaction import Transaction, in_batch
from schemas import Report
from schemas.archive import Member
from schemas.grouping import in_groups
from schemas.text import printable

# A group of this size holds SQLite's write lock for about 20 ms.
_FILES_AT_ONCE, _BYTES_AT_ONCE = 50, 2 * 2**20
_BYTES_KEPT = 8 * 2**20
_MOST_REASONS = 3


class _File(NamedTuple):
    position: int
    name: str
    upload: Upload
    report: Report
    refusal: Refusal | None = None


def post(
    gateway: Gateway,
    access: Access,
    sources: Sequence[Source],
    reference: str | None = None,
    copy_to: str | None = None,
) -> Batch:
    """Returns the batch's counts. By then, every file has its result on disk."""
    public_id = new_id("bat", now := gateway.clock())
    with gateway.heavy_work.turn(job=public_id):
        total = count_files(sources)
    if copy_to and total > 1:
        raise Unprocessable("copy_to_many", "copy_to is for one file, and the batch has several.")
    with gateway.db.write() as tx:
        batch = batches.add(tx, public_id, access, total, now)
    detail = {"batch": public_id} | ({"copy_to": copy_to} if copy_to else {})
    template = Upload(b"", reference=reference, bulk=total > 1, detail=detail)
    files = _checked(gateway, access, sources, template)
    groups = in_groups(files, lambda f: len(f.upload.content), _FILES_AT_ONCE, _BYTES_AT_ONCE)
    all_in_turns(gateway, groups, partial(_store, gateway, access, batch.id), public_id)
    return progress.show(gateway, access, public_id)


def _checked(
    gateway: Gateway, access: Access, sources: Sequence[Source], template: Upload
) -> Iterator[_File]:
    known, files = _with_their_evidence(sources)
    for position, member in enumerate(files, start=1):
        name = printable(member.name[-LONGEST_NAME:])
        upload = replace(template, content=member.content, name=base_name(name) or None)
        if member.error:
            yield _File(position, name, upload, Report((member.error,)))
        elif refusal := known.refusal(member):
            yield _File(position, name, upload, Report(()), refusal)
        else:
            yield _File(position, name, *check_upload(gateway, access, upload))


def _with_their_evidence(sources: Sequence[Source]) -> tuple[KnownToSdi, Iterable[Member]]:
    """The evidence may come after its invoice. A batch of the usual size is unpacked only once."""
    files = members(sources)
    first = next(in_groups(files, lambda each: len(each.content), MOST_FILES, _BYTES_KEPT), [])
    if (following := next(files, None)) is None:
        return KnownToSdi(first), first
    return KnownToSdi(chain(first, [following], files)), members(sources)


def _store(gateway: Gateway, access: Access, batch_id: int, group: list[_File]) -> None:
    def result(file: _File, outcome: Admission | Refusal) -> FileResult:
        found = _result(file, outcome)
        # A program reads each result in its reply. A person may have closed the page.
        is_unseen = access.actor.startswith(USER_PREFIX) and not found.invoice_id
        return _for_a_person(file, found) if is_unseen else found

    def admit(transaction: Transaction, files: Sequence[_File]) -> None:
        wanted = [Candidate(access, each.upload, each.report) for each in files if not each.refusal]
        admitted = iter(admit_all(transaction, wanted))
        outcomes = [each.refusal or next(admitted) for each in files]
        batches.add_results(transaction.tx, batch_id, list(map(result, files, outcomes)))

    def give_up(transaction: Transaction, file: _File, cause: str) -> None:
        failure = Refusal("internal_server_error", "Varco could not store this file.")
        batches.add_results(transaction.tx, batch_id, [result(file, failure)])

    in_batch(gateway, lambda _: group, admit, give_up)


def _result(file: _File, outcome: Admission | Refusal) -> FileResult:
    if isinstance(outcome, Refusal):
        problem = {"code": outcome.code, "detail": str(outcome)} | outcome.facts
        return FileResult(file.position, file.name, Result.ERROR, problem=problem)
    id, findings = outcome.body.get("id"), outcome.body["findings"]
    return FileResult(
        file.position, file.name, outcome.verdict, id, findings or None, revision=outcome.revision
    )


def _for_a_person(file: _File, not_kept: FileResult) -> FileResult:
    reasons = tuple(each.message for each in file.report.errors[:_MOST_REASONS])
    is_harmless = (not_kept.problem or {}).get("second_export")
    return not_kept._replace(reasons=reasons, waits=not is_harmless)
