import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import f1_score, recall_score, roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

import granular
from granular import FuzzyRuleClassifier, GranularError
from granular.induction.minmax import minmax_learner
from granular.model.conditions import OneOf, atoms


def lengths(model):
    return [
        sum(len(a.categories) if isinstance(a, OneOf) else 1 for a, _ in atoms(rule.condition))
        for rule in model.rulebase_.model.rules
    ]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks():
    check_estimator(FuzzyRuleClassifier(combine="max", max_rules=4, max_conditions=2))


def test_one_clean_cut_is_one_threshold():
    x = np.arange(1, 101)
    text = str(FuzzyRuleClassifier(combine="max").fit(x[:, None], x > 30).rulebase_)
    assert re.findall(r"if (.*) then", text) == ["x0 >= 31", "x0 < 31"]


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e290, 0), (1, 1.7e9), (-1e-3, 5)])
@pytest.mark.parametrize("terms", [None, 2])
def test_numbers_of_any_size(scale, offset, terms):
    x = np.arange(60)
    X = (x * scale + offset)[:, None]
    assert FuzzyRuleClassifier(combine="max", terms=terms).fit(X, x >= 30).score(X, x >= 30) > 0.95


@pytest.mark.parametrize("terms", [None, 2, 5])
def test_the_largest_and_smallest_floats(terms):
    x = np.tile([-1.7e308, 0, 5e-324, 1.7e308], 10)
    assert (
        FuzzyRuleClassifier(combine="max", terms=terms)
        .fit(x[:, None], x < 0)
        .score(x[:, None], x < 0)
        == 1
    )


def test_unseen_rows_with_few_round_conditions():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = FuzzyRuleClassifier(combine="max").fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.85
    assert sum(lengths(model)) < 15
    for number in re.findall(r"[<>±] ([\d.]+)", str(model.rulebase_)):
        assert len(number.replace(".", "").strip("0")) <= 4


def test_the_engine_gives_the_degrees_that_were_searched(loans, monkeypatch):
    X, y = loans
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.15)
    y = y.mask(X.age.isna() & (X.contract != "none"), "refer")
    calls, write = [], minmax_learner.write_rules
    monkeypatch.setattr(
        minmax_learner, "write_rules", lambda *args: calls.append(args) or write(*args)
    )
    model = FuzzyRuleClassifier(combine="max", informative_blanks=["age"]).fit(X, y)
    drafts, targets, sample, *_ = calls[0]
    real, degrees = sample.real_weights > 0, model.degrees(X)
    for own, target in zip(drafts, targets, strict=True):
        searched = np.max([draft.weight * draft.degrees for draft in own], axis=0)
        expected = degrees[target.name].to_numpy()[sample.rows]
        np.testing.assert_allclose(searched[real], expected[real], atol=1e-6)
    assert "age is missing" in str(model.rulebase_)


def test_every_condition_matters_and_the_most_useful_rule_is_first(loans):
    X, y = loans
    model = FuzzyRuleClassifier(combine="max").fit(X, y)
    text, degrees = str(model.rulebase_), model.degrees(X)
    for joined in re.finditer(r" and .*?(?= and | then )", text):
        shorter = granular.parse(text[: joined.start()] + text[joined.end() :])
        assert not shorter.degrees(X).equals(degrees)
    figures = re.findall(r"covers ([\d,]+) rows, precision ([\d.]+)%", text)
    right = [int(rows.replace(",", "")) * float(precision) for rows, precision in figures]
    assert len(right) == len(lengths(model))
    assert right[0] == max(right)


def test_each_degree_means_something_alone():
    X, y = load_iris(return_X_y=True)
    degrees = FuzzyRuleClassifier(combine="max").fit(X, y).degrees(X)
    for k in range(3):
        assert roc_auc_score(y == k, degrees[:, k]) > 0.98
        assert np.mean((degrees[:, k] >= 0.5) == (y == k)) > 0.93


@pytest.mark.parametrize(("rules", "conditions"), [(1, 2), (2, 1), (3, 2)])
def test_budgets_hold_and_are_spent_well(loans, rules, conditions):
    model = FuzzyRuleClassifier(combine="max", max_rules=rules, max_conditions=conditions).fit(
        *loans
    )
    assert len(lengths(model)) == rules
    assert max(lengths(model)) <= conditions
    assert model.score(*loans) > np.mean(loans[1] == "approve") + 0.03


