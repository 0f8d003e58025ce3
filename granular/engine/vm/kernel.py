"""The one evaluator. It is plain Python that numba can also compile.

It runs on lists for a few rows, which saves importing NumPy and numba, and on pointers for many.
Hence no `len`, no allocation, and no arithmetic that Python would raise on.

A program works on one block of rows at a time, so that its values stay in cache. Each slot holds a
value for every row of the block and, in `bits`, a word that marks the rows where it is above 0. A
rule ANDs the words of its conditions and, if few rows are left, visits only those.
"""

from __future__ import annotations

import math
import sys

from granular.engine.vm.primitives import (
    BLOCK,
    Matrix,
    Vector,
    all_items,
    copy_block,
    count_ones,
    higher,
    items,
    least,
    lowest_one,
    marks,
    missing_tag,
    most,
    multiply_add,
    narrow,
    power_of_two,
    prefetch_block,
    signs,
    square_root,
    where,
    wide,
)

# An instruction is: operation, target, position of its parameters, number of sources, sources.
# RAISE stands for many rules with equally many sources. It has that number in place of a target,
# each rule's target and sources in place of sources, and their weights as parameters.
# LOAD's sources are its column, and a column and row to fetch from memory for a later LOAD.
# TWO_TRAPEZOIDS has a second target before its source, and the parameters of both.
HEADER = 4
END, RAISE, MARK, LOAD, STORE, FILL, TWO_TRAPEZOIDS = range(7)
# These read a value. Their first parameter is the degree that an unknown value gets.
EVEN_TRAPEZOID, TRAPEZOID, INTERVAL, FEW_CATEGORIES, MISSING = range(7, 12)
GAUSSIAN, TWO_GAUSSIAN, WHOLE_BELL, SIGMOID, SIGMOID_DIFFERENCE, SIGMOID_PRODUCT = range(12, 18)
CATEGORY, POINTS, BELL, PI_CURVE = range(18, 22)  # a row at a time
NOT, MAX, VERY, SOMEWHAT, PRODUCT, LUKASIEWICZ, PROBABILISTIC_SUM, BOUNDED_SUM = range(22, 30)
ADD, SUBTRACT, MULTIPLY, DIVIDE, LEAST, GREATEST, ROUND = range(30, 37)
SUM, SELECT, DECAY = range(37, 40)
POWER, LN, EXP, SQRT, MISSING_CODE = range(40, 45)  # a row at a time

NONE_UNKNOWN = -1.0  # in place of that degree, in a program for complete rows
SCRATCH = 2  # the first slots belong to the kernel
MOST_FEW = 50  # categories whose bits a float holds, with some to spare for rounding
MOST_RULES = 1024  # in one RAISE
# The queue's three parts: rules that fire on few rows, each rule's rows, rules that fire on many.
_ROWS, _DENSE, QUEUE = MOST_RULES, 2 * MOST_RULES, 3 * MOST_RULES
_FEW = 5  # visiting this many rows one by one costs as much as the whole block at once
_WORTH_QUEUEING = 12  # rules; with fewer, sorting out their rows costs more than it saves

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first multiplies exactly
_ROUNDER = 1.5 * 2.0**52  # adding this leaves no room for a fraction
_SCALE = 1e9  # a total has nine decimals
_LARGEST = sys.float_info.max
_HIGHEST_LN = 709.78  # exp of more is not a finite float


