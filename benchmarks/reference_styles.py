"""Web of Science's references as an author would paste them, and whether they are read alike.

    python -m benchmarks.reference_styles FOLDER_OF_PARQUET_FILES [YEAR]

The matcher learns from the articles before the year, and is asked about those from it on.
Web of Science gives no titles or co-authors, so these are filler unless the corpus has the work.
"""

import random
import re
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from embedflow.citations.cited import UNMATCHED, Cited
from embedflow.citations.matching import ReferenceMatcher
from embedflow.citations.references import References
from embedflow.corpus.references import typed_references
from embedflow.engine.execution import run_in_process
from embedflow.engine.stage import Stage
from embedflow.settings.model import Settings
from embedflow.stages.graph import graph, new_request
from embedflow.tables import read_parquet

_STRING = re.compile(
    r"(?:(?P<author>[^,]*?), )??(?:(?P<year>[0-9]{4})(?:, |$))?(?P<source>.*?)"
    r"(?:(?:^|, )V(?P<volume>[0-9][^,]*))?(?:(?:^|, )[Pp](?P<page>[A-Z]?[0-9][^,]*))?"
    r"(?:(?:^|, )DOI .*?(?P<doi>10\.[^ ,\]]+).*|, DOI .*)?"
)
_SMALL = {"of", "and", "the", "in", "for", "on", "de", "a", "an", "to"}
_NAMES = ("Okafor", "Lindqvist", "García López", "van der Meer", "Nakamura", "O'Neill", "Weiß")
_GIVEN = {name[0]: name for name in ("Anna", "Boris", "Chen", "David", "Elena", "John", "Maria")}
# With the words, stops and years that could be taken for a journal's name or for the date.
_TITLES = (
    "Patterns of change in late antiquity",
    "New evidence from Kent, England",
    "Science, society and cities: a review",
    "What do we know? Lessons from 1990 to 2005",
    "A comparison of methods in the U.S. and Canada",
    "Smart Cities",
    "Trust and cooperation. Part 2: results",
    "On the measurement of “value” in practice",
    "Long-term effects of exposure (1985–1999) on growth and survival in three populations",
)


@dataclass(frozen=True)
class Known:
    """What a corpus tells of the works that are cited."""

    journals: Mapping[str, str] = field(default_factory=dict)
    """The full name for an abbreviation."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """By DOI."""

    @classmethod
    def of(cls, articles: pl.DataFrame) -> "Known":
        """By the DOIs of articles that are cited, and so with no help from the matcher."""
        text = pl.col("references").str
        cited = articles.select(pl.col("references").explode(empty_as_null=False).unique()).select(
            source=text.extract(r"^[^,]*, [0-9]{4}, ([^,]+)"),
            doi=text.extract(r"DOI (10\.[^ ,]+)$").str.to_lowercase(),
        )
        own = articles.select("title", "journal", pl.col("doi").str.to_lowercase()).drop_nulls()
        names = defaultdict[str, Counter[str]](Counter)
        pairs = cited.drop_nulls().unique().join(own, on="doi").sort("source", "journal")
        for source, journal in pairs.select("source", "journal").rows():
            names[source][journal] += source[0].upper() == journal[0].upper()
        best = {source: counts.most_common(1)[0] for source, counts in names.items()}
        journals = {source: name for source, (name, count) in best.items() if count > 1}
        return cls(journals, dict(own.select("doi", "title").rows()))


@dataclass(frozen=True)
class _Work:
    authors: list[tuple[str, str]]
    """Each one's surname and initials."""
    year: str
    title: str
    journal: str
    """In full where that is known; empty for a book."""
    short: str
    volume: str
    pages: str
    doi: str

    def names(self, form: str, last: str = ", ") -> str:
        names = [
            form.format(
                surname=surname,
                bare=initials,
                dotted=" ".join(f"{letter}." for letter in initials),
                given=_GIVEN.get(initials[:1], "Kim"),
            ).strip(", ")
            for surname, initials in self.authors
        ]
        return last.join(filter(None, [", ".join(names[:-1]), names[-1]]))

    @property
    def dotted(self) -> str:
        whole = self.journal.lower().split() if self.journal != self.short else ()
        words = self.short.split()
        if len(words) == 1 or len(self.short) > 30 or re.search("[.&(:]| [a-z]", self.short):
            return self.short
        return " ".join(w if w.lower() in whole or len(w) > 8 else f"{w}." for w in words)


def _if(before: str, value: str, after: str = "") -> str:
    return f"{before}{value}{after}" if value else ""


