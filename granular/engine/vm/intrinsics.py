"""The machine instructions for each of `primitives`. Importing this module imports numba."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types

from granular.engine.vm import primitives
from granular.engine.vm.primitives import BLOCK
from granular.jit.lanes import Lanes, Slots, Truths, define, define_operators
from granular.model.missing_tags import TAG_MASK

CODE, WORDS, CELLS = map(types.CPointer, (types.int32, types.int64, types.float64))
SLOTS, TABLE = Slots(types.float64), types.CPointer(CELLS)

_WORD, _FLAG, _DOUBLE = ir.IntType(64), ir.IntType(32), ir.DoubleType()
_INTEGER = types.int64
_NARROW, _WIDE = Lanes(4), Lanes(16)
_CACHE_LINE = 8  # floats


def _intrinsic(builder: Any, name: str, result: Any, *given: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in given])
    return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", fnty=kind), given)


def _slot(item: Any, builder: Any, slots: Any, index: Any) -> Any:
    return builder.bitcast(
        builder.gep(slots, [builder.mul(index, _WORD(BLOCK))]), item.as_pointer()
    )


def _items(width: int, builder: Any, _slot: Any, rows: Any) -> Any:
    return builder.udiv(builder.add(rows, _WORD(width - 1)), _WORD(width))


def _extreme(comparison: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _higher(builder: Any, a: Any, b: Any) -> Any:
    call = _intrinsic(builder, f"maxnum.v{a.type.count}f64", a.type, a, b)
    call.fastmath.add("nnan")
    return call


def _is_positive(builder: Any, values: Any) -> Any:
    return builder.fcmp_ordered(">", values, values.type(None))


def _has_sign(builder: Any, values: Any) -> Any:
    words = ir.VectorType(_WORD, values.type.count)
    return builder.icmp_signed("<", builder.bitcast(values, words), words(None))


def _marks(test: Callable[[Any, Any], Any], builder: Any, values: Any, item: Any) -> Any:
    word = _WORD(0)
    for first in range(0, values.type.count, 4):  # all lanes at once would be packed by shuffles
        lanes = ir.VectorType(_FLAG, 4)([*range(first, first + 4)])
        four = builder.shuffle_vector(values, values, lanes)
        bits = builder.bitcast(test(builder, four), ir.IntType(4))
        word = builder.or_(word, builder.shl(builder.zext(bits, _WORD), _WORD(first)))
    return builder.shl(word, builder.mul(item, _WORD(values.type.count)))


def _multiply_add(builder: Any, *three: Any) -> Any:
    return _intrinsic(builder, f"fma.v{three[0].type.count}f64", three[0].type, *three)


def _square_root(builder: Any, values: Any) -> Any:
    return _intrinsic(builder, f"sqrt.v{values.type.count}f64", values.type, values)


def _power_of_two(builder: Any, exponents: Any) -> Any:
    # Adding 2**52 puts the biased exponent in the lowest bits, from where it is shifted into place.
    floats, words = exponents.type, ir.VectorType(_WORD, exponents.type.count)
    biased = builder.fadd(exponents, floats([2.0**52 + 1023] * floats.count))
    shifted = builder.shl(builder.bitcast(biased, words), words([52] * floats.count))
    return builder.bitcast(shifted, floats)


def _missing_tag(builder: Any, nan: Any) -> Any:
    return builder.and_(builder.bitcast(nan, _WORD), _WORD(TAG_MASK))


def _copy_block(builder: Any, source: Any, read: Any, target: Any, write: Any) -> None:
    origin, place = (
        builder.bitcast(builder.gep(cells, [start]), ir.VectorType(_DOUBLE, BLOCK).as_pointer())
        for cells, start in ((source, read), (target, write))
    )
    builder.store(builder.load(origin, align=8), place, align=8)


def _prefetch_block(builder: Any, cells: Any, start: Any) -> None:
    for line in range(0, BLOCK, _CACHE_LINE):
        cell = builder.gep(cells, [builder.add(start, _WORD(line))])
        byte = builder.bitcast(cell, ir.IntType(8).as_pointer())
        to_read, into_second_cache, as_data = map(_FLAG, (0, 2, 1))
        _intrinsic(builder, "prefetch.p0", ir.VoidType(), byte, to_read, into_second_cache, as_data)


def _define_lanes(view: Callable[..., Any], floats: Lanes) -> None:
    slots, slot = Slots(floats), types.CPointer(floats)
    define_operators(floats)
    define(view, slots(SLOTS), lambda _builder, same: same)
    define(operator.getitem, slot(slots, _INTEGER), partial(_slot, floats.machine))
    define(primitives.items, _INTEGER(slot, _INTEGER), partial(_items, floats.width))
    define(primitives.all_items, _INTEGER(slot, _INTEGER), lambda *_: _WORD(BLOCK // floats.width))
    define(primitives.marks, _INTEGER(floats, _INTEGER), partial(_marks, _is_positive))
    define(primitives.signs, _INTEGER(floats, _INTEGER), partial(_marks, _has_sign))
    define(primitives.multiply_add, floats(floats, floats, floats), _multiply_add)
    define(primitives.where, floats(Truths(floats.width), floats, floats), ir.IRBuilder.select)
    define(primitives.higher, floats(floats, floats), _higher)
    define(primitives.square_root, floats(floats), _square_root)
    define(primitives.power_of_two, floats(floats), _power_of_two)


_define_lanes(primitives.narrow, _NARROW)
_define_lanes(primitives.wide, _WIDE)
for _kind in (types.float64, _NARROW, _WIDE):
    define(primitives.least, _kind(_kind, _kind), partial(_extreme, "<"))
    define(primitives.most, _kind(_kind, _kind), partial(_extreme, ">"))
define(operator.getitem, CELLS(SLOTS, _INTEGER), partial(_slot, _DOUBLE))
define(primitives.missing_tag, _INTEGER(types.float64), _missing_tag)
define(primitives.count_ones, _INTEGER(_INTEGER), ir.IRBuilder.ctpop)
define(primitives.lowest_one, _INTEGER(_INTEGER), partial(ir.IRBuilder.cttz, flag=ir.IntType(1)(0)))
define(primitives.copy_block, types.void(CELLS, _INTEGER, CELLS, _INTEGER), _copy_block)
define(primitives.prefetch_block, types.void(CELLS, _INTEGER), _prefetch_block)
