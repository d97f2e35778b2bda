"""What a reference says, in whatever style: its first author, year, source and identifiers.

Polars runs the patterns, in time that is linear in the text. They keep to ASCII classes, which
compile in a fraction of the time that a question may take.
"""

import numpy as np
import polars as pl

from embedflow.citations.sources import is_periodical, may_be_cut, source_names
from embedflow.corpus.columns import amend, for_distinct
from embedflow.corpus.fingerprints import letters_of, text_hashes
from embedflow.corpus.identifiers import unquoted
from embedflow.corpus.references import PARTICLES

PARSER = "references-1"
"""The name of these rules and of those in `sources`, as a stored matcher knows them."""

CANDIDATES = ("longer", "source", "shorter")
"""Where the source begins may be in doubt. The first of these that is a known name counts."""

_LONGEST = 3000
_SHORTEST_TITLE = 25
_FOLDED = {
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‘’ʼ`", "'"),
    **dict.fromkeys("‐‑‒–—−", "-"),
    **dict(zip("øØłŁđĐıð", "oOlLdDid", strict=True)),
    "ß": "ss",
    "æ": "ae",
    "Æ": "Ae",
    "œ": "oe",
    "þ": "th",
    "Þ": "Th",
}
_YEAR = "(?:1[5-9]|20)[0-9]{2}"
_END = r"(?-u:\b)"
_MONTH = (
    r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober"
    r"|ember)?|Spring|Summer|Autumn|Fall|Winter"
)
_DOI = r"10\.[0-9]{4,9}/[^ \"]+"
_BOOK_DOI = r"/(?:b|cbo|[a-z:]+/)?(?:97[89]|[013]-[0-9]{2,3}-[0-9])"
_DOI_STEM = (
    r"^10\.[0-9]+/+(?:(?:\(sici\)|j\.|s)?[0-9]{4}-?[0-9]{3}[0-9x]|s[0-9]{5}-|[a-z][a-z._/-]*)?"
)
_WEB_OF_SCIENCE = (
    rf"^(?:[^,(\"]{{0,80}}, )?{_YEAR}(?:, |$)|^\[(?:Anonymous\], |No title)"
    r"|^[^,]+, [A-Z][^,a-z(.]+$"
    r"|, (?:V[0-9]+|P[0-9]+)(?:, DOI |$)"
)

_PARTICLE = rf"(?i-u:{PARTICLES})"
_WORD = r"[A-Z][A-Za-z'-]+"
_SURNAME = rf"(?:{_PARTICLE} |d')*{_WORD}(?: (?:{_PARTICLE} |[yei] )*{_WORD}){{0,2}}"
_INITIALS = r"[A-Z]\.(?:[ -]?[A-Z]\.|-[a-z]\.)*"
_AND = r"(?:[,;]? (?:and|&) |[,;] (?:\.\.\. ?)?)"
_OTHERS = r"(?:,? [Ee]t\.? al\.?)?"
_AUTHOR_LISTS = (
    rf"{_SURNAME},? {_INITIALS}(?:,? Jr\.)?",
    rf"{_INITIALS} ?{_SURNAME}",
    rf"{_SURNAME},? [A-Z](?:-?[A-Z]){{0,3}}(?: Jr| [23][nr]d)?{_END}",
)
_AUTHORS = "|".join(rf"{name}(?:{_AND}{name})*{_OTHERS}" for name in _AUTHOR_LISTS)
_DATE = rf"(?:{_YEAR}[a-z]?|n\.d\.|(?i-u:in press|forthcoming))"
# No title comes before such a year: that is, no two words in lower case, and no quotation.
_NAMES = r"(?:(?:[^a-z0-9\" ][^ 0-9\"]*|[a-z][^ 0-9\"]{0,4}|editors?[.,]) )*?"
_DATED = (
    rf"^{_NAMES}"
    rf"(?:\({_DATE}(?:[,/ ][^()]{{0,20}})?\)[.,:]?|{_DATE}(?: (?:{_MONTH}))?[.:,]) "
)
_LABEL = r"(?:p|(?i-u:vol|volume|nos?|issue|pp|pages?|art|article|suppl|supplement|pt))"
_NUMBERS = (
    rf"(?:[ ,;:.()\[\]/-]+(?:(?:{_LABEL}[. ]+){{0,2}}[A-Za-z]{{0,4}}[0-9][0-9A-Za-z]*"
    r"|(?i-u:suppl|n/a|in press|advance online publication)"
    rf"|(?:{_MONTH})\.?(?:[/-](?:{_MONTH})\.?)?[ ;]+[0-9]+|[IVXL]{{2,6}}[,:]? [0-9]+))*"
    r"[ ,;:.()\[\]-]*$"
)
_LINKS = (
    r"(?i-u:[\[(]?(?:https?://|www\.|doi[: ]|doi\.org|pmid|pmcid|issn|isbn|epub "
    r"|available (?:at|from|online)|retrieved |accessed |url[: ])"
    r"|\[(?:online|crossref|pubmed|google scholar))"
)
_ABBREVIATIONS = (
    r"(?:(?:(?:of|on|and|de|&) (?:the )?)?[A-Z][A-Za-z&-]*(?: (?:& )?[A-Z][A-Za-z-]*){0,2}"
    r"\.[ :-]*)*"
)
_PUBLISHER = (
    r"Press|Publish|Verlag|Books|Routledge|Springer|Wiley|Elsevier|Sage|Blackwell|Universit"
    r"|[Tt]hesis|: "
)
_PARTS = ("author", "year", *CANDIDATES, "volume", "page", "title", "is_article")


def parse(references: pl.Series) -> pl.DataFrame:
    """A row for each reference. Hashes are 0 and texts are null where it does not say.

    `author`, `doi`, `id`, `title` and `place` (author, year, volume and page) are hashes.
    The `CANDIDATES` are as `source_names` gives them, and `cut` if they may lack their last words.
    `serial` is whether the source may be a journal, and `stem` is the DOI up to its journal's part.
    """
    texts = folded(references.fill_null("").str.head(_LONGEST)).alias("text")
    table = texts.to_frame().with_row_index().with_columns(wos=texts.str.contains(_WEB_OF_SCIENCE))
    readers = (
        (_database_parts, table.filter("wos")),
        (_styled_parts, table.filter(~pl.col("wos"))),
    )
    found = [read(some).select("index", *_PARTS) for read, some in readers if len(some)]
    parts = pl.concat(found or [_database_parts(table).select("index", *_PARTS)]).sort("index")

    dois = _dois(texts)
    names = {name: for_distinct(parts[name], source_names) for name in CANDIDATES}
    author = hashes(for_distinct(parts["author"], _surnames))
    year = parts["year"].cast(pl.Int16).fill_null(0)
    volume, page = (parts[n].cast(pl.UInt32, strict=False).fill_null(0) for n in ("volume", "page"))
    titles = letters_of(parts["title"])
    is_book = dois.str.contains(_BOOK_DOI)
    serial = parts["is_article"] | parts["volume"].is_not_null() | is_periodical(names["source"])
    issn = texts.str.extract(r"ISSN:? ?([0-9-]{7,8}[0-9Xx])").str.replace("-", "")
    return pl.DataFrame(
        {
            "author": author,
            "year": year,
            **names,
            "cut": may_be_cut(parts["source"]),
            "serial": (serial | ~is_book).fill_null(False),
            "doi": hashes(dois),
            "stem": doi_stems(dois),
            "doi_year": dois.str.extract(rf"/[a-z0-9.-]+[./]({_YEAR})[./]").cast(pl.Int16),
            "issn": issn.str.to_lowercase(),
            "id": hashes(_ids(texts)),
            "title": hashes(
                titles.set((titles.str.len_bytes() < _SHORTEST_TITLE).fill_null(False), None)
            ),
            "place": combined(*(column.to_numpy() for column in (author, year, volume, page))),
        }
    )


def folded(texts: pl.Series) -> pl.Series:
    """Latin letters without their accents, and plain quotes and dashes."""

    def fold(some: pl.Series) -> pl.Series:
        plain = some.str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", "")
        return plain.str.replace_many(_FOLDED)

    return amend(texts, texts.str.len_bytes() != texts.str.len_chars(), fold)


def hashes(keys: pl.Series) -> pl.Series:
    distinct = keys.drop_nulls().unique()
    if distinct.is_empty():
        return pl.zeros(len(keys), pl.UInt64, eager=True)
    return keys.replace_strict(distinct, text_hashes(distinct), default=0, return_dtype=pl.UInt64)


def combined(*parts: np.ndarray) -> np.ndarray:
    """One hash of several numbers, by SplitMix64's steps; 0 where any of them is."""
    mixed = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        mixed = (mixed ^ part.astype(np.uint64)) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        mixed ^= mixed >> np.uint64(31)
    return np.where(np.logical_and.reduce([part != 0 for part in parts]), mixed, np.uint64(0))


def doi_stems(dois: pl.Series) -> pl.Series:
    """Such as 10.1016/j.jas. or 10.1007/s12520-; else the registrant's prefix."""
    stems = dois.str.extract(_DOI_STEM, 0)
    return stems.set(dois.str.contains(_BOOK_DOI).fill_null(False), None)


def id_keys(ids: pl.Series) -> pl.Series:
    return ids.str.to_lowercase().str.replace(
        r"^(?:https?://)?(?:api\.)?openalex\.org/(?:works/)?", ""
    )


def _dois(texts: pl.Series) -> pl.Series:
    dois = unquoted(texts).str.extract(_DOI, 0).str.to_lowercase().str.strip_chars_end(".,;]>}'")
    unopened = dois.str.ends_with(")") & ~dois.str.contains(r"\([^()]*\)$")
    return amend(dois, unopened, lambda some: some.str.strip_chars_end(")."))


def _ids(texts: pl.Series) -> pl.Series:
    named = r"(?:PMID|pmid):? ?[0-9]+|pubmed[a-z./]*/[0-9]+|openalex\.org/W[0-9]+|WOS:[0-9A-Z]+"
    ids = texts.str.extract(rf"{named}|2-s2\.0-[0-9]+|^[^ /]+$", 0)
    return id_keys(ids.str.replace(r"^(?:PMID|pmid|pubmed)[^0-9]*", "pmid:"))


def _surnames(names: pl.Series) -> pl.Series:
    """The first word with its particles, since databases do not mark where a surname ends."""
    plain = names.str.to_lowercase().str.replace(
        r"^\[anonymous\]|^anon(?:ymous)?\.?$|^\[no title.*", ""
    )
    first = plain.str.extract(rf"(?:(?:{PARTICLES}) )*[a-z][a-z'-]+", 0).fill_null(plain)
    return letters_of(first).replace("", None)


def _database_parts(table: pl.DataFrame) -> pl.DataFrame:
    """Web of Science writes `Author, year, SOURCE, V12, P34, DOI 10.…`, and may leave out any."""
    text, rest = pl.col("text").str, pl.col("rest").str
    unsigned = pl.when(text.contains(rf"^{_YEAR}(?:, |$)")).then(", " + pl.col("text"))
    whole = unsigned.otherwise("text").str.splitn(", DOI ", 2).struct[0]
    table = table.with_columns(
        text=whole.str.splitn(", ", 2).struct.rename_fields(["author", "rest"])
    )
    is_dated = rest.contains(rf"^{_YEAR}(?:, |$)")
    table = table.unnest("text").with_columns(
        year=pl.when(is_dated).then(rest.head(4)),
        rest=pl.when(is_dated).then(rest.slice(4)).otherwise(", " + pl.col("rest")),
    )
    numbers = r"(?:, V[0-9IVXLC]+[^ ,]*)?(?:, (?:P[0-9]|p[A-Z]|P[ivxlc]+$)[^ ,]*)?$"
    table = table.with_columns(numbers=rest.extract(numbers, 0))
    numbered, nothing = pl.col("numbers").str, pl.lit(None, pl.String)
    return table.with_columns(
        source=rest.strip_suffix(pl.col("numbers")).str.slice(2).replace("", None),
        volume=numbered.extract("^, V[^,]+", 0).str.slice(3),
        page=numbered.extract("[Pp][A-Z]?[0-9]+$", 0).str.extract("[0-9]+", 0),
        longer=nothing,
        shorter=nothing,
        title=nothing,
        is_article=False,
    )


def _styled_parts(table: pl.DataFrame) -> pl.DataFrame:
    """Take the authors off the front and the numbers off the end: the source ends what is left."""
    text, body, tail = (pl.col(name).str for name in ("text", "body", "tail"))
    unmarked = text.replace_all(
        r"</?[a-z]+>|\*| \[Internet\]|^\[[^\]]{1,12}\]\.? ?|^[0-9]{1,3}[.)] ", ""
    )
    linkless = unmarked.str.replace(rf"(?:^|[ .,;])(?:{_LINKS}|{_DOI}).*|^[^ ]*$", "")
    # After the pages come only notes, and a page's heading if the list was copied from a PDF.
    no_year = "(?:[0-9]{1,3}|[3-9][0-9]{3}|1[0-4][0-9]{2})"
    pages = rf"([0-9)][:,] ?(?:pp\. )?[A-Z]?{no_year}-[A-Z]?[0-9]+)\. .*"
    linkless = linkless.str.replace(r" \[cited [^\]]*\]", "")
    linkless = linkless.str.replace_many({"&amp;": "&", "--": "-"}).str.replace(pages, "$1")
    table = table.with_columns(text=linkless.str.replace(r"([0-9)])\. , .*", "$1"))
    table = table.with_columns(
        dated=(pl.col("text") + " ").str.extract(_DATED, 0).str.strip_chars_end(),
        listed=text.extract(rf"^(?:{_AUTHORS})[,.:]?", 0),
        quoted=text.extract(r"^[^\"]*[,.:)] \"", 0).str.strip_suffix('"'),
    )
    # Without a title, Vancouver's year also follows nothing but capitalised words.
    follows = text.strip_prefix(pl.col("dated")).str.contains(r"^ ?[0-9]*(?:$|[,:;(])")
    is_late = follows & (
        pl.col("dated").str.len_bytes() > pl.col("listed").str.len_bytes().fill_null(0) + 12
    )
    table = table.with_columns(dated=pl.when(~is_late.fill_null(False)).then("dated"))
    sentence = text.extract(r"^[^.]*(?:[ .-][A-Z]\.[^.]*)*?[a-z]\. ", 0)
    table = table.with_columns(
        opening=pl.coalesce("dated", "quoted", "listed", sentence, pl.lit(""))
    )
    table = table.with_columns(body=text.strip_prefix(pl.col("opening")).str.strip_chars_start())
    table = table.with_columns(tail=body.extract(_NUMBERS, 0))
    date = rf"(?:(?:{_MONTH})[./-]* ?){{0,2}}{_YEAR}[a-z]?"
    leading = rf"^[ .,;\[\]A-Za-z]*{_YEAR}[a-z]?(?: (?:{_MONTH})[A-Za-z. /-]*[0-9]*)?(?:[;,. ]|$)"
    dateless = pl.when(pl.col("dated").is_null()).then(tail.replace(leading, "")).otherwise("tail")
    table = table.with_columns(
        body=body.strip_suffix(pl.col("tail")),
        numbers=dateless.str.replace(rf"\({date}\)|, {date}[ .,]*$", " "),
    )
    year = pl.coalesce(
        pl.col("dated").str.extract(_YEAR, 0),
        tail.extract(rf"\((?:[A-Za-z./-]+ )?({_YEAR})[a-z]?\)"),
        tail.extract(rf"^[ .,;]*({_YEAR})[ ;,]"),
        body.extract(rf"(?:^| )\(({_YEAR})\) [A-Z0-9]"),
        text.extract(rf"^.*[ (;]({_YEAR})[a-z]?(?:[.,;:) ]|$)"),
    )
    numbers = pl.col("numbers").str
    volume = numbers.extract(r"^[^0-9A-Za-z]*(?:(?i-u:vol|volume)\.? ?)?([0-9]{1,5})(?:[^0-9-]|$)")
    page = pl.coalesce(
        numbers.extract(r"(?:p\.|pages?|:) ?[A-Za-z]?([0-9]+)"),
        numbers.extract(r"[0-9)][, ]+[A-Za-z]?([0-9]+)(?:-[A-Za-z]?[0-9]+)?[ ,.]*$"),
        numbers.extract(r"^[ ,.]*([0-9]+)-[0-9]+"),
    )
    table = table.with_columns(author=_first_author(), year=year, volume=volume, page=page)
    return _with_sources(table)


def _first_author() -> pl.Expr:
    """From the surname on."""
    opening = pl.col("opening").str
    given = rf"{_INITIALS} ?|[A-Z]{{1,2}} |[A-Z][a-z-]+ {_INITIALS} "
    given_first = rf"^(?:{given})({_PARTICLE} .*|[A-Z][A-Za-z'-].*)"
    word = "[A-Z][a-z][A-Za-z'-]*"
    in_full = rf"^{word} ({word})(?:,? and |, {word} (?:[A-Z]\. )?{word},| et al|, $)"
    has_particle = opening.contains(rf"^{_PARTICLE} ")
    name = pl.coalesce(opening.extract(given_first), opening.extract(in_full), "opening")
    names = pl.when(has_particle).then("opening").otherwise(name)
    return names.str.extract(r"^[^,(0-9]*[^,(0-9 ]", 0)


def _with_sources(table: pl.DataFrame) -> pl.DataFrame:
    body, last = pl.col("body").str, pl.col("last").str
    by_commas = pl.col("dated").is_null() & pl.col("opening").str.contains(", ?$")
    ending = rf"({_ABBREVIATIONS}[^.?!]+)$"
    after_year = rf"(?:^|.* )\({_YEAR}\) ([A-Z0-9][^,]*(?:, [A-Z][^,]+)*)"
    within = r"(?:^In: |[.,?\"] [Ii]n:? )"
    editors = r"(?:\((?i-u:eds?|editors?|hrsg)\.?\)|,? (?:eds?\.|editors?))"
    is_chapter = body.contains(rf"{within}[A-Z0-9]") & (
        pl.col("volume").is_null() | body.contains(rf"{editors}|[.,\"] (?:In:|in |In Proc)")
    )
    table = table.with_columns(
        # After a quoted title, or after the year as Scopus places it.
        marked=pl.coalesce(
            body.extract(r"^(?:\".*\"|'.*[,.]'|'.*',)[.,]? +(.+)$"),
            pl.when(pl.col("dated").is_null()).then(body.extract(after_year)),
        ),
        book=pl.when(is_chapter).then(body.extract(rf"{within}(?:.*?{editors}[.,:]? )?(.+)")),
        last=pl.when(by_commas)
        .then(body.extract(r"(?:^|, )([^,]+)$"))
        .otherwise(body.extract(rf"(?:^|[.?!] ){ending}")),
    )
    # A short title in capitals looks like the start of an abbreviated name.
    unsure = last.extract(r"^[A-Za-z-]+ [^.]*[a-z]{4}\. (.+)")
    is_title = (pl.col("last") == pl.col("body")) & ~last.contains(
        r"^[^.]*\.[^ ]|^[A-Z]+ [A-Z][a-z]*\."
    )
    has_volume = pl.col("volume").is_not_null() & pl.col("book").is_null()
    has_pages = pl.col("page").is_not_null() & pl.col("book").is_null()
    has_title = pl.col("last") != pl.col("body")
    first = (
        pl.when(by_commas)
        .then(body.extract(r"^.+?(?:[.?!,] |$)", 0))
        .otherwise(body.extract(r"^.+?(?:[.?!] |$)", 0))
    )
    is_periodic = has_volume | has_pages & has_title
    source = (
        pl.when(pl.col("book").is_not_null())
        .then(pl.col("book").str.replace(r"(?:\(|, |\. )(?:pp?\.|edited|[Ee]ds?\.|[Vv]ol).*", ""))
        .when(pl.col("marked").is_not_null())
        .then(pl.col("marked").str.replace(r"^in |, (?:vol|pp?|no)\. .*|,? [0-9]+ ?[(:,].*", ""))
        .when(is_periodic)
        .then(pl.coalesce(pl.when(is_title).then(unsure), "last"))
        .otherwise(first)
    )
    is_plain = pl.col("book").is_null() & pl.col("marked").is_null()
    in_press = ~is_periodic & has_title & ~last.contains(_PUBLISHER)
    longer = (
        pl.when(is_periodic & by_commas)
        .then(body.extract(r", ([^,]+, [^,]+)$"))
        .when(is_periodic & is_title | in_press)
        .then("last")
    )
    one_word_title = pl.when(~has_title).then(last.extract(r"^[A-Za-z-]{4,}\. ([^.]+)$"))
    shorter = pl.coalesce(
        one_word_title, unsure, pl.when(by_commas).then(last.extract(rf" [a-z]+[.?] {ending}"))
    )
    title = pl.coalesce(
        body.extract('^"(.*)"'),
        body.strip_suffix(pl.col("marked")),
        pl.when(has_title & is_periodic).then(body.strip_suffix(pl.col("last"))),
        first,
    )
    return table.with_columns(
        source=source,
        longer=pl.when(is_plain).then(longer),
        shorter=pl.when(is_plain & is_periodic).then(shorter),
        title=title.str.replace(rf"\({_YEAR}\) $", ""),
        volume=pl.when(has_volume).then("volume"),
        is_article=pl.col("book").is_null() & body.contains('^".*"[.,]? +[^i ]'),
    )
