"""Reads a column of plain decimals."""

from __future__ import annotations

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from granular.arrays import Floats
from granular.tables.passes.byte_primitives import (
    DECLINED,
    NO_BITS,
    ONE,
    TOP,
    Bytes,
    Integers,
    address_of,
    eight_bytes,
)

type Words = NDArray[np.uint64]

HAS_POINT, HAS_BLANK, HAS_LEADING_ZERO, _HAS_OTHERS = 1, 2, 4, 8  # what a pass met

_MINUS, _POINT, _ZERO = b"-.0"
_POWERS = np.array([float(10**k) for k in range(16)])
_EACH_BYTE = uint64(0x0101010101010101)


def read_decimals(text: Bytes, offsets: Integers, words: Words, values: Floats) -> int:
    """Clinger's fast path: the digits and the power of ten are exact, so one division rounds.

    Cells of up to eight bytes are first put in `words`, a few at a time, for vector instructions.
    """
    met, source, last = 0, address_of(text), len(text) - 8
    for top in range(0, len(values), len(words)):
        some, bounds = values[top : top + len(words)], offsets[top:]
        is_inside = bounds[len(some)] <= last
        if is_inside:
            for row in range(len(some)):
                words[row] = eight_bytes(source + bounds[row])
            found = DECLINED if met & HAS_POINT else _short_counts(words, bounds, some)
            met |= _short_numbers(words, bounds, some) if found == DECLINED else found
        for row in range(len(some) if met & _HAS_OTHERS or not is_inside else 0):
            if not is_inside or some[row] != some[row]:
                some[row], found = _any_number(text, bounds[row], bounds[row + 1])
                met |= found
        if met == DECLINED:
            break
        met &= ~_HAS_OTHERS
    return met


def _short_counts(words: Words, offsets: Integers, values: Floats) -> int:
    """`_short_numbers` in a third of the steps, if no cell has a sign, a point or a leading 0."""
    ends, others, has_blank = offsets[1:], NO_BITS, False
    for row in range(len(values)):
        word, length = words[row] ^ _EACH_BYTE * uint64(_ZERO), ends[row] - offsets[row]
        digits = word << (uint64(-8 * length) & TOP) if length else NO_BITS
        others |= ((digits + _EACH_BYTE * uint64(0x76)) | digits) & _EACH_BYTE << uint64(7)
        others |= uint64(length > (8 if word & uint64(0xFF) else 1))
        has_blank |= length == 0
        values[row] = _eight_digits(digits) if length else np.nan
    return DECLINED if others else HAS_BLANK * has_blank


def _short_numbers(words: Words, offsets: Integers, values: Floats) -> int:
    """`_any_number` without a branch, for cells that a word holds. Others are left as NaN."""
    met, ends = 0, offsets[1:]
    for row in range(len(values)):
        word, length = words[row], ends[row] - offsets[row]
        is_signed = word & uint64(0xFF) == uint64(_MINUS)
        is_padded = (word & uint64(0xF0FF) == uint64(0x3030)) & (length > 1)
        digits = word ^ _EACH_BYTE * uint64(_ZERO)  # each byte's value, and the last digit highest
        digits = (digits & ~uint64(0xFF) if is_signed else digits) << (uint64(-8 * length) & TOP)
        point = ((digits + _EACH_BYTE * uint64(0x76)) | digits) >> uint64(7) & _EACH_BYTE
        digits ^= point * uint64(_POINT ^ _ZERO)
        before = point - ONE if point else NO_BITS
        is_number = (digits & point * uint64(0xFF) | point & before) == NO_BITS
        is_number &= (length <= 8) & (length > int(is_signed) + int(point != NO_BITS))
        digits = (digits & before) << uint64(8) | digits & ~before
        value = _eight_digits(digits) / max(1.0, _eight_digits(point))
        values[row] = (-value if is_signed else value) if is_number else np.nan
        found = (HAS_POINT if point else 0) | (HAS_LEADING_ZERO if is_padded else 0)
        met |= found if is_number else _HAS_OTHERS if length else HAS_BLANK
    return met


def _eight_digits(digits: uint64) -> float:
    digits = (digits * uint64(10) + (digits >> uint64(8))) & uint64(0x00FF00FF00FF00FF)
    digits = (digits * uint64(100) + (digits >> uint64(16))) & uint64(0x0000FFFF0000FFFF)
    return float(np.int32((digits & uint64(0xFFFF)) * uint64(10_000) + (digits >> uint64(32))))


def _any_number(text: Bytes, start: int, end: int) -> tuple[float, int]:
    if start == end:
        return np.nan, HAS_BLANK
    sign = -1.0 if text[start] == _MINUS else 1.0
    start += sign < 0
    number = points = decimals = 0
    for at in range(start, min(end, start + len(_POWERS) + 1)):
        digit = int(text[uint64(at)]) - _ZERO
        if 0 <= digit <= 9:
            number = 10 * number + digit
        elif digit == _POINT - _ZERO:
            points, decimals = points + 1, end - at - 1
        else:
            return np.nan, DECLINED
    if points > 1 or not 0 < end - start - points < len(_POWERS):
        return np.nan, DECLINED
    is_padded = text[start] == _ZERO and end - start > 1 and points == 0
    return sign * (number / _POWERS[decimals]), HAS_POINT * points | HAS_LEADING_ZERO * is_padded