def run(
    code: Vector,
    parameters: Vector,
    slots: Matrix,
    bits: Vector,
    queue: Vector,
    columns: Matrix,
    strides: Vector,
    out: Matrix,
    rows: int,
    checks: bool,
) -> int:
    """Evaluate `columns` (inputs, rows) into `out` (results, rows), and say how many rows are done.

    That is all of them, unless it `checks` and meets a block with a value that LOAD does not allow.
    """
    for start in range(0, rows, BLOCK):
        count, at = min(BLOCK, rows - start), 0
        while code[at] != END:
            operation, target, first = code[at], code[at + 1], code[at + 2]
            sources = at + HEADER
            at = sources + code[at + 3]
            if operation == EVEN_TRAPEZOID:
                bits[target] = _even_trapezoid(
                    narrow(slots), code[sources], target, parameters, first, count
                )
            elif operation == TRAPEZOID:
                bits[target] = _trapezoid(slots, code[sources], target, parameters, first, count)
            elif operation == TWO_TRAPEZOIDS:
                other = code[sources]
                bits[target], bits[other] = _two_trapezoids(
                    narrow(slots), code[at - 1], target, other, parameters, first, count
                )
            elif operation == RAISE:
                rules = code, sources, parameters, first, (at - sources) // (target + 1)
                if rules[4] > _WORTH_QUEUEING:
                    raise_all(rules, target, slots, bits, queue, count)
                elif target == 2:
                    _raise_each(rules, 2, slots, bits, count)
                else:
                    _raise_each(rules, target, slots, bits, count)
            elif operation == LOAD:
                prefetch_block(columns[code[sources + 1]], start + code[sources + 2])
                _load(columns[code[sources]], strides[code[sources]], start, slots, target, count)
                if checks and _is_refused(wide(slots)[target], parameters, first, count):
                    return start
            elif operation == STORE:
                _store(slots[target], out[first], start, count)
            elif operation == FILL:
                _fill(wide(slots)[target], parameters[first], count)
                bits[target] = (2 << (count - 1)) - 1 if parameters[first] > 0.0 else 0
            elif operation == MAX:
                one, other = code[sources], code[at - 1]
                _combine(MAX, wide(slots), one, other, target, count)
                bits[target] = bits[one] | bits[other]
            else:
                if operation >= POWER:
                    one, other = code[sources], code[at - 1]
                    _by_row(operation, slots, one, other, target, parameters[first], count)
                elif operation >= SUM:
                    terms = code, sources, parameters, first, at - sources
                    _for_totals(operation, terms, wide(slots), target, count)
                elif operation >= NOT:
                    _combine(operation, wide(slots), code[sources], code[at - 1], target, count)
                elif operation != MARK:
                    _fuzzify(operation, slots, code[sources], target, parameters, first, count)
                bits[target] = _mark(wide(slots)[target], count)
    return rows


def _load(column: Vector, stride: int, start: int, slots: Matrix, target: int, count: int) -> None:
    cells = slots[target]
    if stride == 1 and count == BLOCK:
        copy_block(column, start, cells, 0)
    else:
        _fill(wide(slots)[target], column[start * stride], count)  # spare rows must pass the check
        for i in range(count):
            cells[i] = column[(start + i) * stride]


def _is_refused(x: Vector, p: Vector, at: int, count: int) -> bool:
    low, high, must_be_known = p[at], p[at + 1], p[at + 2]
    if must_be_known and low == -_LARGEST and high == _LARGEST:  # the sum then tells all
        total = x[0]
        for i in range(1, all_items(x, count)):
            total = total + x[i]
        return marks(where(total - total == 0.0, 0.0, 1.0), 0) != 0
    lowest, highest, total = least(x[0], low), most(x[0], high), x[0]
    for i in range(1, all_items(x, count)):
        lowest, highest, total = least(x[i], lowest), most(x[i], highest), total + x[i]
    outside = most(low - lowest, highest - high)
    return marks(where(total == total, outside, outside + must_be_known), 0) != 0


def _store(cells: Vector, result: Vector, start: int, count: int) -> None:
    if count == BLOCK:
        copy_block(cells, 0, result, start)
        prefetch_block(result, start + 2 * BLOCK)
    else:
        for i in range(count):
            result[start + i] = cells[i]


def _fill(out: Vector, value: float, count: int) -> None:
    for i in range(all_items(out, count)):
        out[i] = value


def _mark(values: Vector, count: int) -> int:
    word = 0
    for i in range(items(values, count)):
        word |= marks(values[i], i)
    return word


Rules = tuple[Vector, int, Vector, int, int]  # code and weights, each with a start; how many


def _raise_each(rules: Rules, width: int, slots: Matrix, bits: Vector, count: int) -> None:
    """`_raise` for a few rules, each on the whole block if it fires at all."""
    code, first, weights, first_weight, number = rules
    for rule in range(number):
        at = first + rule * (width + 1)
        if bits[code[at + 1]] & bits[code[at + width]]:
            _raise_block(code, at, width, weights[first_weight + rule], wide(slots), count)


def _raise_block(
    code: Vector, at: int, width: int, weight: float, blocks: Matrix, count: int
) -> None:
    out, one, other = blocks[code[at]], blocks[code[at + 1]], blocks[code[at + width]]
    if width == 2 and weight == 1.0:  # the rules that fire most often
        for i in range(all_items(out, count)):
            out[i] = higher(least(one[i], other[i]), out[i])
        return
    for i in range(all_items(out, count)):
        degrees = least(one[i], other[i])
        for k in range(2, width):
            degrees = least(degrees, blocks[code[at + k]][i])
        out[i] = higher(weight * degrees, out[i])


