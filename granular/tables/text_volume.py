"""Whether this process reads enough text to repay loading the compiled splitter."""

from __future__ import annotations

from functools import cache

from granular.jit.compiler import compiler
from granular.jit.standalone import can_save
from granular.tables import text_kernels

# Bytes. Loading saved machine code takes as long as Arrow loses on the first number, and compiling
# as long as it loses on the last. If the code can be saved for the next time, the second is enough.
_WORTH_LOADING, _WORTH_SAVING, _WORTH_COMPILING = 2**22, 2**24, 2**30


class Volume:
    opened = 0  # bytes

    @property
    def repays_compiling(self) -> bool:
        return self.opened >= _WORTH_LOADING and self.opened >= _least() and compiler.works


@cache
def _least() -> int:
    if text_kernels.are_saved():
        return _WORTH_LOADING
    return _WORTH_SAVING if can_save() else _WORTH_COMPILING


volume = Volume()
