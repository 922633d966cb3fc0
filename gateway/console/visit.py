"""Who is asking, in which language, and what they sent."""

import re
from contextlib import ExitStack, suppress
from datetime import date, datetime
from enum import StrEnum
from typing import TypeVar

from flask import current_app, g, request, session

from gateway.context import Gateway
from gateway.domain.access import Access, User
from gateway.errors import Malformed, NotFound
from gateway.invoices import queries
from schemas.days import tax_day
from schemas.text import Language, Text, printable

Choice = TypeVar("Choice", bound=StrEnum)

LONGEST_NOTE = 2000
_CONTROL_CODES = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def gateway() -> Gateway:
    found: Gateway = current_app.extensions["varco"]
    return found


def visitor() -> User | None:
    found: User | None = g.get("user")
    return found


def user() -> User:
    """For pages that the guard lets only a signed-in user reach."""
    found: User = g.user
    return found


def access() -> Access:
    return user().access


def file_to_show(public_id: str, revision: int) -> bytes:
    """Large files are rendered one at a time: this waits, and holds the turn until `end_turns`."""
    _, content = queries.file(gateway(), access(), public_id, revision)
    g.setdefault("turns", ExitStack()).enter_context(gateway().heavy_work.turn(len(content)))
    return content


def end_turns(error: BaseException | None) -> None:
    g.pop("turns", ExitStack()).close()


def chosen_access() -> Access:
    """Narrowed to one company, if the page's filter names one."""
    if not (vat_number := text("company")):
        return access()
    return queries.narrowed(gateway(), access(), vat_number)


def today() -> date:
    return tax_day(gateway().clock())


def language() -> Language:
    if "language" not in g:
        known = visitor()
        chosen = (known and known.language) or session.get("language")
        g.language = chosen or request.accept_languages.best_match(("it", "en"))
    return "en" if g.language == "en" else "it"


def say(words: Text) -> str:
    return words.say(language())


def text(name: str, longest: int = 255) -> str:
    return _checked(request.values.get(name, ""), longest)


def texts(name: str) -> list[str]:
    return [_checked(each, 255) for each in request.values.getlist(name)]


def number(name: str, default: int = 1) -> int:
    written = text(name)
    return max(int(written), 1) if re.fullmatch("[0-9]{1,9}", written) else default


def is_id(written: str) -> bool:
    """Whether it is a number that fits the database's 64-bit integers."""
    return written.isdecimal() and len(written) < 19


def choice(kind: type[Choice], written: str) -> Choice:
    try:
        return kind(written)
    except ValueError as error:
        raise NotFound("not_found", "There is no such choice.") from error


def day(name: str) -> date | None:
    if not (written := text(name)):
        return None
    for layout in ("%d/%m/%y", "%d/%m/%Y", "%Y-%m-%d"):
        with suppress(ValueError):
            return datetime.strptime(written, layout).date()  # noqa: DTZ007
    raise Malformed("bad_date", "A date looks like 31/12/2026.")


def file() -> tuple[str, bytes]:
    sent = request.files.get("file")
    if not sent:
        raise Malformed("no_file", "Choose a file.")
    return file_name(sent.filename), sent.read()


def file_name(sent: str | None) -> str:
    return printable(re.split(r"[/\\]", sent or "")[-1])[:200]


def company_choice() -> list[str] | None:
    """From the companies picker: VAT numbers, or None for all."""
    return None if text("scope") == "all" else texts("companies")


def _checked(written: str, longest: int) -> str:
    written = written.replace("\r\n", "\n").strip()
    if len(written) > longest or _CONTROL_CODES.search(written):
        raise Malformed("bad_text", "The text is too long, or has control codes.")
    return written
