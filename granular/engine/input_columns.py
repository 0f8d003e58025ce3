"""A table as blocks of the numbers that the kernel takes, checked on the way."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from granular.arrays import Floats
from granular.engine.blocks import Blocks
from granular.engine.row_reader import Leniency, locate_inputs
from granular.engine.vm.jit_policy import pace
from granular.engine.vm.native import Addresses, is_addressable
from granular.errors import DataError
from granular.model.model import Model
from granular.model.names import listing
from granular.model.percentages import SAMPLE, check_scale, threshold_size
from granular.model.statements import NumericInput
from granular.model.steps import SLACK, nearest_multiple
from granular.model.values import InvalidValue, NumberReader, finite_range, reader_for
from granular.tables.float32 import SCALES, as_printed
from granular.threads import in_threads, thread_count

_ROWS_WORTH_THREADS = 2**14  # for turning text into codes
_MANY_COLUMNS = 8  # fewer are as quickly taken from a frame one by one


def as_frame(model: Model, data: Any) -> pd.DataFrame:
    """A DataFrame as it is, or an array with its columns named in declaration order."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas"):
        return pd.DataFrame(data.to_pandas())
    if isinstance(data, str | PathLike):
        raise DataError("expected a table, not a path; pass `granular.read_table(path)`")
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        return pd.DataFrame(data, columns=None if data else list(model.inputs))
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(data.mask, np.array(None), data.data)
    array = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if array.ndim != 2 or array.shape[1] != len(model.inputs):
        raise DataError(
            f"expected a dict, a DataFrame, or a 2-D array with one column for each of "
            f"{listing(model.inputs)}; got {type(data).__name__} of shape {array.shape}"
        )
    return pd.DataFrame(array, columns=list(model.inputs), copy=False)


def factorized(series: pd.Series[Any]) -> tuple[NDArray[Any], list[Any]]:
    """A code for each cell, -1 if it is missing, and the value of each code."""
    cells = series.array
    if isinstance(cells, pd.Categorical):
        return cells.codes, _listed(cells.categories.array)
    try:
        codes, distinct = cells.factorize()
    except TypeError:  # lists or the like, which as text can be refused with their row
        codes, distinct = series.map(str, na_action="ignore").array.factorize()
    return codes, _listed(distinct)


def _listed(cells: Any) -> list[Any]:
    listed: list[Any] = (as_printed(_floats(cells)) if cells.dtype.kind == "f" else cells).tolist()
    return listed


def _floats(cells: Any) -> NDArray[Any]:
    """A nullable column of numbers as floats. Short ones stay short, for `as_printed`."""
    size = getattr(cells.dtype, "itemsize", 8) if cells.dtype.kind == "f" else 8
    floats: NDArray[Any] = cells.to_numpy(dtype=f"f{size}", na_value=np.nan)
    return floats


