"""Coordinate ascent on one rule, with histograms, while all the others stay as they are.

A row's worth then depends only on this rule's strength. To replace one condition, split its degree
into eight equal steps, and add up by bin what each step would gain. A ramp takes each step at one
bin, so its gain is eight look-ups in the running totals. The best is then scored exactly.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from granular.arrays import Singles
from granular.jit.float32_lanes import LANES, add_row, max_row, min_row
from granular.jit.kernels import jit, jit_helper

type Clauses = NDArray[Any]  # of CLAUSE
type RowNumbers = NDArray[np.uint32]

# A condition. With a spread it is a ramp, which falls if the spread is negative. Without, it is
# the categories whose bits are set in `members`, which is negative for "all but these". Its
# length is how many conditions it counts as.
_FIELDS = [(name, "i8") for name in ("column", "members", "length")]
_FIELDS += [(name, "f8") for name in ("centre", "spread", "cost")]
CLAUSE = np.dtype((np.record, _FIELDS))  # a record's fields are attributes when interpreted too
STEPS = 20  # weights, and the degrees at which worth is tabulated, are multiples of 1 / STEPS
MISSING_BIN = 0
RISING, FALLING, BAND = 1, 2, 4  # a band is a rising and a falling ramp in one rule
NEGLIGIBLE = 0.01  # nats; a smaller gain may be float32 rounding, and would never end a search
_ZERO, _ONE = np.float32(0), np.float32(1)


class Candidates(NamedTuple):
    """The binned columns, and every condition that the search may choose."""

    values: NDArray[np.float64]  # (columns, rows)
    bins: NDArray[np.uint8]  # (rows, columns)
    first_bin: NDArray[np.int64]  # (columns + 1): where each column starts in a histogram
    first_ramp: NDArray[np.int64]  # (columns + 1): and in the last four arrays
    named: NDArray[np.int64]  # (columns): how many categories a set may name; 0 for numbers
    barred: NDArray[np.int64]  # (columns): the ramps that may not be used, as the bits below
    test_costs: NDArray[np.float64]  # (columns): for a ramp, or for each category that a set names
    column_cost: float  # for choosing the column
    reading_cost: float  # for each condition that a clause counts as
    centres: NDArray[np.float64]
    spreads: NDArray[np.float64]
    costs: NDArray[np.float64]  # for placing each ramp; rising within a column
    cuts: NDArray[np.uint8]  # (ramps, LANES): the last bin below each step of the rising ramp


class Stakes(NamedTuple):
    """Each row's log-likelihood as a function of one class's degree, with the others fixed."""

    worth: Singles  # (rows, STEPS + 1): a row's log-likelihood at each degree of the class
    floor: Singles  # (rows): the degree that the class has without the rule
    weights: Singles  # (rows)


@jit
def fill_degrees(values: NDArray[np.float64], clause: Any, out: Singles) -> None:
    """The clause's degree on each row, which for a missing value is 0."""
    column, members, centre = values[clause.column], clause.members, clause.centre
    if clause.spread == 0:
        for i in range(len(column)):
            out[i] = (members >> int(column[i])) & 1 if column[i] >= 0 else 0
    else:
        slope = 0.5 / clause.spread
        for i in range(len(column)):
            degree = np.float32(0.5 + (column[i] - centre) * slope)
            degree = degree if degree > 0 else _ZERO
            out[i] = degree if degree < 1 else _ONE


@jit_helper
def _worth_at(worth: Singles, i: Any, degree: Any) -> Any:
    place = degree * np.float32(STEPS)
    step = np.uint32(place if place < STEPS - 1 else np.float32(STEPS - 1))
    low = worth[i, step]
    return low + (place - np.float32(step)) * (worth[i, step + np.uint32(1)] - low)


@jit
def gain(stakes: Stakes, rows: RowNumbers, rest: Singles, degrees: Singles, weight: Any) -> float:
    """The log-likelihood that a rule of strength `weight * min(rest, degrees)` adds on `rows`."""
    worth, floor, weights = stakes
    total = 0.0
    for i in rows:
        strength = weight * (rest[i] if rest[i] < degrees[i] else degrees[i])
        raised = strength if strength > floor[i] else floor[i]
        total += weights[i] * (_worth_at(worth, i, raised) - _worth_at(worth, i, floor[i]))
    return total


