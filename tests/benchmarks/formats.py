"""Checks imported systems against the tools that they come from, and times both.

    python tests/benchmarks/formats.py FOLDER

FOLDER holds fcl/ with a .fld table from jFuzzyLogic beside each system, and fll/ and fis/ with the
same systems in both formats. The last two need pyfuzzylite (`pip install --no-deps pyfuzzylite`).
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from workloads import workload

import granular

ROWS = 20_000


def fcl_error(path):
    table = pd.read_csv(path.with_suffix(".fld"), sep=r"\s+", float_precision="round_trip")
    strengths = granular.load(path).strengths(table).to_numpy()
    theirs = table[[name for name in table if "." in name]].to_numpy()
    assert strengths.shape == theirs.shape
    return np.abs(strengths - theirs).max()


def rows_for(engine):
    """Values across each range and a tenth beyond it, a fifth of them on round numbers."""
    rng, columns = np.random.default_rng(0), {}
    for variable in engine.input_variables:
        shares = rng.uniform(-0.1, 1.1, ROWS)
        shares = np.where(rng.random(ROWS) < 0.2, (shares * 20).round() / 20, shares)
        columns[variable.name] = variable.minimum + shares * variable.drange
    return pd.DataFrame(columns)


def their_degrees(engine, frame):
    for variable in engine.output_variables:
        variable.fuzzy.clear()
    for name, values in frame.items():
        engine.input_variable(name).value = values.to_numpy()
    for block in engine.rule_blocks:
        block.activate()
    return {
        (variable.name, term.name): variable.fuzzy.activation_degree(term)
        for variable in engine.output_variables
        for term in variable.terms
    }


def fastest(function, *arguments):
    times = []
    for _ in range(7):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def compare(path, importer):
    with warnings.catch_warnings(record=True) as losses:
        warnings.simplefilter("always")
        try:
            rules = granular.load(path)
        except granular.RulesError as error:
            return f"refused on line {error.problems[0].line}: {error.problems[0].message}"
    twin = path.parent.parent / "fll" / f"{path.stem}.fll"
    engine = importer.from_file(twin)
    frame = rows_for(engine)
    theirs, ours = their_degrees(engine, frame), rules.degrees(frame)
    # FIS cannot hold a rule that reads an output, so such a file has no rules for some outputs.
    ruled = {target.output for rule in rules.model.rules for target in rule.conclusions}
    error = max(
        np.abs(ours[name] - theirs[target.output, target.name]).max()
        for target, name in rules.model.results.items()
        if target.output in ruled
    )
    exported = their_degrees(importer.from_string(granular.to_fll(rules)), frame)
    back = max(np.abs(exported[key] - theirs[key]).max() for key in theirs if key[0] in ruled)
    assert max(error, back) < 1e-9, path
    speed = fastest(their_degrees, engine, frame) / fastest(rules.degrees, frame)
    loading = fastest(importer.from_file, twin) / fastest(granular.load, path)
    lost = f"; {len(losses)} rules have no condition" if losses else ""
    return (
        f"error {error:.0e}, exported {back:.0e}; degrees {speed:.1f}x, load {loading:.1f}x{lost}"
    )


def main(folder):
    warnings.simplefilter("ignore")
    for path in sorted(folder.glob("fcl/*.fcl")):
        print(f"{path.name:26} error {(error := fcl_error(path)):.0e}")
        assert error < 1e-6, path
    import fuzzylite

    for path in sorted([*folder.glob("fll/*.fll"), *folder.glob("fis/*.fis")]):
        print(f"{path.name:26} {compare(path, fuzzylite.FllImporter())}")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "large.fll")
        path.write_text(granular.to_fll(granular.parse(workload(20, 2500, 2, 5, 4, seed=7).text())))
        loading = fastest(fuzzylite.FllImporter().from_file, path) / fastest(granular.load, path)
    print(f"{'2,500 generated rules':26} load {loading:.1f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
