"""Fit the weights that ship with the keyword audit, and rewrite their files.

    python -m benchmarks.keywords_fit SCRATCH CORPUS... [--mixed CORPUS]

Each corpus should be of another field. It gets a run on its earlier years; its later articles are
the examples, with keywords planted from the other corpora. A mixed one has many fields, and so
plants its own. Report figures on other corpora only.
"""

import json
import random
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.keywords_advice import run_on_earlier_years
from embedflow.keywords import off_topic, suggestions
from embedflow.keywords.lists import sequence_keys
from embedflow.keywords.spelling import Speller
from embedflow.numerics import fit_logistic, log_odds

MOST_LISTS, MOST_TEXTS = 1_200, 400


def encoded(encoder, manuscripts):
    # Every third has no title, as when only an abstract is pasted.
    titles = [one.title if place % 3 else None for place, one in enumerate(manuscripts)]
    texts, keywords = [one.abstract for one in manuscripts], [one.keywords for one in manuscripts]
    return encoder.encode(titles, texts, keywords)


def spoilt(keywords, fields, draw):
    """The keywords that are kept, and those that are planted."""

    planted = [draw.choice(draw.choice(draw.choice(fields))) for _ in range(draw.choice([1, 2, 2]))]
    chance = draw.random()
    if chance < 0.2:  # a list of one
        return (keywords[:1], []) if chance < 0.14 else ([], planted[:1])
    return keywords, planted


def topic_examples(auditor, manuscripts, fields):
    draw = random.Random(0)
    lists = [spoilt(one.keywords, fields, draw) for one in manuscripts]
    asked = [replace(one, keywords=a + b) for one, (a, b) in zip(manuscripts, lists, strict=True)]
    for one, (kept, _) in zip(encoded(auditor.encoder, asked), lists, strict=True):
        article = one.article
        judged = off_topic.Judged.of_one(article.keywords, article.all_text, one.lexicon, "author")
        if len(judged.places):
            signals = off_topic.evidence(judged, auditor.off_topic.affinity, auditor.vocabulary)
            is_open = one.lexicon.unknown(judged.lists.keywords).lengths == 0
            is_open &= [not judged.is_quoted(place) for place in range(len(is_open))]
            # The first would only tell how many were planted. The second has a fixed weight.
            names = [name for name in signals if name not in ("mean kinship", off_topic.STRAY_LIST)]
            features = np.column_stack([signals[name] for name in names])
            yield names, features[is_open], judged.places[is_open] >= len(kept)


def suggestion_examples(auditor, manuscripts):
    speller = Speller(auditor.encoder.vocabulary, auditor.vocabulary, auditor.vocabulary.english)
    # The keywords go through the encoder only to be numbered like the text's phrases.
    for one in encoded(replace(auditor.encoder, composes=False), manuscripts):
        wanted = sequence_keys(one.article.keywords.mapped(one.lexicon.stem_of))
        found = suggestions.candidates(one, auditor.vocabulary, speller)
        whole = ~found.is_fragment
        yield found.own_features[whole], np.isin(found.own_keys, wanted)[whole]


def write_topic_weights(examples):
    names, features, labels = zip(*examples, strict=True)
    weights = fit_logistic(np.concatenate(features), np.concatenate(labels), penalty=3)
    named = dict(zip(["intercept", *names[0]], weights.round(4).tolist(), strict=True))
    off_topic.WEIGHTS_FILE.write_text(json.dumps(named, indent=2) + "\n")


def write_suggestion_weights(examples):
    """The first features keep their proportions, which were fitted on 200,000 mixed articles."""
    features, labels = map(np.concatenate, zip(*examples, strict=True))
    weights = json.loads(suggestions.WEIGHTS_FILE.read_text())
    first = np.array(weights["own of format 1"])
    known, added = np.split(features, [len(first) - 1], axis=1)
    shift, scale, *rest = fit_logistic(np.column_stack([log_odds(known, first), added]), labels)
    own = np.array([shift + scale * first[0], *(scale * first[1:]), *rest])
    weights["own"] = own.round(3).tolist()
    lines = [f"  {json.dumps(name)}: {json.dumps(own)}" for name, own in weights.items()]
    suggestions.WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--mixed", type=Path, nargs="*", default=[], help="of many fields")
    given = parser.parse_args()
    runs = [run_on_earlier_years(path, given.scratch) for path in given.corpora + given.mixed]
    lists = [[one.keywords for one in seen] for _, seen, _ in runs]
    fields = lists[: len(given.corpora)]
    donors = [[other for other in fields if other is not own] for own in fields]
    donors += [[own] for own in lists[len(fields) :]]
    write_topic_weights(
        example
        for (auditor, _, later), others in zip(runs, donors, strict=True)
        for example in topic_examples(auditor, later[:MOST_LISTS], others)
    )
    write_suggestion_weights(
        example
        for auditor, _, later in runs
        for example in suggestion_examples(auditor, later[:MOST_TEXTS])
    )


if __name__ == "__main__":
    main()
