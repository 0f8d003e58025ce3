"""A sheet of a workbook as a table. Cells keep their types where a column has just one."""

from __future__ import annotations

import datetime
import struct
import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from granular.errors import FileError
from granular.model.names import NameIndex, cell_text
from granular.tables.cells import Chunk, Table
from granular.tables.layout import SAMPLE_ROWS, find_header, find_sheet, notes_above
from granular.tables.margins import without_margins
from granular.tables.sheet_survey import survey_sheets

UNCALCULATED = "#UNCALCULATED"

Grid = list[list[object]]


def open_workbook(
    file: BinaryIO,
    name: str,
    sheet: str | int | None,
    header: int | None,
    expected: Collection[str],
) -> Table:
    try:
        uncalculated = survey_sheets(file, name)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            title, grid = _choose_sheet(book, name, sheet, expected)
    except (
        CalamineError,
        zipfile.BadZipFile,
        RuntimeError,
        struct.error,
        KeyError,
        ParseError,
    ) as error:
        raise FileError(f"cannot read {name} as a workbook: {error}") from error
    _mark_formulas(grid, uncalculated.get(title, []))
    sample = _texts(grid[: SAMPLE_ROWS + (header or 0)])
    headers, skipped = find_header(sample, name, header, expected)
    body = grid[skipped:]
    cells = list(zip(*body, strict=True)) or [()] * len(headers)
    rows = np.arange(len(body)) + skipped + 1
    chunk = Chunk([_column(column) for column in cells], rows).without_blank_rows()
    # Among text, a true number is spelt with a point, whatever the text around it uses.
    decimals = {
        position: "."
        for position, column in enumerate(cells)
        if any(isinstance(cell, float) and not cell.is_integer() for cell in column)
    }
    texts = {n for n, column in enumerate(cells) if all(isinstance(cell, str) for cell in column)}
    table = Table(name, headers, lambda: iter([chunk]), decimals=decimals, stored_as_text=texts)
    table.notes += notes_above(sample, skipped, header)
    return without_margins(table, skipped + 1)


def _mark_formulas(grid: Grid, places: list[tuple[int, int]]) -> None:
    """Put words where formulas have no saved value, so that they do not pass for missing cells."""
    if places:
        height, width = (max(each) + 1 for each in zip(*places, strict=True))
        grid += [[] for _ in range(height - len(grid))]
        width = max(width, len(grid[0]))
        for cells in grid:
            cells += [""] * (width - len(cells))
        for row, column in places:
            grid[row][column] = UNCALCULATED


def _choose_sheet(
    book: CalamineWorkbook, name: str, sheet: str | int | None, expected: Collection[str]
) -> tuple[str, Grid]:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if sheet is not None:
        titles = NameIndex(each.name for each in sheets)
        numbered = {str(number): each.name for number, each in enumerate(sheets, 1)}
        if title := titles.find(str(sheet)) or numbered.get(str(sheet)):
            return title, _load(book, title)
        raise FileError(f"{name} has no sheet {sheet!r}{titles.hint(str(sheet))}")
    grids = {
        each.name: _load(book, each.name)
        for each in sheets
        if each.visible == SheetVisibleEnum.Visible
    }
    samples = {title: _texts(grid[:SAMPLE_ROWS]) for title, grid in grids.items()}
    title = find_sheet(samples, name, expected)
    return title, grids[title]


def _load(book: CalamineWorkbook, title: str) -> Grid:
    """A sheet's cells. Errors such as #DIV/0! are text, and a merged cell fills all its rows."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid: Grid = [
        [cell.value if isinstance(cell, CellError) else cell for cell in row] for row in rows
    ]
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    return grid


def _texts(grid: Grid) -> list[list[str]]:
    return [[cell_text(cell) for cell in row] for row in grid]


def _column(cells: Sequence[object]) -> pa.Array:
    values = [None if cell == "" else cell for cell in cells]
    types = {type(value) for value in values if value is not None}
    if types == {datetime.date, datetime.datetime}:  # midnight comes as a plain date
        return pa.array(np.array(values, "datetime64[us]"), from_pandas=True)
    if types and str not in types and (len(types) == 1 or types == {int, float}):
        column = pa.array(values)
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64()) if float in types else column
        return column
    return pa.array([None if v is None else cell_text(v) for v in values], pa.large_string())
