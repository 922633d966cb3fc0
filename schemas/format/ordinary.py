"""The ordinary invoice, FPR12 and FPA12, version 1.2.3."""

from schemas.format import blocks, codes, values
from schemas.format.model import Block, Field, Format
from schemas.format.values import (
    AMOUNT,
    DATE,
    DATE_TIME,
    FINE_AMOUNT,
    RATE,
    ascii_text,
    capitals,
    latin_text,
    whole_number,
)

# fmt: off
_PHONE = Field("Telefono", "?", values.PHONE, "Telefono", "Phone")
_EMAIL = Field("Email", "?", values.EMAIL, "E-mail", "E-mail")
_OFFICE_REFERENCE = Field("RiferimentoAmministrazione", "?", ascii_text(20), "Riferimento amministrativo", "Accounting reference")
_VAT_RATE = Field("AliquotaIVA", "1", RATE, "Aliquota IVA", "VAT rate")
_NATURE = Field("Natura", "?", codes.NATURE, "Natura", "Reason for no VAT")
_WITHHELD = Field("Ritenuta", "?", codes.YES, "Soggetto a ritenuta", "Subject to withholding")
_LINES_CONCERNED = Field("RiferimentoNumeroLinea", "*", values.LINE_NUMBER, "Riga di riferimento", "Line concerned")
_ADJUSTMENTS = Field("ScontoMaggiorazione", "*", (
    Field("Tipo", "1", codes.ADJUSTMENT, "Tipo", "Kind"),
    Field("Percentuale", "?", RATE, "Percentuale", "Percentage"),
    Field("Importo", "?", FINE_AMOUNT, "Importo", "Amount"),
), "Sconto o maggiorazione", "Discount or surcharge")
_NAMES = Field("Anagrafica", "1", (
    blocks.NAME,
    Field("Titolo", "?", values.TITLE, "Titolo", "Title"),
    Field("CodEORI", "?", values.EORI, "Codice EORI", "EORI number"),
), "Anagrafica", "Name")


def _identity(vat_number: Field, *more: Field) -> Field:
    return Field("DatiAnagrafici", "1", (vat_number, blocks.FISCAL_CODE, _NAMES, *more), "Dati anagrafici", "Identity")


_HEADER: Block = (
    Field("DatiTrasmissione", "1", (
        blocks.TRANSMITTER,
        blocks.TRANSMISSION_NUMBER,
        Field("FormatoTrasmissione", "1", codes.ORDINARY_FORMAT, "Formato", "Format"),
        Field("CodiceDestinatario", "1", values.RECIPIENT_CODE, "Codice destinatario", "Recipient code"),
        Field("ContattiTrasmittente", "?", (_PHONE, _EMAIL), "Contatti del trasmittente", "Transmitter's contacts"),
        blocks.RECIPIENT_PEC,
    ), "Dati di trasmissione", "Transmission"),
    Field("CedentePrestatore", "1", (
        _identity(
            blocks.VAT_NUMBER,
            Field("AlboProfessionale", "?", latin_text(60), "Albo professionale", "Professional register"),
            Field("ProvinciaAlbo", "?", capitals(2), "Provincia dell'albo", "Register's province"),
            Field("NumeroIscrizioneAlbo", "?", ascii_text(60), "Numero di iscrizione all'albo", "Registration number"),
            Field("DataIscrizioneAlbo", "?", DATE, "Data di iscrizione all'albo", "Registration date"),
            blocks.TAX_REGIME,
        ),
        blocks.SEAT,
        blocks.ESTABLISHMENT,
        blocks.REGISTRATION,
        Field("Contatti", "?", (_PHONE, Field("Fax", "?", values.PHONE, "Fax", "Fax"), _EMAIL), "Contatti", "Contacts"),
        _OFFICE_REFERENCE,
    ), "Fornitore", "Seller"),
    Field("RappresentanteFiscale", "?", (_identity(blocks.VAT_NUMBER),), "Rappresentante fiscale del fornitore", "Seller's tax representative"),
    Field("CessionarioCommittente", "1", (
        _identity(blocks.OPTIONAL_VAT_NUMBER),
        blocks.SEAT,
        blocks.ESTABLISHMENT,
        blocks.REPRESENTATIVE,
    ), "Cliente", "Buyer"),
    Field("TerzoIntermediarioOSoggettoEmittente", "?", (_identity(blocks.OPTIONAL_VAT_NUMBER),), "Terzo emittente", "Third-party issuer"),
    blocks.ISSUER,
)

