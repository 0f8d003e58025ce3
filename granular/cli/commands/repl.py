"""`granular repl`"""

from __future__ import annotations

import sys

import rich_click as click


@click.command("repl")
@click.argument("path", metavar="[RULES]", required=False)
def command(path: str | None) -> None:
    """Query, explain, edit and learn rules, one line at a time. It also reads from a pipe."""
    from granular.cli.repl.loop import run
    from granular.cli.repl.session import Session

    session = Session()
    if path is not None:
        session.workspace.open(path)
    sys.exit(run(session))
