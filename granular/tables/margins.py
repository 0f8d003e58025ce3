"""What surrounds a table's cells and is no part of them: empty columns, a ruler and totals."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from granular.tables import cells
from granular.tables.cells import Chunk, Table, is_blank, tidy
from granular.tables.invalid import MOST_ROWS, rows_text
from granular.tables.summaries import find_summaries, may_have_summaries


def without_margins(table: Table, first_row: int | None) -> Table:
    """The table without columns that have neither name nor cells, totals or footnotes.

    If one column is left, it gets back its empty rows from `first_row` on.
    """
    empty = {position for position, name in enumerate(table.headers) if not tidy(name)}
    for chunk in table.chunks() if empty else ():
        empty = {position for position in empty if is_blank(chunk.columns[position]).all()}
        if not empty:
            break
    kept = [position for position in range(len(table.headers)) if position not in empty]

    @cache
    def summaries() -> list[int]:
        inner = replace(table, chunks=lambda: (chunk.select(kept) for chunk in table.chunks()))
        totals, footnotes = find_summaries(inner)
        for what, rows in ("totals", totals), ("footnote" + "s" * bool(footnotes[1:]), footnotes):
            if rows:
                table.notes.append(f"the {what} in {rows_text(rows[:MOST_ROWS], len(rows))}")
        return totals + footnotes

    def without_summaries(chunk: Chunk) -> Chunk:
        if may_have_summaries(chunk) and (found := np.isin(chunk.rows, summaries())).any():
            return chunk.take(np.flatnonzero(~found))
        return chunk

    def chunks() -> Iterator[Chunk]:
        stream = table.chunks()
        first = next(stream)
        yield first.slice(0, 0).select(kept)
        body: Iterator[Chunk] = filter(len, chain([first], stream))
        if kept[1:]:
            body = map(without_summaries, _without_ruler(body))
        elif first_row is not None:
            body = _with_empty_rows(body, first_row)
        for chunk in body:
            yield chunk.select(kept)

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
        is_ruler = not "".join(first.texts(0)).strip("-")
        if len(first) > is_ruler:
            yield first.slice(int(is_ruler), len(first))
    yield from chunks
