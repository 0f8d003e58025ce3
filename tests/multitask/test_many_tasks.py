import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from granular import GranularError
from granular.multitask import MultitaskPNBCClassifier, PNBCClassifier

DIRECTION = np.array([1.0, -1, 0.5, 0, 0])
ROWS = 80


def sites(weights, labels=12):
    random = np.random.default_rng(0)
    site = np.repeat(np.arange(len(weights)), ROWS)
    X = random.normal(size=(len(site), 5))
    y = ((X * np.array(weights)[site]).sum(axis=1) + random.normal(0, 0.3, len(site)) > 0) * 1
    frame = pd.DataFrame(X, columns=list("abcde")).assign(site=site)
    return frame, y, np.where(np.arange(len(y)) % ROWS < labels, y, -1)


def gain_from_sharing(X, y, partial):
    together = MultitaskPNBCClassifier("site").fit(X, partial).predict_proba(X)[:, 1]
    gains = []
    for rows in X.groupby("site").indices.values():
        own, hidden = X.iloc[rows, :5], partial[rows] < 0
        alone = PNBCClassifier().fit(own, partial[rows]).predict_proba(own)[:, 1]
        aucs = [roc_auc_score(y[rows][hidden], one[hidden]) for one in (together[rows], alone)]
        gains.append(aucs[0] - aucs[1])
    return np.mean(gains)


@pytest.mark.parametrize(
    ("weights", "least"),
    [
        ([DIRECTION] * 6, 0.02),
        ([DIRECTION, -DIRECTION] * 3, 0.0),
        (np.random.default_rng(1).normal(size=(6, 5)), -0.01),
    ],
    ids=["identical", "opposed", "unrelated"],
)
def test_sharing_helps_related_tasks_and_spares_others(weights, least):
    assert gain_from_sharing(*sites(weights)) > least


def test_each_task_finds_its_own_column_among_noise():
    X, y, partial = sites(np.eye(5)[:3], labels=40)
    without_noise = MultitaskPNBCClassifier("site").fit(X, partial).transduction_
    X = X.join(pd.DataFrame(np.random.default_rng(1).normal(size=(len(X), 200))).add_prefix("n"))
    model = MultitaskPNBCClassifier("site").fit(X, partial)
    assert model.leading_features(1)["feature"].tolist() == ["a", "b", "c"]
    ours, best = ((one == y)[partial < 0].mean() for one in (model.transduction_, without_noise))
    assert ours > best - 0.05


def test_alike_tasks_find_their_column_together_as_if_pooled():
    X, y, partial = sites([np.eye(5)[0]] * 8, labels=6)
    X = X.join(pd.DataFrame(np.random.default_rng(1).normal(size=(len(X), 30))).add_prefix("n"))
    models = MultitaskPNBCClassifier("site"), PNBCClassifier()
    ours, pooled = ((one.fit(X, partial).predict(X) == y)[partial < 0].mean() for one in models)
    assert ours > pooled - 0.02


def test_tasks_on_their_own_scales_are_not_harmed():
    X, y, partial = sites(np.random.default_rng(1).normal(size=(4, 5)), labels=20)
    X[list("abcde")] += 20 * X[["site"]].to_numpy()
    assert gain_from_sharing(X, y, partial) > -0.01


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_row_order_changes_nothing(preset):
    X, _, partial = sites([DIRECTION] * 3)
    X = X.round().assign(site=X["site"].map("site {}".format))  # many ties and duplicates
    order = np.random.default_rng(0).permutation(len(X))
    first = MultitaskPNBCClassifier("site", preset=preset).fit(X, partial)
    second = MultitaskPNBCClassifier("site", preset=preset).fit(X.iloc[order], partial[order])
    assert first.tasks_ == second.tasks_ == ["site 0", "site 1", "site 2"]
    assert (first.label_distributions_[order] == second.label_distributions_).all()


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_tasks_with_one_class_no_labels_one_row_or_never_seen(preset):
    X, y, partial = sites([DIRECTION] * 6, labels=20)
    partial[(X["site"] == 0) & (partial == 0)] = -1
    partial[X["site"] == 1] = -1
    X.loc[2 * ROWS, "site"] = 10
    model = MultitaskPNBCClassifier("site", preset=preset).fit(X, partial)
    assert model.tasks_ == [0, 1, 2, 3, 4, 5, 10]
    for site in (0, 1, 99):
        assert roc_auc_score(y, model.predict_proba(X.assign(site=site))[:, 1]) > 0.85
    assert (model.predict_proba(X.assign(site=1)) == model.predict_proba(X.assign(site=99))).all()
    assert model.label_distributions_.sum(axis=1) == pytest.approx(1)


def test_a_new_task_gets_the_urns_average():
    X, _, partial = sites([DIRECTION, -DIRECTION, DIRECTION])
    model = MultitaskPNBCClassifier("site", preset="paper").fit(X, partial)
    known = sum(model.predict_proba(X.assign(site=site)) for site in range(3))
    assert model.predict_proba(X.assign(site="new")) == pytest.approx((known + 0.15) / 3.3)


def test_only_one_task_has_labels():
    X, y, partial = sites([DIRECTION] * 2, labels=30)
    partial[:ROWS] = -1
    model = MultitaskPNBCClassifier("site").fit(X, partial)
    assert (model.transduction_ == y)[:ROWS].mean() > 0.8


def test_two_labels_in_all():
    X, _, _ = sites([DIRECTION] * 2)
    partial = np.full(len(X), -1)
    partial[[0, -1]] = 0, 1
    assert np.isfinite(MultitaskPNBCClassifier("site").fit(X, partial).label_distributions_).all()


def test_three_classes():
    X, _, partial = sites([DIRECTION] * 4, labels=20)
    y = np.array(list("xyz"))[X[["a", "b", "c"]].to_numpy().argmax(axis=1)]
    model = MultitaskPNBCClassifier("site").fit(X, np.where(partial < 0, None, y))
    assert model.score(X, y) > 0.85
    leading = model.leading_features()
    assert set(zip(leading["feature"], leading["favours"], strict=True)) == {
        ("a", "x"),
        ("b", "y"),
        ("c", "z"),
    }


def test_cross_validation_of_a_pipeline_with_the_task_by_position():
    X, _, partial = sites([DIRECTION, -DIRECTION], labels=40)
    pipeline = make_pipeline(StandardScaler(), MultitaskPNBCClassifier(task=5))
    folds = KFold(2, shuffle=True, random_state=0)
    assert cross_val_score(pipeline, X, partial, cv=folds, error_score="raise").min() > 0.75


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"task": "sitte"}, lambda X: X, "did you mean 'site'"),
        ({"task": 9}, lambda X: X, "no column '9'"),
        ({"task": "site"}, lambda X: X[["site"]], "besides the task"),
        ({"task": "site"}, lambda X: X.mask(X.eq(1)), "row 80, column 'site': the task is missing"),
        ({"task": "site", "eta": 0}, lambda X: X, "eta must be"),
        ({"task": "site", "alpha": "x"}, lambda X: X, "alpha must be"),
    ],
)
def test_bad_input(settings, change, message):
    X, _, partial = sites([DIRECTION] * 2)
    with pytest.raises(GranularError, match=message):
        MultitaskPNBCClassifier(**settings).fit(change(X), partial)


def test_too_many_tasks_are_refused():
    with pytest.raises(GranularError, match="2,001 tasks are past the limit"):
        MultitaskPNBCClassifier(0).fit(np.arange(4002).reshape(-1, 2), np.arange(2001) % 2)
