"""Delimited text that every reader splits alike, so that Arrow can, and a row can be copied whole.

In such text each row has all its cells, and a quote only ever encloses a whole cell.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from granular.arrays import Mask
from granular.tables import text_kernels
from granular.tables.cells import Chunk, in_one_piece, text_bytes
from granular.tables.text_volume import volume

_CR, _LF = b"\r\n"


@dataclass(frozen=True)
class Grammar:
    separator: str
    width: int
    quote: str = '"'

    def split(self, content: pa.Buffer, positions: Sequence[int]) -> dict[int, pa.Array]:
        """The columns at these positions. An empty line is a row of nulls."""
        if not len(content):
            return dict.fromkeys(positions, pa.array([], pa.large_string()))
        if content[:3] == "\ufeff".encode():  # Arrow drops one such mark
            content = pa.py_buffer("\ufeff".encode() + content.to_pybytes())
        names = list(map(str, range(self.width)))
        wanted = [names[position] for position in positions]
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(
                delimiter=self.separator,
                quote_char=self.quote,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.large_string()),
                include_columns=wanted,
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        return dict(zip(positions, map(in_one_piece, table.columns), strict=True))

    def regular_line(self, cells: Sequence[str], text: str | None) -> str:
        """A line for the cells: the `text` that they were read from, if that is regular."""
        if text is None or ('"' in text and not self._regular_row.fullmatch(text)):
            special = {self.separator, *'"\r\n'}
            text = self.separator.join(
                cell if special.isdisjoint(cell) else '"' + cell.replace('"', '""') + '"'
                for cell in cells
            )
        return text + "\n"

    @cached_property
    def _regular_row(self) -> re.Pattern[str]:
        stop = re.escape(self.separator)
        cell = f'(?:(?:"[^"]*+")++|[^"{stop}]*+)'
        return re.compile(f"{cell}(?:{stop}{cell})*+")

    def lines(self, content: bytes) -> pa.Array | None:
        """Each row's text with its line break, or None if a quote is out of place."""
        text = np.frombuffer(content, np.uint8)
        breaks = text == _LF
        returns = text == _CR if _CR in content else None
        quoted = None
        if ord(self.quote) in content:
            quotes = text == ord(self.quote)
            quoted = _running_parity(quotes)  # from an opening quote up to its closing one
            any_break = breaks if returns is None else breaks | returns
            others = ~(quotes | any_break | (text == ord(self.separator)))
            opens = quotes & quoted
            closes = quotes ^ opens
            if quoted[-1] or (opens[1:] & others[:-1]).any() or (closes[:-1] & others[1:]).any():
                return None
            if self.quote != '"' and (quoted & any_break).any():
                return None
        if returns is not None:
            returns[:-1] &= ~breaks[1:]
            breaks |= returns
        breaks[-1] = True
        ends = np.flatnonzero(breaks)
        offsets = np.concatenate([[0], (ends if quoted is None else ends[~quoted[ends]]) + 1])
        if returns is not None and returns.any() and (text[offsets[:-1]] == _LF).any():
            return None  # with rows between them left out, a lone CR and an LF would be one break
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
        return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def _running_parity(flags: Mask) -> Mask:
    """`logical_xor.accumulate`, 64 flags at a time.

    >>> _running_parity(np.array([0, 1, 0, 1, 0], bool)).astype(int).tolist()
    [0, 1, 1, 0, 0]
    """
    packed = np.packbits(flags, bitorder="little")
    words = np.pad(packed, (0, -len(packed) % 8)).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> 63)
    return np.unpackbits(words.view(np.uint8), count=len(flags), bitorder="little").view(bool)


class LazyColumns(Sequence[pa.Array]):
    """The columns of some lines. Those that are not `ready` are split when one is asked for."""

    def __init__(self, grammar: Grammar, lines: pa.Array, ready: dict[int, pa.Array]) -> None:
        self.grammar, self.lines, self.ready = grammar, lines, ready

    def __len__(self) -> int:
        return self.grammar.width

    @overload
    def __getitem__(self, position: int) -> pa.Array: ...
    @overload
    def __getitem__(self, position: slice) -> list[pa.Array]: ...
    def __getitem__(self, position: int | slice) -> Any:
        if isinstance(position, int) and position in self.ready:
            return self.ready[position]
        return list(self)[position]

    def __iter__(self) -> Iterator[pa.Array]:
        ready = self.ready
        if len(ready) < len(self):
            rest = [position for position in range(len(self)) if position not in ready]
            ready = self.ready = ready | self.grammar.split(text_bytes(self.lines), rest)
        return map(ready.__getitem__, range(len(self)))

    def part(self, pick: Callable[[pa.Array], pa.Array]) -> LazyColumns:
        ready = {position: pick(column) for position, column in self.ready.items()}
        return LazyColumns(self.grammar, pick(self.lines), ready)


@dataclass(frozen=True)
class TextChunk(Chunk):
    """A chunk that still has its rows as they were written."""

    columns: LazyColumns

    def slice(self, start: int, stop: int) -> Chunk:
        if start == 0 and stop >= len(self):
            return self
        return TextChunk(self.columns.part(lambda each: each[start:stop]), self.rows[start:stop])

    def take(self, rows: NDArray[np.intp]) -> Chunk:
        return TextChunk(self.columns.part(lambda each: each.take(rows)), self.rows[rows])

    def texts(self, row: int) -> Iterator[str]:
        return Chunk.texts(self.slice(row, row + 1), 0)

    def blank_rows(self) -> NDArray[np.intp]:
        return self._blank_rows

    @cached_property
    def _blank_rows(self) -> NDArray[np.intp]:
        ready = list(self.columns.ready.values())
        blank = Chunk(ready, self.rows).blank_rows()
        if len(blank) and len(ready) < len(self.columns):
            return blank[Chunk.blank_rows(self.take(blank))]
        return blank


def read_regular(
    block: bytes, grammar: Grammar, unread: Collection[int] = ()
) -> LazyColumns | None:
    """The columns of UTF-8 text, or None unless they are sure to be those of `split_records`."""
    wanted = [position for position in range(grammar.width) if position not in unread] or [0]
    is_compiled = grammar.quote == '"' and volume.repays_compiling
    if is_compiled and (
        found := text_kernels.split(block, grammar.separator, grammar.width, wanted)
    ):
        return LazyColumns(grammar, *found)
    if (lines := grammar.lines(block)) is None:
        return None
    try:
        return LazyColumns(grammar, lines, grammar.split(text_bytes(lines), wanted))
    except pa.ArrowInvalid:
        return None
