"""Whether this process reads enough text to repay loading the compiled splitter."""

from __future__ import annotations

from functools import cache

from granular.jit.compiler import compiler
from granular.tables import text_kernels

# Loading saved machine code takes as long as Arrow loses on the first number of bytes. Compiling
# takes seconds, though only once, and the second number spares a first `learn` on an ordinary file.
_WORTH_LOADING, _WORTH_COMPILING = 2**22, 2**24


class Volume:
    opened = 0  # bytes

    @property
    def repays_compiling(self) -> bool:
        is_worth_it = self.opened >= _WORTH_COMPILING or (
            self.opened >= _WORTH_LOADING and _saved()
        )
        return is_worth_it and compiler.works


_saved = cache(text_kernels.are_saved)
volume = Volume()
