"""Line charts and heat maps, rendered as SVG. Sizes are in inches."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

STYLE: Any = {
    "svg.hashsalt": "",
    "svg.fonttype": "none",  # keeps text as text, so that the browser's fonts cover every script
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
MAX_X_TICK_INTERVALS = 6
"""More tick labels would overlap in the narrowest panel."""
HEAT_MAP_CELLS_PER_INCH = 4.5
"""Leaves room for one token label per row and column."""
HEAT_MAP_LABEL_WIDTH, HEAT_MAP_LABEL_HEIGHT = 1.3, 1.1
"""The margins for the token labels."""

type LineSeries = Mapping[str, tuple[Sequence[float], Sequence[float]]]
"""The x values and y values of each line, by legend label."""


def draw_line_chart(
    panels: Mapping[str, LineSeries], x_label: str, panel_width: float, panel_height: float
) -> bytes:
    """Return the SVG of `panels` side by side. Each key of `panels` is a y axis label."""
    with rc_context(STYLE):
        figure = Figure(figsize=(panel_width * len(panels), panel_height), layout="constrained")
        panel_axes = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (y_label, series) in zip(panel_axes, panels.items(), strict=True):
            for label, points in series.items():
                axes.plot(*points, marker=".", label=label)
            axes.set(xlabel=x_label, ylabel=y_label)
            axes.xaxis.set_major_locator(MaxNLocator(MAX_X_TICK_INTERVALS, integer=True))
            if series:
                axes.legend()
        return _render_svg(figure)


def draw_heat_map(
    source_tokens: list[str], target_tokens: list[str], weights: list[list[float]]
) -> bytes:
    """Return the SVG of `weights`, which has shape (len(target_tokens), len(source_tokens))."""
    # Matplotlib warns about glyphs that its font lacks, but the browser draws the text.
    with rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        width = HEAT_MAP_LABEL_WIDTH + len(source_tokens) / HEAT_MAP_CELLS_PER_INCH
        height = HEAT_MAP_LABEL_HEIGHT + len(target_tokens) / HEAT_MAP_CELLS_PER_INCH
        figure = Figure(figsize=(width, height), layout="constrained")
        axes = figure.subplots()
        axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
        axes.set_xticks(range(len(source_tokens)), source_tokens, rotation=90)
        axes.set_yticks(range(len(target_tokens)), target_tokens)
        return _render_svg(figure)


def _render_svg(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return buffer.getvalue()
