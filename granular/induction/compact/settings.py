"""What `FuzzyRuleClassifier` asks of either of its searches, and the language that they share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from granular.arrays import Floats
from granular.data.features import encode
from granular.induction.compact import expert
from granular.induction.compact.terms import learn_terms
from granular.induction.training import TrainingSet
from granular.model.model import Model
from granular.model.names import NameIndex
from granular.model.statements import Granule, Input, NumericInput, Term, Trend
from granular.rulebase import RuleBase

_HANDFUL = 10  # rows
_SMALL_TABLE_SHARE = 0.05  # a table of under 200 rows cannot spare a handful for every rule


@dataclass(frozen=True)
class Settings:
    """The classifier's own parameters, checked. Inputs are named as the table's columns are."""

    max_rules: int | None
    max_conditions: int | None
    penalty: float
    terms: int | None
    vocabulary: RuleBase | None
    start: RuleBase | None
    seed: int
    min_coverage: float | None = None  # rows, or below 1 a share of them
    trends: tuple[Trend, ...] = ()
    informative_blanks: frozenset[str] = frozenset()
    granules: tuple[Granule, ...] = ()  # beside those of `start` and `vocabulary`
    absent: tuple[str, ...] = ()  # classes that they list and no row has
    threads: int = 1  # which change nothing that is learned

    def least_rows(self, rows: float) -> float:
        """How many of so many rows a rule must cover."""
        if self.min_coverage is None:
            return min(_HANDFUL, _SMALL_TABLE_SHARE * rows)
        return self.min_coverage * rows if self.min_coverage < 1 else self.min_coverage


class Language(NamedTuple):
    """The file up to the learned rules, and what those may test."""

    model: Model
    inputs: tuple[Input, ...]  # that the table has
    values: Floats  # (inputs, rows)
    terms: list[Term]
    thresholds: bool  # whether numbers may be compared, and not only described by terms


def language(training: TrainingSet, settings: Settings) -> Language:
    model = expert.opening(training, settings.start, settings.vocabulary)
    table = NameIndex(training.table.columns)
    present = {name: each for name, each in model.inputs.items() if table.find(name) is not None}
    inputs = tuple(present.values())
    values = training.values if inputs == training.inputs else encode(training.frame, inputs)
    if settings.terms is not None:
        learned = [
            term
            for declared, own in zip(inputs, values, strict=True)
            if isinstance(declared, NumericInput) and not model.terms[declared.name]
            for term in learn_terms(declared.name, own, training.weights, settings.terms)
        ]
        model = Model(tuple(expert.with_terms(model.statements, learned)))
    terms = [
        term
        for term in model.all(Term)
        if (term.variable in model.inputs or term.variable in model.lets)
        and present.keys() >= set(model.inputs_behind([term.variable]))
    ]
    in_words = settings.terms is not None or (settings.vocabulary is not None and bool(terms))
    return Language(model, inputs, values, terms, not in_words)
