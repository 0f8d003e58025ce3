"""Kernels that numba itself calls and keeps. Importing this module imports numba.

A kernel is plain Python, and runs as such if numba is switched off or cannot compile it. So
whatever relies on numba's internals is done inside `compiler.guard` or `suppress`.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, cast

import numpy as np

from granular.jit.compiler import compiler

with compiler.guard():
    import numba


class _Kernel:
    """Runs a function's machine code, or the function itself if there can be none."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function = function
        if compiler.works:
            with compiler.guard():
                self._dispatch(numba.njit(nogil=True, error_model="numpy", **options)(function))

    def _dispatch(self, dispatcher: Any) -> None:
        if dispatcher is self._function:  # NUMBA_DISABLE_JIT=1
            compiler.works = False
            return
        self.dispatcher = dispatcher
        self._numba_type_ = numba.typeof(dispatcher)  # lets other kernels call this one
        with suppress(Exception):  # such as no writable folder; each process then compiles anew
            dispatcher._cache = _user_cache()(self._function)

    def __call__(self, *arguments: Any) -> Any:
        if compiler.works:
            try:
                return self.dispatcher(*arguments)
            except Exception as error:
                if isinstance(error.__cause__, KeyboardInterrupt):  # numba makes a SystemError
                    raise error.__cause__ from None
                if tuple(map(numba.typeof, arguments)) in self.dispatcher.signatures:
                    raise  # it compiled, so the error is the kernel's own
                compiler.give_up(error)
        with np.errstate(all="ignore"):  # as in machine code
            return self._function(*arguments)


def jit[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile on first call, release the GIL, and keep the result in the user's cache folder.

    Kernels that call each other must share a file: numba's cache watches only the caller's.
    """
    return cast(Function, _Kernel(function, **options))


def jit_helper[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """For what only kernels call. It compiles sooner without a way in from Python."""
    with compiler.guard():
        numba.extending.register_jitable(error_model="numpy", **options)(function)
    return function


@cache
def _user_cache() -> Any:
    """numba's cache, in NUMBA_CACHE_DIR or the user's cache folder and never beside the source."""
    from numba.core import caching

    intrinsics = zlib.crc32(Path(__file__).with_stem("float32_lanes").read_bytes())

    class Watching:
        def get_disambiguator(self: Any) -> str:
            # In the file's name, since numba unpickles an index before it sees that it is stale,
            # and fails if that names a type which has gone.
            sources = zlib.crc32(self.get_source_stamp(), intrinsics)
            return f"{self._lineno}-{sources:x}"

    places = caching.UserProvidedCacheLocator, caching.UserWideCacheLocator

    class Results(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = tuple(type(place.__name__, (Watching, place), {}) for place in places)

    return type("UserCache", (caching.FunctionCache,), {"_impl_class": Results})


def trailing_zeros(word: np.uint64) -> int:
    """The position of the lowest set bit. One instruction in a kernel."""
    return (int(word) & -int(word)).bit_length() - 1


with compiler.guard():
    from numba.cpython.unsafe.numbers import trailing_zeros as _instruction

    numba.extending.overload(trailing_zeros, strict=False)(lambda _: lambda x: _instruction(x))