_DOCUMENT: Block = (
    Field("TipoDocumento", "1", codes.DOCUMENT_TYPE, "Tipo di documento", "Document type"),
    blocks.CURRENCY,
    blocks.DOCUMENT_DATE,
    blocks.DOCUMENT_NUMBER,
    Field("DatiRitenuta", "*", (
        Field("TipoRitenuta", "1", codes.WITHHOLDING, "Tipo di ritenuta", "Kind of withholding"),
        Field("ImportoRitenuta", "1", AMOUNT, "Importo della ritenuta", "Amount withheld"),
        Field("AliquotaRitenuta", "1", RATE, "Aliquota della ritenuta", "Withholding rate"),
        Field("CausalePagamento", "1", codes.WITHHOLDING_REASON, "Causale del pagamento", "Reason for the payment"),
    ), "Ritenuta", "Withholding"),
    Field("DatiBollo", "?", (
        Field("BolloVirtuale", "1", codes.YES, "Bollo virtuale", "Stamp duty paid online"),
        Field("ImportoBollo", "?", AMOUNT, "Importo del bollo", "Stamp duty amount"),
    ), "Bollo", "Stamp duty"),
    Field("DatiCassaPrevidenziale", "*", (
        Field("TipoCassa", "1", codes.FUND, "Cassa", "Fund"),
        Field("AlCassa", "1", RATE, "Aliquota del contributo", "Contribution rate"),
        Field("ImportoContributoCassa", "1", AMOUNT, "Importo del contributo", "Contribution"),
        Field("ImponibileCassa", "?", AMOUNT, "Imponibile del contributo", "Contribution base"),
        _VAT_RATE,
        _WITHHELD,
        _NATURE,
        _OFFICE_REFERENCE,
    ), "Cassa previdenziale", "Pension fund"),
    _ADJUSTMENTS,
    Field("ImportoTotaleDocumento", "?", AMOUNT, "Totale del documento", "Document total"),
    Field("Arrotondamento", "?", AMOUNT, "Arrotondamento del totale", "Rounding of the total"),
    Field("Causale", "*", latin_text(200), "Causale", "Subject"),
    Field("Art73", "?", codes.YES, "Numerazione secondo l'art. 73", "Numbered under art. 73"),
)

_RELATED_DOCUMENT: Block = (
    _LINES_CONCERNED,
    Field("IdDocumento", "1", ascii_text(20), "Numero", "Number"),
    Field("Data", "?", DATE, "Data", "Date"),
    Field("NumItem", "?", ascii_text(20), "Voce", "Item"),
    Field("CodiceCommessaConvenzione", "?", latin_text(100), "Commessa o convenzione", "Job or agreement code"),
    Field("CodiceCUP", "?", ascii_text(15), "CUP", "Project code (CUP)"),
    Field("CodiceCIG", "?", ascii_text(15), "CIG", "Tender code (CIG)"),
)

_TRANSPORT: Block = (
    Field("DatiAnagraficiVettore", "?", (
        blocks.VAT_NUMBER,
        blocks.FISCAL_CODE,
        _NAMES,
        Field("NumeroLicenzaGuida", "?", ascii_text(20), "Numero della patente", "Driving licence number"),
    ), "Vettore", "Carrier"),
    Field("MezzoTrasporto", "?", latin_text(80), "Mezzo di trasporto", "Means of transport"),
    Field("CausaleTrasporto", "?", latin_text(100), "Causale del trasporto", "Reason for transport"),
    Field("NumeroColli", "?", whole_number(1, 9999), "Numero di colli", "Packages"),
    Field("Descrizione", "?", latin_text(100), "Descrizione dei colli", "Description of the packages"),
    Field("UnitaMisuraPeso", "?", ascii_text(10), "Unità di peso", "Unit of weight"),
    Field("PesoLordo", "?", values.WEIGHT, "Peso lordo", "Gross weight"),
    Field("PesoNetto", "?", values.WEIGHT, "Peso netto", "Net weight"),
    Field("DataOraRitiro", "?", DATE_TIME, "Data e ora del ritiro", "Collection time"),
    Field("DataInizioTrasporto", "?", DATE, "Inizio del trasporto", "Start of transport"),
    Field("TipoResa", "?", capitals(3), "Resa (Incoterms)", "Delivery terms (Incoterms)"),
    Field("IndirizzoResa", "?", blocks.ADDRESS, "Indirizzo di resa", "Delivery address"),
    Field("DataOraConsegna", "?", DATE_TIME, "Data e ora della consegna", "Delivery time"),
)

