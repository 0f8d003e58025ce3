"""REPL commands that are the command line's own, run on the rules as they are now."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from granular.cli.repl.data import invoke
from granular.cli.repl.lines import Line
from granular.cli.repl.session import Session
from granular.errors import GranularError
from granular.files import refuse_to_replace


def predict(session: Session, line: Line) -> None:
    _run(session, line, [] if "--help" in line.words else session.require_table())


def with_any_table(session: Session, line: Line) -> None:
    _run(session, line, session.table_arguments)


def convert(session: Session, line: Line) -> None:
    _run(session, line, [], output_flag=())


def _run(
    session: Session, line: Line, table: list[str], output_flag: tuple[str, ...] = ("-o",)
) -> None:
    """A first word that is no option names the output."""
    command = import_module(f"granular.cli.commands.{line.verb}").command
    words, document = line.words, session.workspace.document
    if "--help" in words:
        invoke(command, ["--help"])
    if words and not words[0].startswith("-"):
        words[:1] = [*output_flag, os.path.expanduser(words[0])]  # noqa: PTH111
    elif not words and line.verb in ("report", "convert"):
        suffix = "html" if line.verb == "report" else "sql"
        raise GranularError(f"name the file to write, as in '{line.verb} out.{suffix}'")
    # The commands read rules from a file, and these may be unsaved. A report shows the name.
    with TemporaryDirectory() as folder:
        copy = Path(folder, Path(session.rules.file if document.path else "unsaved.rules").name)
        copy.write_bytes(document.text.encode())
        arguments = [str(copy), *table, *words]
        with command.make_context(command.name, list(arguments)) as context:
            output = context.params["output"]
        if output is not None:
            refuse_to_replace(output, *filter(None, [document.path, *session.table_arguments[:1]]))
        invoke(command, arguments)
