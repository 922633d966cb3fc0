"""Roles, company settings and webhooks."""

from gateway.console.wording.table import Wording

role = Wording("""
    viewer | Lettore | Viewer
    operator | Operatore | Operator
    admin | Amministratore | Admin
""")

role_may = Wording("""
    viewer | Consulta, cerca, scarica ed esporta. | Reads, searches, downloads and exports.
    operator | Inoltre carica, corregge, riprova e annulla.
        | Also uploads, corrects, retries and cancels.
    admin | Inoltre gestisce utenti, aziende, chiavi e webhook.
        | Also manages users, companies, keys and webhooks.
""")

buyer_policy = Wording("""
    businesses | Solo i clienti con partita IVA italiana | Only buyers with an Italian VAT number
    all | Tutti i clienti, anche i privati | Every buyer, consumers too
    none | Nessuno: ci pensa il gestionale | None: the accounting software tells them
""")

delivery = Wording("""
    pending | In attesa | Waiting
    delivered | Consegnato | Delivered
    failed | Fallito | Failed
""")

disabled_because = Wording("""
    by_request | Disattivato | Turned off
    gone | Disattivato: l'indirizzo non esiste più | Turned off: the address is gone
    key_revoked | Disattivato: chiave revocata | Turned off: its key was revoked
""")

secret = Wording("""
    link | Link di accesso | Sign-in link
    key | La nuova chiave | The new key
    rotated_key | La chiave rinnovata | The rotated key
    webhook | Il segreto del webhook | The webhook's secret
    rotated_webhook | Il nuovo segreto del webhook | The webhook's new secret
""")

secret_use = Wording("""
    link | Manda questo link all'utente: vale tre giorni, per scegliere la password.
        | Send the user this link: it lasts three days, and lets them choose a password.
    key | Copia questo testo nel gestionale. | Copy this text into the accounting software.
    rotated_key | Copia questo testo nel gestionale entro 24 ore.
        | Copy this text into the accounting software within 24 hours.
    webhook | Con questo testo chi riceve verifica la firma dei messaggi.
        | With this text, the receiver verifies each message's signature.
    rotated_webhook | Dai questo testo a chi riceve i messaggi entro 24 ore.
        | Give this text to the receiver within 24 hours.
""")
