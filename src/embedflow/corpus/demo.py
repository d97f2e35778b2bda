"""A seeded, synthetic corpus that reads like a database export.

In its sentence patterns no verb agrees with a slot, so any phrase fits.
"""

import random
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from importlib.resources import files
from itertools import accumulate
from typing import Any

import polars as pl

from embedflow.corpus.schema import ARTICLE

TITLES = (
    "Effects of {factor} on {outcome} in {subject}",
    "{factor} and {outcome} in {subject}: evidence from {method}",
    "The role of {factor} in {outcome}: lessons from {subject}",
    "Assessing {outcome} in {subject} with {method}",
    "Linking {factor} to {outcome} in {setting}",
    "{outcome} in {subject}: the case of {factor}",
    "Disentangling {factor} and {factor2} as drivers of {outcome}",
    "Revisiting {outcome} in {subject}: new insights from {method}",
    "What {method} can tell us about {factor} in {subject}",
    "Predicting {outcome} from {factor}: a study of {subject} in {setting}",
    "Trade-offs between {outcome} and {outcome2} in {subject}",
    "Beyond {factor2}: {factor} as a determinant of {outcome}",
    "A comparison of {method} and {method2} for estimating {outcome}",
    "Long-term consequences of {factor} for {subject}",
    "Towards a better understanding of {outcome} in {setting}",
)

# An abstract takes at most one sentence from each move, in this order; the number is how often.
MOVES = (
    (
        0.9,
        (
            "Little is known about the influence of {factor} on {subject}.",
            "Interest in {outcome} has grown rapidly in {topic} over the past decade.",
            "Understanding {outcome} is a central challenge for research on {subject}.",
            "Recent work has drawn attention to {factor}, particularly in {setting}.",
            "The relationship between {factor} and {outcome} is still debated.",
            "Progress in {topic} depends on reliable estimates of {outcome}.",
        ),
    ),
    (
        0.6,
        (
            "Earlier studies focused on {subject2} and reached conflicting conclusions.",
            "However, most existing evidence ignores {factor2}.",
            "Previous reports relied on {method2}, which limits their generality.",
            "Few attempts have been made to separate this effect from that of {factor2}.",
            "Data from {setting} remain scarce.",
        ),
    ),
    (
        1.0,
        (
            "Here we examine the effect of {factor} on {outcome} in {subject}.",
            "This study asks whether differences in {outcome} can be traced to {factor}.",
            "Our aim was to quantify {outcome} and {outcome2} in {subject}.",
            "We propose a framework that relates {factor} to {outcome}.",
            "This paper investigates {subject}, with an emphasis on {factor}.",
        ),
    ),
    (
        1.0,
        (
            "We applied {method} to {count} {unit} over {years} years.",
            "Data on {count} {unit} were collected and evaluated through {method}.",
            "The design combines {method} with {method2} and covers {count} {unit}.",
            "Using {method}, we compared {count} {unit} in {setting}.",
            "A total of {count} {unit} were characterised by means of {method}.",
        ),
    ),
    (
        1.0,
        (
            "We found a {percent}% {change} in {outcome} associated with {factor}.",
            "The results show a {degree} {change} in {outcome}, most clearly in {subject}.",
            "Variation in {factor} explained {percent}% of the differences in {outcome}.",
            "A {degree} association emerged between {factor} and {outcome}.",
            "Relative to the baseline, we observed a {degree} {change} in {outcome}.",
        ),
    ),
    (
        0.75,
        (
            "In contrast, {factor2} had only a {degree} effect on {outcome2}.",
            "Changes in {outcome2} followed a similar pattern.",
            "The interaction with {factor2} accounted for a further {change} in {outcome2}.",
            "No comparable trend was detected in {subject2}.",
            "These gains came at the expense of {outcome2}.",
        ),
    ),
    (
        0.5,
        (
            "The estimates were confirmed independently by {method2}.",
            "Sensitivity checks that controlled for {factor2} gave consistent results.",
            "The pattern persisted in {subject2}, although with greater uncertainty.",
            "We also note parallels with work on {aside}.",
        ),
    ),
    (
        0.9,
        (
            "These findings highlight the importance of {factor} for {subject}.",
            "We conclude that future work in {topic} should account for {factor}.",
            "The approach offers practical guidance for {subject} in {setting}.",
            "Implications for {theme} and for research on {aside} are discussed.",
            "Our results on {outcome} inform wider work on {theme}.",
        ),
    ),
)

CHANGES = ("increase", "decline", "shift", "reduction", "rise")
DEGREES = ("modest", "marked", "substantial", "slight", "persistent", "significant")
VAGUE_KEYWORDS = ("case study", "framework", "evaluation", "review", "trends", "modelling")

