"""Uploads as staff see them: by each file's present outcome, and the files that need a person."""

from collections.abc import Collection
from dataclasses import dataclass

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.intake.batches.progress import read_file, visible
from gateway.intake.batches.replies import BatchFile
from gateway.store.intake import uploads
from gateway.store.intake.batches import Batch
from schemas.text import Text


@dataclass(frozen=True)
class Upload:
    batch: Batch
    outcomes: dict[str, int]
    waiting: int
    """How many files were not kept, and have not been dealt with."""

    @property
    def checked(self) -> int:
        return sum(self.outcomes.values())


@dataclass(frozen=True)
class File:
    result: BatchFile
    outcome: str
    reasons: list[Text]
    waits: bool


def of(gateway: Gateway, access: Access, public_id: str) -> Upload:
    with gateway.db.read() as tx:
        batch = visible(tx, access, public_id)
        waiting = uploads.count_waiting(tx, access).get(batch, 0)
        return Upload(batch, uploads.count_outcomes(tx, batch.id), waiting)


def newest(gateway: Gateway, access: Access, after: str | None, limit: int) -> list[Upload]:
    """Colleagues' too, where the caller has all their companies."""
    with gateway.db.read() as tx:
        below = visible(tx, access, after).id if after else None
        waiting = uploads.count_waiting(tx, access)
        return [
            Upload(batch, uploads.count_outcomes(tx, batch.id), waiting.get(batch, 0))
            for batch in uploads.newest(tx, access, below, limit)
        ]


def with_waiting_files(gateway: Gateway, access: Access) -> dict[Batch, int]:
    with gateway.db.read() as tx:
        return uploads.count_waiting(tx, access)


def files(
    gateway: Gateway, upload: Upload, outcome: str | None, after: int, most: int
) -> list[File]:
    with gateway.db.read() as tx:
        rows = uploads.files(tx, upload.batch.id, outcome, after, most)
    return [
        File(read_file(row), row.outcome, [Text(*each) for each in row.reasons or ()], row.waits)
        for row in rows
    ]


def mark_dealt_with(
    gateway: Gateway, access: Access, public_id: str, positions: Collection[int] | None
) -> int:
    """These files of the upload, or with None all. Returns how many were still waiting."""
    with gateway.db.write() as tx:
        return uploads.stop_waiting(tx, visible(tx, access, public_id).id, positions)
