"""The user's cells come back from `predict` unchanged in value, type and number format."""

import csv
import datetime as dt
import json
import random
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from click.testing import CliRunner
from pyarrow import parquet

import granular
from granular.cli.main import granular as cli
from granular.tables import sheet

TEXTS = ["00123", "1,5", "12", "=A1", " padded ", 'say "hi"', "two\nlines", "NA", "é漢", "<r>a</r>"]
DAY = dt.datetime(2024, 2, 29)
# A maker of cells, with their Arrow type and the number formats that suit them.
KINDS = {
    "whole": (lambda r: r.randint(-99_999, 99_999), pa.int32(), ["General", "00000", "#,##0"]),
    "real": (lambda r: r.random() * 10 ** r.randint(-9, 20), pa.float64(), ["0%", '0.0 "kg"']),
    "text": (lambda r: r.choice(TEXTS), pa.string(), ["General", "@"]),
    "flag": (lambda r: r.random() < 0.5, pa.bool_(), ["General"]),
    "time": (
        lambda r: DAY + dt.timedelta(seconds=r.randrange(1, 10**8, 2)),
        pa.timestamp("ms"),
        ["dd/mm/yyyy hh:mm", "m/d/yy"],
    ),
    "span": (lambda r: dt.timedelta(minutes=r.randrange(9999)), pa.duration("s"), ["[h]:mm"]),
}


@pytest.fixture
def predict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.rules").write_text("input x\noutput y: high\nif x > 5 then high\n")

    def predict(source, output, status=0):
        arguments = ["predict", "a.rules", source, "-o", output, "--force"]
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result.stderr

    return predict


def random_columns(chance, mixed):
    """Rows are never all empty, since `x` is filled. Each cell is a value and a number format."""
    rows = chance.randint(2, 15)
    columns = {"x": [(chance.randint(0, 9), "General") for _ in range(rows)]}
    for name in chance.sample(sorted(KINDS), chance.randint(2, len(KINDS))):
        kinds = (
            KINDS[chance.choice([name, name, *KINDS] if mixed else [name])] for _ in range(rows)
        )
        columns[name] = [
            (None, "General") if chance.random() < 0.1 else (make(chance), chance.choice(formats))
            for make, _, formats in kinds
        ]
    return columns


def typed(values):
    """Python's 1 equals True and 1.0."""
    return [(v, "number" if type(v) in (int, float) else type(v)) for v in values]


def sheet_columns(path, width):
    columns = list(openpyxl.load_workbook(path, data_only=True).active.columns)[:width]
    return [[(c.value, c.data_type, c.number_format) for c in column] for column in columns]


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def as_json(value):
    return str(value) if isinstance(value, dt.datetime | dt.timedelta) else value


@pytest.mark.parametrize("seed", range(12))
def test_random_workbooks(predict, small_chunks, seed):
    columns = random_columns(random.Random(seed), mixed=True)
    with xlsxwriter.Workbook("in.xlsx", {"strings_to_formulas": False}) as book:
        page = book.add_worksheet()
        for column, (name, cells) in enumerate(columns.items()):
            for row, (value, shown) in enumerate([(name, "General"), *cells]):
                value = "<a>" if value == TEXTS[-1] else value  # XlsxWriter takes it for markup
                page.write(row, column, value, book.add_format({"num_format": shown}))
    given = sheet_columns("in.xlsx", len(columns))
    predict("in.xlsx", "out.xlsx")
    assert sheet_columns("out.xlsx", len(columns)) == given
    predict("in.xlsx", "out.jsonl")
    for (name, *_), *cells in given:
        expected = [as_json(value) for value, *_ in cells]
        found = [row[name] for row in json_lines("out.jsonl")]
        assert typed(found) == typed(expected)


@pytest.mark.parametrize("seed", range(12))
def test_random_parquet_files(predict, small_chunks, seed):
    chance = random.Random(seed)
    columns = {n: [v for v, _ in cells] for n, cells in random_columns(chance, False).items()}
    table = pa.table({n: pa.array(v, KINDS.get(n, KINDS["whole"])[1]) for n, v in columns.items()})
    parquet.write_table(table, "in.parquet", row_group_size=chance.randint(1, 9))
    for suffix in ("parquet", "xlsx", "jsonl", "csv"):
        predict("in.parquet", f"out.{suffix}")
    assert parquet.read_table("out.parquet").select(table.column_names).equals(table)
    in_sheet = sheet_columns("out.xlsx", len(columns))
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        in_text = list(csv.DictReader(file))
    for (name, values), (_, *cells) in zip(columns.items(), in_sheet, strict=True):
        assert typed(value for value, *_ in cells) == typed(values)
        assert typed(row[name] for row in json_lines("out.jsonl")) == typed(map(as_json, values))
        if read := {"real": float, "whole": int, "text": str}.get(name):
            assert [read(row[name]) if row[name] else None for row in in_text] == values


