"""A Word document's lines, as they read with all tracked changes accepted."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lxml import etree

from embedflow.corpus.documents.paragraphs import Line, Role
from embedflow.corpus.readers.source import ZIP_FAULTS, Unreadable

MOST_XML_BYTES = 50_000_000
"""Unpacked. A thesis with a citation manager's fields has a tenth of it."""

_ROLES: dict[Role, str] = {
    "title": r"(?:mdpi.{0,6}|paper|article|manuscript|main|sub|ba)?title(?:document|ofpaper)?",
    "heading": r".*heading.*",
    "abstract": r".*abstract(?:text|body)?",
    "keywords": r".*keywords?",
    "references": r".*(?:bibliography|references?(?:item|text|list)?)",
}
_CHARACTERS = {"tab": "\t", "noBreakHyphen": "-", "cr": "\n", "br": "\n"}
_UNSEEN = ("{*}del", "{*}moveFrom", "{*}Fallback")
_SYMBOL_FONT = dict(zip("abgdezhqiklmnxprstufcywDW", "αβγδεζηθικλμνξπρστυφχψωΔΩ", strict=True))


@dataclass(frozen=True)
class _Look:
    size: float = 10
    is_bold: bool = False
    is_hidden: bool = False
    role: Role = ""

    def under(self, properties: Any) -> "_Look":
        """With a run's own properties."""
        look = self
        for setting in () if properties is None else properties:
            name, value = _name(setting), _attribute(setting, "val")
            if name == "sz" and value.isdecimal():
                look = replace(look, size=int(value[:4]) / 2)
            elif name == "b":
                look = replace(look, is_bold=value not in ("0", "false", "off"))
            elif name == "vanish":
                look = replace(look, is_hidden=value not in ("0", "false", "off"))
        return look


def word_lines(path: Path) -> list[Line]:
    try:
        with zipfile.ZipFile(path) as archive:
            document, styles, *notes = (
                _part(archive, name) for name in ("document", "styles", "endnotes", "footnotes")
            )
    except (*ZIP_FAULTS, etree.XMLSyntaxError) as error:
        raise Unreadable(f"the Word file is damaged ({error}). Save it again") from error
    looks = _Styles(styles)
    noted = (replace(line, role="note") for part in notes for line in _lines(part, looks))
    return [*_lines(document, looks), *noted]


def _part(archive: zipfile.ZipFile, name: str) -> Any:
    # Word on the web calls its text document2.xml.
    members = [m for m in archive.infolist() if re.fullmatch(rf"word/{name}\d*\.xml", m.filename)]
    if not members:
        return etree.Element("empty")
    if members[0].file_size > MOST_XML_BYTES:
        raise Unreadable(
            f"its text unpacks to over {MOST_XML_BYTES // 10**6} MB. Save the manuscript without "
            "its appendices"
        )
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(archive.read(members[0]), parser)


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _attribute(element: Any, name: str) -> str:
    """Strict and transitional files have different namespaces."""
    values = () if element is None else element.items()
    return next((value for key, value in values if key.endswith("}" + name)), "")


class _Styles:
    def __init__(self, root: Any) -> None:
        self._styles = {_attribute(each, "styleId"): each for each in root.iter("{*}style")}
        self._default = _Look().under(root.find(".//{*}rPrDefault/{*}rPr"))
        self._normal = next(
            (
                name
                for name, style in self._styles.items()
                if _attribute(style, "default") == "1" and _attribute(style, "type") == "paragraph"
            ),
            "",
        )
        self._looks: dict[tuple[str, _Look | None], _Look] = {}

    def look(self, reference: Any, around: _Look | None = None) -> _Look:
        """Of a paragraph's style, or of a run's within the look `around` it."""
        name = _attribute(reference, "val") or ("" if around else self._normal)
        if (name, around) not in self._looks:
            chain: list[Any] = []
            parent = name
            while (style := self._styles.get(parent)) is not None and len(chain) < 20:
                chain.append(style)
                parent = _attribute(style.find("{*}basedOn"), "val")
            look = around or self._default
            for style in reversed(chain):
                look = look.under(style.find("{*}rPr"))
            # A style's id is in the author's language, but its name is in English.
            known_as = _attribute(chain[0].find("{*}name"), "val") if chain else name
            self._looks[name, around] = look if around else replace(look, role=_role(known_as))
        return self._looks[name, around]


def _role(style: str) -> Role:
    name = re.sub(r"[\W_]", "", style[:60].lower())
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, name)), "")


def _lines(root: Any, styles: _Styles) -> Iterator[Line]:
    runs_on = {
        mark.getparent().getparent().getparent()
        for mark in root.iterfind(".//{*}pPr/{*}rPr/{*}del")
    }
    etree.strip_elements(root, *_UNSEEN)
    page = 0
    pieces: list[tuple[str, _Look]] = []
    for paragraph in root.iter("{*}p"):
        look = styles.look(paragraph.find("{*}pPr/{*}pStyle"))
        if not look.role and _name(paragraph.getparent()) == "tc":
            look = replace(look, role="table")
        page += paragraph.find("{*}pPr/{*}pageBreakBefore") is not None
        pieces += _pieces(paragraph, look, styles)
        if paragraph in runs_on:
            continue
        starts, texts, weights = True, [], Counter[_Look]()
        for text, own in [*pieces, ("\n", look)]:
            if text not in ("\n", "\f"):
                texts.append(text)
                weights[own] += len(text.strip())
                continue
            if shown := "".join(texts).strip():
                main = weights.most_common(1)[0][0]
                yield Line(
                    shown, starts, main.size, main.is_bold, look.role, page, is_spaced=starts
                )
            page += text == "\f"
            starts, texts, weights = text == "\f" or not shown, [], Counter()
        pieces = []


def _pieces(paragraph: Any, look: _Look, styles: _Styles) -> Iterator[tuple[str, _Look]]:
    """A text box within it has paragraphs of its own, which come later."""
    for run in _runs(paragraph):
        own = styles.look(run.find("{*}rPr/{*}rStyle"), look).under(run.find("{*}rPr"))
        for part in () if own.is_hidden else run:
            name = _name(part)
            if name == "t":
                yield (part.text or "").replace("\n", " "), own
            elif name == "sym" and re.fullmatch("[0-9A-Fa-f]{4}", code := _attribute(part, "char")):
                yield _SYMBOL_FONT.get(chr(int(code[2:], 16)), " "), own
            elif name in _CHARACTERS:
                yield "\f" if _attribute(part, "type") == "page" else _CHARACTERS[name], own


def _runs(element: Any) -> Iterator[Any]:
    for child in element:
        if _name(child) == "r":
            yield child
        elif _name(child) not in ("pPr", "p"):
            yield from _runs(child)
