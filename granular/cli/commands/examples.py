"""`granular examples`"""

from __future__ import annotations

from pathlib import Path

import rich_click as click

from granular.cli.options import json_option
from granular.cli.output import print_json, print_note, print_view


@click.command("examples")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@json_option
def command(folder: Path | None, as_json: bool) -> None:
    """List the example rule bases and tables, or copy them into FOLDER."""
    from rich.table import Table

    from granular.bundled import copy_examples, examples
    from granular.display.console import text

    if folder is not None:
        copied = copy_examples(folder)
        if as_json:
            print_json({"copied": [str(path) for path in copied]})
        kept = len(examples()) - len(copied)
        print_note(f"Copied {len(copied)} files to {folder}" + f"; {kept} were there" * bool(kept))
    elif as_json:
        print_json(examples())
    else:
        table = Table.grid(padding=(0, 2))
        table.add_column(no_wrap=True)
        for name, description in examples().items():
            table.add_row(text(name, "bold"), text(description))
        print_view(table)
        print_note("`granular examples FOLDER` copies them.")
