"""A Parquet file as a table. Its columns keep their types, and a pandas index is among them."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from granular.errors import FileError
from granular.tables import cells
from granular.tables.cells import Chunk, ColumnKind, Table, check_width, is_text
from granular.tables.originals import Originals

# Other keys, such as Spark's, list the columns, and would hide those that are added.
_LASTING_METADATA = (b"PANDAS_ATTRS", b"geo")
_CHUNKS_A_BATCH = 4  # a batch becomes a row group of the output, and small ones compress badly
_LONG_GROUP = 2**14  # rows
_SMALL_DICTIONARY = 2**12  # bytes
_ROWS_A_WORD = 8  # of a dictionary that is quicker to read than the cells

pa.array(pd.period_range("2000", periods=1).array)  # pandas then registers its own types with Arrow


class _PlainColumns(Sequence[pa.Array]):
    """Each is decoded when it is first asked for."""

    def __init__(self, stored: list[pa.Array]) -> None:
        self.stored = stored  # with the file's own types, or as dictionaries of those
        self._plain = cache(lambda position: plain_column(stored[position]))

    def __len__(self) -> int:
        return len(self.stored)

    def __getitem__(self, position: Any) -> Any:
        return list(self)[position] if isinstance(position, slice) else self._plain(position)


@dataclass(frozen=True)
class _Batch(Chunk):
    columns: _PlainColumns

    @classmethod
    def of(cls, stored: list[pa.Array], start: int) -> _Batch:
        for column in stored:
            column.validate(full=True)
        return cls(_PlainColumns(stored), start + 1 + np.arange(len(stored[0])))

    def slice(self, start: int, stop: int) -> Chunk:
        stored = [column[start:stop] for column in self.columns.stored]
        return _Batch(_PlainColumns(stored), self.rows[start:stop])

    def coded(self, position: int) -> pa.Array:
        column = self.columns.stored[position]
        is_coded = pa.types.is_dictionary(column.type) and is_text(column.dictionary)
        is_short = is_coded and _ROWS_A_WORD * len(column.dictionary) <= len(column)
        return column if is_short else self.columns[position]


def open_parquet(open_bytes: Callable[[], BinaryIO], name: str) -> Table:
    def reader(file: BinaryIO, unit: str, coded: list[int] | None = None) -> parquet.ParquetFile:
        options = {"buffer_size": 2**16, "pre_buffer": False, "read_dictionary": coded}
        return parquet.ParquetFile(file, coerce_int96_timestamp_unit=unit, **options)

    with open_bytes() as file:
        unit = _int96_unit(reader(file, "us"), reader(file, "ns"))
        schema, counter = stored_schema(plain := reader(file, unit))
        coded = _repetitive_text(plain)
        types = stored_schema(reader(file, unit, coded))[0].types
    if not schema.names:
        raise FileError(f"{name} is empty")
    check_width(len(schema), name)

    def chunks() -> Iterator[Chunk]:
        yield _Batch.of([pa.nulls(0, kind) for kind in types], 0)
        with open_bytes() as file:
            start, most = 0, 1 + _CHUNKS_A_BATCH * cells.CHUNK_CELLS // len(schema)
            for batch in _batches(reader(file, unit, coded), most):
                columns = batch.columns
                if counter is not None:
                    ids = counter[start : start + len(batch)]
                    columns.insert(0, pa.array(np.arange(ids.start, ids.stop, ids.step)))
                yield _Batch.of(columns, start)
                start += len(batch)

    def stored(chunk: Chunk) -> list[pa.Array]:
        assert isinstance(chunk, _Batch)
        return chunk.columns.stored

    kinds: dict[int, ColumnKind] = {
        position: "category"
        for position, field in enumerate(schema)
        if pa.types.is_dictionary(field.type)
    }
    table = Table(name, schema.names, chunks, kinds, stored_as_text=range(len(schema)))
    table.index = [
        each for each in _pandas(schema).get("index_columns", ()) if each in schema.names
    ]
    table.originals[".parquet"] = Originals(stored, schema=schema)
    return table


def _has_long_groups(file: parquet.ParquetFile) -> bool:
    return bool(file.metadata.num_rows >= _LONG_GROUP * max(1, file.num_row_groups))


def _repetitive_text(file: parquet.ParquetFile) -> list[int]:
    """The columns of text that are stored as short codes, which need never be spelt out.

    Each row group has its own dictionary and so ends a batch, which would make short groups slow.
    """
    if not _has_long_groups(file):
        return []
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    texts = {f.name for f in file.schema_arrow if f.type in (pa.string(), pa.large_string())}
    return [
        position
        for position, column in enumerate(file.schema)
        if column.path == column.name
        and column.name in texts
        and all(_has_few_words(group.column(position)) for group in groups)
    ]


def _has_few_words(part: parquet.ColumnChunkMetaData) -> bool:
    """Each batch carries its group's whole dictionary, and would write it out again."""
    if any(name.startswith("DELTA") for name in part.encodings):  # Arrow reads these only as text
        return False
    words = size = part.total_uncompressed_size
    if part.has_dictionary_page:
        words = part.data_page_offset - part.dictionary_page_offset
    return bool(words <= _SMALL_DICTIONARY and size <= 2 * max(part.num_values, _LONG_GROUP))


