"""The kinds of answer that a view gives."""

import io
from dataclasses import dataclass
from typing import Any

from flask import Response, flash, make_response, redirect, render_template, send_file, url_for

from gateway.console import visit
from gateway.errors import Refusal
from schemas.text import printable

PAGE_SIZE = 50


@dataclass(frozen=True)
class Paging:
    total: int
    skipped: int

    @property
    def number(self) -> int:
        return self.skipped // PAGE_SIZE + 1

    @property
    def last_shown(self) -> int:
        return min(self.skipped + PAGE_SIZE, self.total)


def skipped() -> int:
    return (visit.number("page") - 1) * PAGE_SIZE


def page(
    template: str, refusal: Refusal | None = None, status: int | None = None, /, **context: Any
) -> Response:
    """A refusal is shown at the top, so a form can be given back as it was filled in."""
    status = status or (refusal.status if refusal else 200)
    return make_response(render_template(template, refusal=refusal, **context), status)


def go_to(endpoint: str, message: str | None = None, /, **values: Any) -> Response:
    if message:
        flash(message)
    return make_response(redirect(url_for(endpoint, **values), 303))


def download(name: str, content: bytes) -> Response:
    # Never shown in the browser: XML, SVG and HTML can all carry scripts.
    safe_name = visit.file_name(printable(name).replace("\\", "_")).strip(". ") or "file"
    return send_file(
        io.BytesIO(content), "application/octet-stream", as_attachment=True, download_name=safe_name
    )