# Invented names, so that no real journal or publisher is credited with generated text.
PUBLISHERS = ("Quillmere Press", "Harrowgale Academic", "Tessick & Varn", "Lanternfield Open")
HOUSES = ("Alderwick", "Brindlemoor", "Corvane", "Dunmarrow", "Elsworthy", "Fennhollow", "Galdren")
JOURNAL_NAMES = (
    "{house} Journal of {topic}",
    "{house} {topic} Letters",
    "{house} Annals of {topic}",
    "{house} Review of {topic}",
    "{house} {topic} Quarterly",
)

SURNAMES = tuple(
    start + end
    for start in ("Ash", "Brom", "Carr", "Dray", "Eld", "Farn", "Gill", "Holm", "Ing", "Kest")
    for end in ("by", "combe", "dale", "ford", "hurst", "leigh", "mere", "stow", "thorpe", "wick")
)

ORIGIN = "synthetic"
_TEST_DOI_PREFIX = "10.5555"  # set aside for examples: resolves to no real article


@dataclass(frozen=True)
class Topic:
    name: str
    field: str
    subjects: list[str]
    factors: list[str]
    outcomes: list[str]
    methods: list[str]
    settings: list[str]
    units: list[str]
    index_terms: list[str]


@dataclass(frozen=True)
class _Journal:
    name: str
    issn: str
    publisher: str
    topic_weights: list[float]
    favourites: frozenset[str]


def generate(articles: int = 3000, journals: int = 24, seed: int = 0) -> pl.DataFrame:
    """Generate articles in the article schema, with origin "synthetic".

    Journals differ in size and taste, and each also publishes on its neighbours' topics, so that
    no model can be right every time. A few keyword lists are missing, off topic or repetitive.
    """
    return with_references(*drafts(articles, journals, seed), random.Random(seed))


def drafts(articles: int, journals: int, seed: int) -> tuple[list[dict[str, Any]], list[Topic]]:
    """The articles without their references, and the topic of each."""
    rng = random.Random(seed)
    topics = _read_topics()
    outlets = [_journal(number, topics, rng) for number in range(journals)]
    sizes = list(accumulate(rng.uniform(1, 1.8) ** 2 for _ in outlets))
    titles: set[str] = set()
    rows: list[dict[str, Any]] = []
    themes = []
    for number in range(1, articles + 1):
        journal = rng.choices(outlets, cum_weights=sizes)[0]
        topic = rng.choices(topics, journal.topic_weights)[0]
        slots = _slots(topic, journal, topics, rng)
        themes.append(topic)
        rows.append(
            {
                "id": f"synthetic-{seed}-{number}",
                "title": _new_title(slots, titles, rng),
                "abstract": _abstract(slots, rng),
                "journal": journal.name,
                "issn": journal.issn,
                "year": rng.randint(2015, 2024),
                "publisher": journal.publisher,
                "doi": f"{_TEST_DOI_PREFIX}/synthetic.{seed}.{number}",
                "type": "Article",
                "author_keywords": _author_keywords(slots, topics, rng),
                "index_keywords": _index_keywords(slots, topic, rng),
                "origin": ORIGIN,
            }
        )
    return rows, themes


def _read_topics() -> list[Topic]:
    text = files("embedflow.corpus").joinpath("demo_topics.toml").read_text("utf-8")
    return [
        Topic(
            field=field["name"],
            **topic,
            **{key: field[key] for key in ("methods", "settings", "units", "index_terms")},
        )
        for field in tomllib.loads(text)["fields"]
        for topic in field["topics"]
    ]


def _journal(number: int, topics: list[Topic], rng: random.Random) -> _Journal:
    lap, position = divmod(number, len(topics))
    home = topics[position]
    series, house = divmod(lap, len(HOUSES))
    name = rng.choice(JOURNAL_NAMES).format(
        house=HOUSES[(position + house) % len(HOUSES)], topic=home.name
    )
    weights = [
        12.0 if topic is home else rng.uniform(0.5, 4) if topic.field == home.field else 0.08
        for topic in topics
    ]
    phrases = [p for t in topics if t.field == home.field for p in (*t.subjects, *t.factors)]
    return _Journal(
        name=f"{name}, Series {series + 1}" if series else name,
        issn=_issn(number),
        publisher=rng.choices(PUBLISHERS, (4, 3, 2, 2))[0],
        topic_weights=weights,
        favourites=frozenset([*rng.sample(phrases, 12), *rng.sample(home.methods, 3)]),
    )