_GENERAL: Block = (
    Field("DatiGeneraliDocumento", "1", _DOCUMENT, "Dati del documento", "Document details"),
    Field("DatiOrdineAcquisto", "*", _RELATED_DOCUMENT, "Ordine di acquisto", "Purchase order"),
    Field("DatiContratto", "*", _RELATED_DOCUMENT, "Contratto", "Contract"),
    Field("DatiConvenzione", "*", _RELATED_DOCUMENT, "Convenzione", "Agreement"),
    Field("DatiRicezione", "*", _RELATED_DOCUMENT, "Ricezione", "Goods receipt"),
    Field("DatiFattureCollegate", "*", _RELATED_DOCUMENT, "Fattura collegata", "Related invoice"),
    Field("DatiSAL", "*", (
        Field("RiferimentoFase", "1", whole_number(1, 999), "Fase", "Stage"),
    ), "Stato di avanzamento", "Progress of works"),
    Field("DatiDDT", "*", (
        Field("NumeroDDT", "1", ascii_text(20), "Numero del DDT", "Delivery note number"),
        Field("DataDDT", "1", DATE, "Data del DDT", "Delivery note date"),
        _LINES_CONCERNED,
    ), "Documento di trasporto", "Delivery note"),
    Field("DatiTrasporto", "?", _TRANSPORT, "Trasporto", "Transport"),
    Field("FatturaPrincipale", "?", (
        Field("NumeroFatturaPrincipale", "1", ascii_text(20), "Numero della fattura principale", "Main invoice number"),
        Field("DataFatturaPrincipale", "1", DATE, "Data della fattura principale", "Main invoice date"),
    ), "Fattura principale", "Main invoice"),
)

_LINE: Block = (
    Field("NumeroLinea", "1", values.LINE_NUMBER, "Numero di riga", "Line number"),
    Field("TipoCessionePrestazione", "?", codes.LINE_KIND, "Tipo di riga", "Kind of line"),
    Field("CodiceArticolo", "*", (
        Field("CodiceTipo", "1", ascii_text(35), "Tipo di codice", "Kind of code"),
        Field("CodiceValore", "1", values.ITEM_CODE, "Codice", "Code"),
    ), "Codice articolo", "Item code"),
    blocks.DESCRIPTION,
    Field("Quantita", "?", values.QUANTITY, "Quantità", "Quantity"),
    Field("UnitaMisura", "?", ascii_text(10), "Unità di misura", "Unit"),
    Field("DataInizioPeriodo", "?", DATE, "Inizio del periodo", "Start of the period"),
    Field("DataFinePeriodo", "?", DATE, "Fine del periodo", "End of the period"),
    Field("PrezzoUnitario", "1", FINE_AMOUNT, "Prezzo unitario", "Unit price"),
    _ADJUSTMENTS,
    Field("PrezzoTotale", "1", FINE_AMOUNT, "Totale della riga", "Line total"),
    _VAT_RATE,
    _WITHHELD,
    _NATURE,
    _OFFICE_REFERENCE,
    Field("AltriDatiGestionali", "*", (
        Field("TipoDato", "1", ascii_text(10), "Tipo di dato", "Kind of data"),
        Field("RiferimentoTesto", "?", latin_text(60), "Testo", "Text"),
        Field("RiferimentoNumero", "?", FINE_AMOUNT, "Numero", "Number"),
        Field("RiferimentoData", "?", DATE, "Data", "Date"),
    ), "Altri dati", "Other data"),
)

_VAT_SUMMARY: Block = (
    _VAT_RATE,
    _NATURE,
    Field("SpeseAccessorie", "?", AMOUNT, "Spese accessorie", "Incidental expenses"),
    Field("Arrotondamento", "?", FINE_AMOUNT, "Arrotondamento", "Rounding"),
    Field("ImponibileImporto", "1", AMOUNT, "Imponibile", "Taxable amount"),
    Field("Imposta", "1", AMOUNT, "Imposta", "VAT amount"),
    Field("EsigibilitaIVA", "?", codes.VAT_DUE, "Esigibilità dell'IVA", "When VAT is due"),
    blocks.LEGAL_BASIS,
)

