"""`dataclasses.replace` for the domain's plain frozen values, at a fifth of its cost.

An invoice's way takes some thirty such copies. Type checkers see the original, and check each call.
"""

from typing import TYPE_CHECKING

__all__ = ["replace"]

if TYPE_CHECKING:
    from dataclasses import replace
else:

    def replace(value, /, **changes):
        copy = object.__new__(type(value))
        copy.__dict__.update(value.__dict__, **changes)
        return copy
