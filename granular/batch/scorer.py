"""Classifies a table a chunk at a time, and counts the statuses. It can be sent to a worker."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from threading import Lock

import pandas as pd

from granular.engine.choosing import STATUSES
from granular.engine.probabilities import require_probabilities
from granular.engine.row_reader import Invalid
from granular.metrics.finest_granule import finest_granule
from granular.model.names import count
from granular.rulebase import RuleBase
from granular.tables.headings import names_beside

_counting = Lock()  # not a field, since a lock cannot be sent to a worker


@dataclass
class Scorer:
    rules: RuleBase
    guess: bool = False
    invalid: Invalid = "error"
    reasons: int = 0
    finest: float | None = None  # the degree that a class or granule must reach to be named
    n_jobs: int | None = None
    probabilities: bool = False
    counts: dict[str, Counter[str]] = field(init=False)  # by output
    rows: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        if self.probabilities:
            require_probabilities(self.rules.model)
        self.counts = {name: Counter() for name in self.rules.model.outputs}

    @property
    def is_lenient(self) -> bool:
        """Whether an invalid cell may pass without an error."""
        return self.guess or self.invalid == "missing"

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        results = self.rules.classify(
            frame, guess=self.guess, invalid=self.invalid, reasons=self.reasons, n_jobs=self.n_jobs
        )
        with _counting:
            self.rows += len(frame)
        for name, tally in self.counts.items():
            prefix = f"{name}." if len(self.counts) > 1 else ""
            statuses = results[f"{prefix}status"]
            if self.finest is not None:
                found = finest_granule(
                    self.rules,
                    frame,
                    self.finest,
                    output=name,
                    invalid=self.invalid,
                    n_jobs=self.n_jobs,
                )
                (heading,) = names_beside(list(results.columns), [f"{prefix}finest"])
                results.insert(list(results.columns).index(f"{prefix}status") + 1, heading, found)
            found_here = {str(status): n for status, n in statuses.value_counts().items()}
            with _counting:
                tally.update(found_here)
        if not self.probabilities:
            return results
        chances = self.rules.probabilities(
            frame, guess=self.guess, invalid=self.invalid, n_jobs=self.n_jobs
        )
        headings = names_beside(list(results.columns), [f"p({name})" for name in chances.columns])
        return pd.concat([results, chances.set_axis(headings, axis=1)], axis=1)

    def report(self) -> dict[str, object]:
        """The rows so far and their statuses, for JSON."""
        statuses = {name: {s: each[s] for s in STATUSES} for name, each in self.counts.items()}
        first = next(iter(statuses.values()), {})
        return {
            "rows": self.rows,
            "status": statuses if len(statuses) > 1 else first,
            "fingerprint": self.rules.fingerprint,
        }

    def summary(self) -> str:
        rows = count(self.rows, "row")
        parts = [
            (f"{name!r} " if len(self.counts) > 1 else "")
            + ", ".join(f"{each[status]:,} {status}" for status in STATUSES)
            for name, each in self.counts.items()
        ]
        statuses = f": {'; '.join(parts)}" if parts else ""
        summary = f"Classified {rows} with rules {self.rules.fingerprint}{statuses}."
        if self.guess and any(set(each) - {"ok"} for each in self.counts.values()):
            return f"{summary} Rows that are not ok were guessed."
        return summary
