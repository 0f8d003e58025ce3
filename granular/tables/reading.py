"""A table's file to a DataFrame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypedDict, Unpack

import pandas as pd

from granular.errors import DataError
from granular.model.model import Model
from granular.model.names import NameIndex, listing
from granular.model.statements import NumericInput
from granular.tables.cells import Chunk, Table, unwrapped
from granular.tables.columns import Column, inferred_column, number_column, text_column
from granular.tables.numbers import NumberParser
from granular.tables.options import ReadOptions, on_command_line, option
from granular.tables.sources import Source, open_table

_MOST_ERRORS = 10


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
    """
    with open_table(source, [*numbers, *categories], options) as table:
        reader = NumberParser(table, options.get("decimal"))
        numeric, categorical = locate(table, numbers), locate(table, categories)
        if not (numbers or categories):
            refuse_twins(table, range(len(table.names)), "rename one")
        chunk = table.load()
        way_out = "" if on_command_line.get() else option("categories")  # it has no flag

        def read(position: int) -> Column:
            if position in categorical:
                declared = declared_values(categories, categorical[position])
                return text_column(chunk.columns[position], declared)
            if position in numeric:
                return number_column(reader, chunk, position)
            try:
                return inferred_column(reader, chunk, position, way_out)
            except DataError:
                if not (numbers or categories):
                    raise
                return text_column(chunk.columns[position])

        frame = numbered_frame(read_each(read, table.positions), chunk)
    return frame if file_rows else frame.reset_index(drop=True)


class DeclaredTypes(TypedDict):
    numbers: list[str]
    categories: dict[str, tuple[str, ...]]


def declared_types(*models: Model) -> DeclaredTypes:
    """The inputs that rules use, for `read_table(path, **declared_types(rules.model))`."""
    types = DeclaredTypes(numbers=[], categories={})
    for name, declared in (each for model in models for each in model.used_inputs.items()):
        if isinstance(declared, NumericInput):
            types["numbers"].append(name)
        else:
            earlier = types["categories"].get(name, ())
            types["categories"][name] = earlier + declared.categories + declared.missing
    return types


def read_each(read: Callable[[int], Column], positions: Mapping[str, int]) -> dict[str, Column]:
    """The named columns. The error names every column that cannot be read, not just the first."""
    columns, errors = {}, []
    for name, position in positions.items():
        try:
            columns[name] = read(position)
        except DataError as error:
            errors.append(error)
    if len(errors) > 1:
        lines = [f"{len(errors):,} columns cannot be read", *map(str, errors[:_MOST_ERRORS])]
        raise DataError("\n  ".join(lines + ["..."] * (len(errors) > _MOST_ERRORS)))
    if errors:
        raise errors[0]
    return columns


def numbered_frame(columns: Mapping[str, Column], chunk: Chunk) -> pd.DataFrame:
    return pd.DataFrame(columns, index=pd.Index(chunk.rows))


def declared_values(categories: Collection[str], name: str) -> Collection[str] | None:
    return categories[name] if isinstance(categories, Mapping) else None


def locate(table: Table, names: Iterable[str]) -> dict[int, str]:
    """The position of each name's column, where it has one. Two that fit are an error."""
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
            found[index.positions[match]] = name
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
