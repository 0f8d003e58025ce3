"""A table's file to a DataFrame."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd

from granular.errors import DataError, TableWarning
from granular.model.model import Model
from granular.model.names import NameIndex, listing
from granular.model.percentages import threshold_size
from granular.model.statements import NumericInput
from granular.tables.cells import Chunk, Table, unwrapped
from granular.tables.headings import is_unnamed_index
from granular.tables.number_parser import NumberParser
from granular.tables.read_options import ReadOptions, option
from granular.tables.sources import Source, open_table
from granular.tables.typed_columns import (
    TypedColumn,
    category_column,
    inferred_column,
    number_column,
    text_column,
)
from granular.threads import in_threads, thread_count

_MOST_ERRORS = 10
_ROWS_WORTH_THREADS = 2**15  # fewer are read before threads would have started


def read_table(
    source: Source,
    *,
    numbers: Collection[str] = (),
    categories: Collection[str] = (),
    file_rows: bool = False,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read CSV, TSV, a workbook, Parquet or ARFF, gzipped or not.

    `source` is a path, an open file, or "-" for standard input.

    The layout is found from the file. Where it is in doubt, a `GranularError` asks for `sheet`
    (a name, or a number from 1), `separator`, `decimal` ("." or ",") or `header` (a row number
    from 1, or 0 for none). Missing cells are NaN, and categories stay text.

    `numbers` and `categories` name columns whose types a rule base declares; no other column can
    then cause an error. Words in such a column of numbers are left in it for the rules to judge.
    If `categories` maps each name to its values, other markers such as NA are read as missing.

    With `file_rows`, the index is each row's number in the file, which errors then report.
    A `TableWarning` names any rows that were skipped, such as titles and totals.
    """
    frame, skipped = read_with_notes(source, numbers, categories, **options)
    if skipped:
        warnings.warn(skipped_text(skipped), TableWarning, stacklevel=2)
    asked = {*numbers, *categories}
    index = [name for name in frame.columns if is_unnamed_index(name) and name not in asked]
    if index and not file_rows:  # as in pandas, so that no learner takes it for a feature
        return frame.set_index(index).rename_axis([None] * len(index))
    frame = frame.drop(columns=index)
    return frame if file_rows else frame.reset_index(drop=True)


def skipped_text(skipped: Iterable[str]) -> str:
    return f"Skipped {' and '.join(skipped)}."


def read_with_notes(
    source: Source,
    numbers: Collection[str],
    categories: Collection[str],
    **options: Unpack[ReadOptions],
) -> tuple[pd.DataFrame, list[str]]:
    """`read_table` with the file's row numbers, and what was skipped."""
    with open_table(source, [*numbers, *categories], options) as table:
        inferred = range(0 if numbers or categories else len(table.names))
        refuse_twins(table, inferred, "rename one")
        chunk = table.load()
        declared = DeclaredColumns(table, numbers, categories, options.get("decimal"), inferred)

        def read(position: int) -> TypedColumn:
            if position in declared.positions:
                return declared.read(chunk, position, text_column)
            try:
                return inferred_column(declared.parser, chunk, position, _way_out)
            except DataError:
                if inferred:
                    raise
                return text_column(chunk.columns[position])

        threads = thread_count(None) if len(chunk) >= _ROWS_WORTH_THREADS else 1
        return numbered_frame(read_each(read, table.positions, threads), chunk), table.notes


def _way_out(_name: str, _word: str) -> str:
    return f"declare the column's type, as {option('categories')} does in Python"


