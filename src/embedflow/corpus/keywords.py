"""From a cell or a typed line to its keywords. Each cell is split by what it alone shows."""

import re

import polars as pl

from embedflow.corpus.cleaning import LIST_SEPARATOR, PLACEHOLDER, tidied, unmarked
from embedflow.corpus.columns import amend, map_distinct

_LABEL = re.compile(
    r"^\s*(?:(?:author |additional )?key[ -]?words?(?: and phrases)?|index terms|palavras[- ]chave"
    r"|palabras clave|mots[- ]cl[eé]f?s|schl[uü]sselw[oö]rter|关键词)\s*(?:[:：—–]|[-.] |\n)\s*",
    re.IGNORECASE,
)
_ITEM_MARK = r"(?:\(?[0-9]{1,2}[.)]|[-–*•·▪◦])[ \t]+"
_MARKED_LINE = re.compile(rf"(?:^|\n)[ \t]*{_ITEM_MARK}")
_INLINE_NUMBER = re.compile(r"(?:^|\s)\(?[0-9]{1,2}[.)]\s+(?=\D)")
_BRACKETED = r"\([^()\n]*\)|\[[^\[\]\n]*\]"
# A raised dot without a space is part of a formula, unless it stands between whole words.
_STRONG = r"[;；|\t、]|\s[·•∙⋅]|[·•∙⋅]\s|(?<=[a-z]{3})[·•∙⋅](?=[A-Za-z]{3})"
_DASH = r"\s[-–—/]\s"
# The commas of "2,4-D", "3',5'-cyclic AMP" and "N,N-dimethyl" are no separators.
_COMMA = r"，|(?<![0-9'′])(?<!\b[NOS]),|,(?![0-9]|[NOS]['′]?-)"
# What follows the comma of an inverted heading, as in "Diabetes Mellitus, Type 2".
_MODIFIER = re.compile(
    r"(?i:type [0-9ivx]+|[0-9]+ and over|inc\.?|ltd\.?|jr\.?|non-small-cell lung)"
    r"|Acute|Chronic|Animal|Experimental|Viral|Bacterial|Biological|Theoretical|Statistical"
    r"|Preschool|Newborn|Malignant|Congenital|Myeloid|Rheumatoid|Molecular|Messenger|Monoclonal"
    r"|Postoperative|Psychological|Pulmonary|Gestational|Hepatocellular|Squamous Cell|Major"
)
_CLOSING_STOP = re.compile(
    r"(?<!\bsp)(?<!\bspp)(?<!\bal)(?<!\bInc)(?<!\betc)(?<!\b[A-Za-z])[.。]\s*$"
)
_NEEDS_A_LOOK = r"[,，、；|\t\n·•∙⋅:：—–]|\s[-/]\s|[(\[][^)\]]*;|[.。]\s*$|^\s*\(?1[.)] |^[Kk]ey"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LIST_LITERAL = rf"^\[\s*(?:(?:{_QUOTED})[,\s]*)*\]$"

# Medical Subject Headings' own qualifiers. Any other word after a slash is part of the term.
_SUBHEADING = (
    r"\*?(?i:abnormalities|administration (?:&|and) dosage|adverse effects|agonists|analysis"
    r"|(?:analogs|anatomy|antagonists|growth|isolation|legislation|organization|prevention"
    r"|statistics|supply) (?:&|and) [a-z]+(?: data)?|biosynthesis|blood(?: supply)?|chemistry"
    r"|cerebrospinal fluid|chemical synthesis|chemically induced|classification|complications"
    r"|congenital|contraindications|cytology|deficiency|diagnosis|diagnostic (?:imaging|use)"
    r"|(?:diet|drug) therapy|(?:drug|radiation) effects|economics|education|embryology|enzymology"
    r"|epidemiology|ethics|ethnology|etiology|genetics|history|immunology|injuries|innervation"
    r"|instrumentation|manpower|metabolism|methods|microbiology|mortality|nursing|parasitology"
    r"|pathogenicity|pathology|pharmacokinetics|pharmacology|physiology|physiopathology|poisoning"
    r"|psychology|radiography|radiotherapy|rehabilitation|secondary|secretion|standards|surgery"
    r"|therapeutic use|therapy|toxicity|transmission|transplantation|trends|ultrasonography"
    r"|ultrastructure|urine|utilization|veterinary|virology)\*?"
)
_QUALIFIERS = (
    rf"(?: ?/ ?{_SUBHEADING}(?:, {_SUBHEADING})*)+$| ?\[{_SUBHEADING}(?:, {_SUBHEADING})*\]$"
    r"|/[a-z]{2} \[.*|(?:/(?:exp|mj|de))+$|/$"
)
_NO_KEYWORD = (
    r"^[ -/:-@\[\]–—]*(?i-u:n/a|none|null|not (?:available|applicable|specified|assigned)"
    r"|no (?:terms?|key ?words?)(?: (?:assigned|available|provided|given))?)?[ -/:-@\[\]]*$"
)


