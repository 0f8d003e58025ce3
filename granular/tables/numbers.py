"""Numbers as people write them, and which decimal mark a column uses."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from granular.errors import DataError
from granular.model.values import MISSING_MARKERS
from granular.tables.cells import (
    SPACES,
    Chunk,
    Mask,
    Table,
    as_text,
    holds_any,
    is_numeric,
    is_text,
    mask,
    with_swapped,
)
from granular.tables.options import MARK_NAMES, option

_USUAL_MARKERS = pa.array(["?", "NA", "N/A", "n/a", "#N/A", "NULL", "null"], pa.large_string())
_OTHER = {".": ",", ",": "."}
_CURRENCY = re.compile(r"^([-+]?) ?[$€£¥₹] ?| ?[$€£¥₹]$")
_NEGATED = re.compile(r"\((.+)\)|(.+)-")  # as accountants write
_PLAIN = r"[-+]?(?:[0-9]+(?:[{0}][0-9]*)?|[{0}][0-9]+)(?:[eE][-+]?[0-9]{{1,4}})?"
_GROUPED = (
    r"[-+]?[1-9][0-9]{{0,2}}(?:(?:[{1} '’][0-9]{{3}})+|(?:,[0-9]{{2}})+,[0-9]{{3}})(?:[{0}][0-9]*)?"
)
_NUMBER = {
    mark: re.compile(f"{_PLAIN}|{_GROUPED}|[-+]?(?i:inf|infinity)".format(mark, other), re.ASCII)
    for mark, other in _OTHER.items()
}
# Every number with an ASCII digit fits, and few other cells do.
_LIKE_A_NUMBER = r"[^\x00-\x7f\pL]|^[^0-9A-Za-z]*(?:{})[^0-9A-Za-z]*$".format(
    "|".join(f"{_PLAIN}|{_GROUPED}".format(mark, other) for mark, other in _OTHER.items())
)
_MARKED = "[{}][0-9０-９]"


def is_marker(cell: str) -> bool:
    """Whether a cell is one of the usual ways to write a missing number, such as NA."""
    return cell.strip(SPACES).casefold() in MISSING_MARKERS


def read_number(cell: str, mark: str) -> float | None:
    """The value of a cell, given the decimal mark: NaN if missing, None if it is not a number.

    >>> read_number("1.234,5", ","), read_number("($1,200)", "."), read_number("1,5", ".")
    (1234.5, -1200.0, None)
    """
    if is_marker(cell):
        return math.nan
    text = "".join(map(_usual_form, cell)) if not cell.isascii() else cell
    text = text.strip(SPACES)
    if negated := _NEGATED.fullmatch(text):
        text = "-" + (negated[1] or negated[2])
    text = _CURRENCY.sub(r"\1", text, count=1)
    if not _NUMBER[mark].fullmatch(text) or text.count(mark) > 1:
        return None
    return float(re.sub(f"[{_OTHER[mark]} '’]", "", text).replace(mark, "."))


def _usual_form(char: str) -> str:
    """Wide digits, odd spaces and the typographic minus as ASCII; ² is not 2."""
    if char == "−":
        return "-"
    wide = "！" <= char <= "～"
    return unicodedata.normalize("NFKC", char) if wide or char.isspace() else char


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return not is_marker(cell) and any(read_number(cell, mark) is not None for mark in _OTHER)


def may_hold_a_number(column: pa.Array) -> bool:
    """Rules out dates and labels such as `2. No`, which would else be tried one by one."""
    first = column[:1].tolist()
    if first and first[0] and is_number(first[0]):
        return True
    return bool(mask(pc.match_substring_regex(column.unique(), _LIKE_A_NUMBER)).any())


def parse(column: pa.Array, mark: str) -> tuple[NDArray[np.float64], Mask]:
    """`read_number` for a column of text: the values, and which cells are not numbers."""
    words = np.zeros(len(column), bool)
    pointed = column if mark == "." else with_swapped(column, ",", ".")
    if mark == "." or not holds_any(column, "."):
        with suppress(pa.ArrowInvalid):
            if holds_any(column, "?Nn"):
                pointed = pc.if_else(pc.is_in(column, _USUAL_MARKERS), None, pointed)
            pointed[:64].cast(pa.float64())  # a cast is slow to fail, so try a few cells first
            return pointed.cast(pa.float64()).to_numpy(zero_copy_only=False), words
    plain = mask(pc.match_substring_regex(column, f"^ *{_PLAIN.format(mark)} *$"), null=True)
    values = np.empty(len(column))
    trimmed = pc.ascii_trim_whitespace(pointed.filter(plain))
    values[plain] = trimmed.cast(pa.float64()).to_numpy(zero_copy_only=False)
    others = column.filter(~plain).dictionary_encode()
    read = [read_number(cell, mark) for cell in others.dictionary.tolist()]
    codes = others.indices.to_numpy()
    values[~plain] = np.array(read, float)[codes]
    words[~plain] = np.array([value is None for value in read], bool)[codes]
    return values, words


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
            yield from (cell.as_py() for cell in _marked(column))

    for cell in marked_cells():
        fits = [mark for mark in _OTHER if read_number(cell, mark) is not None]
        if len(fits) == 1:
            return fits[0]
    return None


class NumberParser:
    """Reads a table's numbers, keeping to one decimal mark for each column."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self.table, self.decimal = table, decimal
        self._marks: dict[int, str | None] = dict(table.decimals)

    def read(self, chunk: Chunk, position: int) -> tuple[NDArray[np.float64], Mask]:
        """A column's values, and which of its cells are words. A doubtful number is an error."""
        column = chunk.columns[position]
        if pa.types.is_boolean(column.type):
            column = column.cast(pa.int8())
        if is_numeric(column):
            if pa.types.is_decimal(column.type):  # only through text is it the nearest float
                column = column.cast(pa.string())
            floats = column.cast(pa.float64(), safe=False)
            return floats.to_numpy(zero_copy_only=False), np.zeros(len(column), bool)
        column = as_text(column)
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
            marks = {*self._marks_of_the_head} or {"," if dialect.separator == ";" else "."}
        return "," if marks == {","} else "."

    def _find_mark(self, position: int) -> str | None:
        head = self.table.head.columns[position]
        if shown := _shown_mark(head):
            return shown
        if len(_marked(head)) and (assumed := self._assumed_mark(head)):
            return assumed
        column = head
        for chunk in self.table.chunks():
            if shown := _shown_mark(chunk.columns[position]):
                return shown
            column = column if len(_marked(column)) else _marked(chunk.columns[position])[:1]
        return self._assumed_mark(column)

    def _assumed_mark(self, column: pa.Array) -> str | None:
        """The mark for a column whose own cells, such as 1.234, can be read both ways."""
        if len(self._marks_of_the_head) == 1:
            return next(iter(self._marks_of_the_head))
        return "." if self.table.point_is_usual and not len(_marked(column, ",")) else None

    @cached_property
    def _marks_of_the_head(self) -> set[str]:
        """The decimal marks of the columns that hold nothing but numbers."""
        marks = set()
        for column in self.table.head.columns:
            if is_text(column) and holds_any(column, ".,") and may_hold_a_number(column):
                mark = _shown_mark(column)
                if mark and mark not in marks and not parse(column, mark)[1].any():
                    marks.add(mark)
        return marks


def _doubt(cell: str, mark: str | None) -> str:
    if mark:
        return (
            f"{cell!r} does not fit the column's decimal {MARK_NAMES[mark]}; "
            "write all its numbers in one way"
        )
    readings = " or ".join(f"{read_number(cell, mark) or 0:.15g}" for mark in _OTHER)
    return (
        f"{cell!r} could be {readings}; give {option('decimal', '.')} or {option('decimal', ',')}"
    )
