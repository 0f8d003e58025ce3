"""REPL commands that use a table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import rich_click as click

from granular.cli.output import print_note
from granular.cli.repl.asking import answer
from granular.cli.repl.changing import answer_again
from granular.cli.repl.document import Document
from granular.cli.repl.invoking import Call
from granular.cli.repl.lines import Line, is_file
from granular.cli.repl.session import Session
from granular.cli.table_options import reading_among, table_options
from granular.engine.rows import locate_inputs
from granular.errors import DataError, GranularError
from granular.model.names import NameIndex, cell_text, count, listing
from granular.model.values import is_missing
from granular.tables.options import options_as_flags

if TYPE_CHECKING:
    import pandas as pd

_MOST_OTHER_CELLS = 4


@click.command("table")
@table_options
def _reading(reading: dict[str, Any]) -> dict[str, Any]:
    """Open a table."""
    return reading


def table(session: Session, line: Line) -> None:
    call = Call(line, "DATA", _reading)
    read = _frame(session, call.path, call.run(), again=True)
    hint = f" Try 'row {read.index[0]}'." if len(read) else ""
    print_note(f"{count(len(read), 'row')} of {listing(read.columns)}.{hint}")


def _frame(session: Session, data: str, reading: dict[str, Any], again: bool) -> pd.DataFrame:
    """The table, which is also read again when the rules declare other types for its columns."""
    from granular.tables import declared_types, read_table

    if data == "-":
        raise GranularError("standard input is taken by the REPL; give a file")
    types = declared_types(session.workspace.document.rules.model)
    if again or session.table is None or session.table[0] != types:
        with options_as_flags():
            session.table = types, read_table(data, file_rows=True, **types, **reading)
        session.data, session.reading = data, reading
    return session.table[1]


def row(session: Session, line: Line) -> None:
    model = session.rules.model
    read = _frame(session, session.require_table(), session.reading, again=False)
    if not len(read):
        raise GranularError("the table has no rows")
    if not (line.rest.isdecimal() and len(line.rest) < 19 and int(line.rest) in read.index):
        raise GranularError(
            f"give a row that holds data, from {read.index[0]} to {read.index[-1]}, "
            "numbered as in the file"
        )
    cells = read.loc[[int(line.rest)]].astype(object).iloc[0].tolist()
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
    if others:  # the class is often last
        print_note(f"The row also has {', '.join(others[-_MOST_OTHER_CELLS:])}.")


def learn(session: Session, line: Line) -> None:
    """`learn COLUMN ...` for the open table, or the arguments of `granular learn`."""
    call = Call(line, "[COLUMN]")
    session.require_saved(line)
    names_a_table = bool(call.name) and (is_file(call.path) or bool(call.options["target"]))
    if not (names_a_table or session.data):
        raise GranularError("open a table first, or write 'learn DATA --target COLUMN'")
    if not (call.options["target"] if names_a_table else call.targets):
        raise GranularError("write 'learn COLUMN', or 'learn DATA --target COLUMN'")
    if names_a_table:
        data, rules = call.path, call.run(data=call.path)
    else:
        data, rules = session.require_table(), call.run_on_table(session, target=call.targets)
    session.workspace.change(Document.of(str(rules)))
    if call.options["output"]:
        session.workspace.note_saved(call.options["output"])
    # The table stays open, read as it was for learning: from the same sheet, for instance.
    reading = reading_among(call.options)
    if (data, reading) != (session.data, session.reading):
        session.data, session.reading, session.table = data, reading, None
    answer_again(session)
