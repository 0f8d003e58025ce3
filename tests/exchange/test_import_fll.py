import math

import numpy as np
import pytest

import granular

FAN = """\
# Keeps the attic cool.
Engine: fan
InputVariable: heat
  description: degrees Celsius
  enabled: true
  range: 0.000 40.000
  lock-range: false
  term: cool Ramp 20.000 10.000
  term: hot Trapezoid 20.000 30.000 45.000 45.000
InputVariable: damp
  range: 0 1
  term: wet Ramp 0.2 1
OutputVariable: speed
  range: 0.000 100.000
  aggregation: Maximum
  defuzzifier: Centroid 200
  default: nan
  lock-previous: false
  term: slow Triangle 0 25 50
  term: fast Triangle 50 75 100
OutputVariable: noise
  aggregation: Maximum
  term: loud Spike 1 2
RuleBlock: main
  enabled: true
  conjunction: AlgebraicProduct
  disjunction: Maximum
  implication: Minimum
  activation: General
  rule: if heat is cool then speed is slow
  rule: if heat is very hot and damp is not wet then speed is fast with 0.5  # why not
  rule: if speed is fast then noise is loud
"""
FIRST_RULE = "rule: if heat is cool then speed is slow"


def changed(old, new):
    assert old in FAN
    return FAN.replace(old, new, 1)


def one_term(imported, term, settings=""):
    return imported(
        "fll",
        f"InputVariable: x\n{settings}\nterm: t {term}\nOutputVariable: y\nterm: c Constant 1\n"
        "RuleBlock:\nrule: if x is t then y is c",
    )


def test_a_whole_system_becomes_readable_rules(imported):
    rules = imported("fll", FAN)
    assert rules.degrees({"heat": 25, "damp": 0.4}) == pytest.approx(
        {"speed.slow": 0, "speed.fast": 0.25 * 0.75 * 0.5, "noise.loud": 0.25 * 0.75 * 0.5}
    )
    text = str(rules)
    assert "# degrees Celsius\ninput heat  # usual range 0..40\n  cool = falling(10, 20)\n" in text
    assert "output speed: slow, fast  # usual range 0..100, defuzzifier centroid\n  slow = " in text
    assert "# why not\nif heat is very hot and damp is not wet then fast with 0.5\n" in text
    assert "'loud' is kept without Spike 1 2" in text and "Keeps the attic cool" in text
    assert granular.parse(text) == rules


def test_a_cosine_under_an_output_is_kept_nearly(imported):
    text = str(imported("fll", changed("Spike 1 2", "Cosine 0.2 0.5")))
    assert "as a pi-curve, within 0.03.\n  loud = pi-curve(-0.05, 0.2, 0.2, 0.45)" in text


