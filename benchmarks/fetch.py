"""A fetched finder against one of the whole files: `python -m benchmarks.fetch FOLDER`.

The tests' loopback OpenAlex is filled with the files' articles before some year. Both finders are
then asked about the later ones. From hit@1 on, the figures are of the articles whose journal
every finder has. The live service is never contacted.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from embedflow.corpus.identifiers import issns
from embedflow.corpus.journals import journal_keys, journal_rows
from embedflow.finder.finder import finder_of
from embedflow.store.workspace import Workspace
from tests.openalex_service import KEY, SITE, TOPICS, Service, serving, source, work

_FIELD = "archaeology"
_TOPICS = {_FIELD: TOPICS[0], "smart-city": TOPICS[3]}
"""By a word in a file's name. The other files are there to be left out."""
_DOI = re.compile(r"10\.[0-9]{4,}/[^\s,\]]+")
_COLUMNS = (
    *("corpus", "articles", "journals", "calls", "input", "is a candidate", "hit@10 of all"),
    *("hit@1", "hit@10", "MRR@10", "hit@10, Elsevier and Springer", "hit@10, others"),
)
_ASKED = {
    "title": ["title"],
    "text": ["title", "abstract"],
    "references": ["title", "abstract", "references"],
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fetch", description=__doc__)
    parser.add_argument("folder", type=Path, help="Parquet files of articles with references")
    parser.add_argument("--per-journal", type=int, nargs="+", default=[50, 200])
    parser.add_argument("--first-year", type=int, default=2017, help="of the fetch")
    parser.add_argument("--test-from", type=int, default=2023)
    parser.add_argument("--share", type=float, default=1, help="of the articles, for a quick trial")
    parser.add_argument(
        "--all-abstracts", action="store_true", help="withhold none of Elsevier's and Springer's"
    )
    arguments = parser.parse_args()
    articles = pl.concat(
        pl.read_parquet(path).with_columns(file=pl.lit(path.stem))
        for path in sorted(arguments.folder.glob("*.parquet"))
    ).sample(fraction=arguments.share, seed=0)
    earlier = articles.filter(pl.col("year") < arguments.test_from)
    own = pl.col("file").str.contains(_FIELD, literal=True)
    later = articles.filter(pl.col("year") >= arguments.test_from, own)
    if later.is_empty():
        parser.error(f"no file with {_FIELD} in its name has articles to test on")

    with TemporaryDirectory(prefix="embedflow-bench-") as folder:
        scratch, calls = Path(folder), {}
        corpora = {
            "whole file": scratch / "whole.parquet",
            "its same years": scratch / "same.parquet",
        }
        earlier.filter(own).write_parquet(corpora["whole file"])
        recent = earlier.filter(own, pl.col("year") >= arguments.first_year)
        recent.write_parquet(corpora["its same years"])
        with serving(filled(earlier, arguments.all_abstracts)) as service:
            for size in arguments.per_journal:
                name, service.spent = f"fetched, {size} a journal", 0
                corpora[name] = scratch / f"fetched-{size}"
                output = embedflow(
                    *("fetch", "openalex", "--field", _FIELD, "--per-journal", size),
                    *("--years", f"{arguments.first_year}-", "--out", corpora[name]),
                    *("--url", service.url),
                )
                print(output, file=sys.stderr)
                calls[name] = service.spent
        answers = {
            name: answered(corpus, later, scratch / name) for name, corpus in corpora.items()
        }

    common = pl.select(
        pl.all_horizontal(ranks["known"] for _, ranks in answers.values())
    ).to_series()
    print(f"{len(later):,} later articles, {common.sum():,} in every finder's journals\n")
    is_withheld = later["publisher"].str.contains("(?i)elsevier|springer").fill_null(False)
    print("|", " | ".join(_COLUMNS), "|\n" + "|---" * len(_COLUMNS) + "|")
    for name, (journals, ranks) in answers.items():
        for asked in _ASKED:
            rank = ranks[asked].filter(common)
            shares = (
                *(ranks["known"], ranks[asked].is_not_null()),
                *(rank.eq_missing(1), rank.is_not_null(), (1 / rank).fill_null(0)),
                *(
                    rank.filter(is_withheld.filter(common) == side).is_not_null()
                    for side in (True, False)
                ),
            )
            sizes = f"{journals['articles'].sum():,}", len(journals), calls.get(name, "")
            cells = *map(str, (name, *sizes, asked)), *(f"{s.mean() or 0:.3f}" for s in shares)
            print("|", " | ".join(cells), "|")


def filled(articles: pl.DataFrame, all_abstracts: bool) -> Service:
    """A reference becomes the id of the article with its DOI, or else an id of its own."""
    articles = articles.drop_nulls("journal")
    articles = articles.with_columns(
        key=journal_keys(articles["journal"]), issn=issns(articles["issn"])
    )
    usual = pl.col("journal", "issn", "publisher").drop_nulls().mode().sort().first()
    journals = articles.group_by("key").agg(usual).sort("key").rows()
    sources = {
        key: source(
            number,
            name,
            issn.split("; ") if issn else [],
            host_organization_name=publisher,
            is_oa=all_abstracts,
        )
        for number, (key, name, issn, publisher) in enumerate(journals)
    }
    numbers = {doi or number: number for number, doi in enumerate(articles["doi"])}

    def cited(reference: str) -> str:
        doi = _DOI.search(reference)
        known_by = (doi[0] if doi else reference).lower()
        return f"{SITE}W{numbers.setdefault(known_by, len(articles) + len(numbers))}"

    works = [
        work(
            number,
            sources[row["key"]],
            row["year"],
            row["title"],
            row["abstract"],
            next((topic for word, topic in _TOPICS.items() if word in row["file"]), TOPICS[2]),
            doi=row["doi"] and f"https://doi.org/{row['doi']}",
            referenced_works=list(map(cited, row["references"])),
        )
        for number, row in enumerate(articles.iter_rows(named=True))
    ]
    return Service(sources.values(), works)


def answered(
    corpus: Path, later: pl.DataFrame, workspace: Path
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The finder's journals, and the own journal's rank among its first ten for each input."""
    embedflow(
        "run", corpus, "--only=finder", "--set=split.min_articles=30", "--workspace", workspace
    )
    journals = finder_of(Workspace(workspace).runs.open()).journals
    rows = journal_rows(journals, later["journal"]).fill_null(journal_rows(journals, later["issn"]))
    own = journals["journal"].gather(rows)
    ranks = {"known": own.is_not_null()}
    for asked, columns in _ASKED.items():
        manuscripts = workspace.with_name(f"{asked}.parquet")
        later.select(columns).write_parquet(manuscripts)
        output = embedflow(
            "recommend", manuscripts, "--top", 10, "--json", "--workspace", workspace
        )
        found = (
            next((each["rank"] for each in answer["journals"] if each["journal"] == name), None)
            for answer, name in zip(json.loads(output), own, strict=True)
        )
        ranks[asked] = pl.Series(found, dtype=pl.Int64)
    return journals, pl.DataFrame(ranks)


def embedflow(*arguments: object) -> str:
    command = [sys.executable, "-m", "embedflow", *map(str, arguments)]
    environment = os.environ | {"OPENALEX_API_KEY": KEY}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


if __name__ == "__main__":
    main()
