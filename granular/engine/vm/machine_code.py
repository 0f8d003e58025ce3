"""The engine's kernels, compiled. Running this module saves them for other processes."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from granular.engine import choosing
from granular.engine.vm import float32_widening, kernel
from granular.jit.standalone import Entry, Intrinsics, Standalone
from granular.model import missing_tags

_FILES = [Path(__file__).with_stem(name) for name in ("primitives", "intrinsics")]
_INTRINSICS = Intrinsics(f"{__package__}.intrinsics", [*_FILES, Path(missing_tags.__file__)])
_MEMORY = "CODE", "CELLS", "SLOTS", "WORDS", "WORDS"

run = Standalone(kernel.run, _INTRINSICS, [kernel.raise_all])  # its loops need every register
choose = Standalone(choosing.choose)
widen = Standalone(float32_widening.widen)


def load_run() -> Entry | None:
    """`kernel.run`, with an address for each vector and matrix. Nothing checks these."""
    return run.entry((*_MEMORY, "TABLE", "WORDS", "TABLE", "int", "int"))


if __name__ == "__main__":
    load_run()
    _degrees, _chosen = np.zeros((1, 1)), np.zeros((1, 1), np.int8)
    _policy = choosing.HIGHEST, np.zeros(0, np.int64), np.zeros(0), -1
    choose(_degrees, _degrees, _degrees, _policy, False, _chosen, _chosen[0].copy())
