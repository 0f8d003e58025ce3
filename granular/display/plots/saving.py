"""A plot as the bytes of a file, without pyplot and so without a screen."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backend_bases import get_registered_canvas_class
from matplotlib.layout_engine import ConstrainedLayoutEngine

from granular.display.plots.style import Sheet

_DOTS = 150  # to the inch


def picture(kind: str, plot: Callable[..., Axes], *arguments: Any, **options: Any) -> bytes:
    """Draw a plot as `svg` or `png`. The same plot always gives the same bytes."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()  # a notebook's dark theme must not reach a white page
        mpl.rcParams["svg.hashsalt"] = "granular"
        mpl.rcParams["svg.fonttype"] = "none"  # the viewer's fonts have letters that ours lacks
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        sheet, file = Sheet(dpi=72 if kind == "svg" else _DOTS), io.BytesIO()
        get_registered_canvas_class(kind)(sheet)  # so that text is measured as it will be drawn
        plot(*arguments, **options, ax=sheet.add_subplot())
        ConstrainedLayoutEngine().execute(sheet)  # left to `savefig`, it costs a second drawing
        unsigned = dict.fromkeys(("Date", "Creator") if kind == "svg" else ("Software",))
        sheet.savefig(file, format=kind, dpi=_DOTS, metadata=unsigned)
    return file.getvalue()
