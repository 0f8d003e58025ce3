"""The time limit, and what is raised when a question has to stay open."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import ArgumentError

from granular.errors import GranularError
from granular.jit.compiler import compiler


class GaveUp(Exception):
    """The question stays open. The message says why."""


class Unproven(GaveUp):
    """No row exists in exact arithmetic, which says nothing certain about floats."""


def _now() -> float:
    """It stands still while the engine compiles, or a first run would prove less than the next."""
    return time.monotonic() - compiler.seconds


class Clock:
    def __init__(self, seconds: float) -> None:
        if not seconds > 0:
            raise GranularError(f"the time limit must be above 0 seconds, not {seconds:g}")
        self.seconds = seconds
        self._end = _now() + seconds

    def left(self) -> float:
        return self._end - _now()

    @contextmanager
    def sharing(self, share: float) -> Iterator[None]:
        """Allow only a share of the time that is left, so that later work gets its turn."""
        end = self._end
        if math.isfinite(end):
            self._end -= max(0.0, self.left()) * (1 - share)
        try:
            yield
        finally:
            self._end = end

    def tick(self) -> None:
        if self.left() <= 0:
            raise self.expiry()

    def expiry(self) -> GaveUp:
        return GaveUp(f"the time limit of {self.seconds:g} s is too short")


# ctypes turns a RecursionError in a call of z3 into an ArgumentError, and keeps only its text.
LEFT_OPEN = (GaveUp, RecursionError, ArgumentError)


def reason_for(error: Exception) -> str:
    """Why one of `LEFT_OPEN` left a question open."""
    if isinstance(error, ArgumentError) and "RecursionError" not in str(error):
        raise error
    return str(error) if isinstance(error, GaveUp) else "the rules chain too deeply"
