"""From references to the corpus's journals and articles, and to the sources and works they name."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from embedflow.arrays import load_arrays, save_arrays
from embedflow.citations.cited import UNMATCHED, Cited
from embedflow.citations.lexicon import Lexicon, journal_hashes
from embedflow.citations.parsing import (
    CANDIDATES,
    PARSER,
    combined,
    doi_stems,
    hashes,
    id_keys,
    parse,
)
from embedflow.citations.sources import rough_keys
from embedflow.signals import known
from embedflow.tables import read_parquet
from embedflow.text.ragged import offsets_of

COLUMNS = {
    "journal": np.int32,
    "article": np.int32,
    "year": np.int16,
    "source": np.uint64,
    "author": np.uint64,
    "work": np.uint64,
}
"""Those of `Cited`."""

_KEYS = ("doi", "id", "place", "title")
_YEARS_APART = 2
"""An article may be online so long before its issue."""
_PURE = 0.8
_FEWEST_FOR_A_PREFIX = 10
# Such DOIs say who published the work, and not where.
_PREFIX_ONLY = r"^[^/]+/+(?:bf|pl|eb|[a-z]|[a-z._/-]*arxiv.*)?$"
_DOI_ISSN = r"/(?:\(sici\)|j\.|s)?([0-9]{4}-?[0-9]{3}[0-9x])$"


@dataclass(frozen=True)
class Works:
    """What is known of works by each of their keys, which are sorted."""

    keys: np.ndarray
    journal: np.ndarray
    article: np.ndarray
    year: np.ndarray
    source: np.ndarray
    author: np.ndarray
    work: np.ndarray

    @classmethod
    def from_table(cls, table: pl.DataFrame) -> Self:
        table = table.filter(pl.col("key") != 0).sort("key")
        columns = {name: table[name].to_numpy().astype(kind) for name, kind in COLUMNS.items()}
        return cls(table["key"].to_numpy(), **columns)

    def rows(self, parsed: pl.DataFrame) -> np.ndarray:
        """By the surest key of each reference that is known, or -1."""
        rows, year = np.full(len(parsed), -1), parsed["year"].to_numpy()
        for name in _KEYS if len(self.keys) else ():
            keys = parsed[name].to_numpy()
            asked = np.flatnonzero((keys != 0) & (rows < 0))
            asked = asked[np.argsort(keys[asked])]  # the search then reads the keys in order
            found = np.minimum(np.searchsorted(self.keys, keys[asked]), len(self.keys) - 1)
            own, theirs = year[asked], self.year[found]
            is_undated = ((own == 0) | (theirs == 0)) & (name != "title")
            fits = (self.keys[found] == keys[asked]) & (
                is_undated | (abs(own - theirs) <= _YEARS_APART)
            )
            rows[asked[fits]] = found[fits]
        return rows


@dataclass(frozen=True)
class ReferenceMatcher:
    lexicon: Lexicon
    marks: pl.DataFrame
    """The `journal` and `source` of each `mark`: an ISSN without its hyphen, or a DOI's stem."""
    works: Works

    @classmethod
    def fit(cls, journals: pl.DataFrame, articles: pl.DataFrame, parsed: pl.DataFrame) -> Self:
        """`articles` has id, origin, doi, journal, year and text_hash, by article number.

        `parsed` is the corpus's references as `parse` gives them, each with its `citations`.
        """
        sources = journal_hashes(journals)
        articles = articles.with_row_index("article").with_columns(
            stem=doi_stems(articles["doi"]),
            doi=hashes(articles["doi"]),
            source=sources.gather(articles["journal"]).fill_null(0),
        )
        stems = articles.select("journal", "stem", "source").drop_nulls()
        marks = pl.concat(
            [_issn_marks(journals, sources), _stem_marks(stems, trust_prefixes=False)]
        )
        lexicon = Lexicon.of_journals(journals)
        works = _article_keys(articles)
        if parsed.is_empty():
            return cls(lexicon, marks.sort("mark"), Works.from_table(works))

        serial = parsed.filter("serial").drop_nulls("source").rename({"source": "name"})
        names = serial.group_by("name").agg(pl.col("cut").any(), pl.sum("citations"))
        dois = (
            serial.filter(pl.col("doi") != 0).select("name", "doi", "stem").unique(["name", "doi"])
        )
        placed = articles.select("doi", "journal").filter(pl.col("doi").is_unique())
        dois = dois.join(placed, on="doi", how="left", maintain_order="left").with_columns(
            pl.coalesce("journal", _marked(marks, dois["stem"])["journal"])
        )
        lexicon = lexicon.with_cited(names, dois, stems.select("journal", "stem").unique())

        # What the references with an identifier say in their own words is then known of it.
        marks = marks.sort("mark")
        told = parsed.filter((pl.col("doi") != 0) | (pl.col("id") != 0))
        said = cls(lexicon, marks.clear(), Works.from_table(works)).numbers(told)
        said = said.hstack(told.select("doi", "id", "place", "stem", "citations"))
        named = (
            said.filter(pl.col("source") != 0).select("doi", "journal", "stem", "source").unique()
        )
        uncited = articles.join(named, on="doi", how="anti").select(stems.columns).drop_nulls()
        stems = pl.concat([named.drop("doi").drop_nulls(), uncited])
        marks = pl.concat([_issn_marks(journals, sources), _stem_marks(stems, trust_prefixes=True)])
        return cls(lexicon, marks.sort("mark"), Works.from_table(_with_cited(works, said)))

    def match(self, lists: pl.Series) -> Cited:
        """`lists` has the references of each text, or null."""
        lists = lists.cast(pl.List(pl.String))
        offsets = offsets_of(lists.list.len().fill_null(0).to_numpy())
        if not offsets[-1]:
            return Cited(offsets, **{name: np.empty(0, kind) for name, kind in COLUMNS.items()})
        numbers = self.numbers(parse(lists.explode(empty_as_null=False, keep_nulls=False)))
        return Cited(offsets, **{name: numbers[name].to_numpy(writable=True) for name in COLUMNS})

    def numbers(self, parsed: pl.DataFrame) -> pl.DataFrame:
        """The `COLUMNS` of each parsed reference."""
        rows = pl.Series(self.works.rows(parsed))
        is_known = rows >= 0
        places = (is_known.cum_sum().cast(pl.Int64) - 1).set(~is_known, None)
        found = rows.filter(is_known).to_numpy()
        work = pl.DataFrame({name: getattr(self.works, name)[found] for name in COLUMNS})
        work = work.select(pl.all().gather(places))
        named = self._named(parsed)
        marked = _marked(self.marks, parsed["stem"], parsed["issn"])
        # A known name of another journal outweighs a DOI's stem, which two journals may share.
        journal = pl.coalesce(
            work["journal"].replace(UNMATCHED, None), named["journal"], marked["journal"], UNMATCHED
        )
        source = _first_known(
            work["source"],
            named["source"],
            marked["source"],
            _rough_hashes(parsed["source"], named),
        )
        author = _first_known(work["author"], parsed["author"])
        year = _first_known(work["year"], parsed["year"], parsed["doi_year"])
        described = pl.Series(combined(*(part.to_numpy() for part in (author, year + 1, source))))
        return pl.select(
            journal=journal.cast(pl.Int32),
            article=work["article"].fill_null(UNMATCHED),
            year=year,
            source=source,
            author=author,
            work=_first_known(work["work"], described, parsed["doi"], parsed["id"]),
        )

    def _named(self, parsed: pl.DataFrame) -> pl.DataFrame:
        """journal and source by the name alone; null if it is not known."""
        # A book may be called "Antiquity".
        names = parsed.with_columns(pl.when("serial").then("source")).select(*CANDIDATES, "cut")
        asked = [
            names.select(name=name, cut=pl.col("cut") & (name == "source")) for name in CANDIDATES
        ]
        entries = self.lexicon.entries(pl.concat(asked))
        numbered = entries.select("name", "lacking").with_row_index()
        longer, *others = (
            each.join(numbered, on="name", how="left", maintain_order="left") for each in asked
        )
        # The words that another form lacks may be just those that were taken from the title.
        whole = longer.select(pl.when(~pl.col("lacking")).then("index")).to_series()
        first = pl.select(pl.coalesce(whole, *(each["index"] for each in others))).to_series()
        named = entries.select(pl.col("journal", "source").gather(first))
        # Proceedings and series are cited with and without a volume.
        outside = self.lexicon.names.filter(journal=UNMATCHED)
        exact = parsed.select(name="source").join(
            outside, on="name", how="left", maintain_order="left"
        )
        return named.with_columns(pl.coalesce("source", exact["source"]))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "matcher.json").write_text(json.dumps({"parser": PARSER}), encoding="utf-8")
        tables = {"names": self.lexicon.names, "forms": self.lexicon.forms, "marks": self.marks}
        for name, table in tables.items():
            table.rechunk().write_parquet(folder / f"{name}.parquet", compression="lz4")
        save_arrays(self.works, folder, "works.")

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "matcher.json").read_text(encoding="utf-8"))
        known("parser of references", stored["parser"], [PARSER])
        names, forms, marks = (
            read_parquet(folder / f"{name}.parquet") for name in ("names", "forms", "marks")
        )
        return cls(Lexicon(names, forms), marks, load_arrays(Works, folder, "works."))


