"""Counts over a table, a chunk at a time, of what rules read in it and make of it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from granular.arrays import Floats, Mask
from granular.engine import blockwise
from granular.engine.blocks import EncodedRows
from granular.engine.choosing import OK, STATUSES
from granular.engine.input_columns import Columns, as_frame, factorized
from granular.engine.row_reader import Leniency, locate_inputs
from granular.errors import DataError
from granular.language.phrases import condition_text
from granular.metrics.coverage import coverage, is_constant
from granular.metrics.population_stability import bin_edges
from granular.model.model import Model
from granular.model.names import cell_text
from granular.model.statements import CategoricalInput, Input
from granular.model.values import reader_for
from granular.rulebase import RuleBase
from granular.tables.read_options import ReadOptions
from granular.tables.reading import DeclaredColumns, declared_types
from granular.tables.sources import open_table

type Chunks = Callable[[], Iterator[pd.DataFrame]]  # each call starts again at the top

_SAMPLE = 20_000  # rows that place the bins; each then holds a tenth to within half a point
_MOST_INVALID = 100  # different values to keep count of, for one input


@contextmanager
def open_chunks(
    model: Model, data: Any, name: str, skipped: list[str], options: ReadOptions
) -> Iterator[Chunks]:
    """A file's or a frame's rows. What a file has besides rows is added to `skipped`."""

    def require(columns: Iterable[object], has_rows: bool, name: str) -> None:
        try:
            locate_inputs(model, columns)
        except DataError as error:
            raise DataError(f"{name}: {error}") from None
        if not has_rows:
            raise DataError(f"{name} has no rows")

    if not isinstance(data, str | PathLike):
        frame = as_frame(model, data)
        require(frame.columns, bool(len(frame)), name)
        yield lambda: iter([frame])
        return
    types = declared_types(model)
    with open_table(data, [*types["numbers"], *types["categories"]], options) as table:
        require(table.names, bool(len(table.head)), table.name)
        declared = DeclaredColumns(table, **types, decimal=options.get("decimal"))
        yield lambda: (declared.frame(chunk) for chunk in table.chunks() if len(chunk))
        skipped += (f"{note} in {table.name}" for note in table.notes)


@dataclass
class Profile:
    bins: list[NDArray[np.intp]]  # for each variable; the last two are blank and invalid
    sums: Floats  # of each variable's known values
    rows: int = 0
    events: Counter[tuple[str, str]] = field(default_factory=Counter)  # rows, by kind and name
    invalid: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def mean(self, position: int) -> float:
        known = self.bins[position][:-2].sum()
        return float(self.sums[position] / known) if known else np.nan


class Profiler:
    """Takes its bins from a sample of the reference table, wherever in it the rows lie."""

    def __init__(self, rules: RuleBase, reference: Iterable[pd.DataFrame]) -> None:
        self.model, self._evaluator = rules.model, rules.evaluator
        results = [("degree", name) for name in self.model.results.values()]
        results += (("score", name) for name in self.model.scores)
        self._results = [k for k in range(len(results)) if k not in self._complements()]
        inputs = [("input", name) for name in self.model.used_inputs]
        self.variables = inputs + [results[k] for k in self._results]
        sample = self._sample(reference)
        values = np.vstack([sample, self._decide(sample)[0]])
        self._edges = [
            np.arange(1.0, len(declared.categories))
            if kind == "input" and isinstance(declared := self.model.inputs[name], CategoricalInput)
            else bin_edges(own)
            for (kind, name), own in zip(self.variables, values, strict=True)
        ]

    def _complements(self) -> set[int]:
        """Of two probabilities that add up to 1, the one with fewer rules tells nothing more."""
        model, targets = self.model, list(self.model.results)
        pairs = (model.classes(o) for o in model.points_outputs if not model.outputs[o].any_of)
        lesser = (min(pair, key=lambda t: len(model.awards[t])) for pair in pairs if len(pair) == 2)
        return set(map(targets.index, lesser))

    def _read(self, frame: pd.DataFrame) -> Floats:
        return Columns(self.model, frame, Leniency("missing")).block(0, len(frame))[0]

    def _decide(self, inputs: Floats) -> tuple[Floats, list[blockwise.Choices]]:
        results, choices = blockwise.decide(self._evaluator, EncodedRows(inputs), False, None)
        return results[self._results], choices

    def _sample(self, frames: Iterable[pd.DataFrame]) -> Floats:
        """Reservoir sampling: the rows that draw the lowest numbers."""
        generator = np.random.default_rng(0)
        kept, draws = np.empty((len(self.model.used_inputs), 0)), np.empty(0)
        for frame in frames:
            own = generator.random(len(frame))
            entering = own < (draws.max() if len(draws) == _SAMPLE else 1)
            kept, draws = (
                np.hstack([kept, self._read(frame[entering])]),
                np.r_[draws, own[entering]],
            )
            lowest = draws.argsort()[:_SAMPLE]
            kept, draws = kept[:, lowest], draws[lowest]
        return kept

    def count(self, frames: Iterable[pd.DataFrame]) -> Profile:
        bins = [np.zeros(len(edges) + 3, np.intp) for edges in self._edges]
        profile = Profile(bins, np.zeros(len(bins)))
        for frame in frames:
            inputs = self._read(frame)
            results, choices = self._decide(inputs)
            profile.rows += len(frame)
            for position, values in enumerate([*inputs, *results]):
                known = values[~np.isnan(values)]
                own = bins[position]
                own[:-2] += _histogram(known, self._edges[position])
                own[-2] += len(values) - len(known)
                profile.sums[position] += known.sum()
            self._count_invalid(profile, frame, inputs)
            for kind, name, rows in self._events(inputs, choices):
                profile.events[kind, name] += rows
        return profile

    def _count_invalid(self, profile: Profile, frame: pd.DataFrame, inputs: Floats) -> None:
        """The engine read them as blanks, so move them to a bin of their own."""
        columns = zip(
            self.model.used_inputs.values(), locate_inputs(self.model, frame.columns), strict=True
        )
        for position, (declared, column) in enumerate(columns):
            seen = profile.invalid[declared.name]
            for text, rows in _invalid(declared, frame.iloc[:, column], np.isnan(inputs[position])):
                profile.bins[position][-2:] += (-rows, rows)
                if text in seen or len(seen) < _MOST_INVALID:
                    seen[text] += rows

    def _events(
        self, inputs: Floats, choices: list[blockwise.Choices]
    ) -> Iterator[tuple[str, str, int]]:
        model = self.model
        for chooser, own in zip(self._evaluator.choosers, choices, strict=True):
            prefix = f"{chooser.output}: " if len(choices) > 1 else ""
            for name, rows in zip(chooser.classes, own.chosen, strict=True):
                yield "answer", prefix + name, int(rows.sum())
            for code, status in enumerate(STATUSES):
                if code != OK:
                    yield "status", prefix + status, int((own.status == code).sum())
        rows = EncodedRows(inputs)
        covered = coverage(self._evaluator.circuit, rows, {}, None).covered.tolist()
        for rule, size in zip(model.rules, covered, strict=True):
            if not is_constant(rule):
                yield "rule", f"{rule.name}: {condition_text(rule.condition)}", int(size)


def _invalid(declared: Input, cells: pd.Series[Any], unknown: Mask) -> Iterator[tuple[str, int]]:
    """Each value that the input does not allow, with its rows."""
    codes, distinct = factorized(cells[unknown])
    reader, sizes = reader_for(declared), np.bincount(codes[codes >= 0], minlength=len(distinct))
    for cell, rows in zip(distinct, sizes.tolist(), strict=True):
        if rows and not reader.allows(cell):
            yield cell_text(cell)[:40], rows


def _histogram(values: Floats, edges: Floats) -> NDArray[np.intp]:
    """A value at an edge is in the bin above it. Sorting is quicker than a search for each."""
    return np.diff(np.sort(values).searchsorted(edges), prepend=0, append=len(values))
