"""`granular predict`"""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import rich_click as click

from granular.cli.options import (
    DEGREE,
    guess_option,
    invalid_option,
    json_option,
    require_output,
    rules_argument,
)
from granular.cli.output import print_json, print_note
from granular.cli.output_file import OutputFile, force_option
from granular.cli.table_options import table_options

if TYPE_CHECKING:
    from granular.engine.row_reader import Invalid
    from granular.rulebase import RuleBase
    from granular.tables import ReadOptions


@click.command("predict")
@rules_argument
@click.argument("data")
@click.option(
    "-o",
    "--output",
    default="-",
    metavar="OUT",
    help="A .csv, .tsv, .xlsx, .parquet or .jsonl file to write; for a folder, a new folder too.",
)
@force_option
@click.option(
    "--reasons",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Give up to N reasons for each answer.",
)
@click.option(
    "--finest",
    **DEGREE,
    help="Also name the finest class or granule that reaches this degree.",
)
@click.option("--probabilities", is_flag=True, help="Add a column p(CLASS) for each class.")
@click.option("--scheduler", metavar="ADDRESS", help="Classify Parquet files on this Dask cluster.")
@guess_option
@invalid_option
@json_option
@table_options
def command(
    rules: RuleBase,
    data: str,
    output: str,
    force: bool,
    reasons: int,
    finest: float | None,
    probabilities: bool,
    scheduler: str | None,
    guess: bool,
    invalid: Invalid,
    as_json: bool,
    reading: ReadOptions,
) -> None:
    """Add the best class, the status and the degrees to each row of a table.

    DATA is a file of any length, a folder of Parquet files, or - for standard input. Without -o,
    CSV is printed.
    """
    from granular.batch.extending import extend_table
    from granular.batch.scorer import Scorer
    from granular.cli.rule_tables import reporting_invalid
    from granular.display.progress import progress_bar
    from granular.tables import declared_types
    from granular.tables.writing import names_a_folder

    require_output(rules)
    in_parts = bool(scheduler) or Path(data).is_dir()
    saving: AbstractContextManager[object] = nullcontext()
    if not (in_parts and names_a_folder(output)):  # only an empty one is ever replaced
        saving = OutputFile(output, rules.file, data, force=force).saving(note="")
    scorer = Scorer(rules, guess, invalid, reasons, finest, probabilities=probabilities)
    report = scorer.report if as_json and output == "-" else None
    # Rows that are printed show the progress themselves.
    bar = nullcontext() if output == "-" else progress_bar("Classifying")
    with reporting_invalid(None, rules.model) as cells, bar, saving:
        if in_parts:
            from granular.batch.folder_scoring import classify_folder  # slow to import

            skipped = classify_folder(
                data,
                scorer,
                output,
                scheduler=scheduler,
                report=report,
                reading=reading,
                invalid_counts=cells.counts,
            )
        else:
            scorer.n_jobs = 1  # threads share out the chunks
            types = declared_types(rules.model)
            skipped = extend_table(
                data,
                scorer,
                output,
                report=report,
                watch=cells.add,
                watch_all=scorer.is_lenient,
                n_jobs=None,
                **types,
                **reading,
            )
    if as_json and not report:
        print_json(scorer.report())
    if skipped:
        print_note(f"Skipped {' and '.join(skipped)}.")
    if output != "-":
        print_note(f"Saved {output}.")
    print_note(scorer.summary())
