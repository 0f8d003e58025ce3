"""Rows that are about a table rather than in it: totals, subtotals and footnotes."""

from __future__ import annotations

import re
from itertools import compress, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from granular.arrays import Mask
from granular.model.names import tidy
from granular.model.number_spellings import is_number
from granular.model.values import is_marker
from granular.tables import text_kernels
from granular.tables.cells import Chunk, Table, as_text, holds_any, is_text, join, mask, text_bytes
from granular.tables.number_parser import parse
from granular.tables.regular_text import TextChunk
from granular.tables.text_volume import volume

_LABEL = r"(?i)^\s*((.* |sub-?)?totals?|sum|(zwischen)?summe|gesamt|totaal|totale):?\s*$"
_LAST_WORD = "(?i)(totals?|sum|summe|gesamt|totaal|totale)([^a-z]|$)"  # of every label
_STEMS = (b"tota", b"sum", b"samt")  # every label has one, and an l or an m
_REMARK = re.compile(r"^[*†]|: |\S+ \S+ \S+ \S")
_MOST_TOTALS = 2_000  # more are a category, and only the last row may still be a total
_MOST_FOOTNOTES = 20


def may_have_summaries(chunk: Chunk) -> bool:
    """A quick look, which spares most tables the search."""
    return bool(len(chunk) and (_is_labelled(chunk).any() or _lone_words(chunk, len(chunk) - 1)))


def find_summaries(table: Table) -> tuple[list[int], list[int]]:
    """The numbers of the rows of totals, and of the footnotes."""
    labelled, tail, size = [], list[Chunk](), 0
    for chunk in table.chunks():
        if size <= _MOST_TOTALS:
            labelled.append(_labelled(chunk))
            size += len(labelled[-1])
        end = join([*tail, chunk.slice(max(0, len(chunk) - _MOST_FOOTNOTES - 1), len(chunk))])
        tail = [end.slice(max(0, len(end) - _MOST_FOOTNOTES - 1), len(end))]
    end = tail[0]
    last = len(end) - 1  # the last row that can be no footnote
    while last > 0 and _lone_words(end, last):
        last -= 1
    candidates = join(labelled)
    if size > _MOST_TOTALS:
        final = _labelled(end.slice(last, last + 1))
        candidates = join([candidates.slice(0, _MOST_TOTALS), final])
    totals = _totals(table, candidates)
    totals = [row for row in totals if size <= _MOST_TOTALS or row == end.rows[last]]
    spacing = min(np.diff(end.rows[: last + 1]), default=1)
    for n in range(last + 1, len(end)):
        # With no total above it, a lone cell could be a record of which only the name is known.
        has_gap = end.rows[n] - end.rows[n - 1] > spacing
        stands_apart = has_gap and _REMARK.search(_lone_words(end, n))
        if end.rows[n - 1] in totals or (stands_apart and end.columns[2:]):
            return totals, end.rows[n:].tolist()
    return totals, []


def _labelled(chunk: Chunk) -> Chunk:
    return chunk.take(np.flatnonzero(_is_labelled(chunk)))


def _is_labelled(chunk: Chunk) -> Mask:
    found = np.zeros(len(chunk), bool)
    if isinstance(chunk, TextChunk):  # only the rows that have the word need to be split
        if _has_stem(lines := chunk.columns.lines):
            rows = np.flatnonzero(mask(pc.match_substring_regex(lines, _LAST_WORD)))
            found[rows] = _is_labelled(Chunk(list(chunk.take(rows).columns), rows))
        return found
    for column in filter(is_text, chunk.columns):
        if _has_stem(column):
            found |= mask(pc.match_substring_regex(column, _LABEL))
    return found


def _has_stem(column: pa.Array) -> bool:
    content = text_bytes(column)
    if volume.repays_compiling:
        return text_kernels.holds_stem(content, _STEMS)
    if not holds_any(column, "lLmM"):
        return False
    lower = content.to_pybytes().lower()
    return any(stem in lower for stem in _STEMS)


def _lone_words(chunk: Chunk, row: int) -> str:
    """The row's only cell, if that is words."""
    filled = list(islice(filter(None, chunk.texts(row)), 2))
    return filled[0] if len(filled) == 1 and not is_number(filled[0]) else ""


def _totals(table: Table, labelled: Chunk) -> list[int]:
    """The rows with nothing but sums of the rows above, if all others with the same label do too.

    "Total" may be a category, as of a knee replacement, and one such row may add up by chance.
    That is most likely where it repeats a single cell, so one of the totals must do more.
    """
    columns = [[tidy(cell or "") for cell in as_text(c).tolist()] for c in labelled.columns]
    numeric = [n for n, texts in enumerate(columns) if any(map(is_number, texts))]
    if not numeric:
        return []
    found, refuted, convincing = {}, set(), []
    with np.errstate(all="ignore"):
        claims, sums = _numbers(labelled, numeric), _sums_above(table, labelled.rows, numeric)
        starts, counted_twice = [np.zeros_like(claims[0])], np.zeros_like(claims[0])
        for row, claim, above, *texts in zip(labelled.rows, claims, sums, *columns, strict=True):
            place = next((n for n, cell in enumerate(texts) if re.match(_LABEL, cell)), 0)
            if (label := (place, texts[place])) in refuted:
                continue
            # By where the sum starts, the decimal mark and the column.
            added, terms = (above - counted_twice - np.array(starts)).swapaxes(0, 1)
            fits = np.isclose(added, claim[0], rtol=1e-4, atol=0)
            is_sum = fits & (claim[0] != 0)
            holds = is_sum.any(axis=(0, 1)) | (fits & (claim[0] == 0)).all(axis=1).any(axis=0)
            others = {n for n, cell in enumerate(texts) if n != place and not is_marker(cell)}
            if not others or not others.issubset(compress(numeric, holds)):
                refuted.add(label)
                continue
            found[int(row)] = label
            starts.append(above - counted_twice)
            counted_twice = counted_twice + claim
            if (is_sum & (terms > 1)).any():
                convincing.append(label)
    if refuted.issuperset(convincing):
        return []
    return [row for row, label in found.items() if label not in refuted]


def _numbers(chunk: Chunk, positions: list[int]) -> NDArray[np.float64]:
    """(rows, 2, decimal marks, positions): each number or else 0, and 1 where that is not 0."""
    read = [[parse(as_text(chunk.columns[n]), mark)[0] for mark in ".,"] for n in positions]
    values = np.nan_to_num(np.array(read).T)
    return np.stack([values, values != 0], axis=1)


def _sums_above(table: Table, rows: NDArray[np.int64], positions: list[int]) -> NDArray[np.float64]:
    sums, running = [], np.zeros((1, 2, 2, len(positions)))
    for chunk in filter(len, table.chunks()):
        running = np.concatenate([running[-1:], _numbers(chunk, positions)]).cumsum(axis=0)
        sums.append(running[:-1][np.isin(chunk.rows, rows)])
    return np.concatenate(sums)