def _apa(w: _Work) -> str:
    start = f"{w.names('{surname}, {dotted}', ', & ')} ({w.year or 'n.d.'}). {w.title}."
    place = (
        f"{w.journal}{_if(', ', w.volume, '(2)')}{_if(', ', w.pages)}" if w.journal else "Routledge"
    )
    return f"{start} {place}.{_if(' https://doi.org/', w.doi)}"


def _vancouver(w: _Work) -> str:
    place = f"{w.short}. {w.year}{_if(';', w.volume, '(2)')}{_if(':', w.pages)}"
    place = place if w.journal else f"London: Routledge{_if('; ', w.year)}"
    return f"{w.names('{surname} {bare}')}. {w.title}. {place}.{_if(' doi: ', w.doi)}"


def _ieee(w: _Work) -> str:
    place = f"“{w.title},” {w.dotted}{_if(', vol. ', w.volume, ', no. 2')}{_if(', pp. ', w.pages)}"
    place = place if w.journal else f"{w.title}. London, U.K.: Routledge"
    end = f"{_if(', ', w.year)}{_if(', doi: ', w.doi)}."
    return f"{w.names('{dotted} {surname}', ' and ')}, {place}{end}"


def _chicago(w: _Work) -> str:
    (surname, initials), *others = w.authors
    first = surname + _if(", ", initials and _GIVEN.get(initials[0], "Kim"))
    names = first + "".join(f", and {_GIVEN[own[0]]} {name}" for name, own in others[:1])
    place = f"“{w.title}.” {w.journal}{_if(' ', w.volume, ' (2)')}{_if(': ', w.pages)}"
    place = place if w.journal else f"{w.title}. London: Routledge"
    return f"{names}. {w.year or 'n.d'}. {place}.{_if(' https://doi.org/', w.doi, '.')}"


def _nature(w: _Work) -> str:
    names = w.names("{surname}, {dotted}", " & ").removesuffix(".")
    place = (
        f"{w.title}. {w.dotted}{_if(' ', w.volume, ',')}{_if(' ', w.pages)}{_if(' (', w.year, ')')}"
    )
    return f"{names}. {place if w.journal else f'{w.title} (Routledge, {w.year})'}."


def _bibtex(w: _Work) -> str:
    authors = " and ".join(f"{surname}, {initials}" for surname, initials in w.authors)
    fields = {"author": authors, "title": w.title, "journal": w.journal, "year": w.year}
    fields |= {"volume": w.volume, "pages": w.pages.replace("–", "--"), "doi": w.doi}
    lines = "".join(_if(f"  {name} = {{", value, "},\n") for name, value in fields.items())
    return f"@{'article' if w.journal else 'book'}{{key{w.year},\n{lines}}}\n"


def _ris(w: _Work) -> str:
    fields = [("TY", "JOUR" if w.journal else "BOOK")]
    fields += [("AU", f"{surname}, {initials}") for surname, initials in w.authors]
    fields += [("TI", w.title), ("T2", w.journal), ("PY", w.year), ("VL", w.volume)]
    fields += [("SP", w.pages.partition("–")[0]), ("DO", w.doi)]
    return "".join(_if(f"{tag}  - ", value, "\n") for tag, value in fields) + "ER  - \n"


_FORMS: dict[str, tuple[Callable[[_Work], str], str]] = {
    "APA": (_apa, ""),
    "Vancouver": (_vancouver, "{}. "),
    "IEEE": (_ieee, "[{}] "),
    "Chicago": (_chicago, ""),
    "Nature": (_nature, "{}. "),
    "BibTeX": (_bibtex, ""),
    "RIS": (_ris, ""),
    "DOIs": (lambda work: work.doi, ""),
}
STYLES = tuple(_FORMS)
LAYOUTS = ("lines", "wrapped", "one line")


def restyled(
    references: Sequence[str],
    style: str,
    known: Known | None = None,
    *,
    layout: str = "lines",
    dois: bool = True,
) -> str:
    """One pasted list, without the references that the style cannot show."""
    return _laid_out([text for _, text in _written(references, style, known, dois)], style, layout)


def _written(
    references: Sequence[str], style: str, known: Known | None, dois: bool
) -> list[tuple[int, str]]:
    works = (_work(text, known or Known(), dois or style == "DOIs") for text in references)
    texts = ((number, work and _FORMS[style][0](work)) for number, work in enumerate(works))
    return [(number, text) for number, text in texts if text]


def _laid_out(texts: list[str], style: str, layout: str) -> str:
    texts = [_FORMS[style][1].format(number) + text for number, text in enumerate(texts, 1)]
    if layout == "wrapped" and style not in ("BibTeX", "RIS"):
        texts = [textwrap.fill(text, 78, break_long_words=False) for text in texts]
    return " ".join(" ".join(texts).split()) if layout == "one line" else "\n".join(texts)