def _first_known(*columns: pl.Series) -> pl.Series:
    values = columns[-1].fill_null(0).to_numpy()
    for column in reversed(columns[:-1]):
        own = column.fill_null(0).to_numpy()
        values = np.where(own != 0, own, values)
    return pl.Series(values)


def _rough_hashes(names: pl.Series, named: pl.DataFrame) -> pl.Series:
    unknown = names.set(named["source"].is_not_null(), None)
    distinct = unknown.drop_nulls().unique()
    keys = pl.DataFrame({"name": distinct, "key": hashes(rough_keys(distinct))})
    return unknown.to_frame("name").join(keys, on="name", how="left", maintain_order="left")["key"]


def _marked(marks: pl.DataFrame, stems: pl.Series, *issns: pl.Series) -> pl.DataFrame:
    """journal and source by a stated ISSN, else by the DOI's stem, else by the ISSN in that."""
    within = stems.str.extract(_DOI_ISSN).str.replace("-", "", literal=True)
    numbered = marks.select("mark").with_row_index()
    rows = (
        each.to_frame("mark").join(numbered, on="mark", how="left", maintain_order="left")["index"]
        for each in (*issns, stems, within)
    )
    return marks.select(
        pl.col("journal", "source").gather(pl.select(pl.coalesce(*rows)).to_series())
    )


