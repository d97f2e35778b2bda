"""Reading and cleaning 100,000 exported records, beside a parser that only splits them."""

import csv
import textwrap
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
import wosfile

from benchmarks.harness import Bench, Comparison, measure
from embedflow.corpus.ingest import Reading
from embedflow.corpus.manuscripts import Manuscripts
from embedflow.settings.model import CorpusSettings

RECORDS = 100_000
_REFERENCE = "Author A., Author B., The title of a cited work, Its Journal, 12, pp. 34-56, (2010)"
_AFFILIATION = "Author A., Department of a Subject, University of a Town, Town, Country"


def compare(bench: Bench) -> Iterator[Comparison]:
    table = Manuscripts.from_files(bench.corpus).table
    articles = table.filter(table["title"].is_not_null() | table["abstract"].is_not_null())
    articles = articles.sample(RECORDS, with_replacement=True, seed=0)
    cases = [
        ("Scopus CSV, all fields", partial(write_scopus, references=50), "csv.reader", parse_csv),
        ("Scopus CSV, no references", partial(write_scopus, references=0), "csv.reader", parse_csv),
        ("Web of Science text", write_wos, "wosfile", parse_wos),
    ]
    path = bench.scratch / "export.txt"
    for work, write, peer, parse in cases:
        write(articles, path)
        ours, theirs = measure(partial(read, path)), measure(partial(parse, path))
        assert ours.result == theirs.result == RECORDS
        size = f"{path.stat().st_size / 1e6:,.0f} MB"
        yield Comparison(f"read {work}", ours, peer, theirs, f"{size}; the peer does not clean")
    path.unlink()


def read(path: Path) -> int:
    return sum(batch.articles.height for batch in Reading([path], CorpusSettings()).batches())


def parse_csv(path: Path) -> int:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return sum(1 for _ in csv.reader(file)) - 1


def parse_wos(path: Path) -> int:
    return sum(1 for _ in wosfile.read(str(path)))


def write_scopus(articles: pl.DataFrame, path: Path, references: int) -> None:
    columns = {
        "Authors": pl.lit("Author A.; Author B.; Author C."),
        "Title": pl.col("title"),
        "Year": pl.col("year"),
        "Source title": pl.col("journal"),
        "DOI": pl.col("doi"),
        "Authors with affiliations": pl.lit("; ".join([_AFFILIATION] * 5)),
        "Abstract": pl.col("abstract") + " © 2020 A Publisher Ltd. All rights reserved.",
        "Author Keywords": pl.col("author_keywords").list.join("; "),
        "Index Keywords": pl.col("index_keywords").list.join("; "),
        "References": pl.lit("; ".join([_REFERENCE] * references)),
        "Publisher": pl.col("publisher"),
        "ISSN": pl.col("issn").str.replace("-", ""),
        "Document Type": pl.lit("Article"),
        "EID": pl.format("2-s2.0-{}", pl.int_range(pl.len())),
    }
    articles.select(**columns).write_csv(path, include_bom=True, quote_style="always")


def write_wos(articles: pl.DataFrame, path: Path) -> None:
    """As a full record with cited references."""
    cited = "\n   ".join([_REFERENCE[:60]] * 40)
    with path.open("w", encoding="utf-8-sig") as file:
        file.write("FN Clarivate Analytics Web of Science\nVR 1.0\n")
        for number, article in enumerate(articles.iter_rows(named=True)):
            wrapped = {
                "TI": article["title"],
                "SO": article["journal"],
                "DE": "; ".join(article["author_keywords"]),
                "ID": "; ".join(article["index_keywords"]),
            }
            fields = {
                "PT": "J",
                "AU": "Author, A\n   Author, B\n   Author, C",
                **{tag: "\n   ".join(textwrap.wrap(text or "")) for tag, text in wrapped.items()},
                "DT": "Article",
                "AB": article["abstract"],
                "C1": _AFFILIATION,
                "CR": cited,
                **dict.fromkeys(["LA", "NR", "TC", "Z9", "U1", "U2", "PI", "PA", "J9", "JI"], "1"),
                **dict.fromkeys(["PD", "VL", "IS", "BP", "EP", "PG", "WC", "SC", "GA", "DA"], "1"),
                "PU": article["publisher"],
                "SN": article["issn"],
                "PY": article["year"],
                "DI": article["doi"],
                "UT": f"WOS:{number:015d}",
            }
            file.writelines(f"{tag} {value}\n" for tag, value in fields.items() if value)
            file.write("ER\n\n")
        file.write("EF")
