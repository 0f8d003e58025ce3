"""`granular report`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import rich_click as click

from granular.cli.learner_options import COLUMNS, label_separator_option
from granular.cli.output import guess_option, invalid_option, json_option, print_json, print_note
from granular.cli.proof_options import time_limit_option
from granular.cli.table_options import table_options
from granular.errors import FileError, GranularError


@click.command("report")
@click.argument("path", metavar="RULES")
@click.argument("data", required=False)
@click.option("-o", "--output", required=True, metavar="OUT.html", help="The page.")
@click.option(
    "--target", **COLUMNS, help="The true label, or 0/1 labels. By default, as the rules name them."
)
@click.option(
    "--rows",
    type=click.IntRange(0, 20),
    default=0,
    metavar="N",
    help="Explain N right and N wrong rows. This puts their values in the page.",
)
@click.option("--title", metavar="TEXT", help="The page's heading; by default the file's name.")
@label_separator_option
@click.option("--output-name", metavar="NAME", help="Which output to score, if there are several.")
@time_limit_option(30)
@guess_option
@invalid_option
@table_options
@json_option
def command(
    path: str,
    data: str | None,
    output: str,
    target: list[str],
    label_separator: str | None,
    output_name: str | None,
    reading: dict[str, Any],
    as_json: bool,
    **options: Any,
) -> None:
    """Write one HTML page for a reviewer: rules, terms, findings and, with a table, scores."""
    from granular.display.progress import progress_bar
    from granular.files import check_output
    from granular.loading import load

    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise FileError(f"the report is a web page, so end the name {output} in .html")
    check_output(output, path, data or path)
    if data is None and (target or options["rows"]):
        raise GranularError(f"--{'target' if target else 'rows'} needs a table after the rules")
    rules, X, y = load(path), None, None
    with progress_bar("Writing the report"):
        from granular.cli.labelled_table import read_labelled
        from granular.display.report import report

        if data is not None:
            X, y = read_labelled(rules.model, data, target, output_name, reading)
        made = report(rules, X, y, output=output_name, separator=label_separator, **options)
        made.save(output)
    print_note(f"Saved {output}.")
    if X is not None and y is None:
        print_note("The table has no true labels; to evaluate, name their column in --target.")
    if X is not None and not options["rows"]:
        print_note("The page holds no rows of the table; to explain a few, add --rows 3.")
    if not made.findings.passed:
        print_note("The check fails; the page lists its findings.")
    if as_json:
        scores = None if made.evaluation is None else made.evaluation.to_dict()
        summary = {"file": output, "fingerprint": rules.fingerprint, "evaluation": scores}
        print_json(summary | made.findings.to_dict())
