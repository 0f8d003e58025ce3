import json
from pathlib import Path

import networkx as nx
import pytest
from click.testing import CliRunner

import granular
from granular.cli.main import granular as cli

RULES = """\
input x
output code: None, 007, 7
granule digits: 007, 7
if x<3   then None # covers 5 rows, precision 1%
if x in 3..5 then 007  # covers 1 row, precision 100%
"""
LABELS = "input x\noutput tags: any of low, high\nif x < 5 then low\nif x > 2 then high\n"


def run(*arguments):
    return CliRunner().invoke(cli, list(arguments), catch_exceptions=False)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.rules").write_text(RULES)
    Path("bare.csv").write_text("x,z\n1,2\n")
    Path("tags.rules").write_text(LABELS)
    Path("a.csv").write_text(
        "X;Code;low;high;list\n1,5;None;1;0;low\n4;007;1;1;low/high\n9;7;0;0;\n"
    )


def test_the_report_has_the_fingerprint_and_the_files_own_rows():
    shown = run("evaluate", "a.rules", "a.csv", "--target", "code", "--finest", "0.5").stdout
    assert granular.load("a.rules").fingerprint in shown
    assert "1 row: 4" in shown
    assert "if x > 6 then new-class" in shown
    assert "finest at 0.5" in shown
    assert Path("a.rules").read_text() == RULES


def test_the_target_is_the_outputs_name_by_default():
    found = json.loads(run("evaluate", "a.rules", "a.csv", "--json").stdout)
    assert found["accuracy"] == pytest.approx(2 / 3)
    assert found["confusion"]["7"]["(no-match)"] == 1


def test_labels_may_be_ticked_or_listed():
    ticked = json.loads(run("evaluate", "tags.rules", "a.csv", "--json").stdout)
    options = ["--target", "list", "--label-separator", "/", "--json"]
    assert json.loads(run("evaluate", "tags.rules", "a.csv", *options).stdout) == ticked
    assert ticked["multilabel"]["hamming_loss"] == pytest.approx(1 / 6)


def test_update_refreshes_the_comments():
    assert "Updated 1 comment in a.rules" in run("evaluate", "a.rules", "a.csv", "--update").stderr
    assert Path("a.rules").read_text() == RULES.replace(
        "5 rows, precision 1%", "1 row, precision 100%"
    )


def test_the_graph_is_shown_and_saved():
    assert "digits" in run("graph", "a.rules").stdout
    found = json.loads(run("graph", "a.rules", "a.csv", "-o", "a.graphml", "--json").stdout)
    assert found["rows"] == 3
    assert nx.read_graphml("a.graphml").number_of_edges() == len(found["edges"]) == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "a.rules", "a.csv", "--target", "cod"], "did you mean 'Code'"),
        (["evaluate", "a.rules", "a.csv", "--target", "list", "--update"], "the right column"),
        (["evaluate", "a.rules", "a.csv", "--output-name", "y"], "no output 'y'"),
        (["evaluate", "tags.rules", "a.csv", "--target", "low"], "column for 'high'"),
        (["evaluate", "a.rules", "bare.csv"], "--target"),
        (["graph", "a.rules", "-o", "a.txt"], ".graphml"),
        (["graph", "a.rules", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert Path("a.rules").read_text() == RULES


def test_figures_that_differ_from_the_tables_point_to_update():
    assert "beside 1 rule differ" in run("evaluate", "a.rules", "a.csv").stderr
    assert "differ" not in run("evaluate", "a.rules", "a.csv", "--update").stderr
    assert not run("evaluate", "a.rules", "a.csv").stderr
    assert not run("evaluate", "tags.rules", "a.csv").stderr


def test_invalid_cells_of_rows_that_are_set_aside_are_not_counted():
    Path("b.csv").write_text("x,code\n1,None\nlots,\nmany,7\n")
    result = run("evaluate", "a.rules", "b.csv", "--invalid", "missing")
    assert "Read 1 invalid cell as" in result.stderr and "Set aside 1 row" in result.stdout
