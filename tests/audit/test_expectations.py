import pytest

import granular

RULES = """
input x in 0..30
input z
output y: a, b
if x > 15 ± 15 then a
if z > 0 then b with 0.5
"""


@pytest.mark.parametrize(
    ("line", "failure"),
    [
        ("x = 20, z = 0 gives a 0.67", None),
        ("x = 20, z = 0 gives a 0.667, b 0, a", None),
        ("x = 20, z = 0 gives a 0.66", "expected 'a' to be 0.66, but it is 0.667"),
        ("x = 20, z = 0 gives a 0.7", "expected 'a' to be 0.7, but it is 0.667"),
        ("x = 20, z = 0 gives a 0.6660", "expected 'a' to be 0.6660, but it is 0.66667"),
        ("x = 29, z = 0 gives a 1", "expected 'a' to be 1, but it is 0.967"),
        ("x = 3.75, z = 0 gives a 0.12", None),
        ("x = 3.75, z = 0 gives a 0.13", None),
        ("x = 20, z = 1 gives b", "expected 'b' to be chosen, but 'a' is"),
        ("x = 15, z = 1 gives a", "expected 'a' to be chosen, but 'a' and 'b' tie"),
        ("x = 0, z = 0 gives a", "expected 'a' to be chosen, but the status is no-match"),
        ("x = 20 gives a, b 0", None),
        ("x = 10 gives a", "but the status is undecided; the answer turns on 'z'"),
        ("x = 10 gives undecided, a 0.33", None),
        ("x = 0, z = 0 gives y is no-match", None),
        ("x = 15, z = 1 gives Tie", None),
        ("x = 20 gives undecided", "the status of 'y' to be undecided, but 'a' is chosen"),
        ("x = 10 gives tie", "to be tie, but the status is undecided"),
        ("x = 0, z = 1 gives a 1, b 1", "to be 1, but it is 0.000; expected 'b' to be 1"),
    ],
)
def test_an_expect_line(line, failure):
    rules = granular.parse(f"{RULES}expect {line}")
    findings = granular.check(rules)
    failed = [finding for finding in findings if finding.kind == "expect"]
    assert findings.passed == (failure is None) == (not failed)
    for finding in failed:
        assert failure in finding.message and finding.line == 7
        assert list(finding.witness) == ["x", "z"]


def test_a_status_needs_its_output_among_several_and_gives_way_to_a_class():
    text = f"{RULES}output match: tie, win\nalways tie with 1\nexpect x = 10 gives "
    rules = granular.parse(text + "y is undecided, tie")
    assert granular.check(rules).passed and str(rules).endswith("gives y is undecided, tie\n")
    with pytest.raises(granular.RulesError, match="name the output, as in 'y is undecided'"):
        granular.parse(text + "undecided")


def test_labels_and_decisions_count_as_chosen():
    for name in ("weather-warnings", "pump-faults", "contact-lenses", "satisfaction"):
        assert granular.check(granular.load(granular.example(name))).passed
