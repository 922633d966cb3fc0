"""Events, attempts and receipts."""

from collections.abc import Iterator

from gateway.console.visit import t
from gateway.console.wording import invoices
from gateway.console.wording.table import Wording
from gateway.store.invoices.events import Event

event = Wording("""
    posted | Ricevuta da Varco | Received by Varco
    corrected | Corretta | Corrected
    rechecked | Ricontrollata | Checked again
    send_started | Invio iniziato | Send started
    send_ended | Invio concluso | Send ended
    receipt | Ricevuta di SdI | Receipt from SdI
    retried | Nuovo invio richiesto | Retry requested
    cancelled | Annullata | Cancelled
    cancel_requested | Annullamento richiesto | Cancellation requested
    resolved | Esito registrato a mano | Outcome recorded by hand
    acknowledged | Segnata come gestita | Marked as dealt with
    noted | Nota | Note
    buyer_told | Cliente avvisato | Buyer told
    time_passed | Attesa scaduta | A wait ran out
    set_aside | Messa da parte | Set aside
    restored | Ripristinata da un backup | Restored from a backup
    file_supplied | File emesso caricato | Issued file supplied
    signed | Firmata | Signed
    signing_failed | Firma non riuscita | Signing failed
    mail_notice | Avviso del gestore PEC | PEC provider's notice
""")

result = Wording("""
    taken | File preso in carico | The file was taken
    unknown | Nessuna risposta: il file potrebbe essere arrivato
        | No reply: the file may have arrived
    busy | Servizio occupato: file non preso | The service was busy: not taken
    unreachable | Canale non raggiungibile | The channel could not be reached
    refused | File respinto all'ingresso | The file was turned away
""")

mail_notice = Wording("""
    accepted | Messaggio accettato | The mail was accepted
    delivered | Messaggio consegnato a SdI | The mail was delivered to SdI
    late | Consegna in ritardo | Delivery is late
    refused | Messaggio non accettato | The mail was not accepted
    undelivered | Messaggio non consegnato a SdI | The mail was not delivered to SdI
""")

receipt = Wording("""
    RC | Ricevuta di consegna | Delivery receipt
    NS | Notifica di scarto | Rejection notice
    MC | Mancata consegna | Notice of failed delivery
    NE | Esito dell'ente | Public body's verdict
    DT | Decorrenza dei termini | Notice that no verdict came
    AT | Attestazione di trasmissione | Attestation of transmission
    MT | Metadati di una fattura ricevuta | Metadata of a supplier's invoice
""")


def headline(of: Event) -> str:
    if "receipt" in of.detail:
        return receipt(of.detail["receipt"])
    if "result" in of.detail:
        return result(of.detail["result"])
    if "notice" in of.detail:
        return mail_notice(of.detail["notice"])
    if "attempt" in of.detail:
        return f"{t('Tentativo di invio', 'Send attempt')} {of.detail['attempt']}"
    return event(of.type)


def particulars(of: Event) -> Iterator[str]:
    detail = of.detail
    if "attempt" in detail and "file_name" in detail:
        yield detail["file_name"]
    if "result" in detail and "sdi_id" in detail:
        yield f"{t('Identificativo SdI', 'SdI id')} {detail['sdi_id']}"
    for code in detail.get("codes", ())[:5]:
        yield f"{invoices.cause(code)} ({code})"
    if "signer" in detail:
        yield detail["signer"]
    if "outcome" in detail:
        yield invoices.portal_shows(detail["outcome"])
    if "lowered_rules" in detail:
        yield f"{t('Regole scavalcate', 'Rules overruled')}: {', '.join(detail['lowered_rules'])}"
    if of.attention and of.type == "time_passed":
        yield invoices.attention(of.attention)


def actor(name: str) -> str:
    kind, _, who = name.partition(":")
    if kind == "key":
        return t(f"Gestionale (chiave {who})", f"Software (key {who})")
    return who or {"sdi": "SdI", "varco": "Varco", "pec": "PEC"}.get(kind, kind)
