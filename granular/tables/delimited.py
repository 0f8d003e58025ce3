"""CSV and its relatives. Arrow reads the regular blocks of a file; `split_records` the rest."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing
from functools import cache
from itertools import islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from granular.errors import DataError
from granular.model.names import SPACES, count
from granular.tables.cells import Chunk, Dialect, Table, mask, text_chunk
from granular.tables.layout import (
    ANY_GAP,
    NO_SEPARATOR,
    SAMPLE_ROWS,
    WIDE_GAP,
    announced_separator,
    find_gap,
    find_header,
    find_quote,
    find_separator,
    is_double_spaced,
    notes_above,
)
from granular.tables.margins import without_margins
from granular.tables.read_options import option
from granular.tables.regular_text import Grammar, LazyColumns, TextChunk, read_regular
from granular.tables.text_blocks import MAX_ROW_CHARACTERS, blocks, lines
from granular.threads import helper_count, streamed

BLOCK_CHARACTERS = 6 * 2**20  # enough to repay handing it to a thread, in little memory
# A cell in double quotes may span lines. An apostrophe is too common to be given that power.
_INSIDE_QUOTES = {'"': r'[^"]*+(?:""[^"]*+)*+', "'": r"[^'\r\n]*+(?:''[^'\r\n]*+)*+"}
_STAYS_IN_QUOTES = re.compile(_INSIDE_QUOTES['"'])
_ALIGNED_CELL = {
    WIDE_GAP: re.compile(r'"([^"]*)"(?!\S)|(\S+(?: \S+)*)'),
    ANY_GAP: re.compile(r'"([^"]*)"(?!\S)|(\S+)'),
}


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
        quote = find_quote(opening, separator)
        with open_text() as stream:
            try:
                for record in split_records(lines(stream, name), separator, quote):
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
    if separator == " " and len({len(record) for record in sample(" ") if record}) > 1:
        separator = find_gap(sample) or separator
    records, quote = sample(separator), find_quote(opening, separator)
    headers, skipped = find_header(records, name, header, expected)

    def chunks() -> Iterator[Chunk]:
        with open_text() as stream:
            row, empty_lines = skipped, 0
            for chunk in _read_blocks(
                stream, table, Grammar(separator, len(headers), quote), skipped
            ):
                if len(chunk):
                    row, empty_lines = (
                        chunk.rows[-1],
                        empty_lines + chunk.rows[-1] - row - len(chunk),
                    )
                yield chunk
        if empty_lines and len(headers) > 1 and not is_double_spaced(opening):
            table.note(count(empty_lines, "empty line"))

    table = Table(
        name, headers, chunks, point_is_usual=separator in (",", NO_SEPARATOR, *_ALIGNED_CELL)
    )
    table.dialect = Dialect(separator, announced=bool(announced), encoding=encoding)
    table.notes += notes_above(records, skipped, header)
    return without_margins(table, None if is_double_spaced(opening) else skipped + 1)


@cache
def _cell_pattern(separator: str, quote: str) -> re.Pattern[str]:
    """A cell that is quoted, still open, or bare. Quotes that enclose no whole cell are text."""
    stop, pad = re.escape(separator), "" if separator == " " else " *+"
    runs_on = r"\Z" if quote == '"' else "(?!)"
    cell = rf"{pad}{quote}({_INSIDE_QUOTES[quote]})(?:{quote}{pad}|({runs_on}))|([^{stop}\r\n]*+)"
    return re.compile(rf"(?:{cell})({stop}|\r\n?|\n|\Z)")


def split_records(
    block: Iterator[str], separator: str, quote: str = '"', more: Iterator[str] | None = None
) -> Iterator[list[str]]:
    """The cells of each row, none for an empty line. A quoted cell may run on into `more`."""
    if aligned := _ALIGNED_CELL.get(separator):
        yield from ([quoted or bare for quoted, bare in aligned.findall(text)] for text in block)
        return
    pattern = _cell_pattern(separator, quote)
    for text in block:
        if quote not in text:
            yield text.rstrip("\r\n").split(separator) if text.strip(SPACES) or "\t" in text else []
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
            record.append(bare if quoted is None else quoted.replace(quote * 2, quote))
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


def _read_blocks(stream: TextIO, table: Table, grammar: Grammar, skipped: int) -> Generator[Chunk]:
    """Threads split the coming blocks on the chance that no quoted cell runs on into them."""
    separator, quote, row = grammar.separator, grammar.quote, skipped + 1
    named = max((n for n, name in enumerate(table.headers, 1) if name.strip(SPACES)), default=1)
    above: list[str] = []
    for _ in islice(
        split_records(_noting(lines(stream, table.name), above), separator, quote), skipped
    ):
        pass
    yield text_chunk([], [], grammar.width)

    def split(block: bytes) -> tuple[bytes, LazyColumns | None]:
        if not block.isascii():
            block.decode()  # refuses what is not UTF-8
        is_aligned = separator in _ALIGNED_CELL
        return block, None if is_aligned else read_regular(block, grammar, table.unread)

    helpers = helper_count(None)
    size = BLOCK_CHARACTERS if helpers <= 2 else -(-BLOCK_CHARACTERS // 2)  # as each holds some
    coming = streamed(split, blocks(stream, table.name, "".join(above), size), helpers)
    begun = io.StringIO()  # a block whose first lines ended the row above

    def next_line() -> str:
        nonlocal begun
        if line := begun.readline():
            return line
        begun = io.StringIO(next(coming, (b"", None))[0].decode(), newline="")
        return begun.readline()

    with closing(coming):
        while found := split(rest) if (rest := begun.read().encode()) else next(coming, None):
            block, columns = found
            if columns is None:
                chunk, row = _read_irregular(
                    block.decode(), iter(next_line, ""), grammar, named, row
                )
                yield chunk
                continue
            chunk = TextChunk(columns, np.arange(row, row + len(columns.lines)))
            row += len(chunk)
            if len(blank := chunk.blank_rows()):
                is_empty = pc.equal(pc.ascii_trim(columns.lines.take(blank), " \r\n"), "")
                chunk = chunk.without(blank[mask(is_empty)])
            yield chunk


def _noting(lines: Iterator[str], taken: list[str]) -> Iterator[str]:
    for line in lines:
        taken.append(line)
        yield line


def _read_irregular(
    block: str, more: Iterator[str], grammar: Grammar, named: int, row: int
) -> tuple[Chunk, int]:
    """The block's rows, numbered from `row`, and the number of the next.

    Those that are regular keep their text, so that an output does not depend on where blocks fall.
    """
    separator, width, quote = grammar.separator, grammar.width, grammar.quote
    taken: list[str] = []
    records, texts = {}, []
    source = _noting(io.StringIO(block, newline=""), taken)
    try:
        for record in split_records(source, separator, quote, _noting(more, taken)):
            if record:  # unlike an empty line, `,` or `""` is a record with nothing known
                is_filled = any(cell.strip(SPACES) for cell in record)
                is_whole = len(record) == width
                if not is_whole:
                    record = _fitted(record, named, width, row) if is_filled else [""] * width
                records[row] = record
                texts.append("".join(taken).rstrip("\r\n") if is_whole else None)
            taken.clear()
            row += 1
    except _OpenQuote:
        raise _unclosed(row) from None
    chunk = text_chunk(list(records.values()), records, width)
    if quote != '"' or separator in _ALIGNED_CELL:
        return chunk, row
    written = [
        grammar.regular_line(record, text)
        for record, text in zip(records.values(), texts, strict=True)
    ]
    ready = dict(enumerate(chunk.columns))
    columns = LazyColumns(grammar, pa.array(written, pa.large_string()), ready)
    return TextChunk(columns, chunk.rows), row


def _fitted(record: list[str], named: int, width: int, row: int) -> list[str]:
    """The record at the header's width. Only empty cells at its end may be added or dropped."""
    if len(record) < named or any(cell.strip(SPACES) for cell in record[width:]):
        raise DataError(
            f"the header has {named} columns, but this row, which starts {record[0][:30]!r}, "
            f"has {len(record)}; correct it, or check {option('separator')} and {option('header')}",
            row,
        )
    return record[:width] + [""] * (width - len(record))
