"""Rows as CSV or one of its relatives."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from granular.model.names import DECIMAL
from granular.tables import text_kernels
from granular.tables.cells import (
    Chunk,
    Dialect,
    as_text,
    first_bytes,
    holds_any,
    is_numeric,
    is_text,
    text_bytes,
    text_offsets,
    with_swapped,
)
from granular.tables.regular_text import TextChunk
from granular.tables.text_volume import volume

_HARMLESS_START = np.array([chr(code) not in "-=+@" and 32 < code < 127 for code in range(256)])
_SAMPLE = 2048  # numbers that tell whether a column repeats itself


def extended_rows(chunk: Chunk, added: Sequence[pa.Array], dialect: Dialect) -> pa.Buffer:
    """The chunk's rows, as they were written if that suits the dialect, and our cells."""
    if isinstance(chunk, TextChunk):
        grammar = chunk.columns.grammar
        if (grammar.separator, grammar.quote) == (dialect.separator, '"') and grammar.width > 1:
            if volume.repays_compiling:
                cells = _own_cells(added, dialect)
                return text_kernels.joined(chunk.columns.lines, cells, dialect.separator)
            return _joined([pc.ascii_rtrim(chunk.columns.lines, "\r\n")], added, dialect)
    return _rows([*chunk.columns, *added], len(chunk.columns), dialect)


@contextmanager
def delimited_writer(
    file: BinaryIO, names: Sequence[str], given: int, dialect: Dialect
) -> Iterator[Callable[[Sequence[pa.Array] | pa.Buffer], None]]:
    """Takes columns, of which the first `given` are the user's, or what `extended_rows` made."""

    def write_header() -> None:
        file.write((f"sep={dialect.separator}\n" * dialect.announced).encode(dialect.encoding))
        file.write(_rows([pa.array([name], pa.large_string()) for name in names], given, dialect))

    started = False

    def write(rows: Sequence[pa.Array] | pa.Buffer) -> None:
        nonlocal started
        text = rows if isinstance(rows, pa.Buffer) else _rows(rows, given, dialect)
        if len(text) and not started:  # so that an early error leaves the output empty
            started = True
            write_header()
        file.write(text)

    yield write
    if not started:
        write_header()


def _rows(columns: Sequence[pa.Array], given: int, dialect: Dialect) -> pa.Buffer:
    return _joined([_cells(each, dialect) for each in columns[:given]], columns[given:], dialect)


def _joined(own: list[pa.Array], added: Sequence[pa.Array], dialect: Dialect) -> pa.Buffer:
    *others, last = *own, *_own_cells(added, dialect)
    if not others:
        last = last.fill_null('""')  # an empty line would be no row at all
    # With one more cell, each row ends in a separator, which then becomes its line break.
    cells = *others, last, _large(""), _large(dialect.separator)
    rows = pc.binary_join_element_wise(*cells, null_handling="replace")
    if len(rows):
        np.frombuffer(rows.buffers()[2], np.uint8)[text_offsets(rows)[1:] - 1] = ord("\n")
    return text_bytes(rows)


def _own_cells(added: Sequence[pa.Array], dialect: Dialect) -> list[pa.Array]:
    return [_cells(_without_formulas(column), dialect) for column in added]


def _cells(column: pa.Array, dialect: Dialect) -> pa.Array:
    if pa.types.is_float64(column.type) and _repeats(column[:_SAMPLE]):
        encoded = column.dictionary_encode()  # printing a number is slower than looking it up
        return _spelt(encoded.dictionary, dialect).take(encoded.indices)
    return _spelt(column, dialect)


def _repeats(sample: pa.Array) -> bool:
    return bool(len(sample.unique()) < 0.9 * len(sample))  # a whole chunk repeats far more


def _spelt(column: pa.Array, dialect: Dialect) -> pa.Array:
    text = column.cast(pa.large_string()) if is_numeric(column) else as_text(column)
    if dialect.decimal != "." and is_numeric(column):
        text = with_swapped(text, ".", dialect.decimal)
    if not holds_any(text, f'{dialect.separator}"\r\n'):
        return text
    quote = _large('"')
    quoted = pc.binary_join_element_wise(
        quote, pc.replace_substring(text, '"', '""'), quote, _large("")
    )
    return pc.if_else(pc.match_substring_regex(text, f'[{dialect.separator}"\r\n]'), quoted, text)


def _without_formulas(column: pa.Array) -> pa.Array:
    """Our own text for CSV, marked wherever a spreadsheet would run it.

    >>> _without_formulas(pa.array(["=1+1", "-1"])).tolist()
    ["'=1+1", '-1']
    """
    if not is_text(column) or _HARMLESS_START.take(first_bytes(as_text(column), "x")).all():
        return column
    encoded = column.dictionary_encode()
    marked = [
        "'" + text if re.match(r"\s*[-=+@].", text, re.S) and not DECIMAL.fullmatch(text) else text
        for text in encoded.dictionary.tolist()
    ]
    return pa.array(marked, pa.large_string()).take(encoded.indices)


def _large(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())
