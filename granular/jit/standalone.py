"""Kernels whose machine code, once saved, is loaded without numba.

numba takes half a second to start, which is longer than most tables take to read and classify.
Such a kernel cannot allocate or raise, since both need numba's runtime.
"""

from __future__ import annotations

import ctypes
import os
import threading
import time
import zlib
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from granular.errors import FileError
from granular.files import replacing
from granular.jit.compiler import compiler

type Entry = Callable[..., int]
type Kind = str | ArrayKind | tuple[Kind, ...]  # as text: "int", or a name in `Intrinsics.module`

# numba's calling convention: a status, from places for a result and an error, and the arguments.
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 3)
_loading = threading.RLock()
_libraries: list[Any] = []  # LLVM unloads one that is not held


class ArrayKind(NamedTuple):
    dtype: str
    dimensions: int
    is_contiguous: bool


class Intrinsics(NamedTuple):
    """A module that teaches numba a kernel's primitives, and the files that it is built from."""

    module: str
    files: Sequence[Path]


class Call:
    """Machine code with its arguments, as whole numbers and addresses."""

    def __init__(self, entry: Entry, words: Sequence[int]) -> None:
        self._words = array("q", (0, 0, *words))
        start, _ = self._words.buffer_info()
        self._status = partial(entry, start, start + 8, start + 16)

    def __call__(self) -> int:
        if self._status():
            raise RuntimeError("a compiled kernel failed")
        return self._words[0]


class Standalone:
    """A function of whole numbers, arrays and tuples of them, which gives a whole number.

    The other functions of its module are inlined, but for those `kept_apart`.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        intrinsics: Intrinsics | None = None,
        kept_apart: Sequence[Callable[..., Any]] = (),
    ) -> None:
        self._function, self._intrinsics, self._kept_apart = function, intrinsics, kept_apart
        self._entries: dict[Kind, Entry | None] = {}

    def __call__(self, *arguments: Any) -> int:
        words: list[int] = []
        if (entry := self.entry(_flatten(arguments, words))) is None:
            with np.errstate(all="ignore"):  # as in machine code
                return int(self._function(*arguments))
        return Call(entry, words)()

    def entry(self, kinds: Kind) -> Entry | None:
        """The machine code for such arguments, or None if numba cannot compile it."""
        if kinds not in self._entries:
            with _loading:
                if kinds not in self._entries:
                    start = time.monotonic()
                    self._entries[kinds] = self._load(kinds)
                    compiler.seconds += time.monotonic() - start
        return self._entries[kinds]

    def is_saved(self) -> bool:
        """Whether an earlier process has left machine code, for arguments of any kind."""
        with compiler.guard():
            return compiler.works and any(cache_folder().glob(f"{self._stem}-*"))
        return False

    @cached_property
    def _stem(self) -> str:
        files = [Path(self._function.__code__.co_filename), *Path(__file__).parent.glob("*.py")]
        files += self._intrinsics.files if self._intrinsics else ()
        sources = zlib.crc32(b"".join(map(Path.read_bytes, sorted(files))), _processor())
        return f"{self._function.__name__}-{sources:08x}"

    def _load(self, kinds: Kind) -> Entry | None:
        with compiler.guard():
            if compiler.works:
                path = cache_folder() / f"{self._stem}-{zlib.crc32(repr(kinds).encode()):08x}"
                with suppress(OSError, ValueError):  # it is absent or damaged
                    return _link(path.read_bytes())
                return self._compile(kinds, path)
        return None

    def _compile(self, kinds: Kind, path: Path) -> Entry | None:
        from granular.jit.entry_point import compile_entry

        named = vars(import_module(self._intrinsics.module)) if self._intrinsics else {}
        if (made := compile_entry(self._function, kinds, named, self._kept_apart)) is None:
            compiler.works = False
            return None
        _libraries.append(made)
        content = made.symbol.encode() + b"\n" + made.object_code
        if can_save():
            with suppress(FileError), replacing(path) as file:
                file.write(zlib.crc32(content).to_bytes(4) + content)
        return _ENTRY(made.address)


def cache_folder() -> Path:
    """In NUMBA_CACHE_DIR, or else in numba's part of the user's cache folder."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "granular")
    from platformdirs import user_cache_path

    return user_cache_path("numba", appauthor=False) / "granular"


def can_save() -> bool:
    """If not, as in a read-only container, each process has to compile for itself."""
    with suppress(OSError):
        (folder := cache_folder()).mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def _flatten(value: Any, words: list[int]) -> Kind:
    """Add the value to `words`, as `entry_point` unpacks it, and return its kind."""
    if isinstance(value, tuple):
        return tuple(_flatten(each, words) for each in value)
    if not isinstance(value, np.ndarray):
        words.append(int(value))
        return "int"
    if not (flags := value.flags).aligned:
        raise TypeError("a kernel takes aligned arrays")
    words += (value.ctypes.data, *value.shape, *value.strides)
    return _array_kind(value.dtype, value.ndim, flags.c_contiguous)


@cache
def _array_kind(dtype: np.dtype[Any], dimensions: int, is_contiguous: bool) -> ArrayKind:
    return ArrayKind(dtype.str, dimensions, is_contiguous)


@cache
def _processor() -> int:
    """A checksum of what the code was compiled for, since machines may share a home folder."""
    from llvmlite import binding as llvm

    host = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features()
    asked = [os.environ.get(f"NUMBA_{name}") for name in ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX")]
    return zlib.crc32(repr((llvm.llvm_version_info, host, asked)).encode())


def _link(saved: bytes) -> Entry:
    from llvmlite import binding as llvm

    if saved[:4] != zlib.crc32(content := saved[4:]).to_bytes(4):
        raise ValueError("the checksum differs")
    symbol, _, object_code = content.partition(b"\n")
    builder = llvm.JITLibraryBuilder().add_object_img(object_code).add_current_process()
    try:
        library = builder.export_symbol(symbol.decode()).link(_linker(), os.urandom(8).hex())
    except RuntimeError as error:  # it needs a function that this process lacks
        raise ValueError(error) from None
    _libraries.append(library)
    return _ENTRY(library[symbol.decode()])


@cache
def _linker() -> Any:
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler(suppress_errors=True)
