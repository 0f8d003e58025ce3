import math
import random

import numpy as np
import pyarrow as pa
import pytest

from granular.errors import DataError
from granular.model.number_spellings import is_number, read_number
from granular.model.values import is_marker
from granular.tables import read_table
from granular.tables.number_parser import may_hold_a_number, parse


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        (" 12 ", ".", 12),
        ("1.5E+03", ".", 1500),
        ("1,5e3", ",", 1500),
        ("1,234,567.5", ".", 1234567.5),
        ("12,34,567", ".", 1234567),
        ("1'234.5", ".", 1234.5),
        ("−３．５", ".", -3.5),
        ("(300.75)", ".", -300.75),
        ("300,75-", ",", -300.75),
        ("-$1,200", ".", -1200),
        ("12,50 €", ",", 12.5),
        ("1,23", ".", None),
        ("0,123", ".", None),
        ("12,34,567", ",", None),
        ("31.01.2024", ",", None),
        ("45%", ".", 45),
        ("10²", ".", None),
        ("1_000", ".", None),
        ("(-3)", ".", None),
        ("None", ".", None),
    ],
)
def test_spellings(cell, mark, value):
    assert read_number(cell, mark) == value


@pytest.mark.parametrize("mark", ".,")
def test_parse_agrees_with_reading_each_cell(mark):
    chance = random.Random(0)
    pieces = [*"0123456789..,,-+e x()%", "000", "NA", "nan", "inf", "inity", "0x", "f", "d"]
    for _ in range(1500):
        cells = [
            "".join(chance.choices(pieces, k=chance.randint(1, 4)))
            for _ in range(chance.randint(1, 2))
        ]
        values, words = parse(pa.array(cells, pa.large_string()), mark)
        naive = [math.nan if is_marker(cell) else read_number(cell, mark) for cell in cells]
        assert words.tolist() == [value is None for value in naive], cells
        np.testing.assert_array_equal(values, np.array(naive, float))


def test_no_number_is_ruled_out():
    chance, numbers = random.Random(0), 0
    pieces = [*"0123456789..,,-+eE ()$€−'’\xa0\t３．", "000", ",000", ".000"]
    for _ in range(6000):
        cell = "".join(chance.choices(pieces, k=chance.randint(1, 5)))
        if is_number(cell):
            assert may_hold_a_number(pa.array(["word", None, cell], pa.large_string())), cell
            numbers += 1
    assert numbers > 500
    assert not may_hold_a_number(pa.array(["31.01.2024", "2024-01-31", "2. Nö"], pa.large_string()))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x,y\n1.234,a\n2.345,b\n", [1.234, 2.345]),
        ('x,y\n"1,234",a\n2.5,b\n', [1234, 2.5]),
        ('x,y\n"1,234",0.5\n7,1\n', [1234, 7]),
        ("x;y\n1.234;0,5\n7;1\n", [1234, 7]),
        ("x;y\n1,234;0,5\n7;1\n", [1.234, 7]),
        ("x;y\n1.5;0,5\n1.234;1\n", [1.5, 1.234]),
        ("x;y\n1,234;a\n" + "7;a\n" * 30 + "0,5;b\n", [1.234, *[7] * 30, 0.5]),
        ("x,y\n" + "7,a\n" * 30 + '1.234,a\n"0,5",b\n', [*[7] * 30, 1234, 0.5]),
    ],
)
def test_the_table_settles_its_decimal_mark(save, small_chunks, text, values):
    assert read_table(save(text))["x"].tolist() == values


@pytest.mark.parametrize(
    "text", ['x,y\n7,a\n"1,234",b\n', "x;y\n7;a\n1,234;b\n", "x\ty\n7\ta\n1.234\tb\n"]
)
def test_a_doubtful_number_asks_for_the_option(save, text):
    with pytest.raises(
        DataError, match=r"row 3, column 'x'.*could be.*`decimal='.'` or `decimal=','`"
    ):
        read_table(save(text))
    assert {read_table(save(text), decimal=mark)["x"][1] for mark in ".,"} == {1.234, 1234}


def test_both_marks_in_a_column_are_refused(save):
    with pytest.raises(DataError, match=r"row 4, column 'x': '2.5' does not fit"):
        read_table(save("x;y\n1,5;a\n3,5;a\n2.5;b\n"), numbers=["x"])


def test_markers_among_numbers_are_missing(save):
    column = read_table(save("x,y\n1,a\n?,a\nNA,a\nN/A,a\nNaN,a\n,a\n n/a ,a\n2.5,b\n"))["x"]
    assert column.dtype == float
    assert [value for value in column if not math.isnan(value)] == [1, 2.5]


@pytest.mark.parametrize("tail", [[], [str(n) for n in range(5000)]])
def test_a_long_repetitive_column_is_parsed_as_its_cells_are(tail):
    cells = pa.array(["1,200.5", "55+", None, "NA", " 7 ", "25-39"] * 900 + tail, pa.large_string())
    values, words = parse(cells, ".")
    parts = [parse(cells[start : start + 1000], ".") for start in range(0, len(cells), 1000)]
    np.testing.assert_array_equal(values, np.concatenate([own for own, _ in parts]))
    assert words.tolist() == [word for _, own in parts for word in own]
    assert values[0] == 1200.5 and words[5]
