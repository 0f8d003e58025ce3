"""`granular diff`"""

from __future__ import annotations

import sys
from typing import Any, Literal

import rich_click as click

from granular.cli.output import CHECK_FAILED, invalid_option, json_option, print_json, print_view
from granular.cli.proof_options import all_option, time_limit_option
from granular.cli.table_options import table_options


@click.command("diff")
@click.argument("old_path", metavar="OLD")
@click.argument("new_path", metavar="NEW")
@click.argument("data", required=False)
@click.option("--check", is_flag=True, help="Exit with status 1 unless they are proven the same.")
@invalid_option
@time_limit_option(30)
@all_option
@json_option
@table_options
def command(
    old_path: str,
    new_path: str,
    data: str | None,
    check: bool,
    invalid: Literal["error", "missing"],
    time_limit: float,
    everything: bool,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Prove that two rule files mean the same, or show an input where they differ.

    With DATA, list the rows whose best class changes, by the edit responsible.
    """
    from granular.audit.diff import diff
    from granular.display.diff import diff_view
    from granular.display.progress import progress_bar
    from granular.loading import load

    old, new, table = load(old_path), load(new_path), None
    if data is not None:
        from granular.tables import declared_types, read_table

        types, others = declared_types(old.model), declared_types(new.model)
        types["numbers"] += others["numbers"]
        for name, values in others["categories"].items():
            types["categories"][name] = (*types["categories"].get(name, ()), *values)
        table = read_table(data, file_rows=True, **types, **reading)
    with progress_bar("Comparing"):
        result = diff(old, new, table, invalid=invalid, time_limit=time_limit)
    print_json(result.to_dict()) if as_json else print_view(diff_view(result, everything))
    if check and not result.same:
        sys.exit(CHECK_FAILED)