def test_rules_keep_the_lines_of_their_file(imported):
    assert [rule.name for rule in imported("fll", FAN).model.rules] == [
        f"line {n}" for n in (30, 31, 32)
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(imported, tmp_path, encoding):
    path = tmp_path / "FAN.FLL"
    text = FAN.replace("Celsius", "°C").replace("  ", "\t").rstrip().replace("\n", " \r\n")
    path.write_bytes(f"\r\n{text}".encode(encoding))
    assert granular.load(path) == imported("fll", FAN)


def sigmoid(x, centre, slope):
    return 1 / (1 + math.exp(-slope * (x - centre)))


@pytest.mark.parametrize(
    ("term", "degrees"),
    [
        ("Triangle 0 2 4", {1: 0.5, 2: 1, 5: 0}),
        ("Triangle 0 2 4 0.5", {1: 0.25, 2: 0.5}),
        ("Triangle -inf 2 4", {-99: 1, 3: 0.5}),
        ("Trapezoid 0 2 4 inf", {1: 0.5, 99: 1}),
        ("Trapezoid -inf 0 1 inf", {-9: 1, 9: 1}),
        ("Rectangle 3 1", {0.9: 0, 1: 1, 3: 1}),
        ("Ramp 4 0", {-1: 1, 1: 0.75, 5: 0}),
        ("Binary 2 -inf", {2: 1, 2.1: 0}),
        ("Constant 0.3", {-5: 0.3, 7: 0.3}),
        ("Discrete 1 0.2 3 0.6 0.5", {0: 0.1, 2: 0.2, 9: 0.3}),
        ("Discrete 0 1 2 1 2 0", {1.99: 1, 2: 0}),
        ("Gaussian 1 2", {3: math.exp(-0.5)}),
        ("GaussianProduct 1 2 4 1", {-1: math.exp(-0.5), 2: 1, 6: math.exp(-2)}),
        ("Bell 1 2 3", {5: 1 / 65}),
        ("Sigmoid 1 -2", {2: sigmoid(2, 1, -2)}),
        ("SigmoidProduct 1 2 -3 4", {3: sigmoid(3, 1, 2) * sigmoid(3, 4, -3)}),
        (
            "SigmoidDifference 1 1 5 2",
            {x: abs(sigmoid(x, 1, 1) - sigmoid(x, 2, 5)) for x in (0, 2, 3)},
        ),
        ("SigmoidDifference 4 2 2 1", {2: sigmoid(2, 1, 2) - sigmoid(2, 4, 2)}),
        ("SShape 0 4", {1: 0.125, 3: 0.875}),
        ("SShape 2 2", {2: 0, 2.001: 1}),
        ("ZShape 0 4", {1: 0.875}),
        ("PiShape 0 4 5 9", {1: 0.125, 4.5: 1, 8: 0.125}),
    ],
)
def test_shapes_mean_what_they_mean_in_fuzzylite(imported, term, degrees):
    rules = one_term(imported, term)
    assert {x: rules.degrees({"x": x})["c"] for x in degrees} == pytest.approx(degrees)


def test_a_range_binds_only_if_it_is_locked(imported):
    values = np.array([[-5.0], [0], [2], [10], [50]])
    free = one_term(imported, "Triangle -2 2 12", "range: 0 10")
    locked = one_term(imported, "Triangle -2 2 12", "range: 0 10\nlock-range: true")
    assert free.degrees(values).ravel() == pytest.approx([0, 0.5, 1, 0.2, 0])
    assert locked.degrees(values).ravel() == pytest.approx([0.5, 0.5, 1, 0.2, 0.2])
    edge = one_term(imported, "Trapezoid 0 0 10 10", "range: 0 10\nlock-range: true")
    assert edge.degrees(values).ravel().tolist() == [1] * 5


def test_a_locked_curve_refuses_what_it_cannot_clamp(imported):
    assert one_term(imported, "SShape 0 9", "range: 0 9\nlock-range: true").degrees({"x": 11})
    with pytest.raises(granular.DataError, match=r"outside the declared range 0\.\.9"):
        one_term(imported, "Gaussian 5 2", "range: 0 9\nlock-range: true").degrees({"x": 11})


@pytest.mark.parametrize(
    ("condition", "slow"),
    [
        ("heat is any", 1),
        ("heat is any and damp is wet", 0.25),
        ("heat is not any or damp is somewhat wet", 0.5),
        ("damp is not very wet", 1 - 0.0625),
        ("damp is not not wet", 0.25),
        ("damp is wet or heat is hot and heat is cool", 0.25),
        ("(damp is wet or heat is hot)and heat is cool", 0),
    ],
)
def test_conditions(imported, condition, slow):
    rules = imported("fll", changed("heat is cool", condition))
    assert rules.degrees({"heat": 25, "damp": 0.4})["speed.slow"] == pytest.approx(slow)


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        (FIRST_RULE, f"{FIRST_RULE} with 0", "cannot raise any degree"),
        ("main\n  enabled: true", "main\n  enabled: false", "its block is disabled"),
        ("enabled: true", "enabled: false", "'heat' is disabled"),
        ("  aggregation: Maximum", "  aggregation: Maximum\n  enabled: false", "is disabled"),
    ],
)
def test_what_never_fires_is_left_out_with_a_note(imported, old, new, note):
    rules = imported("fll", changed(old, new))
    assert rules.degrees({"heat": 0, "damp": 0})["speed.slow"] == 0
    assert note in str(rules) and "if heat is cool then speed is slow" in str(rules)


