"""The ways in which a use case says no. Nothing has been changed when one is raised."""

from typing import Any


class Refusal(Exception):
    status = 422
    """The HTTP status that the API answers with."""

    def __init__(self, code: str, message: str, **facts: Any) -> None:
        super().__init__(message)
        self.code = code
        """Programs rely on the code, so it must not change."""
        self.facts = facts


class Malformed(Refusal):
    status = 400


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class Unprocessable(Refusal):
    pass