@pytest.mark.parametrize("seed", range(8))
def test_random_text_files(predict, small_chunks, either_splitter, seed):
    chance = random.Random(seed)
    columns = random_columns(chance, mixed=True)
    texts = {n: [None if v is None else str(v) for v, _ in cells] for n, cells in columns.items()}
    rows = [list(texts), *map(list, zip(*texts.values(), strict=True))]
    separator = chance.choice(",;|")
    with Path("in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    for suffix in ("parquet", "jsonl", "csv"):
        predict("in.csv", f"out.{suffix}")
    assert parquet.read_table("out.parquet").select(list(texts)).to_pydict() == texts
    assert {name: [row[name] for row in json_lines("out.jsonl")] for name in texts} == texts
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        found = [row[: len(texts)] for row in csv.reader(file, delimiter=separator)]
    assert found == [[cell or "" for cell in row] for row in rows]


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_sheet_with_margins_errors_and_a_year_as_a_header(predict, from_1904):
    book = openpyxl.Workbook()
    if from_1904:
        book.epoch = dt.datetime(1904, 1, 1)
    for row in (["Visits"], [], [None, "x", None, 2024, "seen"]):
        book.active.append(row)
    for row in ([None, 7, None, 2134, DAY], [None, 2, None, "#N/A", "never"]):
        book.active.append(row)
    book.active["D4"].number_format = "00000"
    book.save("in.xlsx")
    predict("in.xlsx", "out.xlsx")
    _, codes, seen = sheet_columns("out.xlsx", 3)
    assert codes == [(2024, "n", "General"), (2134, "n", "00000"), ("#N/A", "e", "General")]
    assert [value for value, *_ in seen] == ["seen", DAY, "never"]


def test_the_placeholder_of_a_formula_is_not_its_result(predict):
    pd.DataFrame({"a": [12, 3], "x": ["=A2/2", "=A3/2"]}).to_excel("in.xlsx", engine="xlsxwriter")
    assert "'#UNCALCULATED'" in predict("in.xlsx", "out.csv", status=2)
    with xlsxwriter.Workbook("given.xlsx") as book:
        (page := book.add_worksheet()).write_column(0, 0, ["x", 0])
        page.write_formula(2, 0, "=A2+6", None, 6)
    assert granular.read_table("given.xlsx")["x"].tolist() == [0, 6]


@pytest.mark.parametrize("corner", ["Z1048576", "XFD1048576"])
def test_a_stray_space_costs_no_memory(predict, monkeypatch, corner):
    book = openpyxl.Workbook()
    for row in (["x", "site", None, "ratio"], [7, "north", None, "=A2"], [2, None, None, 0.5]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active["D3"].number_format, book.active[corner] = "0%", " "
    book.save("in.xlsx")
    sizes, top = [], sheet.Worksheet.top
    monkeypatch.setattr(
        sheet.Worksheet, "top", lambda s, n: sizes.append(sum(map(len, s.grid))) or top(s, n)
    )
    predict("in.xlsx", "out.xlsx")
    _, sites, ratios = sheet_columns("out.xlsx", 3)
    assert max(sizes) == 16 and [value for value, *_ in sites] == ["site", "north", "north"]
    assert ratios[1:] == [("#UNCALCULATED", "s", "General"), (0.5, "n", "0%")]


def test_the_rows_of_a_sparse_sheet_keep_their_numbers(predict):
    book = openpyxl.Workbook()
    for place, value in {"CV5": "x", "CW5": "id", "CV6": 1, "CW6": 1, "CV5000": "lots"}.items():
        book.active[place] = value
    book.active["CW5000"] = 2
    book.save("in.xlsx")
    assert "row 5000, column 'x'" in predict("in.xlsx", "out.csv", status=2)


def test_parquet_keeps_the_types_that_pandas_gave_it(predict):
    grades = pd.Categorical(["b", "a", None], ["c", "b", "a"], ordered=True)
    frame = pd.DataFrame({"x": pd.array([7, None, 1], "Int8"), "grade": grades})
    frame["when"] = pd.to_datetime(["2024-03-31 02:30:00.000000001"] * 3, utc=True)
    frame["price"], frame["small"] = Decimal("1.10"), np.float32(0.1)
    frame["month"] = pd.PeriodIndex(["2020-01", None, "2020-03"], freq="M")
    frame.to_parquet("in.parquet")
    Path("parts").mkdir()
    for name in "ab":
        frame.to_parquet(f"parts/{name}.parquet")
    for source, expected in ("in.parquet", frame), ("parts", pd.concat([frame, frame])):
        predict(source, "out.parquet")
        found = pd.read_parquet("out.parquet")[frame.columns]
        pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))
        predict(source, "out.jsonl")
        assert json_lines("out.jsonl")[0]["small"] == 0.1
        assert [row["month"] for row in json_lines("out.jsonl")[:2]] == ["2020-01", None]


