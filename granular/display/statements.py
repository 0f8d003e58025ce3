"""Statements with their keywords coloured, wrapped where the language lets them break."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.style import Style

from granular.display.console import safe
from granular.language.grammar import terminals
from granular.language.tokens import tokenize

_STYLES = {"keyword": Style(color="magenta"), "number": Style(color="cyan")}
_NOTE = Style(dim=True)


@dataclass(frozen=True)
class Wrapped:
    """One statement's pieces with a dim note after them. Drawn by hand: a table is far slower."""

    pieces: Sequence[str]
    note: str = ""
    indent: int = 2

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = max(10, options.max_width - self.indent - 3)
        lines: list[list[Segment]] = []
        used = 0
        note = [(word, True) for word in f"# {safe(self.note)}".split()] if self.note else []
        for piece, is_note in [*((piece, False) for piece in self.pieces), *note]:
            for part in [piece] if cell_len(piece) <= room else chop_cells(piece, room):
                starts_note = is_note and part == "#"
                width = cell_len(part)
                needed = cell_len(self.note) + 3 if starts_note else width
                gap = 1 + starts_note
                if not lines or used + gap + needed > options.max_width:
                    gap, used = self.indent + 3 * bool(lines), 0
                    lines.append([])
                lines[-1].append(Segment(" " * gap))
                lines[-1] += [Segment(part, _NOTE)] if is_note else _coloured(part, console)
                used += gap + width
        for line in lines:
            yield from line
            yield Segment.line()


def _coloured(piece: str, console: Console) -> list[Segment]:
    if not (console.color_system or console.record):
        return [Segment(piece)]
    return [Segment(words, _STYLES.get(kind)) for words, kind in highlighted(piece)]


def highlighted(piece: str) -> Iterator[tuple[str, str]]:
    """The text in parts, each a "keyword", a "number" or "plain"."""
    done = 0
    for token in tokenize(piece):
        if token.type == "NUMBER" or token.type in terminals().keywords:
            yield piece[done : token.column - 1], "plain"
            yield token.text, "number" if token.type == "NUMBER" else "keyword"
            done = token.column - 1 + len(token.text)
    yield piece[done:], "plain"