_INSTALMENT: Block = (
    Field("Beneficiario", "?", latin_text(200), "Beneficiario", "Payee"),
    Field("ModalitaPagamento", "1", codes.PAYMENT_METHOD, "Modalità di pagamento", "Payment method"),
    Field("DataRiferimentoTerminiPagamento", "?", DATE, "Decorrenza dei termini", "Start of the term"),
    Field("GiorniTerminiPagamento", "?", whole_number(0, 999), "Giorni per pagare", "Days to pay"),
    Field("DataScadenzaPagamento", "?", DATE, "Scadenza", "Due date"),
    Field("ImportoPagamento", "1", AMOUNT, "Importo da pagare", "Amount to pay"),
    Field("CodUfficioPostale", "?", ascii_text(20), "Ufficio postale", "Post office code"),
    Field("CognomeQuietanzante", "?", latin_text(60), "Cognome di chi riscuote", "Collector's surname"),
    Field("NomeQuietanzante", "?", latin_text(60), "Nome di chi riscuote", "Collector's first name"),
    Field("CFQuietanzante", "?", values.PERSONAL_FISCAL_CODE, "Codice fiscale di chi riscuote", "Collector's fiscal code"),
    Field("TitoloQuietanzante", "?", values.TITLE, "Titolo di chi riscuote", "Collector's title"),
    Field("IstitutoFinanziario", "?", latin_text(80), "Banca", "Bank"),
    Field("IBAN", "?", values.IBAN, "IBAN", "IBAN"),
    Field("ABI", "?", values.FIVE_DIGITS, "ABI", "Bank code (ABI)"),
    Field("CAB", "?", values.FIVE_DIGITS, "CAB", "Branch code (CAB)"),
    Field("BIC", "?", values.BIC, "BIC", "BIC"),
    Field("ScontoPagamentoAnticipato", "?", AMOUNT, "Sconto per pagamento anticipato", "Early payment discount"),
    Field("DataLimitePagamentoAnticipato", "?", DATE, "Termine per il pagamento anticipato", "Last day for early payment"),
    Field("PenalitaPagamentiRitardati", "?", AMOUNT, "Penale per il ritardo", "Late payment penalty"),
    Field("DataDecorrenzaPenale", "?", DATE, "Decorrenza della penale", "Start of the penalty"),
    Field("CodicePagamento", "?", ascii_text(60), "Codice del pagamento", "Payment reference"),
)

_BODY: Block = (
    Field("DatiGenerali", "1", _GENERAL, "Dati generali", "General details"),
    Field("DatiBeniServizi", "1", (
        Field("DettaglioLinee", "+", _LINE, "Riga", "Line"),
        Field("DatiRiepilogo", "+", _VAT_SUMMARY, "Riepilogo IVA", "VAT summary"),
    ), "Beni e servizi", "Goods and services"),
    Field("DatiVeicoli", "?", (
        Field("Data", "1", DATE, "Prima immatricolazione", "First registration"),
        Field("TotalePercorso", "1", ascii_text(15), "Percorrenza totale", "Total distance or hours"),
    ), "Veicolo", "Vehicle"),
    Field("DatiPagamento", "*", (
        Field("CondizioniPagamento", "1", codes.PAYMENT_TERMS, "Condizioni di pagamento", "Payment terms"),
        Field("DettaglioPagamento", "+", _INSTALMENT, "Dettaglio del pagamento", "Payment details"),
    ), "Pagamento", "Payment"),
    blocks.ATTACHMENTS,
)

ORDINARY = Format(
    namespace="http://ivaservizi.agenziaentrate.gov.it/docs/xsd/fatture/v1.2",
    version="1.2.3",
    root=Field("FatturaElettronica", "1", (
        Field("FatturaElettronicaHeader", "1", _HEADER, "Intestazione", "Header"),
        Field("FatturaElettronicaBody", "+", _BODY, "Documento", "Document"),
    ), "Fattura elettronica", "Electronic invoice"),
    attributes=(Field("versione", "1", codes.ORDINARY_FORMAT, "Versione", "Version"), blocks.SOFTWARE),
)
