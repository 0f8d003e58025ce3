"""Labels find their classes and their rows, the same for every estimator and for `evaluate`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import granular
from granular import DataError, FuzzyRuleClassifier, PrismClassifier, RuleBaseClassifier
from granular.audit.evaluation import cross_evaluate

X = pd.DataFrame({"x": np.arange(40.0)}).sample(frac=1, random_state=0)
Y = (X.x > 19).rename("y")
ESTIMATORS = [
    PrismClassifier(),
    granular.PerClassClassifier(GaussianNB()),
    granular.PNBCClassifier(),
    granular.HierarchicalClassifier(PrismClassifier(), {"all": [True, False]}),
]


def rules_for(no, yes):
    return granular.parse(f"input x\noutput y: {no}, {yes}\nif x > 19 then {yes}\notherwise {no}")


@pytest.mark.parametrize("estimator", ESTIMATORS[:-1])
@pytest.mark.parametrize(("seen", "scored"), [(bool, int), (bool, float), (int, bool), (int, str)])
def test_a_score_takes_either_spelling_of_a_boolean(estimator, seen, scored):
    assert estimator.fit(X, Y.astype(seen)).score(X, Y.astype(scored)) > 0.9


@pytest.mark.parametrize(("classes", "kind"), [(("false", "true"), int), ((0, 1), bool)])
def test_so_do_written_rules(classes, kind):
    rules, y = rules_for(*classes), Y.astype(kind)
    assert granular.evaluate(rules, X, y).accuracy == RuleBaseClassifier(rules).score(X, y) == 1
    assert RuleBaseClassifier(rules).fit(X, y).predict(X).dtype == y.dtype
    learner = FuzzyRuleClassifier(start=rules, class_weight={kind(1): 2}).fit(X, y)
    assert learner.rulebase_.model.outputs == rules.model.outputs
    assert (learner.predict(X) == y).all()


def test_a_score_refuses_labels_of_which_none_is_a_class():
    model = RuleBaseClassifier(rules_for(0, 1))
    with pytest.raises(DataError, match=r"none of the labels \('no' and 'yes'\)"):
        model.score(X, np.where(Y, "yes", "no"))
    assert model.score(X[:1], [7]) == 0


@pytest.mark.parametrize("labels", [[0, 1, 2, 3], list("abcd")])
def test_a_fold_of_unseen_classes_scores_zero(labels):
    scores = cross_val_score(PrismClassifier(), X, np.repeat(labels, 10), cv=KFold(2))
    assert scores.tolist() == [0, 0]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_same_index_in_another_order_is_refused(estimator):
    for call in (estimator.fit(X, Y).score, estimator.fit):
        with pytest.raises(DataError, match=r"y\.loc\[X\.index\] .* y\.to_numpy\(\)"):
            call(X, Y.sort_index())
    with pytest.raises(DataError, match=r"sample_weight\.loc"):
        estimator.score(X, Y, X.x.sort_index())


@pytest.mark.parametrize(
    ("call", "subject"), [(granular.evaluate, rules_for(0, 1)), (cross_evaluate, PrismClassifier())]
)
def test_an_evaluation_refuses_it_too_and_both_cures_work(call, subject):
    y = Y.sort_index()
    with pytest.raises(DataError, match="different order"):
        call(subject, X, y)
    for cured in (y.loc[X.index], Y.to_numpy(), Y.set_axis(Y.index + 1)):
        assert call(subject, X, cured).accuracy > 0.9


def test_a_pipeline_may_renumber_x():
    renumber = FunctionTransformer(lambda frame: frame.reset_index(drop=True))
    assert make_pipeline(renumber, PrismClassifier()).fit(X, Y).score(X, Y) == 1


def test_overlapping_granules_are_learned_from_shuffled_rows():
    y = pd.cut(X.x, 3, labels=list("abc"))
    model = granular.HierarchicalClassifier(PrismClassifier(), {"g": ["a", "b"], "h": ["b", "c"]})
    assert model.fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kind", [float, "boolean", object])
def test_a_blank_among_several_labels_is_located(kind):
    y = pd.DataFrame({"high": Y, "odd": X.x % 2 == 1}).astype(kind)
    y.loc[7, "odd"] = None
    with pytest.raises(DataError, match="the label is missing") as caught:
        PrismClassifier().fit(X, y)
    assert (caught.value.row, caught.value.column) == (7, "odd")
