"""Audits of manuscripts' keywords against a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.corpus.journals import journal_rows
from embedflow.corpus.manuscripts import AnyManuscripts, Manuscripts, manuscript_table
from embedflow.errors import InputError
from embedflow.fields import KEYWORD_COLUMNS, TEXT_COLUMNS
from embedflow.keywords.advice import KeywordAdvice, advise, headline
from embedflow.keywords.composing import ContextMap
from embedflow.keywords.encoding import Encoded, ManuscriptEncoder
from embedflow.keywords.kdr import Measure, Scoring, score_lists
from embedflow.keywords.lexicon import padded_vectors
from embedflow.keywords.lists import KeywordLists, keyword_statuses
from embedflow.keywords.off_topic import OffTopic
from embedflow.keywords.peers import MIN_TEXT_COVERAGE, Peers, described, doubt
from embedflow.keywords.scores import KdrScores
from embedflow.keywords.suggestions import Proposal, propose
from embedflow.keywords.vocabulary import KeywordVocabulary
from embedflow.outputs import FinishedRun
from embedflow.tables import read_parquet
from embedflow.text.ragged import Ragged, offsets_of
from embedflow.text.vocabulary import Vocabulary
from embedflow.wordvectors.table import WordVectors

LOW, HIGH = 10, 90
"""Percentiles outside these are called low and high."""

_MEANINGS = {
    "low": "The keywords are nearer to each other than to the text: they overlap, or miss what "
    "it is about.",
    "typical": "The balance is the usual one. A low KDR would mean that the keywords overlap "
    "or miss the text, and a high one that each covers its own ground.",
    "high": "The keywords are far apart for how near they are to the text: each covers its own "
    "ground. One unrelated keyword can also do this, so check the flags.",
}

SUGGESTIONS, MOST_SUGGESTIONS = 5, 30
MOST_KEYWORDS = 300
MOST_KEYWORD_CHARACTERS = 15_000
MOST_TEXT_CHARACTERS = 2_000_000

_BATCH = 256
_MIN_JUDGED_WORDS = 15
_SUMS = ("kdr", "numerator", "denominator", "n_keywords", "coverage")


@dataclass(frozen=True)
class SuggestedKeyword:
    keyword: str
    chance: float
    """That an author would choose exactly this phrase."""
    in_text: bool
    kdr: float | None
    """With this keyword added to those given."""


@dataclass(frozen=True)
class Audit:
    id: str | None
    title: str | None
    run: str
    keyword_source: str
    headline: str
    """What to do, such as "2 of 5 keywords need a look."."""
    n_flagged: int
    notices: list[str]
    """What limits the advice, such as a text that is not English or an unknown journal."""
    kdr_summary: str
    """The KDR spelled out, with its place among comparable lists and its `meaning`."""
    kdr: float | None
    numerator: float | None
    denominator: float | None
    n_keywords: int
    """The distinct keywords that have a vector."""
    coverage: float
    percentile: float | None
    compared_with: str | None
    verdict: str | None
    """`low`, `typical` or `high`."""
    meaning: str
    """What the verdict means, or why there is none."""
    keywords: list[KeywordAdvice]
    suggestions: list[SuggestedKeyword]
    kdr_with_suggestions: float | None


def judged(percentile: float | None, doubt: str | None) -> tuple[str | None, str]:
    """The verdict and its meaning."""
    if percentile is None:
        return None, f"No verdict: {doubt or 'the corpus has too few comparable lists'}."
    verdict = "low" if percentile < LOW else "high" if percentile > HIGH else "typical"
    return verdict, _MEANINGS[verdict]


def _kdr_summary(score: dict[str, Any], meaning: str) -> str:
    if score["kdr"] is None:
        return f"There is no Keyword Distance Ratio (KDR). {meaning}"
    summary = f"The Keyword Distance Ratio (KDR) is {score['kdr']:.3f}"
    if score["percentile"] is not None:
        summary += f", at percentile {score['percentile']:.0f} among {described(score)}"
    return f"{summary}. {meaning}"


@dataclass(frozen=True)
class Auditor:
    run: str
    settings: Scoring
    reading: dict[str, Any]
    """The settings with which files of manuscripts are read, by key."""
    encoder: ManuscriptEncoder
    vocabulary: KeywordVocabulary
    peers: Peers
    off_topic: OffTopic | None
    selected: Selected

    def audit(
        self,
        abstract: str | None,
        keywords: str | Sequence[str] = (),
        *,
        title: str | None = None,
        full_text: str | None = None,
        journal: str | None = None,
        suggestions: int = SUGGESTIONS,
    ) -> Audit:
        """`keywords` is a list, or one string with semicolons between them."""
        one = typed_manuscript(
            abstract, keywords, title=title, full_text=full_text, journal=journal
        )
        return next(self.audit_all(one, suggestions=suggestions))

    def audit_files(
        self, *inputs: str | Path, source: str | None = None, suggestions: int = SUGGESTIONS
    ) -> Iterator[Audit]:
        """Files in any input format. Each record that cannot be used gives a warning."""
        manuscripts = Manuscripts(manuscript_table(inputs, self.reading))
        return self.audit_all(manuscripts, source=source, suggestions=suggestions)

    def audit_all(
        self,
        manuscripts: AnyManuscripts,
        *,
        source: str | None = None,
        suggestions: int = SUGGESTIONS,
    ) -> Iterator[Audit]:
        """An audit for each row of a table, or each record of files.

        Without a `source`, it is of the author keywords, or else of the undivided ones.
        """
        if not 0 <= suggestions <= MOST_SUGGESTIONS:
            raise InputError(f"Ask for 0 to {MOST_SUGGESTIONS} suggestions, not {suggestions}.")
        table = _with_keywords(manuscript_table(manuscripts, self.reading), source)
        batches = table.iter_slices(_BATCH)
        return (audit for batch in batches for audit in self._audit_batch(batch, suggestions))

    def _audit_batch(self, given: pl.DataFrame, n_suggestions: int) -> Iterator[Audit]:
        fits = pl.when(pl.col("excess").is_null())
        batch = given.with_columns(
            fits.then(pl.col(TEXT_COLUMNS)), fits.then("keywords").otherwise([])
        )
        titles = batch["title"].to_list()
        preferred = pl.coalesce(self.settings.against, "abstract", "full_text")
        texts = batch.select(preferred).to_series().to_list()
        encoded = list(self.encoder.encode(titles, texts, batch["keywords"].to_list()))
        scores = self._placed(batch, pl.concat([self._scores(one) for one in encoded]))
        proposals = [
            propose(own, f"{title or ''}. {text or ''}", self.vocabulary, n_suggestions)
            if score["text_coverage"] >= MIN_TEXT_COVERAGE or not text
            else []
            for own, title, text, score in zip(encoded, titles, texts, scores, strict=True)
        ]
        added = [[proposal.words for proposal in own] for own in proposals]
        extended = self.encoder.extend(encoded, added) if any(added) else encoded
        rows = batch.select("id", "title", "keywords", "keyword_source", "journal").to_dicts()
        yield from map(self._answer, rows, encoded, scores, proposals, extended)

    def _answer(
        self,
        manuscript: dict[str, Any],
        encoded: Encoded,
        score: dict[str, Any],
        proposals: list[Proposal],
        extended: Encoded,
    ) -> Audit:
        article, lexicon, n_given = encoded.article, encoded.lexicon, len(manuscript["keywords"])
        is_legible = score["text_coverage"] >= MIN_TEXT_COVERAGE
        model = self.off_topic if is_legible and score["text_words"] >= _MIN_JUDGED_WORDS else None
        status = keyword_statuses(KeywordLists.single(article.keywords), lexicon)
        added = range(n_given, n_given + len(proposals))
        variants = [[*range(n_given), place] for place in added] + [[*range(n_given), *added]]
        *each, together = self._scores(extended, variants)["kdr"] if proposals else [None]
        verdict, meaning = judged(score["percentile"], score["doubt"])
        advice = advise(manuscript["keywords"], article, status, lexicon, model, self.settings.cost)
        notices = []
        if manuscript["journal"] and score["journal"] is None:
            notices.append(f"The corpus has no journal “{manuscript['journal']}”.")
        return Audit(
            id=manuscript["id"],
            title=manuscript["title"],
            run=self.run,
            keyword_source=manuscript["keyword_source"],
            headline=headline(advice, has_topics=model is not None),
            n_flagged=sum(bool(one.flags) for one in advice),
            notices=notices,
            kdr_summary=_kdr_summary(score, meaning),
            **{name: score[name] for name in _SUMS},
            percentile=score["percentile"],
            compared_with=verdict and described(score),
            verdict=verdict,
            meaning=meaning,
            keywords=advice,
            suggestions=[
                SuggestedKeyword(proposal.keyword, proposal.chance, proposal.in_text, kdr)
                for proposal, kdr in zip(proposals, each, strict=True)
            ],
            kdr_with_suggestions=together,
        )

    def _scores(self, encoded: Encoded, variants: list[list[int]] | None = None) -> pl.DataFrame:
        """Score each choice among the keywords; by default, the whole list."""
        keywords, text = encoded.article.keywords, encoded.article.text
        chosen = [np.array(places, int) for places in variants or [list(range(len(keywords)))]]
        lists = KeywordLists(
            offsets_of(np.array([len(places) for places in chosen])),
            keywords.take(np.concatenate(chosen)),
        )
        # A word composed for one keyword is known only to the lists that hold it.
        row_of, is_new = encoded.lexicon.row_of, encoded.is_new
        texts = [
            text[~is_new[text] | np.isin(row_of[text], row_of[lists[row].values])]
            for row in range(len(lists))
        ]
        documents = Ragged.from_lengths(np.concatenate(texts), np.array(list(map(len, texts))))
        measure = Measure(self.settings.distance, self.settings.cost, self.settings.side)
        return score_lists(lists, documents, encoded.lexicon, measure)

    def _placed(self, batch: pl.DataFrame, scores: pl.DataFrame) -> list[dict[str, Any]]:
        against = self.settings.against
        lacks_text = pl.lit(f"the manuscript has no {against.replace('_', ' ')}")
        unlike = pl.coalesce(
            pl.format("the record has {}", "excess"),
            pl.when(pl.col(against).is_null()).then(lacks_text),
        )
        scores = scores.with_columns(
            *batch.select("keyword_source", "origin"),
            journal=self._journal_rows(batch["journal"]),
            doubt=pl.coalesce(batch.select(unlike).to_series(), doubt(self.settings.min_coverage)),
        )
        return scores.hstack(self.peers.place(scores)).to_dicts()

    def _journal_rows(self, names: pl.Series) -> pl.Series:
        if names.is_null().all():
            return names.cast(pl.Int32)
        return journal_rows(self._journals, names).cast(pl.Int32)

    @cached_property
    def _journals(self) -> pl.DataFrame:
        return self.selected.journals()


def typed_manuscript(
    abstract: str | None,
    keywords: str | Sequence[str] = (),
    *,
    title: str | None = None,
    full_text: str | None = None,
    journal: str | None = None,
) -> Manuscripts:
    """Alone, a manuscript that cannot be audited is an error. In a table it gets no verdict."""
    one = Manuscripts.from_text(title, abstract, keywords, full_text=full_text, journal=journal)
    row = _with_keywords(one.table, None).row(0, named=True)
    if row["excess"]:
        raise InputError(f"The manuscript has {row['excess']}, which is the limit.")
    if not (row["abstract"] or row["full_text"]):
        raise InputError("The abstract is empty. Keywords are judged against it.")
    return one


def _with_keywords(table: pl.DataFrame, source: str | None) -> pl.DataFrame:
    """Adds the `keywords` to audit, their `keyword_source`, and any limit of size as `excess`."""
    if source and source not in KEYWORD_COLUMNS:
        raise InputError(f"The source must be one of {', '.join(KEYWORD_COLUMNS)}, not {source!r}.")
    first, second = (source, source) if source else ("author", "undivided")
    lists = [pl.col(KEYWORD_COLUMNS[name]).fill_null([]) for name in (first, second)]
    falls_back = pl.when(lists[0].list.len() == 0, lists[1].list.len() > 0)
    keywords = pl.col("keywords").list
    longest_text = pl.max_horizontal(pl.col(TEXT_COLUMNS).str.len_chars())
    sizes = [
        (keywords.len(), MOST_KEYWORDS, "keywords"),
        (keywords.join("").str.len_chars(), MOST_KEYWORD_CHARACTERS, "characters of keywords"),
        (longest_text, MOST_TEXT_CHARACTERS, "characters of text"),
    ]
    past = (pl.when(n > most).then(pl.lit(f"more than {most:,} {unit}")) for n, most, unit in sizes)
    return table.with_columns(
        keywords=falls_back.then(lists[1]).otherwise(lists[0]),
        keyword_source=falls_back.then(pl.lit(second)).otherwise(pl.lit(first)),
    ).with_columns(excess=pl.coalesce(past))


def auditor_of(run: FinishedRun) -> Auditor:
    scores = KdrScores.of(run)
    # Format 1 has them among the run's settings, under the same names.
    settings = Scoring.stored(scores.facts.get("scoring") or run.settings.get("kdr", {}))
    rare_words = run.artifact("rare words")
    folder, facts = rare_words.folder, rare_words.facts
    trained = WordVectors.load(run.artifact(facts["vectors"]).folder)
    keys = read_parquet(folder / "composed.parquet")["key"]
    composed = padded_vectors(folder)[facts["trained"] :, : trained.matrix.shape[1]]
    encoder = ManuscriptEncoder(
        Vocabulary(run.artifact("vocabulary").folder),
        trained,
        WordVectors(keys, composed, trained.stemmed),
        np.load(folder / "centre.npy"),
        settings.compose_rare_words,
        ContextMap.load(folder),
        settings.tokenizer,
    )
    auditor = Auditor(
        run.id,
        settings,
        run.reading,
        encoder,
        KeywordVocabulary.load(run.artifact("keyword vocabulary").folder),
        scores.peers(),
        OffTopic.load(run.artifact("keyword threshold").folder),
        Selected.of(run),
    )
    return run.kept_for(auditor)
