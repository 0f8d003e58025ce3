"""Degrees and choices for every row of a table."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from granular.arrays import Floats
from granular.engine import choosing
from granular.engine.blocks import Blocks, fresh_array
from granular.engine.evaluator import Chooser, Evaluator
from granular.engine.probe import Probe
from granular.engine.vm.jit_policy import pace

type Part = tuple[Sequence[NDArray[Any]], Callable[[list[int]], str]]  # as `describe_rows` takes

_STEPS_A_GATE = 2  # for each row, about the least that one takes
_STEPS_A_CHOICE = 10  # for each class and row, in the steps that `jit_policy` counts


class Choices(NamedTuple):
    """What one output chose, in the codes of `choosing`."""

    marks: NDArray[np.int8]  # (classes, rows)
    status: NDArray[np.int8]  # (rows)

    @property
    def chosen(self) -> NDArray[np.bool_]:
        return (self.marks & choosing.CHOSEN).astype(bool)


def evaluate(probe: Probe, columns: Blocks, n_jobs: int | None, both: bool = False) -> Floats:
    """(gates, rows) of lower bounds, followed if `both` by as many of upper bounds."""
    pace.foresee(_STEPS_A_GATE * len(probe.circuit.gates) * columns.rows)
    out = fresh_array(len(probe.gates) * (1 + both), columns.rows, n_jobs)

    def work(rows: range) -> None:
        probe.fill_from(columns, rows, out[:, rows.start : rows.stop])

    columns.map_rows(work, n_jobs, in_place=columns.in_place is not None)
    return out


def decide(
    evaluator: Evaluator, columns: Blocks, guess: bool, n_jobs: int | None
) -> tuple[Floats, list[Choices]]:
    """The degrees and then the scores (results, rows), and the choices of each output."""
    probe, rows = evaluator.results_and_scores, columns.rows
    pace.foresee(_STEPS_A_GATE * len(probe.circuit.gates) * rows)
    count = len(probe.gates)
    degrees = fresh_array(count, rows, n_jobs)
    choices = [
        Choices(np.empty((len(chooser.classes), rows), np.int8), np.empty(rows, np.int8))
        for chooser in evaluator.choosers
    ]

    def work(some: range) -> None:
        span = slice(some.start, some.stop)
        bounds = np.empty((2 * count, len(some)))
        lower, upper, estimates = bounds[:count], bounds[count:], bounds[:count]
        # Even with no cell missing, a let can be unknown.
        if probe.estimated is probe or evaluator.model.lets:
            probe.fill_from(columns, some, bounds)
            if probe.estimated is not probe and not np.array_equal(lower, upper):
                probe.estimated.fill_from(columns, some, estimates := np.empty_like(lower))
        else:
            estimates = _estimate(probe, *columns.block(some.start, some.stop), bounds)
        degrees[:, span] = estimates
        for chooser, (marks, status) in zip(evaluator.choosers, choices, strict=True):
            guess_by = estimates if guess else None
            marks[:, span], status[span] = choose(chooser, lower, upper, guess_by)

    columns.map_rows(work, n_jobs, width=2 * count)
    return degrees, choices


def _estimate(probe: Probe, block: Floats, complete: bool, bounds: Floats) -> Floats:
    """The gates with `usually` values for blanks. Without lets, these are a full row's `bounds`."""
    count = len(probe.gates)
    probe.estimated.fill(block, complete, estimates := np.empty((count, block.shape[1])))
    bounds[:count] = bounds[count:] = estimates
    if not complete:
        gappy = np.flatnonzero(np.isnan(block).any(axis=0))
        probe.fill(block.take(gappy, axis=1), False, some := np.empty((2 * count, len(gappy))))
        bounds[:, gappy] = some
    return estimates


def choose(
    chooser: Chooser, lower: Floats, upper: Floats, guess_by: Floats | None = None
) -> Choices:
    """As `Chooser.row`, for arrays (results, rows)."""
    lower, upper, guess = lower[chooser.span], upper[chooser.span], guess_by is not None
    degrees = lower if guess_by is None else guess_by[chooser.span]
    marks, status = np.zeros(lower.shape, np.int8), np.empty(lower.shape[1], np.int8)
    if pace.interprets(_STEPS_A_CHOICE * lower.size):
        sides = lower.tolist(), upper.tolist(), degrees.tolist()
        choosing.choose(*sides, chooser.policy, guess, marks, status)
    else:
        from granular.engine.vm import machine_code

        manner, order, levels, fallback = chooser.policy
        policy = manner, np.array(order, np.int64), np.array(levels, np.float64), fallback
        machine_code.choose(lower, upper, degrees, policy, guess, marks, status)
    return Choices(marks, status)


def describe_rows(
    keys: Iterable[NDArray[Any]], describe: Callable[[list[int]], str]
) -> pd.Series[str]:
    """A text for each row, made once for each combination of the whole numbers in `keys`."""
    kinds, examples = _distinct(list(keys))
    return texts([describe(key) for key in examples.T.tolist()], kinds)


def list_for_rows(parts: Sequence[Part]) -> pd.Series[str]:
    """For each row, the parts' texts that are not empty, with `|` between them.

    Nearly every row may have a list of its own, while each part has only a few texts.
    """
    kinds, examples = _distinct([digits for keys, _ in parts for digits in keys])
    own = np.split(examples, np.cumsum([len(keys) for keys, _ in parts[:-1]], dtype=int))

    def marked(describe: Callable[[list[int]], str], key: list[int]) -> str:
        return (text := describe(key)) and f"|{text}"

    each = (describe_rows(k, partial(marked, d)) for k, (_, d) in zip(own, parts, strict=True))
    return pd.Series(reduce(operator.add, each).str.removeprefix("|").array.take(kinds))


def _distinct(keys: Sequence[NDArray[Any]]) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Each row's kind, and (keys, kinds) of what rows of a kind have."""
    kinds, count = np.zeros(len(keys[0]), np.int64), 1
    for digits in keys:
        least = int(digits.min(initial=0))
        if (base := int(digits.max(initial=0)) - least + 1) == 1:
            continue
        if base > 2**31:
            (digits, distinct), least = pd.factorize(digits), 0
            base = len(distinct)
        if count * base >= 2**62:
            kinds, distinct = pd.factorize(kinds)
            count = len(distinct)
        kinds *= base
        kinds += digits
        kinds -= least
        count *= base
    kinds, distinct = pd.factorize(kinds)
    example = np.empty(len(distinct), np.int64)
    example[kinds] = np.arange(len(kinds))
    return kinds, np.array([digits[example] for digits in keys], np.int64)


def texts(choices: Sequence[str], codes: NDArray[Any]) -> pd.Series[str]:
    return pd.Series(pd.Index(list(choices), dtype="str").array.take(codes))


def best_classes(chooser: Chooser, choices: Choices) -> pd.Series[str]:
    return describe_rows(choices.chosen, lambda chosen: "|".join(compress(chooser.classes, chosen)))
