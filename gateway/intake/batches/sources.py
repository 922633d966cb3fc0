"""What a batch is made of: files and zips of files, counted first and then read one at a time."""

from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from gateway.errors import Malformed, Unprocessable
from schemas.archive import MAX_EXPANSION, Archive, BadArchive, Member, is_zip
from schemas.validation import MAX_FILE_SIZE

MOST_FILES = 10_000
MOST_BYTES = MAX_EXPANSION


class Source(NamedTuple):
    name: str
    stream: IO[bytes]
    """The stream must be seekable."""


def count_files(sources: Sequence[Source]) -> int:
    """Refuses a batch that is empty or too large, before any of it is taken."""
    count = unpacked = 0
    for source in sources:
        try:
            archive = _archive(source)
        except BadArchive as bad:
            if len(sources) == 1:
                findings = [bad.finding.as_json()]
                raise Unprocessable("bad_archive", str(bad), findings=findings) from bad
            archive = None
        count += len(archive) if archive else 1
        unpacked += archive.size if archive else 0
        if count > MOST_FILES or unpacked > MOST_BYTES:
            raise too_large()
    if not count:
        raise Malformed("bad_request", "The batch holds no file.")
    return count


def members(sources: Sequence[Source]) -> Iterator[Member]:
    for source in sources:
        try:
            archive = _archive(source)
        except BadArchive as bad:
            yield Member(source.name, b"", bad.finding)
            continue
        if archive is None:
            # One byte over the limit is enough to tell that the file is too large.
            yield Member(source.name, source.stream.read(MAX_FILE_SIZE + 1))
        else:
            folder = f"{source.name}/" if len(sources) > 1 else ""
            yield from (member._replace(name=folder + member.name) for member in archive)


def too_large() -> Unprocessable:
    limits = f"{MOST_FILES:,} files and {MOST_BYTES // 2**20:,} MB unpacked"
    return Unprocessable("batch_too_large", f"A batch holds at most {limits}. None was taken.")


def _archive(source: Source) -> Archive | None:
    source.stream.seek(0)
    start = source.stream.read(4)
    source.stream.seek(0)
    return Archive(source.stream, max_members=MOST_FILES) if is_zip(start) else None
