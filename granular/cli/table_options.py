"""The options that every command which reads a table shares."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import rich_click as click

from granular.tables.options import options_as_flags

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_OPTIONS = [
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option(
        "--separator", metavar="CHAR", help="What separates the cells, such as ';' or tab."
    ),
    click.option(
        "--decimal",
        type=click.Choice(list(_MARKS), case_sensitive=False),
        metavar="point|comma",
        help="The decimal mark, where the table leaves it in doubt.",
    ),
    click.option(
        "--header",
        type=click.IntRange(min=0),
        metavar="ROW",
        help="The row of the column names, or 0 if there is none.",
    ),
]


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reading options. The command takes `reading`, for `read_table(path, **reading)`."""

    @functools.wraps(command)
    def with_reading(
        *args: Any,
        sheet: str | None,
        separator: str | None,
        decimal: str | None,
        header: int | None,
        **others: Any,
    ) -> Any:
        reading = {
            "sheet": sheet,
            "separator": separator and _SEPARATORS.get(separator.lower(), separator),
            "decimal": decimal and _MARKS[decimal],
            "header": header,
        }
        with options_as_flags():
            return command(*args, reading=reading, **others)

    for option in reversed(_OPTIONS):
        option(with_reading)
    return with_reading
