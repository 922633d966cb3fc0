"""An exception as text that is safe to log or store."""

from traceback import format_tb

from gateway.store.core.database import Unavailable, UnusableDatabase

# Any other message may quote the value that caused it: a line of an invoice, or a password.
_QUOTABLE = (Unavailable, UnusableDatabase, ImportError, NameError, RecursionError)


def headline(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    return f"{name}: {error}" if isinstance(error, _QUOTABLE) else name


def trace(error: BaseException) -> str:
    """Where it was raised, and where each of its causes was, the first cause first."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return "\nwhich led to\n".join(
        "".join(format_tb(each.__traceback__)) + headline(each) for each in reversed(chain)
    )
