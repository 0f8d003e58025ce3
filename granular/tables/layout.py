"""Finding a table in its file: the sheet, the separator and the header."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from granular.errors import FileError
from granular.model.names import SPACES, NameIndex, count, listing, tidy
from granular.model.number_spellings import is_number
from granular.model.values import is_marker
from granular.tables.cells import check_width, unwrapped
from granular.tables.read_options import option

SAMPLE_ROWS = 200  # more than any title has, so they include the header and some data
NO_SEPARATOR = "\x1f"  # stands in for the separator of a table with one column
# These stand in for the runs of spaces between aligned columns. The first lets a cell hold a space.
WIDE_GAP, ANY_GAP = "\x1d", "\x1e"
_SURVEY_SUBHEADINGS = {"Response", "Open-Ended Response"}  # as SurveyMonkey exports them

Records = Sequence[Sequence[str]]


def find_sheet(sheets: Mapping[str, Records], name: str, expected: Collection[str]) -> str:
    """The sheet with a row of all the expected names, or else the one that is more than notes."""

    def fit(records: Records) -> tuple[bool, bool]:
        has_names = any(_names_in(record, expected) == set(expected) for record in records)
        return has_names, sum(len(_filled(record)) > 1 for record in records) > 1

    fits = {title: fit(records) for title, records in sheets.items() if records}
    if not fits:
        raise FileError(f"{name} is empty")
    best = [title for title in fits if fits[title] == max(fits.values())]
    if best[1:]:
        remedy = f"choose one with {option('sheet')}"
        raise FileError(f"{name} has tables on sheets {listing(best)}; {remedy}")
    return best[0]


def announced_separator(opening: str) -> str | None:
    """The separator in a first line such as `sep=;`, which Excel obeys."""
    found = re.match(r'"?sep=([^\w"\r\n\0])"?[ \t]*[\r\n]', opening)
    return found[1] if found and found[1].isascii() else None


def is_double_spaced(opening: str) -> bool:
    """Whether each line has two ends, as when a program on Windows translates them twice."""
    return "\r\r\n" in opening


def find_separator(opening: str, split: Callable[[str], Records]) -> str:
    """The separator that gives the most rows the same number of cells."""
    if "  " in opening and "\t" not in opening and (gap := find_gap(split)):
        return gap
    best, best_share = NO_SEPARATOR, 0.0
    # Commas come last, as they also stand in numbers and in text.
    for separator in filter(opening.__contains__, "\t;|,"):
        widths = [len(record) for record in split(separator) if record]
        if wide := Counter(width for width in widths if width > 1):
            share = max(wide.values()) / len(widths)
            # With titles above it a short table may be the lesser part, but it ends the file.
            if share > best_share and (share > 0.5 or min(widths[-2:]) > 1 or widths[0] > 1):
                best, best_share = separator, share
    if best == ",":
        first, *below = [record[0] for record in split(NO_SEPARATOR) if record]
        if "," not in first and all(is_number(cell) or is_marker(cell) for cell in below):
            return NO_SEPARATOR
    return (find_gap(split, fewest=3) if best == NO_SEPARATOR and " " in opening else None) or best


def find_gap(split: Callable[[str], Records], fewest: int = 2) -> str | None:
    """The run of spaces that splits every row alike, and into the most columns of numbers."""

    def numeric_columns(gap: str) -> int:
        rows = [record for record in split(gap) if record]
        if len(rows) < 2 or len({*map(len, rows)}) > 1 or len(rows[0]) < fewest:
            return 0
        if any(re.search("[,;|]", cell) and not is_number(cell) for cell in [*rows[0], *rows[1]]):
            return 0  # the spaces only pad cells that something else separates
        columns = zip(*rows[1:], strict=True)
        return sum(all(is_number(cell) or is_marker(cell) for cell in each) for each in columns)

    counts = {gap: numeric_columns(gap) for gap in (WIDE_GAP, ANY_GAP)}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def find_quote(opening: str, separator: str) -> str:
    """A single quote if that is what encloses cells, as R, Weka and databases may write them."""
    if '"' in opening or "'" not in opening:
        return '"'
    edge = rf"[{re.escape(separator)}\r\n]"
    opened = re.findall(rf"(?:^|{edge}) *'((?:[^'\r\n]|'')*' *(?={edge}|$))?", opening)
    return "'" if len(opened) > 1 and all(opened[:-1]) else '"'


def is_subheading(cells: Sequence[str]) -> bool:
    """Whether a row is the second header that a survey tool puts under the questions."""
    headings = sum(cell in _SURVEY_SUBHEADINGS for cell in cells)
    is_full = headings > 1 or (headings == 1 and not all(cells))
    return is_full and not any(map(is_number, cells))


def find_header(
    records: Records, name: str, header: int | None, expected: Collection[str]
) -> tuple[list[str], int]:
    """The column names, and how many records come before the data.

    `header` is the user's choice of row, 0 for none. `expected` are names the caller looks for.
    """
    if not any(map(_filled, records)):
        raise FileError(f"{name} is empty")
    check_width(max(map(len, records)), name)
    if header and (header > len(records) or not _filled(records[header - 1])):
        raise FileError(f"{name} has no column names in row {header}; check {option('header')}")
    if header:
        return list(records[header - 1]), header
    top = _count_title_rows(records)
    if header == 0:
        top = next((row for row in range(top) if _may_be_data(records, row, top)), top)
        used = sorted({position for record in records[top:] for position in _filled(record)})
        names = {position: f"x{number}" for number, position in enumerate(used, 1)}
        return [names.get(position, "") for position in range(len(records[top]))], top
    if top and _is_sparse_header(records, top, expected):
        top -= 1
    elif (naming := _row_naming(records, top, expected)) is not None:
        top = naming
    elif _looks_like_data(records[top], records[top + 1 :]):
        raise FileError(
            f"{name} seems to have no header, since row {top + 1} looks like data; give "
            f"{option('header', 0)} to call the columns x1, x2..., "
            f"or {option('header', top + 1)} if it does name them"
        )
    return list(records[top]), top + 1


def notes_above(records: Records, skipped: int, header: int | None) -> list[str]:
    """A note for the user if rows with something in them were passed over without being asked."""
    titles = records[: skipped - (header != 0)]
    rows = 0 if header else sum(bool(_filled(record)) for record in titles)
    return [count(rows, "title row")] if rows else []


def _filled(record: Sequence[str]) -> list[int]:
    return [position for position, cell in enumerate(record) if cell.strip(SPACES)]


def _count_title_rows(records: Records) -> int:
    """How many rows at the top are titles, export details, group names or empty."""
    if len(_filled(records[0])) == max(map(len, records)):
        return 0
    filled = [_filled(record) for record in records]
    rows = [row for row, positions in enumerate(filled) if positions]
    counts = [len(filled[row]) for row in rows]
    # The table's width, which one row with a stray cell must not set.
    width = sorted(counts)[-2] if len(rows) > 2 else max(counts)
    usual_length = len(records[rows[-1]])
    for row, size in zip(rows, counts, strict=True):
        if size >= width or (size == width - 1 and filled[row][0] > filled[rows[-1]][0]):
            return row  # it names every column, or all but an index
        table_start = next(below for below in rows if len(filled[below]) >= width)
        stands_apart = size <= 2 and not all(filled[row:table_start])
        if not (2 * size <= width or stands_apart or len(records[row]) < usual_length - 1):
            return row
    return rows[0]


def _may_be_data(records: Records, row: int, top: int) -> bool:
    """Whether a row above `top` is a record with empty cells, and no title that stands apart."""
    cells = [records[row][position] for position in _filled(records[row])]
    stands_apart = not all(map(_filled, records[row:top])) and not any(map(is_number, cells))
    return bool(cells) and len(records[row]) == len(records[top]) and not stands_apart


def _is_sparse_header(records: Records, top: int, expected: Collection[str]) -> bool:
    """Whether the row above `top` is a header that leaves many columns unnamed."""
    above, row = records[top - 1], records[top]
    if len(above) != len(row) or len(_filled(above)) < 2:
        return False
    if _names_in(above, expected) or _names_in(row, expected):
        return not _names_in(row, expected)
    is_body = is_subheading(list(map(tidy, row))) or _looks_like_data(row, records[top + 1 :])
    return is_body and not any(map(is_number, above))


def _names_in(record: Sequence[str], expected: Collection[str]) -> set[str]:
    cells = NameIndex(filter(None, map(unwrapped, record)))
    return {name for name in expected if cells.matches(name) or cells.matches(unwrapped(name))}


def _row_naming(records: Records, top: int, expected: Collection[str]) -> int | None:
    """The row from `top` on that shows itself to be the header by holding the expected names."""
    wanted, first = set(expected), _names_in(records[top], expected)
    if not all(map(is_number, first)) or len(first) == len(wanted) > 1:
        return top
    # Lower down it must have them all, and be the only one: else they may be cells of data.
    rows = [
        row
        for row in range(top + 1, len(records))
        if wanted and _names_in(records[row], wanted) == wanted
    ]
    is_clear = len(rows) == 1 and rows[0] <= top + 20 and not any(map(is_number, records[rows[0]]))
    return (
        rows[0] if is_clear and _heads_numbers(records[rows[0]], records[rows[0] + 1 :]) else None
    )


def _heads_numbers(first: Sequence[str], below: Records) -> bool:
    """Whether some word stands above a column of numbers."""
    for position, cell in enumerate(first):
        if not (is_number(cell) or is_marker(cell)):
            column = [record[position] for record in below[:40] if position < len(record)]
            values = [value for value in column if not is_marker(value)]
            if 2 * sum(map(is_number, values)) > len(values):
                return True
    return False


def _looks_like_data(first: Sequence[str], below: Records) -> bool:
    if _heads_numbers(first, below):
        return False
    repeats = sum(any(first[n] in record[n : n + 1] for record in below) for n in _filled(first))
    return any(map(is_number, first)) or 2 * repeats > len(_filled(first))
