"""REPL commands that use a table."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import rich_click as click

from granular.cli.output import print_note
from granular.cli.repl.asking import answer
from granular.cli.repl.changing import answer_again
from granular.cli.repl.document import Document
from granular.cli.repl.lines import Line
from granular.cli.repl.session import Session
from granular.cli.table_options import table_options
from granular.engine.rows import locate_inputs
from granular.errors import DataError, GranularError
from granular.model.names import NameIndex, cell_text, count, listing
from granular.model.values import is_missing

if TYPE_CHECKING:
    import pandas as pd

_MOST_OTHER_CELLS = 4


@click.command("table")
@click.argument("data")
@table_options
@click.pass_obj
def _read(types: dict[str, Any], data: str, reading: dict[str, Any]) -> pd.DataFrame:
    from granular.tables import read_table

    if data == "-":
        raise GranularError("standard input is taken by the REPL; give a file")
    return read_table(data, file_rows=True, **types, **reading)


def invoke(
    command: click.Command, arguments: list[str], given: object = None
) -> tuple[Any, dict[str, Any]]:
    """Run one of the command line's own commands; returns its result and its options."""
    with command.make_context(command.name, list(arguments), obj=given) as context:
        return command.invoke(context), context.params


def frame(session: Session, arguments: list[str] | None = None) -> pd.DataFrame:
    """The table, read again whenever the rules declare other types for its columns."""
    from granular.tables import declared_types

    source = arguments or session.require_table()
    types = declared_types(session.workspace.document.rules.model)
    if arguments or session.table is None or session.table[0] != types:
        read, _ = invoke(_read, source, types)
        session.table = types, read.set_axis(range(1, len(read) + 1))  # as `row N` counts
        session.table_arguments, session.file_rows = source, read.index
    return session.table[1]


def table(session: Session, line: Line) -> None:
    read = frame(session, [line.path] if _is_file(line.path) else line.words)
    print_note(f"{count(len(read), 'row')} of {listing(read.columns)}. Try 'row 1'.")


def _is_file(path: str) -> bool:
    with suppress(OSError, ValueError):
        return Path(path).is_file()
    return False


def row(session: Session, line: Line) -> None:
    model, read = session.rules.model, frame(session)
    if not (line.rest.isdecimal() and len(line.rest) < 20 and 1 <= int(line.rest) <= len(read)):
        raise GranularError(f"give a row number from 1 to {len(read):,}")
    cells = read.iloc[[int(line.rest) - 1]].astype(object).iloc[0].tolist()
    positions = locate_inputs(model, read.columns)
    values = {
        name: cells[position] for name, position in zip(model.used_inputs, positions, strict=True)
    }
    try:
        session.rules.query(values)
    except DataError as error:
        raise DataError(error.cause, line.rest) from None
    columns = NameIndex(read.columns)
    for name in model.inputs.keys() - values.keys():  # a rule that is added next may read them
        if (column := columns.find(name)) is not None:
            positions.append(columns.positions[column])
            values[name] = cells[positions[-1]]
    session.values = values
    session.forget_invalid_values()
    others = [
        f"{name} = {cell_text(cell)[:40]}"
        for position, (name, cell) in enumerate(zip(read.columns, cells, strict=True))
        if position not in positions and not is_missing(cell)
    ]
    answer(session)
    in_file = f"This is row {session.file_rows[int(line.rest) - 1]:,} of the file."
    also = f" It also has {', '.join(others[-_MOST_OTHER_CELLS:])}."  # the class is often last
    print_note(in_file + also * bool(others))


def learn(session: Session, line: Line) -> None:
    """`learn COLUMN ...` for the open table, or the arguments of `granular learn`."""
    from granular.cli.commands.learn import command

    session.require_saved(line)
    words = line.words
    names_first = bool(words) and not words[0].startswith("-")
    if names_first and not _is_file(words[0]) and "--target" not in words:
        words, names_first = ["--target", *words], False
    if not (names_first or session.table_arguments or "--help" in words):
        raise GranularError("open a table first, or write 'learn DATA --target COLUMN'")
    rules, options = invoke(command, words if names_first else session.table_arguments + words)
    session.workspace.change(Document.of(str(rules)))
    if options["output"]:
        session.workspace.note_saved(options["output"])
    # The table stays open, read as it was for learning: from the same sheet, for instance.
    reading = (option for option in _read.params[1:] if options[str(option.name)] is not None)
    source = [options["data"], *(f"{o.opts[0]}={options[str(o.name)]}" for o in reading)]
    if source != session.table_arguments:
        session.table_arguments, session.table = source, None
    answer_again(session)
