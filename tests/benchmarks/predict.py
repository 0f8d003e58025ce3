"""`granular predict` on a long CSV file, against pandas merely reading and writing it.

    python tests/benchmarks/predict.py [--rows 5000000] [--cells decimals|whole|mixed] [--no-pandas]

Each figure is for a whole process, start-up included. `--rows 500000` takes under a minute.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from workloads import medium

from granular.tables.writing import arrow_column, table_writer

STEP = 50_000
# Pandas gets the easiest columns to add: two constant words, and degrees that are all 0.5.
PANDAS = """
import sys, pandas
frame = pandas.read_csv(sys.argv[1])
frame = frame.assign(best="c0", status="ok", **{f"c{k}": 0.5 for k in range(int(sys.argv[3]))})
frame.to_csv(sys.argv[2], index=False)
"""


def write_rows(path, rows, inputs, cells):
    """Numbers from 0 to 100. `mixed` has empty cells and NA, and a text column with quotes."""
    random, names = np.random.default_rng(0), [f"x{k}" for k in range(inputs)]
    with table_writer(path, [*names, "note"] if cells == "mixed" else names) as write:
        for start in range(0, rows, STEP):
            values = random.uniform(0, 100, (min(STEP, rows - start), inputs))
            frame = pd.DataFrame(values.round(0 if cells == "whole" else 3))
            if cells == "mixed":
                frame = frame.astype(str).mask(values < 0.2, "NA").mask(values > 99.8)
                frame["note"] = random.choice(["Smith, J", "Zoë", "ok"], len(frame))
            write([arrow_column(column) for _, column in frame.items()])


def measure(*arguments):
    """Wall seconds, CPU seconds and peak megabytes of one Python process."""
    # A small process starts it, since a child's peak counts the memory that it is forked with.
    runner = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "use = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(use.ru_utime + use.ru_stime, use.ru_maxrss)"
    )
    command = [sys.executable, "-c", runner, sys.executable, *map(os.fspath, arguments)]
    start = time.perf_counter()
    cpu, peak = subprocess.run(command, check=True, capture_output=True).stdout.split()
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, float(cpu), int(peak) * unit / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--cells", choices=["decimals", "whole", "mixed"], default="decimals")
    parser.add_argument("--no-pandas", action="store_true")
    parser.add_argument("--reasons", metavar="N", help="also time the same with N reasons")
    options, workload = parser.parse_args(), medium()

    def show(label, figures):
        print(f"{label:>26}: {figures[0]:6.1f} s wall {figures[1]:6.1f} s CPU {figures[2]:6.0f} MB")
        return np.array(figures)

    with tempfile.TemporaryDirectory() as folder:
        rules, data, output = (Path(folder) / name for name in ("a.rules", "in.csv", "out.csv"))
        rules.write_text(workload.text())
        predict = ["-c", "from granular.cli.main import main; main()", "predict", rules, data]
        ours = []
        for rows in (options.rows // 10, options.rows):
            write_rows(data, rows, workload.inputs, options.cells)
            if not ours:
                measure(*predict, "-o", output)  # fills numba's cache
            ours.append(show(f"granular, {rows:,} rows", measure(*predict, "-o", output)))
        wall, cpu, _ = ours[1] / ours[0]
        print(f"ten times the rows: {wall:.1f} times the wall time, {cpu:.1f} times the CPU")
        if options.reasons:
            reasoned = measure(*predict, "-o", output, "--reasons", options.reasons)
            wall, cpu, _ = show(f"with {options.reasons} reasons", reasoned) / ours[1]
            print(f"reasons take {wall:.2f} times the wall time, {cpu:.2f} times the CPU")
        if not options.no_pandas:
            theirs = measure("-c", PANDAS, data, output, str(workload.classes))
            wall, cpu, _ = ours[1] / show(f"pandas, {options.rows:,} rows", theirs)
            print(f"granular takes {wall:.2f} of pandas's wall time, {cpu:.2f} of its CPU")


if __name__ == "__main__":
    main()
