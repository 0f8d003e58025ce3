"""Steps on many bytes at once. `byte_intrinsics` puts a few machine instructions in place of each.

They take addresses, so a caller must see to it that all the bytes lie inside a buffer.
"""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Integers = NDArray[np.int64]

RUN = 32  # bytes in a vector register
DECLINED = -1  # what a pass returns for text that it leaves to Arrow
NO_BITS, ONE, TOP = map(np.uint64, (0, 1, 63))


def address_of(array: NDArray[Any]) -> int:
    return int(np.int64(array.ctypes.data))


def equal_bytes(address: int, byte: int) -> np.uint64:
    """A bit for each of 64 bytes, set where it is this one."""
    found = ctypes.string_at(int(address), 64)
    return np.uint64(sum((each == byte) << k for k, each in enumerate(found)))


def unequal_bytes(one: int, other: int) -> np.uint64:
    """A bit for each of `RUN` pairs of bytes, set where they differ."""
    pairs = zip(ctypes.string_at(int(one), RUN), ctypes.string_at(int(other), RUN), strict=True)
    return np.uint64(sum((a != b) << k for k, (a, b) in enumerate(pairs)))


def copy_run(source: int, target: int) -> None:
    ctypes.memmove(int(target), int(source), RUN)


def eight_bytes(address: int) -> np.uint64:
    """With the first byte lowest."""
    return np.uint64(int.from_bytes(ctypes.string_at(int(address), 8), "little"))


def bytes_at(address: int) -> Any:
    return ctypes.cast(int(address), ctypes.POINTER(ctypes.c_uint8))


def words_at(address: int) -> Any:
    return ctypes.cast(int(address), ctypes.POINTER(ctypes.c_int64))


def count_ones(word: np.uint64) -> int:
    return int(word).bit_count()


def lowest_one(word: np.uint64) -> int:
    """64 if there is none."""
    return (int(word) & -int(word)).bit_length() - 1 if word else 64
