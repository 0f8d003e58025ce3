"""Every condition that the search may choose, with its cost, and the bins that score it quickly.

A cost is in nats, and grows with the number of alternatives that the condition was picked from:
the best of many candidates gains more by chance than the best of a few.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from granular.arrays import Floats
from granular.induction.compact import ramps
from granular.induction.compact.columns import Column, Kind
from granular.induction.compact.sample import Sample, balanced
from granular.induction.minmax.kernels import MISSING_BIN, Candidates
from granular.jit.float32_lanes import LANES

_BINS = 32  # ramps join pairs of bins, so their number grows as its square; `tuning` refines
_MOST_NAMED = 62  # categories of one column that a rule can name; a set is the bits of an int64
_COMMONEST = 20  # of them, for being common, as those may matter only beside another column
_LEVELS = (np.arange(LANES) + 0.5) / LANES
_NONE = np.zeros(0)
_NOISE_COST = 14  # nats at an error rate of 1; tuned on the data sets in docs/performance.md
_CHOICE_COST = 1.5  # for a term, or for one category of two


class Binned(NamedTuple):
    """One column's part of a `Candidates`."""

    bins: NDArray[np.intp]  # (rows), with anything at all where the value is missing
    size: int
    centres: Floats = _NONE
    spreads: Floats = _NONE
    costs: Floats = _NONE
    middles: Floats = _NONE  # the value that stands for each bin
    scale: ramps.Scale | None = None
    named: tuple[int, ...] = ()  # the category in each bin, but for a last bin of all the others
    test_cost: float = 0.0


def build_space(
    columns: Sequence[Column], sample: Sample, offered: int
) -> tuple[Candidates, list[Binned]]:
    """`offered` is how many columns these were picked from."""
    shares = balanced(sample.members, sample.weights)  # so that a rare class has bins of its own
    parts = [
        _binned(column, values, shares, sample)
        for column, values in zip(columns, sample.values, strict=True)
    ]
    values = sample.values.copy()
    bins = np.empty(values.shape[::-1], dtype=np.uint8)
    for position, part in enumerate(parts):
        missing = np.isnan(values[position])
        bins[:, position] = np.where(missing, MISSING_BIN, part.bins + 1)
        if part.named:
            values[position, ~missing] = part.bins[~missing]
    centres, spreads, costs = (
        np.concatenate([_NONE, *(getattr(part, name) for part in parts)])
        for name in ("centres", "spreads", "costs")
    )
    space = Candidates(
        values=values,
        bins=bins,
        first_bin=np.cumsum([0, *(part.size + 1 for part in parts)]),
        first_ramp=np.cumsum([0, *(len(part.centres) for part in parts)]),
        named=np.array([len(part.named) for part in parts], dtype=np.int64),
        barred=np.zeros(len(parts), np.int64),
        test_costs=np.array([part.test_cost for part in parts]),
        column_cost=math.log(max(1, offered)) / 2,  # halved, since columns tend to be alike
        reading_cost=0.0,
        centres=centres,
        spreads=spreads,
        costs=costs,
        cuts=np.concatenate([np.zeros((0, LANES)), *map(_cuts, parts)]).astype(np.uint8),
    )
    return space, parts


def noise_costs(columns: Sequence[Column]) -> Floats:
    """(columns): what a test costs on top, for each unit of the error rate.

    Noise is fitted most easily by categories, which cannot be blurred, and next by numbers with
    many values.
    """
    categories = sum(len(column.categories) for column in columns)

    def freedom(column: Column) -> float:
        if column.kind is Kind.NUMBER:
            return min(1, max(0, math.log(len(np.unique(column.values)) / 4, _BINS / 4)))
        return math.log1p(categories) if column.kind is Kind.CATEGORY else 0.0

    return np.array([_NOISE_COST * freedom(column) for column in columns])


def _cuts(part: Binned) -> NDArray[np.intp]:
    """(ramps, levels): how many bins lie below the point where a rising ramp reaches each level."""
    points: Floats = part.centres[:, None] + part.spreads[:, None] * (2 * _LEVELS - 1)
    return np.searchsorted(part.middles, points)


def _binned(column: Column, values: Floats, shares: Floats, sample: Sample) -> Binned:
    known, values = ~np.isnan(values), np.nan_to_num(values)
    if column.kind is Kind.CATEGORY:
        return _bin_categories(values.astype(np.intp), sample.weights * known, sample.members)
    if column.kind is Kind.NUMBER:
        return _bin_numbers(column, values, shares * known)
    return _bin_degrees(values)


def _bin_numbers(column: Column, values: Floats, weights: Floats) -> Binned:
    distinct, which = np.unique(values, return_inverse=True)
    # The square root keeps one very common value, such as 0, from taking most of the bins.
    mass = np.bincount(which, weights) / np.sqrt(np.bincount(which, weights > 0).clip(1))
    seen = mass > 0
    if seen.sum() < 2:
        return Binned(np.zeros_like(which), 1)
    distinct, mass, which = distinct[seen], mass[seen], (np.cumsum(seen) - 1)[which]
    extent = ramps.Extent.of(column.values)
    scale = ramps.Scale(distinct, (np.cumsum(mass) - mass / 2) / mass.sum(), extent)
    groups = np.arange(len(distinct))
    if len(distinct) > _BINS:
        groups = np.unique((scale.ranks * _BINS).astype(np.intp), return_inverse=True)[1]
    sizes = np.bincount(groups)
    middles = distinct[np.cumsum(sizes) - (sizes + 1) // 2]
    if column.categories:  # ranks have thresholds, but nothing lies between two of them
        centres, spreads = middles[1:] - 0.5, np.full(len(middles) - 1, 0.5)
    else:
        ends = np.unique(middles.clip(extent.least, extent.most))
        centres, spreads = extent.fitted(*ramps.between(ends))
    costs = scale.precision(centres, spreads)
    order = np.argsort(costs, kind="stable")  # the scan stops at the first that costs too much
    ranked = centres[order], spreads[order], costs[order]
    return Binned(groups[which], len(sizes), *ranked, middles, None if column.categories else scale)


def _bin_degrees(values: Floats) -> Binned:
    """The one ramp on offer, from 0 to 1, leaves a degree as it is; falling, it negates it."""
    half, middles = np.array([0.5]), np.arange(LANES + 1) / LANES
    bins = np.rint(values * LANES).astype(np.intp)
    return Binned(bins, len(middles), half, half, np.zeros(1), middles, test_cost=_CHOICE_COST)


def _bin_categories(codes: NDArray[np.intp], weights: Floats, members: NDArray[np.bool_]) -> Binned:
    totals = np.bincount(codes, weights)
    named = np.arange(len(totals))
    if len(totals) > _MOST_NAMED:
        hits = (np.bincount(codes, weights * own) for own in members)
        merit = np.sum([_evidence(own, totals) for own in hits], axis=0)
        merit[np.argsort(-totals, kind="stable")[:_COMMONEST]] = np.inf
        named = np.sort(np.argsort(-merit, kind="stable")[:_MOST_NAMED])
    bin_of = np.full(len(totals), len(named))
    bin_of[named] = np.arange(len(named))
    cost = _CHOICE_COST + math.log(max(1, len(totals) / 2))
    return Binned(bin_of[codes], len(named) + 1, named=tuple(named.tolist()), test_cost=cost)


def _evidence(hits: NDArray[Any], totals: NDArray[Any]) -> Floats:
    """For each category, the nats by which its own share of a class beats the table's."""
    share = hits.sum() / totals.sum()
    nats: Floats = rel_entr(hits, totals * share) + rel_entr(totals - hits, totals * (1 - share))
    return nats
