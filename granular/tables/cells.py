"""A table as its file holds it: named columns of untouched cells, read a chunk at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from granular.arrays import Mask
from granular.errors import FileError
from granular.model.names import SPACES, cell_text, tidy
from granular.tables.float32 import as_printed
from granular.tables.headings import distinct_names
from granular.tables.originals import Originals

MAX_COLUMNS = 20_000
CHUNK_CELLS = 500_000  # bounds the memory, while keeping the work on each column long
HEAD_ROWS = 10_000  # from which the types and decimal marks of columns are judged
_IN_CACHE = 2**17  # bytes

type ColumnKind = Literal["number", "category", "date"]


@dataclass(frozen=True)
class Chunk:
    """Some rows of a table. `rows` numbers them as a spreadsheet would show the file."""

    columns: Sequence[pa.Array]
    rows: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.rows)

    def slice(self, start: int, stop: int) -> Chunk:
        return Chunk([column[start:stop] for column in self.columns], self.rows[start:stop])

    def take(self, rows: NDArray[np.intp]) -> Chunk:
        return Chunk([column.take(rows) for column in self.columns], self.rows[rows])

    def texts(self, row: int) -> Iterator[str]:
        return (tidy(as_text(column[row : row + 1])[0].as_py() or "") for column in self.columns)

    def coded(self, position: int) -> pa.Array:
        """A column, or a dictionary array for it if that is at hand."""
        return self.columns[position]

    def select(self, positions: Sequence[int]) -> Chunk:
        if list(positions) == list(range(len(self.columns))):
            return self
        return Chunk([self.columns[position] for position in positions], self.rows)

    def blank_rows(self) -> NDArray[np.intp]:
        """The positions of the rows with nothing in them."""
        blank = np.flatnonzero(is_blank(self.columns[0]))
        for column in self.columns[1:]:
            if not len(blank):
                break
            blank = blank[is_blank(column.take(blank))]
        return blank

    def without(self, positions: NDArray[np.intp]) -> Chunk:
        return self.take(np.delete(np.arange(len(self)), positions)) if len(positions) else self

    def without_blank_rows(self) -> Chunk:
        return self.without(self.blank_rows())


@dataclass(frozen=True)
class AllRows(Chunk):
    """Its text stays in pieces, as a `ChunkedArray`, since joining would copy most of the file."""

    columns: list[pa.Array]


@dataclass(frozen=True)
class Dialect:
    """How a text file spells a table. The defaults are what programs expect of CSV."""

    separator: str = ","
    decimal: str = "."
    announced: bool = False  # by a first line such as `sep=;`
    encoding: str = "utf_8"  # "utf_8_sig" starts with the mark by which Excel knows UTF-8


@dataclass
class Table:
    """An open table. Each call of `chunks` starts again at the top and yields at least one."""

    name: str
    headers: list[str]  # as written: they may be blank, padded or repeated
    chunks: Callable[[], Iterator[Chunk]]
    kinds: dict[int, ColumnKind] = field(default_factory=dict)  # what the file itself declares
    decimals: dict[int, str] = field(default_factory=dict)  # decimal marks that are certain
    stored_as_text: Collection[int] = ()  # in a format that could have stored numbers
    percentages: Collection[int] = ()  # numbers that a workbook shows as percentages
    point_is_usual: bool = True  # whether 1.234 is a fraction when nothing speaks against it
    dialect: Dialect | None = None  # of delimited text; each column has its own decimal mark
    notes: list[str] = field(default_factory=list)  # what was passed over, to tell the user
    expected: Collection[str] = ()  # the names that the caller looks for
    index: Collection[str] = ()  # the columns that label the rows, as pandas saved them
    originals: dict[str, Originals] = field(default_factory=dict)  # by an output's suffix
    unread: set[int] = field(default_factory=set)  # columns that a reader may put off until asked

    @cached_property
    def names(self) -> list[str]:
        """A distinct, trimmed name for each column, on one line unless it is expected otherwise."""
        written = (h if h in self.expected else unwrapped(h) for h in map(tidy, self.headers))
        return distinct_names([name or f"column {n}" for n, name in enumerate(written, 1)])

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def head(self) -> Chunk:
        """The first rows. Decisions rest on these, so none depends on where chunks fall."""
        wanted = min(HEAD_ROWS, 4 * CHUNK_CELLS // len(self.headers))
        taken: list[Chunk] = []
        for chunk in self.chunks():
            taken.append(chunk)
            if sum(map(len, taken)) >= wanted:
                break
        return join(taken).slice(0, wanted)

    def note(self, skipped: str) -> None:
        """Record what was passed over, once however often the rows are read."""
        if skipped not in self.notes:
            self.notes.append(skipped)

    def load(self) -> AllRows:
        """All the rows. From then on, `chunks` gives these, with any column that was replaced."""
        parts = [Chunk(list(c.columns), c.rows) for c in self.chunks()]  # and not their lines
        parts = [*filter(len, parts)] or parts[:1]
        columns = [
            pa.chunked_array(pieces) if is_text(pieces[0]) else pa.concat_arrays(pieces)
            for pieces in zip(*(part.columns for part in parts), strict=True)
        ]
        whole = AllRows(columns, np.concatenate([part.rows for part in parts]))

        def chunks() -> Iterator[Chunk]:
            step = 1 + CHUNK_CELLS // len(columns)
            for start in range(0, max(1, len(whole)), step):
                part = whole.slice(start, start + step)
                yield Chunk(list(map(in_one_piece, part.columns)), part.rows)

        self.chunks = chunks
        return whole


def check_width(width: int, name: str) -> None:
    if width > MAX_COLUMNS:
        raise FileError(f"{name} has {width:,} columns; the limit is {MAX_COLUMNS:,}")


def text_chunk(records: Sequence[Sequence[str | None]], rows: Iterable[int], width: int) -> Chunk:
    """A chunk from records of equal length. Empty cells become nulls."""
    cells = pa.array([cell or None for record in records for cell in record], pa.large_string())
    starts = np.arange(len(records)) * width
    return Chunk([cells.take(starts + n) for n in range(width)], np.fromiter(rows, np.int64))


def join(chunks: Iterable[Chunk]) -> Chunk:
    first, *others = parts = list(chunks)
    if not others:
        return first
    columns = zip(*(part.columns for part in parts), strict=True)
    rows = np.concatenate([part.rows for part in parts])
    return Chunk([pa.concat_arrays(pieces) for pieces in columns], rows)


def unwrapped(header: str) -> str:
    """A header without the line breaks that made it fit its column."""
    return " ".join(filter(None, map(tidy, header.splitlines())))


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_large_string(column.type) or pa.types.is_string(column.type))


def is_numeric(column: pa.Array) -> bool:
    kind = column.type
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def as_text(column: pa.Array) -> pa.Array:
    """A column of any type as text, with numbers and truth values spelt as in a rule file."""
    column = in_one_piece(column)
    if pa.types.is_large_string(column.type):
        return column
    if is_text(column) or pa.types.is_integer(column.type):
        return column.cast(pa.large_string())
    if pa.types.is_floating(column.type):
        column = pa.array(as_printed(column.to_numpy(zero_copy_only=False)))
    cells = [None if cell is None or cell != cell else cell_text(cell) for cell in column.tolist()]
    return pa.array(cells, pa.large_string())


def mask(flags: pa.Array, null: bool = False) -> Mask:
    filled = flags.fill_null(null) if flags.null_count else flags
    return np.asarray(filled.to_numpy(zero_copy_only=False))


def is_blank(column: pa.Array) -> Mask:
    if not is_text(column):
        return mask(column.is_null())
    starts = first_bytes(column := as_text(column), " ")
    blank = (starts <= ord(" ")) | (starts > 127)  # any of SPACES starts so
    if column.null_count:
        blank |= mask(column.is_null())
    if blank.any():
        blank[blank] = mask(pc.equal(pc.utf8_trim(column.filter(blank), SPACES), ""), null=True)
    return blank


def text_offsets(column: pa.Array) -> NDArray[np.int64]:
    """Where each cell of a `large_string` column starts in its buffer, and where the last ends."""
    if not len(column):
        return np.zeros(1, np.int64)
    return np.frombuffer(column.buffers()[1], np.int64, len(column) + 1, 8 * column.offset)


def first_bytes(column: pa.Array, if_empty: str) -> NDArray[np.uint8]:
    """Of each cell of a `large_string` column."""
    offsets, content = text_offsets(column), column.buffers()[2]
    if not content:
        return np.full(len(column), ord(if_empty), np.uint8)
    starts = np.frombuffer(content, np.uint8).take(offsets[:-1], mode="clip")
    starts[offsets[:-1] == offsets[1:]] = ord(if_empty)
    return starts


def text_bytes(column: pa.Array) -> pa.Buffer:
    """All the cells of a `large_string` column, end to end, without a copy."""
    offsets, content = text_offsets(column), column.buffers()[2]
    return pa.py_buffer(b"") if content is None else content[int(offsets[0]) : int(offsets[-1])]


def holds_any(column: pa.Array, characters: str) -> bool:
    """Whether any cell of a `large_string` column has one of these ASCII characters."""
    codes = characters.encode()
    for content in map(text_bytes, pieces_of(column)):
        for start in range(0, len(content), _IN_CACHE):
            if any(map(content[start : start + _IN_CACHE].to_pybytes().__contains__, codes)):
                return True
    return False


def pieces_of(column: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    return list(column.chunks) if isinstance(column, pa.ChunkedArray) else [column]


def in_one_piece(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return pieces[0] if len(pieces := pieces_of(column)) == 1 else column.combine_chunks()


def is_tidy(column: pa.Array) -> bool:
    """Whether a `large_string` column is ASCII with no cell that is empty or has outer spaces."""
    offsets, content = text_offsets(column), np.frombuffer(text_bytes(column), np.uint8)
    filled = offsets[1:] != offsets[:-1]
    if not len(content) or np.count_nonzero(filled) + column.null_count != len(column):
        return False
    if content.max() > 127:
        return False
    if content.min() > ord(" "):
        return True
    ends = offsets[1:] - offsets[0]  # the cells lie end to end, and the first starts at 0
    edges = content.take(ends, mode="wrap").min(), content.take(ends - 1, mode="wrap").min()
    return bool(min(edges) > ord(" "))


def with_swapped(column: pa.Array, old: str, new: str) -> pa.Array:
    """A `large_string` column with one ASCII character for another, so that no cell moves."""
    nulls, offsets, content = column.buffers()
    swapped = pa.py_buffer(bytes(content or b"").replace(old.encode(), new.encode()))
    return pa.Array.from_buffers(
        column.type, len(column), [nulls, offsets, swapped], offset=column.offset
    )
