import pandas as pd

import granular


def test_more_classes_than_a_byte_can_count():
    names = [f"c{k}" for k in range(300)]
    lines = ["input x", f"output y: {', '.join(names)}"]
    rules = granular.parse("\n".join(lines + [f"if x = {k} then c{k}" for k in range(300)]))
    confusion = granular.evaluate(rules, pd.DataFrame({"x": range(1, 301)}), names).confusion
    assert confusion.loc["c298", "c299"] == confusion.loc["c299", "(no-match)"] == 1
