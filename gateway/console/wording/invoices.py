"""States, causes and actions."""

from gateway.console.visit import say, t
from gateway.console.wording.table import Wording
from gateway.domain.states import State
from schemas.catalogue import catalogue
from schemas.format.codes import DOCUMENT_TYPE, SIMPLIFIED_DOCUMENT_TYPE
from schemas.summary import Summary

state = Wording("""
    invalid | Da correggere | Invalid
    pending | In coda | Queued
    sending | In invio | Sending
    uncertain | Esito incerto | Uncertain
    sent | Inviata | Sent
    rejected | Scartata | Rejected
    failed | Non inviata | Not sent
    cancelled | Annullata | Cancelled
    delivered | Consegnata | Delivered
    undelivered | Non consegnata | Undelivered
    undeliverable | Non recapitabile | Undeliverable
    accepted | Accettata | Accepted
    refused | Rifiutata | Refused
    expired | Termini decorsi | No verdict
""")

meaning = Wording("""
    invalid | Non è emessa: Varco l'ha fermata prima dell'invio.
        | It is not issued: Varco stopped it before sending.
    pending | Non è ancora emessa: attende il suo turno.
        | It is not issued yet: it is waiting for its turn.
    sending | Varco la sta trasmettendo a SdI. | Varco is sending it to SdI.
    uncertain | SdI potrebbe averla già emessa. Non emetterla di nuovo.
        | SdI may have issued it already. Do not issue it again.
    sent | SdI l'ha ricevuta; manca la ricevuta. | SdI has it; the receipt is still to come.
    rejected | Non è emessa: SdI l'ha scartata. | It is not issued: SdI rejected it.
    failed | Non è emessa: non è mai arrivata a SdI. | It is not issued: it never reached SdI.
    cancelled | Annullamento confermato: non è mai stata emessa, e il numero è libero.
        | Cancellation confirmed: it was never issued, and its number is free.
    delivered | È emessa, e il destinatario l'ha ricevuta. | It is issued, and the recipient has it.
    undelivered | È emessa, ma SdI non ha potuto consegnarla.
        | It is issued, but SdI could not deliver it.
    undeliverable | È emessa, ma SdI ha rinunciato a consegnarla.
        | It is issued, but SdI has given up delivering it.
    accepted | È emessa, e l'ente l'ha accettata. | It is issued, and the public body accepted it.
    refused | L'ente l'ha ricevuta e rifiutata. | The public body received it and refused it.
    expired | È emessa; l'ente non ha risposto entro 15 giorni.
        | It is issued; the public body gave no verdict in 15 days.
""")

attention = Wording("""
    invalid | Non supera i controlli | It fails the checks
    needs_signature | Manca la firma digitale | It needs a digital signature
    rejected | Scartata da SdI | Rejected by SdI
    failed | Non è arrivata a SdI | It did not reach SdI
    delayed | L'invio è in ritardo | Sending is delayed
    unconfirmed | SdI non ha confermato l'arrivo | SdI has not confirmed that it arrived
    overdue | La ricevuta di SdI è in ritardo | SdI's receipt is late
    verdict_overdue | L'esito dell'ente è in ritardo | The public body's verdict is late
    number_taken | SdI ha già una fattura con questo numero | SdI already has this number
    conflict | Le ricevute si contraddicono | The receipts contradict what was known
    refused | Rifiutata dall'ente | Refused by the public body
    undeliverable | Va consegnata all'ente a mano | It must be delivered by hand
    set_aside | Varco non riesce a elaborarla | Varco cannot process it
    restored | Da verificare dopo un ripristino | To be checked after a restore
    file_missing | Manca il file emesso | The issued file is missing
    resent | Di nuovo in viaggio, in attesa di SdI | On its way again, waiting for SdI
""")

