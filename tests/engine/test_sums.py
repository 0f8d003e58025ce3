import math
import random

import numpy as np
import pandas as pd
import pytest
from naive import Naive
from random_rules import random_rows, random_rules

import granular
from granular.engine.plan import Calc
from granular.engine.planner import new_planner
from granular.engine.vm.jit_policy import pace

CURB = """
input confused: yes, no
input urea in 0..100
input resp in 0..80 step 1
input systolic in 0..300 step 1
input age in 18..120
score curb
if confused then curb +1
if urea > 7 then curb +1
if resp >= 30 then curb +1
if systolic < 90 then curb +1
if age >= 65 then curb +1
output severity: low < moderate < high
if curb <= 1 then low
if curb = 2 then moderate
if curb >= 3 then high
"""


def ask(rules, guess=False, **values):
    rules = granular.parse(rules) if isinstance(rules, str) else rules
    return rules.query(dict.fromkeys(rules.model.inputs) | values, guess=guess)


def tolerance(rules):
    """Totals are rounded, and a root or a steep shape then magnifies their last decimal."""
    return {"atol": 1e-4 if "somewhat" in str(rules) else 1e-7, "err_msg": str(rules)}


def everything(rules, frame):
    """Estimates, lower bounds and upper bounds of the degrees and then the scores."""
    answers = [rules.query(row) for row in frame.to_dict("records")]
    rows = [
        [
            *zip(a.degrees.values(), a.lower.values(), a.upper.values(), strict=True),
            *a.scores.values(),
        ]
        for a in answers
    ]
    return np.moveaxis(np.array(rows), 2, 0)


def naively(rules, frame, usual=False):
    rows = [Naive(rules.model, row, usual) for row in frame.to_dict("records")]
    both = [[*row.bounds().values(), *map(row.total, rules.model.scores)] for row in rows]
    return np.moveaxis(np.array(both), 2, 0)


def test_the_engine_equals_a_naive_evaluator_and_bounds_at_least_as_tightly(either_kernel):
    settled = 0
    for seed in range(120):
        # Whether a let over a score is missing depends on how tightly the score is bounded.
        rules = random_rules(seed, without=["let"] * (seed % 2), version=2)
        frame = random_rows(rules, 10, seed, missing=0.2 * (seed % 2))
        estimates, lower, upper = everything(rules, frame)
        least, most = naively(rules, frame)
        np.testing.assert_allclose(np.clip(lower, least, most), lower, **tolerance(rules))
        np.testing.assert_allclose(np.clip(upper, least, most), upper, **tolerance(rules))
        least, most = naively(rules, frame, usual=True)
        np.testing.assert_allclose(np.clip(estimates, least, most), estimates, **tolerance(rules))
        settled += (least == most).mean() / 120
        table = rules.classify(frame)
        np.testing.assert_array_equal(table.iloc[:, -estimates.shape[1] :], estimates)
        np.testing.assert_array_equal(
            rules.degrees(frame), estimates[:, : len(rules.model.results)]
        )
    assert settled > 0.8  # so most of the comparisons above are equalities


def test_every_step_of_a_plan_is_compared_with_the_naive_evaluator():
    """The kernel's dispatch ends in `else`, so a step with no formula would get another's."""
    waiting = set(Calc)
    for seed in range(150):
        rules = random_rules(seed, version=2)
        planner = new_planner(circuit := rules.evaluator.circuit, complete=False)
        planner.spans(circuit.results + circuit.scores)
        if drawn := waiting & {step.calc for step in planner.plan.steps}:
            waiting -= drawn
            frame = random_rows(rules, 40, seed)
            _, lower, _ = everything(rules, frame)
            least, most = naively(rules, frame)
            np.testing.assert_allclose(np.clip(lower, least, most), lower, **tolerance(rules))
    assert not waiting


def test_every_filling_of_blanks_lands_within_the_bounds():
    for seed in range(100):
        rules = random_rules(seed, without=["is missing", "codes", "flags"], version=2)
        gappy = random_rows(rules, 12, seed, missing=0.3)
        estimates, lower, upper = everything(rules, gappy)
        fillings = (random_rows(rules, 12, 1000 + filling) for filling in range(2))
        others = [everything(rules, gappy.where(gappy.notna(), each)) for each in fillings]
        for found in (estimates, *others):
            np.testing.assert_allclose(np.clip(found, lower, upper), found, **tolerance(rules))