def raise_all(
    rules: Rules, width: int, slots: Matrix, bits: Vector, queue: Vector, count: int
) -> None:
    """The usual widths are compiled apart, with no loop over the sources."""
    if width == 2:
        _raise(rules, 2, slots, bits, queue, count)
    elif width == 3:
        _raise(rules, 3, slots, bits, queue, count)
    elif width == 4:
        _raise(rules, 4, slots, bits, queue, count)
    elif width == 5:
        _raise(rules, 5, slots, bits, queue, count)
    else:
        _raise(rules, width, slots, bits, queue, count)


def _raise(
    rules: Rules, width: int, slots: Matrix, bits: Vector, queue: Vector, count: int
) -> None:
    """Raise each rule's target to its weight times the least of its sources, where that is higher.

    Rules join and leave the queue by arithmetic, since a branch would often be mispredicted.
    """
    code, first, weights, first_weight, number = rules
    size, blocks = width + 1, wide(slots)
    firing = dense = 0
    for rule in range(number):
        at = first + rule * size
        rows = bits[code[at + 1]]
        for k in range(2, size):
            rows &= bits[code[at + k]]
        queue[_ROWS + rule] = rows
    for rule in range(number):  # in the loop above, its stores would hold up the loads
        queue[firing] = rule
        firing += queue[_ROWS + rule] != 0
    for place in range(firing):
        queue[place - dense] = queue[_DENSE + dense] = rule = queue[place]
        dense += count_ones(queue[_ROWS + rule]) > _FEW
    for place in range(dense):
        rule = queue[_DENSE + place]
        _raise_block(code, first + rule * size, width, weights[first_weight + rule], blocks, count)
    sparse = firing - dense
    while sparse:  # each round takes one row from every rule that has any left
        waiting, sparse = sparse, 0
        for place in range(waiting):
            rule = queue[place]
            rows = queue[_ROWS + rule]
            row, at = lowest_one(rows), first + rule * size
            rows &= rows - 1
            queue[sparse], queue[_ROWS + rule] = rule, rows
            sparse += rows != 0
            degree = slots[code[at + 1]][row]
            for k in range(2, size):
                degree = least(degree, slots[code[at + k]][row])
            cells = slots[code[at]]
            cells[row] = most(weights[first_weight + rule] * degree, cells[row])


def _even_trapezoid(slots: Matrix, source: int, target: int, p: Vector, at: int, count: int) -> int:
    """Its sides are equally wide, or only one slopes, so that no row has to choose a divisor.

    Two fused multiply-adds then round as the division would (Brisebarre, Muller and Raina, 2004).
    """
    unknown, start, end, width, reciprocal = p[at], p[at + 1], p[at + 2], p[at + 3], -p[at + 4]
    x, out, word = slots[source], slots[target], 0
    zero = -p[at + 5]  # a minimum with a literal 0 would be compiled as two instructions
    for i in range(items(out, count)):
        outside = most(start - x[i], x[i] - end)
        word |= signs(outside, i)
        outside = most(least(outside, zero), -width)  # 0 for NaN
        near = outside * reciprocal
        out[i] = multiply_add(multiply_add(near, width, outside), reciprocal, near)
    if unknown > 0.0:
        _where_unknown(x, unknown, out, count)
        return _mark(out, count)
    return word


def _trapezoid(slots: Matrix, source: int, target: int, p: Vector, at: int, count: int) -> int:
    """Also marks the rows, which costs next to nothing while the divider is busy."""
    unknown, sides = p[at], _sides(p, at)
    x, out, word = wide(slots)[source], wide(slots)[target], 0
    for i in range(items(out, count)):
        foot, width = _side(x[i], sides)
        share = (x[i] - foot) / width
        out[i] = least(most(share, 0.0), 1.0)  # 0 for NaN
        word |= marks(share, i)
    if unknown > 0.0:
        _where_unknown(x, unknown, out, count)
        return _mark(out, count)
    return word


def _two_trapezoids(
    slots: Matrix, source: int, low: int, high: int, p: Vector, at: int, count: int
) -> tuple[int, int]:
    """The first ends before the second starts, so that one division a row serves both."""
    lower, higher, border = _sides(p, at), _sides(p, at + 6), p[at + 3]
    x, out, other, either, before = slots[source], slots[low], slots[high], 0, 0
    for i in range(items(out, count)):
        (foot, width), (next_foot, next_width) = _side(x[i], lower), _side(x[i], higher)
        is_first = x[i] < border
        share = (x[i] - where(is_first, foot, next_foot)) / where(is_first, width, next_width)
        degree = least(most(share, 0.0), 1.0)
        first = where(is_first, degree, 0.0)
        out[i], other[i] = first, degree - first
        either |= marks(share, i)
        before |= marks(first, i)
    return before, either & ~before


