"""A fitted model as one file of points: what tasks share, what granules change, and base rates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from granular.arrays import Floats, Indices
from granular.induction.compact.stand_ins import with_usually
from granular.induction.training import spaced
from granular.model.conditions import Always, And, ClassRef, Condition, OneOf
from granular.model.names import NameIndex, count
from granular.model.statements import CategoricalInput, Input, Output, Statement
from granular.multitask.distillation import Candidate, Lesson, fit_points, proposed_rules
from granular.multitask.fitted import Fitted
from granular.multitask.rule_lines import RuleFile, constant_rule, finished, section_rules, titled
from granular.multitask.task_communities import halves
from granular.threads import one_blas_thread

CLOSE_ENOUGH = 0.04  # the mean gap in probability, far inside what few labels leave uncertain
WORTH_JOINING = 0.8  # of that gap; a smaller gain comes from joining unrelated inputs
MOST_JOINED = 50  # inputs; a wider table lacks room for single ones, and its pairs are slow to try
MOST_GRANULES = 6  # the largest; more could not each have a few conditions
WORTH_PARTING = 0.01  # of the variance in log-odds; less would not move an AUC by 0.005
MOST_ROWS = 20_000  # a page of points cannot use more, and each of 2,000 tasks keeps 10
NEW_TASK_ROWS = 2_000
NEW_TASK_SHARE = 0.1  # of the weight; enough that no granule's effect passes for a shared one


def model_file(
    fitted: Fitted,
    inputs: Sequence[Input],
    output: Output,
    task_column: str | None,
    tasks: Sequence[str],
    keep_inputs: bool,
) -> RuleFile:
    """Arrays go by position, so rules for them `keep_inputs` that they do not read."""
    points, labels = fitted.points, count(len(fitted.labels.classes), "label")
    lesson = lesson_of(
        inputs, output, points.values, fitted.point_probabilities, points.copies.astype(float)
    )
    heading = f"These points imitate a model that was fitted to {labels}."
    if task_column is None:
        return one_task_file(lesson, heading, keep_inputs)
    write = partial(_many_task_file, lesson, fitted, task_column, tasks, heading, keep_inputs)
    return _plainest(write, len(inputs))


def lesson_of(
    inputs: Sequence[Input], output: Output, values: Floats, chances: Floats, weights: Floats
) -> Lesson:
    """For one task. `values` and `chances` have a row of the table on each row."""
    pairs = zip(inputs, values.T, strict=True)
    inputs = tuple(with_usually(declared, own, weights) for declared, own in pairs)
    output = replace(output, name=_unused_name(output.name, [each.name for each in inputs], "_"))
    return Lesson(inputs, output, values.T, chances.T, weights, np.zeros(len(weights), np.intp))


def one_task_file(lesson: Lesson, heading: str, keep_inputs: bool) -> RuleFile:
    return _plainest(partial(_one_task_file, lesson, heading, keep_inputs), len(lesson.inputs))


@one_blas_thread
def _plainest(write: Callable[[int], RuleFile], inputs: int) -> RuleFile:
    """`write` takes the most inputs in a rule. A reader takes `and` for an interaction."""
    plain = write(1)
    if plain.agreement.gap <= CLOSE_ENOUGH or inputs > MOST_JOINED:
        return plain
    joined = write(2)
    return joined if joined.agreement.gap < WORTH_JOINING * plain.agreement.gap else plain


def _one_task_file(lesson: Lesson, heading: str, keep_inputs: bool, longest: int) -> RuleFile:
    shared = _candidates(lesson, longest)
    points, constants = fit_points(lesson.thinned(MOST_ROWS), shared.candidates)
    always = constant_rule(Always(), constants[:, 0], lesson.output, shared.base)
    rules = [
        spaced(always, "# Points add up to log-odds."),
        *section_rules(points, shared.candidates, lesson),
    ]
    return finished(lesson, rules, points, heading, keep_inputs)


def _many_task_file(
    lesson: Lesson,
    fitted: Fitted,
    column: str,
    tasks: Sequence[str],
    heading: str,
    keep_inputs: bool,
    longest: int,
) -> RuleFile:
    """`lesson` has the fitted points. A task without labels is new, as it is to the model."""
    other = _unused_name("other", tasks, " task")
    site = CategoricalInput(column, (*tasks, other), catch_all=True, usually=other)
    lesson = replace(lesson, task=fitted.slot[fitted.points.task] + 1)  # 0 is a new task
    typical = lesson.thinned(NEW_TASK_ROWS)
    typical = replace(
        typical,
        chances=fitted.probabilities(typical.values.T, np.full(len(typical.task), -1)).T,
        task=0 * typical.task,
    )
    shared = _candidates(typical, longest)
    sections = {"Points that all tasks share. They add up to log-odds.": shared.candidates}
    for title, slots in _groups(fitted).items():
        own = _candidates(lesson.take(np.isin(lesson.task, slots + 1)), longest, shared.base)
        test = OneOf(column, tuple(tasks[task] for task in fitted.labelled_tasks[slots]))
        sections[title] = [
            Candidate(And((test, *_parts(each.condition))), each.receiver)
            for each in dict.fromkeys([*own.candidates, *shared.candidates])
        ]
    lesson = _with_input(lesson, site, fitted.points.task)
    typical = _with_input(typical, site, np.full(len(typical.task), len(tasks)))
    candidates = [each for section in sections.values() for each in section]
    points, constants = fit_points(_joined(lesson, typical), candidates)

    rules: list[Statement] = []
    for title, section in sections.items():
        written = section_rules(points, section, lesson)
        if not rules:
            written.insert(0, constant_rule(Always(), constants[:, 0], lesson.output, shared.base))
        rules += titled(written, title)
    rates = (
        constant_rule(OneOf(column, (tasks[task],)), own, lesson.output, shared.base)
        for task, own in zip(fitted.labelled_tasks, constants.T[1:] - constants[:, 0], strict=True)
    )
    title = "Each task's base rate. Any other task gets only the shared points."
    rules += titled([rule for rule in rates if rule.points[0].points], title)
    return finished(lesson, rules, points, heading, keep_inputs)


def _groups(fitted: Fitted) -> dict[str, Indices]:
    """The groups of labelled tasks that may have points of their own, each under its title.

    The model can treat tasks differently well before the labels prove that they differ.
    """
    granules = [slots for slots, _ in fitted.relations.communities]
    if len(granules) > 1:
        largest = sorted(range(len(granules)), key=lambda k: -len(granules[k]))[:MOST_GRANULES]
        return {f"What task granule {k + 1} changes.": granules[k] for k in sorted(largest)}
    groups, share = halves(fitted.relations.profiles)
    title = "What the model changes for {} tasks. The labels do not prove that they are a granule."
    titles = map(title.format, ("these", "these other"))
    return dict(zip(titles, groups, strict=True)) if share >= WORTH_PARTING else {}


@dataclass(frozen=True)
class _Proposal:
    candidates: list[Candidate]
    base: int  # the class whose constant is 0; of two classes, it gets no points at all


def _candidates(lesson: Lesson, longest: int, base: int | None = None) -> _Proposal:
    classes = lesson.output.classes
    awards = [
        (rule.condition, classes.index(award.target.name))
        for length in range(1, longest + 1)
        for rule in proposed_rules(lesson, length)
        for award in rule.points
        if isinstance(award.target, ClassRef)
    ]
    if base is None:
        base = 1 - awards[0][1] if awards and len(classes) == 2 else 0
    found = [
        Candidate(condition, 1 - base if len(classes) == 2 else receiver)
        for condition, receiver in awards
        if not isinstance(condition, Always)
    ]
    return _Proposal([*dict.fromkeys(found)], base)


def _parts(condition: Condition) -> tuple[Condition, ...]:
    return condition.operands if isinstance(condition, And) else (condition,)


def _unused_name(name: str, taken: Sequence[str], suffix: str) -> str:
    index = NameIndex(taken)
    while index.matches(name):
        name += suffix
    return name


def _with_input(lesson: Lesson, declared: Input, values: Indices) -> Lesson:
    inputs = (declared, *lesson.inputs)
    return replace(lesson, inputs=inputs, values=np.vstack([values, lesson.values]))


def _joined(lesson: Lesson, typical: Lesson) -> Lesson:
    """Some rows of every task, which stand for all of its rows, and the rows of a new task."""
    order = np.argsort(lesson.task, kind="stable")
    sizes = np.bincount(lesson.task)
    ranks = np.arange(len(order)) - (sizes.cumsum() - sizes)[lesson.task[order]]
    kept = np.minimum(sizes, np.ceil(sizes * (MOST_ROWS / len(order))))
    own = lesson.take(order[ranks < kept[lesson.task[order]]])
    weights = own.weights * sizes[own.task] / kept[own.task]
    share = NEW_TASK_SHARE * weights.sum() / typical.weights.sum()
    return replace(
        own,
        values=np.hstack([own.values, typical.values]),
        chances=np.hstack([own.chances, typical.chances]),
        weights=np.r_[weights, share * typical.weights],
        task=np.r_[own.task, typical.task],
    )