advice = Wording("""
    invalid | Correggila, e partirà con lo stesso numero e la stessa data.
        | Correct it, and it will leave under the same number and date.
    needs_signature | Scarica il file, firmalo con il tuo programma di firma e carica il file
        firmato. | Download the file, sign it with your signing program, and upload the signed file.
    rejected | Correggila e inviala di nuovo entro cinque giorni, con lo stesso numero e la stessa
        data. | Correct it and resend it within five days, under the same number and date.
    failed | Varco ha smesso di provare. Riprova quando il collegamento funziona.
        | Varco has stopped trying. Retry once the connection works.
    delayed | Varco continua a provare. Controlla che l'invio dell'azienda non sia sospeso e che il
        canale funzioni. | Varco is still trying. Check that the company is not on hold and that the
        channel works.
    unconfirmed | Cercala nel portale Fatture e Corrispettivi, oppure riprova: lo stesso file non
        può essere emesso due volte. | Look it up at the tax portal, or retry: the same file cannot
        be issued twice.
    overdue | Cercala nel portale Fatture e Corrispettivi; carica la ricevuta o registra l'esito.
        | Look it up at the tax portal, then upload its receipt or record the outcome.
    verdict_overdue | Cerca l'esito nel portale Fatture e Corrispettivi e carica la ricevuta.
        | Look up the verdict at the tax portal, and upload its receipt.
    number_taken | Cerca il numero nel portale Fatture e Corrispettivi. Se è la stessa vendita, è
        già emessa; se è un'altra, questa va rinumerata. | Look up the number at the tax portal. If
        it is the same sale, it is issued already; if it is another, this one needs a new number.
    conflict | Leggi la cronologia: la vendita potrebbe essere stata emessa nonostante un
        annullamento, o due volte. Può servire una nota di credito. | Read the history: the sale may
        have been issued despite a cancellation, or twice. A credit note may be due.
    refused | Correggila e inviala di nuovo, oppure stornala con una nota di credito.
        | Correct it and send it again, or reverse it with a credit note.
    undeliverable | Scarica l'attestazione e falla avere all'ente, ad esempio per e-mail.
        | Download the attestation and get it to the public body, for example by e-mail.
    set_aside | Varco riproverà da solo. Avvisa l'amministratore.
        | Varco will try again by itself. Tell your administrator.
    restored | Viene da un backup, e dopo potrebbe essere stata emessa. Cercala nel portale Fatture
        e Corrispettivi; carica la ricevuta o registra l'esito. | It comes from a backup, and may
        have been issued since. Look it up at the tax portal, then upload its receipt or record the
        outcome.
    file_missing | Varco non sa quale file è stato emesso, quindi l'esportazione lo omette. Dal
        portale Fatture e Corrispettivi scarica il file o la ricevuta, e caricali qui. | Varco does
        not know which file was issued, so exports leave it out. Download the file or its receipt
        from the tax portal, and upload it here.
""")

action = Wording("""
    retry | Riprova | Retry
    cancel | Annulla l'invio | Cancel sending
    resolve | Registra l'esito | Record the outcome
    acknowledge | Segna come gestita | Mark as dealt with
    send_anyway | Invia comunque | Send anyway
    tell_buyer | Cliente avvisato | Buyer told
""")

action_effect = Wording("""
    retry | Varco ricontrolla il file e lo invia di nuovo così com'è.
        | Varco checks the file again and sends it as it is.
    cancel | La fattura non sarà emessa e il suo numero torna libero. Se l'invio è in corso è solo
        una richiesta, che vale se il file non arriva a SdI. | The invoice will not be issued, and
        its number becomes free. During a send it is only a request, which holds if the file does
        not reach SdI.
    resolve | Indica ciò che mostra il portale Fatture e Corrispettivi. Se poi arriva una ricevuta,
        vale la ricevuta. | Say what the tax portal shows. If a receipt comes later, the receipt
        wins.
    acknowledge | La fattura esce dall'elenco; il suo stato non cambia.
        | The invoice leaves the list; its state does not change.
    send_anyway | Varco prevede che SdI la scarterà. Se pensi che sbagli, inviala: deciderà SdI.
        | Varco expects SdI to reject it. If you think that is wrong, send it: SdI will decide.
    tell_buyer | Registra che il cliente sa di trovare l'originale nella sua area riservata del
        portale. Varco non gli scrive. | Records that the buyer knows that the original waits at the
        tax portal. Varco does not write to the buyer.
""")

