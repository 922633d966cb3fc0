"""What an export of December 2026 holds."""

import csv
import io
import zipfile

from schemas.sample import SELLER


def exported(api, company=SELLER):
    query = {"company": company, "from": "2026-12-01", "to": "2026-12-31"}
    return zipfile.ZipFile(io.BytesIO(api.get("/v1/export", query_string=query).data))


def listed(archive, name="index.csv"):
    return list(csv.DictReader(io.StringIO(archive.read(name).decode())))


def files_in(archive, kind="invoice"):
    paths = dict.fromkeys(row["path"] for row in listed(archive) if row["kind"] == kind)
    return list(map(archive.read, paths))
