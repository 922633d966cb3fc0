"""The Agenzia's schemas, compiled by a validator that is not ours, without the network."""

from functools import cache

import xmlschema

from schemas.format.model import SIGNATURE_NAMESPACE
from tests.support.shared import OFFICIAL


@cache
def official_schema(path):
    signatures = {SIGNATURE_NAMESPACE: str(OFFICIAL / "invoice" / "xmldsig-core-schema.xsd")}
    return xmlschema.XMLSchema(OFFICIAL / path, locations=signatures, allow="local")