def test_a_row_has_the_same_bits_compiled_or_not_and_beside_blanks_or_not(monkeypatch):
    for seed in range(25):
        rules = random_rules(seed, version=2)
        whole, gappy = (random_rows(rules, 70, seed, missing) for missing in (0, 0.2))
        tables = []
        for allowance in (math.inf, 0):
            monkeypatch.setattr(pace, "allowance", allowance)
            tables.append(rules.classify(pd.concat([whole, gappy]), reasons=2, guess=True))
        pd.testing.assert_frame_equal(*tables, check_exact=True)
        alone = rules.classify(whole, reasons=2, guess=True)
        pd.testing.assert_frame_equal(alone, tables[0][:70], check_exact=True)


def test_the_order_of_lines_changes_no_bit():
    rng = random.Random(0)
    lines = [f"if x > {k} ± 7 then s {rng.uniform(-1e7, 1e7):+.3f}" for k in range(12)]
    frame, found = pd.DataFrame({"x": np.linspace(0, 12, 50)}), set()
    for _ in range(5):
        rng.shuffle(lines)
        rules = granular.parse("\n".join(["input x", "score s", *lines]))
        found.add((rules.fingerprint, *rules.classify(frame)["s"]))
    assert len(found) == 1


def test_decimal_points_reach_their_threshold():
    text = "score s\nalways s +0.7\nalways s +0.1\noutput y: hit\nif s >= 0.8 then hit"
    assert ask(text).degrees == {"hit": 1.0}


def test_a_condition_on_a_score_is_settled_across_its_whole_range():
    high = ask(CURB, confused="yes", urea=9, resp=31)
    assert high.scores["curb"] == (3, 3, 5) and high.choices["severity"].best == ("high",)
    # Neither end of 1..3 is 2, but the middle is.
    wide = ask(CURB, confused="yes", urea=1, resp=10)
    assert wide.upper["moderate"] == 1 and wide.choices["severity"].status == "undecided"
    either = CURB.replace("curb = 2", "curb = 1 or curb = 2").replace("<= 1", "= 0")
    assert ask(either, confused="yes", urea=1, resp=10, age=30).lower["moderate"] == 1


def test_a_let_over_an_unsettled_score_is_unknown():
    text = "input x\nscore s\nif x > 1 then s +1\nlet t = s\noutput y: a\nif t >= 0 then a"
    assert (ask(text).lower, ask(text, x=0).lower) == ({"a": 0}, {"a": 1})


@pytest.mark.parametrize(
    ("lines", "least", "most"),
    [
        ("input x\nif x < 0 then s +3\nif x > 5 then s +2\nif x in 1..2 then s +1", 0, 3),
        ("input x in 0..9 step 1\nif x <= 2 then s +1\nif x >= 3 then s +2", 1, 2),
        ("input x in 0..9\nif x <= 2 then s +1\nif x >= 3 then s +2", 0, 2),
        ("input x in 0..100\nif x > 50 ± 100 then s +4", 1, 3),
        ("input x\nif x > 5 ± 5 and x < 4 ± 3 then s +16", 0, 7),
        ("input x: a, b, c\nif x is a then s +1\nif x is not a then s -2", -2, 1),
        ("input x\nlet d = 1 / x\nif d < 0 then s +2\nif d >= 0 then s +3", 2, 3),
        ("input x\nscore t\nif x > 0 then t +1\nif t = 0 then s +5\nif t >= 1 then s +7", 5, 7),
        (
            "input x\na = gaussian(0, 2)\nb = gaussian(1, 2)\n"
            "if x is a then s +1\nif x is b then s +1",
            0,
            round(2 * math.exp(-1 / 32), 9),
        ),
    ],
)
def test_rules_on_one_unknown_are_bounded_together(lines, least, most):
    assert ask(f"score s\n{lines}").scores["s"] == (least, least, most)


