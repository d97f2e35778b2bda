"""The files of `embedflow demo`: a generated corpus with trends, its facts, and new manuscripts."""

import random
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.corpus.demo import SURNAMES, drafts, with_references
from embedflow.files import replaced
from embedflow.spreadsheet import write_csv

CORPUS, FACTS = "synthetic-articles.parquet", "synthetic.journal-facts.csv"
MANUSCRIPT, SUBMISSIONS = "manuscript.txt", "submissions.csv"

YEARLY_GROWTH = {"Machine Intelligence": 1.35, "Mental Health": 1.3, "Catalysis": 0.75}
_YEARS = range(2015, 2025)
_ARTICLES, _JOURNALS, _SUBMISSIONS = 4000, 36, 20
_PLACES = tuple(
    "".join(parts)
    for parts in product(
        ("Bar", "Cal", "Dor", "Fal", "Gar", "Hal", "Kel", "Lor", "Mar", "Nor", "Pel", "Tar"),
        ("a", "en", "i", "in", "o", "ow", "ra", "ti", "u", "ver"),
        ("beck", "bury", "dal", "gard", "holt", "mont", "ness", "stad", "ton", "vik"),
    )
)


def write_showcase(folder: Path) -> None:
    rng = random.Random(0)
    rows, topics = drafts(_ARTICLES + _SUBMISSIONS, _JOURNALS, seed=0)
    _name_places(rows, rng)
    for row, topic in zip(rows, topics, strict=True):
        growth = YEARLY_GROWTH.get(topic.name, 1)
        row["year"] = rng.choices(_YEARS, [growth**age for age in range(len(_YEARS))])[0]
    for row in rows[_ARTICLES:]:
        row["year"] = _YEARS.stop
    table = with_references(rows, topics, rng)
    corpus, new = table.head(_ARTICLES), table.tail(_SUBMISSIONS)
    with replaced(folder / CORPUS) as path:
        corpus.write_parquet(path)
    with replaced(folder / FACTS) as path:
        write_csv(_facts(corpus, rng), path)
    with replaced(folder / SUBMISSIONS) as path:
        write_csv(_submissions(new), path)
    with replaced(folder / MANUSCRIPT) as path:
        path.write_text(_manuscript(new, corpus, rng), "utf-8")


def _name_places(rows: list[dict[str, Any]], rng: random.Random) -> None:
    """Real text has a long tail of rare words, and how a model treats it sets the models apart."""
    journals = dict.fromkeys(row["journal"] for row in rows)
    shuffled = rng.sample(_PLACES, len(_PLACES))
    haunts = {journal: shuffled[n :: len(journals)] for n, journal in enumerate(journals)}
    for row in rows:
        first, second, third = (
            rng.choice(haunts[row["journal"]] if rng.random() < 0.4 else _PLACES) for _ in range(3)
        )
        opening, _, rest = row["abstract"].partition(". ")
        row["abstract"] = f"{opening}. Teams at {first}, {second} and {third} took part. {rest}"
        if rng.random() < 0.5:
            row["title"] += f" (the {first} study)"


def _facts(corpus: pl.DataFrame, rng: random.Random) -> pl.DataFrame:
    rows = []
    for journal, issn in corpus.select("journal", "issn").unique(maintain_order=True).rows():
        is_open = rng.random() < 0.5
        fee = rng.choice((0, 0, 900, 1600, 2400) if is_open else (2800, 3400))
        rows.append((journal, issn, is_open, f"{fee} USD", rng.randint(8, 40), rng.randint(1, 4)))
    return pl.DataFrame(rows, ["journal", "issn", "oa", "fee", "weeks", "quartile"], orient="row")


def _submissions(new: pl.DataFrame) -> pl.DataFrame:
    """Every seventh was sent to the journal of the one before."""
    number, journal = pl.int_range(1, pl.len() + 1), pl.col("journal")
    sent_to = pl.when(number % 7 == 0).then(journal.shift()).otherwise(journal)
    return new.select(
        pl.format("MS-{}", number).alias("id"), sent_to, "title", "abstract", "author_keywords"
    )


def _manuscript(new: pl.DataFrame, corpus: pl.DataFrame, rng: random.Random) -> str:
    """The one with the most references, which are restyled as its author would write them."""
    article = max(new.to_dicts(), key=lambda row: len(row["references"]))
    dois = [reference.partition(", DOI ")[2] for reference in article["references"]]
    cited = corpus.filter(pl.col("doi").is_in(dois)).select("year", "title", "journal", "doi")
    references = sorted(
        f"{rng.choice(SURNAMES)}, B. ({year}). {title}. {journal}. https://doi.org/{doi}"
        for year, title, journal, doi in cited.rows()
    )
    keywords = f"Keywords: {'; '.join(article['author_keywords'])}"
    parts = [article["title"], "Abstract", article["abstract"], keywords, "References", *references]
    return "\n\n".join(parts) + "\n"