def _work(text: str, known: Known, dois: bool) -> _Work | None:
    author, _, rest = text.partition(", ")
    found = _STRING.fullmatch(rest)
    if not found or not found["source"] or not re.match(r"\*?[^\W\d]", author):
        return None
    part, rng = found.groupdict(""), random.Random(text)
    source = ", ".join(filter(None, [part["author"], part["source"]]))
    name = re.fullmatch(r"(.+?) ((?:[A-Z][. -]*){1,4})", author) or re.fullmatch(
        r"((?:(?i:van|von|de|der|la|le) )*\S+) ([A-Z][a-z]+(?:-?[A-Z][a-z]*)*\.?)", author
    )
    surname, initials = (name[1], re.sub("[^A-Z]", "", name[2])) if name else (author, "")
    others = [(other, rng.choice(list(_GIVEN))) for other in rng.sample(_NAMES, rng.randrange(4))]
    is_article = bool(part["volume"] or part["doi"] or source in known.journals)
    title = known.titles.get(part["doi"].lower()) or rng.choice(_TITLES)
    page = part["page"]
    return _Work(
        authors=[(_titled(surname.strip("*")), initials), *(others if initials else [])],
        year=part["year"],
        title=(title if is_article else _titled(source)).rstrip("."),
        journal=_titled(known.journals.get(source, source)) if is_article else "",
        short=_titled(source),
        volume=part["volume"],
        pages=f"{page}–{int(page) + 11}" if page.isdigit() else page,
        doi=part["doi"] if dois else "",
    )


def _titled(name: str) -> str:
    if not name.isupper():
        return name
    words = name.title().split()
    return " ".join(
        w.lower() if n and w.lower() in _SMALL - {"a"} else w for n, w in enumerate(words)
    )


def agreement(
    matcher: ReferenceMatcher, lists: list[list[str]], known: Known, style: str, dois: bool
) -> dict[str, float]:
    """Of the references for which the database's string gives a value, the share that get it too.

    `other journal` is the share of all that get a journal which the string does not. Each layout
    has the share of the references that the splitter finds whole.
    """
    written = [_written(own, style, known, dois) for own in lists]
    given = [[own[number] for number, _ in kept] for own, kept in zip(lists, written, strict=True)]
    texts = [[text for _, text in kept] for kept in written]
    alone = [
        typed_references(own if style != "DOIs" else "\n".join(own)) if own else [] for own in texts
    ]
    same = [number for number, own in enumerate(texts) if len(own) == len(alone[number])]
    truth, found = (matcher.match(pl.Series(side).gather(same)) for side in (given, alone))
    shares = {name: _share(truth, found, name) for name in ("journal", "article", "year")}
    shares |= {name: _share(truth, found, name) for name in ("source", "author", "work")}
    shares["other journal"] = np.mean((found.journal != truth.journal) & (found.journal >= 0))
    for layout in LAYOUTS:
        split = (typed_references(_laid_out(own, style, layout)) for own in texts)
        whole = sum((_letters(a) & _letters(b)).total() for a, b in zip(alone, split, strict=True))
        shares[layout] = whole / sum(map(len, alone))
    return shares


def _letters(texts: list[str]) -> Counter[str]:
    return Counter(re.sub(r"[\s-]", "", text) for text in texts)


def _share(truth: Cited, found: Cited, name: str) -> float:
    expected, got = getattr(truth, name), getattr(found, name)
    is_given = expected != (UNMATCHED if name in ("journal", "article") else 0)
    return float(np.mean(expected[is_given] == got[is_given]))


def matcher_of(articles: pl.DataFrame, folder: Path) -> ReferenceMatcher:
    def only_references(settings: Settings) -> list[Stage]:
        needed = ("ingest", "select", "parse references", "references")
        return [replace(s, study="references") for s in graph(settings) if s.name in needed]

    articles.write_parquet(folder / "articles.parquet")
    request = new_request(
        [folder / "articles.parquet"], only=["references"], workspace=folder / "w"
    )
    return References.of(run_in_process(replace(request, graph=only_references))).matcher()


def main(folder: str, year: str = "2023") -> None:
    articles = pl.concat(map(read_parquet, sorted(Path(folder).glob("*.parquet"))))
    is_later = pl.col("year") >= int(year)
    lists = articles.filter(is_later)["references"].sample(300, seed=0).to_list()
    known = Known.of(articles)
    with TemporaryDirectory() as scratch:
        matcher = matcher_of(articles.filter(~is_later), Path(scratch))
        rows = [
            {"style": style, "DOIs": dois, **agreement(matcher, lists, known, style, dois)}
            for style in STYLES
            for dois in ([True] if style in ("DOIs",) else [False, True])
            if not (dois and style == "Nature")
        ]
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3):
        print(pl.DataFrame(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
