"""A sample is named for its migration. It is the database, and what the API showed of it."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent / "samples"
# A later version may word these otherwise.
_PROSE = ("message", "fix", "hint", "title")


@dataclass(frozen=True)
class Sample:
    version: str

    def keep(self, database, portrait):
        shown = json.dumps(_without_prose(portrait), indent=1).encode()
        for ending, content in (("db", database.read_bytes()), ("json", shown)):
            self._file(ending).write_bytes(gzip.compress(content, mtime=0))

    def unpack(self, file):
        file.write_bytes(gzip.decompress(self._file("db").read_bytes()))
        return file

    def portrait(self):
        return json.loads(gzip.decompress(self._file("json").read_bytes()))

    def _file(self, ending):
        return FOLDER / f"{self.version}.{ending}.gz"


def samples():
    return [Sample(file.name.partition(".")[0]) for file in sorted(FOLDER.glob("*.db.gz"))]


def _without_prose(value):
    if isinstance(value, dict):
        return {name: _without_prose(each) for name, each in value.items() if name not in _PROSE}
    return list(map(_without_prose, value)) if isinstance(value, list) else value
