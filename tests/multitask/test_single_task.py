import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.datasets import load_iris, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from granular import GranularError
from granular.multitask import MultitaskPNBCClassifier, PNBCClassifier

PRESETS = pytest.mark.parametrize("preset", ["auto", "paper"])


def two_clouds(rows=200, labels=20):
    y = np.arange(rows) % 2
    X = np.random.default_rng(0).normal(size=(rows, 4)) + y[:, None] * [3, 3, 0, 0]
    return X, y, np.where(np.arange(rows) < labels, y, -1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [PNBCClassifier(), MultitaskPNBCClassifier(preset="paper")])
def test_scikit_learn_checks_fail_only_on_minus_one_as_a_class(model):
    failed = [one for one in check_estimator(model, on_fail=None) if one["status"] == "failed"]
    assert [one["check_name"] for one in failed] == ["check_classifiers_classes"]
    assert "only -1 and 1" in str(failed[0]["exception"])


@pytest.mark.parametrize("kind", [PNBCClassifier, MultitaskPNBCClassifier])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_no_walk_and_one_task_is_regularised_logistic_regression(kind, n_classes):
    X, y = load_iris(return_X_y=True)
    y, known = y % n_classes, np.arange(150) % 4 == 0
    ours = kind(preset="paper", steps=0).fit(X, np.where(known, y, -1))
    design = np.column_stack([np.ones(150), scale(X)])
    theirs = LogisticRegression(fit_intercept=False, tol=1e-10).fit(design[known], y[known])
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(design), abs=1e-4)


def test_paper_preset_matches_the_dense_equations():
    X, y, partial = two_clouds(60, 10)
    distances = cdist(scale(X), scale(X))
    affinity = np.exp(-0.5 * (3 * distances / np.sort(distances)[:, 1:2]) ** 2)
    B = np.linalg.matrix_power(affinity / affinity.sum(axis=1, keepdims=True), 100)
    design, signs = np.column_stack([np.ones(60), scale(X)]), 2 * y[:10, None] - 1

    def loss(theta):
        return theta @ theta / 2 - np.log((B[:10] * expit(signs * (design @ theta))).sum(1)).sum()

    base = expit(design @ minimize(loss, np.zeros(5)).x)
    model = PNBCClassifier(preset="paper").fit(X, partial)
    assert model.predict_proba(X)[:, 1] == pytest.approx(base, abs=1e-4)
    assert model.label_distributions_[10:, 1] == pytest.approx(B[10:] @ base, abs=1e-4)


def test_defaults_learn_a_curved_boundary():
    X, y = make_circles(300, noise=0.08, factor=0.4, random_state=0)
    model = PNBCClassifier().fit(X, np.where(np.arange(300) < 30, y, -1))
    assert (model.transduction_ == y).mean() > 0.95
    assert model.leading_features()["when"].isna().all()


def test_three_classes_and_given_labels_stay():
    X, y = load_iris(return_X_y=True)
    partial = np.where(np.arange(150) % 8 == 0, y, -1)
    partial[0] = 2
    model = PNBCClassifier().fit(X, partial)
    assert model.label_distributions_[0].tolist() == [0, 0, 1]
    assert model.label_distributions_.sum(axis=1) == pytest.approx(1)
    assert (model.transduction_ == y).mean() > 0.8


@PRESETS
def test_duplicate_rows_get_one_finite_answer(preset):
    X, y, partial = two_clouds(100)
    model = PNBCClassifier(preset=preset).fit(np.tile(X, (9, 1)), np.r_[partial, [-1] * 800])
    answers = model.label_distributions_[100:].reshape(8, 100, 2)
    assert (answers == answers[0]).all()
    assert (answers[0].argmax(axis=1) == y).mean() > 0.9


@PRESETS
def test_constant_and_empty_columns_change_nothing(preset):
    X, _, partial = two_clouds()
    padded = np.column_stack([X, np.full(200, 0.1), np.full(200, np.nan)])
    plain = PNBCClassifier(preset=preset).fit(X, partial).predict_proba(X)
    assert PNBCClassifier(preset=preset).fit(padded, partial).predict_proba(padded) == (
        pytest.approx(plain, abs=1e-6)
    )


@PRESETS
def test_identical_rows_give_the_class_shares(preset):
    model = PNBCClassifier(preset=preset).fit(np.ones((50, 2)), [0] * 30 + [1] * 10 + [-1] * 10)
    assert model.label_distributions_[-1, 0] == pytest.approx(0.73, abs=0.03)
    assert model.leading_features().empty


