"""A program and its memory as the addresses that the compiled kernel takes.

The kernel trusts every address, so this is the one place that makes them, and it checks each shape.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from granular.engine.vm import kernel, machine_code
from granular.engine.vm.primitives import BLOCK
from granular.engine.vm.schedule import Program
from granular.jit.standalone import Call

_FLOAT = np.dtype(np.float64)
_SLOT_BYTES = BLOCK * _FLOAT.itemsize


class Addresses:
    """Where each of several equally long runs of floats lies. It keeps them alive."""

    def __init__(self, runs: NDArray[np.float64] | Sequence[NDArray[np.float64]]) -> None:
        self._runs = runs
        if isinstance(runs, np.ndarray):
            usable, self.length = is_addressable(runs), runs.shape[1]
            self.first = _address(runs) + runs.strides[0] * np.arange(len(runs), dtype=np.int64)
            self._steps = np.full(len(runs), runs.strides[1], np.int64)
        else:
            usable, self.length = all(map(is_addressable, runs)), min(map(len, runs), default=0)
            self.first = np.array([_address(run) for run in runs], np.int64)
            self._steps = np.array([run.strides[0] for run in runs], np.int64)
        if not usable:
            raise TypeError("the kernel takes aligned float64 arrays")
        self.strides = self._steps // _FLOAT.itemsize

    def of(self, count: int, start: int, rows: int) -> NDArray[np.int64]:
        """The addresses at `start` of the first `count` runs, which must have that many rows."""
        if count and not (count <= len(self.first) and 0 <= start <= start + rows <= self.length):
            raise IndexError(f"no room for {count} runs of {rows} rows from {start}")
        return self.first + start * self._steps


def is_addressable(array: NDArray[Any]) -> bool:
    return array.dtype == _FLOAT and array.flags.aligned


def _address(array: NDArray[Any]) -> int:
    return array.ctypes.data


class NativeProgram:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._arrays = np.array(program.code, np.int32), np.array(program.parameters)
        self._local = threading.local()  # each thread has its own slots

    def _call(self, tables: Sequence[NDArray[np.int64]], rows: int, checks: bool) -> Call:
        """`kernel.run` with all its arguments, on this thread's memory."""
        if not hasattr(self._local, "addresses"):
            count = self._program.slots
            slots = np.zeros((count + 1) * BLOCK)  # one more, so as to start on a multiple
            words = np.zeros(count, np.int64), np.zeros(kernel.QUEUE, np.int64)
            self._local.memory = slots, words
            aligned = _address(slots) + -_address(slots) % _SLOT_BYTES
            self._local.addresses = *map(_address, self._arrays), aligned, *map(_address, words)
        run = machine_code.load_run()
        assert run is not None  # or `pace` would have us interpret
        return Call(run, [*self._local.addresses, *map(_address, tables), rows, checks])

    def row(self, values: Sequence[float]) -> list[float]:
        try:
            cells, results, run, _ = self._local.row
        except AttributeError:
            cells, results = np.empty(self._program.inputs), np.empty(self._program.results)
            columns, out = Addresses(cells[:, None]), Addresses(results[:, None])
            tables = columns.first, columns.strides, out.first
            run = self._call(tables, 1, False)
            self._local.row = cells, results, run, tables
        cells[:] = values
        run()
        listed: list[float] = results.tolist()
        return listed

    def fill(self, columns: Addresses, rows: range, out: NDArray[np.float64], checks: bool) -> int:
        """Evaluate those rows of the columns into `out`, as `kernel.run` does."""
        if len(out) and not (out.flags.writeable and out[0].flags.contiguous):
            raise TypeError("the kernel writes each result as one unbroken run")
        tables = (
            columns.of(self._program.inputs, rows.start, len(rows)),
            columns.strides,
            Addresses(out).of(self._program.results, 0, len(rows)),
        )
        return self._call(tables, len(rows), checks)()
