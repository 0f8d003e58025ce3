"""What surrounds a table's cells and is no part of them: empty columns, a ruler and totals."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from granular.tables import cells
from granular.tables.cells import Chunk, Table, as_text, is_blank, tidy
from granular.tables.numbers import is_number, parse

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt:?|totaal:?|totale:?", re.IGNORECASE)


def without_margins(table: Table, first_row: int | None) -> Table:
    """The table without columns that have neither name nor cells, and without a row of totals.

    If one column is left, it gets back its empty rows from `first_row` on.
    """
    empty = {position for position, name in enumerate(table.headers) if not tidy(name)}
    for chunk in table.chunks() if empty else ():
        empty = {position for position in empty if is_blank(chunk.columns[position]).all()}
        if not empty:
            break
    kept = [position for position in range(len(table.headers)) if position not in empty]

    def chunks() -> Iterator[Chunk]:
        stream = table.chunks()
        first = next(stream)
        last = first.slice(0, 0)
        body: Iterator[Chunk] = filter(len, chain([first], stream))
        if kept[1:]:
            body = _without_ruler(body)
        elif first_row is not None:
            body = _with_empty_rows(body, first_row)
        for chunk in body:
            yield last.select(kept)
            last = chunk
        if len(last) and _is_total(last.slice(len(last) - 1, len(last)), table):
            if (note := f"the totals in row {last.rows[-1]}") not in table.notes:
                table.notes.append(note)
            last = last.slice(0, len(last) - 1)
        yield last.select(kept)

    decimals = {new: table.decimals[old] for new, old in enumerate(kept) if old in table.decimals}
    headers = [table.headers[position] for position in kept]
    texts = {new for new, old in enumerate(kept) if old in table.stored_as_text}
    return replace(table, headers=headers, chunks=chunks, decimals=decimals, stored_as_text=texts)


def _with_empty_rows(chunks: Iterator[Chunk], row: int) -> Iterator[Chunk]:
    """The chunks with no row left out: in a table of one column, an empty row is a missing cell."""
    for chunk in chunks:
        while row <= chunk.rows[-1]:
            rows = np.arange(row, min(row + cells.CHUNK_CELLS, chunk.rows[-1] + 1))
            nearest = np.searchsorted(chunk.rows, rows)
            taken = pa.array(nearest, mask=chunk.rows[nearest] != rows)
            yield Chunk([column.take(taken) for column in chunk.columns], rows)
            row += len(rows)


def _without_ruler(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """The chunks without a first row of dashes, which underlines the header or gives no units."""
    for first in islice(chunks, 1):
        is_ruler = not "".join(_first_row(first)).strip("-")
        if len(first) > is_ruler:
            yield first.slice(int(is_ruler), len(first))
    yield from chunks


def _first_row(chunk: Chunk) -> list[str]:
    return [tidy(as_text(column[:1])[0].as_py() or "") for column in chunk.columns]


def _is_total(row: Chunk, table: Table) -> bool:
    """Whether the last row calls itself a total, and holds the sum of some column above it."""
    texts = _first_row(row)
    if not any(map(_TOTAL.fullmatch, texts)):
        return False
    readings = [(n, mark) for n, cell in enumerate(texts) if is_number(cell) for mark in ".,"]

    def sums(chunk: Chunk) -> np.ndarray:
        return np.array([np.nansum(parse(as_text(chunk.columns[n]), m)[0]) for n, m in readings])

    labels, total = 0, np.zeros(len(readings))
    label = next(n for n, cell in enumerate(texts) if _TOTAL.fullmatch(cell))
    with np.errstate(all="ignore"):
        for chunk in table.chunks():
            total += sums(chunk)
            labels += as_text(chunk.columns[label]).tolist().count(texts[label])
        claimed = sums(row)
        adds_up = np.isclose(total - claimed, claimed, rtol=1e-4) & (claimed != 0)
    return labels <= 1 and bool(adds_up.any())
