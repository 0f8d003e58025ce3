"""Compiled passes over delimited text, for long files.

They take only the commonest cases, leave the rest to Arrow, and give what Arrow would.
"""

from __future__ import annotations

from collections.abc import Buffer, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from granular.jit.standalone import Intrinsics, Standalone
from granular.tables.cells import pieces_of, text_offsets
from granular.tables.passes import byte_primitives, decimals, distinct_cells, rows_and_cells, stems
from granular.tables.passes.byte_primitives import DECLINED, RUN, Bytes

_FILES = [
    Path(byte_primitives.__file__).with_stem(f"byte_{n}") for n in ("primitives", "intrinsics")
]
_INTRINSICS = Intrinsics("granular.tables.passes.byte_intrinsics", _FILES)
_find_cells = Standalone(rows_and_cells.find_cells, _INTRINSICS)
_gather = Standalone(rows_and_cells.gather, _INTRINSICS)
_join = Standalone(rows_and_cells.join, _INTRINSICS)
_read_decimals = Standalone(decimals.read_decimals, _INTRINSICS)
_encode = Standalone(distinct_cells.encode, _INTRINSICS)
_holds_stem = Standalone(stems.holds_stem)


class Decimals(NamedTuple):
    values: NDArray[np.float64]  # NaN for an empty cell
    has_point: bool
    has_blank: bool
    has_leading_zero: bool  # as a code such as 007 has


def are_saved() -> bool:
    return _find_cells.is_saved()


def split(
    content: bytes, separator: str, width: int, wanted: list[int]
) -> tuple[pa.Array, dict[int, pa.Array]] | None:
    """The lines, and the wanted columns. None for irregular text, a short row or a lone CR."""
    if not 0 < len(content) < 2**31 - 128 or content.endswith(b"\r"):
        return None
    text, sizes = _as_bytes(content), np.zeros(width + 1, np.int64)
    tail = content[len(content) - len(content) % 64 :] + b"\n" * (not content.endswith(b"\n"))
    arguments = text, _as_bytes(tail.ljust(64, b"a")), ord(separator)
    for most in (len(text) // 4, len(text)):  # cells; few tables need the second
        ends = _empty(most + rows_and_cells.SPARE_ENDS, np.int32)
        if (rows := _find_cells(*arguments, ends, sizes)) != rows_and_cells.NO_ROOM:
            break
    if rows < 0:
        return None
    ends = ends[: rows * width + 1]
    buffers = [[pa.allocate_buffer(n) for n in (8 * (rows + 1), sizes[k] + RUN)] for k in wanted]
    places = np.array(
        [(k, a.address, b.address, 0) for k, (a, b) in zip(wanted, buffers, strict=True)], np.int64
    )
    _gather(text, ends, width, sizes[width], places)
    starts = ends[::width] + np.int64(1)
    starts[-1] = len(content)
    columns = (_texts(rows, a, b, n) for (a, b), n in zip(buffers, places[:, 3], strict=True))
    lines = _texts(rows, pa.py_buffer(starts), pa.py_buffer(content), 0)
    return lines, dict(zip(wanted, columns, strict=True))


def _texts(rows: int, offsets: pa.Buffer, content: pa.Buffer, empty: int) -> pa.Array:
    validity = None
    if empty:
        starts = np.frombuffer(offsets, np.int64)
        validity = pa.py_buffer(np.packbits(starts[1:] != starts[:-1], bitorder="little"))
    return pa.Array.from_buffers(pa.large_string(), rows, [validity, offsets, content], empty)


def short_decimals(column: pa.Array | pa.ChunkedArray) -> Decimals | None:
    """A cast to float, if every cell that is not empty is like -12.5 in 15 digits."""
    values, words, done, met = _empty(len(column), np.float64), np.empty(512, np.uint64), 0, 0
    for piece in map(_with_empty_nulls, pieces_of(column)):
        out = values[done : done + len(piece)]
        met |= _read_decimals(_content(piece), text_offsets(piece), words, out)
        if met == DECLINED:
            return None
        done += len(piece)
    flags = decimals.HAS_POINT, decimals.HAS_BLANK, decimals.HAS_LEADING_ZERO
    return Decimals(values, *(bool(met & flag) for flag in flags))


def encoded(column: pa.Array) -> tuple[list[str | None], Bytes] | None:
    """The distinct cells in their order and each row's place among them, if they are few."""
    text, offsets = _content(column := _with_empty_nulls(column)), text_offsets(column)
    if len(text) < offsets[-1] + RUN:
        return None
    firsts, codes = (
        np.empty(distinct_cells.MOST_DISTINCT, np.int64),
        np.empty(len(column), np.uint8),
    )
    count = _encode(
        text, offsets, np.zeros(2 * 2**distinct_cells.HASH_BITS, np.uint8), firsts, codes
    )
    return None if count == DECLINED else (column.take(firsts[:count]).to_pylist(), codes)


def joined(lines: pa.Array, added: Sequence[pa.Array], separator: str) -> pa.Buffer:
    """Each line without its own break, then the added cells and an LF."""
    columns = [lines, *map(_with_empty_nulls, added)]
    parts = [(text_offsets(column), _content(column)) for column in columns]
    if any(len(column) != len(lines) for column in added):
        raise ValueError("the columns differ in length")
    places = np.array([(at.ctypes.data, text.ctypes.data, len(text)) for at, text in parts])
    out = _empty(sum(int(at[-1] - at[0]) + len(lines) for at, _ in parts) + RUN, np.uint8)
    return pa.py_buffer(out[: _join(places, len(lines), ord(separator), out)])


def holds_stem(content: Buffer, three: Sequence[bytes]) -> bool:
    """Whether the text has any of three stems, of three or four small letters, in either case."""
    first, second, third = (stem.ljust(4, b"\0") for stem in three)
    return bool(_holds_stem(_as_bytes(content), _as_bytes(first + second + third)))


def _with_empty_nulls(column: pa.Array) -> pa.Array:
    """Arrow lets a null stand over any bytes, and the passes look only at those."""
    if column.null_count:
        offsets, end = text_offsets(column), column.offset + len(column)
        valid = np.unpackbits(_as_bytes(column.buffers()[0]), count=end, bitorder="little")
        if ((offsets[1:] != offsets[:-1]) > valid[column.offset :].view(bool)).any():
            return column.fill_null("")
    return column


def _content(column: pa.Array) -> Bytes:
    return _as_bytes(column.buffers()[2] or b"")


def _as_bytes(content: Buffer) -> Bytes:
    return np.frombuffer(content, np.uint8)


def _empty(length: int, dtype: type[np.generic]) -> NDArray[Any]:
    """From Arrow's pool, which reuses memory that NumPy would hand back to the system."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)
