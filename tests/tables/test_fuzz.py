"""Seeded fuzzing. Set GRANULAR_FUZZ to a whole number to run that many times as many cases."""

import csv
import gzip
import io
import os
import random
import zipfile

import pandas as pd
import pytest

from granular.batch.extending import extend_table
from granular.data.training_reader import read_training
from granular.errors import GranularError
from granular.tables import delimited, read_table, write_table
from granular.tables.regular_text import Grammar, read_regular

SCALE = int(os.environ.get("GRANULAR_FUZZ", "1"))
CSV = b"""\
id,x,note,class
001,1.5,"a, b",yes
002,"1,234.5",c,no
003,NA,"d
""e"" f",yes
Total,1236,,
"""
ARFF = b"@relation r\n@attribute x real\n@attribute class {a,'b c'}\n@data\n1,a\n{0 2,1 'b c'}\n"
PIECES = [
    *(bytes([code]) for code in b",;\t|\"'\n\r {}%?.-e0\0\xff\xe9"),
    b"1e999",
    b"9" * 30,
    b"\xef\xbb\xbf",
    b"sep=",
    b"x",
    b"\n\n",
]


def mutated(content, chance):
    for _ in range(chance.randint(1, 5)):
        start = chance.randrange(len(content) + 1)
        piece = chance.choice([b"", chance.choice(PIECES), chance.randbytes(1)])
        stop = start + chance.choice([0, len(piece), len(piece), 1, 12])
        content = content[:start] + piece + content[stop:]
    return content


def with_a_mutated_sheet(workbook, chance):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, mutated(old.read(name), chance) if "sheet1" in name else old.read(name)
            )
    return result.getvalue()


@pytest.mark.parametrize("kind", ["csv", "arff", "gz", "xlsx", "sheet", "parquet"])
def test_damaged_files_raise_only_our_errors(save, tmp_path, kind):
    chance = random.Random(kind)
    seed = {"csv": CSV, "arff": ARFF, "gz": gzip.compress(CSV, mtime=0)}.get(kind)
    if seed is None:
        path = tmp_path / ("seed.parquet" if kind == "parquet" else "seed.xlsx")
        write_table(read_table(save(CSV)), path)
        seed = path.read_bytes()
    uses = [
        read_table,
        lambda path: read_training(path, ["class"]),
        lambda path: extend_table(
            path, pd.DataFrame.isna, tmp_path / "out.csv", numbers=["x"], categories=["class"]
        ),
    ]
    refused = 0
    for _ in range(SCALE * (250 if kind == "csv" else 60)):
        path = save((with_a_mutated_sheet if kind == "sheet" else mutated)(seed, chance))
        try:
            chance.choice(uses)(path)
        except GranularError as error:
            refused += bool(str(error))
    assert refused


@pytest.mark.usefixtures("either_splitter")
def test_any_cells_come_back_wherever_blocks_fall(save, tmp_path, monkeypatch):
    chance = random.Random(1)
    for _ in range(SCALE * 60):
        rows = [
            [
                str(n),
                *("".join(chance.choices('ab ,;"\n\r\té1', k=chance.randint(0, 4))) for _ in "ab"),
            ]
            for n in range(8)
        ]
        text = io.StringIO()
        csv.writer(text).writerows([["n", "a", "b"], *rows])
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", chance.randint(1, 120))
        extend_table(
            save(text.getvalue()),
            lambda frame: frame,
            tmp_path / "out.csv",
            numbers=["n"],
            categories=[],
        )
        with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
            assert list(csv.reader(file))[1:] == [[*row, row[0]] for row in rows]


def test_arrow_splits_a_block_as_the_plain_reader_does():
    chance, compared = random.Random(2), 0
    for _ in range(SCALE * 3000):
        block = "".join(
            chance.choices(['"', '""', ",", ",", "a", " ", "\n", "\r"], k=chance.randint(1, 9))
        )
        if columns := read_regular(block.encode(), Grammar(",", 2), unread=[chance.randrange(3)]):
            plain = delimited.split_records(io.StringIO(block, newline=""), ",")
            fast = zip(*(column.fill_null("").tolist() for column in columns), strict=True)
            assert [list(row) for row in fast] == [row or ["", ""] for row in plain], block
            split = [next(delimited.split_records(iter([n]), ",")) for n in columns.lines.tolist()]
            assert split == list(delimited.split_records(io.StringIO(block, newline=""), ","))
            compared += 1
    assert compared > 100


@pytest.mark.usefixtures("either_splitter")
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_the_output_does_not_depend_on_blocks_or_threads(save, tmp_path, monkeypatch, n_jobs):
    chance = random.Random(4)
    regular = ["", "a", " ", '"007"', '""', '"a,b"', '"a""b"', '"two\nlines"', "\ufeffé"]
    irregular = {'5" pipe': '"5"" pipe"', ' "a" ': "a"}

    def output(path):
        options = {"numbers": ["n"], "categories": [], "n_jobs": n_jobs}
        extend_table(path, lambda frame: frame[["n"]] + 1, tmp_path / "out.csv", **options)
        return (tmp_path / "out.csv").read_bytes().decode().removeprefix("\ufeff")

    for _ in range(SCALE * 12):
        text, expected = "a,n,b\n", "a,n,b,predicted n\n"
        for n in range(30):
            row = f"{chance.choice(regular)},{n},{chance.choice(regular)}"
            written = row
            if chance.random() < 0.05:
                row, written = (f"x,{n},{cell}" for cell in chance.choice([*irregular.items()]))
            text += row + chance.choice(["\n"] * 9 + ["\r\n"] * 5 + ["\n\n", "\r"])
            expected += f"{written},{n + 1}\n"
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", chance.choice([1, 40, 90, 2000]))
        path = save(text, encoding=chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
        if chance.random() < 0.3:
            path = save(gzip.compress(path.read_bytes()))
        assert output(path) == expected
