"""Fit a preset's classifiers, with all the labels and with some held out.

A task's own classifiers are weighted by their evidence, as are the pooled ones. How far to use
its own, the shared or the pooled ones, or the forest, is settled on held-out labels, because the
posterior alone nearly always prefers to share.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from scipy.special import softmax

from granular.arrays import Floats, Mask
from granular.multitask.base_rates import task_intercepts
from granular.multitask.bases import Basis
from granular.multitask.forest import Forest
from granular.multitask.posterior import (
    COARSE,
    FINE,
    ROUGH,
    WalkedLabels,
    maximise,
    on_support,
)
from granular.multitask.presets import Alone, Preset
from granular.multitask.prior import Independent, SoftDirichlet
from granular.multitask.stacking import HeldOutLabels, MemberKind, stack
from granular.threads import one_blas_thread

FOLDS = 5  # the usual number; each refits every classifier
ENOUGH_HELD_OUT = 5_000  # more labels than this would not change the weights
NEGLIGIBLE = 0.01  # a classifier with less weight in every task is not worth its time

type Features = dict[Basis, Floats]  # each basis's values on the labels' support


@dataclass(frozen=True)
class Member:
    basis: Basis
    prior: SoftDirichlet | None  # None if each task was fitted alone
    theta: Floats  # (tasks, outputs, features)
    weight: Floats  # (tasks,); over the members and the forest, a task's weights sum to 1


@dataclass(frozen=True)
class Ensemble:
    members: list[Member]
    forest: Forest | None
    forest_weight: Floats  # (tasks,)
    held_out: HeldOutLabels | None  # if the weights needed it


@one_blas_thread
def fit_ensemble(
    preset: Preset,
    features: Features,
    labels: WalkedLabels,
    forest: Forest | None,
    n_jobs: int | None,
) -> Ensemble:
    alone = _alone(preset.alone, features, labels, FINE)
    shared = _shared(preset, features, labels, FINE)
    if forest is None:
        return Ensemble([*alone.values()] or shared, None, np.zeros(len(labels.spans)), None)
    pooled = _pooled(preset, features, labels, FINE)
    likely = replace(preset, alone=[*alone], pooled=[*pooled])
    held = held_out(likely, features, labels, forest, n_jobs)
    weights = stack(held)
    kinds = {
        MemberKind.ALONE: [*alone.values()],
        MemberKind.SHARED: shared,
        MemberKind.POOLED: [*pooled.values()],
    }
    members = [
        replace(member, weight=member.weight * weights[kind])
        for kind, own in kinds.items()
        for member in own
    ]
    return Ensemble(members, forest, weights[MemberKind.FOREST], held)


@one_blas_thread
def held_out(
    preset: Preset,
    features: Features,
    labels: WalkedLabels,
    forest: Forest | None,
    n_jobs: int | None,
) -> HeldOutLabels:
    """Cross-validate each kind of classifier that the preset has, in stratified folds."""
    count = len(labels.task)
    fold = np.empty(count, np.intp)
    # By class first: with five labels a task, the other order gives each class its own folds.
    fold[np.lexsort((labels.task, labels.classes))] = np.arange(count) % FOLDS
    folds = min(FOLDS, count, -(-ENOUGH_HELD_OUT * FOLDS // count))
    by_fold = Parallel(n_jobs, prefer="threads")(
        delayed(_fold_answers)(preset, features, labels, forest, fold == k) for k in range(folds)
    )
    order = np.argsort(fold, kind="stable")[: (fold < folds).sum()]
    answers = {kind: np.hstack([found[kind] for found in by_fold]) for kind in by_fold[0]}
    tasks = len(labels.support_spans)
    return HeldOutLabels(answers, labels.classes[order], labels.task[order], fold[order], tasks)


def _fold_answers(
    preset: Preset, features: Features, labels: WalkedLabels, forest: Forest | None, held: Mask
) -> dict[MemberKind, Floats]:
    seen, task, starts = labels.only(~held), labels.task[held], labels.starts[held]

    def answer(member: Member) -> Floats:
        chances = on_support(member.theta, features[member.basis], labels)
        return member.weight[task] * chances[:, starts]

    kinds = {
        MemberKind.ALONE: [*_alone(preset.alone, features, seen, COARSE).values()],
        MemberKind.SHARED: _shared(preset, features, seen, COARSE),
        MemberKind.POOLED: [*_pooled(preset, features, seen, COARSE).values()],
    }
    answers = {kind: np.sum([*map(answer, own)], axis=0) for kind, own in kinds.items() if own}
    return answers if forest is None else answers | {MemberKind.FOREST: forest.held_out(held)}


def _alone(
    tried: Sequence[Alone], features: Features, labels: WalkedLabels, tolerance: float
) -> dict[Alone, Member]:
    """The tasks' own classifiers, without any that every task's evidence rules out."""
    if not tried:
        return {}
    fits = [one.fit(features[one.basis], labels, tolerance) for one in tried]
    thetas, evidence = zip(*fits, strict=True)
    weights = _by_evidence(evidence, [one.chance for one in tried])
    weights[weights.max(axis=1) < NEGLIGIBLE] = 0
    fitted = zip(tried, thetas, weights / weights.sum(axis=0), strict=True)
    return {
        one: Member(one.basis, None, theta, weight) for one, theta, weight in fitted if weight.any()
    }


def _shared(
    preset: Preset, features: Features, labels: WalkedLabels, tolerance: float
) -> list[Member]:
    if not preset.priors:
        return []
    common = features[preset.common]
    singles = maximise(common, labels, Independent(), tolerance=max(tolerance, ROUGH))
    even = np.full(len(singles), 1 / len(preset.priors))
    thetas = {prior: maximise(common, labels, prior, singles, tolerance) for prior in preset.priors}
    return [Member(preset.common, prior, theta, even) for prior, theta in thetas.items()]


def _pooled(
    preset: Preset, features: Features, labels: WalkedLabels, tolerance: float
) -> dict[Alone, Member]:
    """Tasks that differ only in their base rates. Only here can they select features jointly."""
    if not preset.pooled:
        return {}
    tasks = len(labels.support_spans)
    rates = _adjusted_rates(features[preset.common], labels)
    members = {}
    for one, fit in _alone(preset.pooled, features, labels.pooled(rates), tolerance).items():
        theta = fit.theta.repeat(tasks, 0)
        theta[:, :, 0] += rates.T / features[one.basis][0, 0]
        members[one] = Member(one.basis, preset.priors[0], theta, fit.weight.repeat(tasks))
    return members


def _adjusted_rates(features: Floats, labels: WalkedLabels) -> Floats:
    """(outputs, tasks): the log-odds that a linear classifier leaves to each task, by backfitting.

    The raw rates come first. Otherwise features that merely tell tasks apart would stand for them.
    """
    tasks = len(labels.support_spans)
    scores = np.zeros((labels.outputs, len(labels.task)))
    rates = task_intercepts(scores, labels.classes, labels.task, tasks)[1]
    (theta,) = maximise(features, labels.pooled(rates), Independent(), tolerance=COARSE)
    return task_intercepts(theta @ features[labels.starts].T, labels.classes, labels.task, tasks)[1]


def _by_evidence(log_evidences: Sequence[Floats], prior: list[float]) -> Floats:
    """(classifiers, tasks): the posterior, with a prior that favours what suits other tasks."""
    evidence = softmax(log_evidences, axis=0)
    weights: Floats = evidence
    for _ in range(30):
        weights = evidence * (weights.sum(axis=1, keepdims=True) - weights + np.c_[prior])
        weights /= weights.sum(axis=0)
    return weights
