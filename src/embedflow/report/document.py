"""What a report says, apart from how it is shown. All text is plain: renderers escape it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import Field

from embedflow.corpus.identifiers import doi_link
from embedflow.report.charts import Chart, Element
from embedflow.report.wording import capitalised

DOCUMENT_FILE = "report.json"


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
