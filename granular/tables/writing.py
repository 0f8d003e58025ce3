"""Tables to CSV, TSV, xlsx, Parquet and JSON Lines, a chunk at a time and whole or not at all."""

from __future__ import annotations

import gzip
import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

import pandas as pd
import pyarrow as pa

from granular.errors import FileError, GranularError
from granular.files import StrPath, replacing
from granular.model.names import cell_text
from granular.tables.cells import (
    CHUNK_CELLS,
    Dialect,
)
from granular.tables.delimited_writer import delimited_writer
from granular.tables.headings import distinct_names
from granular.tables.originals import Cells, Originals, listed

type Write = Callable[[Sequence[Cells]], None]
type JsonReport = Callable[[], Mapping[str, object]]

SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t", ".tab": "\t"}


def write_table(frame: pd.DataFrame, path: StrPath) -> None:
    """Write a frame without its index, in the format of the path's suffix; "-" is CSV output."""
    if not (isinstance(frame, pd.DataFrame) and isinstance(path, str | os.PathLike)):
        kinds = f"{type(frame).__name__} and {type(path).__name__}"
        raise GranularError(f"expected a DataFrame and a path, not {kinds}")
    columns = [arrow_column(column) for _, column in frame.items()]
    with table_writer(path, [str(name) for name in frame.columns]) as write:
        step = 1 + CHUNK_CELLS // max(1, len(columns))
        for start in range(0, max(1, len(frame)), step):
            write([column[start : start + step] for column in columns])


def arrow_column(column: pd.Series) -> pa.Array:
    """A column for Arrow, as text if its cells are of several types or of one that files lack."""
    with suppress(pa.ArrowException, OverflowError):
        array = pa.array(column, from_pandas=True)
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
        if array.type in (pa.null(), pa.string()):  # pandas 2's text, which chunks must agree on
            return array.cast(pa.large_string())
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    return pa.array(column.astype(object).map(cell_text, na_action="ignore"), from_pandas=True)


def names_a_folder(output: str) -> bool:
    path = Path(output)
    is_new = not (path.suffix or path.exists())
    return output != "-" and (is_new or output.endswith(("/", os.sep)) or path.is_dir())


def output_suffix(path: StrPath) -> str:
    """The suffix that decides the format, leaving a final .gz aside."""
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    if suffix not in (*SEPARATORS, ".xlsx", ".parquet", ".jsonl", ".ndjson"):
        raise FileError(f"cannot write {path}: name it .csv, .tsv, .xlsx, .parquet or .jsonl")
    return ".jsonl" if suffix == ".ndjson" else suffix


@contextmanager
def table_writer(
    path: StrPath,
    given: Sequence[str],
    added: Sequence[str] = (),
    *,
    numbers: Mapping[int, str] | None = None,
    dialect: Dialect | None = None,
    report: JsonReport | None = None,
    originals: Originals | None = None,
) -> Iterator[Write]:
    """A function to call with each chunk's columns. The file appears when the block ends well.

    `given` names the user's columns, which stay as they are, and `added` ours, which follow them.
    `numbers` gives the decimal mark of each text column that a workbook should hold as numbers.
    `dialect` is that of a text file, in place of the usual one for its suffix.
    `report` asks for one JSON object: the rows as "predictions", then what it returns at the end.
    `originals` is for a caller that passes their columns in place of a chunk's.
    """
    suffix, names = output_suffix(path), [*given, *added]
    if not names:
        raise FileError(f"cannot write {path}: the table has no columns")
    with ExitStack() as stack:
        file = sys.stdout.buffer if path == "-" else stack.enter_context(replacing(path))
        if str(path).lower().endswith(".gz"):
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 4, file, mtime=0)))
        writer: AbstractContextManager[Write]
        if report:
            writer = _json_report(file, distinct_names(names), report)
        elif suffix == ".xlsx":
            from granular.tables.workbook_writer import workbook_writer

            headers = originals.headers() if originals and originals.headers else []
            writer = workbook_writer(file, headers, names, numbers or {})
        elif suffix == ".parquet":
            writer = _parquet(file, distinct_names(names), originals and originals.schema)
        elif suffix in SEPARATORS:
            writer = delimited_writer(
                file, names, len(given), dialect or Dialect(SEPARATORS[suffix])
            )
        else:
            writer = _json_lines(file, distinct_names(names))
        with writer as write:
            yield write
        file.flush()


def _json_rows(names: Sequence[str], columns: Sequence[Cells]) -> list[str]:
    def values(column: Cells) -> list[object]:
        cells: list[Any] = listed(column)
        if isinstance(column, list) or not pa.types.is_floating(column.type):
            return cells
        # JSON has neither NaN nor infinity.
        return [None if x is None or x != x else str(x) if math.isinf(x) else x for x in cells]

    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    rows = zip(*map(values, columns), strict=True)
    return [encode(dict(zip(names, row, strict=True))) for row in rows]


@contextmanager
def _json_lines(file: BinaryIO, names: Sequence[str]) -> Iterator[Write]:
    def write(columns: Sequence[pa.Array]) -> None:
        file.write("".join(f"{row}\n" for row in _json_rows(names, columns)).encode())

    yield write


@contextmanager
def _json_report(file: BinaryIO, names: Sequence[str], report: JsonReport) -> Iterator[Write]:
    opening, started = '{"predictions": [', False

    def write(columns: Sequence[pa.Array]) -> None:
        nonlocal started
        if rows := ",\n".join(_json_rows(names, columns)):
            file.write(f"{',' if started else opening}\n{rows}".encode())
            started = True

    yield write
    file.write(f"{'' if started else opening}\n], {json.dumps(report())[1:]}\n".encode())


@contextmanager
def _parquet(file: BinaryIO, names: Sequence[str], given: pa.Schema | None) -> Iterator[Write]:
    from pyarrow import parquet

    with ExitStack() as stack:
        writer = None

        def write(columns: Sequence[pa.Array]) -> None:
            nonlocal writer
            batch = pa.record_batch(list(columns), names=names)
            schema = batch.schema
            if given is not None:
                own = (field.with_name(name) for field, name in zip(given, names, strict=False))
                schema = pa.schema([*own, *list(schema)[len(given) :]], given.metadata)
            held = pa.schema(map(_as_held, schema, columns))
            if writer is None:
                options = {"store_schema": False, "write_batch_size": 2**14}
                writer = stack.enter_context(parquet.ParquetWriter(file, held, **options))
                writer.add_key_value_metadata(_schema_as_metadata(schema))
            writer.write_batch(pa.record_batch(list(columns), schema=held))

        yield write


def _as_held(field: pa.Field, column: pa.Array) -> pa.Field:
    """Text is stored alike whether it comes as a dictionary or not, so it need not be decoded."""
    return field.with_type(column.type) if pa.types.is_dictionary(column.type) else field


def _schema_as_metadata(schema: pa.Schema) -> dict[bytes, bytes]:
    """What Arrow puts in a file so as to read its columns back with these types."""
    from pyarrow import parquet

    parquet.write_metadata(schema, empty := pa.BufferOutputStream())
    return dict(parquet.read_metadata(pa.BufferReader(empty.getvalue())).metadata)
