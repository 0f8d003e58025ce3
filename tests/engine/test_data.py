"""How rows, frames and arrays are read."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import granular

RULES = granular.parse("""
input dose in 0..100 missing 999, unknown
input unused
input grade: 1, 2, None missing "n/a"
output y: high, second
if dose > 50 ± 50 then high
if grade is 2 then second
""")


def test_columns_are_found_by_name_and_the_index_is_kept():
    frame = pd.DataFrame(
        {"extra": ["a", "b"], " GRADE": [2, 1], "Dose": [25, 75]}, index=["u", "v"]
    )
    expected = pd.DataFrame({"high": [0.25, 0.75], "second": [1.0, 0.0]}, index=["u", "v"])
    pd.testing.assert_frame_equal(RULES.degrees(frame), expected)
    assert RULES.degrees(frame.loc["u"]) == {"high": 0.25, "second": 1}


def test_an_array_has_every_declared_input_in_order():
    assert RULES.degrees(np.array([[25, -7, 2]])).tolist() == [[0.25, 1]]
    assert RULES.degrees(np.array([[25, None, "None"]], dtype=object)).tolist() == [[0.25, 0]]
    with pytest.raises(granular.DataError, match="'dose', 'unused' and 'grade'"):
        RULES.degrees(np.zeros((3, 2)))


@pytest.mark.parametrize(
    "dtype", [int, "float32", "Int64", "Float64", "int64[pyarrow]", str, object, "category"]
)
def test_any_column_type_gives_the_same_degrees(dtype):
    frame = pd.DataFrame({"dose": [25, 999], "grade": [2, 1]}).astype(dtype)
    lower, upper = RULES.bounds(frame)
    assert (lower.to_numpy().tolist(), upper.high.tolist()) == ([[0.25, 1], [0, 0]], [0.25, 1])


@pytest.mark.parametrize(
    "cell", [25, 25.0, "25", " 2.5e1 ", np.float32(25), np.int8(25), Decimal(25)]
)
def test_a_number_in_any_form(cell):
    assert RULES.degrees({"dose": cell, "grade": 2.0}) == {"high": 0.25, "second": 1}


@pytest.mark.parametrize("cell", [None, np.nan, pd.NA, "", "?", "NA", 999, "999", "Unknown"])
def test_a_missing_number_in_any_form(cell):
    row = {"dose": cell, "grade": "n/a"}
    assert RULES.bounds(row) == ({"high": 0, "second": 0}, {"high": 1, "second": 1})
    assert RULES.classify(pd.DataFrame([row])).status.tolist() == ["undecided"]


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("dose", 101, "101 is outside the declared range 0..100"),
        ("dose", np.inf, "inf is not a finite number"),
        ("dose", "high", "'high' is not a number"),
        ("dose", "1_0", "'1_0' is not a number"),
        ("dose", [1], "'[1]' is not a number"),
        ("grade", "Nome", "'Nome' is not a declared category; did you mean 'None'?"),
    ],
)
def test_an_invalid_value_is_refused_with_its_place_or_read_as_missing(column, cell, cause):
    rows = [{"dose": 100, "grade": 1}, {"dose": 0, "grade": 1} | {column: cell}]
    frame = pd.DataFrame(rows, index=[10, 11])
    with pytest.raises(granular.DataError) as caught:
        RULES.degrees(frame)
    assert str(caught.value) == f"row 11, column {column!r}: {cause}"
    with pytest.raises(granular.DataError) as caught:
        RULES.degrees(rows[1])
    assert str(caught.value) == f"{column}: {cause}"
    assert RULES.classify(frame, invalid="missing").status.tolist() == ["ok", "undecided"]


def test_the_callers_frame_is_not_changed():
    frame = pd.DataFrame({"dose": [999.0, 500.0], "grade": [1, 1]})
    RULES.degrees(frame, invalid="missing")
    assert frame.dose.tolist() == [999, 500]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["doze", "grade"], "use 'dose', which the data lacks; is 'doze' meant"),
        (["Dose", "DOSE", "grade"], "'Dose' and 'DOSE' each fit"),
        (["dose", "dose", "grade"], "more than one column named 'dose'"),
    ],
)
def test_an_absent_or_doubtful_column_is_named(columns, message):
    with pytest.raises(granular.DataError, match=message):
        RULES.degrees(pd.DataFrame([[1] * len(columns)], columns=columns))


def test_one_inputs_column_does_not_stand_in_for_another():
    rules = granular.parse("input x\ninput X\noutput y: a\nif x > 0 and X > 0 then a")
    with pytest.raises(granular.DataError, match="'X', which the data lacks"):
        rules.degrees({"x": 1})


@pytest.mark.parametrize("declared", ["True, False", "true, false, unsure", "1, 0"])
@pytest.mark.parametrize("dtype", [bool, int, float, str])
def test_booleans_and_their_numbers_fit_the_same_categories(declared, dtype):
    yes = declared.partition(",")[0]
    rules = granular.parse(f"input x: {declared}\noutput y: a\nif x is {yes} then a")
    assert rules.degrees(pd.DataFrame({"x": [True, False]}).astype(dtype)).a.tolist() == [1, 0]


def test_a_boolean_is_not_one_of_several_grades():
    with pytest.raises(granular.DataError, match="'True' is not a declared category"):
        RULES.degrees({"dose": 1, "grade": True})


def test_a_list_of_dicts_is_a_table_even_if_it_is_empty():
    row = {"dose": 25, "grade": 2}
    two = RULES.classify([row, row])
    pd.testing.assert_frame_equal(two, RULES.classify(pd.DataFrame([row, row])))
    pd.testing.assert_frame_equal(RULES.classify([]), two[:0])


def test_a_path_and_a_text_are_not_taken_for_each_other():
    with pytest.raises(granular.DataError, match="read_table"):
        RULES.classify("people.csv")
    with pytest.raises(granular.FileError, match="parse"):
        granular.load(str(RULES))


def test_no_rows_and_no_inputs(either_kernel):
    assert RULES.classify(pd.DataFrame({"dose": [], "grade": []}), reasons=1).shape == (0, 5)
    constant = granular.parse("output y: a\nalways a with 0.5")
    assert constant.degrees(pd.DataFrame(index=[1, 2])).a.tolist() == [0.5, 0.5]
    assert constant.degrees({}) == {"a": 0.5}
