"""The questions that a fitted finder answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from embedflow.citations.cited import UNMATCHED
from embedflow.corpus.columns import amend
from embedflow.corpus.journals import journal_rows
from embedflow.corpus.languages import detected, without_translations
from embedflow.corpus.manuscripts import AnyManuscripts, Manuscripts, manuscript_table
from embedflow.errors import InputError
from embedflow.finder import folder as files
from embedflow.finder.answers import (
    NOTHING_FITS,
    Answer,
    Competitor,
    Fit,
    Forecast,
    Manuscript,
    NearJournal,
    Suggestion,
    forecast_in,
)
from embedflow.finder.evidence import deciding_terms, place_on_map, similar_articles, typical_terms
from embedflow.finder.filters import AllowedJournals, JournalFilter, find_journal
from embedflow.finder.folder import FinderFolder
from embedflow.finder.model import Documents, Prediction
from embedflow.finder.refusal import LANGUAGE, SUBJECT
from embedflow.journals.facts.profile import JournalProfile, profile_of
from embedflow.journals.facts.table import JournalFacts
from embedflow.journals.places import JournalPlaces
from embedflow.notebook import AnswerList, AnswerStream
from embedflow.outputs import FinishedRun
from embedflow.parallel import Threads

MISFIT_PERCENTILE = 10
_LEAST_REAL_CHANCE = 0.02
"""Below it a journal is no home for a text, unless none is likelier."""
_NEAREST = 5
_NAMES_EXPLAINED = 20
"""Each search for a like name reads all the candidates' names."""
_MANUSCRIPTS_AT_ONCE = 2048
_THREADS = 4


@dataclass(frozen=True)
class _UnknownJournal:
    name: str | None
    reason: str


@dataclass(frozen=True)
class _Batch:
    names: list[tuple[str | None, str | None]]
    """Each manuscript's id and title."""
    read: list[Manuscript]
    documents: Documents
    spelling: dict[int, str]
    said: Prediction
    ranking: np.ndarray

    def cited_journals(self, row: int) -> list[int]:
        cited = self.documents.cited
        return cited.journal[cited.offsets[row] : cited.offsets[row + 1]].tolist() if cited else []

    def has_a_chance(self, row: int, journal: int, suggestion: Suggestion) -> bool:
        is_likeliest = self.ranking[row, journal] == self.ranking[row].max()
        return bool(suggestion.probability >= _LEAST_REAL_CHANCE or is_likeliest)