def test_the_keys_of_version_five(imported):
    old = changed("implication: Minimum\n  activation: General", "activation: Minimum")
    assert imported("fll", old.replace("aggregation", "accumulation")) == imported("fll", FAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("wet Ramp 0.2 1", "wet Spike 1 2", "the Spike term 'wet' of 'damp' cannot be imported"),
        ("wet Ramp 0.2 1", "wet Gaussian 1 2 0.5", "only straight lines can have a height"),
        ("wet Ramp 0.2 1", "wet Triangle 3 2 1", "out of order"),
        ("wet Ramp 0.2 1", "wet Triangle 1 2", "takes 3 numbers, not 2"),
        ("wet Ramp 0.2 1", "wet Ramp 0,2 1", "'0,2' is not a number"),
        ("wet Ramp 0.2 1", "wet Gaussian inf 1", "must be finite"),
        ("slow Triangle 0 25 50", "slow Linear 1 2 3", "'slow' is a Sugeno function"),
        ("hot Trapezoid", "cool Trapezoid", "'cool' is already declared on line 8"),
        ("aggregation: Maximum", "aggregation: BoundedSum", "accumulation 'BoundedSum'"),
        ("aggregation: Maximum", "aggregation: none", "Sugeno"),
        (
            "AlgebraicProduct",
            "EinsteinProduct",
            "'EinsteinProduct' cannot be imported as the 'and'",
        ),
        ("activation: General", "activation: Highest 2", "the activation 'Highest'"),
        ("very hot", "extremely hot", "the hedge 'extremely'"),
        ("very hot", "very not hot", "it must come first"),
        ("then speed is slow", "then speed is very slow", "'very' in a conclusion"),
        ("then speed is slow", "then heat is hot", "cannot conclude the input 'heat'"),
        ("heat is cool", "heat is cold", "'heat' has no term 'cold'; did you mean 'cool'?"),
        ("heat is cool", "haet is cool", "unknown variable 'haet'"),
        ("heat is cool", "speed is fast", "before line 31 concludes it"),
        ("heat is cool then", "heat cool then", "does not allow 'cool' here; expected 'is'"),
        ("heat is cool", "(" * 99 + "heat is cool" + ")" * 99, "nested more than 64 deep"),
        (
            "heat is cool",
            "heat is hot or heat is hot and (" * 40 + "heat is cool" + ")" * 40,
            "deep",
        ),
        ("then speed is slow", "then speed", "does not allow the end of the line here"),
        ("range: 0 1", "range 0 1", "a key, a colon and a value"),
        ("range: 0 1", "range: inf inf", "the lower first"),
        ("with 0.5", "with 7", "a weight lies between 0 and 1"),
        ("lock-range: false", "lock-ranges: no", "no setting 'lock-ranges'"),
        ("range: 0 1", "range: 1 0", "the lower first"),
    ],
)
def test_refusals_name_the_thing_and_its_line(refusal, old, new, message):
    line, found = refusal("fll", changed(old, new))
    assert new in line and message in found


def test_keywords_serve_as_names(imported):
    rules = imported("fll", FAN.replace("damp", "with").replace("wet", "if"))
    assert rules.degrees({"heat": 25, "with": 0.4})["speed.fast"] == pytest.approx(0.09375)


def test_only_what_a_rule_file_can_hold_is_imported(imported, refusal):
    deep = imported("fll", changed("heat is cool", "not " * 61 + "heat is not cool"))
    assert granular.parse(str(deep)) == deep
    classes = "".join(f"term: c{n} Constant {n}\n" for n in range(10_001))
    assert "more than 10,000 terms" in refusal("fll", f"OutputVariable: y\n{classes}")[1]


def test_blocks_must_agree_on_the_operators_that_they_use(imported, refusal):
    more = (
        "RuleBlock:\nconjunction: Minimum\nrule: if heat is hot {} damp is wet then speed is slow"
    )
    assert len(imported("fll", FAN + more.format("or")).model.rules) == 4
    assert "is min here and product on line 26" in refusal("fll", FAN + more.format("and"))[1]


@pytest.mark.parametrize("text", ["", "# nothing\n", "Engine: empty"])
def test_a_file_without_outputs(imported, text):
    with pytest.raises(granular.GranularError, match="declares no output"):
        imported("fll", text)
