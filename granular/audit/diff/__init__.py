"""What changed in meaning between two rule bases."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from granular.audit.diff.diff_result import Diff, Example
from granular.audit.diff.difference_search import DifferenceSearch
from granular.audit.diff.edits import declaration_edits, paired_rules, rule_edit
from granular.audit.diff.interfaces import (
    changed_inputs,
    changed_results,
    paired_outputs,
    reordered_outputs,
    retyped_inputs,
)
from granular.audit.proof.clock import Clock
from granular.audit.proof.input_space import InputSpace, Row
from granular.engine.evaluator import Answer
from granular.engine.row_reader import Invalid, Leniency
from granular.errors import DataError
from granular.rulebase import RuleBase, require_rules

__all__ = ["Diff", "diff"]

TIME_LIMIT = 30.0


def diff(
    old: RuleBase,
    new: RuleBase,
    data: Any = None,
    y: Any = None,
    *,
    invalid: Invalid = "error",
    time_limit: float = TIME_LIMIT,
) -> Diff:
    """Prove that two rule bases give the same degrees and choices, or find a row where they do not.

    With `data`, also find the rows whose best class changes, and the edit responsible for each.
    `y`, a column of it or a value for each row, gives the outcomes to count among those rows.

    >>> from granular import parse
    >>> old = parse("input x\\noutput y: high\\nif x > 5 then high")
    >>> diff(old, parse("input x\\noutput y: high\\nif not (x <= 5) then high")).same
    True
    >>> diff(old, parse("input x\\noutput y: high\\nif x >= 5 then high")).witness
    {'x': 5.0}
    """
    require_rules(old, new)
    if data is None and y is not None:
        raise DataError("outcomes need a table of data")
    models, clock, leniency = (old.model, new.model), Clock(time_limit), Leniency(invalid)
    pairs, inputs = paired_rules(*models), list(changed_inputs(*models))
    edits = [rule_edit(*models, pair) for pair in pairs if pair.reworded]
    result = Diff(
        files=(old.file, new.file),
        edits=(*declaration_edits(*models), *edits),
        declarations=(*(words for words, _ in inputs), *changed_results(*models)),
        reordered=tuple(reordered_outputs(*models)),
        has_classes=any(model.outputs for model in models),
    )
    if not retyped_inputs(*models) and all(InputSpace(models).valid.values()):
        search = DifferenceSearch(old, new, clock)
        search.run()
        result = replace(
            result,
            example=search.example,
            choices_differ=search.choices_differ,
            doubt=search.doubt,
            same_if_missing=search.same_if_missing and not result.declarations,
            example_if_missing=search.example_if_missing,
        )
    if result.example is None and inputs:
        row = InputSpace(models[1:]).typical | InputSpace(models[:1]).typical | inputs[0][1]
        example = Example(row, tuple(inputs[0][1]), _answer(old, row), _answer(new, row))
        result = replace(result, example=example)
    has_outputs = bool(paired_outputs(*models))
    if data is None or not (has_outputs or old.model.scores.keys() & new.model.scores.keys()):
        return result
    from granular.audit.diff.blame import changed_rows, score_shifts  # pandas is slow to import
    from granular.audit.diff.blends import Side
    from granular.audit.diff.changed_outcomes import with_outcomes
    from granular.engine.input_columns import as_frame

    frame = as_frame(old.model, data)
    sides = [Side(rules, frame, leniency) for rules in (old, new)]
    result = replace(result, rows=len(frame), shifts=score_shifts(*sides))
    if has_outputs:
        groups, real = changed_rows(sides, pairs, frame, leniency)
        result = replace(result, groups=groups, example=real or result.example)
        result = with_outcomes(result, new.model, frame, y)
        if real is not None and result.choices_differ is None:
            result = replace(result, choices_differ=True, doubt=None)
    return result


def _answer(rules: RuleBase, row: Row) -> Answer | str:
    try:
        return rules.query(row)
    except DataError as error:
        return str(error)
