"""CSV and its relatives. Arrow reads the regular blocks of a file; `split_records` the rest."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from granular.errors import DataError, FileError
from granular.tables.cells import SPACES, Chunk, Dialect, Table, text_chunk
from granular.tables.layout import (
    NO_SEPARATOR,
    SAMPLE_ROWS,
    announced_separator,
    find_header,
    find_separator,
    is_double_spaced,
    notes_above,
)
from granular.tables.margins import without_margins
from granular.tables.options import option

BLOCK_CHARACTERS = 4 * 2**20
MAX_ROW_CHARACTERS = 4 * 2**20
_INSIDE_QUOTES = r'[^"]*+(?:""[^"]*+)*+'
_STAYS_IN_QUOTES = re.compile(_INSIDE_QUOTES)


class _OpenQuote(Exception):
    """A quoted cell runs to the end of the file, or past the limit of a row."""


def open_delimited(
    open_text: Callable[[], TextIO],
    name: str,
    encoding: str,
    separator: str | None,
    header: int | None,
    expected: Collection[str],
) -> Table:
    @cache
    def sample(separator: str) -> list[list[str]]:
        records: list[list[str]] = []
        with open_text() as stream:
            try:
                for record in split_records(lines(stream, name), separator):
                    records.append(record)
                    if len(records) >= SAMPLE_ROWS + (header or 0):
                        break
            except _OpenQuote:
                if not any(records):
                    raise _unclosed(len(records) + 1) from None
        return [[], *records[1:]] if announced else records

    with open_text() as stream:
        opening = stream.read(2**16)
    announced = announced_separator(opening)
    separator = separator or announced or find_separator(opening, sample)
    records = sample(separator)
    headers, skipped = find_header(records, name, header, expected)

    def chunks() -> Iterator[Chunk]:
        with open_text() as stream:
            yield from _read_blocks(stream, name, separator, headers, skipped)

    table = Table(name, headers, chunks, point_is_usual=separator in ("," + NO_SEPARATOR))
    table.dialect = Dialect(separator, announced=bool(announced), encoding=encoding)
    table.notes += notes_above(records, skipped, header)
    return without_margins(table, None if is_double_spaced(opening) else skipped + 1)


def lines(stream: TextIO, name: str) -> Iterator[str]:
    while line := stream.readline(MAX_ROW_CHARACTERS + 1):
        if len(line) > MAX_ROW_CHARACTERS:
            raise FileError(f"{name} has a line of more than {MAX_ROW_CHARACTERS:,} characters")
        yield line


@cache
def _cell_pattern(separator: str) -> re.Pattern[str]:
    """A cell that is quoted, still open, or bare. Quotes that enclose no whole cell are text."""
    stop, pad = re.escape(separator), "" if separator == " " else " *+"
    cell = rf'{pad}"({_INSIDE_QUOTES})(?:"{pad}|(\Z))|([^{stop}\r\n]*+)'
    return re.compile(rf"(?:{cell})({stop}|\r\n?|\n|\Z)")


def split_records(
    block: Iterator[str], separator: str, more: Iterator[str] | None = None
) -> Iterator[list[str]]:
    """The cells of each row, none for an empty line. A quoted cell may run on into `more`."""
    pattern = _cell_pattern(separator)
    for text in block:
        if '"' not in text:
            yield text.rstrip("\r\n").split(separator) if text.strip(SPACES) else []
            continue
        record: list[str] = []
        start = 0
        while start < len(text) or record:
            match = pattern.match(text, start)
            assert match  # a bare cell fits anything
            quoted, still_open, bare, end = match.groups()
            if still_open is not None:
                text, start = _run_on(text[start:], block, more), 0
                continue
            record.append(bare if quoted is None else quoted.replace('""', '"'))
            start = match.end()
            if end != separator:
                yield record
                record = []


def _run_on(text: str, block: Iterator[str], more: Iterator[str] | None) -> str:
    """The text with the lines that follow it, up to one that could close its quote."""
    parts, length = [text], len(text)
    while length <= MAX_ROW_CHARACTERS and (line := next(block, "") or next(more or block, "")):
        parts.append(line)
        length += len(line)
        if not _STAYS_IN_QUOTES.fullmatch(line):
            return "".join(parts)
    raise _OpenQuote


def _unclosed(row: int) -> DataError:
    return DataError('a cell opens with a quote (") that is never closed', row)


def _read_blocks(
    stream: TextIO, name: str, separator: str, headers: list[str], skipped: int
) -> Iterator[Chunk]:
    width, row = len(headers), skipped + 1
    named = max((n for n, header in enumerate(headers, 1) if header.strip(SPACES)), default=1)
    rest = lines(stream, name)
    for _ in islice(split_records(rest, separator), skipped):
        pass
    yield text_chunk([], [], width)
    # A read stops short of its size only at the end, and a line break there needs no second half.
    while block := stream.read(BLOCK_CHARACTERS) + next(lines(stream, name), ""):
        if columns := _read_regular(block, separator, width):
            rows = np.arange(row, row + len(columns[0]))
            row += len(rows)
            yield Chunk(columns, rows).without_blank_rows()
            continue
        records = {}
        try:
            for record in split_records(io.StringIO(block, newline=""), separator, rest):
                # In a table of one column, "" is a missing cell even at the end of the file.
                if any(cell.strip(SPACES) for cell in record) or len(record) == width == 1:
                    records[row] = _fitted(record, named, width, row)
                row += 1
        except _OpenQuote:
            raise _unclosed(row) from None
        yield text_chunk(list(records.values()), records, width)


def _fitted(record: list[str], named: int, width: int, row: int) -> list[str]:
    """The record at the header's width. Only empty cells at its end may be added or dropped."""
    if len(record) < named or any(cell.strip(SPACES) for cell in record[width:]):
        raise DataError(
            f"the header has {named} columns, but this row, which starts {record[0][:30]!r}, "
            f"has {len(record)}; correct it, or check {option('separator')} and {option('header')}",
            row,
        )
    return record[:width] + [""] * (width - len(record))


def _read_regular(block: str, separator: str, width: int) -> list[pa.Array] | None:
    """The block's columns, or None unless Arrow is sure to read it as `split_records` would."""
    if '"' in block:
        stop = f"\\x{ord(separator):02x}"
        cell = f'(?:"(?:[^"]|"")*"|[^"{stop}\\r\\n]*)'
        regular = pc.match_substring_regex(block, f"^{cell}(?:[{stop}\\r\\n]{cell})*$").as_py()
        if not regular or width == 1:
            return None
    if block.startswith("\ufeff"):  # Arrow would drop it
        return None
    content, names = block.encode(), [str(position) for position in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [column.combine_chunks() for column in table.columns]