def _batches(file: parquet.ParquetFile, most: int) -> Iterator[pa.RecordBatch]:
    """A long row group in equal parts, so that none is a short remainder."""
    if not _has_long_groups(file):
        yield from file.iter_batches(most, use_threads=False)
        return
    for number in range(file.num_row_groups):
        if rows := file.metadata.row_group(number).num_rows:
            size = math.ceil(rows / math.ceil(rows / most))
            yield from file.iter_batches(size, [number], use_threads=False)


def stored_schema(file: parquet.ParquetFile) -> tuple[pa.Schema, range | None]:
    """The file's columns, with the metadata that stays true when more are added.

    pandas saves an index of evenly spaced ids as a range in the metadata. If it has a name, it
    becomes the first column, and its values are returned too.
    """
    schema, counter = file.schema_arrow, None
    metadata = {k: v for k, v in (schema.metadata or {}).items() if k in _LASTING_METADATA}
    match pandas := _pandas(schema):
        case {
            "columns": list(described),
            "index_columns": [
                {"name": str(name), "start": int(start), "stop": int(stop), "step": int(step)}
            ],
        } if step and name not in schema.names:
            if len(ids := range(start, stop, step)) == file.metadata.num_rows:
                schema, counter = schema.insert(0, pa.field(name, pa.int64())), ids
                types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
                described.append({"name": name, "field_name": name, **types})
                pandas["index_columns"] = [name]
    if pandas:  # it would take our columns' names for numbers or tuples, if theirs are
        metadata[b"pandas"] = json.dumps(pandas | {"column_indexes": []})
    return schema.with_metadata(metadata), counter


def _pandas(schema: pa.Schema) -> dict[str, Any]:
    try:
        return dict(schema.pandas_metadata or {})
    except (ValueError, TypeError):  # the cells can be read without it
        return {}


def _int96_unit(coarse: parquet.ParquetFile, fine: parquet.ParquetFile) -> str:
    """Microseconds, since nanoseconds wrap around after 2262, unless only those hold every time."""
    if not any(column.physical_type == "INT96" for column in coarse.schema):
        return "us"
    types = zip(coarse.schema_arrow, fine.schema_arrow.types, strict=True)
    names = [f.name for f, other in types if f.type != other and pa.types.is_timestamp(other)]
    has_nanoseconds = False
    for exact in fine.iter_batches(columns=names) if names else ():
        for column in exact.columns:
            has_nanoseconds |= (column.drop_null().cast(pa.int64()).to_numpy() % 1000).any()
    for rounded in coarse.iter_batches(columns=names) if has_nanoseconds else ():
        try:
            rounded.cast(pa.schema((name, pa.timestamp("ns")) for name in names))
        except pa.ArrowInvalid:
            return "us"
    return "ns" if has_nanoseconds else "us"


def plain_column(column: pa.Array) -> pa.Array:
    """A column as a `Chunk` holds it: no dictionary, and one type of text."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if getattr(column.type, "extension_name", "").startswith("pandas."):  # 2020-01 is stored as 600
        return pa.array(
            [None if pd.isna(c) else str(c) for c in column.to_pandas()], pa.large_string()
        )
    textual = is_text(column) or pa.types.is_string_view(column.type)
    return column.cast(pa.large_string()) if textual else column
