"""`replace` for the domain's values, which are msgspec structs.

Type checkers are shown the one from `dataclasses`, since only there do they check each field.
"""

from typing import TYPE_CHECKING

__all__ = ["replace"]

if TYPE_CHECKING:
    from dataclasses import replace
else:
    from msgspec.structs import replace
