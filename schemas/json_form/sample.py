"""The least that makes a valid invoice in the JSON form."""

from typing import Any

from schemas.sample import BUYER, SELLER


def sample_document(number: str = "1", day: str = "2026-12-15", lines: int = 1) -> dict[str, Any]:
    line = {
        "Descrizione": "Consulenza",
        "Quantita": 2,
        "PrezzoUnitario": "12.50",
        "AliquotaIVA": 22,
    }
    details = {"TipoDocumento": "TD01", "Divisa": "EUR", "Data": day, "Numero": number}
    return {
        "FatturaElettronicaHeader": {
            "DatiTrasmissione": {"CodiceDestinatario": "ABC1234"},
            "CedentePrestatore": _party(SELLER, "Officina di Prova S.r.l.", RegimeFiscale="RF01"),
            "CessionarioCommittente": _party(BUYER, "Cliente di Prova S.p.A."),
        },
        "FatturaElettronicaBody": [
            {
                "DatiGenerali": {"DatiGeneraliDocumento": details},
                "DatiBeniServizi": {"DettaglioLinee": [dict(line) for _ in range(lines)]},
            }
        ],
    }


def _party(vat_number: str, name: str, **more: str) -> dict[str, Any]:
    tax_id = {"IdPaese": vat_number[:2], "IdCodice": vat_number[2:]}
    return {
        "DatiAnagrafici": {"IdFiscaleIVA": tax_id, "Anagrafica": {"Denominazione": name}, **more},
        "Sede": {"Indirizzo": "Via Roma 1", "CAP": "10121", "Comune": "Torino", "Nazione": "IT"},
    }
