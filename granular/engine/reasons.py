"""For every row, the rules or points behind its choice, or the missing values in its way."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from granular.arrays import Floats
from granular.engine import choosing
from granular.engine.blocks import Blocks
from granular.engine.blockwise import Choices, list_for_rows
from granular.engine.evaluator import Chooser, Evaluator
from granular.engine.leading_inputs import Asked, LeadingInputs
from granular.engine.probe import Probe
from granular.engine.reason_paths import ReasonPaths, fallback_reason, unknown_reason
from granular.engine.shares import Direction
from granular.engine.unknowns import blocking_variables
from granular.model.conditions import (
    ClassRef,
)
from granular.model.flow import Degree

type _Scores = tuple[NDArray[np.intp], NDArray[np.intp], Floats]  # rules, rows and scores


class ReasonFinder:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, model = evaluator, evaluator.model
        self._model = model
        self._paths = ReasonPaths(evaluator.circuit)
        around = {
            gate for links in self._paths.links.values() for _, path in links for gate in path
        }
        gates = [*evaluator.circuit.strengths, *around]
        self._row_of = {gate: row for row, gate in enumerate(gates)}
        self._probe = Probe(evaluator.circuit, gates)

    @cached_property
    def _inputs(self) -> LeadingInputs:
        model = self._model
        directions = [(subject, 1) for subject in model.awards]
        links = (source for own in self._paths.links.values() for source, _ in own)
        directions += (source for source in links if not isinstance(source, Degree))
        return LeadingInputs(self._evaluator.circuit, dict.fromkeys(directions))

    def __call__(
        self, columns: Blocks, chooser: Chooser, choices: Choices, most: int, n_jobs: int | None
    ) -> pd.Series[str]:
        model, variables = self._model, list(self._evaluator.circuit.variables)
        most = min(most, len(model.rules) + len(model.used_inputs) * bool(model.awards))
        chosen, fallback = choices.chosen, fallback_reason(model, chooser.output)
        # Reasons are numbered from 1: first the rules, and after them the inputs.
        leading, points = np.zeros((2, most, columns.rows), np.int64)
        blamed = np.zeros((len(variables), columns.rows), np.bool_)
        fell_through = np.zeros((1, columns.rows), np.bool_)
        if fallback:
            fell_through[0] = chosen[chooser.policy[3]]

        def work(start: int, block: Floats, complete: bool) -> None:
            span = slice(start, start + block.shape[1])
            leading[:, span], points[:, span] = self._leading(
                block, complete, chooser, chosen[:, span], most
            )
            rows = np.flatnonzero(choices.status[span] == choosing.UNDECIDED)
            if len(rows):
                blame = self._blame(block.take(rows, 1), chooser, choices.marks[:, start + rows])
                for name, truth in blame.items():
                    blamed[variables.index(name), start + rows] = truth

        names = [rule.name for rule in model.rules]
        unknowns = [unknown_reason(model, name) for name in variables]

        def reason(key: list[int]) -> str:
            number, size = key
            if number > len(names):
                return self._inputs.text(number - len(names), size)
            return names[number - 1] if number else ""

        def in_place_of_reasons(key: list[int]) -> str:
            is_fallback, *blames = key
            return fallback if is_fallback and fallback else "|".join(compress(unknowns, blames))

        width = 2 * len(self._evaluator.circuit.gates) + (self._inputs.width if model.awards else 0)
        columns.map(work, n_jobs, width)
        leading *= choices.status != choosing.UNDECIDED
        fell_through &= (choices.status == choosing.OK) & ~leading.any(axis=0)
        places = [(pair, reason) for pair in zip(leading, points, strict=True)]
        return list_for_rows([*places, ([*fell_through, *blamed], in_place_of_reasons)])

    def of_score(
        self, columns: Blocks, score: str, most: int, n_jobs: int | None
    ) -> pd.Series[str]:
        """The inputs that give a score the most points, whether or not it is settled."""
        inputs, most = self._inputs, min(most, max(1, len(self._model.used_inputs)))
        keys = np.zeros((2, most, columns.rows), np.int64)

        def work(start: int, block: Floats, _complete: bool) -> None:
            asked: Asked = {(score, 1): np.ones(block.shape[1], np.bool_)}
            keys[:, :, start : start + block.shape[1]] = inputs(block, asked, most)

        def reason(key: list[int]) -> str:
            return inputs.text(*key) if key[0] else ""

        columns.map(work, n_jobs, inputs.width)
        return list_for_rows([(pair, reason) for pair in zip(*keys, strict=True)])

    def _leading(
        self, block: Floats, complete: bool, chooser: Chooser, chosen: NDArray[np.bool_], most: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """(most, rows) of reasons, and of the points of those that are inputs."""
        classes, rows = self._model.classes(chooser.output), block.shape[1]
        rule_count = len(self._model.rules)
        if chooser.output in self._model.points_outputs:
            asked: Asked = {(target, 1): row for target, row in zip(classes, chosen, strict=True)}
            inputs, points = self._inputs(block, asked, most)
            return np.where(inputs > 0, rule_count + inputs, 0), points
        found, caps = self._candidates(block, complete, dict(zip(classes, chosen, strict=True)))
        if not caps:
            return _strongest(found, rows, most), np.zeros((most, rows), np.int64)
        inputs, points = self._inputs(block, {key: cap > 0 for key, cap in caps.items()}, most)
        # Numbered by rank after the rules, the inputs keep their order and yield to an equal rule.
        ranks, own_rows = np.nonzero(inputs)
        found.append((rule_count + ranks, own_rows, np.maximum.reduce([*caps.values()])[own_rows]))
        leading = _strongest(found, rows, most)
        is_input, rank = leading > rule_count, np.maximum(leading - rule_count - 1, 0)
        inputs, points = (np.take_along_axis(each, rank, axis=0) for each in (inputs, points))
        return np.where(is_input, rule_count + inputs, leading), points * is_input

    def _candidates(
        self, block: Floats, complete: bool, chosen: Mapping[ClassRef, NDArray[np.bool_]]
    ) -> tuple[list[_Scores], dict[Direction, Floats]]:
        """The rules that reach a chosen class, and the cap on each such score or points class."""
        values = np.empty((len(self._probe.gates), block.shape[1]))
        self._probe.fill(block, complete, values)
        fires = values > 0
        marks = {target: row.astype(np.float64) for target, row in chosen.items()}
        capped, caps = self._paths.trace(
            marks, lambda gate: values[self._row_of[gate]], np.minimum, np.maximum
        )
        return [_capped(values, fires, rules, cap) for rules, cap in capped], caps

    def _blame(self, block: Floats, chooser: Chooser, marks: NDArray[np.int8]) -> dict[str, Any]:
        circuit = self._evaluator.circuit
        bounds = np.empty((2 * len(circuit.gates), block.shape[1]))
        self._evaluator.everything.fill(block, False, bounds)
        lower, upper = np.split(bounds, 2)
        asked = zip(circuit.results[chooser.span], (marks & choosing.OPEN) > 0, strict=True)
        return blocking_variables(circuit, list(lower), list(upper), asked)


def _capped(strengths: Floats, fires: NDArray[np.bool_], rules: list[int], cap: Floats) -> _Scores:
    numbers = np.array(rules, dtype=np.intp)
    places, rows = np.divmod(np.flatnonzero(fires[numbers] & (cap > 0)), len(cap))
    return numbers[places], rows, np.minimum(strengths[numbers[places], rows], cap[rows])


def _strongest(found: list[_Scores], count: int, most: int) -> NDArray[np.int64]:
    """(most, count): each row's leading rules, numbered from 1, and 0 once none is left."""
    rules, rows, scores = map(np.concatenate, zip(*found, strict=True))
    leading = np.zeros((most, count), np.int64)
    for place in leading:
        highest, first = np.zeros(count), np.full(count, np.iinfo(np.intp).max)
        np.maximum.at(highest, rows, scores)
        tops = np.flatnonzero(scores == highest[rows])
        np.minimum.at(first, rows[tops], rules[tops])
        place[:] = np.where(highest > 0, first, -1) + 1
        left = rules != first[rows]
        rules, rows, scores = rules[left], rows[left], scores[left]
    return leading