@jit
def rows_in_play(rest: Singles, weight: Any, floor: Singles) -> RowNumbers:
    """The rows whose degree the rule could raise."""
    rows, count = np.empty(len(rest), np.uint32), 0
    for i in range(len(rest)):
        rows[count] = i
        count += weight * rest[i] > floor[i]
    return rows[:count]


@jit_helper
def _fill_rest(degrees: Singles, count: int, skipped: int, rest: Singles) -> None:
    for i in range(len(rest)):
        rest[i] = 1
    for slot in range(count):
        if slot != skipped:
            own = degrees[slot]
            for i in range(len(rest)):
                rest[i] = own[i] if own[i] < rest[i] else rest[i]


@jit
def histogram(
    space: Candidates, stakes: Stakes, rows: RowNumbers, rest: Singles, weight: Any
) -> Singles:
    """(bins, LANES): what the rows of each bin gain from each step of a condition's degree."""
    worth, floor, weights = stakes
    gains = np.empty((len(rows), LANES), np.float32)
    for place in range(len(rows)):
        i = rows[place]
        low, high = floor[i], weight * rest[i]
        before = _worth_at(worth, i, low)
        for lane in range(LANES):
            degree = weight * np.float32((lane + 1) / LANES)
            degree = degree if degree < high else high
            after = _worth_at(worth, i, degree if degree > low else low)
            gains[place, lane] = weights[i] * (after - before)
            before = after
    bins, first_bin = space.bins, space.first_bin
    totals = np.empty((first_bin[-1], LANES), np.float32)
    for place in range(len(totals)):
        for lane in range(LANES):
            totals[place, lane] = 0
    for place in range(len(rows)):
        i = rows[place]
        for column in range(bins.shape[1]):
            add_row(totals, first_bin[column] + bins[i, column], gains, place)
    return totals


@jit
def best_set(
    space: Candidates, column: int, totals: Singles, price: float, bar: float, out: Any, room: int
) -> Any:
    """Write to `out` the best set, of at most `room` names, if it nets more than the bar.

    Returns the new bar.
    """
    own = totals[space.first_bin[column] + 1 : space.first_bin[column + 1]]
    gains, whole = np.empty(len(own)), 0.0
    cost = space.test_costs[column] + space.reading_cost
    for category in range(len(own)):
        gains[category] = 0
        for lane in range(LANES):
            gains[category] += own[category, lane]
        whole += gains[category]
    for sign in (1, -1):  # name the categories that gain, or leave out those that lose
        members, size, total = 0, 0, 0.0 if sign > 0 else whole
        while size < room:
            best, most = -1, price * cost
            for category in range(space.named[column]):
                if sign * gains[category] > most and not members >> category & 1:
                    best, most = category, sign * gains[category]
            if best < 0:
                break
            members, size, total = members | 1 << best, size + 1, total + most
        spent = space.column_cost + size * cost
        if size and total - price * spent > bar:
            bar, out.column, out.cost = total - price * spent, column, spent
            out.members, out.length = members if sign > 0 else ~members, size
            out.centre = out.spread = 0
    return bar


@jit
def best_ramp(
    space: Candidates, column: int, totals: Singles, price: float, bar: float, out: Any, taken: Any
) -> Any:
    """As `best_set`. `taken` bars `RISING` ramps, `FALLING` ones or both."""
    below = totals[space.first_bin[column] : space.first_bin[column + 1]]
    extremes = np.empty((2, LANES), np.float32)
    for lane in range(LANES):
        below[MISSING_BIN, lane] = extremes[0, lane] = extremes[1, lane] = 0
    for place in range(1, len(below)):
        add_row(below, place, below, place - 1)
        min_row(extremes, 0, below, place)
        max_row(extremes, 1, below, place)
    cuts, costs = space.cuts, space.costs
    least = space.column_cost + space.test_costs[column] + space.reading_cost
    for falls in range(2):
        if taken >> falls & 1:
            continue
        whole, most = 0.0, 0.0  # no ramp beats taking each step at its own best bin
        for lane in range(LANES):
            whole += below[-1, lane]
            most += extremes[1, lane] if falls else below[-1, lane] - extremes[0, lane]
        for ramp in range(space.first_ramp[column], space.first_ramp[column + 1]):
            cost = least + costs[ramp]
            if most - price * cost <= bar:
                break
            lower = _ZERO
            for lane in range(LANES):
                lower += below[cuts[ramp, LANES - 1 - lane if falls else lane], lane]
            net = (lower if falls else whole - lower) - price * cost
            if net > bar:
                bar, out.column, out.cost = net, column, cost
                out.members, out.length = 0, 1
                out.centre, out.spread = space.centres[ramp], space.spreads[ramp] * (1 - 2 * falls)
    return bar


