"""The ways in which a use case says no. Nothing has been changed when one is raised."""

from typing import Any


class Refusal(Exception):
    def __init__(self, code: str, message: str, **facts: Any) -> None:
        super().__init__(message)
        self.code = code
        """Stable, for programs."""
        self.facts = facts


class Malformed(Refusal):
    pass


class Forbidden(Refusal):
    pass


class NotFound(Refusal):
    pass


class Conflict(Refusal):
    pass


class Unprocessable(Refusal):
    pass
