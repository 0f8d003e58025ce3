"""numba types for pointers and for several floats at once, and a way to give them operations.

With these, a formula written for one row runs on many. The compiler's own vectoriser guards each
short loop against overlapping arrays, and turns a running maximum into slow masked stores.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

Build = Callable[..., Any]  # from an IR builder and a call's arguments to its result


class Lanes(types.Type):  # type: ignore[misc]
    """`width` floats. A plain float converts to as many copies."""

    def __init__(self, width: int) -> None:
        super().__init__(f"Lanes({width})")
        self.width, self.machine = width, ir.VectorType(ir.DoubleType(), width)

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if other == types.float64 else None


class Truths(types.Type):  # type: ignore[misc]
    """What comparing `Lanes` gives."""

    def __init__(self, width: int) -> None:
        super().__init__(f"Truths({width})")
        self.machine = ir.VectorType(ir.IntType(1), width)


class Slots(types.Type):  # type: ignore[misc]
    """Equal runs of floats that lie end to end. Indexing gives a pointer to `item`s."""

    def __init__(self, item: Any) -> None:
        super().__init__(f"Slots({item})")

    machine = ir.DoubleType().as_pointer()


for _kind in (Lanes, Truths, Slots):
    register_model(_kind)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.machine))


@lower_cast(types.Float, Lanes)  # type: ignore[untyped-decorator]
def _in_every_lane(_context: Any, builder: Any, _from: Any, kind: Lanes, number: Any) -> Any:
    first = builder.insert_element(kind.machine(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.width)(None))


def define(function: Callable[..., Any], signature: Any, build: Build) -> None:
    """Compile each call of `function` that fits `signature` to what `build` makes of it."""
    ours = [kind for kind in signature.args if isinstance(kind, Lanes | Truths | Slots)]

    @infer_global(function)
    class _Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, _named: Any) -> Any:
            # Plain floats must not be taken for lanes, or `1.0 + x` would change in all of numba.
            if ours and not any(kind in ours for kind in given):
                return None
            fits = map(self.context.can_convert, given, signature.args)
            return signature if len(given) == len(signature.args) and all(fits) else None

    @lower_builtin(function, *signature.args)  # type: ignore[untyped-decorator]
    def _lower(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        # Else the compiler unrolls the kernel's short loops, which takes seconds and gains nothing.
        if ours:
            builder.function.attributes.add("optsize")
        return build(builder, *given)


def define_operators(floats: Lanes) -> None:
    """Arithmetic and comparisons, lane by lane."""
    truths = Truths(floats.width)
    arithmetic, comparison = floats(floats, floats), truths(floats, floats)
    define(operator.add, arithmetic, ir.IRBuilder.fadd)
    define(operator.sub, arithmetic, ir.IRBuilder.fsub)
    define(operator.mul, arithmetic, ir.IRBuilder.fmul)
    define(operator.truediv, arithmetic, ir.IRBuilder.fdiv)
    define(operator.lt, comparison, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
    define(operator.le, comparison, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
    define(operator.eq, comparison, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
