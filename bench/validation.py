"""What validation costs beside lxml's parse and XSD check alone: `python -m bench.validation`."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from lxml import etree
from lxml.builder import E

from schemas import validate
from schemas.format import ORDINARY
from schemas.sample import sample_invoice
from schemas.structure import compiled_schema
from schemas.validation import MAX_FILE_SIZE

DAY = date(2026, 12, 15)
NOW = datetime(2026, 12, 15, 12, tzinfo=UTC)
ROUNDS = 15
CENT = Decimal("0.01")
WORDS = ("vite", "dado", "acciaio", "zincato", "fornitura", "posa", "qualità", "M8", "conf.")


def plain_invoice(lines: int, seed: int) -> bytes:
    """What `varco sample` prints: six fields to a line, and no optional blocks."""
    return sample_invoice(str(seed), DAY, lines=lines)


def varied_invoice(lines: int, seed: int) -> bytes:
    """Random prices at three rates, item codes, a discount on one line in four, and an IBAN."""
    draw = random.Random(seed)
    root = etree.fromstring(plain_invoice(1, seed), etree.XMLParser(remove_blank_text=True))
    root.find(".//CessionarioCommittente/*").insert(1, E.CodiceFiscale("RSSMRA80A01H501U"))
    goods = root.find(".//DatiBeniServizi")
    goods.clear()
    sums: dict[str, Decimal] = {}
    for number in range(lines):
        price, quantity = Decimal(draw.randint(100, 999_999)) / 1000, draw.randint(1, 40)
        discount = draw.choice((0, 0, 0, 15))
        total = (price * quantity * (100 - discount) / 100).quantize(CENT)
        rate = draw.choice(("22.00", "22.00", "10.00", "4.00"))
        sums[rate] = sums.get(rate, 0) + total
        off = E.ScontoMaggiorazione(E.Tipo("SC"), E.Percentuale(f"{discount}.00"))
        goods.append(
            E.DettaglioLinee(
                E.NumeroLinea(str(number % 9999 + 1)),
                E.CodiceArticolo(E.CodiceTipo("EAN"), E.CodiceValore(str(draw.getrandbits(40)))),
                E.Descrizione(" ".join(draw.choices(WORDS, k=5))),
                E.Quantita(f"{quantity}.00"),
                E.UnitaMisura("PZ"),
                E.PrezzoUnitario(f"{price:.3f}"),
                *([off] if discount else []),
                E.PrezzoTotale(str(total)),
                E.AliquotaIVA(rate),
            )
        )
    gross = Decimal(0)
    for rate, net in sums.items():
        vat = (net * Decimal(rate) / 100).quantize(CENT, ROUND_HALF_UP)
        gross += net + vat
        goods.append(
            E.DatiRiepilogo(E.AliquotaIVA(rate), E.ImponibileImporto(str(net)), E.Imposta(str(vat)))
        )
    root.find(".//ImportoTotaleDocumento").text = str(gross)
    instalment = E.DettaglioPagamento(
        E.ModalitaPagamento("MP05"),
        E.DataScadenzaPagamento("2027-01-31"),
        E.ImportoPagamento(str(gross)),
        E.IBAN("IT60X0542811101000000123456"),
    )
    goods.addnext(E.DatiPagamento(E.CondizioniPagamento("TP02"), instalment))
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True)


def side_by_side(make, lines: int) -> dict:
    files = [make(lines, seed) for seed in range(1, 2 + 2000 // lines)]
    parser, schema = etree.XMLParser(), compiled_schema(ORDINARY)

    def cpu_ms(check) -> float:
        start = time.process_time()
        if not all(map(check, files)):
            raise SystemExit("a benchmark invoice is not valid")
        return (time.process_time() - start) / len(files) * 1000

    rounds = [
        (
            cpu_ms(lambda file: schema.validate(etree.fromstring(file, parser))),
            cpu_ms(lambda file: not validate(file, now=NOW).findings),
        )
        for _ in range(ROUNDS)
    ]
    return {
        "case": f"{make.__name__.replace('_', ' ')}, {lines} lines",
        "lxml_ms": statistics.median(alone for alone, _ in rounds),
        "varco_ms": statistics.median(ours for _, ours in rounds),
        "ratio": statistics.median(ours / alone for alone, ours in rounds),
    }


def wall_time(case: str, action) -> dict:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    return {"case": case, "varco_ms": statistics.median(times)}


def wrong_on_every_line(what: str, code: str, old: bytes, new: bytes) -> dict:
    lines = MAX_FILE_SIZE * 1000 // len(plain_invoice(1000, 1)) * 99 // 100
    file = plain_invoice(lines, 1).replace(old, new)
    if code not in {finding.code for finding in validate(file, now=NOW).errors}:
        raise SystemExit(f"the benchmark file lacks {code}")
    return wall_time(f"5 MB, {what} on every line", lambda: validate(file, now=NOW))


def cold_start() -> dict:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "invoice.xml")
        path.write_bytes(sample_invoice("1", date(2024, 1, 1), lines=10))
        command = [sys.executable, "-m", "cli", "validate", path]
        return wall_time(
            "varco validate, one file, new process",
            lambda: subprocess.run(command, check=True, capture_output=True),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    as_json = parser.parse_args().json
    rows = [
        *(
            side_by_side(make, lines)
            for make in (plain_invoice, varied_invoice)
            for lines in (10, 1000, 5000)
        ),
        wrong_on_every_line("a decimal comma", "00200", b">12.50<", b">12,50<"),
        wrong_on_every_line("a wrong total", "00423", b">25.00<", b">26.00<"),
        cold_start(),
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    print(f"{'':42}{'lxml ms':>10}{'Varco ms':>10}{'ratio':>10}")
    for row in rows:
        figures = (row.get(name) for name in ("lxml_ms", "varco_ms", "ratio"))
        print(f"{row['case']:42}" + "".join(f"{n:10.2f}" if n else " " * 10 for n in figures))


if __name__ == "__main__":
    main()
