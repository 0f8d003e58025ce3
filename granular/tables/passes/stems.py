"""Looks for the stems of a few words in a long text."""

from __future__ import annotations

import numpy as np

from granular.tables.passes.byte_primitives import (
    Bytes,
)

type Letters = tuple[np.uint8, np.uint8, np.uint8, np.uint8]


def holds_stem(text: Bytes, stems: Bytes) -> int:
    """Whether it has, in either case, any of three stems of four letters, or of three and a 0."""
    first, second, third = _stem(stems, 0), _stem(stems, 4), _stem(stems, 8)
    bs, cs, ds, found = text[1:], text[2:], text[3:], False
    for i in range(len(ds)):
        letters = _small(text[i]), _small(bs[i]), _small(cs[i]), _small(ds[i])
        found |= _spells(letters, first) | _spells(letters, second) | _spells(letters, third)
    if len(text) >= 3:
        letters = _small(text[-3]), _small(text[-2]), _small(text[-1]), _small(np.uint8(0))
        found |= _spells(letters, first) | _spells(letters, second) | _spells(letters, third)
    return found


def _stem(stems: Bytes, at: int) -> Letters:
    return stems[at], stems[at + 1], stems[at + 2], stems[at + 3]


def _small(letter: np.uint8) -> np.uint8:
    return np.uint8(letter | np.uint8(0x20))


def _spells(letters: Letters, stem: Letters) -> bool:
    starts = (letters[0] == stem[0]) & (letters[1] == stem[1]) & (letters[2] == stem[2])
    return bool(starts & ((letters[3] == stem[3]) | (stem[3] == np.uint8(0))))