def test_penalty_trades_accuracy_for_length(loans):
    short, long = (
        FuzzyRuleClassifier(combine="max", penalty=penalty).fit(*loans) for penalty in (20, 1)
    )
    assert sum(lengths(short)) < sum(lengths(long))
    assert short.score(*loans) < long.score(*loans)


def test_sets_of_categories_among_hundreds():
    rng = np.random.default_rng(0)
    codes = np.where(rng.random(3000) < 0.5, rng.integers(290, 300, 3000), np.arange(3000) % 290)
    X, y = pd.DataFrame({"town": [f"t{code}" for code in codes]}), codes >= 297
    model = FuzzyRuleClassifier(combine="max").fit(X, y)
    assert "town in (t297, t298, t299) then True" in str(model.rulebase_)
    assert model.score(X, y) == 1
    assert max(lengths(FuzzyRuleClassifier(combine="max", max_conditions=2).fit(X, y))) == 2


def test_a_rare_category_that_decides_the_class_is_found():
    rng = np.random.default_rng(0)
    codes = np.r_[np.arange(4000) % 100, np.full(25, 100)]
    X = pd.DataFrame({"town": [f"t{code}" for code in codes], "x": rng.random(len(codes))})
    y = (codes == 100) | (X.x > 0.5)
    assert "if town is t100 then True" in str(
        FuzzyRuleClassifier(combine="max").fit(X, y).rulebase_
    )


def test_the_same_rules_whatever_the_threads_or_the_order_of_rows(loans, monkeypatch):
    monkeypatch.setattr(minmax_learner, "_WORTH_THREADS", 0)
    X, y = (part[:300] for part in loans)
    first = FuzzyRuleClassifier(combine="max", n_jobs=1).fit(X, y)
    second = FuzzyRuleClassifier(combine="max", n_jobs=2).fit(X[::-1], y[::-1])
    assert str(first.rulebase_) == str(second.rulebase_)


@pytest.mark.parametrize("weight", [2**-10, 2.5, 200_000])
def test_weights_that_are_not_counts_have_no_scale(loans, weight):
    X, y = (part[:200] for part in loans)
    weighted = FuzzyRuleClassifier(combine="max").fit(X, y, np.full(200, weight))
    assert weighted.rulebase_ == FuzzyRuleClassifier(combine="max").fit(X, y).rulebase_


def test_class_weights_favour_a_rare_class():
    rng = np.random.default_rng(0)
    y = rng.random(1500) < 0.05
    X = rng.normal(y * 1.2)[:, None]
    plain, even = (
        FuzzyRuleClassifier(combine="max", class_weight=w).fit(X, y) for w in (None, "balanced")
    )
    assert recall_score(y, plain.predict(X)) < 0.3 < 0.6 < recall_score(y, even.predict(X))


def test_several_labels_a_row_get_levels(loans):
    X, _ = loans
    labels = pd.DataFrame({"old": X.age > 60, "rich": X.income > 70, "all": True, "none": False})
    model = FuzzyRuleClassifier(combine="max").fit(X, labels)
    assert f1_score(labels, model.predict(X), average="macro", zero_division=1) > 0.98
    assert re.search(r"decide old at 0\.\d+, rich at", str(model.rulebase_))


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[1.0]], ["a"], ["a"]),
        ([[1.0]] * 3, ["a", "b", "b"], ["b"] * 3),
        ([[np.nan]] * 3, ["a", "b", "b"], ["b"] * 3),
        ([[0.0], [1.0]], ["a", "b"], ["a", "b"]),
    ],
)
@pytest.mark.parametrize("terms", [None, 3])
def test_tables_with_next_to_nothing_in_them(X, y, expected, terms):
    assert FuzzyRuleClassifier(combine="max", terms=terms).fit(X, y).predict(X).tolist() == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_rules", 0),
        ("max_conditions", 1.5),
        ("penalty", 0),
        ("penalty", np.nan),
        ("terms", 1),
        ("start", "a.rules"),
        ("vocabulary", "a.rules"),
    ],
)
def test_bad_parameters_are_named(name, value):
    with pytest.raises(GranularError, match=name):
        FuzzyRuleClassifier(combine="max", **{name: value}).fit([[0], [1]], [0, 1])


def test_a_class_that_is_left_to_the_guess_is_pointed_out():
    model = granular.FuzzyRuleClassifier(combine="max", max_rules=1).fit(
        [[x] for x in range(90)], ["a"] * 60 + ["b"] * 30
    )
    assert "# The first class has no rule" in str(model.rulebase_)
