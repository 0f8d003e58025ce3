import gzip
import io
import sys

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import granular
from granular.data.training_reader import read_training
from granular.errors import GranularError
from granular.tables import cells, declared_types, delimited, read_table, totals_and_footnotes

CLEAN = "town,age,income\nZürich,30,1234.5\nBern,47,-0.25\nChur,25,\n"
EXPECTED = pd.DataFrame(
    {"town": ["Zürich", "Bern", "Chur"], "age": [30, 47, 25], "income": [1234.5, -0.25, None]}
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\xa0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "space before a quote": CLEAN.replace("1234.5", '"1,234.5"')
    .replace(",", ", ")
    .replace(", 234", ",234"),
    "separator line": "sep=;\n" + GERMAN,
    "title": "Survey, first wave\n\n" + CLEAN,
    "padded title": "Survey;;\n;;\n" + GERMAN,
    "export details": "Exported,2024-01-31\nBy,Ann\n\n" + CLEAN,
    "long preamble": "a note\n" * 9 + CLEAN,
    "empty rows": CLEAN.replace("Bern", "\n  \nBern") + ",,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on rows": CLEAN.replace("5\n", "5,\n"),
    "trailing separator on the header": CLEAN.replace("income", "income,"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "underlined header": CLEAN.replace("income\n", "income\n----,---,-\n"),
    "totals": CLEAN + "Total,102,1234.25\n",
    "totals and a footnote": CLEAN + "Total,102,\n\nSource,,\nPage 1,,\n",
    "footnote": CLEAN + ",,\nSource: the census,,\n",
    "subtotals": CLEAN.replace("Chur", "Subtotal,77,1234.25\nChur")
    + "Subtotal,25,\nGrand Total,102,1234.25\n",
    "named subtotals": CLEAN.replace("Chur", "West Total,77,\nChur") + "East Total,25,\n",
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_saved_reads_as_the_clean_one(save, way):
    assert_frame_equal(read_table(save(SAVED[way])), EXPECTED)


@pytest.mark.parametrize("way", SAVED)
def test_chunks_change_nothing(save, small_chunks, way):
    assert_frame_equal(read_table(save(SAVED[way])), EXPECTED)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(GERMAN.encode("cp1252"))))
    assert_frame_equal(read_table("-"), EXPECTED)


def test_open_files(save):
    path = save(GERMAN, encoding="utf-8-sig")
    with path.open("rb") as raw, path.open(encoding="utf-8") as text:
        for file in [raw, text, io.StringIO(CLEAN), io.BytesIO(SAVED["gzip"])]:
            assert_frame_equal(read_table(file), EXPECTED)
            assert not file.closed
    with pytest.raises(GranularError, match=r"table\.csv: it is closed"):
        read_table(raw)


@pytest.mark.parametrize("source", [None, 3, b"x,y", EXPECTED])
def test_what_is_no_source(source):
    with pytest.raises(GranularError, match="expected a table's path or an open file"):
        read_table(source)


@pytest.mark.parametrize(
    "options", [{"header": "1"}, {"header": -1}, {"separator": ", "}, {"decimal": "comma"}]
)
def test_options_of_the_wrong_kind(save, options):
    with pytest.raises(GranularError, match=f"the {next(iter(options))} .*, not "):
        read_table(save(CLEAN), **options)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late(save, encoding):
    path = save("name,n\n" + "plain,1\n" * 20_000 + "Élodie €,2\n", encoding=encoding)
    assert read_table(path)["name"].iloc[-1] == "Élodie €"


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("income\n100\n250\n", {"income": [100, 250]}),
        ("income\n1,5\n2,25\n", {"income": [1.5, 2.25]}),
        ('name\n"Smith, J"\nJones\nLee\n', {"name": ["Smith, J", "Jones", "Lee"]}),
        (",x\n0,5\n1,7\n", {"column 1": [0, 1], "x": [5, 7]}),
        ("mass, kg;size, m\n1,5;2,5\n", {"mass, kg": [1.5], "size, m": [2.5]}),
        ('a,b\n"two\nlines",1\n5" nail,2\n', {"a": ["two\nlines", '5" nail'], "b": [1, 2]}),
        ('a\tb\n"Best" buy\t1\nx\t2\n', {"a": ['"Best" buy', "x"], "b": [1, 2]}),
        ("op,n\npart,1\npart,2\ntotal,7\n", {"op": ["part", "part", "total"], "n": [1, 2, 7]}),
    ],
)
def test_tables_that_could_mislead(save, text, columns):
    assert read_table(save(text)).to_dict("list") == columns


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('x\n1\n""\n\n3\n', [1, 0, 0, 3]),
        ("Title\n\nx\r\n\r\n1\r\n \r\n3\r\n\r\n\r\n", [0, 1, 0, 3]),
        ('x\n1\n""\n\n', [1, 0]),
        ('x\r\r\n1\r\r\n""\r\r\n3\r\r\n', [1, 0, 3]),
        ("x,\n1,\n,\n3,\n", [1, 0, 3]),
        ("x\n1\n" + "\n" * 70 + "3\n", [1, *[0] * 70, 3]),
    ],
)
def test_an_empty_row_of_a_single_column_is_a_missing_cell(save, small_chunks, text, cells):
    assert read_table(save(text), numbers=["x"])["x"].fillna(0).tolist() == cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("5.1,3.5,a\n4.9,3,b\n", "no header.*header=0"),
        ("red,big\nred,small\nblue,big\n", "no header"),
        ("age,Age\n1,2\n", "'age' and 'Age' differ only in case"),
        ("age,age\n1,2\n", "same name"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "row 3: the header has 3 columns, but .* has 2"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "row 4: the header has 2 columns, but .* has 3"),
        ('a,b\n1,x\n2,"y\n3,z\n', "row 3: .*never closed"),
        ("a,b\nkg,m\n1,2\n3,4\n", "row 2, column 'a': 'kg'.*units"),
        ("a,b\n1,2\n".encode("utf-16-le"), "no byte-order mark"),
        ('[{"a": 1}]', "not a table"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot read"),
        (b"\x81\x8d\x00\xff\x90", "not text"),
    ],
)
def test_refusals_name_the_cause(save, text, message):
    with pytest.raises(GranularError, match=message):
        read_table(save(text))


