"""XML, streamed. Entities are never expanded, nor anything fetched."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from embedflow.corpus.cleaning import as_list
from embedflow.corpus.entries import written
from embedflow.corpus.readers.layouts import LAYOUTS, Columns
from embedflow.corpus.readers.records import Form, Record
from embedflow.corpus.readers.source import CHUNK, RECORD_LIMIT, Source, Unreadable, too_large
from embedflow.corpus.schema import DELETION

_DELETION = "DeleteCitation"
_RECORD_TAGS = {
    r"Pubmed(?:Book)?Article": ("PubmedArticle", "PubmedBookArticle", _DELETION),
    r"xml>\s*<records": ("record",),
    r"(?:pmc-articleset|article)[\s>]": ("article",),
    r"responseWrapper": ("result",),
}
"""By the tag that shows whose XML a file is."""
_REFERENCE_PARTS = {"pubmed": "pmid", "mixed-citation": "citation", "Citation": "citation"}
_FORMS = {
    tag: Form(layout, "XML", layout.names)
    for tags in _RECORD_TAGS.values()
    for tag in tags
    for layout in [LAYOUTS.get(tag) or LAYOUTS["PubmedArticle"]]
}


def record_tags(opening: str) -> tuple[str, ...]:
    start = opening.lstrip()[:4000]
    is_xml = start.startswith("<") and not re.search("(?i)<html", start)
    shown = (tags for sign, tags in _RECORD_TAGS.items() if is_xml and re.search(f"<{sign}", start))
    return next(shown, ())


def read(source: Source, columns: Columns) -> Iterator[Record]:
    tags = record_tags(source.opening)
    parser = etree.XMLPullParser(tag=tags, resolve_entities=False, load_dtd=False, no_network=True)
    paths = {tag: [etree.XPath(name) for name in _FORMS[tag].names] for tag in tags}
    unclaimed, line = 0, 1
    with source.binary() as stream:
        try:
            while chunk := stream.read(CHUNK // 16):
                parser.feed(chunk)
                unclaimed += len(chunk)
                for _, element in parser.read_events():
                    form = _FORMS[element.tag]
                    if element.tag == _DELETION:
                        yield from ((form, f"{DELETION}{_text(pmid).strip()}") for pmid in element)
                    else:
                        yield form, [as_list(map(_text, p(element))) for p in paths[element.tag]]
                    unclaimed, line = 0, element.sourceline
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
                if unclaimed > RECORD_LIMIT:
                    raise too_large(f"after line {line:,}")
            parser.close()
        except etree.XMLSyntaxError as error:
            raise Unreadable(
                f"line {error.lineno:,}: the XML is damaged, cut short or too deep ({error.msg})"
            ) from error


def _text(found: Any) -> str:
    if isinstance(found, str):
        return str(found)
    if found.tag in ("Reference", "ref"):
        return written(_reference_parts(found))
    return "".join(found.itertext()) if len(found) else found.text or ""


def _reference_parts(reference: Any) -> dict[str, str]:
    """Of PubMed's `Reference` or JATS's `ref`."""
    parts: dict[str, str] = {}
    for element in reference.iterdescendants(etree.Element):
        kind = element.get("IdType") or element.get("pub-id-type") or element.tag
        parts.setdefault(_REFERENCE_PARTS.get(kind, kind), "".join(element.itertext()))
    if "source" in parts:  # marked up, and then often without spaces between the parts
        is_book = "publisher-name" in parts or not {"article-title", "volume"} & parts.keys()
        parts["booktitle" if is_book else "journal"] = parts["source"]
        name = parts.get("surname") or parts.get("collab")
        parts |= {
            "citation": "",
            "author": f"{name}, {parts.get('given-names', '')}" if name else "",
        }
    return parts
