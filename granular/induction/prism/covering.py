"""Separate and conquer: grow a rule for the class, remove the rows it covers, and repeat."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from granular.arrays import Floats
from granular.jit.kernels import jit

type Integers = NDArray[np.int64]
type Int32s = NDArray[np.int32]

# The columns of a tally. Weights are whole numbers, so that subtracting them is exact.
WEIGHT, CLASS_WEIGHT, CLASS_ROWS, ROWS = range(4)
_PLUS = np.int64(1)  # numba would compile a kernel again for each plain number that it is given
_BATCH = 256  # rules for each call of the kernel, which Ctrl-C cannot stop


class PairTable(NamedTuple):
    """Pairs are numbered by attribute and then by value, which is the order that breaks ties."""

    row_of: NDArray[np.intp]  # for each training row, its row here; equal ones may share it
    cells: Int32s  # (attributes, rows): the pair of each cell
    by_row: Int32s  # (rows, attributes): the same
    attribute: Int32s  # (pairs)
    costs: Int32s  # (pairs): how many conditions it takes
    holders: Int32s  # the rows that have each pair, one pair after another
    starts: Integers  # (pairs + 1): where each starts in `holders`


class Found(NamedTuple):
    """A rule. Its figures count all the rows, also those that earlier rules had removed."""

    pairs: list[int]
    covered: int
    correct: int
    precision: float  # by weight


def table_of(cells: Int32s, attribute: Int32s, costs: Int32s) -> PairTable:
    """Cutting numbers makes many rows equal, and each rule would have to visit them all."""
    row_of, sizes = np.arange(cells.shape[1]), np.bincount(attribute).tolist()
    if math.prod(sizes) < len(row_of) ** 2:  # else few would be equal
        places = np.cumprod([1, *sizes])[:-1]
        row_of, distinct = pd.factorize(np.einsum("a,ar->r", places, cells))
        examples = np.empty(len(distinct), np.intp)
        examples[row_of] = np.arange(len(row_of))
        cells = cells.take(examples, axis=1)
    holders, starts = np.empty(cells.size, np.int32), np.zeros(len(costs) + 2, np.int64)
    _list_holders(cells, holders, starts)
    return PairTable(row_of, cells, cells.T.copy(), attribute, costs, holders, starts[:-1])


def cover(
    table: PairTable,
    members: NDArray[np.bool_],
    weights: Floats,
    counts: Floats,
    min_coverage: int,
    budget: int | None,
) -> Iterator[Found]:
    """The rules of one class. `budget` caps the conditions of each.

    `counts` is how many rows each stands for, in the figures and towards `min_coverage`.
    """
    whole = np.floor(np.ldexp(weights, 52 - np.frexp(weights.sum())[1])).clip(1)
    tallied = whole, whole * members, counts * members, counts
    parts = [np.bincount(table.row_of, part) for part in tallied]
    shares = np.column_stack(parts).astype(np.int64)  # what each row adds to a tally
    tallies = np.zeros((2, len(table.costs), 3), np.int64)
    remaining, rows = np.ones(len(shares), bool), np.arange(len(shares), dtype=np.int32)
    chosen = np.empty((_BATCH, len(table.cells)), np.int32)
    exact = min_coverage == 1 and budget is None
    limits = (min_coverage, 2 * len(table.cells) if budget is None else budget, exact)
    _add(table.by_row, shares, rows, len(rows), _PLUS, tallies[0])
    count = _BATCH
    while count == _BATCH:
        figures = np.zeros((_BATCH, 5), np.int64)
        count = _next_rules(table, shares, limits, remaining, tallies, rows, chosen, figures)
        for pairs, (weight, class_weight, correct, covered, length) in zip(
            chosen[:count].tolist(), figures[:count].tolist(), strict=True
        ):
            yield Found(pairs[:length], covered, correct, class_weight / weight)
    if remaining.all() and counts[members].sum() >= min_coverage:  # no pair helps: one rule, always
        weight, class_weight, correct, covered = shares.sum(axis=0).tolist()
        yield Found([], covered, correct, class_weight / weight)


@jit
def _list_holders(cells: Int32s, holders: Int32s, starts: Integers) -> None:
    """A counting sort, for which `starts` has one place to spare."""
    for column in cells:
        for pair in column:
            starts[pair + 2] += 1
    for pair in range(1, len(starts)):
        starts[pair] += starts[pair - 1]
    for column in cells:
        for row in range(len(column)):
            holders[starts[column[row] + 1]] = row
            starts[column[row] + 1] += 1


@jit
def _next_rules(
    table: PairTable,
    shares: Integers,
    limits: tuple[int, int, bool],
    remaining: NDArray[np.bool_],
    tallies: Integers,
    rows: Int32s,
    chosen: Int32s,
    figures: Integers,
) -> int:
    """Put each rule's pairs in `chosen`, and its tally and then its length in `figures`.

    Returns how many rules there are. `tallies[0]` is that of the remaining rows.
    """
    for rule in range(len(chosen)):
        length, count = _grow(table, shares, limits, remaining, tallies, rows, chosen[rule])
        if length == 0:
            return rule
        _add(table.by_row, shares, rows, count, -_PLUS, tallies[0])
        for row in rows[:count]:
            remaining[row] = False
        count = _select(table, chosen[rule, :length], rows)
        for row in rows[:count]:
            for part in range(ROWS + 1):
                figures[rule, part] += shares[row, part]
        figures[rule, -1] = length
    return len(chosen)


@jit
def _grow(
    table: PairTable,
    shares: Integers,
    limits: tuple[int, int, bool],
    remaining: NDArray[np.bool_],
    tallies: Integers,
    covered: Int32s,
    chosen: Int32s,
) -> tuple[int, int]:
    """Fill `chosen` with one rule's pairs and `covered` with its rows; return how many of each."""
    tally, costs = tallies[0], table.costs
    min_coverage, budget, exact = limits
    length = count = budget - budget  # not a plain 0, as for `_PLUS`
    best, best_precision = (length, count), 0.0
    while True:
        pick, precision = np.int32(-1), 0.0
        for pair in range(len(costs)):
            if tally[pair, CLASS_ROWS] >= min_coverage and costs[pair] <= budget:
                share = tally[pair, CLASS_WEIGHT] / tally[pair, WEIGHT]
                if share > precision or (
                    share == precision and tally[pair, CLASS_WEIGHT] > tally[pick, CLASS_WEIGHT]
                ):
                    pick, precision = np.int32(pair), share
        if pick < 0:
            # A rule that a limit stopped sheds the last conditions if they did not help.
            return (length, count) if exact else best
        if length == 0:
            for row in table.holders[table.starts[pick] : table.starts[pick + 1]]:
                covered[count] = row
                count += remaining[np.uint32(row)]
        else:
            count = _narrow(table, pick, covered, count)
        chosen[length] = pick
        length, budget = length + 1, budget - costs[pick]
        if tally[pick, CLASS_WEIGHT] == tally[pick, WEIGHT]:
            return length, count
        if precision > best_precision:
            best, best_precision = (length, count), precision
        tally = tallies[1]
        for pair in range(len(costs)):
            tally[pair, WEIGHT] = tally[pair, CLASS_WEIGHT] = tally[pair, CLASS_ROWS] = 0
        _add(table.by_row, shares, covered, count, _PLUS, tally)
        for k in range(length):  # an attribute is used once, and these rows share its value
            tally[chosen[k], CLASS_ROWS] = 0