def test_500_noise_columns_do_not_hide_the_signal():
    X, y, partial = two_clouds(400, 100)
    X = np.column_stack([X, np.random.default_rng(1).normal(size=(400, 500))])
    model = PNBCClassifier().fit(X, partial)
    logistic = LogisticRegression().fit(X[:100], y[:100]).score(X[100:], y[100:])
    assert model.score(X[100:], y[100:]) > max(0.95, logistic)  # the best possible is 0.98
    assert (model.transduction_ == y)[100:].mean() > 0.95
    assert set(model.leading_features(2)["feature"]) == {"x0", "x1"}


def test_noise_alone_gives_no_confidence():
    X, y = np.random.default_rng(0).normal(size=(200, 500)), np.arange(200) % 2
    model = PNBCClassifier().fit(X, np.where(np.arange(200) < 40, y, -1))
    assert model.predict_proba(X[40:]).max(axis=1).mean() < 0.7


def test_units_do_not_matter():
    X, _, partial = two_clouds()
    rescaled = X * [1e300, 1e-300, 7, 1] + [0, 0, 1e6, 0]
    first, second = (PNBCClassifier().fit(one, partial) for one in (X, rescaled))
    assert first.label_distributions_ == pytest.approx(second.label_distributions_, abs=1e-3)
    assert np.isfinite(second.predict_proba([[-1e308, 1e308, 0, 0]])).all()


def test_mixed_table_with_gaps():
    random = np.random.default_rng(0)
    colour = random.choice(["red", "green", None], 300)
    X = pd.DataFrame({"colour": colour, "size": random.normal(size=300), "id": range(300)})
    X = X.assign(id=X["id"].map("n{}".format), flag=X["size"] > 0)
    X.loc[::7, "size"] = np.nan
    y = pd.Series(np.where(colour == "red", "stop", "go"))
    model = PNBCClassifier().fit(X, y.where(y.index < 40))
    assert (model.transduction_ == y).all()
    leading = model.leading_features(1).iloc[0]
    assert (leading["feature"], leading["when"], leading["favours"]) == ("colour", "red", "stop")
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.predict(X.iloc[:, ::-1].assign(extra=1)) == y).all()
    assert np.isfinite(model.predict_proba(X.assign(colour="blue"))).all()
    with pytest.raises(GranularError, match="no column 'size'"):
        model.predict(X.drop(columns="size"))


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([0, -1, -1, 1], [0, 1]),
        (np.array([2.0, np.nan, -1, 5.0]), [2, 5]),
        (["a", -1, None, "b"], ["a", "b"]),
        (np.array(["a", -1, -1, "b"]), ["a", "b"]),
        (pd.Series([0, None, None, 1], dtype="Int64"), [0, 1]),
        (pd.Series([False, None, None, True], dtype="boolean"), [False, True]),
        (pd.Series(["a", None, "", "b"], dtype="category"), ["a", "b"]),
        (pd.Series(["-1", None, None, "1"]), ["-1", "1"]),
    ],
)
def test_ways_to_leave_a_row_unlabelled(y, classes):
    X = [[0.0], [0.1], [0.9], [1.0]]
    model = PNBCClassifier().fit(X, y)
    assert model.classes_.tolist() == classes
    assert model.transduction_.tolist() == np.repeat(classes, 2).tolist()
    assert model.score(X, y) == 1


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({}, [-1, 1, 1, -1], "recode the classes as 0 and 1"),
        ({}, [-1, -1, -1, -1], "no row has a label"),
        ({}, [0, 0, -1, -1], "one class"),
        ({}, [0, 1], "4 rows but y has 2"),
        ({"preset": "papr"}, [0, 1, 0, 1], "did you mean 'paper'"),
        ({"steps": -1}, [0, 1, 0, 1], "steps must be"),
        ({"n_neighbors": 0}, [0, 1, 0, 1], "n_neighbors must be"),
    ],
)
def test_bad_input(settings, y, message):
    with pytest.raises(GranularError, match=message):
        PNBCClassifier(**settings).fit(np.eye(4), y)


def test_rows_to_label_are_doubtful_distinct_and_unlabelled():
    X, _, partial = two_clouds()
    model = PNBCClassifier().fit(X, partial)
    asked, certainty = model.rows_to_label(10), model.predict_proba(X).max(axis=1)
    assert len(set(asked)) == 10 and (partial[asked] == -1).all()
    assert certainty[asked].mean() < certainty.mean()
    assert sorted(model.rows_to_label(1000)) == list(range(20, 200))
