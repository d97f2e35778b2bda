"""Measure the keyword audit's advice on articles that its run has never seen.

    python -m benchmarks.keywords_advice CORPUS SCRATCH [--articles N] [--tested N] [--fit]

A twentieth of the articles is held out before the run. Half of those tune the rivals, and with
--fit the weights of the suggestions. The other half gives the figures.
"""

import json
import random
import zlib
from argparse import ArgumentParser
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.keywords_rivals import f1_at_top, tfidf_settings, tuned, yake_settings
from embedflow.corpus.manuscripts import read_manuscripts
from embedflow.engine.execution import run_in_process
from embedflow.intervals import mean_interval
from embedflow.keywords.auditor import auditor_of
from embedflow.keywords.lists import sequence_keys
from embedflow.keywords.suggestions import WEIGHTS_FILE, candidates
from embedflow.numerics import fit_logistic
from embedflow.stages.graph import new_request

FIELDS = ("id", "title", "abstract", "journal")
MOST_TUNING, MOST_FOR_IDF = 150, 20_000


@dataclass(frozen=True)
class Manuscript:
    keywords: list[str]
    id: str
    title: str | None
    abstract: str
    journal: str | None


def audited(auditor, manuscripts, **options):
    table = pl.DataFrame(map(vars, manuscripts), infer_schema_length=None)
    return auditor.audit_all(table.rename({"keywords": "author_keywords"}), **options)


def hashed(articles):
    return pl.Series([zlib.crc32(key.encode()) for key in articles["id"]], dtype=pl.Int64)


def manuscripts_of(articles):
    usable = articles.filter(pl.col("author_keywords").list.len() > 1).drop_nulls("abstract")
    rows = usable.sample(fraction=1, shuffle=True, seed=0).iter_rows(named=True)
    return [Manuscript(row["author_keywords"], **{key: row[key] for key in FIELDS}) for row in rows]


def planted_figures(auditor, manuscripts, audits, donors):
    """Each manuscript as it is, against itself with one keyword from one of its `donors`."""
    draw, real, spoilt = random.Random(0), [], []
    for one, audit in zip(manuscripts, audits, strict=True):
        if others := [other for other in donors(one) if other.id != one.id]:
            real += audit.keywords
            keyword = draw.choice(draw.choice(others).keywords)
            spoilt.append(replace(one, keywords=[*one.keywords, keyword]))
    planted = [audit.keywords[-1] for audit in audited(auditor, spoilt, suggestions=0)]
    # A keyword that cannot be judged stays in the count, at even odds and with no flag.
    scores = [keyword.off_topic_score or 0 for keyword in real + planted]
    distances = [1 if k.distance is None else k.distance for k in real + planted]
    labels = [0] * len(real) + [1] * len(planted)
    return {
        "articles": len(spoilt),
        "AUC": roc_auc_score(labels, scores),
        "AUC of distance alone": roc_auc_score(labels, distances),
        "planted flagged": np.mean(["off_topic" in keyword.flags for keyword in planted]),
        "real flagged": np.mean(["off_topic" in keyword.flags for keyword in real]),
        "real unknown": np.mean(["unknown" in keyword.flags for keyword in real]),
    }


def off_topic_table(auditor, tested, audits):
    by_journal = defaultdict(list)
    for one in tested:
        by_journal[(one.journal or one.id).lower()].append(one)
    untitled = [replace(one, title=None) for one in tested]
    untitled_audits = audited(auditor, untitled, suggestions=0)
    cases = {
        "random article": (tested, audits, lambda _: tested),
        "random article, no title": (untitled, untitled_audits, lambda _: tested),
        "same journal": (tested, audits, lambda one: by_journal[(one.journal or one.id).lower()]),
    }
    return pl.DataFrame(
        {"planted from": name, **planted_figures(auditor, *case)} for name, case in cases.items()
    )


def suggest(auditor, manuscripts):
    audits = audited(auditor, [replace(one, keywords=[]) for one in manuscripts])
    return [[suggestion.keyword for suggestion in audit.suggestions] for audit in audits]


