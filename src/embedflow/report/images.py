"""A chart as an SVG or PNG image, drawn with no browser."""

import io
import textwrap
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import (
    LogLocator,
    MaxNLocator,
    NullLocator,
    PercentFormatter,
    StrMethodFormatter,
)

from embedflow.report.document import Axis, Chart, Series

ImageFormat = Literal["svg", "png"]
_PIXELS_PER_INCH = 96
_FAINT = "#66707c"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a dollar sign in a journal's name is a dollar sign
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "embedflow",  # the same bytes every time
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _FAINT,
    "axes.axisbelow": True,
    "grid.color": "#e8ebef",
}
_EAST_ASIAN_FONTS = (
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),  # Windows
    *("Arial Unicode MS", "Hiragino Sans GB", "Apple SD Gothic Neo"),  # macOS
    *("Noto Sans CJK JP", "WenQuanYi Micro Hei"),  # Linux
)
"""For the letters that matplotlib's own font lacks. An SVG leaves that to its viewer."""


def draw(chart: Chart, image_format: ImageFormat, dpi: int = 300) -> bytes:
    width = 6.0 if chart.shape == "half" else 9.0
    installed = get_font_names() if image_format == "png" else []
    fonts = ["sans-serif", *(name for name in _EAST_ASIAN_FONTS if name in installed)]
    with matplotlib.rc_context(_STYLE | {"font.family": fonts}):
        figure = Figure((width, chart.height / _PIXELS_PER_INCH + 0.3), layout="constrained")
        axes = figure.add_subplot()
        handles = [_draw_series(axes, chart, index) for index in range(len(chart.series))]
        _draw_frame(axes, chart)
        _draw_notes(axes, chart)
        figure.suptitle(textwrap.fill(chart.title, int(width * 12)), weight="bold", size=10)
        if len(handles) > 1:
            names = [series.name for series in chart.series]
            columns = max(1, int(width * 13) // (max(map(len, names)) + 6))
            figure.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False)
        image = io.BytesIO()
        metadata = {"Date": None} if image_format == "svg" else {}
        figure.savefig(image, format=image_format, dpi=dpi, metadata=metadata)
    return image.getvalue()


def _numbers(values: list[Any]) -> np.ndarray:
    return np.array(values, dtype=float)


def _places(chart: Chart, index: int) -> tuple[np.ndarray, float]:
    """Where a series' values stand along the other axis, and how wide its bars are."""
    series = chart.series[index]
    along = series.y if chart.sideways else series.x
    if categories := chart.categories:
        width = (0.75 if series.mark == "bars" else 0.5) / len(chart.series)
        shift = (index - (len(chart.series) - 1) / 2) * width
        return _numbers([categories.index(name) for name in along]) + shift, width
    steps = np.diff(np.unique(_numbers(along)))
    return _numbers(along), 0.94 * float(steps.min() if len(steps) else 1)


def _draw_series(axes: Axes, chart: Chart, index: int) -> Any:
    """Gives what stands for the series in the legend."""
    series, colour = chart.series[index], chart.colours[index]
    places, width = _places(chart, index)
    values = _numbers(series.x if chart.sideways else series.y)
    x, y = (values, places) if chart.sideways else (places, values)
    if series.low:
        draw_intervals = axes.hlines if chart.sideways else axes.vlines
        ink = "#26303b" if series.mark == "bars" else colour
        draw_intervals(places, _numbers(series.low), _numbers(series.high), ink, lw=1, zorder=3)
    if series.mark == "bars":
        overlaid = len(chart.series) > 1 and not chart.categories
        draw_bars = axes.barh if chart.sideways else axes.bar
        return draw_bars(places, values, width, color=colour, alpha=0.6 if overlaid else 0.9)
    if series.mark == "points":
        return axes.scatter(x, y, _areas(series), colour, alpha=0.85, linewidths=0)
    dashes = "--" if series.mark == "dashes" else "-"
    return axes.plot(x, y, dashes, color=colour, marker="o" if series.dotted else "", ms=4)[0]


def _areas(series: Series) -> np.ndarray:
    return (_numbers(series.sizes or [9]) * 72 / _PIXELS_PER_INCH) ** 2


def _draw_frame(axes: Axes, chart: Chart) -> None:
    if chart.shape == "map":
        axes.set_axis_off()
        return
    axes.set(xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    _draw_axis(axes.xaxis, chart.x, [] if chart.sideways else chart.categories)
    _draw_axis(axes.yaxis, chart.y, chart.categories if chart.sideways else [])
    for drawn, is_whole in ((axes.xaxis, chart.is_whole("x")), (axes.yaxis, chart.is_whole("y"))):
        if is_whole:
            drawn.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    if chart.sideways:
        axes.invert_yaxis()


def _draw_axis(drawn: DrawnAxis, axis: Axis, categories: list[str]) -> None:
    drawn.set_label_text(axis.label)
    if categories:
        drawn.set_ticks(range(len(categories)), [textwrap.fill(name, 44) for name in categories])
        return
    drawn.grid(True)
    if axis.log:
        low, high = drawn.get_view_interval()
        drawn.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
        drawn.set_minor_locator(NullLocator())
        drawn.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    if axis.percent:
        drawn.set_major_formatter(PercentFormatter(1))


def _draw_notes(axes: Axes, chart: Chart) -> None:
    for guide in chart.guides:
        upright = guide.axis == "x"
        line = (axes.axvline if upright else axes.axhline)(guide.at, color=_FAINT, lw=1, ls=":")
        axes.annotate(
            guide.label,
            (guide.at, 1) if upright else (1, guide.at),
            xycoords=line.get_transform(),
            color=_FAINT,
            ha="left" if upright else "right",
            va="top" if upright else "bottom",
        )
    backing = {"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 1}
    for label in chart.labels:
        axes.annotate(
            label.text,
            (label.x, label.y),
            (0, 10),
            textcoords="offset points",
            size=7.5,
            ha="center",
            bbox=backing,
        )
