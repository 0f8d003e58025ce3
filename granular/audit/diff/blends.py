"""What the rules would choose with some edits made and the others not."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from granular.audit.diff.edits import RulePair
from granular.engine import batch
from granular.engine.blocks import Floats
from granular.engine.choosing import STATUSES
from granular.engine.probe import Probe
from granular.engine.rows import Leniency
from granular.model.conditions import (
    Always,
    And,
    ClassIs,
    ClassRef,
    Condition,
    Not,
    Or,
    Otherwise,
    atoms,
)
from granular.model.flow import Degree, reading, rivals
from granular.model.statements import Rule
from granular.rulebase import RuleBase

Flags: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.intp]

GRANULES, CHOICE = -2, -1  # the two edits that follow those of the rules
_OPERATORS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "min": np.minimum,
    "max": np.maximum,
    "product": np.multiply,
    "lukasiewicz": lambda a, b: np.maximum(0.0, a + b - 1),
    "probabilistic-sum": lambda a, b: a + b - a * b,
    "bounded-sum": lambda a, b: np.minimum(1.0, a + b),
}


class Side:
    """What one rule base makes of some rows."""

    def __init__(self, rules: RuleBase, frame: pd.DataFrame, leniency: Leniency) -> None:
        self.model, self.circuit = rules.model, rules.evaluator.circuit
        self.columns = rules.table_evaluator.columns(frame, leniency)
        self.choosers = {each.output: each for each in rules.evaluator.choosers}
        _, choices = batch.decide(rules.evaluator, self.columns, False, None)
        self._choices = dict(zip(self.model.outputs, choices, strict=True))

    def chosen(self, output: str, names: Sequence[str]) -> Flags:
        """(names, rows)"""
        return _by_name(self.choosers[output].classes, self._choices[output].chosen, names)

    def outcomes(self, output: str) -> list[str]:
        choices = self._choices[output]
        best = batch.best_classes(self.choosers[output], choices).tolist()
        return [name or STATUSES[code] for name, code in zip(best, choices.status, strict=True)]

    def bounds(self, gates: Sequence[int]) -> Floats:
        """(gates, lower and upper, rows)"""
        both = batch.evaluate(Probe(self.circuit, gates), self.columns, None, both=True)
        return both.reshape(2, len(gates), self.columns.rows).swapaxes(0, 1)


def _by_name(classes: Sequence[str], chosen: Flags, names: Sequence[str]) -> Flags:
    own = dict(zip(classes, chosen, strict=True))
    return np.array([own.get(name, np.zeros(chosen.shape[1], bool)) for name in names])


class Blends:
    """The engine runs each side once; only the rules that read classes are worked out again."""

    def __init__(
        self, sides: Sequence[Side], pairs: Sequence[RulePair], outputs: tuple[str, str]
    ) -> None:
        self._sides, self._pairs, self._outputs = sides, pairs, outputs
        self._strengths = [side.bounds(side.circuit.strengths) for side in sides]
        self._chained: dict[Degree, list[tuple[int, int, Rule]]] = {}  # edit, side and rule
        self._plain: dict[tuple[Degree, int], dict[int, int]] = {}  # by edit, a rule's position
        self.reach = np.ones((len(pairs) + 2, sides[0].columns.rows), bool)  # where edits matter
        self._sort_rules()
        self._tops = {
            (degree, number): self._strengths[number][list(own.values())].max(axis=0)
            for (degree, number), own in self._plain.items()
        }
        self._tests = [self._tests_in_chains(number) for number in (0, 1)]
        self._narrow_reach()

    def _sort_rules(self) -> None:
        for edit, pair in enumerate(self._pairs):
            for number, position in enumerate(pair[:2]):
                if position is None:
                    continue
                rule = self._sides[number].model.rules[position]
                is_floor = isinstance(rule.condition, Always | Otherwise)
                for target in rule.conclusions:
                    degree = Degree(self._named(target, 1), "own" if is_floor else "if")
                    if _is_chained(rule):
                        self._chained.setdefault(degree, []).append((edit, number, rule))
                    else:
                        self._plain.setdefault((degree, number), {})[edit] = position

    def _narrow_reach(self) -> None:
        """A plain rule cannot matter where both sides have a stronger one, or it is unchanged."""
        chained = {edit for rules in self._chained.values() for edit, _, _ in rules}
        plain = [edit for edit in range(len(self._pairs)) if edit not in chained]
        self.reach[plain] = False
        for (degree, number), own in self._plain.items():
            least = np.minimum(*(self._tops.get((degree, n), 0.0) for n in (0, 1)))
            strengths = self._strengths[number][list(own.values())]
            self.reach[list(own)] |= ((strengths >= least) & (strengths > 0)).any(axis=1)
        for edit in plain:
            old, new, reworded = self._pairs[edit]
            if not reworded:
                self.reach[edit] &= (self._strengths[0][old] != self._strengths[1][new]).any(axis=0)

    def _tests_in_chains(self, number: int) -> Mapping[Condition, Floats]:
        side = self._sides[number]
        gates = {
            atom: side.circuit.condition(atom, rule)
            for rule in filter(_is_chained, side.model.rules)
            for atom, _ in atoms(rule.condition)
            if not isinstance(atom, ClassIs)
        }
        return dict(zip(gates, side.bounds(list(gates.values())), strict=True)) if gates else {}

    def _named(self, target: ClassRef, number: int) -> ClassRef:
        """As one side calls it, since a lone output may have been renamed."""
        is_ours = target.output in self._outputs
        return ClassRef(self._outputs[number], target.name) if is_ours else target

    def chosen(self, made: Sequence[bool], rows: Rows, names: Sequence[str]) -> Flags | None:
        """(names, rows) with the edits that are `made`; None if those rules form a cycle."""
        self._made, self._rows, self._degrees = made, rows, dict[Degree, Floats]()
        side, output = self._sides[made[CHOICE]], self._outputs[made[CHOICE]]
        try:
            for degree in side.circuit.degrees:  # in this order a long chain needs no recursion
                self._degree(degree)
        except RecursionError:
            return None
        degrees = np.array([self._degree(Degree(each, "full")) for each in side.model.results])
        lower, upper = np.ascontiguousarray(degrees.swapaxes(0, 1))
        chooser = side.choosers[output]
        return _by_name(chooser.classes, batch.choose(chooser, lower, upper, False).chosen, names)

    def _highest(self, parts: Sequence[Floats]) -> Floats:
        return reduce(np.maximum, parts) if parts else np.zeros((2, len(self._rows)))

    def _degree(self, degree: Degree) -> Floats:
        target, scope = degree = Degree(self._named(degree.target, 1), degree.scope)
        if degree not in self._degrees:
            parts = [*self._plain_degree(degree, 0), *self._plain_degree(degree, 1)]
            parts += (
                rule.weight * self._condition(rule.condition, rule, number)
                for edit, number, rule in self._chained.get(degree, ())
                if self._made[edit] == number
            )
            if scope != "if":
                parts.append(self._degree(Degree(target, "if" if scope == "own" else "own")))
            if scope == "full":
                number = self._made[GRANULES]
                members = self._sides[number].model.members(self._named(target, number))
                parts += (self._degree(Degree(member, "full")) for member in members)
            self._degrees[degree] = self._highest(parts)
        return self._degrees[degree]

    def _plain_degree(self, degree: Degree, number: int) -> list[Floats]:
        """What one side's rules that are in the blend give, leaving out those that read classes."""
        own = self._plain.get((degree, number), {})
        kept = [position for edit, position in own.items() if self._made[edit] == number]
        if own and len(kept) == len(own):
            return [self._tops[degree, number].take(self._rows, axis=1)]
        return [self._strengths[number][position].take(self._rows, axis=1) for position in kept]

    def _condition(self, condition: Condition, rule: Rule, number: int) -> Floats:
        model = self._sides[number].model
        if isinstance(condition, And | Or):
            join = _OPERATORS[model.operators["and" if isinstance(condition, And) else "or"]]
            parts = (self._condition(part, rule, number) for part in condition.operands)
            return reduce(join, parts)
        if isinstance(condition, Not):
            return 1 - self._condition(condition.operand, rule, number)[::-1]
        if isinstance(condition, Otherwise):
            others = [self._degree(rival) for rival in rivals(model, rule.conclusions[0])]
            return 1 - self._highest(others)[::-1]
        if isinstance(condition, ClassIs):
            power = 2.0 ** sum(1 if hedge == "very" else -1 for hedge in condition.hedges)
            return np.power(self._degree(reading(model, rule, condition.target)), power)
        return self._tests[number][condition].take(self._rows, axis=1)


def _is_chained(rule: Rule) -> bool:
    reads = (isinstance(atom, ClassIs) for atom, _ in atoms(rule.condition))
    return isinstance(rule.condition, Otherwise) or any(reads)
