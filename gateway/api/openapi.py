"""The OpenAPI 3.1 document, from the operations' declarations and the format tables."""

import inspect
import re
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from gateway.api import inputs, shapes
from gateway.api.operations import Operation, Payload, Reply, Section
from gateway.views import Json
from schemas.format import FORMATS
from schemas.json_form.sample import sample_document
from schemas.json_form.schema import json_schema

_ABOUT = """\
Send FatturaPA invoices to SdI, and follow what becomes of them.

Errors are `application/problem+json` with a stable `code`. Every reply has an `X-Request-Id`.
Replies may gain fields, and `attention` and an event's `type` may gain values.
"""
_SCHEMAS = "#/components/schemas/"
_BINARY = {"type": "string", "format": "binary"}
_DOCUMENT = {"anyOf": [{"$ref": _SCHEMAS + format.root.name} for format in FORMATS]}
_SIGNING_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def document(sections: Sequence[Section]) -> Json:
    operations = [(section.title, each) for section in sections for each in section.operations]
    models: set[type[BaseModel]] = {shapes.Problem, shapes.Message}
    for _, operation in operations:
        used = (*operation.replies.values(), *map(operation.hints.get, ("query", "body")))
        models.update(each for each in used if isinstance(each, type))
    _, found = models_json_schema(
        [(model, "validation") for model in models],
        ref_template=_SCHEMAS + "{model}",
        schema_generator=_Untitled,
    )
    schemas = found["$defs"]
    paths: dict[str, Json] = {}
    for title, operation in operations:
        described = _operation(operation, schemas) | {"tags": [title]}
        paths.setdefault(operation.path, {})[operation.method.lower()] = described
    queries = {each.hints["query"].__name__ for _, each in operations if "query" in each.hints}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Varco", "version": "1", "description": _ABOUT},
        "security": [{"key": []}],
        "paths": paths,
        "webhooks": {"event": {"post": _webhook()}},
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": {name: schemas[name] for name in sorted(schemas.keys() - queries)}
            | {format.root.name: json_schema(format) for format in FORMATS},
        },
    }


def _operation(operation: Operation, schemas: Json) -> Json:
    summary, _, description = (inspect.getdoc(operation.handler) or "").partition("\n\n")
    described = {
        "operationId": operation.handler.__name__,
        "summary": summary.removesuffix("."),
        "description": description,
        "parameters": list(_parameters(operation, schemas)),
        "requestBody": _request_body(operation, schemas),
        "responses": _responses(operation),
    }
    return {name: value for name, value in described.items() if value}


def _parameters(operation: Operation, schemas: Json) -> Iterator[Json]:
    for name in re.findall(r"{(\w+)}", operation.path):
        number = {"type": "integer", "minimum": 0, "maximum": inputs.LARGEST_ID}
        schema = number if operation.hints[name] is int else {"type": "string"}
        yield {"name": name, "in": "path", "required": True, "schema": schema}
    query = schemas[operation.hints["query"].__name__] if "query" in operation.hints else {}
    for name, field in query.get("properties", {}).items():
        about = {"description": field["description"]} if "description" in field else {}
        place = {"name": name, "in": "query", "required": name in query.get("required", ())}
        yield place | about | {"schema": _without_null(field)}
    conditional = {"If-None-Match": "An earlier ETag."} if operation.is_conditional else {}
    for name, about_it in {**operation.headers, **conditional}.items():
        schema = inputs.TEXT.json_schema() if name in operation.headers else {"type": "string"}
        yield {"name": name, "in": "header", "description": about_it, "schema": schema}


def _without_null(field: Json) -> Json:
    """A query has no null: the parameter is left out."""
    schema = {k: v for k, v in field.items() if v is not None and k not in ("anyOf", "description")}
    options = [option for option in field.get("anyOf", ()) if option != {"type": "null"}]
    return schema | ({"anyOf": options} if len(options) > 1 else options[0] if options else {})


def _request_body(operation: Operation, schemas: Json) -> Json | None:
    if model := operation.hints.get("body"):
        return {"required": "required" in schemas[model.__name__], "content": _content(model)}
    if operation.takes is None:
        return None
    # Validation gives a verdict on any body, an empty one too.
    is_strict = operation.writes
    content: Json
    if operation.takes is Payload.BATCH:
        file: Json = {"type": "array", "items": _BINARY, "minItems": 1}
        content = {"application/zip": {"schema": _BINARY | {"minLength": 1}}}
    else:
        file = _BINARY
        content = {
            "application/json": {
                "schema": _DOCUMENT if is_strict else {},
                "example": sample_document(),
            },
            "application/octet-stream": {"schema": _BINARY},
        }
    form = {"type": "object", "properties": {"file": file}, "required": ["file"]}
    content["multipart/form-data"] = {"schema": form}
    return {"required": is_strict, "description": operation.takes.value, "content": content}


def _responses(operation: Operation) -> Json:
    refusals = {400, 401, 429, 503, *operation.refuses}
    refusals |= {404} if "{" in operation.path else set()
    refusals |= {403} if operation.writes else set()
    refusals |= {408, 413} if operation.takes or "body" in operation.hints else set()
    problem = {"content": _content(shapes.Problem, "application/problem+json")}
    replies = {**operation.replies, **({304: None} if operation.is_conditional else {})}
    responses = {status: {"content": _content(r)} if r else {} for status, r in replies.items()}
    responses |= dict.fromkeys(refusals, problem)
    wait = {"Retry-After": {"required": True, "schema": {"type": "integer"}}}
    return {
        str(status): {"description": HTTPStatus(status).phrase}
        | responses[status]
        | ({"headers": wait} if status in (429, 503) else {})
        for status in sorted(responses)
    }


def _content(reply: Reply, media_type: str = "application/json") -> Json:
    if isinstance(reply, type):
        return {media_type: {"schema": {"$ref": _SCHEMAS + reply.__name__}}}
    if reply is Payload.FILE or reply is Payload.ZIP:
        return {reply.value: {"schema": _BINARY}}
    # An invalid invoice gives whatever it holds.
    return {media_type: {"schema": {"anyOf": [*_DOCUMENT["anyOf"], {"type": "object"}]}}}


def _webhook() -> Json:
    header: dict[str, Any] = {"in": "header", "required": True, "schema": {"type": "string"}}
    return {
        "summary": "An event, signed as the Standard Webhooks specification describes",
        "security": [],
        "parameters": [header | {"name": name} for name in _SIGNING_HEADERS],
        "requestBody": {"required": True, "content": _content(shapes.Message)},
        "responses": {"2XX": {"description": "Taken. Any other reply is retried for three days."}},
    }
