"""The register of every file name ever given out, and the counters behind them."""

from collections.abc import Collection

from sqlalchemy import case, select, text, union_all, update

from gateway.store.core.database import Tx
from gateway.store.core.prepared import Prepared, among
from gateway.store.invoices.tables import STEMS, name_counters
from schemas.file_names import stem

# The row from which a new counter starts, once a backup has been restored.
_ANY_OTHER = "*"

_HOLDERS = Prepared(
    union_all(*(select(c, c.table.c.invoice_id).where(among(c, "stems")) for c in STEMS))
)
_ADVANCE = Prepared(
    text(f"""
        INSERT INTO name_counters AS counter (prefix, last)
        VALUES (:prefix, :more + coalesce(
            (SELECT last FROM name_counters WHERE prefix = '{_ANY_OTHER}' AND last > :floor), :floor
        ))
        ON CONFLICT (prefix) DO UPDATE
        SET last = :more + CASE WHEN counter.last < :floor THEN :floor ELSE counter.last + 1 END
        RETURNING last
    """).columns(name_counters.c.last)
)


def holders(tx: Tx, names: Collection[str]) -> dict[str, int]:
    """The invoice that has each of these names, by stem."""
    return dict(_HOLDERS.rows(tx, stems=list(map(stem, names))))


def advance_counter(tx: Tx, prefix: str, floor: int, steps: int = 1) -> range:
    """The counter's next values, which are at least `floor`. It never goes back."""
    [last] = _ADVANCE.column(tx, prefix=prefix, floor=floor, more=steps - 1)
    return range(last + 1 - steps, last + 1)


def advance_every_counter(tx: Tx, floor: int, by: int) -> None:
    """Counters that are created later also start from the advanced value."""
    advance_counter(tx, _ANY_OTHER, floor)
    last = name_counters.c.last
    tx.execute(update(name_counters).values(last=case((last < floor, floor), else_=last) + by))