Sides = tuple[float, float, float, float, float]


def _sides(p: Vector, at: int) -> Sides:
    return p[at + 1], p[at + 2], p[at + 3], p[at + 4], p[at + 5]


def _side(x: float, sides: Sides) -> tuple[float, float]:
    """The foot of the trapezoid's side that x is on, and the way from there to its top."""
    start, top, end, left, right = sides
    return where(x < top, start, end), where(x < top, left, right)


def _where_unknown(x: Vector, degree: float, out: Vector, count: int) -> None:
    for i in range(items(out, count)):
        out[i] = where(x[i] == x[i], out[i] + 0.0, degree)  # or it would be a slow masked store


def _fuzzify(
    shape: int, slots: Matrix, source: int, target: int, p: Vector, at: int, count: int
) -> None:
    unknown, a, b, c, d = p[at], p[at + 1], p[at + 2], p[at + 3], p[at + 4]
    lanes = wide(slots)
    x, out, other, spare = lanes[source], lanes[target], lanes[0], lanes[1]
    steps = range(items(out, count))
    if shape == INTERVAL:
        for i in steps:
            out[i] = where(a <= x[i], where(x[i] <= b, 1.0, 0.0), 0.0)
    elif shape == FEW_CATEGORIES:  # bit x of the whole number a, moved to just behind the point
        for i in steps:
            moved = (a + 0.5) * power_of_two(-1.0 - least(x[i], float(MOST_FEW)))
            out[i] = where(moved < (moved + _ROUNDER) - _ROUNDER, 1.0, 0.0)
    elif shape == MISSING:
        _fill(out, 0.0, count)
    elif shape == GAUSSIAN:
        for i in steps:
            z = (x[i] - a) / b
            out[i] = 0.5 * z * z
        _decay(out, spare, count)
    elif shape == TWO_GAUSSIAN:
        for i in steps:
            left, right = (least(x[i], a) - a) / b, (most(x[i], c) - c) / d
            out[i] = 0.5 * left * left + 0.5 * right * right
        _decay(out, spare, count)
    elif shape == WHOLE_BELL:  # the usual bell, whose power needs no logarithm
        for i in steps:
            power = distance = most(x[i] - a, a - x[i]) / b
            for _ in range(1, int(2.0 * c)):
                power = power * distance
            out[i] = 1.0 / (1.0 + power)
    elif shape < CATEGORY:
        _sigmoid(x, a, b, out, spare, count)
        if shape != SIGMOID:
            _sigmoid(x, c, d, other, spare, count)
            for i in steps:
                both = out[i] * other[i]
                out[i] = both if shape == SIGMOID_PRODUCT else most(out[i] - other[i], 0.0)
    else:
        values, cells = slots[source], slots[target]
        for i in range(count):
            if values[i] == values[i]:
                cells[i] = _one_row(shape, values[i], p, at + 1)
    if unknown != NONE_UNKNOWN:
        _where_unknown(x, unknown, out, count)


def _decay(x: Vector, scale: Vector, count: int) -> None:
    """Turn x, from 0 up, into exp(-x), to about the last digit. NaN becomes 0.

    As one loop, the chain of dependent steps would be too long for the processor to overlap.
    """
    for i in range(items(x, count)):
        near = least(x[i], 709.0)
        exponent = (_ROUNDER - near * _LOG2_E) - _ROUNDER
        x[i], scale[i] = (
            (exponent * -_LN2_HIGH - near) - exponent * _LN2_LOW,
            power_of_two(exponent),
        )
    for i in range(items(x, count)):
        square = x[i] * x[i]  # exp(x) is (even + odd) / (even - odd), Padé's fraction of degree 6
        even = 1.0 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
        odd = x[i] * (1 / 2 + square * (1 / 66 + square * (1 / 15840)))
        x[i] = (1.0 + (odd + odd) / (even - odd)) * scale[i]


def _sigmoid(
    x: Vector, centre: float, slope: float, out: Vector, spare: Vector, count: int
) -> None:
    for i in range(items(out, count)):
        out[i] = most(slope * (x[i] - centre), slope * (centre - x[i]))
    _decay(out, spare, count)
    for i in range(items(out, count)):
        out[i] = where(slope * (x[i] - centre) < 0.0, out[i], 1.0) / (1.0 + out[i])