def test_usually_gives_a_best_estimate_and_leaves_the_status_alone():
    text = """input x usually 8\ninput z usually 0\noutput y: good, bad\nalways bad -1
        if x > 5 then bad +2\nif z is missing then bad +0.5"""
    answer = ask(text)
    assert answer.degrees["bad"] == pytest.approx(1 / (1 + math.exp(-1.5)))
    assert answer.lower["bad"] == pytest.approx(1 / (1 + math.exp(0.5)))
    assert answer.to_dict()["status"] == "undecided" and answer.to_dict()["best"] == []
    rules = granular.parse(text)
    guessed = rules.classify({"x": None, "z": None}, guess=True).iloc[0]
    assert (guessed.best, guessed.status) == ("bad", "undecided")
    assert ask(text, guess=True).choices["y"].best == ("bad",)


def test_huge_totals_still_give_probabilities():
    text = "input x\noutput y: a, b, c\nalways a +900\nif x > 0 then b +2000, c -5000"
    assert ask(text, x=1).degrees == {"a": 0, "b": 1, "c": 0}
    assert (ask(text).lower["b"], ask(text).upper["b"]) == (0, 1)


@pytest.mark.parametrize(
    ("formula", "x", "value"),
    [
        ("-2 ^ 2", 0, -4), ("(-2) ^ 2", 0, 4), ("2 ^ 3 ^ 2", 0, 512), ("-x ^ -1", 4, -0.25),
        ("x ^ 0.5", -1, None), ("x ^ -1", 0, None), ("x ^ 0", 0, 1), ("10 ^ x", 400, None),
        ("ln(x)", 0, None), ("sqrt(x)", -1, None), ("exp(x)", 800, None), ("abs(x)", -3, 3),
        ("min(x, 1)", None, None), ("max(1, x, 3)", 2, 3), ("1 / x if x > 0 else 5", 0, 5),
        ("1 if x > 0 else 2", None, None), ("0 if x is missing else x", None, 0),
    ],
)  # fmt: skip
def test_formulas(formula, x, value, either_kernel):
    rules = granular.parse(f"input x\nlet f = {formula}\noutput y: a\nif f > 0 or x > 0 then a")
    assert rules.explain({"x": x}).derived["f"].value == value


def test_only_multiples_of_a_step_are_valid():
    rules = granular.parse("input t in 30..45 step 0.1\nscore s\nif t >= 38.1 then s +1")
    near = 38.099999999999994
    assert ask(rules, t=near).scores["s"].value == 1
    assert rules.classify(pd.DataFrame({"t": [near, 38.0, 45.00000000001]})).s.tolist() == [1, 0, 1]
    for data in ({"t": 38.05}, pd.DataFrame({"t": [38.0, 38.05]})):
        with pytest.raises(granular.DataError, match=r"38\.05 is not a multiple of 0\.1"):
            rules.classify(data)
    assert (
        ask(rules, t=None).scores["s"] == rules.query({"t": 38.05}, invalid="missing").scores["s"]
    )


def test_each_missing_code_can_have_its_own_rule(either_kernel):
    rules = granular.parse(
        """input m missing -7, -8, refused\nscore s\nif m is missing -8 then s +1
        if m is missing refused then s +2\nif m is missing then s +10"""
    )
    assert rules.classify(pd.DataFrame({"m": [-7, -8, 3, None]})).s.tolist() == [10, 11, 0, 10]
    assert rules.classify(pd.DataFrame({"m": ["-8", "Refused", "NA"]})).s.tolist() == [11, 12, 10]


def news2(p):
    def band(x, *steps):
        return next(points for limit, points in steps if x <= limit)

    return [
        band(p.resp, (8, 3), (11, 1), (20, 0), (24, 2), (99, 3)),
        band(p.spo2, (91, 3), (93, 2), (95, 1), (100, 0)),
        2 * (p.oxygen == "yes"),
        band(p.systolic, (90, 3), (100, 2), (110, 1), (219, 0), (999, 3)),
        band(p.pulse, (40, 3), (50, 1), (90, 0), (110, 1), (130, 2), (999, 3)),
        3 * (p.consciousness != "alert"),
        band(round(p.temperature * 10), (350, 3), (360, 1), (380, 0), (390, 1), (999, 2)),
    ]


