"""Streams a table to an output with computed columns added, and its own cells untouched."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from typing import Unpack

import pandas as pd
import pyarrow as pa

from granular.batch.output_dialect import dialect_like, text_numbers
from granular.files import StrPath
from granular.model.values import InvalidValue
from granular.tables import cells
from granular.tables.cells import Chunk, Dialect, Table
from granular.tables.delimited_writer import extended_rows
from granular.tables.headings import names_beside
from granular.tables.originals import Cells
from granular.tables.read_options import ReadOptions
from granular.tables.reading import DeclaredColumns
from granular.tables.sources import open_table
from granular.tables.writing import (
    SEPARATORS,
    JsonReport,
    arrow_column,
    output_suffix,
    table_writer,
)
from granular.threads import helper_count, streamed

type Compute = Callable[[pd.DataFrame], pd.DataFrame]
type ExtendedRows = Sequence[Cells] | pa.Buffer  # columns, or text that is ready to write


def extend_table(
    source: StrPath,
    compute: Compute,
    output: StrPath,
    *,
    numbers: Collection[str],
    categories: Collection[str],
    report: JsonReport | None = None,
    watch: Callable[[pd.DataFrame], None] = lambda _: None,
    watch_all: bool = False,
    n_jobs: int | None = 1,
    **options: Unpack[ReadOptions],
) -> list[str]:
    """Write each row followed by what `compute` makes of it, and return what was skipped.

    `compute` gets the declared columns a chunk at a time, indexed by each row's number in the
    file. So does `watch`: from the chunk in which `compute` refuses a value to the end, or from the
    start with `watch_all`. With more than one of `n_jobs`, `compute` gets several chunks at once.
    For `report`, see `table_writer`.
    """
    suffix = output_suffix(output)
    with open_table(source, [*numbers, *categories], options) as table:
        declared = DeclaredColumns(table, numbers, categories, options.get("decimal"))
        # With every column present, the error about an absent one can suggest the nearest name.
        no_rows = declared.frame(table.head.slice(0, 0)).reindex(columns=table.names)
        added = names_beside(table.names, [str(name) for name in compute(no_rows).columns])
        originals = table.originals.get(".jsonl" if report else suffix)
        marks = text_numbers(declared) if suffix == ".xlsx" and not originals else {}
        pieces = _pieces(table, 1 + 4 * cells.CHUNK_CELLS // len(table.headers + added))
        dialect = None if output == "-" else dialect_like(declared, added, suffix)
        if suffix in SEPARATORS and not report:
            dialect = dialect or Dialect(SEPARATORS[suffix])
            if table.dialect and table.dialect.separator == dialect.separator:
                table.unread.update(set(range(len(table.headers))) - set(declared.positions))
        refusals: list[InvalidValue] = []

        def extended(chunk: Chunk) -> tuple[pd.DataFrame, ExtendedRows | InvalidValue]:
            frame = declared.frame(chunk)
            try:
                if refusals:
                    return frame, refusals[0]
                results = [arrow_column(column) for _, column in compute(frame).items()]
            except InvalidValue as error:
                return frame, error
            if dialect and not report:
                return frame, extended_rows(chunk, results, dialect)
            return frame, [*(originals.columns(chunk) if originals else chunk.columns), *results]

        def watched() -> Iterator[ExtendedRows]:
            for frame, rows in computed:
                if isinstance(rows, InvalidValue):
                    refusals.append(rows)
                if refusals or watch_all:
                    watch(frame)
                if not refusals:
                    yield rows
            if refusals:
                raise refusals[0]

        # Three stages run at once: this thread reads, several compute, and one writes.
        helpers = helper_count(n_jobs)
        with (
            table_writer(
                output,
                table.headers,
                added,
                numbers=marks,
                dialect=dialect,
                report=report,
                originals=originals,
            ) as write,
            closing(streamed(extended, pieces, helpers)) as computed,
            closing(streamed(write, watched(), min(1, helpers))) as written,
        ):
            deque(written, maxlen=0)
    return table.notes


def _pieces(table: Table, usual: int) -> Iterator[Chunk]:
    """Each chunk in equal parts of about that many rows."""
    for chunk in table.chunks():
        step = math.ceil(len(chunk) / max(1, round(len(chunk) / usual))) or 1
        for start in range(0, max(1, len(chunk)), step):
            yield chunk.slice(start, start + step)