@jit_helper
def _propose(
    space: Candidates,
    totals: Singles,
    price: float,
    bar: float,
    clauses: Clauses,
    count: int,
    slot: int,
) -> bool:
    """Put the best clause for the slot in `clauses[-1]`. It repeats no other slot's test."""
    best, room = bar, len(clauses) - 1
    for other in range(count):
        room -= clauses[other].length * (other != slot)
    for column in range(len(space.named) if room else 0):
        taken = space.barred[column]
        for other in range(count):
            if other != slot and clauses[other].column == column:
                taken |= FALLING if clauses[other].spread < 0 else RISING
                taken |= RISING | FALLING if taken & BAND else 0
        if not space.named[column]:
            best = best_ramp(space, column, totals, price, best, clauses[-1], taken)
        elif not taken & (RISING | FALLING):
            best = best_set(space, column, totals, price, best, clauses[-1], room)
    return best > bar


@jit_helper
def _best_weight(stakes: Stakes, degrees: Singles, steps: int, least_steps: int) -> int:
    rows = rows_in_play(degrees, _ONE, stakes.floor)
    best = gain(stakes, rows, degrees, degrees, np.float32(steps / STEPS))
    for move in (1, -1):
        while least_steps <= steps + move <= STEPS:
            moved = gain(stakes, rows, degrees, degrees, np.float32((steps + move) / STEPS))
            if moved <= best + NEGLIGIBLE:
                break
            best, steps = moved, steps + move
    return steps


@jit
def improve(
    space: Candidates,
    stakes: Stakes,
    price: float,
    clauses: Clauses,
    count: int,
    steps: int,
    least_steps: int,
    turns: int,
    growing: bool,
) -> tuple[int, int, Singles]:
    """Replace, drop and add clauses in turn, and move the weight, until nothing helps.

    The rule is the first `count` of `clauses` with weight `steps / STEPS`, and may grow to fill all
    but the last. While `growing`, the weight stays. Returns the new count
    and steps, and the degree of the rule's condition on each row.
    """
    spare = len(clauses) - 1
    degrees = np.empty((spare + 1, len(stakes.floor)), np.float32)
    rest = degrees[spare].copy()
    for slot in range(count):
        fill_degrees(space.values, clauses[slot], degrees[slot])
    slot = settled = count - count  # a plain 0 would make numba compile the callees twice
    for _ in range(turns):
        if settled > count:
            break
        settled += 1
        _fill_rest(degrees, count, slot, rest)
        if slot == count and count and not growing:
            before, steps = steps, _best_weight(stakes, rest, steps, least_steps)
            settled = settled if steps == before else 1
        if slot < spare:
            weight, filled = np.float32(steps / STEPS), slot < count
            rows = rows_in_play(rest, weight, stakes.floor)
            without = gain(stakes, rows, rest, rest, weight) if count > filled else -np.inf
            bar = without
            if filled:
                kept = gain(stakes, rows, rest, degrees[slot], weight) - price * clauses[slot].cost
                bar = kept if kept > without else without
            totals = histogram(space, stakes, rows, rest, weight)
            net = -np.inf
            if _propose(space, totals, price, bar, clauses, count, slot):
                fill_degrees(space.values, clauses[spare], degrees[spare])
                net = gain(stakes, rows, rest, degrees[spare], weight) - price * clauses[spare].cost
            if net > bar + NEGLIGIBLE:
                clauses[slot], count, settled = clauses[spare], count + (not filled), 1
                fill_degrees(space.values, clauses[slot], degrees[slot])
            elif filled and bar == without:
                clauses[slot], count, settled = clauses[count - 1], count - 1, 0
                fill_degrees(space.values, clauses[slot], degrees[slot])
                slot -= 1
        slot = slot + 1 if slot < count else 0
    _fill_rest(degrees, count, count, rest)
    return count, steps, rest