def _one_array(frame: pd.DataFrame, wanted: int) -> NDArray[Any] | None:
    """The frame's numbers as (columns, rows), if it holds them as one array and many are wanted.

    Taking a column by itself costs as much as evaluating hundreds of rows.
    """
    if wanted < max(_MANY_COLUMNS, frame.shape[1] // 8):
        return None
    kinds = frame.dtypes.tolist()
    if not all(map(_is_plain_number, kinds)) or len(set(kinds)) > 1:
        return None
    is_view = np.may_share_memory(frame.iloc[:1].to_numpy(), frame.iloc[:, 0].to_numpy())
    return frame.to_numpy().T if is_view else None


def _copy_numbers(cells: NDArray[Any], out: Floats) -> None:
    if cells.dtype == np.float32 and pace.has_compiled:
        from granular.engine.vm.machine_code import widen

        if widen(np.require(cells, requirements=["C", "A"]), SCALES, out):
            return
    out[:] = as_printed(cells)


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


class Columns(Blocks):
    """The columns of a DataFrame that the rules use, which become numbers a block at a time."""

    def __init__(
        self, model: Model, frame: pd.DataFrame, leniency: Leniency, n_jobs: int | None = 1
    ) -> None:
        self.index, self.rows, self.inputs = frame.index, len(frame), len(model.used_inputs)
        self._declared, self._leniency = list(model.used_inputs.values()), leniency
        self._model = model
        labels = frame.columns.tolist()
        positions = locate_inputs(model, labels)
        self._labels = [labels[position] for position in positions]
        # A column is its numbers, or else codes, with the value of each code in `_tables`.
        self._tables: dict[int, Floats] = {}
        self.excused: dict[str, list[Any]] = {}  # by column, the invalid values read as missing
        numeric = all(isinstance(declared, NumericInput) for declared in self._declared)
        if numeric and (array := _one_array(frame, self.inputs)) is not None:
            self._cells = [array[position] for position in positions]
        else:
            series = [frame[label] for label in self._labels]
            slow = self.rows >= _ROWS_WORTH_THREADS and any(s.dtype.kind == "O" for s in series)
            threads = thread_count(n_jobs) if slow else 1
            self._cells = in_threads(
                lambda k: self._encode(k, series[k]), range(len(series)), threads
            )

    def _encode(self, column: int, series: pd.Series[Any]) -> NDArray[Any]:
        declared = self._declared[column]
        if isinstance(declared, NumericInput) and series.dtype.kind in "biuf":
            return series.to_numpy() if _is_plain_number(series.dtype) else _floats(series)
        codes, distinct = factorized(series)
        reader = reader_for(declared)
        table = self._tables[column] = np.full(len(distinct) + 1, np.nan)  # missing has the code -1
        for code, cell in enumerate(distinct):
            try:
                table[code] = self._leniency.read(reader, cell)
            except InvalidValue as error:
                if len(rows := np.flatnonzero(codes == code)):
                    raise self._error(error, column, rows[0]) from None
        blank = np.flatnonzero(np.isnan(table[:-1]))
        if invalid := [code for code in blank if not reader.allows(distinct[code])]:
            present = np.array(invalid)[np.isin(invalid, codes)]  # a category may be unused
            self.excused[str(self._labels[column])] = [distinct[code] for code in present]
        if any(isinstance(cell, str) and "%" in cell for cell in distinct):
            size = threshold_size(self._model, declared.name)
            check_scale(declared.name, table[codes[:SAMPLE]].tolist(), size, stored=False)
        return codes

    def _error(self, error: InvalidValue, column: int, row: int) -> DataError:
        label: Hashable = self.index[row]
        return type(error)(error.cause, label, str(self._labels[column]))

    @cached_property
    def in_place(self) -> Addresses | None:
        recoded = self._tables or any(
            each.missing or (isinstance(each, NumericInput) and each.step)
            for each in self._declared
        )
        usable = not recoded and all(map(is_addressable, self._cells))
        return Addresses(self._cells) if usable else None

    @cached_property
    def _ranges(self) -> Floats:
        return np.array([finite_range(declared) for declared in self._declared]).reshape(-1, 2).T

    def _numbers(self, start: int, stop: int) -> Floats:
        block = np.empty((self.inputs, stop - start))
        for column, (values, cells) in enumerate(zip(block, self._cells, strict=True)):
            if column in self._tables:
                self._tables[column].take(cells[start:stop], out=values, mode="wrap")
                continue
            _copy_numbers(cells[start:stop], values)
            declared = self._declared[column]
            assert isinstance(declared, NumericInput)  # categories always have a table
            if declared.missing:
                for code, nan in NumberReader(declared).number_codes.items():
                    values[values == code] = nan
            if declared.step is not None:
                self._snap(column, values, declared.step, start)
        return block

    def block(self, start: int, stop: int) -> tuple[Floats, bool]:
        block, (low, high) = self._numbers(start, stop), self._ranges
        # Both are NaN for a column with a missing cell, which then fails the comparisons.
        plain = (block.min(axis=1, initial=np.inf) >= low) & (
            block.max(axis=1, initial=-np.inf) <= high
        )
        for column in np.flatnonzero(~plain).tolist():
            values = block[column]
            self._refuse(column, values, (values < low[column]) | (values > high[column]), start)
        return block, bool(plain.all())

    def _snap(self, column: int, values: Floats, step: float, start: int) -> None:
        with np.errstate(invalid="ignore", over="ignore"):  # the range then refuses infinities
            multiples = nearest_multiple(values, step, np.floor)
            distance = np.abs(multiples - values)
        np.copyto(values, multiples, where=distance <= SLACK * step)
        self._refuse(column, values, distance > SLACK * step, start)

    def _refuse(self, column: int, values: Floats, wrong: NDArray[np.bool_], start: int) -> None:
        if len(invalid := np.flatnonzero(wrong)):
            reader = reader_for(self._declared[column])
            try:
                values[invalid] = self._leniency.read(reader, float(values[invalid[0]]))
            except InvalidValue as error:
                raise self._error(error, column, start + invalid[0]) from None
