"""From a training set to a rule file: the stages in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from granular.arrays import Floats
from granular.induction.compact.columns import (
    Column,
    blank_columns,
    firing,
    input_columns,
    slope,
    term_columns,
)
from granular.induction.compact.directions import declared_trends, directions_for
from granular.induction.compact.sample import Sample, blurred, counted, merged, thinned
from granular.induction.compact.settings import Settings, language
from granular.induction.compact.shortlist import shortlist
from granular.induction.compact.stand_ins import with_usually
from granular.induction.estimator import Progress
from granular.induction.minmax.budget import budget_for
from granular.induction.minmax.calibration import calibration
from granular.induction.minmax.candidates import build_space, noise_costs
from granular.induction.minmax.evidence import least_rows, supported, supports
from granular.induction.minmax.exclusion import giving_way, require_room
from granular.induction.minmax.finishing import finish
from granular.induction.minmax.kernels import BAND, FALLING, RISING
from granular.induction.minmax.levels import decision
from granular.induction.minmax.objective import Fallback, Objective
from granular.induction.minmax.rule_writing import write_rules
from granular.induction.minmax.ruleset import RuleSet
from granular.induction.minmax.search import search
from granular.induction.training import TrainingSet, paragraph, spaced
from granular.language.coverage_comments import percent
from granular.language.tokens import spell
from granular.model.conditions import Always, ClassRef, Otherwise
from granular.model.model import Model
from granular.model.names import NameIndex
from granular.model.statements import Calibrate, Input, Output, Rule, Statement, Trend

_WORTH_THREADS = 50_000  # cells; with fewer, a search is mostly Python
_GAPPY = 0.02  # the share of blanks from which a band around their stand-in could single them out


def learn(training: TrainingSet, settings: Settings, progress: Progress) -> list[Statement]:
    rng, output, whole = np.random.default_rng(settings.seed), training.output, training
    training, thinning = thinned(weighted := counted(whole), rng)
    model, columns = _language(training, settings)
    claims = declared_trends(settings.trends, model)
    trends, least = [*model.all(Trend), *claims], least_rows(whole, settings)
    if training is not weighted:  # each row that was kept counts for those that it stands for
        given = weighted.weights[np.searchsorted(whole.rows, training.rows)]
        training = replace(training, repeats=training.counts * training.weights / given)
    sample = merged(columns, training)
    if not model.rules:  # whose degrees are known only for the real rows
        sample = blurred(sample, columns, output.any_of, rng)
    offered, kept = columns, shortlist(columns, sample)
    columns, sample = [offered[k] for k in kept], replace(sample, values=sample.values[kept])
    space, parts = build_space(columns, sample, len(offered))
    levels = _levels(model, output)
    precedence = [] if output.any_of else list(levels.items())
    budget = budget_for(
        sample, thinning, settings.penalty, settings.max_rules, settings.max_conditions, levels
    )
    found = RuleSet(
        sample,
        space,
        [part.scale for part in parts],
        noise_costs(offered)[kept],
        _objective(model, training, sample, precedence),
        budget,
        np.array([_barred(trends, target, columns, model) for target in training.targets]),
        supports(sample, columns, least),
        settings.threads if sample.values.size >= _WORTH_THREADS else 1,
    )

    universal = [target for target, own in training.truth.items() if own.all()]
    wanted = [k for k, target in enumerate(training.targets) if target not in universal]
    if precedence:  # the degrees of the other classes decide nothing
        wanted = [k for k, _ in precedence if k in wanted]
    elif budget.max_rules < len(wanted) and not (output.any_of or model.rules):
        del wanted[0]  # too few rules to go round, and a guess falls on the first class anyway
    with_rows = [training.targets[k] for k in sorted(wanted) if training.members[k].any()]
    require_room(model, [*with_rows, *universal])
    search(found, wanted, rng, progress)
    finish(found)
    progress(1.0)

    claimed = model.inputs_behind(trend.variable for trend in trends)
    rules = write_rules(found.drafts, training.targets, sample, columns, parts, model, claimed)
    rules = supported(model, rules, whole, least)
    rules += [Rule(Always(), (target,)) for target in universal]
    rules = giving_way(model, rules[: settings.max_rules], training.targets)
    statements = [*model.statements, *_laid_out(rules, whole)]
    by_highest = not (output.any_of or precedence or model.rules)
    if by_highest and not Model(tuple(statements)).rules_for[training.targets[0]]:
        note = "# The first class has no rule. A guess gives it to the rows that match nothing."
        statements = [
            spaced(s, *filter(None, s.layout.above), note) if isinstance(s, Output) else s
            for s in statements
        ]
    if output.any_of and output.name not in model.decisions:
        statements.append(spaced(decision(output, found)))
    # Any calibration in an expert's file was for other rules.
    statements = [
        s for s in statements if not (isinstance(s, Calibrate) and s.output == output.name)
    ]
    statements.append(calibration(Model(tuple(statements)), training))
    claims = [claim for claim in claims if claim not in model.statements]
    return [*statements, *paragraph(claims)]


def _language(training: TrainingSet, settings: Settings) -> tuple[Model, list[Column]]:
    """The file up to the learned rules, and the columns that they may test.

    An informative blank is a value of its own, so nothing stands in for it. Nor is a stand-in added
    to the inputs of `start`, where it would change the degrees of the expert's rules.
    """
    model, inputs, values, terms, thresholds = language(training, settings)
    informative = NameIndex(settings.informative_blanks)
    given = settings.start.model.inputs if settings.start else {}
    declared, blanks = {}, {}
    tests: list[Column] = []
    for each, own in zip(inputs, values, strict=True):
        if informative.find(each.name) is not None:
            tests += blank_columns(each, own)
        elif each.name not in given:
            each = with_usually(each, own, training.weights)
        declared[each.name] = each
        if each.usually is not None and (blank := np.isnan(own)).any():
            blanks[each.name] = blank
    model = Model(
        tuple(declared.get(s.name, s) if isinstance(s, Input) else s for s in model.statements)
    )

    def with_blanks(column: Column) -> Column:
        behind = model.inputs_behind([column.variable]) if blanks else ()
        found = [blanks[name] for name in behind if name in blanks]
        return replace(column, blank=np.any(found, axis=0)) if found else column

    columns = [
        *input_columns(declared.values(), values, thresholds),
        *tests,
        *term_columns(model, terms, training.frame, stand_ins=True),
    ]
    return model, list(map(with_blanks, columns))


def _barred(
    trends: Sequence[Trend], target: ClassRef, columns: Sequence[Column], model: Model
) -> NDArray[np.int64]:
    """(columns): the ramps that would break a trend, or single out the stand-in for blanks."""
    barred = np.array([BAND * _is_gappy(column) for column in columns], np.int64)
    wanted = directions_for(trends, target, columns, model)
    for k in np.flatnonzero(wanted).tolist():
        own = slope(columns[k], model)
        barred[k] |= RISING * (own != wanted[k]) + FALLING * (-own != wanted[k])
    return barred


def _is_gappy(column: Column) -> bool:
    return column.blank is not None and bool(column.blank.mean() >= _GAPPY)


def _laid_out(rules: Sequence[Rule], training: TrainingSet) -> Iterator[Statement]:
    """Each class's rules under its base rate, which their precision is to be read against."""
    shares = training.members @ training.counts / training.counts.sum()
    for (target,), group in groupby(rules, lambda rule: rule.conclusions):
        share = percent(shares[training.targets.index(target)])
        first, *rest = group
        yield spaced(first, f"# {spell(target.name)} is {share} of all rows.")
        yield from rest


