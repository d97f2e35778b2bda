"""The report as one HTML page that needs no network, with its charts as plotly figures."""

import html
import math
import re
import textwrap
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import plotly
from jinja2 import Environment, PackageLoader, StrictUndefined

from embedflow.report.document import Axis, Chart, Document, Guide, Series

Json = dict[str, Any]
_INK, _FAINT, _RULE = "#26303b", "#66707c", "#e8ebef"
_MOST_WHOLE_TICKS = 8
_HALO = ", ".join(["0 0 3px white"] * 4)


def write_page(document: Document, path: Path) -> None:
    environment = Environment(
        loader=PackageLoader("embedflow.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        lstrip_blocks=True,
    )
    environment.filters["plotly_figure"] = plotly_figure
    # The scripts are modules, which a page of one file has to join.
    environment.filters["without_imports"] = lambda code: re.sub(r"(?m)^import .*", "", code)
    plotly_js = files(plotly).joinpath("package_data/plotly.min.js").read_text("utf-8")
    page = environment.get_template("page.html").render(document=document, plotly_js=plotly_js)
    path.write_text(page, "utf-8")


def plotly_figure(chart: Chart) -> Json:
    layout = {
        "height": chart.height,
        "margin": {"l": 8, "r": 16, "t": 28 if len(chart.series) > 1 else 12, "b": 8},
        "font": {"family": "system-ui, 'Segoe UI', Arial, sans-serif", "size": 12, "color": _INK},
        "xaxis": _axis(chart, "x"),
        "yaxis": _axis(chart, "y"),
        "showlegend": len(chart.series) > 1,
        "legend": {
            "orientation": "h",
            "y": 1.01,
            "yanchor": "bottom",
            "font": {"size": 11},
        },
        "barmode": "group" if chart.categories else "overlay",
        "bargap": 0.28 if chart.categories else 0.06,
        "scattermode": "group" if chart.categories else "overlay",
        "scattergap": 0.5,
        "hovermode": "closest",
        "shapes": [_guide(guide) for guide in chart.guides],
        "annotations": [
            {
                "x": _position(chart.x, label.x),
                "y": _position(chart.y, label.y),
                "text": _text(label.text),
                "showarrow": False,
                "yshift": 17,
                "font": {"size": 11, "shadow": _HALO},
            }
            for label in chart.labels
        ],
    }
    traces = [_trace(chart, *pair) for pair in zip(chart.series, chart.colours, strict=True)]
    return {"data": traces, "layout": layout}


def _text(value: Any) -> Any:
    """Plotly reads tags and links in every label."""
    return html.escape(value, quote=False) if isinstance(value, str) else value


def _in_two_lines(name: str) -> str:
    """On a phone, one long line would leave the chart no room."""
    return " <br>".join(map(_text, textwrap.wrap(name, 28, max_lines=2, placeholder="…")))


def _position(axis: Axis, value: float) -> float:
    return math.log10(value) if axis.log else value


def _axis(chart: Chart, along: Literal["x", "y"]) -> Json:
    axis, values = getattr(chart, along), [v for s in chart.series for v in getattr(s, along)]
    common = {
        "title": {"text": _text(axis.label), "standoff": 8},
        "automargin": True,
        "ticklabelstandoff": 5,
    }
    if values and isinstance(values[0], str):
        order = [_text(name) for name in chart.categories]
        return common | {
            "type": "category",
            "categoryarray": order,
            "tickvals": order,
            "ticktext": [_in_two_lines(name) for name in chart.categories],
            "showgrid": False,
            "autorange": "reversed" if along == "y" else True,
        }
    if chart.is_whole(along):
        numbers = [value for value in values if value is not None]
        is_short = max(numbers) - min(numbers) < _MOST_WHOLE_TICKS
        is_bars = chart.sideways == (along == "x") and any(s.mark == "bars" for s in chart.series)
        # Bars begin at zero, however near their ends are to each other.
        if is_short and not (is_bars and max(numbers) >= _MOST_WHOLE_TICKS):
            common["dtick"] = 1
    positive = [value for value in values if value and value > 0] or [1]
    span = max(positive) / min(positive)
    return common | {
        "type": "log" if axis.log else "linear",
        "gridcolor": _RULE,
        "zeroline": False,
        "minorloglabels": "complete",
        **({"dtick": "D2" if span < 300 else 1} if axis.log else {}),
        "tickformat": ".3~%" if axis.percent else ",~f" if axis.log else "",
        "hoverformat": ".1%" if axis.percent else ".6~r",
    }


def _guide(guide: Guide) -> Json:
    along, across = guide.axis, "y" if guide.axis == "x" else "x"
    return {
        "type": "line",
        f"{along}0": guide.at,
        f"{along}1": guide.at,
        f"{across}ref": "paper",
        f"{across}0": 0,
        f"{across}1": 1,
        "line": {"color": _FAINT, "width": 1, "dash": "dot"},
        "label": {
            "text": _text(guide.label),
            "textposition": "end",
            "textangle": 0,
            "xanchor": "left" if along == "x" else "right",
            "yanchor": "top" if along == "x" else "bottom",
            "font": {"size": 11, "color": _FAINT},
        },
    }


def _trace(chart: Chart, series: Series, colour: str) -> Json:
    place = "%{y}: %{x}" if chart.sideways else "%{x}: %{y}"
    hover = f"%{{hovertext}}<br>{place}" if series.hover else place
    trace = {
        "name": _text(series.name),
        "x": [_text(value) for value in series.x],
        "y": [_text(value) for value in series.y],
        "orientation": "h" if chart.sideways else "v",
        "hovertext": [_text(text) for text in series.hover],
        "hovertemplate": hover + "<extra>%{fullData.name}</extra>",
        "hoverlabel": {"namelength": -1},
    }
    if series.low:
        values = series.x if chart.sideways else series.y
        trace["error_x" if chart.sideways else "error_y"] = {
            "array": _differences(series.high, values),
            "arrayminus": _differences(values, series.low),
            "color": _INK if series.mark == "bars" else colour,
            "thickness": 1.2,
            "width": 0,
        }
    if series.mark == "bars":
        overlaid = len(chart.series) > 1 and not chart.categories
        marker = {"color": colour, "opacity": 0.6 if overlaid else 0.9}
        return trace | {"type": "bar", "marker": marker}
    if series.mark == "points":
        marker = {"color": colour, "size": series.sizes or 9, "opacity": 0.85}
        return trace | {"type": "scatter", "mode": "markers", "marker": marker}
    line = {"color": colour, "width": 2, "dash": "dash" if series.mark == "dashes" else "solid"}
    mode = "lines+markers" if series.dotted else "lines"
    return trace | {"type": "scatter", "mode": mode, "line": line}


def _differences(upper: list[Any], lower: list[Any]) -> list[float | None]:
    return [None if None in (a, b) else a - b for a, b in zip(upper, lower, strict=True)]
