"""Accounting software and staff. They are honest, they trust Varco, and they race each other."""

from dataclasses import dataclass
from functools import cache

from gateway import commands, correction, intake, lookup, receipts
from gateway.domain.access import Access
from gateway.uploads import Upload
from schemas.sample import SELLER
from tests.support.promise import Sale
from tests.support.world import OTHER_SELLER, broken, lot

ANYONE = Access("simulation")
_GOOD_CODES = ("ABC1234", "ABC1234", "0000000", "OCCUPAT", "TIMEOUT", "UFFICI", "DECORR", "ATTEST")
_CAUSES = {"SCARTO0": "rejected", "RIFIUT": "refused", "SILENTE": "overdue", "BROKEN": "invalid"}


@dataclass
class Order(Sale):
    seller: str = SELLER
    documents: int = 1
    renumbers: bool = False
    """Its staff correct by PUT, and may change the number; others post the file again."""
    number: str = ""
    first_file: bytes = b""
    id: str | None = None


@cache
def file_for(number, code, seller, documents, version):
    """Cached across runs, because signing is slow."""
    numbers = [number, *(f"{number}/{more}" for more in range(1, documents))]
    content = lot(numbers, code.replace("BROKEN", "ABC1234"), seller=seller, lines=version)
    return broken(content) if code == "BROKEN" else content


class People:
    def __init__(self, run):
        self._run, self._dice, self._gateway = run, run.dice, run.gateway
        self._versions = {}

    def new_sale(self):
        dice, name = self._dice, f"S{len(self._run.sales) + 1}"
        sale = Order(name, number=name, seller=dice.choice([SELLER, SELLER, OTHER_SELLER]))
        sale.documents, sale.renumbers = dice.choice([1, 1, 1, 2]), dice.random() < 0.5
        sale.first_file = self._next_file(sale, sale.number)
        if dice.random() < self._run.rival_rate:
            self._take_number(sale)
        return sale

    def post(self, sale):
        """Also as a client's retry, long after the first try or beside it."""
        key = sale.name if self._dice.random() < 0.3 else None
        self._note(sale, "posted", sale.first_file, intake.post, Upload(sale.first_file), key)

    def meddle(self, sale):
        """Mostly what the work list calls for; sometimes any command, allowed or not."""
        seen = lookup.invoice(self._gateway, ANYONE, sale.id)
        acts = [self._cancel, self._retry, self._correct, self._resolve, self._fetch_receipts]
        if self._dice.random() < 0.7:
            if seen["state"] in ("invalid", "rejected", "failed", "cancelled", "refused"):
                acts = [self._correct, self._correct, self._retry, self._cancel]
            elif seen["issued"] is None and seen["state"] != "sending":
                acts = [self._resolve, self._resolve, self._fetch_receipts, self._retry]
        self._dice.choice(acts)(sale, seen)

    def spend_name(self, sale):
        """Other software turns out to have used the name that Varco has just given out."""
        name = lookup.invoice(self._gateway, ANYONE, sale.id)["file_name"]
        sdi = self._run.sdi
        if name and not sdi.ledger.has_name(name) and not self._run.was_tried(sale, name):
            self._run.log(f"{name} was spent by other software")
            code = self._dice.choice(["ABC1234", "UFFICI", "SCARTO0"])
            sdi.used_elsewhere(name, file_for(f"X{len(sdi.entries)}", code, SELLER, 1, 1))
            sale.planted.add("overdue")

    def _take_number(self, sale):
        content = file_for(sale.number, "ABC1234", sale.seller, 1, 50)
        self._run.sdi.used_elsewhere(f"{sale.seller}_{sale.name}.xml", content)
        sale.planted.add("number_taken")
        if self._dice.random() < 0.5:
            sale.issued_elsewhere, sale.renumbers = "delivered", False
        self._run.log(f"{sale.name}'s number is taken; same sale: {bool(sale.issued_elsewhere)}")

    def _next_file(self, sale, number):
        version = self._versions[sale.name] = self._versions.get(sale.name, 0) + 1
        is_good = self._dice.random() < (0.5 if version == 1 else 0.8)
        code = self._dice.choice(_GOOD_CODES if is_good else list(_CAUSES))
        if code in _CAUSES:
            sale.planted.add(_CAUSES[code])
        if code == "SILENTE":
            sale.planted.add("unconfirmed")
        content = file_for(number, code, sale.seller, sale.documents, version)
        sale.offer(content)
        return content

    def _correct(self, sale, seen):
        number = seen["documents"][0]["number"]
        if sale.renumbers and self._dice.random() < 0.5:
            number = f"{sale.name}-{self._versions[sale.name]}"
        content = self._next_file(sale, number)
        if sale.renumbers or seen["state"] == "refused":
            confirmed = correction.Confirmations(not_issued=True, drop_documents=True)
            how = (correction.correct, sale.id, Upload(content), confirmed)
            self._note(sale, "corrected", content, *how)
        else:
            self._note(sale, "posted anew", content, intake.post, Upload(content))

    def _cancel(self, sale, seen):
        sale.cancel_asked = True
        sale.planted.add("unconfirmed")
        self._command(sale, commands.cancel, "withdrawn")

    def _retry(self, sale, seen):
        self._command(sale, commands.retry, None)

    def _resolve(self, sale, seen):
        """Tell Varco what the portal shows for the file."""
        name = seen["file_name"]
        ours = [e for e in self._run.sdi.entries if e["sha256"] in sale.digests]
        first = next((entry for entry in ours if entry["file_name"] == name), None)
        outcome = first["outcome"] if first else "failed"
        if first and first["error"] == "00404":
            outcome = sale.issued_elsewhere or "rejected"
        if outcome in ("failed", "rejected"):
            sale.planted |= {"failed", "rejected"}
        if name:
            self._command(sale, commands.resolve, outcome, "seen on the portal", name)

    def _fetch_receipts(self, sale, seen):
        stem = (seen["file_name"] or "none").partition(".")[0]
        for notice in self._run.sdi.portal:
            if notice.file.name.startswith(stem):
                receipts.store_upload(self._gateway, notice.file.name, notice.file.content)
                self._run.log(f"{notice.file.name} of {notice.sdi_id} is uploaded")

    def _command(self, sale, command, *arguments):
        state = command(self._gateway, ANYONE, sale.id, *arguments)["state"]
        self._run.log(f"{sale.name}: {command.__name__} {arguments[0] or ''} leaves it {state}")

    def _note(self, sale, what, content, use_case, *arguments):
        body = use_case(self._gateway, ANYONE, *arguments).body
        if "id" in body:
            sale.id = sale.acknowledged[sale.offer(content)] = body["id"]
            self._run.log(f"{sale.name} is {what}, and {body['state']} as {body['file_name']}")
