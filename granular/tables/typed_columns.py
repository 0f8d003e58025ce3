"""Cells to typed columns: numbers or categories, as declared or as the cells suggest."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from granular.arrays import Mask
from granular.errors import DataError
from granular.model.names import NameIndex, tidy
from granular.model.number_spellings import CURRENCIES
from granular.model.values import is_marker
from granular.tables.cell_codes import cell_codes
from granular.tables.cells import (
    Chunk,
    as_text,
    first_bytes,
    holds_any,
    is_blank,
    is_numeric,
    is_text,
    is_tidy,
    mask,
    pieces_of,
    text_offsets,
)
from granular.tables.invalid_cells import MOST_ROWS
from granular.tables.number_parser import NumberParser, may_hold_a_number, parse
from granular.tables.read_options import option

type TypedColumn = "NDArray[Any] | pd.api.extensions.ExtensionArray"

_IN_CACHE = 2**14  # numbers
_FEW_NUMBERS = 20  # as many as a scale or a list of codes commonly has

_FRACTION = re.compile(r"\s*-?[0-9]+[.,][0-9]+\s*", re.ASCII)
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid|identifier|key)$|^id[\W_]|^(column|unnamed:) \d+$)|[a-z]I[Dd]$"
)


def is_named_as_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.search(name))


def number_column(reader: NumberParser, chunk: Chunk, position: int) -> TypedColumn:
    """Floats. Words stay among them for the rules to judge, as some may be codes for missing."""
    values, words = reader.read(chunk, position)
    if not words.any():
        return values
    mixed = values.astype(object)
    mixed[words] = [tidy(word) for word in as_text(chunk.columns[position]).filter(words).tolist()]
    return mixed


def without_codes(column: pa.Array, codes: Collection[str]) -> pa.Array:
    """The column with an empty cell in place of each code."""
    if not codes:
        return column
    index, texts = NameIndex(codes), as_text(column)
    found = [text for text in texts.unique().drop_null().tolist() if index.matches(tidy(text))]
    return pc.if_else(pc.is_in(texts, pa.array(found, texts.type)), None, column)


def category_column(column: pa.Array, declared: Collection[str] | None) -> pd.Categorical:
    """Trimmed text. Markers such as NA are missing, if the values are `declared` and lack them."""
    distinct, rows = cell_codes(column)
    texts = [tidy(cell or "") or None for cell in distinct]
    if declared is not None:
        known = NameIndex(declared)
        texts = [None if t and is_marker(t) and not known.matches(t) else t for t in texts]
    codes, values = pd.factorize(np.array(texts, object))
    codes = codes.astype(np.int8 if len(values) < 127 else np.int32)  # as pandas will hold them
    is_same = codes.dtype == np.int8 and rows.itemsize == 1 and len(values) == len(codes)
    cells = rows.view(np.int8) if is_same else codes.take(rows)
    return pd.Categorical.from_codes(cells, pd.Index(values, dtype="str"), validate=False)


def text_column(column: pa.Array, declared: Collection[str] | None = None) -> TypedColumn:
    """Text in pandas's own type for it. Before pandas 3, a cast to `str` spells out NaN."""
    kind: Any = pd.api.types.pandas_dtype("str")
    is_arrow = getattr(kind, "storage", None) == "pyarrow" and column.type == pa.large_string()
    if is_arrow and declared is None and all(map(is_tidy, pieces_of(column))):
        uncopied: TypedColumn = kind.__from_arrow__(column)
        return uncopied
    cells = category_column(column, declared)
    texts: TypedColumn = cells.categories.array.take(cells.codes, allow_fill=True)
    return texts