def _one_row(shape: int, x: float, p: Vector, at: int) -> float:
    if shape == CATEGORY:
        return float(p[at + 1 + int(x)]) if x <= p[at] else 0.0
    a, b, c, d = p[at], p[at + 1], p[at + 2], p[at + 3]
    if shape == POINTS:
        return _points(x, p, at + 1, int(a))
    if shape == PI_CURVE:
        return _s_curve(x, a, b) if x <= c else _s_curve(-x, -d, -c)
    distance = abs((x - a) / b)
    if distance > 1.0 and 2.0 * c * math.log(distance) > 700.0:
        return 0.0
    return 1.0 / (1.0 + math.pow(distance, 2.0 * c))


def _s_curve(x: float, a: float, b: float) -> float:
    if x >= b or x <= a:
        return 1.0 if x >= b else 0.0
    share = (x - a) / (b - a)
    return 2.0 * share * share if share <= 0.5 else 1.0 - 2.0 * (1.0 - share) * (1.0 - share)


def _points(x: float, p: Vector, first: int, points: int) -> float:
    last = first + 2 * (points - 1)
    if x < p[first] or x > p[last]:
        return float(p[first + 1] if x < p[first] else p[last + 1])
    degree = 0.0
    for k in range(first, last + 2, 2):
        if x == p[k]:
            degree = most(degree, p[k + 1])
        elif k < last and p[k] < x < p[k + 2]:
            return float(p[k + 1] + (p[k + 3] - p[k + 1]) * ((x - p[k]) / (p[k + 2] - p[k])))
    return degree


def _combine(operation: int, slots: Matrix, one: int, other: int, target: int, count: int) -> None:
    """Operations of one or two sources. Each form is exact when a degree is 0 or 1."""
    out = slots[target]
    for i in range(items(out, count)):
        a, b = slots[one][i], slots[other][i]
        if operation == NOT:
            out[i] = 1.0 - a
        elif operation == MAX:
            out[i] = most(a, b)
        elif operation in (VERY, PRODUCT):
            out[i] = a * b
        elif operation == SOMEWHAT:
            out[i] = square_root(a)
        elif operation == LUKASIEWICZ:
            out[i] = most(least(a, b) - (1.0 - most(a, b)), 0.0)
        elif operation == PROBABILISTIC_SUM:
            out[i] = a + b * (1.0 - a)
        elif operation == BOUNDED_SUM:
            out[i] = least(a + b, 1.0)
        elif operation == LEAST:
            out[i] = where(a == a, least(a, b), a)
        elif operation == GREATEST:
            out[i] = where(a == a, most(a, b), a)
        elif operation == ROUND:  # a number too large to round this way has no ninth decimal
            rounded = ((a * _SCALE + _ROUNDER) - _ROUNDER) / _SCALE
            out[i] = where(most(a, 0.0 - a) < 2.0**51 / _SCALE, rounded, a)
        else:
            if operation == DIVIDE:
                result = a / where(b == 0.0, math.nan, b)
            else:
                result = a * b if operation == MULTIPLY else a + b if operation == ADD else a - b
            out[i] = where(result - result == 0.0, result, math.nan)  # an overflow is unknown


def _for_totals(operation: int, terms: Rules, slots: Matrix, target: int, count: int) -> None:
    code, first, weights, first_weight, number = terms
    out, a = slots[target], slots[code[first]]
    if operation == SUM:
        for i in range(items(out, count)):
            total = weights[first_weight] * a[i]
            for k in range(1, number):
                total = total + weights[first_weight + k] * slots[code[first + k]][i]
            out[i] = total
    elif operation == SELECT:
        for i in range(items(out, count)):
            out[i] = where(a[i] <= 0.0, slots[code[first + 2]][i], slots[code[first + 1]][i])
    else:
        for i in range(items(out, count)):
            out[i] = a[i]
        _decay(out, slots[1], count)


def _by_row(
    operation: int, slots: Matrix, one: int, other: int, target: int, tag: float, count: int
) -> None:
    _fill(wide(slots)[target], 0.0, count)  # or the spare rows would keep stale values
    for i in range(count):
        a, result = slots[one][i], math.nan
        if operation == MISSING_CODE:
            result = 1.0 if a != a and missing_tag(a) == tag else 0.0
        elif operation == POWER:
            result = _power(a, slots[other][i])
        elif operation == EXP and a <= _HIGHEST_LN:
            result = math.exp(a)
        elif operation == LN and a > 0.0:
            result = math.log(a)
        elif operation == SQRT and a >= 0.0:
            result = math.sqrt(a)
        slots[target][i] = result


def _power(base: float, exponent: float) -> float:
    if base == 0.0:
        return 0.0 if exponent > 0.0 else 1.0 if exponent == 0.0 else math.nan
    if (base > 0.0 or exponent % 1.0 == 0.0) and exponent * math.log(abs(base)) <= _HIGHEST_LN:
        return math.pow(base, exponent)
    return math.nan
