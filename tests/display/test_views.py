import io

import pytest
from rich.cells import cell_len
from rich.console import Console

import granular
from granular.display.console import plain_text

AWKWARD = granular.parse(r"""
input "[red]x"  # [bold]note[/bold] :smile:
  "[/]" = rising(0, 1)
output "<b>": "[link=z]a", "\u001b[2J"
granule "[i]": "[link=z]a"
"[u]label": if "[red]x" is "[/]" then "[link=z]a"
""")


def views(rules, row):
    return rules, rules.explain(row), granular.relevance(rules)


def test_users_text_stays_text_in_a_terminal_and_a_notebook():
    for view in views(AWKWARD, {"[red]x": 0.5}):
        console = Console(file=io.StringIO(), width=80)  # a user's own, with markup switched on
        console.print(view)
        printed = console.file.getvalue()
        assert "[red]x" in printed and "[link=z]a" in printed and "\x1b" not in printed
        assert "<b>" not in view._repr_mimebundle_()["text/html"]
    assert "[bold]note[/bold] :smile:" in plain_text(AWKWARD)


@pytest.fixture(scope="module")
def large():
    names = [f"a-feature-with-a-long-name-{k}" for k in range(5)]
    classes = [f"class-{k}" for k in range(26)]
    lines = [*(f"input {name}" for name in names), f"output y: {', '.join(classes)}"]
    for k, name in enumerate(classes):
        lines.append(f"if {' and '.join(f'{each} > {k} ± 2' for each in names)} then {name}")
    return granular.parse("\n".join(lines)), dict.fromkeys(names, 3)


def test_large_views_fit_80_columns_and_cut_nothing_off(large):
    for view in views(*large):
        printed = plain_text(view, width=80)
        assert max(map(cell_len, printed.splitlines())) <= 80
        assert "…" not in printed and "class-25" in printed


def test_a_large_explanation_leads_with_what_decides(large, satisfaction):
    long, short = (
        repr(large[0].explain(large[1])),
        repr(satisfaction.explain({"age": 30, "hours": 47})),
    )
    assert long.index("What decides") < long.index("1. Fuzzification")
    assert short.index("4. Aggregation") < short.index("What decides")


def test_the_hierarchy_is_a_tree_and_degrees_are_bars():
    rules = granular.load(granular.example("pump-faults"))
    assert "  hydraulic\n  ├─ cavitation\n  └─ blockage\n" in plain_text(rules)
    printed = repr(rules.explain(dict.fromkeys(rules.model.inputs) | {"flow": 52.5}))
    (line,) = (
        line for line in printed.splitlines() if line.startswith("  hydraulic") and "█" in line
    )
    assert "0.50..1.00" in line and line.count("█") == line.count("░") == 12


def test_rules_break_between_their_conditions_in_diff_and_evaluate(large):
    rules, row = large
    other = granular.parse(str(rules).replace("then class-3", "then class-4"))
    for view in granular.diff(rules, other, [row]), granular.evaluate(rules, [row], ["class-0"]):
        lines = [line for line in plain_text(view, 80).splitlines() if "±" in line]
        assert lines and all(line.count("±") == line.count("a-feature") for line in lines)


@pytest.mark.parametrize(
    ("classes", "heading"), [(2, "category-0"), (9, " 9 category-8"), (26, "commonest mistakes")]
)
def test_a_confusion_table_fits_the_terminal_in_one_piece(classes, heading):
    names = [f"category-{k}" for k in range(classes)]
    rules = granular.parse(f"input x\noutput y: {', '.join(names)}\nif x > 0 then category-0")
    shown = plain_text(granular.evaluate(rules, [[1]] * classes, names), 80)
    table = shown.split("Confusion")[1].split("Rules")[0]
    assert heading in table and table.count("\n─") == 1 and "hit rate" not in shown


def test_conditions_are_explained_in_the_order_of_their_inputs():
    rules = granular.parse('input z\ninput "a b"\noutput y: c\nif "a b" > 1 and z > 2 then c')
    shown = plain_text(rules.explain({"z": 3, "a b": 3}))
    assert shown.index("z > 2") < shown.index('"a b" > 1')


def test_of_many_classes_at_zero_only_the_nearest_are_explained(large):
    rules, row = large
    shown = plain_text(rules.explain(row))
    assert shown.count("comes closest") == 5 and "and 16 more classes at 0" in shown
