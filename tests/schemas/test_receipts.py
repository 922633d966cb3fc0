import io
import zipfile
from datetime import UTC, datetime

import pytest

from schemas.receipts import PRIVATE_NAMESPACE, PUBLIC_NAMESPACE, NotAReceipt, read_receipt
from tests.support.shared import CORPUS, needs_shared

IDENTITY = "<IdentificativoSdI>7</IdentificativoSdI><NomeFile>IT01234560017_A.xml</NomeFile>"


def message(root="RicevutaConsegna", inside=IDENTITY, namespace=PRIVATE_NAMESPACE):
    return f'<n:{root} xmlns:n="{namespace}">{inside}</n:{root}>'.encode()


def zipped(*members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for index, member in enumerate(members):
            archive.writestr(f"{index}.xml", member)
    return buffer.getvalue()


@needs_shared
def test_every_official_example_is_read():
    examples = [path for path in (CORPUS / "receipts").glob("*/*") if path.suffix != ".md"]
    assert len(examples) == 14
    for path in examples:
        code = path.stem.split("_")[2]
        if code in ("EC", "SE"):
            with pytest.raises(NotAReceipt, match="recipient"):
                read_receipt(path.read_bytes())
            continue
        receipt = read_receipt(path.read_bytes())
        assert receipt.type == code
        assert receipt.sdi_id == {"pa": "111", "b2b": "724999"}[path.parent.name]
        assert receipt.file_name.startswith(path.stem.rsplit("_", 2)[0] + ".xml")


@needs_shared
def test_errors_and_verdicts_are_read():
    def read(pattern):
        return read_receipt(next((CORPUS / "receipts").glob(pattern)).read_bytes())

    assert [error.code for error in read("b2b/*_NS_*").errors] == ["00002"]
    assert [error.code for error in read("pa/*_NS_*").errors] == ["00100"]
    assert (read("pa/*_NE_*").accepted, read("pa/*_NE_*").document) == (True, ("1111", 2013, 2))


def test_only_the_type_id_and_name_are_required():
    receipt = read_receipt(message(inside=IDENTITY + "<Destinatario/>"))
    assert (receipt.type, receipt.sdi_id, receipt.file_hash) == ("RC", "7", None)


def test_the_public_namespace_without_gov_is_taken():
    namespace = PUBLIC_NAMESPACE.replace(".gov", "")
    assert read_receipt(message("NotificaScarto", namespace=namespace)).type == "NS"


def test_an_archives_id_and_name_are_not_the_files():
    archive = IDENTITY.replace("7<", "9<").replace(".xml", ".zip")
    inside = f"<RiferimentoArchivio>{archive}</RiferimentoArchivio>{IDENTITY}"
    receipt = read_receipt(message(inside=inside))
    assert (receipt.sdi_id, receipt.file_name) == ("7", "IT01234560017_A.xml")


@pytest.mark.parametrize(
    "written", ["2026-07-01T12:00:00", "2026-07-01T10:00:00Z", "2026-07-01T12:00:00.000+02:00"]
)
def test_a_time_without_a_zone_is_italian(written):
    inside = f"{IDENTITY}<DataOraRicezione>{written}</DataOraRicezione>"
    assert read_receipt(message(inside=inside)).received_at == datetime(2026, 7, 1, 10, tzinfo=UTC)


def test_an_attestation_is_found_by_its_root_beside_a_large_invoice():
    attestation = message("AttestazioneTrasmissioneFattura", namespace=PUBLIC_NAMESPACE)
    assert read_receipt(zipped(b"<a>" + b" " * 5_000_000 + b"</a>", attestation)).type == "AT"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<a", "well-formed"),
        (b"<a/>", "root element"),
        (message(inside=""), "IdentificativoSdI"),
        (message("NotificaEsito", namespace=PUBLIC_NAMESPACE), "verdict"),
        (b"PK\x03\x04 cut short", "zip"),
        (zipped(message(), message()), "2 receipts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_receipt_is_refused_with_its_cause(content, cause):
    with pytest.raises(NotAReceipt, match=cause):
        read_receipt(content)