class Finder:
    """Open one with `embedflow.open_finder`, or with `Finder.load` from an exported folder."""

    def __init__(self, folder: FinderFolder, reading: Mapping[str, Any] | None = None) -> None:
        self.reading = dict(reading or {})
        """The settings with which files of manuscripts are read, by key."""
        self._folder = folder
        self._size_prior: bool = folder.description["size_prior"]
        self._profiles: dict[int, JournalProfile] = {}

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        return cls(FinderFolder.exported(Path(folder).expanduser()))

    def export(self, folder: str | Path) -> None:
        """Copy all that it needs into one folder. That includes the articles' titles and DOIs."""
        self._folder.export(Path(folder).expanduser())

    @property
    def run(self) -> str:
        return self._folder.run

    @property
    def size_prior(self) -> bool:
        """What holds for a question that does not say."""
        return self._size_prior

    @property
    def journals(self) -> pl.DataFrame:
        return self._folder.journals

    @property
    def reads_references(self) -> bool:
        """False for one of format 1."""
        return self._folder.reads_references

    @property
    def forecast(self) -> Forecast | None:
        """None for a finder of format 1, or of a tiny corpus."""
        return forecast_in(self._folder.description, size_prior=self._size_prior)

    def select(self, among: JournalFilter | AllowedJournals | None) -> AllowedJournals:
        """The candidates that pass a filter, and notes on what in it matched nothing."""
        if isinstance(among, AllowedJournals):
            return among
        return (among or JournalFilter()).select(self.journals, self._folder.others)

    def recommend(
        self,
        title: str | None = None,
        abstract: str | None = None,
        *,
        references: str | Sequence[str] = (),
        top: int = 10,
        among: JournalFilter | AllowedJournals | None = None,
        size_prior: bool | None = None,
        evidence: bool = True,
    ) -> Answer:
        """`references` is a list, or one text in any usual style, BibTeX or RIS."""
        manuscript = Manuscripts.from_text(title, abstract, references=references)
        (answer,) = self.recommend_all(
            manuscript, top=top, among=among, size_prior=size_prior, evidence=evidence
        )
        return answer

    def recommend_all(
        self,
        manuscripts: AnyManuscripts,
        *,
        top: int = 10,
        among: JournalFilter | AllowedJournals | None = None,
        size_prior: bool | None = None,
        evidence: bool = False,
    ) -> AnswerStream[Answer]:
        """An answer for each row of a table of titles and abstracts, or each record of files."""
        _check_top(top)
        allowed, table = self.select(among).journals, manuscript_table(manuscripts, self.reading)
        return AnswerStream(
            self._answer(batch, row, suggested, evidence=evidence)
            for batch in self._batches(table, size_prior, cites=self.reads_references)
            for row, suggested in enumerate(self._suggest(batch, allowed, top))
        )

    def scope(
        self,
        journal: AnyManuscripts | None = None,
        submissions: AnyManuscripts | None = None,
        *,
        top: int = 3,
        among: JournalFilter | AllowedJournals | None = None,
        size_prior: bool | None = None,
    ) -> AnswerList[Fit]:
        """How well each submission's text fits the journal. `top` and `among` bound the homes.

        With the submissions alone, or None for the journal, each is checked against its own.
        """
        _check_top(top)
        if submissions is None:
            journal, submissions = None, journal
        if submissions is None or not isinstance(journal, str | None):
            raise InputError("Give a journal's name and the submissions, or the submissions alone.")
        named = None if journal is None else self._number_of(journal)
        allowed, table = self.select(among).journals, manuscript_table(submissions, self.reading)
        asked = iter(self._own_journals(table) if named is None else [named] * len(table))
        peers_of = cache(self._peers)
        return AnswerList(
            self._fit(batch, row, own, peers_of(own), suggested)
            if isinstance(own := next(asked), int)
            else self._unchecked(batch, row, own)
            for batch in self._batches(table, size_prior, cites=False)
            for row, suggested in enumerate(self._suggest(batch, allowed, top))
        )

    def competitors(
        self, journal: str, *, top: int = 10, among: JournalFilter | AllowedJournals | None = None
    ) -> AnswerList[Competitor]:
        """The journals that this one's own articles would most likely go to instead."""
        _check_top(top)
        rows = self._folder.competitors.filter(journal=self._number_of(journal))
        rows = rows.filter(np.isin(rows["competitor"], self.select(among).journals))
        names, publishers = self._names
        return AnswerList(
            Competitor(names[j], publishers[j], round(share, 6), self.run, self._profile(j))
            for _, j, share in rows.rows()[:top]
        )

    def profile(self, journal: str) -> tuple[str, JournalProfile]:
        """The name as the finder writes it, and the journal's facts."""
        number = self._number_of(journal)
        return self._names[0][number], self._profile(number)

    def typical_terms(self, journal: str, *, top: int = 20) -> list[str]:
        """Words and word pairs that are common in the journal and set it apart."""
        scorer, words = self._folder.model.scorer, self._folder.lexicon.words
        return typical_terms(scorer, words, self._number_of(journal), top)

    @cached_property
    def _names(self) -> tuple[list[str], list[str | None]]:
        return self.journals["journal"].to_list(), self.journals["publisher"].to_list()

    def _number_of(self, journal: str) -> int:
        return find_journal(self.journals, journal, self._folder.others)

    def _own_journals(self, submissions: pl.DataFrame) -> list[int | _UnknownJournal]:
        given = submissions.select("journal", "issn").unique(maintain_order=True)
        if given.null_count().row(0) == (1, 1) and len(given) == 1:
            raise InputError(
                "No submission names its journal. Name one for all with --journal, or the column "
                "that has them with --set corpus.columns.journal=NAME."
            )
        by_name, by_issn = (journal_rows(self.journals, column) for column in given)
        found: dict[tuple[Any, ...], int | _UnknownJournal] = {}
        explained = 0
        for own, number in zip(given.rows(), by_name.fill_null(by_issn), strict=True):
            name = own[0] or own[1]
            reason = "The row names no journal."
            if name and number is None:
                reason = f"{name!r} is not among the finder's {len(self.journals):,} journals."
                try:
                    if (explained := explained + 1) <= _NAMES_EXPLAINED:
                        self._number_of(name)
                except InputError as error:
                    reason = str(error)
            found[own] = _UnknownJournal(name, reason) if number is None else number
        return [found[own] for own in submissions.select("journal", "issn").rows()]

    def _peers(self, journal: int) -> list[pl.DataFrame]:
        """The held-out articles that a text is compared with, and those for a title alone."""
        own = self._folder.fits.filter(journal=journal)
        compared = [own.filter(title_only=only) for only in (False, True)]
        if self._folder.model.journals.without_abstracts[journal] > 0.5 or not len(compared[0]):
            compared[0] = compared[1]
        return compared

    def _profile(self, journal: int) -> JournalProfile:
        if journal not in self._profiles:
            self._profiles[journal] = profile_of(self.journals.row(journal, named=True))
        return self._profiles[journal]

    def _batches(
        self, manuscripts: pl.DataFrame, size_prior: bool | None, *, cites: bool
    ) -> Iterator[_Batch]:
        """A translation tells of some journals, so it is left out only of a refused text."""
        languages = self._folder.description.get("languages", ())  # format 1 has none
        originals, first = partial(without_translations, languages=languages), 0
        for batch in self._predicted(manuscripts, size_prior, cites=cites):
            given = manuscripts[first : (first := first + len(batch.names))]
            refused = pl.Series(~batch.said.matches)
            texts = (amend(given[name], refused, originals) for name in ("title", "abstract"))
            if (shortened := given.with_columns(texts)).equals(given):
                yield batch
                continue
            names = iter(batch.names)
            for again in self._predicted(shortened, size_prior, cites=cites):
                yield replace(again, names=[next(names) for _ in again.names])

    def _predicted(
        self, manuscripts: pl.DataFrame, size_prior: bool | None, *, cites: bool
    ) -> Iterator[_Batch]:
        model = self._folder.model
        prior = self._size_prior if size_prior is None else size_prior
        with Threads(_THREADS) as threads:
            for part in manuscripts.iter_slices(_MANUSCRIPTS_AT_ONCE):
                texts, spelling = self._folder.lexicon.encode(part["title"], part["abstract"])
                has_any = cites and part["references"].count()
                cited = self._folder.matcher.match(part["references"]) if has_any else None
                matched = cited.where(cited.journal != UNMATCHED).lengths if cited else None
                names, read = part.select("id", "title").rows(), _as_read(part, matched)
                rows, parts = zip(*Documents(texts, cited).batches(len(self.journals)), strict=True)
                for some, each, said in zip(
                    rows, parts, threads.map(model.predict, parts), strict=True
                ):
                    own = slice(some[0], some[-1] + 1)
                    ranking = said.ranking(size_prior=prior)
                    yield _Batch(names[own], read[own], each, spelling, said, ranking)

    def _refusal(self, batch: _Batch, row: int) -> str | None:
        if batch.said.matches[row]:
            return None
        if batch.documents.texts.lengths[row] == 0:
            return "There is no title or abstract to go by."
        passed = dict(zip(self._folder.model.floors.signals, batch.said.passed[row], strict=True))
        if SUBJECT not in passed:
            return (
                "The text is unlike the corpus's articles: "
                "in another language, or on another subject."
            )
        text = pl.Series([batch.read[row].abstract or batch.names[row][1]])
        # Too few words tell no language, unless it is by their script.
        is_telling = text.str.contains(r"^(?:\S+\s+){8}|[\p{L}&&\P{Latin}]{4}").item()
        languages = {None, *self._folder.description["languages"]}
        language = detected(text).item() if is_telling else None
        if not passed[LANGUAGE] and language == "en":
            return "Much of the text is not English. If that is a translation, leave it out."
        if not passed[LANGUAGE] or language not in languages:
            return "The text is not in the language of the corpus's articles."
        if not batch.said.has_terms[row]:
            return "None of its words is in the corpus's articles."
        return "The text is on another subject: few of its words are typical of the corpus."

    def _nearest(self, batch: _Batch, row: int, suggested: Iterable[int]) -> list[NearJournal]:
        names, publishers = self._names
        journals = [*suggested][:_NEAREST] if batch.said.has_terms[row] else []
        return [NearJournal(names[j], publishers[j], self._profile(j)) for j in journals]

    def _suggest(
        self, batch: _Batch, allowed: np.ndarray, top: int
    ) -> Iterator[dict[int, Suggestion]]:
        """For each manuscript, its best journals by number."""
        names, publishers = self._names
        rows = self._folder.model.journals.rows
        for row, another in enumerate(batch.said.another.tolist()):
            logs, cited = batch.ranking[row].take(allowed), batch.cited_journals(row)
            least = np.partition(logs, -min(top, len(logs)))[-min(top, len(logs))]
            best = np.flatnonzero(logs >= least)
            best = best[np.argsort(-logs[best], kind="stable")[:top]]
            relative = np.exp(logs - logs[best[0]])
            columns = allowed[best], np.exp(logs[best]), relative[best] / relative.sum()
            found = zip(*(column.tolist() for column in columns), strict=True)
            yield {
                j: Suggestion(
                    rank,
                    names[j],
                    publishers[j],
                    round(p * (1 - another), 6),
                    round(q, 6),
                    cited=cited.count(int(rows[j])),
                    facts=self._profile(j),
                )
                for rank, (j, p, q) in enumerate(found, start=1)
            }

    def _answer(
        self, batch: _Batch, row: int, suggested: dict[int, Suggestion], *, evidence: bool
    ) -> Answer:
        answer = partial(Answer, *batch.names[row], self.run, manuscript=batch.read[row])
        if reason := self._refusal(batch, row):
            return answer(False, reason, nearest=self._nearest(batch, row, suggested))
        journals, place = list(suggested.values()), None
        if evidence:
            folder, scorer = self._folder, self._folder.model.scorer
            text, numbers = batch.documents.texts.take(np.array([row])), np.array(list(suggested))
            terms = deciding_terms(scorer, text, batch.spelling, numbers)
            articles = similar_articles(folder.index, folder.articles, scorer.terms, text, numbers)
            journals = [
                replace(journal, terms=words, similar_articles=similar)
                for journal, words, similar in zip(journals, terms, articles, strict=True)
            ]
            place = place_on_map(self.journals.select("x", "y").to_numpy(), batch.ranking[row])
        another = round(float(batch.said.another[row]), 6)
        nothing_fits = not batch.has_a_chance(row, next(iter(suggested)), journals[0])
        reason = NOTHING_FITS if nothing_fits else None
        return answer(True, reason, another, journals, place, nothing_fits)

    def _unchecked(self, batch: _Batch, row: int, journal: _UnknownJournal) -> Fit:
        fit = Fit(*batch.names[row], self.run, journal.name, misfit=False, reason=journal.reason)
        return replace(fit, manuscript=batch.read[row], known_journal=False)

    def _fit(
        self,
        batch: _Batch,
        row: int,
        journal: int,
        compared: list[pl.DataFrame],
        suggested: dict[int, Suggestion],
    ) -> Fit:
        named = (*batch.names[row], self.run, self._names[0][journal])
        fit = partial(Fit, *named, manuscript=batch.read[row])
        if reason := self._refusal(batch, row):
            nearest = self._nearest(batch, row, [j for j in suggested if j != journal])
            return fit(misfit=True, reason=reason, good_match=False, nearest=nearest)
        logs = batch.ranking[row]
        rank = int(np.count_nonzero(logs > logs[journal])) + 1
        peers = compared[len(batch.documents.texts.abstracts[row]) == 0]
        if not len(peers):
            reason = "The journal has no held-out article of this kind to compare with."
            return fit(misfit=False, reason=reason, rank=rank)
        percentile = 100 * float(np.mean(peers["fit"].to_numpy() < batch.said.fit(journal)[row]))
        misfit = percentile < MISFIT_PERCENTILE and rank > 1
        homes = [
            home
            for j, home in suggested.items()
            if misfit and logs[j] > logs[journal] and batch.has_a_chance(row, j, home)
        ]
        reason = NOTHING_FITS if misfit and not homes else None
        borrowed = int(peers["borrowed"].sum())
        return fit(misfit, reason, round(percentile, 1), len(peers), rank, homes, borrowed)


def _as_read(manuscripts: pl.DataFrame, matched: np.ndarray | None) -> list[Manuscript]:
    counts = [0] * len(manuscripts) if matched is None else matched.tolist()
    rows = zip(Manuscripts(manuscripts).as_read(), counts, strict=True)
    return [Manuscript(**row, matched_references=count) for row, count in rows]


def _check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"Ask for 1 journal or more, not {top}.")


def finder_of(run: FinishedRun) -> Finder:
    beside = {}
    if run.has(JournalPlaces.stage):
        beside[files.MAP] = JournalPlaces.of(run).file
    if run.has(JournalFacts.stage):
        beside[files.FACTS] = JournalFacts.of(run).file
    tested = run.facts.get("forecast") or run.facts.get("rank finder", {})
    defaults = {"size_prior": tested.get("size_prior", True)}
    folder = FinderFolder(run.artifact("finder").folder, run.id, beside, defaults)
    return run.kept_for(Finder(folder, run.reading))