@jit
def _select(table: PairTable, pairs: Int32s, rows: Int32s) -> int:
    """Put in `rows` all those that have the pairs, and return how many."""
    starts, rarest = table.starts, pairs[0]
    for pair in pairs:
        if starts[pair + 1] - starts[pair] < starts[rarest + 1] - starts[rarest]:
            rarest = pair
    count = starts[rarest + 1] - starts[rarest]
    for k in range(count):
        rows[k] = table.holders[starts[rarest] + k]
    for pair in pairs:
        count = count if pair == rarest else _narrow(table, pair, rows, count)
    return int(count)


@jit
def _narrow(table: PairTable, pair: np.int32, rows: Int32s, count: int) -> int:
    """Of the first `count` rows, move those with the pair to the front, and return how many."""
    column, kept = table.cells[table.attribute[pair]], 0
    for k in range(count):  # swapping keeps the rows of each shorter rule at the front too
        row = rows[k]
        rows[k], rows[kept] = rows[kept], row
        kept += column[np.uint32(row)] == pair
    return kept


@jit
def _add(
    by_row: Int32s, shares: Integers, rows: Int32s, count: int, sign: np.int64, tally: Integers
) -> None:
    for k in range(count):
        row = np.uint32(rows[k])
        weight, in_class = sign * shares[row, WEIGHT], sign * shares[row, CLASS_ROWS]
        for attribute in range(by_row.shape[1]):
            tally[np.uint32(by_row[row, attribute]), WEIGHT] += weight
        if in_class:
            weight = sign * shares[row, CLASS_WEIGHT]
            for attribute in range(by_row.shape[1]):
                pair = np.uint32(by_row[row, attribute])
                tally[pair, CLASS_WEIGHT] += weight
                tally[pair, CLASS_ROWS] += in_class
