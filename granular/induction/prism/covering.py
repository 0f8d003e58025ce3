"""Separate and conquer: grow a rule for the class, remove the rows it covers, and repeat."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from granular.engine.blocks import Floats
from granular.induction.prism.attributes import Pairs
from granular.jit import jit

Integers: TypeAlias = NDArray[np.int64]
Codes: TypeAlias = NDArray[np.int32]

# The columns of a tally. Weights are whole numbers, so that subtracting them is exact.
WEIGHT, CLASS_WEIGHT, CLASS_ROWS = range(3)


class _Rows(NamedTuple):
    """The rows as one class sees them."""

    shares: Integers  # (rows, 3): what each one adds to a tally
    remaining: NDArray[np.bool_]  # (rows): no rule has covered it yet
    tally: Integers  # (pairs, 3): of the remaining rows


def cover(
    pairs: Pairs, members: NDArray[np.bool_], weights: Floats, min_coverage: int, budget: int | None
) -> Iterator[tuple[list[int], bool]]:
    """Each rule of one class as its pairs, and whether it is pure. `budget` caps its conditions."""
    whole = np.maximum(1, np.ldexp(weights, 52 - np.frexp(weights.sum())[1])).astype(np.int64)
    shares = np.column_stack([whole, whole * members, members])
    table = pairs.cells, pairs.by_row, pairs.attribute, pairs.costs
    tally, scratch = np.zeros((2, len(pairs.costs), 3), dtype=np.int64)
    rows = _Rows(shares, np.ones(len(members), dtype=bool), tally)
    covered, chosen = np.arange(len(members), dtype=np.int32), np.empty(len(pairs.cells), np.int32)
    exact = min_coverage == 1 and budget is None
    limits = (min_coverage, 2 * len(chosen) if budget is None else budget, exact)
    _add(pairs.by_row, shares, covered, len(covered), 1, tally)
    left = total = int(members.sum())
    while left >= min_coverage:
        length, count = _grow(table, rows, limits, scratch, covered, chosen)
        if length == 0:  # no pair helps: a rule that always holds, but only as the class's one rule
            if left == total:
                yield [], total == len(members)
            return
        _add(pairs.by_row, shares, covered, count, -1, tally)
        rows.remaining[covered[:count]] = False
        hits = int(np.count_nonzero(members[covered[:count]]))
        left -= hits
        yield chosen[:length].tolist(), hits == count


@jit
def _add(
    by_row: Codes, shares: Integers, rows: Codes, count: int, sign: int, tally: Integers
) -> None:
    for k in range(count):
        row = np.uint32(rows[k])
        weight, in_class = sign * shares[row, WEIGHT], sign * shares[row, CLASS_ROWS]
        for attribute in range(by_row.shape[1]):
            tally[np.uint32(by_row[row, attribute]), WEIGHT] += weight
        if in_class:
            for attribute in range(by_row.shape[1]):
                pair = np.uint32(by_row[row, attribute])
                tally[pair, CLASS_WEIGHT] += weight
                tally[pair, CLASS_ROWS] += in_class


@jit
def _grow(
    table: tuple[Codes, Codes, Codes, Codes],
    rows: _Rows,
    limits: tuple[int, int, bool],
    scratch: Integers,
    covered: Codes,
    chosen: Codes,
) -> tuple[int, int]:
    """Fill `chosen` with one rule's pairs and `covered` with its rows; return how many of each."""
    cells, by_row, attribute, costs = table
    shares, remaining, tally = rows
    min_coverage, budget, exact = limits
    length = count = 0
    best, best_precision = (0, 0), 0.0
    while True:
        pick, precision = -1, 0.0
        for pair in range(len(costs)):
            if tally[pair, CLASS_ROWS] >= min_coverage and costs[pair] <= budget:
                share = tally[pair, CLASS_WEIGHT] / tally[pair, WEIGHT]
                if share > precision or (
                    share == precision and tally[pair, CLASS_WEIGHT] > tally[pick, CLASS_WEIGHT]
                ):
                    pick, precision = pair, share
        if pick < 0:
            # A rule that a limit stopped sheds the last conditions if they did not help.
            return (length, count) if exact else best
        column, kept = cells[attribute[pick]], 0
        if length == 0:
            for row in range(len(column)):
                covered[kept] = row
                kept += (column[row] == pick) & remaining[row]
        for k in range(count):  # swapping keeps the rows of each shorter rule at the front too
            row = covered[k]
            covered[k], covered[kept] = covered[kept], row
            kept += column[np.uint32(row)] == pick
        chosen[length] = pick
        length, count, budget = length + 1, kept, budget - costs[pick]
        if tally[pick, CLASS_WEIGHT] == tally[pick, WEIGHT]:
            return length, count
        if precision > best_precision:
            best, best_precision = (length, count), precision
        tally = scratch
        for pair in range(len(costs)):
            tally[pair, WEIGHT] = tally[pair, CLASS_WEIGHT] = tally[pair, CLASS_ROWS] = 0
        _add(by_row, shares, covered, count, 1, tally)
        for k in range(length):  # an attribute is used once, and these rows share its value
            tally[chosen[k], CLASS_ROWS] = 0
