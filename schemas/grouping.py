"""Cuts a stream of files into groups that are small in both number and bytes."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

File = TypeVar("File")


def in_groups(
    files: Iterable[File], size_of: Callable[[File], int], most_files: int, enough_bytes: int
) -> Iterator[list[File]]:
    group, size = [], 0
    for file in files:
        group.append(file)
        size += size_of(file)
        if len(group) == most_files or size >= enough_bytes:
            yield group
            group, size = [], 0
    if group:
        yield group
