"""Whether kernels can be compiled."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class Compiler:
    """After numba's first failure, every kernel is interpreted."""

    works = os.environ.get("NUMBA_DISABLE_JIT", "0") in ("", "0")
    seconds = 0.0  # spent on standalone kernels, which a time limit should not count

    def give_up(self, error: Exception) -> None:
        worked, self.works = self.works, False
        if worked:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            warnings.warn(
                f"numba cannot compile Granular's kernels ({cause}), so they run as plain Python, "
                "which is far slower on large tables; upgrade Granular or install an older numba",
                RuntimeWarning,
                stacklevel=1,
            )

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Around any use of numba's internals, which a new release may change."""
        try:
            yield
        except Exception as error:
            self.give_up(error)


compiler = Compiler()
