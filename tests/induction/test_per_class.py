import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import granular
from granular import ClassFeatureSelector, PerClassClassifier


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 10, (400, 3)), columns=["size", "age", "noise"])
    X["kind"] = rng.choice(["p", "q", "r"], 400)
    y = np.select([X["size"] > 6, X.kind == "p", X.age > 4], ["big", "plain", "old"], "young")
    return X, y


def test_each_class_has_its_own_features(table):
    X, y = table
    selector = ClassFeatureSelector().fit(X, y)
    assert selector.features_["big"] == ["size"]
    assert set(selector.features_["old"]) == {"size", "age", "kind"}
    assert list(selector.get_feature_names_out()) == ["size", "age", "kind"]
    one = ClassFeatureSelector("PLAIN").fit(X, y)
    pd.testing.assert_frame_equal(one.transform(X.iloc[:, ::-1]), X[["size", "kind"]])
    assert {len(f) for f in ClassFeatureSelector(max_features=1).fit(X, y).features_.values()} == {
        1
    }


def test_rarely_used_features_can_be_dropped():
    X = pd.DataFrame(
        np.random.default_rng(0).choice(["p", "q", "r"], (500, 3)), columns=list("abc")
    )
    y = (X.a == "p") & ((X.b == "p") | (X.c == "p"))
    assert ClassFeatureSelector(True).fit(X, y).get_support().all()
    assert ClassFeatureSelector(True, min_rate=0.8).fit(X, y).features_["True"] == ["a"]


def test_a_class_is_blind_to_the_features_of_others(table):
    X, y = table
    model = PerClassClassifier(LogisticRegression()).fit(X, y)
    before, after = model.degrees(X), model.degrees(X.assign(age=0).drop(columns="noise"))
    assert before["big"].equals(after["big"])
    assert not before["old"].equals(after["old"])
    alone = LogisticRegression().fit(X[["size"]], y == "big").predict_proba(X[["size"]])[:, 1]
    assert before["big"].to_numpy() == pytest.approx(alone)
    assert model.predict(X[:0]).shape == (0,)
    assert (model.predict(X) == before.idxmax(axis=1)).all()


ENCODER = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
    remainder=SimpleImputer(),
)


@pytest.mark.parametrize(
    "estimator",
    [
        GaussianNB(var_smoothing=0.01),
        LinearSVC(),
        DecisionTreeClassifier(random_state=0),
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
        make_pipeline(SimpleImputer(), KNeighborsClassifier()),
        make_pipeline(ENCODER, LogisticRegression()),
        granular.PrismClassifier(),
    ],
)
def test_any_classifier_gets_text_and_gaps_as_it_can_take_them(table, estimator):
    X, y = table
    X = X.assign(age=X.age.mask(X.index % 40 == 0))
    model = PerClassClassifier(estimator).fit(X, y)
    assert model.score(X, y) > 0.85
    assert model.predict(X[:1].assign(kind="unseen", size=9)).shape == (1,)


def test_several_labels_a_row(table):
    X, _ = table
    y = pd.DataFrame({"big": X["size"] > 6, "old": X.age > 4, "never": False})
    model = PerClassClassifier(KNeighborsClassifier()).fit(X, y)
    assert (model.features_["big"], model.features_["old"]) == (["size"], ["age"])
    assert (model.predict(X) == y.to_numpy()).all()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda X, y: PerClassClassifier(LinearRegression()).fit(X, y), "must be a scikit-learn"),
        (lambda X, y: PerClassClassifier(KNeighborsClassifier()).fit(X, y, 2), "no sample_weight"),
        (lambda X, y: ClassFeatureSelector("bigg").fit(X, y), "did you mean 'big'"),
        (lambda X, y: ClassFeatureSelector(min_rate=2).fit(X, y), "between 0 and 1"),
        (lambda X, y: ClassFeatureSelector(learner=GaussianNB()).fit(X, y), "rule learner"),
        (lambda X, y: ClassFeatureSelector().fit(X, y).transform(X[["age"]]), "no column 'size'"),
    ],
)
def test_bad_input_names_its_cause(table, attempt, message):
    with pytest.raises(granular.GranularError, match=message):
        attempt(*table)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [ClassFeatureSelector(), PerClassClassifier(LogisticRegression())]
)
def test_they_are_scikit_learn_estimators(estimator):
    check_estimator(estimator)
