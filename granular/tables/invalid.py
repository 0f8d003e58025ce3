"""An account of the cells that the rules' inputs do not allow, so that one run names them all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from granular.model.model import Model
from granular.model.names import NameIndex, count
from granular.model.statements import Input
from granular.model.values import InvalidValue, finite_range, reader_for

MOST_ROWS = 5
_MOST_CAUSES = 8  # of a column


class InvalidCells:
    """Takes a table whole or a chunk at a time. Its memory does not grow with the rows."""

    def __init__(self, *models: Model) -> None:
        self._inputs: dict[str, set[Input]] = {}
        for model in models:
            for name, declared in model.used_inputs.items():
                self._inputs.setdefault(name, set()).add(declared)
        self.counts = Counter[str]()  # by column
        self._causes: dict[str, Counter[str]] = {}
        self._first_rows: dict[tuple[str, str], list[int]] = {}

    def add(self, frame: pd.DataFrame) -> None:
        columns = NameIndex(frame.columns)
        for name, inputs in self._inputs.items():
            if (column := columns.find(name)) is not None:
                self._add_column(column, frame[column], inputs)

    def _add_column(self, column: str, cells: pd.Series[Any], inputs: set[Input]) -> None:
        if cells.dtype.kind == "f":  # only a number outside a range needs a closer look
            values, ranges = cells.to_numpy(), map(finite_range, inputs)
            outside = np.any([(values < low) | (values > high) for low, high in ranges], axis=0)
            if not outside.any():
                return
            cells = cells[outside]
        codes, distinct = cells.array.factorize()
        repeats = np.bincount(codes[codes >= 0]).tolist()
        readers = list(map(reader_for, inputs))
        for code, cell in enumerate(distinct.tolist()):
            try:
                for reader in readers:
                    reader(cell)
            except InvalidValue as error:
                self.counts[column] += repeats[code]
                causes = self._causes.setdefault(column, Counter())
                if error.cause in causes or len(causes) < _MOST_CAUSES:
                    causes[error.cause] += repeats[code]
                    rows = self._first_rows.setdefault((column, error.cause), [])
                    rows += cells.index[codes == code][: MOST_ROWS - len(rows)].tolist()

    def lines(self) -> Iterable[str]:
        """Each wrong value with its place, a column after another."""
        for column, causes in self._causes.items():
            for cause, total in causes.items():
                rows = rows_text(self._first_rows[column, cause], total)
                yield f"{rows}, column {column!r}: {cause}"
            if others := self.counts[column] - causes.total():
                yield f"and {count(others, 'more cell')} in column {column!r}"


def rows_text(first: Sequence[int], total: int) -> str:
    """The first of `total` rows, in a sentence.

    >>> rows_text([3], 1), rows_text([3, 8], 2), rows_text([3, 8], 5)
    ('row 3', 'rows 3 and 8', 'rows 3, 8 and 3 more')
    """
    *others, last = [*map(str, first), *[f"{total - len(first):,} more"] * (total > len(first))]
    return f"rows {', '.join(others)} and {last}" if others else f"row {last}"
