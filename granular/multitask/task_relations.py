"""What a fitted model can say about how its labelled tasks relate."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from granular.arrays import Floats, Indices
from granular.multitask.base_rates import task_intercepts
from granular.multitask.posterior import ROUGH, maximise, on_support
from granular.multitask.prior import Independent
from granular.multitask.task_communities import stable_communities
from granular.threads import one_blas_thread

if TYPE_CHECKING:
    from granular.multitask.fitted import Fitted

RESAMPLES = 20  # each refits every task; enough to tell a granule's stability to about 0.1
PROFILE_ROWS, MOST_PROFILED = 150, 60_000  # for one task, and for all of them together


class Relations(NamedTuple):
    weights: Floats  # (tasks, weights)
    profiles: Floats  # (tasks, answers)
    communities: list[tuple[Indices, float]]  # the tasks of each granule, and its stability


def task_relations(fitted: Fitted) -> Relations:
    weights, errors = own_weights(fitted, RESAMPLES)
    profiles = _profiles(fitted)
    return Relations(weights, profiles, stable_communities(weights, errors, profiles))


def _profiles(fitted: Fitted) -> Floats:
    """The log-odds that each task would give to the same rows, less their mean."""
    tasks, points = fitted.labelled_tasks, fitted.points
    rows = points.values[points.sample(min(PROFILE_ROWS, MOST_PROFILED // len(tasks)))]
    chances = fitted.probabilities(np.tile(rows, (len(tasks), 1)), tasks.repeat(len(rows)))
    logs = np.log(chances.clip(1e-9)).reshape(len(tasks), len(rows), -1)
    for axis in (1, 2):
        logs -= logs.mean(axis=axis, keepdims=True)
    return np.asarray(logs.reshape(len(tasks), -1))


@one_blas_thread
def own_weights(fitted: Fitted, resamples: int) -> tuple[Floats, Floats]:
    """Each task's slopes from its own labels, and samples of their error.

    The shapes are (tasks, weights) and (resamples, tasks, weights). The shared fit would be no
    fair witness: its prior makes tasks look alike whether or not they are. The errors come from
    drawing the labels again from the model, which unlike resampling rows also works for a task
    with a single label. Features are centred in each task and the intercept is left out, so that
    a different base rate is no difference here.
    """
    labels = fitted.labels
    support = fitted.points.values[fitted.support], fitted.points.task[fitted.support]
    features = fitted.preset.common(*support)
    for span in labels.support_spans:
        features[span, 1:] -= features[span, 1:].mean(axis=0)
    tasks, nothing = len(labels.spans), np.zeros((labels.outputs, len(labels.task)))
    rates = task_intercepts(nothing, labels.classes, labels.task, tasks)[1]
    pooled = labels.pooled(rates)
    # Shrunk towards zero, a task would differ from its twin merely by having fewer labels.
    # The centre has a prior twice as wide, or it would lag behind the task with most labels.
    prior = Independent(centre=2 * maximise(2 * features, pooled, Independent(), tolerance=ROUGH))
    theta = maximise(features, labels, prior, tolerance=ROUGH)
    chances = labels.neighbourhoods @ _smooth_probabilities(fitted).T
    draws = np.random.default_rng(0).random((resamples, len(chances), 1))
    redrawn = (draws > chances.cumsum(axis=1)[:, :-1]).sum(axis=2)
    samples = (replace(labels, classes=classes) for classes in redrawn)
    refits = np.array([maximise(features, one, prior, theta, ROUGH) for one in samples])
    errors = refits - refits.mean(axis=0)
    return theta[..., 1:].reshape(tasks, -1), errors[..., 1:].reshape(resamples, tasks, -1)


def _smooth_probabilities(fitted: Fitted) -> Floats:
    """(classes, support), without the forest, which echoes the labels and so hides their noise."""
    labels, features = fitted.labels, fitted.features(fitted.preset)
    sizes = [span.stop - span.start for span in labels.support_spans]
    parts = [
        member.weight.repeat(sizes) * on_support(member.theta, features[member.basis], labels)
        for member in fitted.members
    ]
    return np.asarray(np.sum(parts, axis=0) / np.sum(parts, axis=(0, 1)))


def sharing_weights(fitted: Fitted) -> Floats:
    """(tasks, tasks), 0 to 1: the prior's link between two tasks, times how far both use it."""
    weights = np.zeros((len(fitted.labelled_tasks),) * 2)
    for member in fitted.members:
        if member.prior is not None:
            use = np.minimum.outer(member.weight, member.weight)
            weights += use * member.prior.sharing(member.theta)
    return weights


def reliance(fitted: Fitted) -> Floats:
    """(tasks,): the part of each task's answer that comes from learning tasks together."""
    return sum((member.weight for member in fitted.shared_members), fitted.ensemble.forest_weight)
