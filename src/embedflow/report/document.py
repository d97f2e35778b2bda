"""What a report says, apart from how it is shown. All text is plain: renderers escape it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from embedflow.corpus.identifiers import doi_link
from embedflow.report.wording import capitalised

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#8c6d31")
GREY = "#a3abb5"

DOCUMENT_FILE = "report.json"


def _plain(values: Any) -> list[Any]:
    items = values.tolist() if isinstance(values, np.ndarray) else list(values)
    return [_rounded(item) if isinstance(item, float) else item for item in items]


def _rounded(value: float) -> float | None:
    return float(f"{value:.6g}") if math.isfinite(value) else None


# Takes a list, an array or a polars Series; holds numbers (None for a gap) or category names.
Values = Annotated[Any, BeforeValidator(_plain)]


class Element(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Series(Element):
    """Names as `y` lay the chart on its side. `low` and `high` bound each value's interval."""

    name: str
    mark: Literal["line", "dashes", "bars", "points"]
    x: Values
    y: Values
    low: Values = []
    high: Values = []
    hover: Values = []
    sizes: Values = []  # diameters of points, in pixels
    colour: str | None = None

    @property
    def dotted(self) -> bool:
        """Whether this is a line through so few points that each is shown."""
        return self.mark == "line" and len(self.x) <= 20


class Axis(Element):
    label: Annotated[str, AfterValidator(capitalised)] = ""
    log: bool = False
    percent: bool = False


class Guide(Element):
    """A line of reference across the chart, such as chance."""

    axis: Literal["x", "y"]
    at: float
    label: str


class Label(Element):
    x: float
    y: float
    text: str


class MapGroup(Element):
    """The journals of one colour."""

    name: str
    colour: str


class MappedJournal(Element):
    """`group` is its place among the map's `groups`."""

    journal: str
    publisher: str | None
    articles: int
    x: float
    y: float
    group: int


class JournalMap(Element):
    """The journals' places and colours, and the regions' names if the run found any."""

    journals: list[MappedJournal]
    groups: list[MapGroup]
    regions: list[Label]


class Chart(Element):
    kind: Literal["chart"] = "chart"
    name: str  # unique in the report: its anchor, and its file name when exported
    title: str
    caption: str = ""
    x: Axis = Axis()
    y: Axis = Axis()
    series: list[Series]
    guides: list[Guide] = []
    labels: list[Label] = []
    # Half-width charts pair up. A map has no axes, and on the page it is drawn from `map`.
    shape: Literal["half", "wide", "map"] = "half"
    map: JournalMap | None = None
    # Also drawn in the section's markdown. Each costs every run a tenth of a second.
    headline: bool = False

    @property
    def sideways(self) -> bool:
        return any(isinstance(value, str) for series in self.series for value in series.y[:1])

    @property
    def categories(self) -> list[str]:
        """The names along one axis in order of appearance; none if both axes are numeric."""
        values = (value for s in self.series for value in (s.y if self.sideways else s.x))
        return list(dict.fromkeys(value for value in values if isinstance(value, str)))

    def is_whole(self, along: Literal["x", "y"]) -> bool:
        """Whether the axis has only whole numbers, such as years, and so needs whole ticks."""
        values = [value for s in self.series for value in getattr(s, along) if value is not None]
        is_plain = not (getattr(self, along).log or getattr(self, along).percent)
        return is_plain and bool(values) and all(isinstance(value, int) for value in values)

    @property
    def colours(self) -> list[str]:
        return [s.colour or PALETTE[i % len(PALETTE)] for i, s in enumerate(self.series)]

    @property
    def height(self) -> int:
        """In pixels."""
        if self.shape == "map":
            return 620
        return max(220, 120 + 30 * len(self.categories)) if self.sideways else 340


def histogram(name: str, values: ArrayLike, edges: ArrayLike, colour: str | None = None) -> Series:
    """Bars of the share of values in each of some equal bins; outliers join the outer bins."""
    bounds = np.asarray(edges, dtype=float)
    counts, _ = np.histogram(np.clip(values, bounds[0], bounds[-1]), bounds)
    centres = (bounds[:-1] + bounds[1:]) / 2
    return Series(name=name, mark="bars", x=centres, y=counts / max(counts.sum(), 1), colour=colour)


class Finding(Element):
    """A conclusion for the top of the report: a short sentence, then the figures behind it."""

    claim: str
    evidence: str


class Text(Element):
    kind: Literal["text"] = "text"
    text: str
    heading: str = ""
    caution: bool = False


class Tiles(Element):
    """A row of large figures."""

    kind: Literal["tiles"] = "tiles"
    figures: dict[str, str]  # by label


class Cell(Element):
    text: str
    best: bool = False
    link: str = ""


class Table(Element):
    kind: Literal["table"] = "table"
    name: str  # unique in the report: its anchor, and its file name when exported
    title: str
    caption: str
    labels: list[str]
    numeric: list[bool]
    rows: list[list[Cell]]


Block = Text | Tiles | Table | Chart


class Section(Element):
    name: str  # lower-case letters and dashes
    title: str
    findings: list[Finding] = Field(default_factory=list)
    blocks: list[Annotated[Block, Field(discriminator="kind")]]


Part = list[Finding | Block]
"""What one study adds to a section that it shares with others."""


def joined(name: str, title: str, parts: Sequence[Part]) -> Section | None:
    items = [item for part in parts for item in part]
    findings = [item for item in items if isinstance(item, Finding)]
    blocks = [item for item in items if not isinstance(item, Finding)]
    return Section(name=name, title=title, findings=findings, blocks=blocks) if items else None


class Document(Element):
    title: str
    subtitle: str
    cautions: list[str] = Field(default_factory=list)
    sections: list[Section]

    def save(self, folder: Path) -> None:
        (folder / DOCUMENT_FILE).write_text(self.model_dump_json(), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / DOCUMENT_FILE).read_bytes())


@dataclass(frozen=True)
class Column:
    """How to show one column of a frame."""

    source: str
    label: str
    format: str = ""  # as for `format`, such as ",", ".3f" or ".1%"; text has none
    best: Literal["min", "max"] | None = None  # which value to set in bold
    doi: str | None = None  # the column of DOIs that these cells link to


def table(
    frame: pl.DataFrame, columns: Sequence[Column], *, name: str, title: str, caption: str = ""
) -> Table:
    """Every row of the frame. On the page a long table scrolls and can be searched."""
    return Table(
        name=name,
        title=title,
        caption=caption,
        labels=[capitalised(column.label) for column in columns],
        numeric=[bool(column.format) for column in columns],
        rows=[list(row) for row in zip(*(_cells(frame, c) for c in columns), strict=True)],
    )


def _cells(frame: pl.DataFrame, column: Column) -> list[Cell]:
    values = frame[column.source]
    best = _shown(getattr(values, column.best)(), column.format) if column.best else None
    dois = frame[column.doi].to_list() if column.doi else [None] * frame.height
    texts = [_shown(value, column.format) for value in values.to_list()]
    if best and texts.count(best) > len(texts) / 2:
        best = None  # a lead that most rows share is none
    return [
        Cell(text=text, best=text == best, link=doi_link(doi) or "")
        for text, doi in zip(texts, dois, strict=True)
    ]


def _shown(value: Any, pattern: str) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    return "; ".join(map(str, value)) if isinstance(value, list) else format(value, pattern)