@pytest.mark.parametrize("ids", [range(100, 106, 2), [5, 3, 9]])
def test_a_named_index_is_kept(predict, small_chunks, ids):
    frame = pd.DataFrame({"x": [7.0, 2.0, 8.0]}, pd.Index(ids, name="customer_id"))
    Path("parts").mkdir()
    frame.to_parquet("parts/0.parquet")
    for source, output in [
        ("parts/0.parquet", "out.parquet"),
        ("parts", "out.parquet"),
        ("parts", "out"),
    ]:
        predict(source, output)
        pd.testing.assert_frame_equal(pd.read_parquet(output)[["x"]], frame, check_index_type=False)
    predict("parts/0.parquet", "out.csv")
    assert pd.read_csv("out.csv")["customer_id"].tolist() == list(ids)


@pytest.mark.parametrize("name", [None, "__null_dask_index__", "visit"])
def test_an_index_is_no_feature(predict, name):
    index = pd.Index([0, 1, 2, 0, 1, 2, 7, 8, 9, 7, 8, 9], name=name)
    pd.DataFrame({"x": [1, 2] * 6, "y": list("aaaaaabbbbbb")}, index).to_parquet("in.parquet")
    training = granular.read_training("in.parquet", "y")
    assert list(training.X) == ["x"] and list(training.left_out.values()) == ["index"]
    if name != "visit":
        frame = granular.read_table("in.parquet")
        assert list(frame) == ["x", "y"] and frame.index.tolist() == index.tolist()


@pytest.mark.parametrize(
    "times",
    [
        pa.array([dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1), None], pa.timestamp("us")),
        pa.array([1_700_000_000_000_000_001, 0, None], pa.timestamp("ns")),
    ],
)
def test_int96_timestamps_are_unchanged(predict, times):
    Path("parts").mkdir()
    table = pa.table({"x": [1, 2, 3], "until": times})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    parquet.write_table(table, "parts/0.parquet", **options)
    for source in ("parts/0.parquet", "parts"):
        predict(source, "out.parquet")
        assert parquet.read_table("out.parquet")["until"].combine_chunks() == times


@pytest.mark.parametrize(
    ("log", "source", "named"),
    [
        ("_delta_log/0.json", "lake/sales", "Delta Lake"),
        ("_delta_log/0.json", "lake/sales/year=1", "Delta Lake"),
        ("_delta_log/0.json", "lake", "Delta Lake"),
        (".hoodie/hoodie.properties", "lake/sales", "Hudi"),
        ("metadata/v1.metadata.json", "lake/sales", "Iceberg"),
    ],
)
def test_a_table_with_a_log_of_deletions_is_refused(predict, log, source, named):
    Path("lake/sales/year=1").mkdir(parents=True)
    pd.DataFrame({"x": [1]}).to_parquet("lake/sales/year=1/0.parquet")
    Path("lake/sales", log).parent.mkdir()
    Path("lake/sales", log).write_text("{}")
    assert named in predict(source, "out.csv", status=2)


def test_text_that_parquet_stores_as_codes_comes_back_as_text(predict):
    rng, rows = np.random.default_rng(0), 40_000
    wards = rng.choice(np.array(["east", " west", "NA", None], object), rows)
    given = pa.table(
        {
            "ward": pa.array(wards, pa.string()),
            "note": pa.array(rng.choice(["", "é"], rows), pa.large_string()),
            "id": [f"patient {n}" for n in range(rows)],
            "tags": [["a"]] * rows,
        }
    )
    parquet.write_table(given, "in.parquet", row_group_size=25_000)
    Path("wards.rules").write_text("input ward: east, west\noutput y: a, b\nif ward is west then a")
    for output in ("out.parquet", "out.jsonl"):
        done = CliRunner().invoke(cli, ["predict", "wards.rules", "in.parquet", "-o", output])
        assert done.exit_code == 0, done.output
    found = parquet.read_table("out.parquet")
    assert found.select(given.column_names).equals(parquet.read_table("in.parquet"))
    statuses = {"east": "no-match", " west": "ok", "NA": "undecided", None: "undecided"}
    assert found["status"].to_pylist() == [statuses[ward] for ward in wards]
    assert found.to_pylist()[-50:] == json_lines("out.jsonl")[-50:]


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "PLAIN"])
def test_long_parquet_text_in_any_encoding_is_read(tmp_path, encoding):
    notes = [None] * 39_999 + ["seen"]
    options = {"use_dictionary": False, "column_encoding": {"note": encoding}}
    parquet.write_table(pa.table({"note": notes}), tmp_path / "t.parquet", 20_000, **options)
    assert granular.read_table(tmp_path / "t.parquet").note.dropna().tolist() == ["seen"]


def test_a_large_dictionary_is_not_written_again_for_each_part(predict, monkeypatch):
    monkeypatch.setattr("granular.tables.cells.CHUNK_CELLS", 2_000)
    names = [f"customer {hash((n // 40, 1))}" for n in range(80_000)]
    parquet.write_table(pa.table({"x": [1] * len(names), "name": names}), "in.parquet")
    predict("in.parquet", "out.parquet")
    assert Path("out.parquet").stat().st_size < 5 * Path("in.parquet").stat().st_size
