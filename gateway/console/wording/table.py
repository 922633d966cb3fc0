from gateway.console.visit import say
from schemas.text import Text


class Wording(dict[str, Text]):
    """Read from rows of `key | Italian | English`. A line that is indented further continues."""

    def __init__(self, table: str) -> None:
        rows = table.replace("\n        ", " ").strip().splitlines()
        cells = ([cell.strip() for cell in row.split("|")] for row in rows)
        super().__init__({key: Text(it, en) for key, it, en in cells})

    def __call__(self, key: str) -> str:
        """In the visitor's language. A key from a newer version is shown as it is."""
        return say(self[key]) if key in self else key

    def options(self) -> list[tuple[str, str]]:
        return [(key, self(key)) for key in self]
