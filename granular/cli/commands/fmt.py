"""`granular fmt`"""

from __future__ import annotations

import rich_click as click
from click.exceptions import Exit

from granular.cli.options import json_option
from granular.cli.output import BAD_INPUT, CHECK_FAILED, print_error, print_json, print_view


@click.command("fmt")
@click.argument("paths", metavar="RULES...", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Change nothing, and fail if a file would change.")
@json_option
def command(paths: tuple[str, ...], check: bool, as_json: bool) -> None:
    """Rewrite rule files in the standard layout. Comments and line breaks stay."""
    from granular.display.console import text
    from granular.errors import GranularError
    from granular.files import read_text, require_own_format, write_text
    from granular.language.limits import MAX_FILE_BYTES
    from granular.rulebase import parse

    changed, failed = [], False
    for path in paths:
        try:
            require_own_format(path)
            before = read_text(path, MAX_FILE_BYTES)
            after = str(parse(before, path))
            if "\r\n" in before:
                after = after.replace("\n", "\r\n")
            if after != before:
                if not check:
                    write_text(path, after)
                changed.append(path)
        except GranularError as error:
            print_error(error)
            failed = True
    if as_json:
        print_json({"changed": changed})
    else:
        for path in changed:
            print_view(text(f"{'would reformat' if check else 'reformatted'} {path}"))
    if failed or (check and changed):
        raise Exit(BAD_INPUT if failed else CHECK_FAILED)
