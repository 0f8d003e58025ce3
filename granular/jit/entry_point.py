"""Compiles a kernel as a function of one address. Importing this module imports numba."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from granular.jit.kernels import jit_helper
from granular.jit.standalone import ArrayKind, Kind

_WORD = ir.IntType(64)
_registered: set[Callable[..., Any]] = set()


class Compiled(NamedTuple):
    symbol: str
    object_code: bytes
    address: int
    owner: Any  # of the memory at that address


def compile_entry(
    function: Callable[..., int],
    kinds: Kind,
    named: Mapping[str, Any],
    kept_apart: Collection[Callable[..., Any]],
) -> Compiled | None:
    """None if numba is switched off. `named` has the types of the kinds that are names."""
    if numba.config.DISABLE_JIT:
        return None
    for _, each in inspect.getmembers(inspect.getmodule(function), inspect.isfunction):
        if each.__module__ == function.__module__ and each not in _registered:
            _registered.add(each)
            jit_helper(each, forceinline=each not in kept_apart, _nrt=False)
    arguments = _numba_type(kinds, named)

    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        words = (builder.load(builder.gep(given[0], [_WORD(k)])) for k in count())
        return _unpacked(context, builder, arguments, words)

    unpack = intrinsic(lambda _context, words: (arguments(words), generate))
    # With no wrapper, the code refers to neither Python nor numba.
    bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    compiling = numba.njit(types.int64(types.CPointer(types.int64)), error_model="numpy", **bare)
    (made,) = compiling(lambda words: function(*unpack(words))).overloads.values()
    symbol, library = made.fndesc.llvm_func_name, made.library
    _, _, (object_code, _) = library.serialize_using_object_code()
    return Compiled(symbol, object_code, library.get_pointer_to_function(symbol), library)


def _numba_type(kind: Kind, named: Mapping[str, Any]) -> Any:
    if isinstance(kind, ArrayKind):
        item = numba.from_dtype(np.dtype(kind.dtype))
        return types.Array(item, kind.dimensions, "C" if kind.is_contiguous else "A")
    if isinstance(kind, tuple):
        parts: tuple[Any, ...] = kind
        return types.Tuple([_numba_type(each, named) for each in parts])
    return types.int64 if kind == "int" else named[kind]


def _unpacked(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        parts = [_unpacked(context, builder, each, words) for each in kind]
        return context.make_tuple(builder, kind, parts)
    if kind == types.int64:
        return next(words)
    if not isinstance(kind, types.Array):
        return builder.inttoptr(next(words), context.get_value_type(kind))
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(next(words), array.data.type)
    shape, strides = ([next(words) for _ in range(kind.ndim)] for _ in range(2))
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=_WORD(size), meminfo=None
    )
    return array._getvalue()
