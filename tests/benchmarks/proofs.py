"""Times check, why-not, diff and evaluate on learned and on generated rule bases.

python tests/benchmarks/proofs.py DATA_FOLDER [--quick]

The folder holds segment.csv, at any depth. `--quick` leaves out the largest rule base.
"""

import argparse
import random
import statistics
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import workloads
from sklearn import metrics

import granular
from granular.model.statements import Rule


def timed(action):
    wall, cpu = time.perf_counter(), time.process_time()
    result = action()
    return result, time.perf_counter() - wall, time.process_time() - cpu


def time_check(name, rules):
    steps = []
    found, wall, cpu = timed(lambda: granular.check(rules, progress=steps.append))
    kinds = dict(Counter(finding.kind for finding in found))
    open_lines = sum(len(doubt.lines) for doubt in found.not_proven)
    print(
        f"check    {name}, {len(rules.model.rules):,} rules: {wall:.2f} s ({cpu:.2f} s CPU), "
        f"{kinds}, {open_lines} not proven, {len(steps)} progress steps"
    )


def time_why_not(name, rules, rows, count):
    rng, times, proven = random.Random(0), [], 0
    (output,) = rules.model.outputs.values()
    for _ in range(count):
        row = rows.iloc[rng.randrange(len(rows))].to_dict()
        best = rules.query(row).choices[output.name].best
        target = rng.choice([each for each in output.classes if each not in best])
        result, _, cpu = timed(lambda row=row, target=target: granular.why_not(rules, row, target))
        times.append(cpu)
        proven += result.proven
    print(
        f"why-not  {name}: median {statistics.median(times):.3f} s, slowest {max(times):.3f} s "
        f"(CPU), {proven} of {count} proven smallest"
    )


def time_diff(name, rules):
    statements = list(rules.model.statements)
    others = [each for each in statements if not isinstance(each, Rule)]
    kept = list(rules.model.rules)
    weaker = [replace(rule, weight=rule.weight / 2, label=None) for rule in kept[:20]]
    variants = {
        "reordered, with 20 weaker copies": others + kept[::-1] + weaker,
        "one rule removed": others + kept[1:],
    }
    for words, variant in variants.items():
        other = granular.RuleBase.from_statements(variant)
        result, wall, cpu = timed(lambda other=other: granular.diff(rules, other))
        print(f"diff     {name}, {words}: {wall:.2f} s ({cpu:.2f} s CPU), same={result.same}")


def time_blame(name, rules, rows):
    """The rows that change when every third rule is halved, without the search for a proof."""
    statements = [
        replace(each, weight=each.weight / 2) if isinstance(each, Rule) and k % 3 == 0 else each
        for k, each in enumerate(rules.model.statements)
    ]
    other = granular.RuleBase.from_statements(statements)
    result, _, cpu = timed(lambda: granular.diff(rules, other, rows, time_limit=1e-9))
    changed = sum(len(group.rows) for group in result.groups)
    print(f"blame    {name}, {changed:,} of {len(rows):,} rows change: {cpu:.2f} s CPU")


def time_evaluate(name, rules, X, y):
    """The peer classifies, then takes scikit-learn's tables and AUCs, without intervals."""

    def peer():
        answers = rules.classify(X, guess=True)
        metrics.classification_report(y, answers["best"], zero_division=0)
        metrics.confusion_matrix(y, answers["best"])
        return [metrics.roc_auc_score(y == each, answers[each]) for each in y.unique()]

    own, theirs = (
        min(timed(action)[2] for _ in range(5))
        for action in (lambda: granular.evaluate(rules, X, y), peer)
    )
    print(f"evaluate {name}, {len(X):,} rows: {own:.3f} s CPU, {theirs / own:.1f}x scikit-learn")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    paths = sorted(
        arguments.folder.rglob("segment.csv"), key=lambda path: "papers" not in path.parts
    )
    table = granular.read_table(paths[0])
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    medium, compact = workloads.medium(), granular.FuzzyRuleClassifier(combine="max").fit(X, y)
    cases = {
        "Prism on segment": (granular.PrismClassifier().fit(X, y).rulebase_, X),
        "compact on segment": (compact.rulebase_, X),
        "generated trapezoids": (granular.parse(medium.text()), medium.rows(100)),
    }
    for name, (rules, rows) in cases.items():
        time_check(name, rules)
        time_why_not(name, rules, rows, 10 if arguments.quick else 30)
        time_diff(name, rules)
        if rows is X:
            time_evaluate(name, rules, X, y)
    rows = medium.rows(100_000)
    labels = "c" + (rows["x0"] // 15).astype(int).astype(str)
    time_evaluate("generated trapezoids", cases["generated trapezoids"][0], rows, labels)
    time_blame("generated trapezoids", cases["generated trapezoids"][0], rows)
    if not arguments.quick:
        rules = granular.parse(workloads.large().text())
        time_check("generated trapezoids", rules)
        time_diff("5,000 generated rules", rules)


if __name__ == "__main__":
    main()