def _issn(number: int) -> str:
    digits = str(9_900_000 + number)  # far above the blocks assigned so far
    check = -sum(int(digit) * (8 - place) for place, digit in enumerate(digits)) % 11
    return f"{digits[:4]}-{digits[4:]}{'0123456789X'[check]}"


def _slots(
    topic: Topic, journal: _Journal, topics: list[Topic], rng: random.Random
) -> dict[str, str]:
    slots = {
        "topic": topic.name.lower(),
        "setting": rng.choice(topic.settings),
        "unit": rng.choice(topic.units),
        "aside": rng.choice(rng.choice([t for t in topics if t.field == topic.field]).subjects),
        "count": str(rng.randint(12, 480)),
        "years": str(rng.randint(2, 9)),
        "percent": str(rng.randint(20, 69)),
        "change": rng.choice(CHANGES),
        "degree": rng.choice(DEGREES),
    }
    slots["theme"] = topic.index_terms[int(slots["count"]) % len(topic.index_terms)]
    for slot, phrases in (
        ("subject", topic.subjects),
        ("factor", topic.factors),
        ("outcome", topic.outcomes),
        ("method", topic.methods),
    ):
        weights = [6 if phrase in journal.favourites else 1 for phrase in phrases]
        slots[slot] = rng.choices(phrases, weights)[0]
        slots[f"{slot}2"] = rng.choice([phrase for phrase in phrases if phrase != slots[slot]])
    return slots


def _sentence(pattern: str, slots: dict[str, str]) -> str:
    text = pattern.format_map(slots)
    return text[0].upper() + text[1:]


def _new_title(slots: dict[str, str], taken: set[str], rng: random.Random) -> str:
    title = _sentence(rng.choice(TITLES), slots)
    while title in taken:
        pattern = f"{rng.choice(TITLES)} ({rng.randint(12, 9999)} {{unit}})"
        title = _sentence(rng.choice((pattern, *TITLES)), slots)
    taken.add(title)
    return title


def _abstract(slots: dict[str, str], rng: random.Random) -> str:
    return " ".join(
        _sentence(rng.choice(patterns), slots) for share, patterns in MOVES if rng.random() < share
    )


def _author_keywords(slots: dict[str, str], topics: list[Topic], rng: random.Random) -> list[str]:
    if rng.random() < 0.06:
        return []
    apt = [slots[slot] for slot in ("subject", "factor", "outcome", "method", "topic", "outcome2")]
    keywords = apt[: rng.randint(3, len(apt))]
    if rng.random() < 0.15:
        keywords.append(rng.choice(VAGUE_KEYWORDS))
    if rng.random() < 0.03:
        keywords.append(rng.choice(rng.choice(topics).subjects))
    if rng.random() < 0.03:
        keywords.append(f"{slots['outcome']} {slots['change']}")
    return list(dict.fromkeys(keywords))


def _index_keywords(slots: dict[str, str], topic: Topic, rng: random.Random) -> list[str]:
    if rng.random() < 0.12:
        return []
    specific = [slots[slot] for slot in ("subject", "factor", "factor2", "outcome", "method")]
    terms = rng.sample(specific, rng.randint(2, 4))
    terms += rng.sample(topic.index_terms, rng.randint(2, 6))
    return sorted(set(terms))


def with_references(
    rows: list[dict[str, Any]], topics: list[Topic], rng: random.Random
) -> pl.DataFrame:
    """As Web of Science writes them: earlier articles of the topic or the journal, and books."""
    citable: dict[str, list[str]] = defaultdict(list)
    for row, topic in sorted(zip(rows, topics, strict=True), key=lambda pair: pair[0]["year"]):
        shelves = citable[topic.name], citable[row["journal"]]
        cited = [rng.choice(s) for s in rng.choices(shelves, (6, 1), k=rng.randint(4, 12)) if s]
        for subject in rng.sample(topic.subjects, 2):
            author = SURNAMES[sum(subject.encode()) % len(SURNAMES)]
            cited.append(f"{author} A, {1980 + len(subject)}, {subject.capitalize()}")
        row["references"] = sorted(set(cited))
        words = [word for word in row["journal"].upper().split() if word not in ("OF", "AND")]
        source = " ".join("J" if word == "JOURNAL" else word.strip(",")[:6] for word in words)
        place = f"V{row['year'] - 2000}, P{rng.randint(1, 900)}"
        doi = f", DOI {row['doi']}" * (rng.random() < 0.7)
        as_cited = f"{rng.choice(SURNAMES)} B, {row['year']}, {source}, {place}{doi}"
        for shelf in shelves:
            shelf.append(as_cited)
    return pl.DataFrame(rows, {column: ARTICLE[column] for column in rows[0]})
