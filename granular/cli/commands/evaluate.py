"""`granular evaluate`"""

from __future__ import annotations

from typing import Any

import rich_click as click

from granular.cli.learner_options import COLUMNS, label_separator_option
from granular.cli.output import (
    guess_option,
    invalid_option,
    json_option,
    print_json,
    print_note,
    print_view,
)
from granular.cli.table_options import table_options
from granular.errors import DataError


@click.command("evaluate")
@click.argument("path", metavar="RULES")
@click.argument("data")
@click.option(
    "--target", **COLUMNS, help="The true label, or 0/1 labels. By default, as the rules name them."
)
@label_separator_option
@click.option("--output-name", metavar="NAME", help="Which output to score, if there are several.")
@click.option(
    "--finest",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="DEGREE",
    help="Also score the finest class or granule that reaches this degree.",
)
@click.option("--update", is_flag=True, help="Refresh the figures in the rule file's comments.")
@guess_option
@invalid_option
@table_options
@json_option
def command(
    path: str,
    data: str,
    target: list[str],
    label_separator: str | None,
    output_name: str | None,
    update: bool,
    reading: dict[str, Any],
    as_json: bool,
    **options: Any,
) -> None:
    """Score rules against a labelled table: in all, and for each class, level and rule."""
    from granular.audit.evaluation import evaluate, update_comments
    from granular.audit.evaluation.comments import other_figures
    from granular.cli.labelled_table import read_labelled
    from granular.loading import load
    from granular.model.names import count

    rules = load(path)
    X, y = read_labelled(rules.model, data, target, output_name, reading)
    if y is None:
        raise DataError("no column is named like the rules' output; name the labels with --target")
    found = evaluate(rules, X, y, output=output_name, separator=label_separator, **options)
    if update:
        changed = count(update_comments(path, found), "comment")
        print_note(f"Updated {changed} in {path}.")
    print_json(found.to_dict()) if as_json else print_view(found)
    if not update and not as_json and (stale := other_figures(found)):
        print_note(
            f"The figures beside {count(stale, 'rule')} differ from this table's; "
            "--update would replace them."
        )
