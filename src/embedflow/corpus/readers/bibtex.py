"""BibTeX, an entry at a time: its keys are often repeated or illegal, and mean nothing here."""

import logging
import re
from collections.abc import Iterator

from embedflow.corpus.readers.layouts import LAYOUTS, Columns, candidates, name_key
from embedflow.corpus.readers.records import Form, Record
from embedflow.corpus.readers.source import Block, Source, blocks, cut_short

_START = r"[ \t]*@[A-Za-z]+\s*[{(]"
SIGN = re.compile(rf"^{_START}[^=]{{1,400}}=", flags=re.MULTILINE)

_KEY = re.compile(r"\s*@(\w+)\s*([{(])[^=]{0,300}?(?<![\w-])(?=[\w-]+\s*=)")
_NOT_ENTRY = re.compile(r"\s*@(?:comment|preamble|string)\b", flags=re.IGNORECASE)
_FORMS = {
    layout: Form(layout, "BibTeX", layout.names)
    for layout in LAYOUTS.values()
    if "bibtex" in layout.syntaxes
}


def read(source: Source, columns: Columns) -> Iterator[Record]:
    from bibtexparser.entrypoint import parse_string  # slow to import
    from bibtexparser.model import Entry

    # Entries that fail are reported as skipped, so its own warnings would only repeat that.
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    abbreviations: dict[str, str] = {}
    form = _FORMS[LAYOUTS["bibtex"]]
    for block in blocks(source, _START):
        is_entry = not _NOT_ENTRY.match(block.text)
        text = _with_legal_key(block.text) if is_entry else block.text
        library = parse_string(text, parse_stack=[])
        abbreviations |= {string.key.lower(): string.value for string in library.strings}
        # An entry that repeats a field or a key counts as failed, but is whole.
        spared = [failed.ignore_error_block for failed in library.failed_blocks]
        entries = [*library.entries, *(each for each in spared if isinstance(each, Entry))]
        for entry in entries:
            fields = {name_key(field.key): field.value for field in reversed(entry.fields)}
            if cited := fields.get("citedreferences"):  # Web of Science gives each a line
                fields["citedreferences"] = re.sub(
                    r"\.(?:\n|(?=}+$))", "; ", cited.replace("{[}", "[")
                )
            fields["entrytype"] = entry.entry_type
            keys = {*fields, name_key(f"source {fields.get('source')}")}
            form = _FORMS[candidates("bibtex", keys, {})[0]]
            values = [fields.get(name_key(name)) for name in form.names]
            yield form, [value and _plain(value, abbreviations) for value in values]
        if is_entry and not entries:
            yield form, _fault(block)


def _with_legal_key(text: str) -> str:
    """Replace the key by nothing but a word; Scopus puts spaces and commas in its keys."""
    return _KEY.sub(r"@\1\2key,", text, count=1) if _KEY.match(text) else text


def _plain(value: str, abbreviations: dict[str, str]) -> str:
    value = abbreviations.get(value.lower(), value)
    value = value[1:-1] if value[0] + value[-1] in ("{}", '""') else value
    value = " ".join(value.split())
    # Cleaning converts a value with macros, and needs its braces to do so.
    return value if "\\" in value else value.replace("{", "").replace("}", "")


def _fault(block: Block) -> str:
    if block.is_last and not block.text.rstrip().endswith("\n}"):
        raise cut_short(block.place, "the entry that starts here never ends")
    return f"malformed: unbalanced braces or quotes in the entry at {block.place}"
