"""Audits of manuscripts' keywords against a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.corpus.columns import amend
from embedflow.corpus.journals import did_you_mean, journal_rows
from embedflow.corpus.languages import detected, language_name, without_translations
from embedflow.corpus.manuscripts import AnyManuscripts, Manuscripts, manuscript_table
from embedflow.errors import InputError
from embedflow.fields import KEYWORD_COLUMNS, TEXT_COLUMNS
from embedflow.keywords.advice import Adviser, KeywordAdvice, headline
from embedflow.keywords.composing import ContextMap
from embedflow.keywords.encoding import Encoded, ManuscriptEncoder
from embedflow.keywords.kdr import Measure, Scoring, score_lists
from embedflow.keywords.lexicon import padded_vectors
from embedflow.keywords.lists import KeywordLists
from embedflow.keywords.off_topic import MIN_JUDGED_WORDS, OffTopic
from embedflow.keywords.peers import MIN_TEXT_COVERAGE, Peers, described, doubt
from embedflow.keywords.scores import KdrScores
from embedflow.keywords.spelling import Speller
from embedflow.keywords.suggestions import Proposal, propose
from embedflow.keywords.vocabulary import KeywordVocabulary
from embedflow.notebook import AnswerStream, Tabular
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
class Audit(Tabular):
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


def judged(percentile: float | None, doubt: str | None, n_flagged: int) -> tuple[str | None, str]:
    """The verdict and its meaning."""
    if percentile is None:
        return None, f"No verdict: {doubt or 'the corpus has too few comparable lists'}."
    verdict = "low" if percentile < LOW else "high" if percentile > HIGH else "typical"
    if n_flagged and verdict != "low":
        return None, "No verdict: a faulty list can have any KDR, so see to the flags first."
    return verdict, _MEANINGS[verdict]


def _kdr_summary(score: dict[str, Any], verdict: str | None, meaning: str) -> str:
    if score["kdr"] is None:
        return f"There is no Keyword Distance Ratio (KDR). {meaning}"
    summary = f"The Keyword Distance Ratio (KDR) is {score['kdr']:.3f}"
    if verdict:
        summary += (
            f", which is {verdict}: percentile {score['percentile']:.0f} among {described(score)}"
        )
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
    ) -> AnswerStream[Audit]:
        """Files in any input format. Each record that cannot be used gives a warning."""
        manuscripts = Manuscripts(manuscript_table(inputs, self.reading))
        return self.audit_all(manuscripts, source=source, suggestions=suggestions)

    def audit_all(
        self,
        manuscripts: AnyManuscripts,
        *,
        source: str | None = None,
        suggestions: int = SUGGESTIONS,
    ) -> AnswerStream[Audit]:
        """An audit for each row of a table, or each record of files.

        Without a `source`, it is of the author keywords, or else of the undivided ones.
        """
        if not 0 <= suggestions <= MOST_SUGGESTIONS:
            raise InputError(f"Ask for 0 to {MOST_SUGGESTIONS} suggestions, not {suggestions}.")
        table = _with_keywords(manuscript_table(manuscripts, self.reading), source)
        batches = table.iter_slices(_BATCH)
        return AnswerStream(
            audit for batch in batches for audit in self._audit_batch(batch, suggestions)
        )

    def _audit_batch(self, given: pl.DataFrame, n_suggestions: int) -> Iterator[Audit]:
        fits = pl.when(pl.col("excess").is_null())
        batch = given.with_columns(
            fits.then(pl.col(TEXT_COLUMNS)), fits.then("keywords").otherwise([])
        )
        titles = batch["title"].to_list()
        preferred = pl.coalesce(self.settings.against, "abstract", "full_text")
        texts = batch.select(preferred).to_series().to_list()
        encoded, scores = self._read(batch, texts)
        illegible = pl.Series([not score["is_legible"] for score in scores])
        whole = pl.Series(texts, dtype=pl.String)
        texts = amend(whole, illegible, self._originals).to_list()
        if texts != whole.to_list():
            encoded, scores = self._read(batch, texts)
        for score, text, given_text in zip(scores, texts, whole, strict=True):
            score["had_translation"] = text != given_text
        proposals = [
            propose(
                own, f"{title or ''}. {text or ''}", self.vocabulary, self._speller, n_suggestions
            )
            if score["is_legible"] or not text
            else []
            for own, title, text, score in zip(encoded, titles, texts, scores, strict=True)
        ]
        added = [[proposal.words for proposal in own] for own in proposals]
        extended = self.encoder.extend(encoded, added) if any(added) else encoded
        rows = batch.select("id", "title", "keywords", "keyword_source", "journal").to_dicts()
        yield from map(self._answer, rows, encoded, scores, proposals, extended)

    def _read(
        self, batch: pl.DataFrame, texts: list[str | None]
    ) -> tuple[list[Encoded], list[dict[str, Any]]]:
        titles, lists = batch["title"].to_list(), batch["keywords"].to_list()
        encoded = list(self.encoder.encode(titles, texts, lists))
        scores = self._placed(batch, pl.concat([self._scores(one) for one in encoded]))
        languages = detected(pl.Series(texts, dtype=pl.String)).to_list()
        for score, language in zip(scores, languages, strict=True):
            is_covered = score["text_coverage"] >= MIN_TEXT_COVERAGE
            score.update(language=language, is_legible=is_covered and self._reads(language))
        return encoded, scores

    def _originals(self, texts: pl.Series) -> pl.Series:
        counts = self.selected.facts.get("languages", {})  # the commonest comes first
        return without_translations(texts, [*[*counts][:1], "en"])

    def _answer(
        self,
        manuscript: dict[str, Any],
        encoded: Encoded,
        score: dict[str, Any],
        proposals: list[Proposal],
        extended: Encoded,
    ) -> Audit:
        given, unchecked = manuscript["keywords"], self._why_unchecked(score)
        adviser = Adviser(self.vocabulary, self._speller, self.off_topic, self.settings.cost)
        advice = adviser.advise(
            given, encoded, manuscript["keyword_source"], by_topic=not unchecked
        )
        n_given, n_flagged = len(given), sum(bool(one.flags) for one in advice)
        added = range(n_given, n_given + len(proposals))
        variants = [[*range(n_given), place] for place in added] + [[*range(n_given), *added]]
        *each, together = self._scores(extended, variants)["kdr"] if proposals else [None]
        # A run of format 1 gave its verdicts whatever the flags.
        counted = n_flagged if self.vocabulary.english else 0
        verdict, meaning = judged(score["percentile"], score["doubt"], counted)
        return Audit(
            id=manuscript["id"],
            title=manuscript["title"],
            run=self.run,
            keyword_source=manuscript["keyword_source"],
            headline=headline(advice, has_topics=not unchecked),
            n_flagged=n_flagged,
            notices=list(self._notices(manuscript, score, unchecked)),
            kdr_summary=_kdr_summary(score, verdict, meaning),
            **{name: score[name] for name in _SUMS},
            percentile=score["percentile"],
            compared_with=None if score["percentile"] is None else described(score),
            verdict=verdict,
            meaning=meaning,
            keywords=advice,
            suggestions=[
                SuggestedKeyword(proposal.keyword, proposal.chance, proposal.in_text, kdr)
                for proposal, kdr in zip(proposals, each, strict=True)
            ],
            kdr_with_suggestions=together,
        )

    def _reads(self, language: str | None) -> bool:
        """English, or the language of most of the corpus."""
        languages = self.selected.facts.get("languages")  # format 1 did not count them
        return language == "en" or not languages or language == max(languages, key=languages.get)

    def _why_unchecked(self, score: dict[str, Any]) -> str | None:
        """Why no keyword can be called off-topic."""
        if not self.off_topic:
            return "the corpus has too few keyword lists to learn from"
        if not score["text_words"]:
            return "there is no text"
        if not score["is_legible"] and score["language"] == "en":
            return "the corpus lacks too many of the text's words"
        if not score["is_legible"]:
            return "the corpus does not know the text's language, or too many of its words"
        return "the text is too short" if score["text_words"] < MIN_JUDGED_WORDS else None

    def _notices(
        self, manuscript: dict[str, Any], score: dict[str, Any], unchecked: str | None
    ) -> Iterator[str]:
        if score["language"] not in ("en", None):
            yield (
                f"The text is not in English (it looks like {language_name(score['language'])}), "
                "and the advice is made for English."
            )
        if score["had_translation"]:
            yield "Part of the text is in another language, and was left out."
        if unchecked and manuscript["keywords"]:
            yield f"No keyword was checked for being off-topic: {unchecked}."
        sources = {kind.split()[0] for kind in self.peers.kinds}
        if sources == {"index"} and manuscript["keyword_source"] != "index":
            yield "The corpus has a database's index terms but no authors' keywords to go by."
        if (journal := manuscript["journal"]) and score["journal"] is None:
            # Seeking similar names is slow, so a table does without.
            hint = "" if manuscript["id"] else did_you_mean(journal, self._journals["journal"])
            yield f"The corpus has no journal “{journal}”, so the KDR is placed among all.{hint}"

    @cached_property
    def _speller(self) -> Speller | None:
        english = self.vocabulary.english
        return Speller(self.encoder.vocabulary, self.vocabulary, english) if english else None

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
