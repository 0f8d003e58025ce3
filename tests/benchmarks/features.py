"""Every feature through Python, the command line and the REPL, at three sizes, with peak memory.

Run as `python tests/benchmarks/features.py [FEATURE ...] [--sizes 1,2,3] [--models points,shapes]`.
`generated_tables.py` has the models and their sizes. Each cell is a process of its own: Python and
REPL times are of a second call, and command-line times include starting up. `first run` must also
compile.
"""

import argparse
import contextlib
import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Feature(NamedTuple):
    python: str = ""
    command: str = ""
    repl: str = ""
    peer: str = ""
    peer_name: str = ""


FOREST = "sklearn.ensemble.RandomForestClassifier().fit(X, y)", "random forest"
BOOSTING = (
    "sklearn.ensemble.HistGradientBoostingClassifier().fit(coded, y)",
    "gradient boosting",
)
TREE = "sklearn.tree.DecisionTreeClassifier().fit(X, y)", "decision tree"
FEATURES = {
    "load": Feature("granular.load('m.rules')", "fmt --check m.rules", "reload"),
    "show": Feature("str(rules)", "show m.rules", "show"),
    "query": Feature("rules.query(row)", "query m.rules {row}", "x0=50"),
    "explain": Feature("rules.explain(row)", "query m.rules {row} --explain", "why"),
    "degrees": Feature("rules.degrees(X)"),
    "bounds": Feature("rules.bounds(gappy)"),
    "predict": Feature(
        "rules.classify(granular.read_table('t.csv'))",
        "predict m.rules t.csv -o out.csv --force",
        "predict! out.csv",
        peer="pandas.read_csv('t.csv').to_csv('out.csv')",
        peer_name="pandas, copying the file",
    ),
    "reasons": Feature(
        "rules.classify(X, reasons=3)",
        "predict m.rules t.csv -o out.csv --force --reasons 3",
        "predict! out.csv --reasons 3",
    ),
    "learn": Feature(
        "granular.FuzzyRuleClassifier().fit(X, y)",
        "learn t.csv --target y --cv 0",
        "learn! y --cv 0",
        *BOOSTING,
    ),
    "validate": Feature(
        "granular.cross_evaluate(granular.FuzzyRuleClassifier(), X, y)",
        "learn t.csv --target y",
        "learn! y",
    ),
    "whole": Feature(
        "granular.FuzzyRuleClassifier(whole_points=True).fit(X, y)",
        "learn t.csv --target y --whole-points --cv 0",
        "learn! y --whole-points --cv 0",
    ),
    "min/max": Feature(
        "granular.FuzzyRuleClassifier(combine='max').fit(X, y)",
        "learn t.csv --target y --combine max --cv 0",
        "learn! y --combine max --cv 0",
        *FOREST,
    ),
    "prism": Feature(
        "granular.PrismClassifier().fit(X, y)",
        "learn t.csv --target y --method prism --cv 0",
        "learn! y --method prism --cv 0",
        *TREE,
    ),
    "boxes": Feature(
        "granular.FuzzyBoxClassifier(min_coverage=10).fit(X, y)",
        "learn t.csv --target y --method boxes --min-coverage 10 --cv 0",
        "learn! y --method boxes --min-coverage 10 --cv 0",
        *FOREST,
    ),
    "multitask": Feature(
        "granular.MultitaskPNBCClassifier(task='site').fit(sited, few)",
        "multitask few.csv --target y --task site -o filled.csv --force",
        peer="sklearn.semi_supervised.LabelSpreading(kernel='knn').fit(X, few.factorize()[0])",
        peer_name="label spreading",
    ),
    "task file": Feature(
        "granular.MultitaskPNBCClassifier(task='site').fit(sited, few).rulebase_",
        "multitask few.csv --target y --task site --save tasks.rules --force",
    ),
    "drift": Feature(
        "granular.drift(rules, X, gappy)", "drift m.rules t.csv few.csv", "drift few.csv"
    ),
    "relevance": Feature("granular.relevance(rules)", "relevance m.rules", "relevance"),
    "evaluate": Feature("granular.evaluate(rules, X, y)", "evaluate m.rules t.csv", "evaluate y"),
    "check": Feature("granular.check(rules)", "check m.rules", "check"),
    "why-not": Feature(
        "granular.why_not(rules, row, 'c1')", "why-not m.rules c1 {row}", "why-not c1"
    ),
    "diff": Feature(
        "granular.diff(granular.load('old.rules'), rules)",
        "diff old.rules m.rules",
        "diff old.rules",
    ),
    "sql": Feature(
        "granular.to_sql(rules, table='t')", "convert m.rules out.sql --force", "convert! out.sql"
    ),
    "code": Feature(
        "granular.to_html(rules)", "convert m.rules page.html --force", "convert! page.html"
    ),
    "report": Feature(
        "granular.report(rules, X, y)",
        "report m.rules t.csv -o out.html --force",
        "report! out.html",
    ),
}
# By default, each model times only what is meant for it.
LEFT_OUT = {
    "points": {"min/max", "prism", "boxes", "multitask"},
    "shapes": {"learn", "validate", "whole", "task file", "drift", "relevance", "code"},
}


