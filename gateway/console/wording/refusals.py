"""The use cases' refusals, in words for a bookkeeper rather than for a program."""

from decimal import Decimal

from gateway.accounts import passwords
from gateway.console import formats
from gateway.console.translation import Labels, lazy
from gateway.errors import Refusal
from gateway.invoices.bulk import MOST_AT_ONCE
from gateway.replies import Json
from schemas.editing.entry import italian_day
from schemas.summary import Party

_REFUSALS = Labels(
    not_found=lazy("This page does not exist, or is not about your companies."),
    wrong_role=lazy("Your role does not allow this."),
    not_yours=lazy("This takes access to all companies."),
    stale_form=lazy("The page had expired, and nothing was changed. Reload it and try again."),
    unavailable=lazy("Varco cannot use its database. Try again shortly."),
    busy=lazy("Varco is busy with other large files. Try again shortly."),
    fault=lazy("Something went wrong. If it happens again, tell your administrator."),
    too_large=lazy("The file is too large. SdI takes invoices of up to 5 MB."),
    bad_request=lazy("The request is not valid."),
    bad_text=lazy("A text is too long, or has control codes."),
    bad_date=lazy("Write dates like 31/12/2026."),
    bad_attachment=lazy("The attachment is damaged."),
    bad_archive=lazy("The zip is empty, damaged or locked with a password."),
    batch_too_large=lazy(
        "Too many files, or too large: none was taken. Split them into several uploads."
    ),
    internal_server_error=lazy("Varco could not store it. Upload it again."),
    purged=lazy("It concerned an invoice that has been purged."),
    no_file=lazy("Choose a file."),
    wrong_password=lazy("The login or the password is wrong."),
    throttled=lazy("Too many tries. Try again in 15 minutes."),
    weak_password=lazy(
        "Choose a password of at least %(shortest)s varied characters that is not the login."
    ),
    passwords_differ=lazy("The two passwords differ."),
    dead_link=lazy("The link has expired or has been used. Ask for a new one."),
    bad_login=lazy("A login is an e-mail address, or a name of letters and digits with no spaces."),
    user_exists=lazy("This login is taken."),
    own_account=lazy("Only another admin can change your own account."),
    no_company=lazy("Choose at least one company."),
    bad_vat_number=lazy("The VAT number is not valid."),
    bad_name=lazy("The name is missing or too long."),
    company_exists=lazy("The company is registered already."),
    unknown_channel=lazy("Name one of the configured channels."),
    bad_prefix=lazy("A prefix is a country and a tax code: IT01234560017."),
    bad_csv=lazy(
        'It takes a sound CSV file of up to 2 MB, with the columns "Partita IVA" and '
        '"Denominazione".'
    ),
    bad_url=lazy("The address is not valid. Write it like https://example.com/varco."),
    address_not_allowed=lazy(
        "The address is on a private network that webhook_networks does not allow."
    ),
    too_many_webhooks=lazy("You have too many webhooks. Remove one."),
    nothing_chosen=lazy("None of the chosen invoices allows this action."),
    too_many=lazy("Choose at most %(most)s invoices at a time."),
    reason_required=lazy("Say why, for the history."),
    outcome_required=lazy("Choose what the portal shows."),
    empty_note=lazy("The note is empty."),
    changed=lazy(
        "The invoice has changed in the meantime, so nothing was done. Open it again to see how it "
        "stands."
    ),
    wrong_state=lazy("The invoice's present state does not allow this."),
    too_early=lazy("SdI may still issue it. You can record this outcome from %(allowed_at)s."),
    still_invalid=lazy("The file still fails the checks."),
    not_overridable=lazy("Only a content rule can be overruled."),
    not_editable=lazy("This file cannot be edited here. Upload a corrected file."),
    same_file=lazy("The invoice already has this file."),
    other_company=lazy(
        "The file is another company's. Cancel this invoice, and upload the file as new."
    ),
    company_not_allowed=lazy(
        "The invoice is issued by %(company)s, which is not one of your companies."
    ),
    partly_refused=lazy("Part of this lot stands. Upload the refused documents as a new invoice."),
    file_in_use=lazy("This file is already another invoice."),
    number_in_use=lazy("Another invoice has this number."),
    both_sales=lazy("That one is: %(existing)s. This one is: %(posted)s."),
    cancelled=lazy(
        "It is the same sale as a cancelled invoice. To issue it, open that one and retry."
    ),
    renumbered=lazy("It is the same sale as an invoice that is now number %(number)s."),
    file_missing=lazy(
        "This sale is issued already, and Varco lacks its file. If this is that very file, open "
        "the invoice and upload it there."
    ),
    other_file=lazy("SdI's receipts say that this is not the file that was issued."),
    never_issued=lazy("SdI cannot have issued this file: it is not a valid invoice."),
    public_receipt=lazy("The receipt is about an invoice to a public body, and this is not one."),
    documents_dropped=lazy("The new file leaves out: %(numbers)s."),
    number_changed=lazy(
        "SdI may have seen this sale as number %(numbers)s: under another number or year it could "
        "be billed twice."
    ),
    not_a_receipt=lazy("The file is not a receipt from SdI."),
    other_receipt=lazy("The receipt is about another send: %(file_name)s."),
    same_sale=lazy(
        "The receipt is for another file. If that is the same sale, tick the box and upload it "
        "again."
    ),
)


def explain(refusal: Refusal) -> str:
    if refusal.code not in _REFUSALS:
        return str(refusal)
    facts = {"shortest": passwords.SHORTEST, "most": MOST_AT_ONCE, **refusal.facts}
    if "allowed_at" in facts:
        facts["allowed_at"] = formats.moment(facts["allowed_at"])
    if "numbers" in facts:
        facts["numbers"] = ", ".join(facts["numbers"][:10])
    words = _REFUSALS[refusal.code](**facts)
    if "existing" in facts:
        both = {side: _sale(facts[side]) for side in ("existing", "posted")}
        words += f" {_REFUSALS['both_sales'](**both)}"
    return words


def explain_problem(problem: Json) -> str:
    """Explains a refusal that a batch has stored as JSON."""
    facts = dict(problem)
    return explain(Refusal(facts.pop("code"), facts.pop("detail"), **facts))


def _sale(sale: Json) -> str:
    party = formats.party(Party(**sale["counterparty"]))
    total = sale["total"] and formats.money(Decimal(sale["total"]), sale["currency"])
    parts = sale["number"], italian_day(sale["date"]), party, total, sale["reference"]
    return ", ".join(filter(None, parts))