def suggestion_table(auditor, tested, tuning, seen):
    methods = {"embedflow": ("", lambda manuscripts: suggest(auditor, manuscripts))}
    methods["YAKE"] = tuned(yake_settings(), tuning[:MOST_TUNING])
    methods["TF-IDF phrases"] = tuned(
        tfidf_settings(seen[:MOST_FOR_IDF]), tuning[: 3 * MOST_TUNING]
    )
    rows = []
    for name, (setting, method) in methods.items():
        f1 = mean_interval(f1_at_top(method(tested), tested))
        rows.append({"method": name, "F1@5": f1.mean, "±": f1.high - f1.mean, "tuned to": setting})
    return pl.DataFrame(rows)


def examples(auditor, manuscripts):
    """Features and labels of the candidates, from the text and from the vocabulary."""
    # Every third has no title, as when only an abstract is pasted.
    titles = [one.title if place % 3 else None for place, one in enumerate(manuscripts)]
    texts, keywords = [one.abstract for one in manuscripts], [one.keywords for one in manuscripts]
    # The keywords go through the encoder only to be numbered like the text's phrases.
    encoder = replace(auditor.encoder, composes=False)
    for encoded in encoder.encode(titles, texts, keywords):
        wanted = sequence_keys(encoded.article.keywords.mapped(encoded.lexicon.stem_of))
        found = candidates(encoded, auditor.vocabulary)
        absent_keys = auditor.vocabulary.common_keys[found.absent]
        yield {
            "own": (found.own_features, np.isin(found.own_keys, wanted)),
            "absent": (found.absent_features, np.isin(absent_keys, wanted)),
        }


def fit_weights(auditor, manuscripts):
    every, weights = list(examples(auditor, manuscripts)), {}
    for name in ("own", "absent"):
        features, labels = map(np.concatenate, zip(*(one[name] for one in every), strict=True))
        weights[name] = fit_logistic(features, labels).round(3).tolist()
    lines = [f"  {json.dumps(name)}: {json.dumps(own)}" for name, own in weights.items()]
    WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--articles", type=int, help="run on only so many, and hold out the rest")
    parser.add_argument("--tested", type=int, default=3_000, help="the most articles to test")
    parser.add_argument("--fit", action="store_true", help="rewrite the suggestions' weights")
    arguments = parser.parse_args()

    articles = read_manuscripts([arguments.corpus])[0].drop("file", "record", "merged_keywords")
    articles = articles.with_columns(hash=hashed(articles))
    is_seen = pl.col("hash") % 20 > 0
    if arguments.articles:
        is_seen = pl.col("hash").rank("ordinal") <= arguments.articles
    seen, held = articles.filter(is_seen).drop("hash"), articles.filter(~is_seen)
    tuning, tested = (manuscripts_of(held.filter(pl.col("hash") // 20 % 2 == n)) for n in (0, 1))
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    seen.write_parquet(corpus := arguments.scratch / "seen.parquet")
    run = run_in_process(
        new_request([corpus], only=["keywords"], workspace=arguments.scratch / "runs")
    )
    auditor = auditor_of(run)
    if arguments.fit:
        fit_weights(auditor, tuning)

    tested = tested[: arguments.tested]
    authors = run.facts["kdr"]["statistics"][0]
    audits = list(audited(auditor, tested, suggestions=0))
    lost = [any(k.not_counted and "unknown" in k.flags for k in a.keywords) for a in audits]
    print(f"{len(seen):,} articles seen, {len(tested):,} tested.")
    print(
        f"Lists that lose a keyword: {authors['losing_a_keyword'] / authors['lists']:.1%} of those "
        f"seen, {np.mean(lost):.1%} of those tested."
    )
    with pl.Config(float_precision=3, tbl_width_chars=160, fmt_str_lengths=80):
        print(off_topic_table(auditor, tested, audits))
        print(suggestion_table(auditor, tested, tuning, manuscripts_of(seen)))


if __name__ == "__main__":
    main()
