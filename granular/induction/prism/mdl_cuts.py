"""Fayyad and Irani's cuts of a numeric column, by minimum description length."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from granular.arrays import Floats
from granular.jit.kernels import jit
from granular.model.round_numbers import roundest_between


def mdl_cuts(values: Floats, labels: NDArray[np.intp], weights: Floats) -> list[float]:
    """Ascending thresholds; a value equal to one lies below it. Missing values take no part."""
    order = np.argsort(values)[: np.count_nonzero(values == values)]
    ordered = values[order]
    starts = np.zeros(len(order), dtype=bool)
    tallies = np.empty((2, labels.max() + 1))
    stack = np.empty((len(order) + 1, 2), dtype=np.int64)
    _mark_starts(ordered, labels[order], weights[order], tallies, stack, starts)
    above = np.flatnonzero(starts)
    return list(map(roundest_between, ordered[above - 1].tolist(), ordered[above].tolist()))


@jit
def _mark_starts(
    values: Floats,
    labels: NDArray[np.intp],
    weights: Floats,
    tallies: Floats,
    stack: NDArray[np.int64],
    starts: NDArray[np.bool_],
) -> None:
    """Mark the first of the sorted rows above each cut."""
    left, right = tallies[0], tallies[1]
    stack[0, 0], stack[0, 1], waiting = 0, len(values), 1
    while waiting:
        waiting -= 1
        first, end = stack[waiting, 0], stack[waiting, 1]
        total, entropy, classes = _tally(labels, weights, first, end, right)
        if classes < 2:
            continue
        for label in range(len(left)):
            left[label] = 0.0
        # A side's weight times its entropy is xlogx(weight) less the sum of xlogx over its classes.
        cut, least = -1, total * entropy
        below, sums = 0.0, _xlogx(total) - total * entropy
        run = 0.0
        for row in range(first, end - 1):
            label = labels[row]
            run += weights[row]
            boundary = values[row] < values[row + 1]
            if labels[row + 1] == label and not (
                boundary and _is_mixed(values, labels, row, first, end)
            ):
                continue  # the best cut never lies inside a run of one class
            sums -= _xlogx(left[label]) + _xlogx(right[label])
            left[label] += run
            right[label] -= run
            sums += _xlogx(left[label]) + _xlogx(right[label])
            below, run = below + run, 0.0
            if boundary:
                bits = _xlogx(below) + _xlogx(total - below) - sums
                if bits < least - 1e-10 * total:
                    cut, least = row + 1, bits
        if cut < 0:
            continue
        _, left_entropy, left_classes = _tally(labels, weights, first, cut, left)
        _, right_entropy, right_classes = _tally(labels, weights, cut, end, right)
        naming = math.log2(3.0**classes - 2.0) if classes < 100 else classes * math.log2(3.0)
        saved = classes * entropy - left_classes * left_entropy - right_classes * right_entropy
        if total * entropy - least > math.log2(max(1.0, total - 1)) + naming - saved:
            starts[cut] = True
            stack[waiting, 0], stack[waiting, 1] = first, cut
            stack[waiting + 1, 0], stack[waiting + 1, 1] = cut, end
            waiting += 2


@jit
def _is_mixed(values: Floats, labels: NDArray[np.intp], row: int, first: int, end: int) -> bool:
    """Whether the value at `row` or the next one also occurs with another class."""
    for k in range(row - 1, first - 1, -1):
        if values[k] != values[row]:
            break
        if labels[k] != labels[row]:
            return True
    for k in range(row + 2, end):
        if values[k] != values[row + 1]:
            break
        if labels[k] != labels[row]:
            return True
    return False


@jit
def _tally(
    labels: NDArray[np.intp], weights: Floats, first: int, end: int, by_class: Floats
) -> tuple[float, float, int]:
    """The rows' weight, their entropy in bits and their number of classes."""
    for label in range(len(by_class)):
        by_class[label] = 0.0
    for row in range(first, end):
        by_class[labels[row]] += weights[row]
    total, sums, classes = 0.0, 0.0, 0
    for weight in by_class:
        total += weight
        sums += _xlogx(weight)
        classes += weight > 0
    return total, (_xlogx(total) - sums) / total if total else 0.0, classes


@jit
def _xlogx(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0
