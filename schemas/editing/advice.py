"""Which field each of SdI's rejections is about, and the fixes that take no judgement."""

from collections.abc import Sequence
from dataclasses import replace

from schemas.editing.outline import Node
from schemas.findings import Finding

_HEADER = "FatturaElettronicaHeader"
_RECIPIENT = ("DatiTrasmissione", "CodiceDestinatario")
_SELLERS_VAT = ("CedentePrestatore", "IdFiscaleIVA/IdCodice")
_SELLERS_CODE = ("CedentePrestatore", "CodiceFiscale")
_BUYERS_CODE = ("CessionarioCommittente", "CodiceFiscale")
# A receipt names no field. These are the codes that only SdI's registers can raise.
_FIELDS = {
    "00300": ("DatiTrasmissione", "IdTrasmittente/IdCodice"),
    "00303": ("RappresentanteFiscale", "IdFiscaleIVA/IdCodice"),
    "00304": ("RappresentanteFiscale", "CodiceFiscale"),
    "00305": ("CessionarioCommittente", "IdFiscaleIVA/IdCodice"),
    **dict.fromkeys(("00301", "00323"), _SELLERS_VAT),
    **dict.fromkeys(("00302", "00320", "00321", "00322"), _SELLERS_CODE),
    **dict.fromkeys(("00306", "00324", "00325", "00326", "00327"), _BUYERS_CODE),
    **dict.fromkeys(("00311", "00312", "00398", "00399"), _RECIPIENT),
}
_NUMBER = "FatturaElettronicaBody/DatiGenerali/DatiGeneraliDocumento/Numero"
_ABROAD = {"CAP": "00000", "Provincia": ""}


def placed(rejection: Finding, root: Node, own: Sequence[Finding]) -> Finding:
    """One of SdI's errors, at the field where our own checks saw it or where its code points."""
    if seen := next((each for each in own if each.code == rejection.code and each.path), None):
        return replace(rejection, path=seen.path, replacement=seen.replacement)
    if rejection.code == "00404" and root.count("FatturaElettronicaBody") == 1:
        return replace(rejection, path=root.below(_NUMBER).path)
    if rejection.code not in _FIELDS:
        return rejection
    block, field = _FIELDS[rejection.code]
    party = root.child(_HEADER).child(block)
    # The two formats nest the same fields differently.
    options = (party.below(f"{g}/{field}") for g in ("", "DatiAnagrafici", "IdentificativiFiscali"))
    node = next((each for each in options if each.field and party.exists), None)
    return replace(rejection, path=node.path) if node else rejection


def suggestion(finding: Finding, node: Node) -> str | None:
    """The field's whole new text. Empty means that the field should go."""
    if finding.code == "00200" and node.name in _ABROAD and node.parent:
        country = node.parent.child("Nazione").text.strip().upper()
        if len(country) == 2 and country != "IT":
            return _ABROAD[node.name]
    return finding.replacement
