"""What the rules would choose with some edits made and the others not.

Running the engine on every such blend in full would be slow. So each side is run once, and a blend
is a small model of only the rules that add up or read other results. Of all the other rules, it
takes each class's strongest as an input.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from graphlib import CycleError

import numpy as np
import pandas as pd

from granular.arrays import Floats, Indices, Mask
from granular.audit.aggregation import maximum_targets
from granular.audit.diff.edits import RulePair
from granular.audit.diff.shared_names import Definition, SharedNames
from granular.engine import blockwise
from granular.engine.blocks import EncodedRows
from granular.engine.choosing import STATUSES
from granular.engine.circuit import Circuit
from granular.engine.probe import Probe
from granular.engine.row_reader import Leniency
from granular.model.conditions import (
    Always,
    And,
    ClassIs,
    ClassRef,
    Comparison,
    Condition,
    Otherwise,
    atoms,
    variables_read,
)
from granular.model.flow import Degree
from granular.model.model import Model
from granular.model.statements import Award, NumericInput, Operator, Output, Rule, Statement
from granular.rulebase import RuleBase

GRANULES, CHOICE = -2, -1  # the two edits that follow those of the rules
_UNKNOWN = "unknown"  # an input that is always missing, so what it joins raises only an upper bound


class Side:
    """What one rule base makes of some rows."""

    def __init__(self, rules: RuleBase, frame: pd.DataFrame, leniency: Leniency) -> None:
        self.rules, self.model, self.circuit = rules, rules.model, rules.evaluator.circuit
        self._maxima = maximum_targets(self.circuit)
        scores = set(self.circuit.scores)
        variables = self.circuit.variables.items() if scores else ()
        self._from_scores = {
            n for n, gate in variables if scores.intersection(self.circuit.cone([gate]))
        }
        self.columns = rules.table_evaluator.columns(frame, leniency)
        self.choosers = {each.output: each for each in rules.evaluator.choosers}
        results, choices = blockwise.decide(rules.evaluator, self.columns, False, None)
        self.scores = dict(zip(self.model.scores, results[len(self.model.results) :], strict=True))
        self._choices = dict(zip(self.model.outputs, choices, strict=True))

    def is_chained(self, rule: Rule) -> bool:
        """Whether a blend needs the rule itself, and not just the strongest of a class's rules.

        `always` reads no class, but `otherwise` has to tell it from an `if` rule.
        """
        return (
            isinstance(rule.condition, Always | Otherwise)
            or bool(rule.points)
            or not self._maxima.issuperset(rule.conclusions)
            or any(isinstance(atom, ClassIs) for atom, _ in atoms(rule.condition))
            or not self._from_scores.isdisjoint(variables_read(rule.condition))
        )

    def chosen(self, output: str, names: Sequence[str]) -> Mask:
        """(names, rows)"""
        return _by_name(self.choosers[output].classes, self._choices[output].chosen, names)

    def outcomes(self, output: str, rows: Indices) -> list[str]:
        marks, status = self._choices[output]
        choices = blockwise.Choices(marks[:, rows], status[rows])
        best = blockwise.best_classes(self.choosers[output], choices).tolist()
        return [name or STATUSES[code] for name, code in zip(best, choices.status, strict=True)]

    def bounds(self, gates: Sequence[int]) -> Floats:
        """(gates, lower and upper, rows)"""
        both = blockwise.evaluate(Probe(self.circuit, gates), self.columns, None, both=True)
        return both.reshape(2, len(gates), self.columns.rows).swapaxes(0, 1)


def _by_name(classes: Sequence[str], chosen: Mask, names: Sequence[str]) -> Mask:
    own = dict(zip(classes, chosen, strict=True))
    return np.array([own.get(name, np.zeros(chosen.shape[1], bool)) for name in names])


class Blends:
    """Both sides have the same operators. A rule is plain or else chained."""

    def __init__(
        self, sides: Sequence[Side], pairs: Sequence[RulePair], outputs: tuple[str, str]
    ) -> None:
        self._sides, self._outputs = sides, outputs
        self._strengths = [side.bounds(side.circuit.strengths) for side in sides]
        self._plain: dict[tuple[ClassRef, int], dict[int, int]] = {}  # by edit, a rule's position
        self._chained: dict[int, dict[int, Rule]] = {}  # by edit and side, as a blend has it
        self._values = {_UNKNOWN: np.full(sides[0].columns.rows, np.nan)}  # of a blend's inputs
        definitions: dict[Definition, str] = {}
        self._names = [SharedNames(side.model, definitions, self._renamed) for side in sides]
        for edit, pair in enumerate(pairs):
            for number, position in enumerate(pair[:2]):
                if position is not None:
                    self._add_rule(edit, number, position)
        for side, names in zip(sides, self._names, strict=True):
            block, _ = side.columns.block(0, side.columns.rows)
            columns = zip(side.model.used_inputs, block, strict=True)
            self._values |= {names.variables[n]: x for n, x in columns if n in names.variables}
        self._tops: dict[tuple[ClassRef, int], Floats] = {
            (target, number): self._strengths[number][list(own.values())].max(axis=0)
            for (target, number), own in self._plain.items()
        }
        self.reach = self._reach(pairs)  # (edits, rows), where each may matter
        self._probe = lru_cache(4)(self._new_probe)  # most blends differ only in plain rules

    def _add_rule(self, edit: int, number: int, position: int) -> None:
        rule = self._sides[number].model.rules[position]
        if self._sides[number].is_chained(rule):
            self._chained.setdefault(edit, {})[number] = self._names[number].rule(rule)
        else:
            for target in map(self._renamed, rule.conclusions):
                self._plain.setdefault((target, number), {})[edit] = position

    def _renamed(self, target: ClassRef) -> ClassRef:
        """As the new rules call it, since a lone output may have another name."""
        is_ours = target.output == self._outputs[0]
        return ClassRef(self._outputs[1], target.name) if is_ours else target

    def _reach(self, pairs: Sequence[RulePair]) -> Mask:
        """A plain rule cannot matter where both sides have a stronger one, or it is unchanged."""
        reach = np.zeros((len(pairs) + 2, self._sides[0].columns.rows), bool)
        for (target, number), own in self._plain.items():
            least = np.minimum(self._tops.get((target, 0), 0.0), self._tops.get((target, 1), 0.0))
            strengths = self._strengths[number][list(own.values())]
            reach[list(own)] |= ((strengths >= least) & (strengths > 0)).any(axis=1)
        for edit, (old, new, reworded) in enumerate(pairs):
            if not reworded and edit not in self._chained:
                reach[edit] &= (self._strengths[0][old] != self._strengths[1][new]).any(axis=0)
        changed = (edit for edit, rules in self._chained.items() if rules.get(0) != rules.get(1))
        reach[[GRANULES, CHOICE, *changed]] = True
        return reach

    def chosen(self, made: Sequence[bool], rows: Indices, names: Sequence[str]) -> Mask | None:
        """(names, rows) with the edits that are `made`; None if those rules make no model."""
        versions = tuple(made[edit] for edit in self._chained)
        if (probe := self._probe(versions, made[GRANULES], made[CHOICE])) is None:
            return None
        values: dict[str, Floats] = {}
        for target, number in self._plain:
            tops = self._top(target, number, made, rows)
            for name, top in zip(_bound_names(target), tops, strict=True):
                values[name] = np.maximum(values.get(name, 0.0), top)
        used = probe.circuit.model.used_inputs
        block = np.array([values[n] if n in values else self._values[n][rows] for n in used])
        bounds = blockwise.evaluate(probe, EncodedRows(block.reshape(-1, len(rows))), 1, both=True)
        chooser = self._sides[made[CHOICE]].choosers[self._outputs[made[CHOICE]]]
        lower, upper = np.split(bounds, 2)
        return _by_name(chooser.classes, blockwise.choose(chooser, lower, upper).chosen, names)

    def _top(self, target: ClassRef, number: int, made: Sequence[bool], rows: Indices) -> Floats:
        """The bounds of the strongest of one side's plain rules that are in the blend."""
        own = self._plain[target, number]
        kept = [position for edit, position in own.items() if made[edit] == number]
        if len(kept) == len(own):
            return self._tops[target, number].take(rows, axis=1)
        top = np.zeros((2, len(rows)))
        for position in kept:
            np.maximum(top, self._strengths[number][position].take(rows, axis=1), out=top)
        return top

    def _new_probe(self, versions: tuple[int, ...], granules: int, choice: int) -> Probe | None:
        """None if the rules form a cycle, or give one output both points and conclusions."""
        chained = zip(self._chained.values(), versions, strict=True)
        rules = [both[number] for both, number in chained if number in both]
        names = [_UNKNOWN]
        for target in dict.fromkeys(target for target, _ in self._plain):
            names += (bounds := _bound_names(target))
            lower, upper = map(_degree_in, bounds)
            rules += Rule(lower, (target,)), Rule(And((upper, _degree_in(_UNKNOWN))), (target,))
        declared = [*map(NumericInput, names), *self._declared(granules)]
        variables = dict.fromkeys(each for own in self._names for each in own.declarations())
        model = Model((*declared, *variables, *rules))
        if any(t.output in model.points_outputs for rule in rules for t in rule.conclusions):
            return None
        try:
            circuit = Circuit(model)
        except CycleError:
            return None
        results = map(self._renamed, self._sides[choice].model.results)
        return Probe(circuit, [circuit.degrees[Degree(target, "full")] for target in results])

    def _declared(self, number: int) -> Iterator[Statement]:
        """The operators, one side's granules, and as classes all else that a rule may conclude."""
        model = self._sides[number].model
        yield from model.all(Operator)
        granules = {self._renamed(target): each for target, each in model.granules.items()}
        yield from (replace(each, output=target.output) for target, each in granules.items())
        owners = [{self._renamed(t): t.output for t in side.model.results} for side in self._sides]
        for output, first in {target.output: target for own in owners for target in own}.items():
            targets = dict.fromkeys(t for own in owners for t in own if t.output == output)
            versions = [
                (side.model, own[t])
                for side, own in zip(self._sides, owners, strict=True)
                for t in targets
                if t in own
            ]
            classes = tuple(target.name for target in targets if target not in granules)
            yield Output(output, classes, any(m.outputs[name].any_of for m, name in versions))
            if all(name in m.points_outputs for m, name in versions):  # so even with no rule left
                yield Rule(Always(), (), points=(Award(first, 0.0),))


def _degree_in(name: str) -> Condition:
    """A ramp from 0 to 1, whose degree is the input's own value."""
    return Comparison(name, ">", 0.5, 0.5)


def _bound_names(target: ClassRef) -> tuple[str, str]:
    return f"lower {target}", f"upper {target}"
