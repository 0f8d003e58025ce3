"""From a plan to the flat instructions that the kernel runs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import assert_never

from granular.engine.plan import Calc, Plan, PlanStep
from granular.engine.vm import kernel
from granular.engine.vm.schedule import Instruction, Program, Schedule, Slotted
from granular.model.shapes import Shape
from granular.model.values import finite_range

_RULES = frozenset({Calc.MIN, Calc.WEIGHT})


def assemble(plan: Plan, wanted: Sequence[Slotted]) -> Program:
    """The program that computes the wanted steps and nothing that they do not need."""
    results: dict[Slotted, list[int]] = defaultdict(list)
    for position, value in enumerate(wanted):
        results[value].append(position)
    read = set[Slotted]()
    maxima: dict[Slotted, list[Slotted]] = defaultdict(list)
    needed: list[tuple[Slotted, Sequence[Slotted]]] = []
    for value in reversed(range(len(plan.steps))):
        if value in read or value in results or value in maxima:
            needed.append((value, sources := _sources(plan, plan.steps[value])))
            if _is_raised(plan, plan.steps[value]):
                for source in sources:
                    maxima[source].append(value)
            else:
                read.update(sources)
    # Even an input that no result needs is loaded, so that all of them are checked.
    schedule = Schedule(
        [
            Instruction(kernel.LOAD, (column,), (*finite_range(declared), plan.complete), column)
            for column, declared in enumerate(plan.inputs)
        ]
    )
    for value, sources in reversed(needed):
        step, targets = plan.steps[value], maxima.get(value, [])
        if step.calc in _RULES:
            own = [value] if value in read or value in results else []
            for target in own + targets:
                schedule.add_rule(target, sources, step.detail or 1.0)
            if value in read:
                schedule.add(Instruction(kernel.MARK, (value,)))
        else:
            if _is_raised(plan, step):
                if value in read or targets:
                    schedule.add(Instruction(kernel.MARK, (value,)))
            elif step.calc is not Calc.INPUT:
                operation, numbers = _operation(step)
                schedule.add(Instruction(operation, (value, *sources), numbers))
            for target in targets:
                schedule.add_rule(target, [value], 1.0)
        for position in results.get(value, ()):
            schedule.add(Instruction(kernel.STORE, (value,), detail=position))
    return schedule.program(len(wanted))


def _sources(plan: Plan, step: PlanStep) -> Sequence[Slotted]:
    if step.calc is Calc.WEIGHT and (inner := plan.steps[step.operands[0]]).calc is Calc.MIN:
        return inner.operands  # one rule weighs and takes the minimum
    return step.operands


def _is_raised(plan: Plan, step: PlanStep) -> bool:
    """Whether a step is a maximum that each operand raises in turn, and need not be kept."""
    return step.calc is Calc.MAX and (
        len(step.operands) > 2 or any(plan.steps[k].calc in _RULES for k in step.operands)
    )


def _operation(step: PlanStep) -> tuple[int, Sequence[float]]:
    """The kernel's operation for a step, and its parameters."""
    unknown = kernel.NONE_UNKNOWN if step.unknown is None else step.unknown
    match step.calc:
        case Calc.INPUT | Calc.MIN | Calc.WEIGHT:
            raise AssertionError("these are scheduled as loads and as rules")
        case Calc.CONSTANT:
            return kernel.FILL, (step.detail,)
        case Calc.SHAPE:
            operation, numbers = _shape(step.detail)
            return operation, (unknown, *numbers)
        case Calc.INTERVAL:
            return kernel.INTERVAL, (unknown, *step.detail)
        case Calc.CATEGORY:
            return _categories(step.detail, unknown)
        case Calc.MISSING:
            return kernel.MISSING, (1.0,)
        case Calc.MISSING_CODE:
            return kernel.MISSING_CODE, (step.detail + 1,)
        case Calc.SUM:
            return kernel.SUM, step.detail
        case (
            Calc.ADD | Calc.SUBTRACT | Calc.MULTIPLY | Calc.DIVIDE | Calc.POWER
            | Calc.LEAST | Calc.GREATEST | Calc.LN | Calc.EXP | Calc.SQRT
            | Calc.NOT | Calc.VERY | Calc.SOMEWHAT | Calc.MAX
            | Calc.PRODUCT | Calc.LUKASIEWICZ | Calc.PROBABILISTIC_SUM | Calc.BOUNDED_SUM
            | Calc.ROUND | Calc.DECAY | Calc.SELECT
        ):  # fmt: skip
            return getattr(kernel, step.calc.name), ()
        case _:
            assert_never(step.calc)


def _categories(positions: Sequence[int], unknown: float) -> tuple[int, Sequence[float]]:
    first, last = positions[0], positions[-1]
    if len(positions) == last - first + 1:
        return kernel.INTERVAL, (unknown, first, last)
    chosen = set(positions)
    if last < kernel.MOST_FEW:
        return kernel.FEW_CATEGORIES, (unknown, sum(1 << position for position in chosen))
    return kernel.CATEGORY, [unknown, last, *(position in chosen for position in range(last + 1))]


def _even_width(a: float, b: float, c: float, d: float) -> float | None:
    """The width of every side that is not open, if it is the same and far from any float limit."""
    sides = [(a, b)] * (a > -math.inf) + [(c, d)] * (d < math.inf)
    widths = {end - start for start, end in sides}
    return widths.pop() if len(widths) == 1 and 1e-100 < min(widths) < 1e100 else None


def _shape(shape: Shape) -> tuple[int, Sequence[float]]:
    numbers = shape.parameters
    if shape.corners is not None:
        a, b, c, d = shape.corners
        if width := _even_width(a, b, c, d):
            return kernel.EVEN_TRAPEZOID, (a, d, width, 1 / width, 0)
        # The kernel needs a slope on the right; one that is a single float wide is vertical.
        d = math.nextafter(d, math.inf) if c == d else d
        # A vertical or open side is only ever below 0 or above 1, so any positive width will do.
        left, right = b - a if a < b else 1, d - c if c < d < math.inf else 1
        return kernel.TRAPEZOID, (a, b, d, left, -right)
    if shape.kind == "points":
        return kernel.POINTS, (len(numbers) // 2, *numbers)
    if shape.kind == "bell" and 2 * numbers[2] in range(1, 21):
        return kernel.WHOLE_BELL, numbers
    if shape.kind == "s-curve":
        return kernel.PI_CURVE, (*numbers, math.inf, math.inf)
    if shape.kind == "z-curve":
        return kernel.PI_CURVE, (-math.inf, -math.inf, *numbers)
    return getattr(kernel, shape.kind.upper().replace("-", "_")), numbers
