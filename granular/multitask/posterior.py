"""The neighbourhood likelihood of the labels, and the parameters that maximise the posterior.

Parameters have the shape (tasks, outputs, features): one output for two classes, which is
logistic regression, and otherwise one for each class.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from granular.arrays import Floats, Indices, Mask, Sparse
from granular.multitask.points import task_spans
from granular.multitask.prior import Independent, SoftDirichlet

TINY = 1e-300  # keeps the logarithm of a probability finite
# The optimiser's tolerances: for answers, for starts and comparisons, and for held-out scores.
FINE, ROUGH, COARSE = 1e-10, 1e-6, 1e-4


@dataclass(frozen=True)
class WalkedLabels:
    """The labelled rows, sorted by task, and the points that their walks reach (the support)."""

    classes: Indices  # (labels,)
    task: Indices  # (labels,), counting only tasks that have labels
    neighbourhoods: Sparse  # (labels, support)
    support_spans: list[slice]  # each task's part of the support
    n_classes: int
    starts: Indices  # (labels,): each label's own point in the support
    offset: Floats | None = None  # (outputs, support): log-odds that are given, not fitted

    @property
    def outputs(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    def only(self, kept: Mask) -> WalkedLabels:
        """Some of the labels, over the same support."""
        names = "classes", "task", "neighbourhoods", "starts"
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

    def pooled(self, intercepts: Floats | None = None) -> WalkedLabels:
        """As if they were all one task's, but for any (outputs, tasks) `intercepts`."""
        sizes = [span.stop - span.start for span in self.support_spans]
        offset = None if intercepts is None else intercepts.repeat(sizes, axis=1)
        return replace(self, task=0 * self.task, support_spans=[slice(None)], offset=offset)

    @cached_property
    def spans(self) -> list[slice]:
        return task_spans(self.task, len(self.support_spans))

    @cached_property
    def mixing(self) -> tuple[Sparse, Sparse]:
        """The matrix that takes flattened (classes, support) probabilities to each label's
        likelihood, and its transpose."""
        rows = self.neighbourhoods
        count, support = rows.shape
        columns = rows.indices + support * np.repeat(self.classes, np.diff(rows.indptr))
        shape = count, support * self.n_classes
        matrix = sparse.csr_array((rows.data, columns, rows.indptr), shape=shape)
        return matrix, matrix.T


def class_probabilities(scores: Floats) -> Floats:
    """The base classifier: (outputs, ...) -> (classes, ...)."""
    if len(scores) == 1:
        odds = np.exp(np.clip(scores[0], -600, 600))
        against = 1 / (1 + odds)
        return np.stack([against, odds * against])
    probabilities: Floats = np.exp(scores - scores.max(axis=0))
    probabilities /= probabilities.sum(axis=0)
    return probabilities


def likelihoods(theta: Floats, features: Floats, labels: WalkedLabels) -> Floats:
    """Each label's probability given its neighbourhood. `features` is (support, features)."""
    chances: Floats = labels.mixing[0] @ on_support(theta, features, labels).ravel()
    return chances + TINY


def log_likelihood(theta: Floats, features: Floats, labels: WalkedLabels) -> tuple[float, Floats]:
    """Σ log Σ b_ij p(y_i | x_j), and its gradient."""
    probabilities = on_support(theta, features, labels)
    mixing, transposed = labels.mixing
    chances = mixing @ probabilities.ravel() + TINY
    # How much of each class's labels each point answers for: the E step of EM.
    credit = probabilities * (transposed @ (1 / chances)).reshape(probabilities.shape)
    residuals = (credit - probabilities * credit.sum(axis=0))[-theta.shape[1] :]
    gradient = np.array([residuals[:, span] @ features[span] for span in labels.support_spans])
    return float(np.log(chances).sum()), gradient


def maximise(
    features: Floats,
    labels: WalkedLabels,
    prior: Independent | SoftDirichlet,
    start: Floats | None = None,
    tolerance: float = FINE,
) -> Floats:
    """The MAP estimate, by L-BFGS."""
    shape = len(labels.support_spans), labels.outputs, features.shape[1]
    # Searching in units of each parameter's rough posterior spread takes far fewer steps.
    mass = labels.neighbourhoods.sum(axis=0)
    squares = np.array([mass[span] @ features[span] ** 2 for span in labels.support_spans])
    stiffness = 1 / prior.eta**2 if isinstance(prior, SoftDirichlet) else 1
    unit = 1 / np.sqrt(stiffness + 0.2 / labels.n_classes * squares[:, None, :])

    def loss(position: Floats) -> tuple[float, Floats]:
        theta = position.reshape(shape) * unit
        fit, fit_gradient = log_likelihood(theta, features, labels)
        belief, belief_gradient = prior.log_density(theta)
        return offset - fit - belief, (-(fit_gradient + belief_gradient) * unit).ravel()

    start = np.zeros(shape) if start is None else start
    offset = prior.log_density(np.zeros(shape))[0]  # a constant would loosen the stopping rule
    options = {"ftol": tolerance, "gtol": 1e-7, "maxiter": 2_000}
    found = minimize(loss, (start / unit).ravel(), jac=True, method="L-BFGS-B", options=options)
    theta: Floats = found.x.reshape(shape) * unit
    return theta


def fit_alone(features: Floats, labels: WalkedLabels, tolerance: float) -> tuple[Floats, Floats]:
    """The parameters of tasks that share nothing, and each task's log evidence."""
    theta = maximise(features, labels, Independent(), tolerance=tolerance)
    return theta, log_evidence(theta, features, labels)


def log_evidence(theta: Floats, features: Floats, labels: WalkedLabels) -> Floats:
    """Each task's marginal likelihood under N(0, I), by Laplace's method at the MAP `theta`.

    The curvature is the Fisher information, one output at a time.
    """
    fit = np.log(likelihoods(theta, features, labels))
    evidence: Floats = np.bincount(labels.task, fit, len(theta)) - (theta**2).sum(axis=(1, 2)) / 2
    for chance in on_support(theta, features, labels)[-theta.shape[1] :]:
        mixed = labels.neighbourhoods @ chance
        slopes = labels.neighbourhoods @ (features * (chance * (1 - chance))[:, None])
        slopes /= np.sqrt(np.abs(mixed * (1 - mixed)) + 1e-12)[:, None]
        for task, span in enumerate(labels.spans):
            own = slopes[span]
            gram = own @ own.T if len(own) < own.shape[1] else own.T @ own
            evidence[task] -= np.linalg.slogdet(gram + np.eye(len(gram)))[1] / 2
    return evidence


def on_support(theta: Floats, features: Floats, labels: WalkedLabels) -> Floats:
    """(classes, support): the base classifiers' probabilities."""
    scores = [own @ features[span].T for own, span in zip(theta, labels.support_spans, strict=True)]
    joined = np.concatenate(scores, axis=1)
    return class_probabilities(joined if labels.offset is None else joined + labels.offset)
