"""A section of the report as markdown, with its headline charts embedded."""

import base64
import re

from embedflow.report.document import Block, Chart, Section, Table, Text, Tiles
from embedflow.report.images import draw

_MOST_ROWS = 30
_MARKUP = re.compile(r"[\\`*_{}\[\]()<>#|!~&:@$]|(?<=www)\.")


def section_markdown(section: Section) -> str:
    parts = [f"## {_escaped(section.title)}"]
    parts += [f"**{_escaped(f.claim)}** {_escaped(f.evidence)}" for f in section.findings]
    parts += [_block(block) for block in section.blocks]
    return "\n\n".join(part for part in parts if part)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _block(block: Block) -> str:
    match block:
        case Text():
            heading = f"### {_escaped(block.heading)}\n\n" if block.heading else ""
            return heading + _escaped(block.text)
        case Tiles():
            figures = block.figures
            return _grid(list(figures), [True] * len(figures), [list(figures.values())])
        case Table():
            rows = [[cell.text for cell in row] for row in block.rows[:_MOST_ROWS]]
            more = len(block.rows) - len(rows)
            caption = block.caption + (f" The report has {more:,} more rows." if more else "")
            grid = _grid(block.labels, block.numeric, rows)
            return f"#### {_escaped(block.title)}\n\n{grid}\n\n{_escaped(caption)}"
        case Chart():
            if not block.headline:
                return ""
            image = base64.b64encode(draw(block, "png", dpi=110)).decode()
            return f"![{_escaped(block.title)}](data:image/png;base64,{image})"


def _grid(labels: list[str], numeric: list[bool], rows: list[list[str]]) -> str:
    lines = [[_escaped(text) for text in row] for row in (labels, *rows)]
    lines.insert(1, ["---:" if right else "---" for right in numeric])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
