"""The yardstick: the usual tutorial design on our own stack, written fairly.

One ORM row and one RQ job per invoice, lxml against the XSD, a status guard,
and a poller. It has no authentication, content rules, TLS, SOAP, history or duplicate
check, so it does less work per invoice than Varco. Run it with `measure.py`.
"""

import os
from pathlib import Path

import requests
from flask import Flask, request
from lxml import etree
from redis import Redis
from rq import Queue, Retry
from sqlalchemy import LargeBinary, create_engine, event, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

XSD = Path(os.environ["TEXTBOOK_XSD"])
SDI = os.environ["TEXTBOOK_SDI"]


class LocalImports(etree.Resolver):
    def resolve(self, url, _id, context):
        if "xmldsig" in url:
            return self.resolve_filename(str(XSD.with_name("xmldsig-core-schema.xsd")), context)
        return None


class Base(DeclarativeBase):
    pass


class Invoice(Base):
    __tablename__ = "textbook_invoice"
    id: Mapped[int] = mapped_column(primary_key=True)
    status: Mapped[str] = mapped_column(default="pending", index=True)
    sdi_id: Mapped[str | None] = mapped_column(index=True)
    xml: Mapped[bytes] = mapped_column(LargeBinary)
    receipt: Mapped[str | None]


parser = etree.XMLParser()
parser.resolvers.add(LocalImports())
schema = etree.XMLSchema(etree.parse(str(XSD), parser))
engine = create_engine(os.environ["TEXTBOOK_DB"])
queue = Queue(connection=Redis.from_url(os.environ["TEXTBOOK_REDIS"]))
http = requests.Session()
app = Flask(__name__)

if engine.name == "sqlite":

    @event.listens_for(engine, "connect")
    def _use_wal(connection, _record):
        connection.executescript("PRAGMA busy_timeout=30000; PRAGMA journal_mode=WAL")


@app.post("/invoices")
def accept():
    body = request.get_data()
    if not schema.validate(etree.fromstring(body)):
        return {"error": str(schema.error_log.last_error)}, 422
    with Session(engine, expire_on_commit=False) as session:
        invoice = Invoice(xml=body)
        session.add(invoice)
        session.commit()
    queue.enqueue(submit, invoice.id, retry=Retry(max=4, interval=[10, 30, 60, 120]))
    return {"id": invoice.id, "status": "pending"}, 202


def submit(invoice_id):
    with Session(engine, expire_on_commit=False) as session:
        invoice = session.get(Invoice, invoice_id)
        if invoice.status != "pending":
            return
        invoice.status = "sending"
        session.commit()
        invoice.sdi_id = http.post(f"{SDI}/files", data=invoice.xml, timeout=120).text
        invoice.status = "sent"
        session.commit()


def poll():
    """Apply the waiting receipts; return how many there were."""
    receipts = http.get(f"{SDI}/receipts", timeout=120).json()
    for receipt in receipts:
        sdi_id = etree.fromstring(receipt).findtext("IdentificativoSdI")
        with Session(engine) as session:
            invoice = session.scalar(select(Invoice).where(Invoice.sdi_id == sdi_id))
            invoice.status, invoice.receipt = "delivered", receipt
            session.commit()
    return len(receipts)
