"""Holds what a running gateway shows against the simulator's ledger."""

from hashlib import sha256

from tests.support.servers import eventually


def entries_for(sandbox, content):
    return [each for each in sandbox.ledger() if each["sha256"] == sha256(content).hexdigest()]


def follows_the_ledger(sandbox, id, content):
    """The invoice, once it shows what the simulator did with exactly these bytes."""
    first, *_ = eventually(lambda: entries_for(sandbox, content))
    invoice = sandbox.reaches(id, first["outcome"])
    facts = ("file_name", "sdi_id", "issued")
    assert [invoice[name] for name in facts] == [first[name] for name in facts]
    assert not any(copy["issued"] for copy in entries_for(sandbox, content)[1:])
    return invoice
