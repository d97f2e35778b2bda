"""The periodicals that are known by name: the corpus's journals, and those that it cites."""

from dataclasses import dataclass

import polars as pl

from embedflow.citations.cited import UNMATCHED
from embedflow.citations.parsing import folded, hashes
from embedflow.citations.sources import (
    forms_of,
    looks_abbreviated,
    may_be_cut,
    short_titles,
    source_names,
    with_initials,
)
from embedflow.corpus.journals import journal_keys

_FEWEST_CITATIONS = 2
_FEWEST_TO_REFUTE = 4
_JSTOR = "10.2307/"
_ENTRY = ("name", "journal", "source")


@dataclass(frozen=True)
class Lexicon:
    names: pl.DataFrame
    """name, its `journal` or UNMATCHED, and the hash of its `source`."""
    forms: pl.DataFrame
    """The same for the names that others are compared with, by `initials`. `citations` is null
    for the corpus's own spellings."""

    @classmethod
    def of_journals(cls, journals: pl.DataFrame) -> "Lexicon":
        """`journals` is the corpus's table."""
        spellings = (
            journals.select(
                title=pl.concat_list("journal", "spellings"),
                journal=pl.int_range(pl.len(), dtype=pl.Int32),
                articles="articles",
                source=journal_hashes(journals),
            )
            .explode("title", empty_as_null=False)
            .unique(["title", "journal"])
        )
        titles = folded(spellings["title"])
        abbreviated = looks_abbreviated(titles)
        spellings = spellings.with_columns(
            abbreviated=abbreviated, cut=abbreviated & may_be_cut(titles)
        )
        whole = spellings.with_columns(name=source_names(titles))
        short = spellings.with_columns(name=source_names(short_titles(titles)))
        ranked = whole.sort(-pl.col("articles").cast(pl.Int64), "journal", "title")
        short = short.filter(pl.col("journal").n_unique().over("name") == 1).sort("title")
        own = (
            pl.concat([ranked, short]).drop_nulls("name").unique("name", keep="first").sort("name")
        )
        own = own.select(*_ENTRY, "cut", "abbreviated", citations=pl.lit(None, pl.UInt32))
        return cls(own.select(_ENTRY), with_initials(own))

    def with_cited(self, cited: pl.DataFrame, dois: pl.DataFrame, stems: pl.DataFrame) -> "Lexicon":
        """Add the sources that the corpus cites: each `name`, with `cut` and its `citations`.

        `dois` has a row for each DOI that is cited under a `name`: its `stem`, and the `journal`
        if the DOI shows it. `stems` has each `stem` of each `journal`'s own articles.
        """
        cited = cited.filter(pl.col("citations") >= _FEWEST_CITATIONS)
        cited = cited.join(self.names, on="name", how="anti").sort("name")
        by_dois = _shown_by_dois(dois.join(cited, on="name", how="semi"), self.names)
        by_words = _unrefuted(
            _journals_named(forms_of(with_initials(cited), self.forms)), dois, stems
        )
        matched = pl.concat([by_dois, by_words.select(_ENTRY)]).unique("name", keep="first")
        others = _under_commonest_form(cited.join(matched, on="name", how="anti"))
        names = pl.concat([self.names, matched, others.select(_ENTRY)]).sort("name")
        forms = with_initials(
            others.with_columns(abbreviated=True).select(pl.col(self.forms.columns[:-1]))
        )
        return Lexicon(names, pl.concat([self.forms, forms]).sort("name", "initials"))

    def entries(self, names: pl.DataFrame) -> pl.DataFrame:
        """name, journal and source for each `name` that is known, or a form of one that is.

        `lacking` is whether one of the two forms lacks words.
        """
        names = names.drop_nulls("name").group_by("name").agg(pl.col("cut").any())
        exact = self.names.join(names, on="name", how="semi").with_columns(lacking=False)
        unknown = with_initials(names.join(exact, on="name", how="anti"))
        if unknown.is_empty():
            return exact
        forms = forms_of(unknown, self.forms)
        is_own = pl.col("citations").is_null()
        cited = forms.filter(~is_own).sort("citations", "other", descending=True)
        found = [exact, _journals_named(forms.filter(is_own)), cited.select(exact.columns)]
        return pl.concat(found).unique("name", keep="first")


def journal_hashes(journals: pl.DataFrame) -> pl.Series:
    return hashes("=" + journal_keys(journals["journal"]))


def _journals_named(forms: pl.DataFrame) -> pl.DataFrame:
    """The journal that each name fits best, unless another fits as well."""
    fitting = forms.filter((pl.col("longer") == 0) | pl.col("abbreviated"))
    fit = pl.col("same") - 100 * pl.col("lacking").cast(pl.Int32)
    best = fitting.filter(fit == fit.max().over("name"))
    best = best.filter(pl.col("journal").n_unique().over("name") == 1)
    return best.select(*_ENTRY, "lacking").unique("name")


def _shown_by_dois(dois: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """Databases put a wrong DOI on a reference at times, so one alone shows nothing."""
    votes = dois.group_by("name", "journal").len().with_columns(all=pl.sum("len").over("name"))
    count = pl.col("len")
    shown = votes.drop_nulls("journal").filter(
        count >= 2, count >= 0.8 * count.sum().over("name"), count >= 0.3 * pl.col("all")
    )
    sources = names.select("journal", "source").unique()
    return shown.join(sources, on="journal").select(_ENTRY)


def _unrefuted(named: pl.DataFrame, dois: pl.DataFrame, stems: pl.DataFrame) -> pl.DataFrame:
    """A name is another journal's if none of its DOIs begins as this journal's do."""
    theirs = dois.drop_nulls("stem").filter(pl.col("stem") != _JSTOR).select("name", "stem")
    compared = (
        theirs.join(named.join(stems, on="journal", how="semi"), on="name")
        .join(stems.with_columns(agrees=True), on=["journal", "stem"], how="left")
        .group_by("name")
        .agg(pl.len(), pl.col("agrees").any())
    )
    refuted = compared.filter(pl.col("len") >= _FEWEST_TO_REFUTE, ~pl.col("agrees"))
    return named.join(refuted, on="name", how="anti")


def _under_commonest_form(cited: pl.DataFrame) -> pl.DataFrame:
    """Two forms that are cited about as often are more likely two periodicals."""
    own = with_initials(cited)
    forms = forms_of(own, own).join(cited.select("name", own="citations"), on="name")
    commoner = forms.filter(pl.col("citations") >= 2 * pl.col("own"))
    parents = commoner.sort("citations", "other", descending=True).unique("name", keep="first")
    roots = cited["name"]
    while len(parents) and roots.is_in(parents["name"].implode()).any():
        roots = roots.replace(parents["name"], parents["other"])
    return cited.with_columns(journal=pl.lit(UNMATCHED, pl.Int32), source=hashes(roots))
