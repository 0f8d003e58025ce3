"""The rows of a table whose best class changes, each put down to one edit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from granular.audit.diff.comparison import policy
from granular.audit.diff.declarations import paired_outputs
from granular.audit.diff.edits import RulePair, decision_name, rule_edit
from granular.audit.diff.result import Edit, Group
from granular.engine import batch
from granular.engine.blocks import Floats
from granular.engine.choosing import STATUSES, TOLERANCE, UNDECIDED
from granular.engine.columns import as_frame
from granular.engine.probe import Probe
from granular.engine.rows import Leniency
from granular.model.conditions import ClassRef
from granular.model.flow import Degree, Step, sources
from granular.rulebase import RuleBase

_MOST_VALUES = 2**22  # strengths in memory at once
_DIRECT, _UPSTREAM = 4.0, 2.0  # each outweighs any lift


class _Side:
    """What one rule base makes of some rows."""

    def __init__(self, rules: RuleBase, frame: pd.DataFrame, leniency: Leniency) -> None:
        self.rules, self.model = rules, rules.model
        self._columns = rules.table_evaluator.columns(frame, leniency)
        _, choices = batch.decide(rules.evaluator, self._columns, False, None)
        self.choices = dict(zip(self.model.outputs, choices, strict=True))

    def chosen(self, output: str, names: Sequence[str]) -> NDArray[np.bool_]:
        """(names, rows)"""
        own = dict(
            zip(self.model.outputs[output].classes, self.choices[output].chosen, strict=True)
        )
        return np.array([own.get(name, np.zeros(self._columns.rows, bool)) for name in names])

    def outcomes(self, output: str) -> list[str]:
        chooser = next(c for c in self.rules.evaluator.choosers if c.output == output)
        choices = self.choices[output]
        both = zip(batch.best_classes(chooser, choices).tolist(), choices.status, strict=True)
        return [name or STATUSES[code] for name, code in both]

    def bounds(self, gates: Sequence[int]) -> Floats:
        """(gates, lower and upper, rows)"""
        probe = Probe(self.rules.evaluator.circuit, gates)
        both = batch.evaluate(probe, self._columns, None, both=True)
        return both.reshape(2, len(gates), self._columns.rows).swapaxes(0, 1)


def changed_rows(
    old: RuleBase, new: RuleBase, pairs: Sequence[RulePair], data: Any, leniency: Leniency
) -> tuple[int, tuple[Group, ...]]:
    """How many rows there are, and the groups of those that change, the largest first."""
    frame = as_frame(old.model, data)
    whole = [_Side(rules, frame, leniency) for rules in (old, new)]
    step = max(1, _MOST_VALUES // max(1, len(pairs)))
    rows: dict[tuple[Edit, str, str, str], list[Any]] = {}
    for outputs in paired_outputs(old.model, new.model).items():
        blame = _Blame(old, new, outputs, pairs)
        before, after = (s.chosen(o, blame.names) for s, o in zip(whole, outputs, strict=True))
        moved = np.flatnonzero((before != after).any(axis=0))
        for start in range(0, len(moved), step):
            part = frame.iloc[moved[start : start + step]]
            sides = [_Side(rules, part, leniency) for rules in (old, new)]
            was, now = (s.outcomes(o) for s, o in zip(sides, outputs, strict=True))
            for label, cause, *move in zip(
                part.index.tolist(), blame(sides), was, now, strict=True
            ):
                rows.setdefault((cause, outputs[1], move[0], move[1]), []).append(label)
    groups = (Group(*key, tuple(labels)) for key, labels in rows.items())
    return len(frame), tuple(sorted(groups, key=lambda group: -len(group.rows)))


class _Blame:
    """A rule is to blame where it sets a degree that the other rule base keeps lower.

    One that concludes a class that comes or goes is put before one further up a chain, and a rule
    that only passes on what it reads from other rules is never blamed.
    """

    def __init__(
        self, old: RuleBase, new: RuleBase, outputs: tuple[str, str], pairs: Sequence[RulePair]
    ) -> None:
        self._both, self._outputs = (old, new), outputs
        models = old.model, new.model
        classes = (m.outputs[o].classes for m, o in zip(models, outputs, strict=True))
        self.names = list(dict.fromkeys(name for each in classes for name in each))
        self._pairs = pairs
        self._causes = [rule_edit(*models, pair) for pair in pairs]
        self._reach = [self._rules_behind(side) for side in (0, 1)]
        is_same = policy(old.model, outputs[0]) == policy(new.model, outputs[1])
        has_decide = any(o in m.decisions for m, o in zip(models, outputs, strict=True))
        name = decision_name(new.model, outputs[1]) if has_decide else f"output {outputs[1]}"
        self._last_resort = Edit("granules" if is_same else name, "", "")
        self._floor = 0.0 if is_same else _UPSTREAM

    def _rules_behind(self, side: int) -> list[set[Step]]:
        """For each class, all that its degree is computed from."""
        graph, found = sources(self._both[side].model), []
        for name in self.names:
            behind: set[Step] = set()
            waiting: list[Step] = [Degree(ClassRef(self._outputs[side], name), "full")]
            while waiting:
                if (step := waiting.pop()) not in behind:
                    behind.add(step)
                    waiting += graph.get(step, ())
            found.append(behind)
        return found

    def __call__(self, sides: Sequence[_Side]) -> list[Edit]:
        before, after = (s.chosen(o, self.names) for s, o in zip(sides, self._outputs, strict=True))
        involved = before != after
        for side, output in zip(sides, self._outputs, strict=True):
            involved |= side.choices[output].status == UNDECIDED
        best = np.full(involved.shape[1], self._floor)
        blamed = np.full(involved.shape[1], len(self._causes))
        for number in (0, 1):
            for index, score in self._scores(sides, number, involved):
                blamed[score > best] = index
                best = np.maximum(best, score)
        causes = [*self._causes, self._last_resort]
        return [causes[index] for index in blamed]

    def _scores(
        self, sides: Sequence[_Side], number: int, involved: NDArray[np.bool_]
    ) -> Iterator[tuple[int, Floats]]:
        own, other = sides[number], sides[1 - number]
        here, there = (self._degrees(side) for side in (own, other))
        indices = [k for k, pair in enumerate(self._pairs) if pair[number] is not None]
        positions = [self._pairs[k][:2][number] or 0 for k in indices]
        strengths = own.bounds([own.rules.evaluator.circuit.strengths[p] for p in positions])
        for index, position, strength in zip(indices, positions, strengths, strict=True):
            feeds = involved[[position in behind for behind in self._reach[number]]].any(axis=0)
            for target in own.model.rules[position].conclusions:
                key = self._key(own, target)
                lift = (strength - there.get(key, 0.0)) * (strength >= here[key] - TOLERANCE)
                lift = lift.max(axis=0)
                is_class = target.output == self._outputs[number] and target.name in self.names
                direct = involved[self.names.index(target.name)] if is_class else False
                score = lift + np.where(direct, _DIRECT, _UPSTREAM * feeds)
                yield index, np.where(lift > TOLERANCE, score, 0.0)

    def _key(self, side: _Side, target: ClassRef) -> tuple[str, str]:
        is_ours = target.output == self._outputs[side.rules is not self._both[0]]
        return "" if is_ours else target.output, target.name

    def _degrees(self, side: _Side) -> dict[tuple[str, str], Floats]:
        """What each class's and granule's own rules give it."""
        degrees = side.rules.evaluator.circuit.degrees
        gates = [degrees[Degree(target, "own")] for target in side.model.results]
        keys = (self._key(side, target) for target in side.model.results)
        return dict(zip(keys, side.bounds(gates), strict=True))
