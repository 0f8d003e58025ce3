"""What every rule learner does around its own search."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from granular.arrays import Floats
from granular.data.features import fit_frame
from granular.data.labels import Labels, read_labels
from granular.engine.circuit import Circuit
from granular.errors import DataError
from granular.induction.base import require_count
from granular.induction.guards import guarded
from granular.induction.predicting import RulePredictor
from granular.induction.recall import Learn, OperatingPoint, learn_for_recall
from granular.induction.training import TrainingSet, training_set, with_rules
from granular.language.coverage_comments import with_figures
from granular.language.reader import collector_paused
from granular.language.writer import with_line_numbers
from granular.metrics.coverage import coverage, is_constant, judged_by, rows_within
from granular.model.model import Model
from granular.model.statements import Rule, Statement
from granular.rulebase import RuleBase
from granular.threads import one_blas_thread, thread_count

if TYPE_CHECKING:
    from granular.induction.hierarchical.granules import Granules

type Progress = Callable[[float], None]  # takes the share of the work that is done


class RuleLearner(RulePredictor):
    """A subclass writes `_learn`, and takes these parameters beside its own.

    class_weight: "balanced", or a dict from class to weight.
    max_conditions: the most conditions in a rule, guards against blanks included.
    recall: a dict from class to the share of its rows to find, which adds a `decide` line.
    missing: a dict from column to the code, or list of codes, that means "not measured".
    n_jobs: threads, as in scikit-learn.
    """

    class_weight: str | Mapping[Any, float] | None
    max_conditions: int | None
    recall: Mapping[Any, float] | None
    missing: Mapping[str, Any] | None
    n_jobs: int | None
    start: RuleBase | None = None  # parameters only of learners that take an expert's rules
    vocabulary: RuleBase | None = None
    operating_points_: dict[str, OperatingPoint]
    _granules: Granules | None = None  # if the learner is fitted for a level of a hierarchy

    def _learn(self, training: TrainingSet, progress: Progress) -> Sequence[Statement]:
        """The whole rule file, most simply `training.file(rules)`.

        A rule that is not one of `start`'s gets the guards that it needs against blanks, and its
        coverage as a comment if it has no comment yet.
        """
        raise NotImplementedError

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None
    ) -> Self:
        """Learn `rulebase_`. `y` is a label for each row, or a 0/1 column for each label."""
        return self._fit(X, y, sample_weight, progress or ignore_progress)

    @one_blas_thread
    def _fit(
        self, X: Any, y: Any, sample_weight: Any, progress: Progress, emphasis: Floats | float = 1.0
    ) -> Self:
        self._check_parameters()
        self._refuse_recoding()
        frame = fit_frame(self, X, y, sample_weight)
        labels = self._conformed(read_labels(y, len(frame)))
        training = training_set(
            frame, labels, sample_weight, self.class_weight, self.missing, emphasis
        )
        start = self.start.model if self.start else Model(())
        if self.recall and (written := start.decisions.get(training.output.name)):
            raise DataError(
                f"a recall would replace the 'decide' on line {written.layout.line} of the "
                "starting rules; remove that line, or ask for no recall"
            )
        statements, self.operating_points_ = learn_for_recall(
            self._learner(training, labels, progress), training, self.recall or {}, progress
        )
        with collector_paused():
            model, valued = Model(tuple(statements)), self._blank_is_a_value(training)
            model = guarded(model, training, valued, self.max_conditions, start.rules)
            model = annotated(model, training, self.n_jobs, start.rules)
            # The other levels of a hierarchy may read any input.
            self.rulebase_ = self._written(self._tidied(model) if self._granules is None else model)
        self.classes_, self._class_names = labels.values, labels.names
        self._output, self._columns = training.output.name, list(frame.columns)
        return self

    def _learner(self, training: TrainingSet, labels: Labels, progress: Progress) -> Learn:
        """What learns from these rows, and in the same way from any part of them."""
        return self._learn

    def _blank_is_a_value(self, training: TrainingSet) -> Collection[str]:
        """The columns in which the rules were learned with a blank as a value of its own."""
        return [declared.name for declared in training.inputs]

    def _options_naming_classes(self) -> list[str]:
        outputs = self.vocabulary.model.outputs if isinstance(self.vocabulary, RuleBase) else {}
        naming = {
            "class_weight": isinstance(self.class_weight, Mapping),
            "recall": self.recall,
            "start": self.start,
            # Its output is left out unless it fits the labels, which words never do.
            "vocabulary": any(name.isdecimal() for o in outputs.values() for name in o.classes),
        }
        return [option for option, names_some in naming.items() if names_some]

    def _check_parameters(self) -> None:
        thread_count(self.n_jobs)  # refuses a bad value in our words, before joblib does
        require_count("max_conditions", self.max_conditions, optional=True)

    def _conformed(self, labels: Labels) -> Labels:
        """The labels as the file will name them."""
        return labels

    def _tidied(self, model: Model) -> Model:
        """The finished model as it is best read."""
        return model

    def _written(self, model: Model) -> RuleBase:
        # Reading the text back can take longer than learning it. A test holds the two equal.
        return RuleBase(with_line_numbers(model))


def annotated(
    model: Model, training: TrainingSet, n_jobs: int | None, given: Collection[Rule] = ()
) -> Model:
    """The model with its coverage beside each rule that has no comment and was not `given`."""
    done = [bool(rule.layout.beside) or rule in given or is_constant(rule) for rule in model.rules]
    if all(done):
        return model
    rows = training.data_for(model)
    counts = coverage(Circuit(model), rows, training.truth, n_jobs or 1, training.repeats)
    rules = zip(model.rules, done, np.transpose(counts).tolist(), strict=True)
    figured = (
        rule if has else with_figures(rule, covered, correct, _base_rate(rule, model, training))
        for rule, has, (covered, correct) in rules
    )
    return with_rules(model, figured)


def _base_rate(rule: Rule, model: Model, training: TrainingSet) -> float | None:
    if not rule.points:
        return None
    within = rows_within(model, judged_by(rule), training.truth, len(training.weights))
    return float(np.average(within, weights=training.repeats))


def ignore_progress(_done: float) -> None:
    """For callers who do not watch."""