def test_the_early_warning_example_is_news2():
    rules, rng, count = (
        granular.load(granular.example("early-warning")),
        np.random.default_rng(0),
        100_000,
    )
    patients = pd.DataFrame(
        {
            "resp": rng.integers(6, 28, count),
            "spo2": rng.integers(89, 101, count),
            "oxygen": rng.choice(["yes", "no", "no"], count),
            "systolic": rng.integers(80, 230, count),
            "pulse": rng.integers(35, 140, count),
            "consciousness": rng.choice(["alert"] * 9 + ["confusion", "pain"], count),
            "temperature": rng.integers(345, 400, count) * 0.1,
        }
    )
    parts = np.array([news2(patient) for patient in patients.itertuples()])
    total, table = parts.sum(axis=1), rules.classify(patients)
    bands = [total >= 7, total >= 5, parts.max(axis=1) == 3]
    assert (table.news == total).all()
    assert (table.best == np.select(bands, ["high", "medium", "low-medium"], "low")).all()
    for column, name in enumerate(patients):
        lower, upper = rules.bounds(patients.assign(**{name: None}), scores=True)
        rest = total - parts[:, column]
        assert (lower.news == rest).all() and (upper.news == rest + parts[:, column].max()).all()


def reasons(text, most=3, **values):
    rules = granular.parse(text) if isinstance(text, str) else text
    table = rules.classify(dict.fromkeys(rules.model.inputs) | values, reasons=most)
    return table.filter(like="reasons").iloc[0].tolist()


def test_reasons_are_inputs_ranked_by_their_points_beyond_the_usual():
    card = granular.load(granular.example("scorecard"))
    row = {"utilisation": 0.75, "late": 2, "age": 52, "housing": "owner"}
    assert reasons(card, **row) == ["late +1.9|utilisation +1.26"] * 2
    assert reasons(card, 1, **row) == ["late +1.9"] * 2
    assert reasons(card, **row | {"late": 0, "age": 75}) == ["age +0.51", "else (line 20)"]
    assert reasons(card, **row | {"utilisation": 0.15, "late": 3}) == ["", "arrears"]


def test_a_class_s_reasons_are_measured_against_its_best_rival():
    text = """input p\ninput q\ninput r\noutput y: a, b, c
        if p > 0 then a +3, b +1\nif q > 0 and r > 0 then a +2, c +0.5\nif r > 0 then b +1.5"""
    assert reasons(text, p=1, q=1, r=1) == ["p +2|q +1"]
    assert reasons(text, p=0, q=1, r=1) == ["q +1"]


def test_a_rule_that_reads_a_score_passes_on_its_reasons():
    row = {"confused": "yes", "urea": 9, "resp": 31, "systolic": 120, "age": 20}
    assert reasons(CURB, **row) == ["confused +1|resp +1|urea +1"]
    nested = CURB + "score beds\nif curb >= 3 then beds +6\nif age < 30 then beds +2.5"
    assert reasons(nested, **row)[1] == "age +2.5|confused +2|resp +2"


def test_a_low_score_is_explained_by_the_points_that_it_lost():
    text = """input late\ninput income\nscore s\nalways s +600\nif late > 0 then s -80
        if income > 50 then s +20\noutput y: decline, approve
        if s < 590 then decline\nif s >= 590 then approve"""
    assert reasons(text, late=1, income=60) == ["late -80"]
    assert reasons(text, late=0, income=60) == ["income +20"]


@pytest.mark.parametrize("size", [3, 50, 51, 130])
def test_any_set_of_categories_picks_out_its_own(size, either_kernel):
    names, rng = [f"k{n}" for n in range(size)], np.random.default_rng(size)
    table = pd.DataFrame({"ward": [*names, None]})
    sets = [names[::2], [names[0], names[-1]], [names[0], *names[2:]]]
    sets += (sorted(set(rng.choice(names, 9))) for _ in range(10))
    for chosen in sets:
        text = (
            f"input ward: {', '.join(names)}\noutput y: a\nif ward in ({', '.join(chosen)}) then a"
        )
        lower, upper = granular.parse(text).bounds(table)
        assert lower.a.tolist() == [*(name in chosen for name in names), 0]
        assert upper.a.tolist() == [*lower.a[:-1], 1]
