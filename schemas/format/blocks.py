"""Fields and groups of fields that the ordinary and the simplified format share."""

from schemas.format import codes, values
from schemas.format.model import Block, Choice, Field
from schemas.format.values import ascii_text, capitals, latin_text

# fmt: off
SOFTWARE = Field("SistemaEmittente", "?", ascii_text(10), "Sistema emittente", "Issuing system")

TAX_ID: Block = (
    Field("IdPaese", "1", capitals(2), "Paese", "Country"),
    Field("IdCodice", "1", values.TAX_NUMBER, "Numero", "Number"),
)
TRANSMITTER = Field("IdTrasmittente", "1", TAX_ID, "Trasmittente", "Transmitter")
TRANSMISSION_NUMBER = Field("ProgressivoInvio", "1", ascii_text(10), "Progressivo di invio", "Transmission number")
RECIPIENT_PEC = Field("PECDestinatario", "?", values.PEC_ADDRESS, "PEC del destinatario", "Recipient's PEC address")

VAT_NUMBER = Field("IdFiscaleIVA", "1", TAX_ID, "Partita IVA", "VAT number")
OPTIONAL_VAT_NUMBER = Field("IdFiscaleIVA", "?", TAX_ID, "Partita IVA", "VAT number")
FISCAL_CODE = Field("CodiceFiscale", "?", values.FISCAL_CODE, "Codice fiscale", "Fiscal code")
NAME = Choice((
    (Field("Denominazione", "1", latin_text(80), "Denominazione", "Business name"),),
    (Field("Nome", "1", latin_text(60), "Nome", "First name"),
     Field("Cognome", "1", latin_text(60), "Cognome", "Surname")),
))
TAX_REGIME = Field("RegimeFiscale", "1", codes.TAX_REGIME, "Regime fiscale", "Tax regime")
REPRESENTATIVE = Field("RappresentanteFiscale", "?", (VAT_NUMBER, NAME), "Rappresentante fiscale", "Tax representative")
ISSUER = Field("SoggettoEmittente", "?", codes.ISSUER, "Soggetto emittente", "Issued by")

ADDRESS: Block = (
    Field("Indirizzo", "1", latin_text(60), "Indirizzo", "Street"),
    Field("NumeroCivico", "?", ascii_text(8), "Numero civico", "Street number"),
    Field("CAP", "1", values.FIVE_DIGITS, "CAP", "Postcode"),
    Field("Comune", "1", latin_text(60), "Comune", "Town"),
    Field("Provincia", "?", capitals(2), "Provincia", "Province"),
    Field("Nazione", "1", capitals(2), "Nazione", "Country", default="IT"),
)
SEAT = Field("Sede", "1", ADDRESS, "Sede", "Address")
ESTABLISHMENT = Field("StabileOrganizzazione", "?", ADDRESS, "Stabile organizzazione", "Permanent establishment")
REGISTRATION = Field("IscrizioneREA", "?", (
    Field("Ufficio", "1", capitals(2), "Provincia dell'ufficio", "Register's province"),
    Field("NumeroREA", "1", ascii_text(20), "Numero REA", "REA number"),
    Field("CapitaleSociale", "?", values.AMOUNT, "Capitale sociale", "Share capital"),
    Field("SocioUnico", "?", codes.SHAREHOLDERS, "Soci", "Shareholders"),
    Field("StatoLiquidazione", "1", codes.LIQUIDATION, "Stato di liquidazione", "Liquidation"),
), "Iscrizione al registro delle imprese", "Business register entry")

CURRENCY = Field("Divisa", "1", capitals(3), "Valuta", "Currency")
DOCUMENT_DATE = Field("Data", "1", values.DOCUMENT_DATE, "Data del documento", "Document date")
DOCUMENT_NUMBER = Field("Numero", "1", ascii_text(20), "Numero del documento", "Document number")
DESCRIPTION = Field("Descrizione", "1", latin_text(1000), "Descrizione", "Description")
LEGAL_BASIS = Field("RiferimentoNormativo", "?", latin_text(100), "Riferimento normativo", "Legal basis")

ATTACHMENTS = Field("Allegati", "*", (
    Field("NomeAttachment", "1", latin_text(60), "Nome dell'allegato", "Attachment name"),
    Field("AlgoritmoCompressione", "?", ascii_text(10), "Compressione", "Compression"),
    Field("FormatoAttachment", "?", ascii_text(10), "Formato dell'allegato", "Attachment format"),
    Field("DescrizioneAttachment", "?", latin_text(100), "Descrizione dell'allegato", "Attachment description"),
    Field("Attachment", "1", values.BASE64, "Contenuto dell'allegato", "Attachment content"),
), "Allegato", "Attachment")
