"""A Parquet file as a table. Its columns keep their types."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from granular.errors import FileError
from granular.tables import cells
from granular.tables.cells import Chunk, Kind, Table, check_width, is_text


def open_parquet(open_bytes: Callable[[], BinaryIO], name: str) -> Table:
    with open_bytes() as file:
        schema = parquet.read_schema(file)
    if not schema.names:
        raise FileError(f"{name} is empty")
    check_width(len(schema), name)

    def plain(column: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        column.validate(full=True)
        textual = is_text(column) or pa.types.is_string_view(column.type)
        return column.cast(pa.large_string()) if textual else column

    def chunks() -> Iterator[Chunk]:
        yield Chunk([plain(pa.nulls(0, field.type)) for field in schema], np.arange(0))
        with open_bytes() as file:
            row, size = 1, 1 + cells.CHUNK_CELLS // len(schema)
            reader = parquet.ParquetFile(file, buffer_size=2**16, pre_buffer=False)
            for batch in reader.iter_batches(size, use_threads=False):
                yield Chunk(
                    [plain(column) for column in batch.columns], row + np.arange(len(batch))
                )
                row += len(batch)

    kinds: dict[int, Kind] = {
        position: "category"
        for position, field in enumerate(schema)
        if pa.types.is_dictionary(field.type)
    }
    return Table(name, schema.names, chunks, kinds, stored_as_text=range(len(schema)))
