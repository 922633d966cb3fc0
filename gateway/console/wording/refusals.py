"""The use cases' refusals, in words for a bookkeeper rather than for a program."""

from decimal import Decimal

from gateway.accounts import passwords
from gateway.console import formats
from gateway.console.wording.table import Wording
from gateway.errors import Refusal
from gateway.invoices.bulk import MOST_AT_ONCE
from gateway.views import Json
from schemas.editing.entry import italian_day
from schemas.summary import Party

_REFUSALS = Wording(f"""
    not_found | Questa pagina non esiste, o non riguarda le tue aziende.
        | This page does not exist, or is not about your companies.
    wrong_role | Il tuo ruolo non lo consente. | Your role does not allow this.
    not_yours | Serve l'accesso a tutte le aziende. | This takes access to all companies.
    stale_form | La pagina era scaduta, e non è cambiato nulla. Ricaricala e riprova.
        | The page had expired, and nothing was changed. Reload it and try again.
    unavailable | Varco non riesce a usare il suo archivio. Riprova tra poco.
        | Varco cannot use its database. Try again shortly.
    busy | Varco è occupato con altri file grandi. Riprova tra poco.
        | Varco is busy with other large files. Try again shortly.
    fault | Qualcosa è andato storto. Se succede ancora, avvisa l'amministratore.
        | Something went wrong. If it happens again, tell your administrator.
    too_large | Il file è troppo grande. SdI accetta fatture fino a 5 MB.
        | The file is too large. SdI takes invoices of up to 5 MB.
    bad_request | La richiesta non è valida. | The request is not valid.
    bad_text | Un testo è troppo lungo o contiene caratteri di controllo.
        | A text is too long, or has control codes.
    bad_date | Scrivi le date come 31/12/2026. | Write dates like 31/12/2026.
    bad_attachment | L'allegato è danneggiato. | The attachment is damaged.
    bad_archive | Lo zip è vuoto, danneggiato o protetto da password.
        | The zip is empty, damaged or locked with a password.
    batch_too_large | Troppi file, o troppo grandi: non ne è stato preso nessuno. Dividili in più
        caricamenti. | Too many files, or too large: none was taken. Split them into several
        uploads.
    internal_server_error | Varco non è riuscito a salvarlo. Caricalo di nuovo.
        | Varco could not store it. Upload it again.
    purged | Riguardava una fattura che è stata eliminata.
        | It concerned an invoice that has been purged.
    no_file | Scegli un file. | Choose a file.
    wrong_password | Nome utente o password errati. | The login or the password is wrong.
    throttled | Troppi tentativi. Riprova tra 15 minuti. | Too many tries. Try again in 15 minutes.
    weak_password | Scegli una password di almeno {passwords.SHORTEST} caratteri vari, diversa dal
        nome utente. | Choose a password of at least {passwords.SHORTEST} varied characters that is
        not the login.
    passwords_differ | Le due password non coincidono. | The two passwords differ.
    dead_link | Il link è scaduto o è già stato usato. Chiedine uno nuovo.
        | The link has expired or has been used. Ask for a new one.
    bad_login | Il nome utente è un indirizzo e-mail, o un nome di lettere e cifre senza spazi.
        | A login is an e-mail address, or a name of letters and digits with no spaces.
    user_exists | Questo nome utente è già in uso. | This login is taken.
    own_account | Il tuo account può cambiarlo solo un altro amministratore.
        | Only another admin can change your own account.
    no_company | Scegli almeno un'azienda. | Choose at least one company.
    bad_vat_number | La partita IVA non è valida. | The VAT number is not valid.
    bad_name | Il nome manca o è troppo lungo. | The name is missing or too long.
    company_exists | L'azienda è già registrata. | The company is registered already.
    unknown_channel | Indica uno dei canali configurati. | Name one of the configured channels.
    bad_prefix | Il prefisso è un paese e un codice fiscale: IT01234560017.
        | A prefix is a country and a tax code: IT01234560017.
    bad_csv | Serve un file CSV integro, fino a 2 MB, con le colonne "Partita IVA" e
        "Denominazione". | It takes a sound CSV file of up to 2 MB, with the columns "Partita IVA"
        and "Denominazione".
    bad_url | L'indirizzo non è valido. Scrivilo come https://example.com/varco.
        | The address is not valid. Write it like https://example.com/varco.
    address_not_allowed | L'indirizzo è in una rete privata che webhook_networks non ammette.
        | The address is on a private network that webhook_networks does not allow.
    too_many_webhooks | Hai troppi webhook. Eliminane uno. | You have too many webhooks. Remove one.
    nothing_chosen | Nessuna delle fatture scelte ammette questa azione.
        | None of the chosen invoices allows this action.
    too_many | Scegli al massimo {MOST_AT_ONCE} fatture per volta.
        | Choose at most {MOST_AT_ONCE} invoices at a time.
    reason_required | Scrivi il motivo: resterà nella cronologia. | Say why, for the history.
    outcome_required | Scegli l'esito che mostra il portale. | Choose what the portal shows.
    empty_note | La nota è vuota. | The note is empty.
    changed | Nel frattempo la fattura è cambiata, quindi non è stato fatto nulla. Riaprila per
        vedere com'è ora. | The invoice has changed in the meantime, so nothing was done. Open it
        again to see how it stands.
    wrong_state | Lo stato attuale della fattura non lo consente.
        | The invoice's present state does not allow this.
    too_early | SdI potrebbe ancora emetterla. Potrai registrare questo esito dal {{allowed_at}}.
        | SdI may still issue it. You can record this outcome from {{allowed_at}}.
    still_invalid | Il file non supera ancora i controlli. | The file still fails the checks.
    not_overridable | Si può scavalcare solo una regola sul contenuto.
        | Only a content rule can be overruled.
    not_editable | Questo file non si può modificare qui. Carica un file corretto.
        | This file cannot be edited here. Upload a corrected file.
    same_file | La fattura ha già questo file. | The invoice already has this file.
    other_company | Il file è di un'altra azienda. Annulla questa fattura e carica il file come
        nuovo. | The file is another company's. Cancel this invoice, and upload the file as new.
    company_not_allowed | La fattura è di {{company}}, che non è tra le tue aziende.
        | The invoice is issued by {{company}}, which is not one of your companies.
    partly_refused | Una parte del lotto resta valida. Carica i documenti rifiutati come nuova
        fattura. | Part of this lot stands. Upload the refused documents as a new invoice.
    file_in_use | Questo file è già un'altra fattura. | This file is already another invoice.
    number_in_use | Un'altra fattura ha già questo numero. | Another invoice has this number.
    both_sales | Quella è: {{existing}}. Questa è: {{posted}}.
        | That one is: {{existing}}. This one is: {{posted}}.
    cancelled | È la stessa vendita di una fattura annullata. Per emetterla, apri quella e scegli
        Riprova. | It is the same sale as a cancelled invoice. To issue it, open that one and retry.
    renumbered | È la stessa vendita di una fattura che ora ha il numero {{number}}.
        | It is the same sale as an invoice that is now number {{number}}.
    file_missing | Questa vendita è già emessa, e a Varco manca il file. Se è proprio questo, apri
        la fattura e caricalo lì. | This sale is issued already, and Varco lacks its file. If this
        is that very file, open the invoice and upload it there.
    other_file | Secondo le ricevute di SdI, non è questo il file emesso.
        | SdI's receipts say that this is not the file that was issued.
    never_issued | SdI non può aver emesso questo file: non è una fattura valida.
        | SdI cannot have issued this file: it is not a valid invoice.
    public_receipt | La ricevuta riguarda una fattura a un ente pubblico, e questa non lo è.
        | The receipt is about an invoice to a public body, and this is not one.
    documents_dropped | Il nuovo file non contiene più: {{numbers}}.
        | The new file leaves out: {{numbers}}.
    number_changed | SdI potrebbe aver visto questa vendita con il numero {{numbers}}: con un altro
        numero o anno rischi di fatturarla due volte. | SdI may have seen this sale as number
        {{numbers}}: under another number or year it could be billed twice.
    not_a_receipt | Il file non è una ricevuta di SdI. | The file is not a receipt from SdI.
    other_receipt | La ricevuta riguarda un altro invio: {{file_name}}.
        | The receipt is about another send: {{file_name}}.
    same_sale | La ricevuta è di un altro file. Se è la stessa vendita, spunta la casella e caricala
        di nuovo. | The receipt is for another file. If that is the same sale, tick the box and
        upload it again.
""")


def explain(refusal: Refusal) -> str:
    if refusal.code not in _REFUSALS:
        return str(refusal)
    facts = dict(refusal.facts)
    if "allowed_at" in facts:
        facts["allowed_at"] = formats.moment(facts["allowed_at"])
    if "numbers" in facts:
        facts["numbers"] = ", ".join(facts["numbers"][:10])
    words = _REFUSALS(refusal.code).format_map(facts)
    if "existing" in facts:
        both = {side: _sale(facts[side]) for side in ("existing", "posted")}
        words += f" {_REFUSALS('both_sales').format_map(both)}"
    return words


def explain_problem(problem: Json) -> str:
    """A refusal as a batch keeps it."""
    facts = dict(problem)
    return explain(Refusal(facts.pop("code"), facts.pop("detail"), **facts))


def _sale(sale: Json) -> str:
    party = formats.party(Party(**sale["counterparty"]))
    total = sale["total"] and formats.money(Decimal(sale["total"]), sale["currency"])
    parts = sale["number"], italian_day(sale["date"]), party, total, sale["reference"]
    return ", ".join(filter(None, parts))