def clean_keywords(cells: pl.Series, separator: str | None = None) -> pl.Series:
    """A list of plain keywords for each cell. `separator` is a database's own, as a pattern."""
    if cells.dtype == pl.String:
        cells = _split(cells, separator)
    cells = cells.fill_null([])
    tidy = pl.element().map_batches(_tidied_keywords, return_dtype=pl.String, is_elementwise=True)
    lists = cells.list.eval(tidy).list.drop_nulls()
    # A heading with two qualifiers is one keyword. Repeats of the authors' own are kept.
    qualified = cells.list.join(LIST_SEPARATOR).str.contains(r"\*|/[a-z&, ]*(?:\x1f|$| \[)")
    if not qualified.any():
        return lists
    return lists.list.unique(maintain_order=True).zip_with(qualified, lists)


def split_keywords(keywords: str | None) -> list[str]:
    return clean_keywords(pl.Series([keywords], dtype=pl.String)).item().to_list()


def _tidied_keywords(keywords: pl.Series) -> pl.Series:
    # PubMed and Ovid star the major topics.
    keywords = tidied(keywords).str.strip_chars_start(" *").str.strip_chars_end()
    keywords = amend(keywords, keywords.str.contains(r"[/\[*]"), _without_qualifiers)
    return keywords.set(keywords.str.contains(_NO_KEYWORD).fill_null(False), None)


def _without_qualifiers(keywords: pl.Series) -> pl.Series:
    bare = keywords.str.replace(_QUALIFIERS, "")
    return bare.str.replace(r"(\p{L}{3})\*$", "$1")  # but "A*" and "T2*" are names


def _split(cells: pl.Series, separator: str | None) -> pl.Series:
    cells = amend(cells, cells.str.contains(_LIST_LITERAL), _from_list_literals)
    cells = unmarked(cells)  # first, because an entity ends in a semicolon
    cells = cells.set(cells.str.contains(PLACEHOLDER).fill_null(False), None)

    def joined(cell: str) -> str:
        return LIST_SEPARATOR.join(
            _outside_brackets(separator, cell) if separator else _typed(cell)
        )

    def separated(some: pl.Series) -> pl.Series:
        protected = rf"[(\[][^)\]]*(?:{separator})|[0-9NOS],[0-9NOS]"
        odd = some.str.contains(protected if separator else _NEEDS_A_LOOK)
        plain = some.str.replace_all(separator or ";", LIST_SEPARATOR)
        return amend(plain, odd, lambda _: map_distinct(some.filter(odd), joined))

    return amend(cells, ~cells.str.ends_with(LIST_SEPARATOR), separated).str.split(LIST_SEPARATOR)


def _typed(cell: str) -> list[str]:
    """A list as people type it, or paste it from a paper."""
    text = _CLOSING_STOP.sub("", _LABEL.sub("", cell.replace("\r", "")).strip())
    if len(marked := _MARKED_LINE.split(text)) > 2:
        return [item.strip(" ,;.\n") for item in marked]
    if len(numbered := _INLINE_NUMBER.split(text)) > 2 and not numbered[0]:
        return [item.strip(" ,;.\n") for item in numbered]
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    has_commas = [len(_at_commas(line)) > 1 for line in lines]
    is_strong = len(_outside_brackets(_STRONG, text)) > 1
    if len(lines) > 1 and not is_strong and not all(has_commas[:-1]):
        return [item for line in lines for item in _within_item(line)]
    text = re.sub(r"(?<=\w-)\n", "", "\n".join(lines)).replace("\n", " ")  # it was only wrapped
    if is_strong:
        return [item for part in _outside_brackets(_STRONG, text) for item in _within_item(part)]
    items = _at_commas(text)
    dashed = _outside_brackets(_DASH, text)
    return dashed if len(items) == 1 and len(dashed) > 2 else items


def _within_item(item: str) -> list[str]:
    """Beside another separator, one comma may be that of "Bangkok, Thailand" or "Roofs, green"."""
    parts = _at_commas(item)
    return (
        parts if len(parts) > 2 or all(part[:1].islower() for part in parts) else [item.strip(", ")]
    )


def _at_commas(text: str) -> list[str]:
    items: list[str] = []
    for part in map(str.strip, _outside_brackets(_COMMA, text)):
        if items and _MODIFIER.fullmatch(part):
            items[-1] += f", {part}"
        elif part:
            items.append(part.removeprefix("and ") if items else part)
    return items or [""]


def _outside_brackets(separator: str, text: str) -> list[str]:
    """The separators within "t(9;22)" and "Cell (biology, human)" are part of the term."""
    parts, start = [], 0
    for match in re.finditer(rf"{_BRACKETED}|({_COMMA if separator == ',' else separator})", text):
        if match[1] is not None:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]


def _from_list_literals(cells: pl.Series) -> pl.Series:
    """Read "['a', 'b']", which is how pandas saves a list in a CSV file."""
    items = cells.str.extract_all(_QUOTED).list.eval(pl.element().str.head(-1).str.slice(1))
    return items.list.join(LIST_SEPARATOR).str.replace_all(r"""\\(['"])""", "$1") + LIST_SEPARATOR
