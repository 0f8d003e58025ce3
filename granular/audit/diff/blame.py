"""The rows of a table whose best class changes, each put down to one edit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from granular.arrays import Indices, Mask
from granular.audit.diff.blends import Blends, Side
from granular.audit.diff.diff_result import Edit, Example, Group, ScoreShift
from granular.audit.diff.edits import RulePair, decision_name, rule_edit
from granular.audit.diff.interfaces import paired_outputs
from granular.engine.plan import DECIMALS
from granular.engine.row_reader import Leniency
from granular.model.model import Model
from granular.model.statements import Operator
from granular.rulebase import RuleBase

_MOST_VALUES = 2**22  # strengths in memory at once
_DECISIVE = 15  # the score of an edit that alone takes a row there and back


def changed_rows(
    whole: Sequence[Side], pairs: Sequence[RulePair], frame: pd.DataFrame, leniency: Leniency
) -> tuple[tuple[Group, ...], Example | None]:
    """The groups of rows that change, the largest first, and one row."""
    old, new = (side.rules for side in whole)
    models = old.model, new.model
    start = _with_operators(old, new.model)
    step = max(1, _MOST_VALUES // max(1, len(pairs)))
    edits = [*(rule_edit(*models, pair) for pair in pairs), Edit("granules", "", "")]
    rows: dict[tuple[Edit, str, str, str], list[Any]] = {}
    plainness = np.zeros(len(frame), np.int8)  # of a row as an example
    for outputs in paired_outputs(*models).items():
        both = list(zip(models, outputs, strict=True))
        names = list(dict.fromkeys(name for m, o in both for name in m.outputs[o].classes))
        has_decide = any(output in model.decisions for model, output in both)
        choice = decision_name(new.model, outputs[1]) if has_decide else f"output {outputs[1]}"
        causes = [*edits, Edit(choice, "", ""), Edit("operators", "", "")]
        before, after = (s.chosen(o, names) for s, o in zip(whole, outputs, strict=True))
        moved = np.flatnonzero((before != after).any(axis=0))
        plainness[moved] |= 1 + 2 * (before[:, moved].any(axis=0) & after[:, moved].any(axis=0))
        was, now = (s.outcomes(o, moved) for s, o in zip(whole, outputs, strict=True))
        blamed: list[int] = []
        for first in range(0, len(moved), step):
            some = frame.iloc[moved[first : first + step]]
            sides = [Side(rules, some, leniency) for rules in (start, new)]
            ends = [s.chosen(o, names) for s, o in zip(sides, outputs, strict=True)]
            blamed += _blamed(Blends(sides, pairs, outputs), names, ends).tolist()
        for label, edit, *move in zip(frame.index[moved].tolist(), blamed, was, now, strict=True):
            rows.setdefault((causes[edit], outputs[1], move[0], move[1]), []).append(label)
    groups = (Group(*key, tuple(labels)) for key, labels in rows.items())
    example = _example(old, new, frame.iloc[[int(plainness.argmax())]], leniency) if rows else None
    return tuple(sorted(groups, key=lambda group: -len(group.rows))), example


def score_shifts(old: Side, new: Side) -> tuple[ScoreShift, ...]:
    """How each score that both declare changes, if it does."""
    before, after = old.scores, new.scores
    names = [name for name in before if name in after]
    moves = {name: (after[name] - before[name]).round(DECIMALS) for name in names}
    moved = {name: move[move != 0] for name, move in moves.items() if move.any()}
    return tuple(
        ScoreShift(name, len(move), float(move.min()), float(move.max()))
        for name, move in moved.items()
    )


def _with_operators(rules: RuleBase, other: Model) -> RuleBase:
    if rules.model.operators == other.operators:
        return rules
    kept = (each for each in rules.model.statements if not isinstance(each, Operator))
    return RuleBase(Model((*kept, *other.all(Operator))))


def _blamed(blends: Blends, names: Sequence[str], ends: Sequence[Mask]) -> Indices:
    """For each row, the edit that does most to it when that alone is undone, or alone is made.

    Where none does anything alone, edits are made in turn until one gives the new choice. A
    row whose two ends agree was moved by the operators, which come after all other edits.
    """
    count, by_operators = len(blends.reach), (ends[0] == ends[1]).all(axis=0)
    best, blamed = _DECISIVE * by_operators, count - 1 + by_operators

    def gives(made: list[bool], rows: Indices) -> list[Mask] | None:
        """Where the choice is the old one, and where it is the new."""
        chosen = blends.chosen(made, rows, names) if len(rows) else None
        return None if chosen is None else [(chosen == e[:, rows]).all(axis=0) for e in ends]

    for edit in range(count):
        rows = np.flatnonzero(blends.reach[edit] & (best < _DECISIVE))
        score = np.zeros(len(rows), np.int8)
        if undone := gives([k != edit for k in range(count)], rows):
            score += 8 * undone[0] + 2 * ~undone[1]
        if alone := gives([k == edit for k in range(count)], rows):
            score += 4 * alone[1] + ~alone[0]
        blamed[rows[score > best[rows]]] = edit
        best[rows] = np.maximum(best[rows], score)
    for edit in range(count):
        rows = np.flatnonzero(blends.reach[edit] & (best == 0))
        if so_far := gives([k <= edit for k in range(count)], rows):
            blamed[rows[so_far[1]]], best[rows[so_far[1]]] = edit, 1
    return np.asarray(blamed)


def _example(old: RuleBase, new: RuleBase, one: pd.DataFrame, leniency: Leniency) -> Example:
    cells = dict(zip(one.columns, one.astype(object).iloc[0], strict=True))
    was, now = (rules.explain(cells, invalid=leniency.invalid) for rules in (old, new))
    row = was.values | {n: v for n, v in now.values.items() if was.values.get(n) is None}
    return Example(row, tuple(row), was.answer, now.answer, one.index.tolist()[0])
