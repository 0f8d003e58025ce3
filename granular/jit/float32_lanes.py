"""Operations on one row of eight float32 values, each a single vector instruction in a kernel.

numba unrolls a loop of eight steps into scalar code, which makes a histogram several times slower.
Each operation is `operation(target, i, source, j)`: it combines `source[j]` into `target[i]`. Both
arrays must be C-contiguous, of shape (any, LANES).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from granular.jit.compiler import compiler

LANES = 8


def _row_operation(ufunc: np.ufunc, combine: Callable[[Any, Any, Any], Any]) -> Any:
    """`ufunc` when interpreted, and what `combine` builds from two vectors when compiled."""

    def operation(target: Any, i: int, source: Any, j: int) -> None:
        ufunc(target[i], source[j], out=target[i])

    with compiler.guard():
        from llvmlite import ir
        from numba import types
        from numba.extending import lower_builtin, type_callable

        rows, vector = types.Array(types.float32, 2, "C"), ir.VectorType(ir.FloatType(), LANES)
        signature = types.void(rows, types.intp, rows, types.intp)

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
            def address(array: Any, row: Any) -> Any:
                data = context.make_array(rows)(context, builder, array).data
                return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])

            target, source = address(*arguments[:2]), address(*arguments[2:])
            result = combine(builder, builder.load(target, align=4), builder.load(source, align=4))
            builder.store(result, target, align=4)

        type_callable(operation)(lambda _context: lambda target, i, source, j: signature)
        lower_builtin(operation, *signature.args)(generate)
    return operation


add_row = _row_operation(np.add, lambda ops, x, y: ops.fadd(x, y))
max_row = _row_operation(np.fmax, lambda ops, x, y: ops.select(ops.fcmp_ordered(">", x, y), x, y))
min_row = _row_operation(np.fmin, lambda ops, x, y: ops.select(ops.fcmp_ordered("<", x, y), x, y))
