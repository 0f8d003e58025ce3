"""Greedy search with restarts for the best penalised log-likelihood, one class at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from granular.arrays import Floats
from granular.induction.minmax.drafts import Draft, Task, gain
from granular.induction.minmax.kernels import CLAUSE, NEGLIGIBLE, STEPS, Stakes
from granular.induction.minmax.ruleset import RuleSet
from granular.induction.minmax.tuning import tuned
from granular.threads import in_threads

_MOST_ROUNDS = 100  # a backstop: each adds a rule to a class, and so many would not be read
_STARTS = 5  # random restarts for each new rule, since growing one is greedy
_RIVAL_ROUNDS = 2  # the second lets a class answer the changes in the others' rules
_LENIENCY = (0.05, 0.5)  # the range of what harm to other classes counts for at first


class _Start(NamedTuple):
    leniency: float
    luck: Floats  # a weight for each row
    steps: int


def search(
    rules: RuleSet, targets: Sequence[int], rng: Generator, progress: Callable[[float], None]
) -> None:
    """Give rules to the target classes."""
    for done in range(_MOST_ROUNDS):
        grew = [_extend(rules, target, rules.task(target), rng) for target in targets]
        progress(0.8 * (done + 1) / (done + 5))
        # Growing past the limit and cutting back beats stopping at it.
        if not any(grew) or rules.count() > 2 * rules.budget.max_rules + len(targets):
            break
    rules.charge_for_noise()
    _trim(rules, targets)
    for done in range(_RIVAL_ROUNDS):
        for target in targets:
            task = rules.task(target)
            rules.keep(target, _rivalled(task, _revisited(task, rules.drafts[target]), rng))
            if rules.count() < rules.budget.max_rules:
                _extend(rules, target, task, rng)
        progress(0.8 + 0.15 * (done + 1) / _RIVAL_ROUNDS)
    for target in targets:
        task = rules.task(target)
        rules.keep(target, _revisited(task, tuned(task, rules.drafts[target], rules.scales)))


def _extend(rules: RuleSet, target: int, task: Task, rng: Generator) -> bool:
    """Improve the class's rules, and add one if it pays."""
    drafts = _revisited(task, rules.drafts[target])
    stakes = task.beside(drafts)
    starts = [_random_start(task, rng) for _ in range(_STARTS)]
    grown = in_threads(partial(_grown, task, stakes), starts, rules.threads)
    best = max(grown, key=lambda draft: task.profit(stakes, draft))
    pays = task.profit(stakes, best) > NEGLIGIBLE
    rules.keep(target, [*drafts, best] if pays else drafts)
    return pays


def _random_start(task: Task, rng: Generator) -> _Start:
    leniency = math.exp(rng.uniform(*np.log(_LENIENCY)))
    luck = rng.uniform(0, 2, len(task.members))
    return _Start(leniency, luck, int(rng.integers(STEPS * 3 // 5, STEPS + 1)))


def _grown(task: Task, stakes: Stakes, start: _Start) -> Draft:
    """A new rule.

    A first condition covers many wrong rows that later ones will exclude. So harm to other classes
    counts for little at first, and conditions are cheap, until the rule has taken shape.
    """
    own, cheap = task.members, replace(task, price=task.price / 2)
    leniency, luck, steps = start
    draft = Draft(np.zeros(0, CLAUSE), steps, stakes.floor)
    for emphasis in (np.where(own, 1, leniency) * luck, np.where(own, 1, math.sqrt(leniency))):
        lenient = stakes._replace(weights=(stakes.weights * emphasis).astype(np.float32))
        draft = cheap.improved(lenient, draft, turns=len(draft.clauses) + 3, growing=True)
    return task.improved(stakes, draft)


def _revisited(task: Task, drafts: Sequence[Draft]) -> list[Draft]:
    """Each rule improved beside the others, without those that no longer pay."""
    kept: list[Draft] = []
    for position, draft in enumerate(drafts):
        stakes = task.beside([*kept, *drafts[position + 1 :]])
        draft = task.improved(stakes, draft)
        if task.profit(stakes, draft) > 0:
            kept.append(draft)
    return kept


def _rivalled(task: Task, drafts: Sequence[Draft], rng: Generator) -> list[Draft]:
    """Each rule, or a better one grown in its absence that small changes would never reach."""
    drafts = list(drafts)
    for position, draft in enumerate(drafts):
        stakes = task.beside(drafts, position)
        rival = _grown(task, stakes, _random_start(task, rng))
        if task.profit(stakes, rival) > task.profit(stakes, draft):
            drafts[position] = rival
    return drafts


def _trim(rules: RuleSet, targets: Sequence[int]) -> None:
    """Drop the least useful rule, and let its class make up for it, until the rest fit."""
    while rules.count() > rules.budget.max_rules:
        losses = []
        for target in targets:
            if drafts := rules.drafts[target]:
                task = rules.task(target)
                losses += [
                    (gain(task.beside(drafts, position), draft), target, position)
                    for position, draft in enumerate(drafts)
                ]
        _, target, position = min(losses)
        del rules.drafts[target][position]
        rules.keep(target, _revisited(rules.task(target), rules.drafts[target]))