class DeclaredColumns:
    """The columns whose types the caller gives, as `read_table` takes them."""

    def __init__(
        self,
        table: Table,
        numbers: Collection[str],
        categories: Collection[str],
        decimal: str | None,
        inferred: Collection[int] = (),
    ) -> None:
        self.numeric = _by_position(table, numbers)
        self.categorical = _by_position(table, categories)
        self.positions = self.numeric | self.categorical
        self.parser = NumberParser(table, decimal, self.numeric, inferred)

    def read(self, chunk: Chunk, position: int, words: Callable[..., TypedColumn]) -> TypedColumn:
        if position in self.categorical:
            return words(chunk.coded(position), self.categorical[position])
        return number_column(self.parser, chunk, position)

    def frame(self, chunk: Chunk) -> pd.DataFrame:
        """These columns alone, in the form that is quickest to classify."""
        names = self.parser.table.names
        columns = {names[n]: self.read(chunk, n, category_column) for n in self.positions}
        return numbered_frame(columns, chunk)


class DeclaredTypes(TypedDict):
    numbers: dict[str, float | None]  # with the size of each one's thresholds, for percentages
    categories: dict[str, tuple[str, ...]]


def declared_types(*models: Model) -> DeclaredTypes:
    """The inputs that rules use, for `read_table(path, **declared_types(rules.model))`."""
    types = DeclaredTypes(numbers={}, categories={})
    for model, name in ((each, name) for each in models for name in each.used_inputs):
        declared = model.inputs[name]
        if isinstance(declared, NumericInput):
            types["numbers"][name] = threshold_size(model, name)
        else:
            earlier = types["categories"].get(name, ())
            types["categories"][name] = earlier + declared.categories + declared.missing
    return types


def read_each(
    read: Callable[[int], TypedColumn], positions: Mapping[str, int], threads: int = 1
) -> dict[str, TypedColumn]:
    """The named columns. The error names every column that cannot be read, not just the first."""

    def attempt(position: int) -> TypedColumn | DataError:
        try:
            column = read(position)
        except DataError as error:
            return error
        # Numbers may still lie in Arrow's memory, which pandas could not edit.
        return np.require(column, requirements="W") if isinstance(column, np.ndarray) else column

    results = in_threads(attempt, list(positions.values()), threads)
    errors = [each for each in results if isinstance(each, DataError)]
    named = zip(positions, results, strict=True)
    columns = {name: each for name, each in named if not isinstance(each, DataError)}
    if len(errors) > 1:
        lines = [f"{len(errors):,} columns cannot be read", *map(str, errors[:_MOST_ERRORS])]
        raise DataError("\n  ".join(lines + ["..."] * (len(errors) > _MOST_ERRORS)))
    if errors:
        raise errors[0]
    return columns


def numbered_frame(columns: Mapping[str, TypedColumn], chunk: Chunk) -> pd.DataFrame:
    return pd.DataFrame(columns, index=pd.Index(chunk.rows, copy=False), copy=False)


def _by_position(table: Table, names: Collection[str]) -> dict[int, Any]:
    """Each name's column, with what `names` maps it to if anything. Two that fit are an error."""
    index, found = NameIndex(table.names), {}
    written = Counter(map(unwrapped, table.headers))
    for name in names:
        matches = index.matches(name) or index.matches(unwrapped(name))
        if len(matches) > 1:
            raise DataError(
                f"{table.name} has columns {listing(matches)}, which all fit {name!r}; rename one"
            )
        for match in matches:
            if written[match] > 1:
                raise DataError(f"{table.name} has two columns named {match!r}; rename one")
            found[index.positions[match]] = names[name] if isinstance(names, Mapping) else None
    return found


def refuse_twins(table: Table, positions: Iterable[int], remedy: str) -> None:
    """Raise if two of the columns have names that are the same, or the same but for case."""
    seen: dict[str, int] = {}
    for position in positions:
        written = unwrapped(table.headers[position]) or table.names[position]
        # A format that declares its columns means the case that it gives them.
        first = seen.setdefault(written if table.kinds else written.casefold(), position)
        if first != position:
            twins = listing([table.names[first], table.names[position]])
            same = (
                "have the same name"
                if written == unwrapped(table.headers[first])
                else "differ only in case"
            )
            raise DataError(f"in {table.name}, the columns {twins} {same}; {remedy}")