def _levels(model: Model, output: Output) -> dict[int, float]:
    """The classes and levels of the expert's `decide` line, in its order."""
    levels = model.levels(output.name) if output.name in model.decisions else ()
    classes = output.classes
    return {classes.index(name): level for name, level in levels if name in classes}


def _objective(
    model: Model, training: TrainingSet, sample: Sample, precedence: list[tuple[int, float]]
) -> Objective:
    given, fallback = _given_degrees(model, training)
    if fallback is not None:
        fallback = replace(fallback, rivals=fallback.rivals[sample.rows])
    given_singles = given.take(sample.rows, axis=1).astype(np.float32)
    weights = sample.weights.astype(np.float32)
    return Objective(
        sample.members, weights, training.output.any_of, given_singles, fallback, precedence
    )


def _given_degrees(model: Model, training: TrainingSet) -> tuple[Floats, Fallback | None]:
    """(classes, rows): what the expert's rules give each class. Their `otherwise` is kept apart."""
    degrees, fallback = np.zeros(training.members.shape), None
    if not model.rules:
        return degrees, None
    positions: dict[ClassRef, int] = {target: k for k, target in enumerate(training.targets)}
    for rule, fired in zip(model.rules, firing(model, training.frame, stand_ins=True), strict=True):
        for position in (positions[target] for target in rule.conclusions if target in positions):
            if isinstance(rule.condition, Otherwise) and not training.output.any_of:
                fallback = Fallback(position, rule.weight, (1 - fired).astype(np.float32))
            else:
                degrees[position] = np.maximum(degrees[position], rule.weight * fired)
    return degrees, fallback
