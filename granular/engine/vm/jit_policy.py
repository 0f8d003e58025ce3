"""When to stop interpreting the kernels and load them compiled."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from granular.interrupts import undone_on_signal
from granular.jit.compiler import compiler
from granular.threads import thread_count

if TYPE_CHECKING:
    from subprocess import Popen

# Starting numba takes about as long as interpreting this many steps, and compiling far longer.
_ALLOWANCE = 3_000_000
# Loading saved machine code takes as long as this many. Interpreting them first never costs more
# than twice the better choice.
_ONCE_SAVED = 150_000


class Pace:
    def __init__(self, allowance: float = _ALLOWANCE) -> None:
        self.allowance = allowance

    def interprets(self, steps: int) -> bool:
        """Whether work of this size should still run uncompiled. Once not, never again."""
        self.foresee(steps)
        self.allowance -= steps
        return not self.has_compiled

    def foresee(self, steps: int) -> None:
        """Interpret none of a job that would use up the allowance before it is done."""
        left = self.allowance - steps
        could_load = left <= _ALLOWANCE - _ONCE_SAVED and "numpy" in sys.modules
        if left <= 0 or (could_load and _is_saved()):
            self.allowance = 0

    @property
    def has_compiled(self) -> bool:
        return self.allowance <= 0 and _loads()


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Around work that first compiles other kernels, and then needs the engine's.

    numba compiles on one core. So after an installation, a second process compiles the engine
    meanwhile and leaves it in the cache. If that fails, the engine is compiled here as usual.
    """
    from granular.engine.vm import machine_code
    from granular.jit.standalone import can_save

    is_due = compiler.works and not machine_code.run.is_saved() and can_save()
    if not is_due or thread_count(None) == 1:
        yield
        return
    import subprocess  # a query should not wait for it

    command, nowhere = [sys.executable, "-P", "-m", machine_code.__name__], subprocess.DEVNULL
    with (
        subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere) as process,
        undone_on_signal(process.kill),
    ):
        _compiling.append(process)
        try:
            yield
            process.wait()
        finally:
            process.kill()
            _compiling.remove(process)


@cache
def _loads() -> bool:
    for process in _compiling:
        process.wait()
    from granular.engine.vm import machine_code

    return machine_code.load_run() is not None


@cache
def _is_saved() -> bool:
    from granular.engine.vm import machine_code

    return machine_code.run.is_saved()


pace = Pace()
_compiling: list[Popen[bytes]] = []
