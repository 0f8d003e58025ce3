"""Numbers the distinct cells of a column that has few."""

from __future__ import annotations

from numpy import uint64

from granular.tables.passes.byte_primitives import (
    DECLINED,
    NO_BITS,
    ONE,
    RUN,
    Bytes,
    Integers,
    address_of,
    eight_bytes,
    lowest_one,
    unequal_bytes,
)

MOST_DISTINCT = 250
HASH_BITS = 12  # so that few of those collide

_GOLDEN = uint64(0x9E3779B97F4A7C15)  # for Fibonacci hashing


def encode(text: Bytes, offsets: Integers, table: Bytes, firsts: Integers, codes: Bytes) -> int:
    """Number the distinct cells as they come, note the first row of each, and return their count.

    The text goes on for `RUN` bytes past the last cell. `table` is zeros, two for each hash.
    """
    source, count = address_of(text), 0
    for row in range(len(codes)):
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        place = _hashed(source + start, length)
        while table[place]:
            first = firsts[uint64(table[place] - 1)]
            known = offsets[uint64(first)]
            is_as_long = offsets[uint64(first + 1)] - known == length
            if is_as_long and _same(source + start, source + known, length):
                break
            place += ONE
        if not table[place]:
            if count == MOST_DISTINCT:
                return DECLINED
            firsts[count], count = row, count + 1
            table[place] = count
        codes[row] = table[place] - 1
    return count


def _hashed(address: int, length: int) -> uint64:
    """By its length and its first and last eight bytes."""
    ends = eight_bytes(address) * _GOLDEN + eight_bytes(address + max(0, length - 8))
    ends = ends << uint64(64 - 8 * min(length, 8)) if length else NO_BITS  # drops what follows it
    return ((ends ^ ends >> uint64(32)) + uint64(length)) * _GOLDEN >> uint64(64 - HASH_BITS)


def _same(one: int, other: int, length: int) -> bool:
    while length > RUN:
        if unequal_bytes(one, other):
            return False
        one, other, length = one + RUN, other + RUN, length - RUN
    return lowest_one(unequal_bytes(one, other)) >= length
