"""What all plots share: colours, names that stay text, and a figure that fits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from rich.cells import cell_len

from granular.errors import GranularError

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, RED, YELLOW = "#56b4e9", "#d55e00", "#f0e442"
INK, GREY, FAINT = "#1f2430", "#667080", "#dde1e7"
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, INK)
SHADES = LinearSegmentedColormap.from_list("degree", ["#ffffff", "#8cc4e6", BLUE, "#003a5c"])
SIZE = 9  # points
ROW = 0.22  # inches for a line of text
CHARACTER = 0.075  # inches, a little over the mean

_DASHES = ("-", (0, (5, 1.5)), (0, (1.5, 1.2)))


class Sheet(Figure):
    """A figure outside pyplot, which takes the size that its one plot asks for."""


def canvas(ax: Axes | None, width: float, height: float) -> Axes:
    """The axes to draw on. A caller's figure keeps its size."""
    if ax is None:
        from matplotlib import pyplot  # starts a window system, which files do not need

        ax = pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
    elif isinstance(ax.figure, Sheet):
        ax.figure.set_size_inches(width, height)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(labelsize=SIZE, color=GREY)
    return ax


def expected(value: object, kind: type, words: str) -> None:
    if not isinstance(value, kind):
        raise GranularError(f"expected {words}, not {type(value).__name__}")


def literal(words: str) -> str:
    """Words that matplotlib will not read as a formula."""
    return words.replace("$", r"\$") if mpl.rcParams["text.parse_math"] else words


def inches(labels: Iterable[str]) -> float:
    """About how wide the widest label is."""
    return CHARACTER * max(map(cell_len, labels), default=0)


def line_style(position: int) -> dict[str, Any]:
    """Lines differ in their dashes too, so that they survive a grey print and lying on another."""
    colour, dashes = COLOURS[position % len(COLOURS)], _DASHES[position % len(_DASHES)]
    return {"color": colour, "linestyle": dashes, "linewidth": 2}


def caption(ax: Axes, title: str, *below: str) -> None:
    """A title, and lines under the plot: the name of the x axis, then any notes."""
    # Without `y`, matplotlib measures both axes again to place the title, at every pass.
    ax.set_title(literal(title), loc="left", y=1, size=SIZE + 1.5, weight="bold", wrap=True)
    ax.set_xlabel(literal("\n".join(filter(None, below))), size=SIZE, wrap=True, linespacing=1.4)


def legend(
    ax: Axes, entries: Sequence[tuple[Artist, str]], rows: int = 16, inside: bool = False
) -> None:
    """Beside the plot, where it hides nothing, unless the plot keeps room `inside`."""
    if not entries:
        return
    key = ax.legend(
        [handle for handle, _ in entries],
        [""] * len(entries),  # named below: older versions drop a label that starts with `_`
        loc="upper right" if inside else "upper left",
        bbox_to_anchor=(1 if inside else 1.01, 1),
        borderaxespad=0,
        frameon=False,
        fontsize=SIZE,
        ncols=-(-len(entries) // rows),
    )
    for text, (_, label) in zip(key.get_texts(), entries, strict=True):
        text.set_text(literal(label))


def name_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Name the rows at 0, 1, ..., from the top."""
    ax.set_yticks(range(len(labels)), map(literal, labels))
    ax.set_ylim(max(1, len(labels)) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def name_columns(ax: Axes, labels: Sequence[str], room: float) -> None:
    """Name the columns, on end if a name is wider than a column's `room` in inches."""
    turned = inches(labels) > room
    ax.set_xticks(range(len(labels)), map(literal, labels), rotation=90 * turned)
    ax.set_xlim(-0.5, max(1, len(labels)) - 0.5)
    ax.tick_params(axis="x", length=0)


def names_depth(labels: Sequence[str], room: float) -> float:
    """The height in inches that `name_columns` will take."""
    return inches(labels) if inches(labels) > room else ROW


def write_cell(ax: Axes, row: int, column: int, figure: str, shade: float) -> None:
    colour = "white" if shade > 0.55 else INK
    ax.text(column, row, figure, size=8, ha="center", va="center", color=colour, in_layout=False)


def scale_bar(ax: Axes, shading: ScalarMappable, label: str) -> None:
    """What the shades mean. It lives inside the plot's own place in a figure."""
    bar = ax.figure.colorbar(shading, cax=ax.inset_axes((1.03, 0, 0.03, 1)), ticks=[0, 0.5, 1])
    bar.set_label(literal(label), size=SIZE)
    bar.ax.tick_params(labelsize=SIZE, color=GREY)
    bar.ax.spines[:].set_color(FAINT)
