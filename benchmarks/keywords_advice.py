"""Measure the keyword audit's advice on later articles, which its run has never seen.

    python -m benchmarks.keywords_advice CORPUS SCRATCH --others FILE... [--articles N] [--rivals]

The run has the years before the last fifth of the articles. Keywords of other fields are planted
from the `--others`. Half of the later articles tune the rivals, and the rest give the figures.
"""

import random
import re
import zlib
from argparse import ArgumentParser
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.keywords_rivals import f1_at_top, tfidf_settings, tuned, yake_settings
from embedflow.corpus.manuscripts import Manuscripts
from embedflow.engine.execution import run_in_process
from embedflow.intervals import mean_interval
from embedflow.keywords.auditor import auditor_of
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


def articles_in(path):
    table = Manuscripts.from_files(path).table.drop("merged_keywords")
    return table.filter(pl.coalesce("title", "abstract").is_not_null())


def keyword_lists_in(path):
    return list(filter(None, articles_in(path)["author_keywords"].to_list()))


def run_on_earlier_years(path, scratch, most=None):
    """Its auditor, the manuscripts that it saw, and the later ones."""
    articles = articles_in(path)
    is_later = pl.col("year") >= articles["year"].quantile(0.8)
    seen, later = articles.filter(~is_later), articles.filter(is_later)
    seen = seen.sample(most, seed=0) if most else seen
    folder = scratch / f"{path.stem}{f'-{most}' if most else ''}"
    folder.mkdir(parents=True, exist_ok=True)
    seen.write_parquet(corpus := folder / "earlier.parquet")
    run = run_in_process(new_request([corpus], only=["keywords"], workspace=folder / "runs"))
    return auditor_of(run), manuscripts_of(seen), manuscripts_of(later)


def manuscripts_of(articles):
    usable = articles.filter(pl.col("author_keywords").list.len() > 1).drop_nulls("abstract")
    rows = usable.sample(fraction=1, shuffle=True, seed=0).iter_rows(named=True)
    return [Manuscript(row["author_keywords"], **{key: row[key] for key in FIELDS}) for row in rows]


def share_with(advice, *flags):
    return np.mean([not set(flags).isdisjoint(one.flags) for one in advice])


def flag_table(auditor, tested, others):
    """The real keywords, and one that is added to each list."""
    draw = random.Random(0)
    audits = list(audited(auditor, tested, suggestions=0))
    real = [advice for audit in audits for advice in audit.keywords]
    lost = np.mean([any(k.not_counted and k.unknown_words for k in a.keywords) for a in audits])
    print(f"{len(tested):,} later articles; {lost:.1%} of their lists lose a keyword's vector.")
    groups = {"real": real}
    donors = {"another field": others, "the same corpus": [[one.keywords for one in tested]]}
    for name, fields in donors.items():
        planted = (draw.choice(draw.choice(draw.choice(fields))) for _ in tested)
        spoilt = [
            replace(one, keywords=[*one.keywords, keyword])
            for one, keyword in zip(tested, planted, strict=True)
        ]
        groups[f"from {name}"] = [a.keywords[-1] for a in audited(auditor, spoilt, suggestions=0)]
    return pl.DataFrame(
        {
            "keywords": name,
            "n": len(advice),
            **{flag: share_with(advice, flag) for flag in ("off_topic", "unknown", "misspelt")},
            "off-topic or unknown": share_with(advice, "off_topic", "unknown"),
        }
        for name, advice in groups.items()
    )


def mended_share(auditor, tested):
    """Of keywords with a letter dropped or two swapped, or a word broken by a hyphen."""
    draw, spoilt, words = random.Random(0), [], []
    for one in tested:
        if found := re.search(r"\b[A-Za-z][a-z]{6,}\b", first := one.keywords[0]):
            cut = draw.randrange(2, len(found[0]) - 2)
            head, tail = found[0][:cut], found[0][cut:]
            wrong = head + draw.choice([tail[1:], tail[1::-1] + tail[2:], f"-{tail}"])
            spoilt.append(replace(one, keywords=[first.replace(found[0], wrong, 1)]))
            words.append(found[0].lower())
    forms = (audit.keywords[0].usual_form for audit in audited(auditor, spoilt, suggestions=0))
    return np.mean([word in (form or "").lower() for word, form in zip(words, forms, strict=True)])


def suggest(auditor, manuscripts):
    audits = audited(auditor, [replace(one, keywords=[]) for one in manuscripts])
    return [[suggestion.keyword for suggestion in audit.suggestions] for audit in audits]


def suggestion_table(auditor, tested, tuning, seen):
    methods = {"embedflow": ("", lambda manuscripts: suggest(auditor, manuscripts))}
    if tuning:
        methods["YAKE"] = tuned(yake_settings(), tuning[:MOST_TUNING])
        phrases = tfidf_settings(seen[:MOST_FOR_IDF])
        methods["TF-IDF phrases"] = tuned(phrases, tuning[: 3 * MOST_TUNING])
    rows = []
    for name, (setting, method) in methods.items():
        f1 = mean_interval(f1_at_top(method(tested), tested))
        rows.append({"method": name, "F1@5": f1.mean, "±": f1.high - f1.mean, "tuned to": setting})
    return pl.DataFrame(rows)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--others", type=Path, nargs="+", required=True, help="of other fields")
    parser.add_argument("--articles", type=int, help="run on only so many of the earlier ones")
    parser.add_argument("--tested", type=int, default=1_000, help="the most articles to test")
    parser.add_argument("--rivals", action="store_true", help="also score other suggesters")
    given = parser.parse_args()

    auditor, seen, later = run_on_earlier_years(given.corpus, given.scratch, given.articles)
    tuning, tested = (
        [one for one in later if zlib.crc32(one.id.encode()) % 2 == half] for half in (0, 1)
    )
    tested = tested[: given.tested]
    others = [keyword_lists_in(path) for path in given.others if path != given.corpus]
    with pl.Config(float_precision=3, tbl_width_chars=160, fmt_str_lengths=80):
        print(flag_table(auditor, tested, others))
        print(suggestion_table(auditor, tested, tuning if given.rivals else [], seen))
    print(f"Planted slips that get the right form: {mended_share(auditor, tested):.1%}")


if __name__ == "__main__":
    main()
