import math
import random

import pytest
from exchange.test_import_fcl import FUZZYLITE, KILN
from exchange.test_import_fll import FAN

import granular

BRAKE = """\
% Written in Octave.
[System]
Name='brake'
Type='mamdani'
Version=2.0
NumInputs=2
NumOutputs=1
NumRules=3
AndMethod='prod'
OrMethod='probor'
ImpMethod='prod'
AggMethod='max'
DefuzzMethod='mom'

[Input1]
Name='road speed'
Range=[0 100]
NumMFs=2
MF1='slow':'trapmf',[-10 0 20 60]
MF2='fast':'trimf',[20 100 180]

[Input2]
Name='wet, %'
Range=[0 1]
NumMFs=1
MF1='driver''s #1':'linsmf',[0 1]

[Output1]
Name='force'
Range=[0 1]
NumMFs=2
MF1='light':'zmf',[0 1]
MF2='hard':'smf',[0 1]

[Rules]
1 -1, 1 (1) : 1
2 1, 2 (0.5) : 2
0 1, 1 (0.1) : 1
"""
ROW = {"road speed": 40, "wet, %": 0.25}  # slow 0.5, fast 0.25


def changed(old, new):
    assert old in BRAKE
    return BRAKE.replace(old, new, 1)


def test_a_whole_system(imported):
    rules = imported("fis", BRAKE)
    assert list(rules.strengths(ROW).values()) == pytest.approx([0.375, 0.21875, 0.025])
    assert rules.degrees(ROW | {"road speed": 140})["hard"] == pytest.approx(0.3125)
    text = str(rules)
    assert "# usual range 0..1, defuzzifier mom, implication product\n  light = z-curve" in text
    assert 'if "road speed" is slow and "wet, %" is not "driver\'s #1" then light' in text
    assert granular.parse(text) == rules


@pytest.mark.parametrize(
    ("code", "degree"),
    [("1.2", 1 / 16), ("1.05", 0.5), ("1.40", 1 / 256), ("-1.2", 15 / 16), ("0.99", 1)],
)
def test_hedges(imported, code, degree):
    rules = imported("fis", changed("0 1, 1 (0.1)", f"0.000 {code} , 1.000 (1.000)"))
    assert list(rules.strengths(ROW).values())[2] == pytest.approx(degree)


def sigmoid(x, slope, centre):
    return 1 / (1 + math.exp(-slope * (x - centre)))


@pytest.mark.parametrize(
    ("shape", "degrees"),
    [
        ("'gaussmf',[2 1]", {3: math.exp(-0.5)}),
        ("'gaussmf',[2 0 0 0]", {2: math.exp(-0.5)}),
        ("'gauss2mf',[2 1 1 4]", {-1: math.exp(-0.5), 2: 1, 6: math.exp(-2)}),
        ("'gbellmf',[2 3 1]", {5: 1 / 65}),
        ("'sigmf',[-2, 1]", {2: sigmoid(2, -2, 1)}),
        ("'psigmf',[2 1 -3 4]", {3: sigmoid(3, 2, 1) * sigmoid(3, -3, 4)}),
        ("'dsigmf',[1 1 5 2]", {x: abs(sigmoid(x, 1, 1) - sigmoid(x, 5, 2)) for x in (1, 3)}),
        ("'smf',[0 4]", {1: 0.125}),
        ("'zmf',[0 4]", {1: 0.875}),
        ("'pimf',[0 4 5 9]", {3: 0.875, 8: 0.125}),
        ("'linzmf',[0 4]", {1: 0.75}),
        ("'trapmf',[-Inf -Inf 0 4]", {-9: 1, 1: 0.75}),
    ],
)
def test_shapes_mean_what_they_mean_in_matlab(imported, shape, degrees):
    rules = imported("fis", changed("'linsmf',[0 1]", shape))
    found = {x: 10 * list(rules.strengths(ROW | {"wet, %": x}).values())[2] for x in degrees}
    assert found == pytest.approx(degrees)


def test_terms_of_one_name_stay_apart(imported):
    rules = imported("fis", changed("'fast'", "'slow'"))
    assert list(rules.model.terms["road speed"]) == ["slow", "slow-2"]
    assert rules.degrees(ROW) == imported("fis", BRAKE).degrees(ROW)


def test_a_rule_that_lost_its_condition_is_left_out_with_a_warning(imported):
    with pytest.warns(UserWarning, match="it has no condition") as caught:
        rules = imported("fis", changed("0 1, 1 (0.1)", "0 0, 1 (0.1)"))
    assert caught[0].lineno == 38 and len(rules.model.rules) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Type='mamdani'", "Type='sugeno'", "type 'sugeno' cannot be imported"),
        ("AggMethod='max'", "AggMethod='sum'", "accumulation 'sum'"),
        ("OrMethod='probor'", "OrMethod='einstein_sum'", "'einstein_sum' cannot"),
        ("Version=2.0", "TypeReductionMethod='karnikmendel'", "'TypeReductionMethod' cannot"),
        ("'linsmf'", "'mymf'", "the mymf term"),
        ("NumRules=3", "NumRules=4", "the number of rules is 3, not 4"),
        ("NumMFs=2", "NumMFs=3", "the number of terms is 2"),
        ("[Input2]", "[Input3]", "expected [Input2]"),
        ("MF2='fast'", "MF3='fast'", "expected MF2"),
        ("2 1, 2", "2 1; 2", "FIS does not allow this line"),
        ("[System]", "[Rules]", "starts with [System]"),
        ("2 1, 2", "3 1, 2", "'road speed' has no term number 3"),
        ("2 1, 2", "2 1 1, 2", "a number for each variable"),
        ("2 1, 2", "2.3 1, 2", "the hedge in 2.3"),
        ("2 1, 2", "2 1, -2", "'not' in a conclusion"),
        ("(0.5) : 2", "(0.5) : 3", "1 for 'and' or 2 for 'or'"),
    ],
)
def test_refusals_name_the_thing_and_its_line(refusal, old, new, message):
    line, found = refusal("fis", changed(old, new))
    assert new in line and message in found


@pytest.mark.filterwarnings("ignore:the rule")
@pytest.mark.parametrize(
    ("suffix", "text"),
    [("fis", BRAKE), ("fll", FAN), ("fcl", KILN), ("fcl", FUZZYLITE)],
    ids=range(4),
)
def test_damaged_files_load_or_give_a_located_error(imported, suffix, text):
    rng, outcomes = random.Random(0), set()
    pieces = [*"();:,'[]=#\n -.", "1e999", "inf", "nan", "0", "not", "any", "(*", "é", "\0", ""]
    for _ in range(120):
        start = rng.randrange(len(text))
        damaged = text[:start] + rng.choice(pieces) + text[start + rng.choice([0, 1, 4, 30]) :]
        try:
            rules = imported(suffix, damaged)
        except granular.GranularError as error:
            outcomes.add("refused")
            assert "system." in str(error)
        else:
            outcomes.add("loaded")
            assert granular.parse(str(rules)) == rules
    assert outcomes == {"loaded", "refused"}
