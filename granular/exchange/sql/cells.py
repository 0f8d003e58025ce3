"""A cell as the value of an input, by the rules of `model.values`."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from granular.exchange.sql.dialects import Dialect
from granular.exchange.sql.steps import Sql, Steps
from granular.model.names import loose_key
from granular.model.statements import CategoricalInput, Input, NumericInput
from granular.model.values import MISSING_MARKERS, cell_values

_BLANK, _UNDECLARED = -1, -2


class Cell(NamedTuple):
    value: Sql  # a number or a category's position, and NULL if it is missing or invalid
    invalid: Sql  # never NULL


def read_cell(steps: Steps, cell: str, declared: Input) -> Cell:
    if isinstance(declared, NumericInput):
        return _number(steps, cell, declared)
    position = steps.column(Sql(_position(steps.dialect, cell, declared)))
    value = steps("CASE WHEN {0} >= 0 THEN {0} END", position)
    return Cell(steps.column(value), steps(f"{{0}} = {_UNDECLARED}", position))


def _number(steps: Steps, cell: str, declared: NumericInput) -> Cell:
    dialect, largest = steps.dialect, sys.float_info.max
    words = {code.strip().lower() for code in declared.missing if isinstance(code, str)}
    markers = ", ".join(map(dialect.text, sorted(words | MISSING_MARKERS)))
    is_marker = f"{cell} IS NULL OR {dialect.folded(dialect.as_text(cell))} IN ({markers})"
    # Other text becomes infinite, and so is invalid along with all that is out of range.
    unreadable = f"CASE WHEN {is_marker} THEN NULL ELSE {dialect.infinity} END"
    number = steps.column(Sql(f"COALESCE({dialect.as_number(cell)}, {unreadable})"))
    codes = declared.number_codes
    uncoded = f"{{0}} NOT IN ({', '.join(map(dialect.number, codes))}) AND " if codes else ""
    limits = [
        f"{{0}} {sign}= {dialect.number(end)}" if abs(end) <= largest else f"{{0}} {sign} {beyond}"
        for sign, end, beyond in (
            (">", declared.low, f"-{dialect.infinity}"),
            ("<", declared.high, dialect.infinity),
        )
    ]
    allowed = " AND ".join(limits)
    value = steps(f"CASE WHEN {uncoded}{allowed} THEN {{0}} END", number)
    invalid = steps(f"COALESCE({uncoded}NOT ({allowed}), 1 = 0)", number)
    return Cell(steps.column(value), invalid)


def _position(dialect: Dialect, cell: str, declared: CategoricalInput) -> str:
    """An exact match, or else the only one but for case and outer spaces, or by numeric value."""
    names = cell_values(declared)
    codes = {name: _BLANK if math.isnan(value) else int(value) for name, value in names.items()}
    fits = Counter(map(loose_key, names))
    text = dialect.as_text(cell)
    alone = {name: loose_key(name) for name in names if fits[loose_key(name)] == 1}
    numbers = [(float(key), name) for name, key in alone.items() if isinstance(key, Decimal)]
    # A longer number, such as an identifier, might share its float with another.
    by_value = [(dialect.number(n), codes[name]) for n, name in numbers if abs(n) < 2**53]
    by_letters = {name.strip().lower(): codes[name] for name in alone}
    found = _look_up(dialect.text_as_number(text), by_value, str(_UNDECLARED))
    loosely = ((dialect.text(name), code) for name, code in by_letters.items())
    found = _look_up(dialect.folded(text), loosely, found)
    exactly = ((dialect.text(name), codes[name]) for name in declared.categories + declared.missing)
    found = _look_up(text, exactly, found)
    absent = " OR ".join(filter(None, [f"{cell} IS NULL", dialect.is_nan(cell)]))
    return f"CASE WHEN {absent} THEN {_BLANK} ELSE {found} END"


def _look_up(key: str, pairs: Iterable[tuple[str, int]], otherwise: str) -> str:
    cases = " ".join(f"WHEN {known} THEN {code}" for known, code in pairs)
    return f"CASE {key} {cases} ELSE {otherwise} END" if cases else otherwise