def inferred_column(
    reader: NumberParser, chunk: Chunk, position: int, way_out: Callable[[str, str], str]
) -> TypedColumn:
    """Numbers, dates or text. A few words among numbers are an error, not a change of type.

    That error offers what `way_out` makes of the column's name and the word.
    """
    column, name = chunk.columns[position], reader.table.names[position]
    kind = reader.table.kinds.get(position)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        dates: TypedColumn = column.to_pandas(date_as_object=False).array
        return dates
    if pa.types.is_integer(column.type) and kind is None and not column.null_count:
        return np.array(column)
    plain = reader.plain_numbers(column, position) if kind is None else None
    if plain and not plain.has_leading_zero:
        is_whole = not (plain.has_point or plain.has_blank)
        return _whole_in_place(plain.values) if is_whole else _whole_if_possible(plain.values)
    if kind in ("category", "date") or not (kind or may_be_numbers(column)):
        return text_column(column)
    try:
        values, words = reader.read(chunk, position)
    except DataError:
        if kind is None and is_named_as_identifier(name):
            return text_column(column)
        raise
    if not words.any():
        return _whole_if_possible(values)
    column = as_text(column)
    if kind is None and (is_named_as_identifier(name) or not _are_strays(column, values, words)):
        return text_column(column)
    first = int(words.argmax())
    remedy = f"correct it, or {way_out(name, tidy(column[first].as_py()[:60]))}"
    if np.isnan(values[:first]).all():
        units = f"if the row holds units or more names, delete it or give {option('header')}"
        remedy = f"{units}; else {remedy}"
    cause = f"{column[first].as_py()[:60]!r} is not a number, unlike the rest of its column"
    raise DataError(
        f"{cause}{_other_words(chunk, position, words)}; {remedy}", int(chunk.rows[first]), name
    )


def _whole_in_place(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """A part at a time, since NumPy would else copy them all first."""
    whole = values.view(np.int64)
    for start in range(0, len(values), _IN_CACHE):
        whole[start : start + _IN_CACHE] = values[start : start + _IN_CACHE]
    return whole


def _whole_if_possible(values: NDArray[np.float64]) -> TypedColumn:
    starts_whole = (values[:100] == np.rint(values[:100])).all()  # spares most fractions the rest
    fits = starts_whole and max(-values.min(initial=0), values.max(initial=0)) < 2**53
    if fits and ((whole := values.astype(np.int64)) == values).all():
        return whole
    return values


def _other_words(chunk: Chunk, position: int, words: Mask) -> str:
    """The words after a column's first, so that one run is enough to find them."""
    others = np.flatnonzero(words)[1:]
    column = chunk.columns[position]
    shown = [f"{column[n].as_py()[:30]!r} in row {chunk.rows[n]}" for n in others[:MOST_ROWS]]
    shown += [f"{len(others) - len(shown):,} more"] * (len(others) > len(shown))
    return f" (also {', '.join(shown)})" if shown else ""


def may_be_numbers(column: pa.Array) -> bool:
    """False for a column with no number in it, and for codes such as 00123."""
    if not is_text(column):
        return is_numeric(column)
    if not holds_any(column, "0123456789"):
        return all(is_blank(piece).all() for piece in pieces_of(column))
    if not may_hold_a_number(column):
        return False
    if holds_any(column[:100], ".,") and any(
        map(_FRACTION.fullmatch, column[:100].drop_null().to_pylist())
    ):
        return True  # a cell such as 05 among fractions is typing
    codes = np.concatenate([_code_lengths(as_text(piece)) for piece in pieces_of(column)])
    return not (codes > 2).any() and 2 * len(codes) <= len(column)  # so are a few among ages


def _code_lengths(column: pa.Array) -> NDArray[np.int64]:
    """Of the cells that as numbers would lose their zeros or their last digits."""
    cells = pc.ascii_trim_whitespace(column) if holds_any(column, string.whitespace) else column
    lengths = np.diff(text_offsets(cells))
    loses = (lengths > 15) | ((lengths > 1) & (first_bytes(cells, " ") == ord("0")))
    return lengths[loses & mask(pc.ascii_is_decimal(cells))] if loses.any() else lengths[:0]


def holds_numbers(column: pa.Array) -> bool:
    """Whether a DataFrame's text is numbers: as in a file, unless it is a few bare ones."""
    distinct = column.unique().drop_null()
    has_units = mask(pc.match_substring_regex(distinct, f"[%{CURRENCIES}]")).any()
    if len(distinct) <= _FEW_NUMBERS and not has_units:
        return False  # someone made them text in order to have categories
    return may_be_numbers(column) and _are_strays(column, *parse(column, "."))


def _are_strays(column: pa.Array, values: NDArray[np.float64], words: Mask) -> bool:
    """Whether the words are slips among numbers, unlike the 'more' of 2, 4, more."""
    numbers = values[~np.isnan(values)]
    if words.sum() <= max(1, len(numbers) // 100) < len(numbers):
        return True
    return len(np.unique(numbers)) > max(10, 4 * len(column.filter(words).unique()))
