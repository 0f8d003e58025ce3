"""What other tools need and degrees do not: a range, and how to turn an output into a number.

An import leaves these in the comment beside a variable, and an export reads them from there.
"""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from granular.model.names import DECIMAL
from granular.model.values import range_text

_RANGE = re.compile(rf"\busual range ({DECIMAL.pattern})\.\.({DECIMAL.pattern})")


class Remark(NamedTuple):
    """
    >>> print(remark := Remark((0, 30), "mom"))
    # usual range 0..30, defuzzifier mom
    >>> Remark.read(str(remark)) == remark
    True
    """

    range: tuple[float, float] | None = None
    defuzzifier: str | None = None
    implication: str | None = None  # None is the minimum

    @classmethod
    def read(cls, comment: str) -> Remark:
        ends = _RANGE.search(comment)
        low, high = map(float, ends.groups()) if ends else (0.0, 0.0)
        method, implication = (
            found[1] if (found := re.search(rf"\b{key} (\w+)(?:,|$)", comment)) else None
            for key in ("defuzzifier", "implication")
        )
        return cls((low, high) if 0 < high - low < math.inf else None, method, implication)

    def __str__(self) -> str:
        parts = [
            self.range and f"usual range {range_text(*self.range)}",
            self.defuzzifier and f"defuzzifier {self.defuzzifier}",
            self.implication and f"implication {self.implication}",
        ]
        return printable(f"# {', '.join(filter(None, parts))}") if any(parts) else ""


def printable(text: str) -> str:
    """Text for a comment, which must stay on its line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
