"""What replies look like, for the OpenAPI document. Tests hold the real replies to it."""

from datetime import datetime
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, create_model

from gateway.domain.events import EventType
from gateway.domain.states import Attention, State
from gateway.intake.batches.progress import Result
from gateway.store.webhooks import deliveries
from schemas.receipts import ReceiptType


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)


class _Page(Shape):
    next: str | int | None
    """Give it as `after` for the next page. Null on the last."""


@cache
def page_of(item: type[Shape]) -> type[Shape]:
    return create_model(f"{item.__name__}Page", __base__=_Page, items=list[item])  # type: ignore[valid-type]


class Finding(Shape):
    code: str
    """SdI's code where it has one."""
    severity: Literal["error", "warning"]
    message: str
    fix: str
    path: str | None
    line: int | None
    field_number: str | None
    label: str | None
    found: str | None
    expected: str | None
    replacement: str | None
    """The whole new text for the field, where the fix is mechanical."""
    lowered: bool
    """An error that the company chose to treat as a warning."""


class Problem(Shape):
    """RFC 9457. Some codes add fields: `invalid_invoice` has the invoice's, if it was kept."""

    model_config = ConfigDict(extra="allow")

    title: str
    status: int
    code: str
    """Stable, for programs."""
    detail: str
    findings: list[Finding] = []


class Validation(Shape):
    file: str | None
    valid: bool
    findings: list[Finding]


class Party(Shape):
    vat_number: str | None
    fiscal_code: str | None
    name: str | None


class Document(Shape):
    type: str
    number: str
    date: str
    currency: str | None
    total: str | None
    """As stated, or else taxable amounts plus VAT."""
    verdict: State | None
    """A public body's word on this document."""


class InvoiceStatus(Shape):
    id: str
    state: State
    issued: bool | None
    """Whether the invoice exists in law. Null while only SdI knows."""
    attention: Attention | None
    """Why a person is needed."""
    file_name: str | None
    """The name that it travels under."""
    sdi_id: str | None
    reference: str | None
    replaces: int | None
    """The revision whose file the present one has replaced."""
    file_missing: bool
    """It is issued, and Varco's file is not known to be the one that SdI issued."""
    updated_at: datetime


class Statuses(Shape):
    items: list[InvoiceStatus]
    missing: list[str]
    """The ids that name no invoice of this key."""


class Invoice(InvoiceStatus):
    cancel_requested: bool
    original_name: str | None
    company: str
    counterparty: Party
    format: str
    documents: list[Document]
    findings: list[Finding]
    """SdI's reasons for a rejection, then Varco's own findings."""
    revision: int
    replaced_by: int | None = None
    """Only in the reply to a file that has been replaced: the revision that stands instead."""
    sha256: str
    environment: Literal["sandbox", "live"]
    created_at: datetime


class Event(Shape):
    id: int
    """Rises with every event."""
    invoice_id: str
    company: str
    reference: str | None
    at: datetime
    type: EventType
    actor: str
    state: State
    """The invoice's state after the event."""
    issued: bool | None
    attention: Attention | None
    detail: dict[str, Any]


class ReceiptError(Shape):
    code: str
    message: str | None


class Receipt(Shape):
    id: int
    invoice_id: str
    type: ReceiptType
    name: str
    source: str
    standing: str
    problem: str | None
    sdi_id: str | None
    file_name: str | None
    errors: list[ReceiptError]
    accepted: bool | None
    document: dict[str, Any] | None
    description: str | None
    received_at: datetime | None
    delivered_at: datetime | None
    arrived_at: datetime


class BatchOutline(Shape):
    id: str
    created_at: datetime
    total: int
    checked: int
    """How many files have a result."""


class Batch(BatchOutline):
    results: dict[Result, int]
    states: dict[State, int]
    """Its invoices, by their present state."""
    attention: int
    """How many of them need a person."""


class BatchFile(Shape):
    id: int
    """Its place in the batch, from 1."""
    file: str
    result: Result
    invoice_id: str | None
    state: State | None
    attention: Attention | None
    findings: list[Finding]
    problem: dict[str, Any] | None
    """For `error`: the `code` and `detail` that posting the file alone would give."""
    replaces: int | None
    """The revision of the invoice that this file replaced."""
    replaced_by: int | None
    """The revision that has replaced this file since. `state` is then about that one."""


class BatchWithFiles(Batch):
    items: list[BatchFile]


class Webhook(Shape):
    id: str
    url: str
    description: str | None
    companies: list[str] | None
    """Null for all."""
    states: list[State] | None
    """Null for all."""
    enabled: bool
    disabled_because: Literal["by_request", "gone", "key_revoked"] | None
    failing_since: datetime | None
    old_secret_until: datetime | None
    created_at: datetime


class WebhookWithSecret(Webhook):
    secret: str
    """Shown only now."""


class Attempt(Shape):
    at: datetime
    status: int | None
    error: str | None
    """Why no reply came."""
    milliseconds: int


class Delivery(Shape):
    id: int
    """That of its event."""
    message_id: str
    status: deliveries.Status
    next_attempt_at: datetime | None
    attempts: list[Attempt]
    event: Event


class Replayed(Shape):
    replayed: int


class Message(Shape):
    """What a webhook receives."""

    type: str
    """`invoice.` and the state after the event."""
    timestamp: datetime
    data: Event