def _issn_marks(journals: pl.DataFrame, sources: pl.Series) -> pl.DataFrame:
    marks = journals.select(
        mark="issns", journal=pl.int_range(pl.len(), dtype=pl.Int32), source=sources
    )
    marks = marks.explode("mark", empty_as_null=False)
    return marks.with_columns(pl.col("mark").str.replace("-", "").str.to_lowercase()).unique(
        "mark", keep="none"
    )


def _stem_marks(works: pl.DataFrame, *, trust_prefixes: bool) -> pl.DataFrame:
    """The stems that nearly all of their works have from one source.

    That a publisher has a single journal can be told from references, but not from a corpus.
    """
    counts = works.group_by("stem", "journal", "source").len()
    count, is_prefix = pl.col("len"), pl.col("stem").str.contains(_PREFIX_ONLY)
    pure = counts.filter(
        count >= _PURE * count.sum().over("stem"),
        ~is_prefix | (count >= _FEWEST_FOR_A_PREFIX) & trust_prefixes,
        (pl.col("journal") != UNMATCHED) | (count > 1),
    )
    return pure.select(mark="stem", journal="journal", source="source")


def _article_keys(articles: pl.DataFrame) -> pl.DataFrame:
    """A row for each DOI, id and title that just one article has."""
    ids = id_keys(articles["id"])
    is_pmid = articles["origin"].is_in(["pubmed", "europepmc"]) & ids.str.contains("^[0-9]+$")
    pmids = ("pmid:" + ids).set(~is_pmid.fill_null(False), None)
    known = articles.select(
        pl.col("journal").fill_null(UNMATCHED),
        pl.col("article").cast(pl.Int32),
        pl.col("year").fill_null(0).cast(pl.Int16),
        "source",
        author=pl.lit(0, pl.UInt64),
        work=pl.lit(0, pl.UInt64),
    )
    keys = articles["doi"], hashes(ids), hashes(pmids), articles["text_hash"]
    keyed = pl.concat(known.with_columns(key=key) for key in keys).filter(pl.col("key") != 0)
    return keyed.unique(["key", "article"]).unique("key", keep="none")


def _with_cited(works: pl.DataFrame, said: pl.DataFrame) -> pl.DataFrame:
    """Add what the references most often say of each DOI or id, and where the articles stand."""
    said = said.with_columns(key=pl.when(pl.col("doi") != 0).then("doi").otherwise("id"))

    def commonest(references: pl.DataFrame, by: str) -> pl.DataFrame:
        counts = references.group_by(*dict.fromkeys([by, *COLUMNS])).agg(pl.sum("citations"))
        is_single = pl.col(by).is_unique()
        order = [pl.col("author") != 0, *map(pl.col, ("citations", *COLUMNS))]
        rivals = counts.filter(~is_single).sort(order, descending=True).unique(by, keep="first")
        return pl.concat([counts.filter(is_single), rivals])

    inside = said.filter(pl.col("article") != UNMATCHED)
    described = commonest(inside, "article").select("article", "author", "work")
    works = works.update(described, on="article")
    places = inside.select("article", key="place").unique().unique("key", keep="none")
    places = places.join(works.drop("key").unique("article"), on="article")
    outside = said.filter(pl.col("article") == UNMATCHED, pl.col("source") != 0)
    outside = commonest(outside.join(works, on="key", how="anti"), "key")
    return pl.concat(table.select(works.columns) for table in (works, places, outside))
