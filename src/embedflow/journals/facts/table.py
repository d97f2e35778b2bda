"""The table of facts, with a row for each journal of the corpus."""

from pathlib import Path

import polars as pl

from embedflow.journals.facts.values import split_currency
from embedflow.outputs import Output
from embedflow.spreadsheet import write_csv
from embedflow.tables import read_parquet

FACTS: dict[str, pl.DataType] = {
    "oa": pl.Boolean(),
    "fee": pl.String(),
    "weeks": pl.Float64(),
    "quartile": pl.Int64(),
    "index": pl.List(pl.String),
    "publisher": pl.String(),
}
"""Null is unknown. A fee reads "2190 EUR; 2590 USD", or "0". Each has a column `FACT_source`."""

COLUMN_NAMES = {
    "oa": ("oa", "open access", "is_oa", "oa status", "open access status", "fully oa"),
    "fee": (
        *("apc amount", "fee amount", "fee", "apc", "fees", "apcs", "publication fee"),
        *("article processing charge", "article processing charges", "oa fee", "price"),
    ),
    "weeks": (
        *("weeks", "weeks to publication", "weeks to publish", "time to publication (weeks)"),
        "Average number of weeks between article submission and publication",
    ),
    "quartile": ("quartile", "best quartile", "SJR Best Quartile", "SJR Quartile", "JIF Quartile"),
    "index": ("index", "indexes", "indexed in", "indexing", "edition"),
    "publisher": ("publisher", "publisher name", "host_organization_name"),
}
"""What lists and conditions may call each fact, whatever the case and punctuation."""

_TABLE = "journal_facts.parquet"


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


_FACT_OF = {_key(name): fact for fact, names in COLUMN_NAMES.items() for name in names}


def fact_named(column: str) -> str | None:
    return _FACT_OF.get(_key(split_currency(column)[0]))


class JournalFacts(Output):
    """Its `facts` are `journals`, `matched`, `known` for each fact, and `notes` for the user."""

    stage = "journal facts"

    @staticmethod
    def write(table: pl.DataFrame, folder: Path) -> None:
        table.rechunk().write_parquet(folder / _TABLE)
        in_words = pl.col("oa").replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
        write_csv(table.with_columns(in_words), folder / "journal_facts.csv")

    @property
    def file(self) -> Path:
        return self.folder / _TABLE

    def table(self) -> pl.DataFrame:
        """journal, issns, and each of `FACTS` with its source, in the order of `select`'s."""
        return read_parquet(self.file)

    @property
    def notes(self) -> list[str]:
        """How many journals each list matched, and what of it was not used."""
        return self.facts["notes"]


def with_facts(journals: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """The journals in their order, with the facts' columns in place of any of the same name."""
    named = facts.unique("journal", keep="first", maintain_order=True)
    own = journals.drop(set(facts.columns) - {"journal"}, strict=False)
    return own.join(named, on="journal", how="left", maintain_order="left")
