"""A call of the API, declared once: Flask serves it, and the OpenAPI document describes it.

A handler takes the gateway, the caller's access and the path's variables. If it also names a
`query` or a `body`, it gets that checked against its annotation.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from hashlib import sha256
from typing import Any, TypeAlias, get_origin, get_type_hints

from flask import Response, request
from pydantic import BaseModel
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import TooManyRequests, Unauthorized

from gateway.accounts import api_keys
from gateway.api import inputs
from gateway.api.problems import json_response
from gateway.api.rate_limit import RateLimit
from gateway.api.request_ids import CALLER
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.errors import Forbidden
from gateway.views import Json


class Payload(Enum):
    """Bodies that no model describes."""

    INVOICE = "an invoice file, or its JSON form"
    BATCH = "a zip or a form of invoices"
    DOCUMENT = "the JSON form"
    FILE = "application/octet-stream"
    ZIP = "application/zip"


Handler: TypeAlias = Callable[..., Response | Json]
Reply: TypeAlias = type[BaseModel] | Payload | None


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    handler: Handler
    replies: Mapping[int, Reply]
    takes: Payload | None
    refuses: tuple[int, ...]
    """Beyond the statuses that any call can give."""
    writes: bool
    headers: Mapping[str, str]

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.handler)

    @cached_property
    def _lists(self) -> list[str]:
        fields = self.hints["query"].model_fields
        return [name for name in fields if get_origin(fields[name].annotation) is list]

    def serve(self, gateway: Gateway, limit: RateLimit, /, **arguments: Any) -> Response:
        access = _admit(gateway, limit)
        if self.writes and access.read_only:
            raise Forbidden("read_only_key", "This key is read-only.")
        if "query" in self.hints:
            arguments["query"] = inputs.query(self.hints["query"], self._lists)
        if "body" in self.hints:
            arguments["body"] = inputs.body(self.hints["body"])
        answer = self.handler(gateway, access, **arguments)
        if not isinstance(answer, Response):
            answer = json_response(answer, next(iter(self.replies)))
        return _unless_unchanged(answer) if self.is_conditional else answer

    @property
    def is_conditional(self) -> bool:
        return self.method == "GET" and self.replies[200] is not Payload.ZIP


@dataclass(frozen=True)
class Section:
    title: str
    operations: list[Operation] = field(default_factory=list)

    def add(
        self,
        call: str,
        replies: Mapping[int, Reply],
        *,
        takes: Payload | None = None,
        refuses: tuple[int, ...] = (),
        only_reads: bool = False,
        headers: Mapping[str, str] | None = None,
    ) -> Callable[[Handler], Handler]:
        """A handler that returns plain JSON answers with the first status of `replies`."""
        method, path = call.split()
        writes = method != "GET" and not only_reads

        def register(handler: Handler) -> Handler:
            details = (replies, takes, refuses, writes, headers or {})
            self.operations.append(Operation(method, path, handler, *details))
            return handler

        return register


def caller(gateway: Gateway) -> Access:
    scheme, _, key = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    access = api_keys.authenticate(gateway, key.strip()) if scheme.lower() == "bearer" else None
    if access is None:
        raise Unauthorized(
            "Send a valid key as `Authorization: Bearer KEY`.",
            www_authenticate=WWWAuthenticate("bearer"),
        )
    request.environ[CALLER] = access.actor
    return access


def _admit(gateway: Gateway, limit: RateLimit) -> Access:
    access = caller(gateway)
    if wait := limit.seconds_to_wait(access.actor, gateway.clock()):
        message = f"A key may make {gateway.requests_per_minute:,} requests a minute."
        raise TooManyRequests(message, retry_after=wait)
    return access


def _unless_unchanged(response: Response) -> Response:
    tag = sha256(response.get_data()).hexdigest()[:32]
    if request.if_none_match.contains_weak(tag):
        response = Response(status=304)
    response.set_etag(tag)
    return response
