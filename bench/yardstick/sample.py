"""A valid FPR12 invoice of any length between two made-up companies."""

from decimal import Decimal

ADDRESS = (
    "<Sede><Indirizzo>Via Roma 1</Indirizzo><CAP>20100</CAP><Comune>Milano</Comune>"
    "<Provincia>MI</Provincia><Nazione>IT</Nazione></Sede>"
)
SUPPLIER = "<IdPaese>IT</IdPaese><IdCodice>01234560017</IdCodice>"
CUSTOMER = "<IdPaese>IT</IdPaese><IdCodice>07654320154</IdCodice>"


def invoice(number, lines=10):
    rows = "".join(
        f"<DettaglioLinee><NumeroLinea>{n % 9999 + 1}</NumeroLinea>"
        f"<Descrizione>Articolo {n} di prova</Descrizione><Quantita>2.00</Quantita>"
        "<PrezzoUnitario>12.50</PrezzoUnitario><PrezzoTotale>25.00</PrezzoTotale>"
        "<AliquotaIVA>22.00</AliquotaIVA></DettaglioLinee>"
        for n in range(lines)
    )
    net, vat = Decimal("25.00") * lines, Decimal("5.50") * lines
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<p:FatturaElettronica versione="FPR12" '
        'xmlns:p="http://ivaservizi.agenziaentrate.gov.it/docs/xsd/fatture/v1.2">'
        f"<FatturaElettronicaHeader><DatiTrasmissione><IdTrasmittente>{SUPPLIER}</IdTrasmittente>"
        f"<ProgressivoInvio>{number}</ProgressivoInvio>"
        "<FormatoTrasmissione>FPR12</FormatoTrasmissione>"
        "<CodiceDestinatario>ABC1234</CodiceDestinatario></DatiTrasmissione>"
        f"<CedentePrestatore><DatiAnagrafici><IdFiscaleIVA>{SUPPLIER}</IdFiscaleIVA>"
        "<Anagrafica><Denominazione>Alfa Srl</Denominazione></Anagrafica>"
        f"<RegimeFiscale>RF01</RegimeFiscale></DatiAnagrafici>{ADDRESS}</CedentePrestatore>"
        f"<CessionarioCommittente><DatiAnagrafici><IdFiscaleIVA>{CUSTOMER}</IdFiscaleIVA>"
        "<Anagrafica><Denominazione>Beta Spa</Denominazione></Anagrafica></DatiAnagrafici>"
        f"{ADDRESS}</CessionarioCommittente></FatturaElettronicaHeader>"
        "<FatturaElettronicaBody><DatiGenerali><DatiGeneraliDocumento>"
        "<TipoDocumento>TD01</TipoDocumento>"
        f"<Divisa>EUR</Divisa><Data>2026-12-15</Data><Numero>{number}</Numero>"
        f"<ImportoTotaleDocumento>{net + vat}</ImportoTotaleDocumento>"
        "</DatiGeneraliDocumento></DatiGenerali>"
        f"<DatiBeniServizi>{rows}<DatiRiepilogo><AliquotaIVA>22.00</AliquotaIVA>"
        f"<ImponibileImporto>{net}</ImponibileImporto><Imposta>{vat}</Imposta></DatiRiepilogo>"
        "</DatiBeniServizi></FatturaElettronicaBody></p:FatturaElettronica>"
    ).encode()
