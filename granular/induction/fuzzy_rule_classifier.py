"""The compact learner as a scikit-learn classifier."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any

from pandas.api.types import is_list_like
from sklearn.utils import check_random_state

from granular.data.features import as_data_errors
from granular.data.labels import Labels
from granular.errors import GranularError
from granular.induction.base import require_count
from granular.induction.compact import expert
from granular.induction.compact.combining import WAYS, better, required
from granular.induction.compact.directions import names_classes, trends
from granular.induction.compact.settings import Settings
from granular.induction.compact.terms import NAMES
from granular.induction.compact.tidying import without_unused, wrapped
from granular.induction.estimator import Progress, RuleLearner
from granular.induction.hierarchical.granules import declare_granules
from granular.induction.minmax.minmax_learner import learn as learn_max
from granular.induction.points.points_learner import learn as learn_points
from granular.induction.recall import Learn
from granular.induction.training import TrainingSet
from granular.induction.whole_points.score_learner import learn as learn_whole_points
from granular.language.provenance import without_provenance
from granular.model.model import Model
from granular.model.names import NameIndex, cell_text
from granular.model.statements import Statement
from granular.rulebase import RuleBase
from granular.tables.headings import find_column
from granular.threads import thread_count


class FuzzyRuleClassifier(RuleLearner):
    """A short list of rules with soft thresholds, such as `age > 45 ± 5`.

    combine: "points" for rules whose points add up to log-odds, "max" for rules of which the
        strongest counts, or "auto" for the second where they predict as well as the first.
    whole_points: for two classes, a score of crisp conditions worth 1 to 5 points each, and the
        risk at each total. It has `max_rules` conditions at most, by default 10.
    max_rules: the most rules to learn, over all classes. The `always` line is not one.
    max_conditions: a set counts one for each category. By default the search stops at 12,
        or for points at 3.
    penalty: what length costs. Above 1 gives shorter rules, below 1 longer ones.
    min_coverage: the fewest rows that a rule may cover, or below 1 their share. By default 10,
        or a twentieth of a smaller table.
    monotonic_cst: 1 for each column with which the second of two classes may only rise, and -1
        fall, as in scikit-learn. Name any class as in `{"decline": {"debt": 1}}`.
    informative_blanks: the columns that may have `is missing` rules, or True for all.
    terms: use only this many learned words for each number, such as low, medium and high.
    vocabulary: use only this rule base's inputs, terms and granules. Its rules are left out.
    start: keep this rule base as it is, and add rules for what it misses.
    random_state: the seed of the search. The default gives the same rules every time.

    See `RuleLearner` for the other parameters. After `fit`, `combine_` is "max" or "points", and
    `combine_reason_` says why.

    >>> model = FuzzyRuleClassifier().fit([[x] for x in range(100)], [x > 30 for x in range(100)])
    >>> model.predict([[30], [31]]).tolist(), len(model.rulebase_.model.rules)
    ([False, True], 2)
    """

    def __init__(
        self,
        *,
        combine: str = "auto",
        whole_points: bool = False,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        penalty: float = 1.0,
        min_coverage: float | None = None,
        monotonic_cst: Any = None,
        informative_blanks: Collection[str] | bool | None = None,
        terms: int | None = None,
        vocabulary: RuleBase | None = None,
        start: RuleBase | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        recall: Mapping[Any, float] | None = None,
        missing: Mapping[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.combine = combine
        self.whole_points = whole_points
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.penalty = penalty
        self.min_coverage = min_coverage
        self.monotonic_cst = monotonic_cst
        self.informative_blanks = informative_blanks
        self.terms = terms
        self.vocabulary = vocabulary
        self.start = start
        self.class_weight = class_weight
        self.recall = recall
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _conformed(self, labels: Labels) -> Labels:
        return expert.conformed(labels, self.start, self.vocabulary)

    def _blank_is_a_value(self, training: TrainingSet) -> Collection[str]:
        return _informative(self.informative_blanks, training) if self.combine_ == "max" else ()

    def _tidied(self, model: Model) -> Model:
        experts = [each.model for each in (self.start, self.vocabulary) if each is not None]
        if hasattr(self, "feature_names_in_"):  # arrays go by position, so they need every input
            model = without_unused(model, [name for each in experts for name in each.inputs])
        return wrapped(model, self.start.model.statements if self.start else ())

    def _written(self, model: Model) -> RuleBase:
        if self.start is None and self.vocabulary is None:
            return super()._written(model)
        # Reading the text back checks that the expert's statements and ours fit together.
        if self.start is not None and self.start.model.footer:
            model = expert.with_footer(model, self.start.model)
        return RuleBase.from_statements(without_provenance(model).statements, model.footer)

    def _learner(self, training: TrainingSet, labels: Labels, progress: Progress) -> Learn:
        settings = self._settings(training, labels)
        if self.whole_points:
            self.combine_, self.combine_reason_ = "points", "whole points were asked for"
            return lambda rows, progress: learn_whole_points(rows, settings, progress)
        learned: dict[str, Sequence[Statement]] = {}
        choice = required(self.combine, self.start, training.output)
        if choice is None:
            learned = {
                "points": learn_points(training, settings, lambda done: progress(done / 3)),
                "max": learn_max(training, settings, lambda done: progress((1 + 2 * done) / 3)),
            }
            choice = better(learned["max"], learned["points"], training)
        self.combine_, self.combine_reason_ = choice

        def learn(rows: TrainingSet, progress: Progress) -> Sequence[Statement]:
            if rows is training and choice.way in learned:
                return learned[choice.way]
            return (learn_points if choice.way == "points" else learn_max)(rows, settings, progress)

        return learn

    def _settings(self, training: TrainingSet, labels: Labels) -> Settings:
        with as_data_errors():
            seed = check_random_state(self.random_state).randint(2**31)
        granules, absent = (
            declare_granules(self._granules, training.output) if self._granules else ((), ())
        )
        return Settings(
            self.max_rules,
            self.max_conditions,
            float(self.penalty),
            self.terms,
            self.vocabulary,
            self.start,
            seed,
            self.min_coverage,
            trends(self.monotonic_cst, training, labels.names),
            _informative(self.informative_blanks, training),
            tuple(granules),
            tuple(absent),
            thread_count(self.n_jobs),
        )

    def _options_naming_classes(self) -> list[str]:
        options = super()._options_naming_classes()
        return [*options, "monotonic_cst"] if names_classes(self.monotonic_cst) else options

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not (isinstance(self.combine, str) and self.combine in WAYS):
            raise GranularError(f"combine must be 'auto', 'max' or 'points', not {self.combine!r}")
        in_words = self.terms or self.vocabulary or self.start or self._granules
        if self.whole_points and (self.combine == "max" or in_words):
            raise GranularError(
                "whole points go with neither min/max rules, terms, a vocabulary, starting rules "
                "nor granules"
            )
        least = self.min_coverage
        if least is not None and not (isinstance(least, Real) and 0 <= least < math.inf):
            raise GranularError(f"min_coverage must be a number of rows or a share, not {least!r}")
        require_count("max_rules", self.max_rules, optional=True)
        require_count("terms", self.terms, optional=True)
        if not (isinstance(self.penalty, Real) and 0 < self.penalty < math.inf):
            raise GranularError(f"penalty must be a number above 0, not {self.penalty!r}")
        if self.terms is not None and self.terms not in NAMES:
            raise GranularError(f"terms must be {min(NAMES)} to {max(NAMES)}, not {self.terms!r}")
        for name, given in (("vocabulary", self.vocabulary), ("start", self.start)):
            if not isinstance(given, RuleBase | None):
                raise GranularError(f"{name} must be a RuleBase; use granular.load, not {given!r}")
        if self.start is not None and (function := self.start.model.operators["and"]) != "min":
            raise GranularError(
                f"start has `operator and = {function}`, but learned rules need min"
            )


def _informative(given: Collection[str] | bool | None, training: TrainingSet) -> frozenset[str]:
    """The columns whose blanks may be evidence."""
    columns = [declared.name for declared in training.inputs]
    if given is None or isinstance(given, bool):
        return frozenset(columns if given else ())
    index, names = NameIndex(columns), given if is_list_like(given) else [given]
    return frozenset(find_column(index, cell_text(name), "informative_blanks") for name in names)