action_done = Wording("""
    retry | Di nuovo in coda | Queued again
    cancel | Annullamento registrato | Cancellation recorded
    resolve | Esito registrato | Outcome recorded
    acknowledge | Segnata come gestita | Marked as dealt with
    send_anyway | In coda per l'invio | Queued for sending
    tell_buyer | Avviso al cliente registrato | Recorded that the buyer was told
""")

portal_shows = Wording("""
    delivered | Emessa e consegnata | Issued and delivered
    undelivered | Emessa, ma non consegnata | Issued, but not delivered
    accepted | Accettata dall'ente | Accepted by the public body
    refused | Rifiutata dall'ente | Refused by the public body
    expired | Decorrenza dei termini | No verdict in time
    undeliverable | Emessa, impossibile da recapitare | Issued, and undeliverable
    rejected | Scartata da SdI | Rejected by SdI
    failed | Nessuna traccia del file | No trace of the file
""")

number_is = Wording("""
    delivered | È la stessa vendita: già emessa e consegnata | The same sale: issued and delivered
    undelivered | È la stessa vendita: già emessa, non consegnata
        | The same sale: issued, not delivered
    rejected | È un'altra vendita: questa va rinumerata | Another sale: this one needs a new number
""")

wait = Wording("""
    minute | Entro un minuto | Within a minute
    ten_minutes | Entro 10 minuti | Within 10 minutes
    hour | Entro un'ora | Within an hour
    day | Entro un giorno | Within a day
    five_days | Entro 5 giorni | Within 5 days
    longer | Oltre 5 giorni | Over 5 days
""")

upload_result = Wording("""
    accepted | Accettato | Accepted
    unchanged | Già presente | Already here
    invalid | Non valido | Invalid
    error | Respinto | Turned away
""")

_DOCUMENT_TYPES = {**(DOCUMENT_TYPE.codes or {}), **(SIMPLIFIED_DOCUMENT_TYPE.codes or {})}
_BAD = (State.INVALID, State.REJECTED, State.FAILED, State.REFUSED)
_DOUBTFUL = (State.UNCERTAIN, State.UNDELIVERED, State.UNDELIVERABLE)


def tone(of: State) -> str:
    if of in _BAD or of in _DOUBTFUL:
        return "bad" if of in _BAD else "warn"
    return "plain" if of == State.CANCELLED else "good" if State(of).issued else "busy"


def cause(key: str) -> str:
    """For an attention, or the code of an error."""
    if key in catalogue():
        return say(catalogue()[key].cause).rstrip(".")
    return attention(key) if key in attention else f"{attention('rejected')} ({key})"


def document_type(code: str) -> str:
    return say(_DOCUMENT_TYPES.get(code, _DOCUMENT_TYPES["TD01"]))


def title(summary: Summary) -> str:
    first, *others = summary.documents
    if others:
        return f"{t('Lotto', 'Lot')} {first.number} – {others[-1].number}"
    kind = t("Nota di credito", "Credit note") if first.key.credit_note else t("Fattura", "Invoice")
    return f"{kind} {first.number}"


def days_left(days: int) -> str:
    if days < -1:
        return t(f"Scaduta da {-days} giorni", f"{-days} days late")
    near = {-1: t("Scaduta ieri", "1 day late"), 0: t("Oggi", "Today"), 1: t("Domani", "Tomorrow")}
    return near.get(days) or t(f"{days} giorni", f"{days} days")
