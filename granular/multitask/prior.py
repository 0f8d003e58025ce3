"""The soft Dirichlet process: each task lies near the origin or near an earlier task."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from granular.engine.blocks import Floats


@dataclass(frozen=True)
class Independent:
    """No sharing: N(centre, I) for every task."""

    centre: Floats | float = 0.0

    def log_density(self, theta: Floats) -> tuple[float, Floats]:
        return -float(((theta - self.centre) ** 2).sum()) / 2, self.centre - theta


@dataclass(frozen=True)
class SoftDirichlet:
    """p(θm | earlier tasks) ∝ alpha N(θm; 0, I) + Σ N(θm; θl, eta² I)."""

    alpha: float
    eta: float
    backward: bool = False  # take the tasks from last to first

    def log_density(self, theta: Floats) -> tuple[float, Floats]:
        """Up to a constant, with its gradient. `theta` has a task on each row."""
        flat = theta.reshape(len(theta), -1)
        log_density, base, earlier = self._mixture(flat)
        pull = (earlier + earlier.T) / self.eta**2  # the transpose: later tasks pull too
        gradient = pull @ flat - (base + pull.sum(axis=1))[:, None] * flat
        return log_density, gradient.reshape(theta.shape)

    def sharing(self, theta: Floats) -> Floats:
        """(tasks, tasks), symmetric: the chance that the later task was drawn near the earlier."""
        earlier = self._mixture(theta.reshape(len(theta), -1))[2]
        return earlier + earlier.T

    def _mixture(self, flat: Floats) -> tuple[float, Floats, Floats]:
        """The log density, and each task's share from the base and from each earlier task."""
        tasks, size = flat.shape
        terms = -squared_distances(flat, flat) / (2 * self.eta**2) - size * np.log(self.eta)
        earlier = np.tri(tasks, dtype=bool)
        terms[~(earlier.T if self.backward else earlier)] = -np.inf
        np.fill_diagonal(terms, np.log(self.alpha) - (flat**2).sum(axis=1) / 2)
        largest = terms.max(axis=1, keepdims=True)
        shares = np.exp(terms - largest)
        totals = shares.sum(axis=1, keepdims=True)
        shares /= totals
        base = shares.diagonal().copy()
        np.fill_diagonal(shares, 0)
        return float((largest + np.log(totals)).sum()), base, shares


def squared_distances(first: Floats, second: Floats) -> Floats:
    """Between each row of one and each row of the other."""
    squares: Floats = first @ (-2 * second.T)
    squares += (first**2).sum(axis=1)[:, None]
    squares += (second**2).sum(axis=1)
    return np.maximum(squares, 0, out=squares)
