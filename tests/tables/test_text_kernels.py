"""The compiled passes over text, each beside a plain twin. GRANULAR_FUZZ multiplies the cases."""

import ctypes
import io
import mmap
import os
import random
import re
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from granular.errors import GranularError
from granular.jit.standalone import Standalone
from granular.tables import delimited, read_table, text_kernels
from granular.tables.text_volume import volume
from granular.tables.totals_and_footnotes import _has_stem

SCALE = int(os.environ.get("GRANULAR_FUZZ", "1"))
BLANK = [(None,), (" ",)]  # an empty line in a single column, which is left out later


def texts(cells, slack=32):
    """A column with that many bytes after its last cell, which tempt a pass to read on."""
    return pa.array(["9", *cells, "7" * slack], pa.large_string())[1:-1]


def test_the_kernel_splits_a_block_as_the_plain_reader_does():
    chance, compared = random.Random(3), 0
    cells = ["", "a", "é b", "x" * 33, "y" * 70, '""', '"a,b"', '"a""b"', '""""', '"\r\n\n\r"']
    for _ in range(SCALE * 1500):
        width, end = chance.randint(1, 4), chance.choice(["\n", "\r\n"])
        length = chance.choice([1, 3, 8, 8, 8, 8, 8, 8, 8, 150])
        rows = [",".join(chance.choices(cells, k=width)) for _ in range(length)]
        block = end.join(rows) + chance.choice(["", end])
        if chance.random() < 0.5:
            place = chance.randint(0, len(block))
            block = (
                block[:place] + chance.choice(['"', ",", " ", "\r", "\n", ""]) + block[place + 1 :]
            )
        if found := text_kernels.split(block.encode(), ",", width, list(range(width))):
            lines, columns = found
            for array in lines, *columns.values():
                array.validate(full=True)
            plain = list(delimited.split_records(io.StringIO(block, newline=""), ","))
            fast = zip(*(column.tolist() for column in columns.values()), strict=True)
            for row, record in zip(fast, plain, strict=True):
                assert list(row) == [c or None for c in record] or (not record and row in BLANK), (
                    block
                )
            assert "".join(lines.tolist()) == block
            alone = [next(delimited.split_records(iter([n]), ",")) for n in lines.tolist()]
            assert alone == plain, block
            compared += 1
    assert compared > 500


@pytest.mark.usefixtures("either_splitter")
def test_a_label_is_noticed_wherever_it_stands():
    for size in range(70):
        for word, found in {"SUM": True, "Total": True, "gesamt": True, "su m": False}.items():
            for text in ("x" * size + word, word + "x" * size):
                assert _has_stem(pa.array([text], pa.large_string())) == found


def random_decimal(chance):
    text = "".join(chance.choices("0123456789", k=chance.choice([*range(9), *range(18)])))
    for extra in chance.choices([".", ".", "", "", "", "", "", "-", "e", " ", "/", ":", "é"], k=2):
        place = chance.randint(0, len(text))
        text = text[:place] + extra + text[place:]
    return chance.choice(["", "-"]) + text


def test_the_kernel_reads_a_decimal_as_python_does_or_declines():
    chance, compared = random.Random(5), 0
    for _ in range(SCALE * 4000):
        text = random_decimal(chance) or "-0"
        found = text_kernels.short_decimals(texts(["1", None, text], chance.choice([0, 8])))
        is_short = re.fullmatch(r"-?[0-9]*\.?[0-9]*", text) and 0 < sum(map(str.isdigit, text)) < 16
        assert bool(found) == bool(is_short), text
        if found:
            assert [each.hex() for each in found.values[1:]] == ["nan", float(text).hex()]
            assert found.has_blank and found.has_point == ("." in text)
            assert found.has_leading_zero or not re.fullmatch("0[0-9]+", text)
            compared += 1
    assert compared > 500


def test_a_long_column_of_decimals_is_read_across_its_pieces():
    rng = np.random.default_rng(0)
    cells = [
        f"{x:.{k}f}"
        for x, k in zip(rng.normal(0, 999, 3000), rng.integers(0, 9, 3000), strict=True)
    ]
    pieces = pa.chunked_array([texts(cells[:1100]), texts([]), texts(cells[1100:], 0)])
    found = text_kernels.short_decimals(pieces)
    assert found.values.tolist() == list(map(float, cells)) and not found.has_blank
    assert not text_kernels.short_decimals(texts([*cells[:700], "1x", *cells[700:]]))


