"""Queries and JSON bodies. The same models check a request and describe it in OpenAPI."""

from collections.abc import Collection
from typing import Annotated, Any, TypeVar

from flask import request
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from gateway.errors import Malformed
from schemas.text import quoted

LARGEST_ID = 2**53 - 1
LARGEST_PAGE = 1000
_LARGEST_JSON = 2**21
_NO_CONTROL_CODES = r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$"

Text = Annotated[str, Field(max_length=255, pattern=_NO_CONTROL_CODES)]
LongText = Annotated[str, Field(max_length=2000, pattern=_NO_CONTROL_CODES)]
Word = Annotated[Text, Field(min_length=1)]
Flag = Annotated[
    bool, Field(strict=True), BeforeValidator(lambda v: {"true": True, "false": False}.get(v, v))
]
# JSON makes no difference between 24 and 24.0.
WHOLE = BeforeValidator(lambda v: int(v) if isinstance(v, float) and v.is_integer() else v)

Model = TypeVar("Model", bound=BaseModel)

TEXT = TypeAdapter[str](Text)


class Input(BaseModel):
    # A misspelt filter would otherwise return everything, and look like an answer.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


class Paging(Input):
    limit: Annotated[int, Field(ge=1, le=LARGEST_PAGE)] = 100


class PagingById(Paging):
    after: Text | None = None
    """The `next` of the page before."""


class PagingByNumber(Paging):
    after: Annotated[int, Field(ge=0, le=LARGEST_ID)] = 0
    """The `next` of the page before, or the id of the last item that you have."""


class AboutFile(Input):
    reference: Text | None = None
    """Your own key for the invoice. It comes back in every event, and can be searched."""
    original_name: Text | None = None
    """Your own name for the file."""


def query(model: type[Model], lists: Collection[str]) -> Model:
    """The parameters named in `lists` may be repeated, or joined by commas."""
    given: dict[str, Any] = {}
    for name, values in request.args.lists() if request.query_string else ():
        if name in lists:
            given[name] = ",".join(values).split(",")
        elif len(values) > 1:
            raise bad(f"{quoted(name)} is given more than once.")
        # An empty cursor is the start, so that a loop needs no first case.
        elif values[0] or name != "after":
            given[name] = values[0]
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise _explained(error, model) from error


def body(model: type[Model]) -> Model:
    """Read as JSON whatever the Content-Type says. No body is an empty object."""
    request.max_content_length = _LARGEST_JSON
    try:
        return model.model_validate_json(request.get_data() or b"{}", strict=True)
    except ValidationError as error:
        raise _explained(error, model) from error


def text(name: str, value: str | None) -> str | None:
    """For what comes in a header or a form."""
    try:
        return TEXT.validate_python(value) if value and value.strip() else None
    except ValidationError as error:
        message = f"`{name}` must be text of at most 255 characters, with no control codes."
        raise bad(message) from error


def bad(message: str, **facts: Any) -> Malformed:
    return Malformed("bad_request", message, **facts)


def _explained(error: ValidationError, model: type[BaseModel]) -> Malformed:
    first = error.errors(include_input=False)[0]
    if not first["loc"]:
        return bad("The body must be a JSON object.")
    name = str(first["loc"][0])[:50]
    if first["type"] == "extra_forbidden":
        known = ", ".join(field.alias or each for each, field in model.model_fields.items())
        return bad(f"Unknown parameter `{name}`. Known ones: {known}.", parameter=name)
    has_control_codes = first.get("ctx", {}).get("pattern") == _NO_CONTROL_CODES
    why = "It must hold no control codes" if has_control_codes else first["msg"]
    return bad(f"`{name}`: {why}.", parameter=name)
