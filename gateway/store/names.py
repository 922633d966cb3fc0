"""The register of every file name ever given out, and the counters behind them."""

from collections.abc import Collection

from sqlalchemy import bindparam, select, text, update

from gateway.store.database import Tx
from gateway.store.tables.invoices import file_names, name_counters
from schemas.file_names import stem

_HOLDERS = select(file_names.c.stem, file_names.c.invoice_id).where(
    file_names.c.stem.in_(bindparam("stems", expanding=True))
)
_ADVANCE = text("""
    INSERT INTO name_counters (prefix, last) VALUES (:prefix, :floor)
    ON CONFLICT (prefix) DO UPDATE
    SET last = CASE WHEN name_counters.last < :floor THEN :floor ELSE name_counters.last + 1 END
    RETURNING last
""")


def holders(tx: Tx, names: Collection[str]) -> dict[str, int]:
    """The invoice that has each of these names, by stem."""
    return dict(tx.execute(_HOLDERS, {"stems": list(map(stem, names))}).all())


def advance_counter(tx: Tx, prefix: str, floor: int) -> int:
    """The counter's next value, which is at least `floor`. It never goes back."""
    return int(tx.execute(_ADVANCE, {"prefix": prefix, "floor": floor}).scalar_one())


def advance_every_counter(tx: Tx, by: int) -> None:
    tx.execute(update(name_counters).values(last=name_counters.c.last + by))
