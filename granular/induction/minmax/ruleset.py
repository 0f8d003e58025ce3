"""The rules found so far, which every stage of the search reads and changes one class at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from granular.arrays import Floats
from granular.induction.compact.ramps import Scale
from granular.induction.compact.sample import Sample, least_error
from granular.induction.minmax.budget import Budget
from granular.induction.minmax.drafts import Draft, Task, highest
from granular.induction.minmax.evidence import Support
from granular.induction.minmax.kernels import STEPS, Candidates, Stakes
from granular.induction.minmax.objective import Objective


@dataclass(eq=False)
class RuleSet:
    sample: Sample
    space: Candidates
    scales: Sequence[Scale | None]  # for each column that holds numbers
    noise_costs: Floats  # (columns)
    objective: Objective
    budget: Budget
    barred: NDArray[np.int64]  # (classes, columns), as in `Candidates`
    supports: Sequence[Support]  # for each class
    threads: int = 1

    def __post_init__(self) -> None:
        self.weights = self.objective.weights
        self.drafts: list[list[Draft]] = [[] for _ in self.objective.members]

    def count(self) -> int:
        return sum(map(len, self.drafts))

    def task(self, target: int) -> Task:
        """It holds until the rules of another class change."""
        objective, budget = self.objective, self.budget
        return Task(
            self.space._replace(
                reading_cost=float(budget.reading_costs[target]), barred=self.barred[target]
            ),
            Stakes(objective.worth(target), objective.given[target], self.weights),
            objective.members[target],
            float(budget.prices[target]),
            budget.max_conditions,
            max(1, math.ceil(round(budget.levels.get(target, 0) * STEPS, 9))),
            self.supports[target],
        )

    def keep(self, target: int, drafts: list[Draft]) -> None:
        self.drafts[target] = drafts
        self.objective.update(target, highest(self.objective.given[target], drafts))

    def charge_for_noise(self) -> None:
        """Raise costs by the errors that more rules could still chase, in present rules too."""
        error = np.average(self.objective.errors(), weights=self.sample.real_weights)
        extra = max(0.0, error - least_error(self.sample)) * self.noise_costs
        self.space = self.space._replace(test_costs=self.space.test_costs + extra)
        for drafts in self.drafts:
            for clauses, _, _ in drafts:
                clauses["cost"] += extra[clauses["column"]] * clauses["length"]
