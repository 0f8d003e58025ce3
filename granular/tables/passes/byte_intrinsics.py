"""The machine instructions for each of `byte_primitives`. Importing this module imports numba."""

from __future__ import annotations

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types

from granular.jit.kernels import jit_helper
from granular.jit.lanes import define
from granular.tables.passes import byte_primitives as primitives
from granular.tables.passes.byte_primitives import RUN

_BYTE, _WORD, _PLACE = ir.IntType(8), ir.IntType(64), ir.IntType(32)
_INTEGER, _BITS = types.int64, types.uint64


def _pointer(kind: Any, builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, kind.as_pointer())


def _load(kind: Any, builder: Any, address: Any) -> Any:
    return builder.load(_pointer(kind, builder, address), align=1)


def _equal_bytes(builder: Any, address: Any, byte: Any) -> Any:
    kind = ir.VectorType(_BYTE, 64)
    first = builder.insert_element(kind(None), builder.trunc(byte, _BYTE), _PLACE(0))
    copies = builder.shuffle_vector(first, first, ir.VectorType(_PLACE, 64)(None))
    same = builder.icmp_unsigned("==", _load(kind, builder, address), copies)
    return builder.bitcast(same, _WORD)


def _unequal_bytes(builder: Any, *addresses: Any) -> Any:
    runs = (_load(ir.VectorType(_BYTE, RUN), builder, each) for each in addresses)
    return builder.zext(builder.bitcast(builder.icmp_unsigned("!=", *runs), ir.IntType(RUN)), _WORD)


def _copy_run(builder: Any, source: Any, target: Any) -> None:
    kind = ir.VectorType(_BYTE, RUN)
    builder.store(_load(kind, builder, source), _pointer(kind, builder, target), align=1)


jit_helper(primitives.address_of, forceinline=True, _nrt=False)
define(primitives.equal_bytes, _BITS(_INTEGER, _INTEGER), _equal_bytes)
define(primitives.unequal_bytes, _BITS(_INTEGER, _INTEGER), _unequal_bytes)
define(primitives.copy_run, types.void(_INTEGER, _INTEGER), _copy_run)
define(primitives.eight_bytes, _BITS(_INTEGER), partial(_load, _WORD))
define(primitives.bytes_at, types.CPointer(types.uint8)(_INTEGER), partial(_pointer, _BYTE))
define(primitives.words_at, types.CPointer(_INTEGER)(_INTEGER), partial(_pointer, _WORD))
define(primitives.count_ones, _INTEGER(_BITS), ir.IRBuilder.ctpop)
define(primitives.lowest_one, _INTEGER(_BITS), partial(ir.IRBuilder.cttz, flag=ir.IntType(1)(0)))
