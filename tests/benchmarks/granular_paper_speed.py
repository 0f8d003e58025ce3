"""Times `evaluate`, `class_graph` and fuzzy boxes on generated data, in CPU seconds on one thread.

    python tests/benchmarks/granular_paper_speed.py [--quick]

The peer of `evaluate` is scikit-learn's metrics, which are handed the degrees and choices and give
no intervals and no figures for rules. `evaluate`'s time includes running the rules.
"""

import sys
import time

import pandas as pd
from sklearn import metrics
from sklearn.datasets import make_classification

import granular


def seconds(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def peer_report(y, best, degrees):
    metrics.precision_recall_fscore_support(y, best, zero_division=0)
    metrics.confusion_matrix(y, best)
    for name in degrees:
        metrics.roc_auc_score(y == int(name), degrees[name])


if __name__ == "__main__":
    sizes = [1_000, 100_000] + [1_000_000] * ("--quick" not in sys.argv)
    values, labels = make_classification(
        sizes[-1], 12, n_informative=6, n_classes=6, random_state=0
    )
    table = pd.DataFrame(values).add_prefix("x")
    rules = granular.FuzzyRuleClassifier().fit(table[:3000], labels[:3000]).rulebase_
    granular.evaluate(rules, table[:100_000], labels[:100_000])  # loads the kernels
    granular.class_graph(rules, table[:100])
    granular.FuzzyBoxClassifier().fit(table[:100], labels[:100])
    print(f"{len(rules.model.rules)} rules, 6 classes")
    for rows in sizes:
        X, y = table[:rows], labels[:rows]
        best = rules.classify(X, guess=True)["best"].astype(int).to_numpy()
        own = seconds(granular.evaluate, rules, X, y, n_jobs=1)
        peer = seconds(peer_report, y, best, rules.degrees(X))
        graph = seconds(granular.class_graph, rules, X, n_jobs=1)
        print(
            f"{rows:>9,} rows: evaluate {own:.3f}, scikit-learn {peer:.3f} ({peer / own:.1f}x), "
            f"class_graph {graph:.3f}"
        )
    for rows, least in ((1_000, 1), (10_000, 1), (100_000, 20)):
        learner = granular.FuzzyBoxClassifier(min_coverage=least)
        fit = seconds(learner.fit, table[:rows], labels[:rows])
        print(f"{rows:>9,} rows: fuzzy boxes with min_coverage={least} {fit:.2f}")
