"""Whether the rules that were found are no more than random labels would yield."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from granular.engine.blocks import Floats
from granular.induction.compact.ruleset import RuleSet
from granular.induction.coverage import COVERING_DEGREE

_ENOUGH_ROWS = 200  # on fewer, rules that do hold often fail this test too
_TESTS_A_COLUMN = 8


def is_chance(rules: RuleSet, penalty: float) -> bool:
    """No rule tells as much about its class as it takes to state, nor all of them half as much."""
    members, weights = rules.sample.members, rules.sample.real_weights
    if weights.sum() < _ENOUGH_ROWS or not rules.count():
        return False
    price = min(1, penalty) * math.log(_TESTS_A_COLUMN * len(rules.space.named))
    whole = 0.0
    for drafts, own in zip(rules.drafts, members, strict=True):
        for draft in drafts:
            whole += (cost := price * draft.clauses["length"].sum())
            if _told(draft.degrees >= COVERING_DEGREE, own, weights) >= cost:
                return False
    return _told(rules.objective.guesses(), members.argmax(axis=0), weights) < whole / 2


def _told(
    said: NDArray[np.bool_ | np.intp], truth: NDArray[np.bool_ | np.intp], weights: Floats
) -> float:
    """Their mutual information over all the rows, in nats."""
    joint = np.zeros((said.max() + 1, truth.max() + 1))
    np.add.at(joint, (said.astype(np.intp), truth.astype(np.intp)), weights)
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0)) / weights.sum()
    return float(rel_entr(joint, independent).sum())
