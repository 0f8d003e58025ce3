"""What each rule covers and gets right, and the rows that rest on it alone."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from granular.engine import batch
from granular.engine.blocks import Blocks, EncodedRows, Floats
from granular.engine.choosing import TOLERANCE
from granular.engine.columns import Columns
from granular.engine.probe import Probe
from granular.induction.coverage import COVERING_DEGREE, Truth, coverage, rows_within
from granular.induction.estimates import share
from granular.language.writer import statement_text
from granular.model.conditions import Always
from granular.rulebase import RuleBase


def rule_scores(
    rules: RuleBase, output: str, columns: Columns, truth: Truth, n_jobs: int | None
) -> tuple[pd.DataFrame, dict[str, pd.Index[Any]]]:
    """A line for each rule that concludes in the output, and the rows that only it gets right."""
    model = rules.model
    counts = coverage(rules.evaluator.circuit, columns, truth, n_jobs=n_jobs)
    alone = _right_alone(rules, output, columns, truth, n_jobs)
    lines, only_rows = [], dict[str, "pd.Index[Any]"]()
    for rule, covered, correct, rows in zip(model.rules, *counts, alone, strict=True):
        if any(target.output == output for target in rule.conclusions):
            name = f"{rule.name} (line {rule.layout.line})" if rule.name in only_rows else rule.name
            only_rows[name] = columns.index[rows]
            lines.append(
                {"line": rule.layout.line, "text": statement_text(rule, model)}
                | {"covered": int(covered), "correct": int(correct)}
                | share(int(correct), int(covered)).columns("precision")
                | {"only": len(rows)}
            )
    return pd.DataFrame(lines, index=pd.Index(list(only_rows), name="rule")), only_rows


def _right_alone(
    rules: RuleBase, output: str, columns: Blocks, truth: Truth, n_jobs: int | None
) -> list[NDArray[np.intp]]:
    """For each rule, the rows of its class that it covers and no other rule of that class does.

    An `always` rule covers everything, so it does not count against the others.
    """
    model, circuit, count = rules.model, rules.evaluator.circuit, columns.rows
    is_floor = np.array([isinstance(rule.condition, Always) for rule in model.rules], dtype=bool)
    groups = [
        (
            np.array(positions),
            Probe(circuit, [circuit.firing[position] for position in positions]),
            rows_within(model, (target,), truth, count),
        )
        for target, positions in model.rules_for.items()
        if positions and target.output == output
    ]

    def work(start: int, block: Floats, _complete: bool) -> NDArray[np.intp]:
        found = [np.empty(0, np.intp)]
        for positions, probe, members in groups:
            rows = np.flatnonzero(members[start : start + block.shape[1]])
            degrees = batch.evaluate(probe, EncodedRows(block.take(rows, axis=1)), 1)
            own, floors = degrees >= COVERING_DEGREE * (1 - TOLERANCE), is_floor[positions]
            own[floors] &= ~own[~floors].any(axis=0)
            single = np.count_nonzero(own, axis=0) == 1
            found.append(positions[own[:, single].argmax(axis=0)] * count + start + rows[single])
        return np.concatenate(found)

    widest = max((len(positions) for positions, _, _ in groups), default=0)
    pairs = np.sort(np.concatenate(columns.map(work, n_jobs, width=widest)))
    positions, rows = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count)
    return np.split(rows, positions.searchsorted(np.arange(1, len(model.rules) + 1)))[:-1]