def assignments():
    row = json.loads(Path("row.json").read_text())
    return " ".join(f"{name}={value}" for name, value in row.items())


def second_call(kind, code):
    """Runs in the child process, and prints the seconds."""
    import numpy as np
    import pandas
    import sklearn

    import granular
    from granular.cli.repl.dispatch import execute
    from granular.cli.repl.session import Session

    table, unlabelled = pandas.read_csv("t.csv"), pandas.read_csv("few.csv")
    X, sited = table.drop(columns="y"), unlabelled.drop(columns="y")
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    coded = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    row = json.loads(Path("row.json").read_text())
    names = {"granular": granular, "pandas": pandas, "sklearn": sklearn, "row": row}
    names |= {"rules": granular.load("m.rules"), "X": X, "y": table.y, "gappy": gappy}
    names |= {"sited": sited, "few": unlabelled.y, "coded": coded}
    session = Session()
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()) as notes,
    ):
        if kind == "repl":
            for line in ("load m.rules", "table t.csv", assignments()):
                execute(session, line)
        for _ in range(2):
            start = time.perf_counter()
            execute(session, code) if kind == "repl" else exec(code, names)
            elapsed = time.perf_counter() - start
    assert "error:" not in notes.getvalue() and "Traceback" not in notes.getvalue(), (
        notes.getvalue()
    )
    print(elapsed)


def measure(kind, code, **environment):
    if not code:
        return f"{'':17}"
    words = [__file__, "--child", kind, code]
    if kind == "command":
        words = ["-m", "granular", *shlex.split(code.format(row=assignments()))]
    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *words], stdout=printed, stderr=printed, env=os.environ | environment
        )
        _, status, usage = os.wait4(child.pid, 0)
        elapsed, child.returncode = time.perf_counter() - start, status
        printed.seek(0)
        output = printed.read()
    assert status == 0, output[-2000:]
    seconds = elapsed if kind == "command" else float(output.split()[-1])
    return f"{seconds:8.4f} {usage.ru_maxrss / 1024:5.0f} MB"


def time_features(names, model, size):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # In a child too, since a process starts with its parent's peak memory.
        writer = Path(__file__).with_name("generated_tables.py")
        subprocess.run([sys.executable, writer, model, size], check=True)
        for name in names:
            if name in FEATURES:
                *codes, peer_name = FEATURES[name]
                cells = map(measure, ("python", "command", "repl", "python"), codes)
                print(f"{name:10} {size:5}{' '.join(cells)} {peer_name}".rstrip(), flush=True)
            elif name == "first run" and size == "1":
                command = FEATURES["validate"].command
                cold = measure("command", command, NUMBA_CACHE_DIR=f"{folder}/cache")
                print(f"{name:10} {size:5}{'':17} {cold}", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("features", nargs="*")
    parser.add_argument("--sizes", default="1,2,3")
    parser.add_argument("--models", default=",".join(LEFT_OUT))
    options = parser.parse_args()
    for model in options.models.split(","):
        print(f"{model:16}{'Python':>17} {'command line':>17} {'REPL':>17} {'peer':>17}")
        usual = [name for name in (*FEATURES, "first run") if name not in LEFT_OUT[model]]
        for size in options.sizes.split(","):
            time_features(options.features or usual, model, size)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        second_call(*sys.argv[2:])
    else:
        main()
