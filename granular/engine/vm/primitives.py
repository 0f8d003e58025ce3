"""The kernel's smallest steps, as they are when it is interpreted.

`intrinsics` puts a few machine instructions in place of each. There, one item of a `narrow` or
`wide` slot holds many rows, and arithmetic acts on all of them. Here an item is always one row.
"""

from __future__ import annotations

import math
from typing import Any

from granular.model.missing_tags import tag_of

type Vector = Any  # a list, or a pointer
type Matrix = Any  # a list of lists, or what gives a pointer for each index

BLOCK = 64  # rows at a time: one for each bit of a word


def narrow(slots: Matrix) -> Matrix:
    """The slots with 4 rows an item, which leaves registers for many constants."""
    return slots


def wide(slots: Matrix) -> Matrix:
    """The slots with 16 rows an item, which leaves registers for a long formula."""
    return slots


def items(slot: Vector, rows: int) -> int:
    """How many of a slot's items hold that many rows. The last may have rows to spare."""
    return rows


def all_items(slot: Vector, rows: int) -> int:
    """Like `items`, but in machine code the whole block, so that the loop is unrolled."""
    return rows


def marks(value: float, item: int) -> int:
    """A word with a bit for each of the item's rows where the value is above 0."""
    return (value > 0.0) << item


def signs(value: float, item: int) -> int:
    """Like `marks`, where the value is below 0. For -0 and NaN, a bit may be set or not."""
    return (value < 0.0) << item


def multiply_add(a: float, b: float, c: float) -> float:
    return math.fma(a, b, c)


def where(truth: bool, then: float, otherwise: float) -> float:
    return then if truth else otherwise


def least(a: float, b: float) -> float:
    """The second if either is NaN."""
    return a if a < b else b


def most(a: float, b: float) -> float:
    """The second if either is NaN."""
    return a if a > b else b


def higher(a: float, b: float) -> float:
    """`most` for degrees. Stored over one of the two, `most` may become a slow masked store."""
    return most(a, b)


def square_root(x: float) -> float:
    return math.sqrt(x)


def power_of_two(exponent: float) -> float:
    """For a whole exponent up to 0. What would be a subnormal number is 0."""
    return math.ldexp(1.0, int(exponent)) if exponent > -1023 else 0.0


def missing_tag(nan: float) -> int:
    return tag_of(nan)


def count_ones(word: int) -> int:
    return word.bit_count()


def lowest_one(word: int) -> int:
    return (word & -word).bit_length() - 1


def copy_block(source: Vector, read: int, target: Vector, write: int) -> None:
    target[write : write + BLOCK] = source[read : read + BLOCK]


def prefetch_block(cells: Vector, start: int) -> None:
    """Asks for cells that will be needed soon. They may lie past the end."""
