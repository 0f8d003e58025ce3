"""Splits rows of delimited text into columns, and joins them again."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from granular.tables.passes.byte_primitives import (
    DECLINED,
    NO_BITS,
    ONE,
    RUN,
    TOP,
    Bytes,
    Integers,
    address_of,
    bytes_at,
    copy_run,
    count_ones,
    equal_bytes,
    lowest_one,
    words_at,
)

NO_ROOM = -2
SPARE_ENDS = 80  # for the first entry, a word's cells, and what is noted in vain

_CR, _LF, _QUOTE = b'\r\n"'
_TILE = 2**14  # bytes of rows, which stay in the first cache while each column is taken from them


def find_cells(
    text: Bytes, tail: Bytes, separator: int, ends: NDArray[np.int32], sizes: Integers
) -> int:
    """Note where each cell ends, after a first entry of -1, and return how many rows there are.

    `tail` is the text past the last multiple of 64 bytes, with a last LF and padding. `sizes` gets
    each column's bytes, and then whether any cell has a doubled quote. As in Langdale and Lemire's
    simdjson, a word has a bit for each byte, and a running parity tells what lies inside quotes.
    """
    width, cells, rows, ends[0] = len(sizes) - 1, 0, 0, -1
    inside = closed = returned = wrong = doubled = NO_BITS  # as the word before left them
    bounded = ONE
    for base in range(0, len(text) + 1, 64):
        at = address_of(text) + base if base + 64 <= len(text) else address_of(tail)
        stops, breaks = equal_bytes(at, separator), equal_bytes(at, _LF)
        returns, quotes = equal_bytes(at, _CR), equal_bytes(at, _QUOTE)
        bounds = stops | breaks | returns | quotes
        if quotes | inside | closed:
            quoted = _running_parity(quotes) ^ (NO_BITS - inside)
            opens, closes = quotes & quoted, quotes & ~quoted
            wrong |= opens & ~(bounds << ONE | bounded) | (closes << ONE | closed) & ~bounds
            doubled |= opens & (closes << ONE | closed)
            inside, closed = quoted >> TOP, closes >> TOP
            stops, breaks, returns = stops & ~quoted, breaks & ~quoted, returns & ~quoted
        wrong |= (returns << ONE | returned) & ~breaks
        bounded, returned = bounds >> TOP, returns >> TOP
        if cells + SPARE_ENDS > len(ends):
            return NO_ROOM
        rows += count_ones(breaks)
        cells = _note_ones(stops | breaks, base, ends, cells + 1) - 1
    if wrong or inside or cells != rows * width:
        return DECLINED
    for row in range(rows):
        last = ends[(row + 1) * width]
        if last < len(text) and text[last] != _LF:
            return DECLINED
        around = ends[row * width :]
        for column in range(width):
            sizes[column] += around[column + 1] - around[column] - 1
    sizes[width] = doubled != NO_BITS
    return rows


def _running_parity(bits: uint64) -> uint64:
    for step in range(6):
        bits ^= bits << uint64(1 << step)
    return bits


def _note_ones(bits: uint64, base: int, places: NDArray[np.int32], count: int) -> int:
    """Twelve at a time, wanted or not, since a branch for each would often be mispredicted."""
    total = count + count_ones(bits)
    while True:
        bits = _note_four(_note_four(bits, base, places, count), base, places, count + 4)
        bits, count = _note_four(bits, base, places, count + 8), count + 12
        if not bits:
            return total


def _note_four(bits: uint64, base: int, places: NDArray[np.int32], count: int) -> uint64:
    second = bits & (bits - ONE)
    third = second & (second - ONE)
    fourth = third & (third - ONE)
    places[uint64(count)] = base + lowest_one(bits)
    places[uint64(count + 1)] = base + lowest_one(second)
    places[uint64(count + 2)] = base + lowest_one(third)
    places[uint64(count + 3)] = base + lowest_one(fourth)
    return fourth & (fourth - ONE)


def gather(
    text: Bytes, ends: NDArray[np.int32], width: int, doubled: int, columns: Integers
) -> int:
    """Copy each column's cells end to end, without their quotes.

    A row of `columns` is a position, the addresses for its offsets and its text, and a count of its
    empty cells. At the second address there is room for `RUN` bytes more.
    """
    rows, source = (len(ends) - 1) // width, address_of(text)
    step = max(8, _TILE * rows // len(text))
    for top in range(0, rows, step):
        stop = min(rows, top + step)
        is_usual = not doubled and ends[stop * width] + RUN <= len(text)
        for k in range(len(columns)):
            position, offsets, target = columns[k, 0], words_at(columns[k, 1]), columns[k, 2]
            size, empty = offsets[top] if top else 0, 0
            offsets[top] = size
            for row in range(top, stop):
                cell = row * width + position
                start, end = ends[uint64(cell)] + 1, ends[uint64(cell + 1)]
                if position == width - 1 and start < end:
                    end -= text[uint64(end - 1)] == _CR
                if start < len(text) and text[uint64(start)] == _QUOTE:
                    start, end = start + 1, end - 1
                length = end - start
                if is_usual:
                    _copy(source + start, length, target + size)
                else:
                    length = _copy_unquoted(text, start, end, bytes_at(target + size))
                size += length
                offsets[row + 1] = size
                empty += length == 0
            columns[k, 3] += empty
    return rows


def _copy(source: int, length: int, target: int) -> None:
    """Whole runs, whatever the length, which saves a mispredicted branch."""
    copy_run(source, target)
    done = RUN
    while done < length:
        copy_run(source + done, target + done)
        done += RUN


def _copy_unquoted(text: Bytes, start: int, end: int, out: Any) -> int:
    length = 0
    while start < end:
        out[length] = byte = text[uint64(start)]
        start, length = start + (2 if byte == _QUOTE else 1), length + 1
    return length


def join(columns: Integers, rows: int, separator: int, out: Bytes) -> int:
    """Write the rows, and return their size. The first column's cells lose their line breaks.

    A row of `columns` is the addresses of its offsets and its text, and the size of that text.
    `out` has room for `RUN` bytes more.
    """
    size, target = 0, address_of(out)
    for row in range(rows):
        for k in range(len(columns)):
            offsets, source = words_at(columns[k, 0]), columns[k, 1]
            start, end, text = offsets[row], offsets[row + 1], bytes_at(source)
            while k == 0 and start < end and (text[end - 1] == _LF or text[end - 1] == _CR):
                end -= 1
            if end + RUN <= columns[k, 2]:
                _copy(source + start, end - start, target + size)
            else:
                for at in range(start, end):
                    out[size + at - start] = text[at]
            size += end - start + 1
            out[uint64(size - 1)] = separator
        out[uint64(size - 1)] = _LF
    return size
