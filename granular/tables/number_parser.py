"""A column of cells as numbers, and which decimal mark it uses."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from granular.arrays import Mask
from granular.errors import DataError
from granular.model.number_spellings import (
    GROUPED,
    OTHER_MARK,
    PLAIN,
    is_number,
    possible_marks,
    read_number,
)
from granular.model.percentages import SAMPLE, check_scale
from granular.model.values import is_marker
from granular.tables import text_kernels
from granular.tables.cell_codes import cell_codes
from granular.tables.cells import (
    Chunk,
    Table,
    as_text,
    holds_any,
    is_numeric,
    is_text,
    mask,
    pieces_of,
    with_swapped,
)
from granular.tables.float32 import as_printed
from granular.tables.read_options import MARK_NAMES, option
from granular.tables.text_volume import volume

_LONG = 2**12  # cells, from which it pays to read each distinct one only once
_USUAL_MARKERS = pa.array(["?", "NA", "N/A", "n/a", "#N/A", "NULL", "null"], pa.large_string())
# Every number with an ASCII digit fits, and few other cells do.
_LIKE_A_NUMBER = r"[^\x00-\x7f\pL]|^[^0-9A-Za-z]*(?:{})[^0-9A-Za-z]*$".format(
    "|".join(f"{PLAIN}|{GROUPED}".format(mark, other) for mark, other in OTHER_MARK.items())
)
_MARKED = "[{}][0-9０-９]"
_DOUBTFUL = "^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_LIST = r"^\s*(1?[1-9]|[12]0)(,(1?[1-9]|[12]0))?\s*$"  # of answers to a question, such as 1,3


def may_hold_a_number(column: pa.Array) -> bool:
    """Rules out dates and labels such as `2. No`, which would else be tried one by one."""
    first = column[:1].to_pylist()
    if first and first[0] and is_number(first[0]):
        return True
    return bool(mask(pc.match_substring_regex(_distinct(column), _LIKE_A_NUMBER)).any())


def _distinct(column: pa.Array) -> pa.Array:
    cells = set[str | None]()
    for piece in pieces_of(column):
        is_compiled = piece.type == pa.large_string() and volume.repays_compiling
        if not (is_compiled and (found := text_kernels.encoded(piece))):
            return column.unique()
        cells.update(found[0])
    return pa.array(cells, column.type)


def parse(column: pa.Array, mark: str) -> tuple[NDArray[np.float64], Mask]:
    """`read_number` for a column of text: the values, and which cells are not numbers."""
    words = np.zeros(len(column), bool)
    pointed = column if mark == "." else with_swapped(column, ",", ".")
    if mark == "." or not holds_any(column, "."):
        with suppress(pa.ArrowInvalid):
            if holds_any(column, "?Nn"):
                pointed = pc.if_else(pc.is_in(column, _USUAL_MARKERS), None, pointed)
            return _cast(pointed), words
    if len(column) > _LONG and len(column[:_LONG].unique()) < _LONG // 8:
        distinct, rows = cell_codes(column)
        if len(distinct) <= _LONG:
            values, words = parse(pa.array(distinct, pa.large_string()), mark)
            return values[rows], words[rows]
    plain = mask(pc.match_substring_regex(column, f"^ *{PLAIN.format(mark)} *$"), null=True)
    values = np.empty(len(column))
    trimmed = pc.ascii_trim_whitespace(pointed.filter(plain))
    values[plain] = trimmed.cast(pa.float64()).to_numpy(zero_copy_only=False)
    others = column.filter(~plain).dictionary_encode()
    read = [math.nan if is_marker(c) else read_number(c, mark) for c in others.dictionary.tolist()]
    codes = others.indices.to_numpy()
    values[~plain] = np.array(read, float)[codes]
    words[~plain] = np.array([value is None for value in read], bool)[codes]
    return values, words


def _cast(column: pa.Array) -> NDArray[np.float64]:
    if volume.repays_compiling and (found := text_kernels.short_decimals(column)):
        return found.values
    column[:64].cast(pa.float64())  # a cast is slow to fail, so try a few cells first
    return np.asarray(column.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _marked(column: pa.Array, marks: str = ".,") -> pa.Array:
    """The distinct cells that have one of the marks beside a digit, in the order of the file."""
    if not is_text(column) or not holds_any(column, marks):
        return pa.array([], pa.large_string())
    return column.filter(mask(pc.match_substring_regex(column, _MARKED.format(marks)))).unique()


def _shown_mark(column: pa.Array) -> str | None:
    """The decimal mark of the first cell that can be read in only one way."""

    def marked_cells() -> Iterator[str]:
        if is_text(column):  # the first few nearly always tell, and need no search of the rest
            yield from filter(
                re.compile(_MARKED.format(".,")).search, column[:8].drop_null().tolist()
            )
            rest = _marked(column)
            doubtful = mask(pc.match_substring_regex(rest, _DOUBTFUL))
            yield from (cell.as_py() for cell in rest.filter(~doubtful))

    for cell in marked_cells():
        if len(fits := possible_marks(cell)) == 1:
            return fits[0]
    return None


class NumberParser:
    """Reads a table's numbers, keeping to one decimal mark for each column.

    `declared` has the columns that rules read as numbers, each with its `threshold_size`, and
    `inferred` those that are read as whatever they hold.
    """

    def __init__(
        self,
        table: Table,
        decimal: str | None,
        declared: Mapping[int, float | None] | None = None,
        inferred: Collection[int] = (),
    ) -> None:
        self.table, self.decimal = table, decimal
        self._declared, self._inferred = declared or {}, inferred
        self._marks: dict[int, str | None] = dict(table.decimals)
        for position, size in self._declared.items():
            stored = position in table.percentages
            if size is not None and (stored or self.has_percent_signs(position)):
                values, _ = self.read(table.head.slice(0, SAMPLE), position)
                check_scale(table.names[position], values.tolist(), size, stored)

    def has_percent_signs(self, position: int) -> bool:
        column = self.table.head.columns[position]
        return is_text(column) and holds_any(column, "%")

    def plain_numbers(self, column: pa.Array, position: int) -> text_kernels.Decimals | None:
        """A long file's column in one pass, if it has nothing but decimals with a point."""
        is_compiled = column.type == pa.large_string() and volume.repays_compiling
        found = text_kernels.short_decimals(column) if is_compiled else None
        return None if found and found.has_point and self.mark(position) != "." else found

    def read(self, chunk: Chunk, position: int) -> tuple[NDArray[np.float64], Mask]:
        """A column's values, and which of its cells are words. A doubtful number is an error."""
        column = chunk.columns[position]
        if pa.types.is_boolean(column.type):
            column = column.cast(pa.int8())
        if is_numeric(column):
            if pa.types.is_decimal(column.type):  # only through text is it the nearest float
                column = column.cast(pa.string())
            if not pa.types.is_floating(column.type):
                column = column.cast(pa.float64(), safe=False)
            return as_printed(column.to_numpy(zero_copy_only=False)), np.zeros(len(column), bool)
        column = as_text(column)
        if position in self.table.percentages and holds_any(column, "%"):
            row = int(chunk.rows[mask(pc.match_substring(column, "%")).argmax()])
            cause = "this percentage is text, among others that are numbers; type it again"
            raise DataError(cause, row, self.table.names[position])
        if plain := self.plain_numbers(column, position):
            return plain.values, np.zeros(len(column), bool)
        marked = holds_any(column, ".,，．")
        mark = self.mark(position) if marked else "."
        values, words = parse(column, mark or ".")
        if mark and not words.any():
            return values, words
        for cell in _marked(column.filter(words) if mark else column).tolist():
            if is_number(cell):
                row = int(chunk.rows[pc.index(column, cell).as_py()])
                raise DataError(_doubt(cell, mark), row, self.table.names[position])
        return values, words

    def mark(self, position: int) -> str | None:
        """A column's decimal mark, or None if nothing in the table settles it."""
        if position not in self._marks:
            self._marks[position] = self.decimal or self._find_mark(position)
        return self._marks[position]

    def table_mark(self, numeric: Iterable[int]) -> str:
        """The decimal mark of whoever saved the table, judged first by the `numeric` columns."""
        head, dialect = self.table.head.columns, self.table.dialect
        marks: set[str | None] = {self.decimal} if self.decimal else set()
        marks = marks or {self.mark(n) for n in numeric if len(_marked(head[n][:200]))}
        if not marks and dialect and dialect.separator != ",":
            marks = {*self._shown_marks(range(len(head)))} or {
                "," if dialect.separator == ";" else "."
            }
        return "," if marks == {","} else "."

    def _find_mark(self, position: int) -> str | None:
        """A column's own cells come first."""
        head = self.table.head.columns[position]
        if shown := _shown_mark(head):
            return shown
        if self.table.point_is_usual and len(_marked(head, ".")) and not holds_any(head, ","):
            return "."  # spares a pass over the file; a later 0,5 is refused
        has_commas = False
        for chunk in self.table.chunks():
            if shown := _shown_mark(chunk.columns[position]):
                return shown
            has_commas = has_commas or bool(len(_marked(chunk.columns[position], ",")))
        if self.table.point_is_usual:
            return "." if not has_commas or self._other_marks == {"."} else None
        return next(iter(self._other_marks)) if len(self._other_marks) == 1 else None

    @cached_property
    def _other_marks(self) -> set[str]:
        """Evidence for a column of cells such as 1,234, which would else be refused."""
        return self._shown_marks({*self._declared, *self._inferred})

    def _shown_marks(self, positions: Iterable[int]) -> set[str]:
        """The decimal marks of the columns that hold nothing but numbers, and cannot be lists."""
        marks = set()
        for position in positions:
            column = self.table.head.columns[position]
            if not (len(marked := _marked(column)) and may_hold_a_number(column)):
                continue
            may_be_list = mask(pc.match_substring_regex(marked, _LIST)).all()
            mark = None if may_be_list and position not in self._declared else _shown_mark(column)
            if mark and mark not in marks and not parse(column, mark)[1].any():
                marks.add(mark)
        return marks


def _doubt(cell: str, mark: str | None) -> str:
    if mark:
        return (
            f"{cell!r} does not fit the column's decimal {MARK_NAMES[mark]}; "
            "write all its numbers in one way"
        )
    readings = " or ".join(f"{read_number(cell, mark) or 0:.15g}" for mark in OTHER_MARK)
    return (
        f"{cell!r} could be {readings}; give {option('decimal', '.')} or {option('decimal', ',')}"
    )
