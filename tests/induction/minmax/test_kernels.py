"""Each kernel against a naive twin."""

from itertools import combinations

import numpy as np
import pytest

from granular.induction.compact.columns import Column, Kind
from granular.induction.compact.sample import Sample
from granular.induction.minmax import kernels
from granular.induction.minmax.candidates import build_space
from granular.induction.minmax.drafts import Draft, Task
from granular.induction.minmax.kernels import CLAUSE, STEPS, Stakes
from granular.jit.float32_lanes import LANES

ROWS, WEIGHT, PRICE = 300, np.float32(0.8), 0.3
NUMBER, CATEGORY, DEGREE = range(3)
EVERY_ROW = np.arange(ROWS, dtype=np.uint32)


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def space(rng):
    values = np.array(
        [rng.integers(20, size=ROWS) * 1.37, rng.integers(6, size=ROWS), rng.random(ROWS)]
    )
    values[rng.random(values.shape) < 0.1] = np.nan
    columns = [Column("x", kind, own) for kind, own in zip(Kind, values, strict=True)]
    ones = np.ones(ROWS)
    sample = Sample(np.arange(ROWS), values, ones[None] > 0, ones, ones)
    return build_space(columns, sample, len(columns))[0]


@pytest.fixture
def stakes(rng, space):
    number, category, _ = space.values
    wanted = (number > rng.uniform(5, 20)) == (rng.random() < 0.5)
    wanted &= np.isin(category, rng.permutation(6)[: rng.integers(2, 6)])
    own = wanted ^ (rng.random(ROWS) < 0.1)
    worth = -8 * (np.linspace(0, 1, STEPS + 1) - own[:, None]) ** 2
    floor = rng.random(ROWS) * (rng.random(ROWS) < 0.3)
    return Stakes(*(part.astype(np.float32) for part in (worth, floor, rng.uniform(1, 2, ROWS))))


@pytest.fixture
def rest(rng):
    return rng.uniform(-0.5, 2, ROWS).clip(0, 1).astype(np.float32)


def naive_degrees(space, clause):
    values = space.values[clause["column"]]
    if clause["spread"]:
        return np.nan_to_num(0.5 + (values - clause["centre"]) / clause["spread"] / 2).clip(0, 1)
    return np.isin(values, [k for k in range(63) if clause["members"] >> k & 1]).astype(float)


def naive_gain(stakes, strengths):
    degrees = np.linspace(0, 1, STEPS + 1)
    return sum(
        weight * (np.interp(max(floor, strength), degrees, row) - np.interp(floor, degrees, row))
        for row, floor, weight, strength in zip(*stakes, strengths, strict=True)
    )


def clause_of(**fields):
    clause = np.zeros(1, CLAUSE)[0]
    for name, value in fields.items():
        clause[name] = value
    return clause


@pytest.mark.parametrize(
    "fields",
    [
        {"column": NUMBER, "centre": 12, "spread": 5},
        {"column": NUMBER, "centre": 12, "spread": -5},
        {"column": CATEGORY, "members": 0b101},
        {"column": CATEGORY, "members": ~0b101},
    ],
)
def test_degrees_and_gain(space, stakes, rest, fields):
    degrees, clause = np.empty(ROWS, np.float32), clause_of(**fields)
    kernels.fill_degrees(space.values, clause, degrees)
    np.testing.assert_allclose(degrees, naive_degrees(space, clause), atol=1e-6)
    rows = kernels.rows_in_play(rest, WEIGHT, stakes.floor)
    expected = naive_gain(stakes, WEIGHT * np.minimum(rest, degrees))
    assert kernels.gain(stakes, rows, rest, degrees, WEIGHT) == pytest.approx(expected, abs=0.01)


def test_histogram_holds_each_bins_gain_from_each_step(space, stakes, rest):
    rows = kernels.rows_in_play(rest, WEIGHT, stakes.floor)
    totals = kernels.histogram(space, stakes, rows, rest, WEIGHT).cumsum(axis=1)
    for column, own_bin, lane in [(NUMBER, 3, 0), (NUMBER, 0, 4), (CATEGORY, 2, 7), (DEGREE, 5, 2)]:
        degrees = (space.bins[:, column] == own_bin) * (lane + 1) / LANES
        expected = naive_gain(stakes, WEIGHT * np.minimum(rest, degrees))
        assert totals[space.first_bin[column] + own_bin, lane] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("taken", "signs"), [(0, (1, -1)), (1, (-1,)), (2, (1,))])
def test_best_ramp_is_the_best_of_all_when_degrees_are_rounded(space, stakes, rest, taken, signs):
    def net(clause):
        # The nudge settles a degree that is halfway between two steps as the bins do.
        degrees = naive_degrees(space, clause) + np.copysign(1e-9, clause["spread"])
        stepped = (np.round(degrees * LANES) / LANES).astype(np.float32)
        return kernels.gain(stakes, EVERY_ROW, rest, stepped, WEIGHT) - PRICE * clause["cost"]

    costs = space.column_cost + space.costs
    every = [
        clause_of(centre=space.centres[k], spread=sign * space.spreads[k], cost=costs[k])
        for k in range(space.first_ramp[1])
        for sign in signs
    ]
    rows, found = kernels.rows_in_play(rest, WEIGHT, stakes.floor), clause_of()
    totals = kernels.histogram(space, stakes, rows, rest, WEIGHT)
    best = kernels.best_ramp(space, NUMBER, totals, PRICE, -np.inf, found, taken)
    assert best == pytest.approx(max(map(net, every)), abs=0.01)
    assert best == pytest.approx(net(found), abs=0.01)


@pytest.mark.parametrize("room", [1, 2, 6])
def test_best_set_is_the_best_of_all_that_fit(space, stakes, rest, room):
    def net(members, size):
        degrees = naive_degrees(space, clause_of(column=CATEGORY, members=members))
        gained = kernels.gain(stakes, EVERY_ROW, rest, degrees.astype(np.float32), WEIGHT)
        return gained - PRICE * (space.column_cost + size * space.test_costs[CATEGORY])

    sets = [each for size in range(1, room + 1) for each in combinations(range(6), size)]
    every = [net(sum(1 << k for k in each) ^ flip, len(each)) for each in sets for flip in (0, -1)]
    rows, found = kernels.rows_in_play(rest, WEIGHT, stakes.floor), clause_of()
    totals = kernels.histogram(space, stakes, rows, rest, WEIGHT)
    best = kernels.best_set(space, CATEGORY, totals, PRICE, 0.0, found, room)
    assert best == pytest.approx(max(0, *every), abs=0.01)
    assert not best or best == pytest.approx(net(found["members"], found["length"]), abs=0.01)


def test_each_turn_of_improving_helps_and_returns_the_rules_degrees(space, stakes):
    task = Task(space, stakes, stakes.worth[:, -1] == 0, PRICE, 5)
    empty = Draft(np.zeros(0, CLAUSE), 16, stakes.floor)
    drafts = [task.improved(stakes, empty, turns) for turns in range(1, 12)]
    profits = [task.profit(stakes, draft) for draft in drafts]
    assert min(np.diff(profits)) > -1e-3
    assert profits[-1] > max(0, profits[0])
    for draft in drafts:
        degrees = np.min([naive_degrees(space, clause) for clause in draft.clauses], axis=0)
        np.testing.assert_allclose(draft.degrees, degrees, atol=1e-6)
        assert draft.clauses["length"].sum() <= 5
