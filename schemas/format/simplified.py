"""The simplified invoice, FSM10, version 1.0.2."""

from schemas.format import blocks, codes, values
from schemas.format.model import Block, Field, Format
from schemas.format.values import AMOUNT, ascii_text, latin_text

# fmt: off
_HEADER: Block = (
    Field("DatiTrasmissione", "1", (
        blocks.TRANSMITTER,
        blocks.TRANSMISSION_NUMBER,
        Field("FormatoTrasmissione", "1", codes.SIMPLIFIED_FORMAT, "Formato", "Format"),
        Field("CodiceDestinatario", "1", values.PRIVATE_RECIPIENT_CODE, "Codice destinatario", "Recipient code"),
        blocks.RECIPIENT_PEC,
    ), "Dati di trasmissione", "Transmission"),
    Field("CedentePrestatore", "1", (
        blocks.VAT_NUMBER,
        blocks.FISCAL_CODE,
        blocks.NAME,
        blocks.SEAT,
        blocks.ESTABLISHMENT,
        blocks.REPRESENTATIVE,
        blocks.REGISTRATION,
        blocks.TAX_REGIME,
    ), "Fornitore", "Seller"),
    Field("CessionarioCommittente", "1", (
        Field("IdentificativiFiscali", "1", (blocks.OPTIONAL_VAT_NUMBER, blocks.FISCAL_CODE), "Identificativi fiscali", "Tax identifiers"),
        Field("AltriDatiIdentificativi", "?", (blocks.NAME, blocks.SEAT, blocks.ESTABLISHMENT, blocks.REPRESENTATIVE), "Altri dati identificativi", "Name and address"),
    ), "Cliente", "Buyer"),
    blocks.ISSUER,
)

_BODY: Block = (
    Field("DatiGenerali", "1", (
        Field("DatiGeneraliDocumento", "1", (
            Field("TipoDocumento", "1", codes.SIMPLIFIED_DOCUMENT_TYPE, "Tipo di documento", "Document type"),
            blocks.CURRENCY,
            blocks.DOCUMENT_DATE,
            blocks.DOCUMENT_NUMBER,
            Field("BolloVirtuale", "?", codes.YES, "Bollo virtuale", "Stamp duty paid online"),
        ), "Dati del documento", "Document details"),
        Field("DatiFatturaRettificata", "?", (
            Field("NumeroFR", "1", ascii_text(20), "Numero della fattura rettificata", "Number of the corrected invoice"),
            Field("DataFR", "1", values.DOCUMENT_DATE, "Data della fattura rettificata", "Date of the corrected invoice"),
            Field("ElementiRettificati", "1", latin_text(1000), "Elementi rettificati", "What is corrected"),
        ), "Fattura rettificata", "Corrected invoice"),
    ), "Dati generali", "General details"),
    Field("DatiBeniServizi", "+", (
        blocks.DESCRIPTION,
        Field("Importo", "1", AMOUNT, "Importo, IVA inclusa", "Amount, VAT included"),
        Field("DatiIVA", "1", (
            Field("Imposta", "?", AMOUNT, "Imposta", "VAT amount"),
            Field("Aliquota", "?", values.RATE, "Aliquota IVA", "VAT rate"),
        ), "IVA", "VAT"),
        Field("Natura", "?", codes.SIMPLIFIED_NATURE, "Natura", "Reason for no VAT"),
        blocks.LEGAL_BASIS,
    ), "Riga", "Line"),
    blocks.ATTACHMENTS,
)

SIMPLIFIED = Format(
    namespace="http://ivaservizi.agenziaentrate.gov.it/docs/xsd/fatture/v1.0",
    version="1.0.2",
    root=Field("FatturaElettronicaSemplificata", "1", (
        Field("FatturaElettronicaHeader", "1", _HEADER, "Intestazione", "Header"),
        Field("FatturaElettronicaBody", "+", _BODY, "Documento", "Document"),
    ), "Fattura semplificata", "Simplified invoice"),
    attributes=(Field("versione", "1", codes.SIMPLIFIED_FORMAT, "Versione", "Version"), blocks.SOFTWARE),
)
