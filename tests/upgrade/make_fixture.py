"""Store what a released version makes and answers, for later versions to open.

With that version installed, in an empty folder: python make_fixture.py ARCHIVE.tar.xz
"""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import polars as pl

from embedflow.corpus.demo import generate

SETTINGS = [
    *("vectors.dimensions=16", "vectors.min_count=8", "tfidf.grid=1k/1k", "split.min_articles=50"),
    *("kdr.cost=cosine", "kdr.min_coverage=0.7"),
]
QUESTIONS = [
    ["recommend", "manuscripts.csv"],
    ["recommend", "manuscripts.csv", "--no-size-prior"],
    ["scope", "manuscripts.csv", "--journal=9900-0008"],
    ["scope", "--journal=9900-0008"],
]


def embedflow(*words):
    return subprocess.check_output([sys.executable, "-m", "embedflow", *words], text=True)


def main(archive):
    articles = generate(articles=512, journals=8)
    articles[:500].write_parquet("articles.parquet")
    # Whole texts, titles alone, and characters that the tokenizer treats specially.
    odd = " The US and WHO funded R&D on vitamin A, TNFα, p53 and C++ (naïve: 0.05)."
    articles[500:].select(
        "id",
        "title",
        pl.col("author_keywords").list.join("; ") + "; vitamin A; neuroethics",
        abstract=pl.when(pl.int_range(pl.len()) < 9).then(pl.col("abstract") + odd),
    ).write_csv("manuscripts.csv")

    run = "run", "articles.parquet", *(f"--set={each}" for each in SETTINGS)
    embedflow(*run, "--only=keywords")
    embedflow(*run, "--only=journals,keywords,finder,landscape", "--name=kept", "--out=results")
    embedflow("recommend", "--export=finder")
    questions = [
        *QUESTIONS,
        *([*words, "--finder=finder"] for words in QUESTIONS),
        ["keywords", "manuscripts.csv"],
    ]
    answers = [[words, json.loads(embedflow(*words, "--json"))] for words in questions]
    Path("answers.json").write_text(json.dumps(answers))

    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(archive, "w:xz", preset=9) as packed:
        for path in sorted(Path().iterdir()):
            packed.add(path, filter=anonymous)


if __name__ == "__main__":
    main(sys.argv[1])