def test_options_settle_the_layout(save):
    assert list(read_table(save("5.1,a\n4.9,b\n"), header=0)) == ["x1", "x2"]
    assert list(read_table(save("town,2023\nBern,1\n"), header=1)) == ["town", "2023"]
    assert list(read_table(save("g,h\na,b\n1,2\n"), header=2)) == ["a", "b"]
    assert list(read_table(save("a b\n1 2\n"), separator=" ")) == ["a", "b"]


@pytest.mark.parametrize("above", ["Report, draft\n", "Report, 2024\nBy,Ann\n\n", "person,work\n"])
def test_expected_names_find_the_header(save, above):
    frame = read_table(save(f"{above}age,hours\n30,47\n"), numbers=["age"])
    assert frame.to_dict("list") == {"age": [30], "hours": [47]}


def test_file_rows_count_titles_and_empty_rows(save):
    frame = read_table(save("Title\n\na,b\n1,2\n\n3,4\n"), file_rows=True)
    assert frame.index.tolist() == [4, 6]


def test_absent_file(tmp_path):
    with pytest.raises(GranularError, match=r"cannot read .*No such file"):
        read_table(tmp_path / "absent.csv")


def test_limits(save):
    with pytest.raises(GranularError, match="limit is 20,000"):
        read_table(save("a," * cells.MAX_COLUMNS + "a\n"))
    with pytest.raises(GranularError, match="a line of more than"):
        read_table(save("a,b\n" + "x" * (delimited.MAX_ROW_CHARACTERS + 1)))


@pytest.mark.parametrize(
    "rows",
    [
        "partial,1,50\ntotal,1,61\npartial,0,70",  # one cell adds up by chance
        "partial,1,50\nsubtotal,1,\npartial,0,70\nsubtotal,0,44",  # and so does one row
        "partial,1,50\npartial,0,61\nnot yet known at all,,",
        "partial,1,50\npartial,0,61\n\nunknown,,",
        "partial,1,50\npartial,0,61\nknee total,1,70",  # repeats a cell and adds up nothing
        "partial,1,5.5\npartial,1,6.5\ntotal,2,7.5\npartial,0,4",  # all 0 with a decimal comma
        "\npartial,1,50\n\npartial,0,61\n\nnot yet known at all,,",
    ],
)
def test_records_that_resemble_totals_or_footnotes_stay(save, small_chunks, rows):
    assert len(read_table(save(f"operation,sex,age\n{rows}\n"))) == len(rows.split(",")) // 2


def test_an_empty_margin_does_not_turn_an_unlabelled_row_into_a_footnote(save):
    assert len(read_table(save(",text,label\n,foo,a\n,bar,b\n\n,not yet known at all,\n"))) == 3


@pytest.mark.parametrize("most", [1, 2_000])
def test_a_total_is_skipped_beside_a_category_of_that_name(save, monkeypatch, most):
    monkeypatch.setattr(totals_and_footnotes, "_MOST_TOTALS", most)
    table = read_table(save("id,knee,cost\na,Total,5\nb,Partial,7\nc,Total,9\nTotal,,21\n"))
    assert table["cost"].tolist() == [5, 7, 9]


def test_a_subtotal_may_be_zero(save):
    rows = "a,1,x\nb,2,x\nSubtotal,3,\nc,0,x\nSubtotal,0,\nTotal,3,"
    assert read_table(save(f"name,n,kind\n{rows}\n"))["n"].tolist() == [1, 2, 0]


def test_a_marker_that_respells_a_category_is_that_category(save):
    rules = granular.parse('input area: "N.A", EU\noutput y: a\nif area is EU then a')
    table = read_table(save("area,n\nN.A.,1\nEU,2\n"), **declared_types(rules.model))
    assert table["area"].tolist() == ["N.A.", "EU"]


def test_skipped_rows_are_named(save_book):
    rows = [["a", 1, 0], ["Subtotal", 1], ["b", 2, 1], ["c", 4, 0], ["Subtotal", 6], ["Total", 7]]
    path = save_book(Data=[["name", "n", "y"], *rows, ["Source: ledger"]])
    training = read_training(path, "y")
    assert training.X["n"].tolist() == [1, 2, 4]
    assert training.skipped == ("the totals in rows 3, 6 and 7", "the footnote in row 8")


@pytest.mark.parametrize("name", ["Net Pay", "Net \nPay"])
def test_a_wrapped_header_fits_its_input(save_book, name):
    path = save_book(Other=[["a", "b"], [1, 2]], Data=[["id", "Net \nPay"], [1, 90]])
    assert read_table(path, numbers=[name])[name].tolist() == [90]
    assert list(read_table(path, sheet="Data")) == ["id", "Net Pay"]
