"""Writes the inputs of `features.py` to this folder: `generated_tables.py MODEL SIZE`."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from workloads import workload

import granular

WARDS = [f"w{k}" for k in range(8)]


def shapes(size, rng):
    """Min/max rules for four classes, on 20 columns of numbers."""
    rows, rules = [(1_000, 25), (10_000, 250), (100_000, 2_500)][size - 1]
    load = workload(20, rules, 2, 5, 4, seed=7)
    table = load.rows(rows).round(2)
    noisy = table.x0 + table.x1 * (table.x2 > 40) - table.x3 / 2 + rng.normal(0, 5, rows)
    return load.text(), table.assign(y=[f"c{k}" for k in np.digitize(noisy, [20, 50, 85])])


def points(size, rng):
    """A risk with a score beside it, on 15 columns of numbers and 5 of text, with some blanks."""
    rows, rules = [(1_000, 20), (30_000, 60), (1_000_000, 200)][size - 1]
    numbers, words = [f"x{k}" for k in range(15)], [f"x{k}" for k in range(15, 20)]
    table = pd.DataFrame({name: rng.gamma(4, 12, rows).round(1) for name in numbers})
    table = table.assign(**{name: rng.choice(WARDS, rows) for name in words})

    def condition(name):
        if name in words:
            return f"{name} in ({', '.join(sorted(rng.choice(WARDS, 2, replace=False)))})"
        return f"{name} {rng.choice(['<', '>'])} {rng.integers(20, 80)} ± {rng.integers(2, 20)}"

    lines = [f"input {name} usually 44" for name in numbers]
    lines += [f"input {name}: {', '.join(WARDS)} usually w0" for name in words]
    lines += ["score alarm", "output y: c0, c1", "always c1 -1.5"]
    lines += [f"if x{k} > 80 then alarm +{1 + k % 3}" for k in range(5)]
    for _ in range(rules):
        names = rng.choice(table.columns, rng.choice([1, 1, 1, 2]), replace=False)
        weight = rng.choice([-1, 1]) * rng.uniform(1, 6) / rules**0.5
        lines.append(f"if {' and '.join(map(condition, names))} then c1 {weight:+.2f}")
    text = "\n".join(lines)
    is_positive = rng.random(rows) < granular.parse(text).degrees(table).c1
    table = table.mask((rng.random(table.shape) < 0.02) & (table.index.to_numpy() > 0)[:, None])
    return text, table.assign(y=np.where(is_positive, "c1", "c0"))


if __name__ == "__main__":
    model = {"shapes": shapes, "points": points}[sys.argv[1]]
    text, table = model(int(sys.argv[2]), np.random.default_rng(7))
    granular.parse(text).save("m.rules")
    granular.parse(text.rpartition("\n")[0]).save("old.rules")
    table.to_csv("t.csv", index=False)
    Path("row.json").write_text(json.dumps(table.drop(columns="y").iloc[0].to_dict()))
    few = table[:100_000]
    few = few.assign(site=[f"s{k % 5}" for k in few.index], y=few.y.where(few.index < 200))
    few.to_csv("few.csv", index=False)
