"""Rows that are about a table rather than in it: totals, subtotals and footnotes."""

from __future__ import annotations

import re
from itertools import islice

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from granular.tables.cells import (
    Chunk,
    Mask,
    Table,
    as_text,
    holds_any,
    is_text,
    join,
    mask,
    text_bytes,
)
from granular.tables.numbers import is_marker, is_number, parse

_LABEL = r"(?i)^\s*((.* |sub-?)?totals?|sum|(zwischen)?summe|gesamt|totaal|totale):?\s*$"
_STEMS = (b"tota", b"sum", b"gesamt")  # every label has one, and an l or an m
_REMARK = re.compile(r"^[*†]|: |\S+ \S+ \S+ \S")
_MOST_TOTALS = 2_000  # more are a category
_MOST_FOOTNOTES = 20


def may_have_summaries(chunk: Chunk) -> bool:
    """A quick look, which spares most tables the search."""
    return bool(_labelled(chunk).any() or _lone_words(chunk, len(chunk) - 1))


def find_summaries(table: Table) -> tuple[list[int], list[int]]:
    """The numbers of the rows of totals, and of the footnotes."""
    labelled, tail, size = [], list[Chunk](), 0
    for chunk in table.chunks():
        if size <= _MOST_TOTALS:
            labelled.append(chunk.take(np.flatnonzero(_labelled(chunk))))
            size += len(labelled[-1])
        end = join([*tail, chunk.slice(max(0, len(chunk) - _MOST_FOOTNOTES - 1), len(chunk))])
        tail = [end.slice(max(0, len(end) - _MOST_FOOTNOTES - 1), len(end))]
    end = tail[0]
    last = len(end) - 1  # the last row that can be no footnote
    while last > 0 and _lone_words(end, last):
        last -= 1
    totals = _totals(table, join(labelled), end.rows[last]) if 0 < size <= _MOST_TOTALS else []
    for n in range(last + 1, len(end)):
        # With no total above it, a lone cell could be a record of which only the name is known.
        stands_apart = end.rows[n] > end.rows[n - 1] + 1 and _REMARK.search(_lone_words(end, n))
        if end.rows[n - 1] in totals or (stands_apart and end.columns[2:]):
            return totals, end.rows[n:].tolist()
    return totals, []


def _labelled(chunk: Chunk) -> Mask:
    found = np.zeros(len(chunk), bool)
    for column in filter(is_text, chunk.columns):
        if holds_any(column, "lLmM"):
            content = text_bytes(column).to_pybytes().lower()
            if any(stem in content for stem in _STEMS):
                found |= mask(pc.match_substring_regex(column, _LABEL))
    return found


def _lone_words(chunk: Chunk, row: int) -> str:
    """The row's only cell, if that is words."""
    filled = list(islice(filter(None, chunk.texts(row)), 2))
    return filled[0] if len(filled) == 1 and not is_number(filled[0]) else ""


def _totals(table: Table, labelled: Chunk, last_row: int) -> list[int]:
    """The rows that hold sums of the rows above, if all others with the same label do too.

    "Total" may be a category, as of a knee replacement, and one such row may add up by chance.
    """
    records = [list(labelled.texts(n)) for n in range(len(labelled))]
    numeric = sorted({n for texts in records for n, cell in enumerate(texts) if is_number(cell)})
    if not numeric:
        return []
    found, refuted = {}, set()
    with np.errstate(all="ignore"):
        claims, sums = _numbers(labelled, numeric), _sums_above(table, labelled.rows, numeric)
        starts, counted_twice = [np.zeros_like(claims[0])], np.zeros_like(claims[0])
        for row, texts, claim, above in zip(labelled.rows, records, claims, sums, strict=True):
            place = next((n for n, cell in enumerate(texts) if re.match(_LABEL, cell)), 0)
            # By where the sum starts, the decimal mark and the column.
            fits = np.isclose(above - counted_twice - np.array(starts), claim, rtol=1e-4, atol=0)
            adding_up = {numeric[n] for n in fits.any(axis=(0, 1)).nonzero()[0]}
            is_sure = row == last_row or 2 * texts.count("") >= len(texts)
            others = {n for n, cell in enumerate(texts) if n != place and not is_marker(cell)}
            if (fits & (claim != 0)).any() and (is_sure or others <= adding_up):
                found[int(row)] = texts[place]
                starts.append(above - counted_twice)
                counted_twice = counted_twice + claim
            else:
                refuted.add(texts[place])
    return [row for row, label in found.items() if label not in refuted]


def _numbers(chunk: Chunk, positions: list[int]) -> NDArray[np.float64]:
    """(rows, decimal marks, positions), with 0 for what is no number."""
    read = [[parse(as_text(chunk.columns[n]), mark)[0] for mark in ".,"] for n in positions]
    return np.asarray(np.nan_to_num(np.array(read).T))


def _sums_above(table: Table, rows: NDArray[np.int64], positions: list[int]) -> NDArray[np.float64]:
    sums, running = [], np.zeros((1, 2, len(positions)))
    for chunk in filter(len, table.chunks()):
        running = np.concatenate([running[-1:], _numbers(chunk, positions)]).cumsum(axis=0)
        sums.append(running[:-1][np.isin(chunk.rows, rows)])
    return np.concatenate(sums)