def test_the_kernel_numbers_distinct_cells_as_they_come():
    chance = random.Random(6)
    for _ in range(SCALE * 200):
        sizes = chance.choices([0, 1, 2, 7, 8, 9, 17, 32, 33, 70], k=chance.choice([3, 60, 400]))
        words = ["".join(chance.choices("a" * 20 + "é\0", k=size)) or None for size in sizes]
        cells = chance.choices(words, k=500)
        distinct, codes = text_kernels.encoded(texts(cells))
        assert distinct == list(dict.fromkeys(cells)) and [distinct[k] for k in codes] == cells
    assert text_kernels.encoded(texts(map(str, range(300)))) is None
    assert text_kernels.encoded(texts(["a"], slack=3)) is None


def test_bytes_under_a_null_are_not_read():
    _, *buffers = pa.array(["1", "2", "1", "9" * 40], pa.large_string()).buffers()
    column = pa.Array.from_buffers(pa.large_string(), 3, [pa.py_buffer(b"\x03"), *buffers])
    assert np.isnan(text_kernels.short_decimals(column).values).tolist() == [False, False, True]
    assert text_kernels.joined(texts("abc"), [column], ",").to_pybytes() == b"a,1\nb,2\nc,\n"


def test_the_kernel_joins_rows_as_python_does():
    chance, cells = random.Random(7), [None, "a", "é" * 16, "x" * 33, "y" * 100]
    for _ in range(SCALE * 200):
        rows = [chance.choices(cells, k=3) for _ in range(chance.choice([0, 1, 30]))]
        lines = [f"{row[0] or ''};" + chance.choice(["", "\n", "\r\n"]) for row in rows]
        added = [texts([row[k] for row in rows], chance.choice([0, 40])) for k in (1, 2)]
        expected = "".join(f"{a or ''};;{b or ''};{c or ''}\n" for a, b, c in rows)
        assert text_kernels.joined(texts(lines, 0), added, ";").to_pybytes() == expected.encode()


@pytest.mark.skipif(sys.platform != "linux", reason="it forbids a page through libc")
def test_no_pass_reads_past_the_end_of_its_text():
    memory = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    start = np.frombuffer(memory, np.uint8).ctypes.data
    assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(start + mmap.PAGESIZE), mmap.PAGESIZE, 0)

    class Text(bytes):
        def __buffer__(self, _flags):
            memory[mmap.PAGESIZE - len(self) : mmap.PAGESIZE] = bytes(iter(self))
            return memoryview(memory)[mmap.PAGESIZE - len(self) : mmap.PAGESIZE]

    for size in range(1, 140):
        lines, columns = text_kernels.split(Text(b"1,2\n" * size + b"3,"), ",", 2, [0, 1])
        assert columns[0].tolist() == ["1"] * size + ["3"]
        assert text_kernels.joined(lines, [], ",").to_pybytes().endswith(b"1,2\n3,\n")
        buffers = [None, pa.py_buffer(np.arange(size + 1)), pa.py_buffer(Text(b"5" * size))]
        column = pa.Array.from_buffers(pa.large_string(), size, buffers)
        assert text_kernels.short_decimals(column).values.tolist() == [5] * size
        assert text_kernels.encoded(column[: max(0, size - 32)]) or size < 32
        assert not text_kernels.holds_stem(buffers[2], [b"sum"] * 3)


@pytest.mark.filterwarnings("ignore::granular.errors.TableWarning")
@pytest.mark.parametrize("compiles", [True, False], ids=["compiled", "failing to compile"])
def test_a_long_file_is_typed_as_a_short_one_is(save, monkeypatch, compiles):
    kinds = [
        ["1", "25", "-3", "0"],
        ["1", "2.0", "30.00"],
        ["1.5", "-0.25", ".5", "7"],
        ["1.234", "2.500"],
        ["007", "012", "100"],
        ["5", "05", "17", "18", "19"],
        ["0.5", "05", "1"],
        ["123456789012345", "1"],
        ["1234567890123456789", "1"],
        ["<=50K", ">50K"],
        ["1,5", "2"],
    ]
    if not compiles:
        monkeypatch.setattr(Standalone, "entry", lambda *_: None)
    chance = random.Random(8)

    def outcome(path, opened, declared):
        monkeypatch.setattr(volume, "opened", opened)
        try:
            return read_table(path, **declared)
        except GranularError as error:
            return pd.DataFrame({"error": [str(error)]})

    for _ in range(SCALE * (150 if compiles else 10)):
        pools = [each + chance.choice([[], [], [""], ["NA"]]) for each in chance.sample(kinds, 3)]
        table = pd.DataFrame(
            {name: chance.choices(p, k=30) for name, p in zip("abc", pools, strict=True)}
        )
        path = save(table.to_csv(index=False, sep=chance.choice(",;")))
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", chance.choice([150, 5000]))
        declared = chance.choice([{}, {}, {"numbers": ["a"], "categories": ["b"]}])
        short, long = (outcome(path, size, declared) for size in (-(2**60), 2**60))
        pd.testing.assert_frame_equal(long, short, check_exact=True)
