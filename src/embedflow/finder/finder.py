"""The questions that a fitted finder answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from embedflow.corpus.manuscripts import AnyManuscripts, Manuscripts, manuscript_table
from embedflow.errors import InputError
from embedflow.finder.answers import Answer, Competitor, Fit, Suggestion
from embedflow.finder.evidence import deciding_terms, place_on_map, similar_articles
from embedflow.finder.filters import AllowedJournals, JournalFilter, find_journal
from embedflow.finder.folder import FinderFolder
from embedflow.finder.model import Prediction, batches
from embedflow.finder.terms import Texts
from embedflow.outputs import FinishedRun
from embedflow.parallel import Threads

MISFIT_PERCENTILE = 10
_MANUSCRIPTS_AT_ONCE = 2048
_THREADS = 4


@dataclass(frozen=True)
class _Batch:
    names: list[tuple[str | None, str | None]]
    """Each manuscript's id and title."""
    texts: Texts
    spelling: dict[int, str]
    said: Prediction
    ranking: np.ndarray

    def refusal(self, row: int) -> str | None:
        if self.said.matches[row]:
            return None
        if self.texts.lengths[row] == 0:
            return "There is no title or abstract to go by."
        return (
            "The text is unlike the corpus's articles: in another language, or on another subject."
        )


class Finder:
    """Open one with `embedflow.open_finder`, or with `Finder.load` from an exported folder."""

    def __init__(self, folder: FinderFolder, reading: Mapping[str, Any] | None = None) -> None:
        self.reading = dict(reading or {})
        """The settings with which files of manuscripts are read, by key."""
        self._folder = folder
        self._size_prior: bool = folder.description["size_prior"]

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

    def select(self, among: JournalFilter | AllowedJournals | None) -> AllowedJournals:
        """The candidates that pass a filter, and notes on what in it matched nothing."""
        if isinstance(among, AllowedJournals):
            return among
        return (among or JournalFilter()).select(self.journals)

    def recommend(
        self,
        title: str | None = None,
        abstract: str | None = None,
        *,
        top: int = 10,
        among: JournalFilter | AllowedJournals | None = None,
        size_prior: bool | None = None,
        evidence: bool = True,
    ) -> Answer:
        manuscript = Manuscripts.from_text(title, abstract)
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
    ) -> Iterator[Answer]:
        """An answer for each row of a table of titles and abstracts, or each record of files."""
        _check_top(top)
        allowed = self.select(among).journals
        return (
            self._answer(batch, row, suggested, evidence=evidence)
            for batch in self._batches(manuscript_table(manuscripts, self.reading), size_prior)
            for row, suggested in enumerate(self._suggest(batch, allowed, top))
        )

    def scope(
        self,
        journal: str,
        submissions: AnyManuscripts,
        *,
        top: int = 3,
        among: JournalFilter | AllowedJournals | None = None,
        size_prior: bool | None = None,
    ) -> list[Fit]:
        """How well each submission fits the journal. `top` and `among` bound the better homes."""
        _check_top(top)
        number, allowed = find_journal(self.journals, journal), self.select(among).journals
        own = self._folder.fits.filter(journal=number)
        references = [own.filter(title_only=only)["fit"].to_numpy() for only in (False, True)]
        return [
            self._fit(batch, row, number, references, suggested)
            for batch in self._batches(manuscript_table(submissions, self.reading), size_prior)
            for row, suggested in enumerate(self._suggest(batch, allowed, top))
        ]

    def competitors(
        self, journal: str, *, top: int = 10, among: JournalFilter | AllowedJournals | None = None
    ) -> list[Competitor]:
        """The journals that this one's own articles would most likely go to instead."""
        _check_top(top)
        rows = self._folder.competitors.filter(journal=find_journal(self.journals, journal))
        rows = rows.filter(np.isin(rows["competitor"], self.select(among).journals))
        names, publishers = self._names
        return [
            Competitor(names[j], publishers[j], round(share, 6), self.run)
            for _, j, share in rows.rows()[:top]
        ]

    @cached_property
    def _names(self) -> tuple[list[str], list[str | None]]:
        return self.journals["journal"].to_list(), self.journals["publisher"].to_list()

    def _batches(self, manuscripts: pl.DataFrame, size_prior: bool | None) -> Iterator[_Batch]:
        model = self._folder.model
        prior = self._size_prior if size_prior is None else size_prior
        with Threads(_THREADS) as threads:
            for part in manuscripts.iter_slices(_MANUSCRIPTS_AT_ONCE):
                texts, spelling = self._folder.lexicon.encode(part["title"], part["abstract"])
                names = part.select("id", "title").rows()
                rows, parts = zip(*batches(texts, model.scorer), strict=True)
                for some, each, said in zip(
                    rows, parts, threads.map(model.predict, parts), strict=True
                ):
                    named = [names[row] for row in some]
                    yield _Batch(named, each, spelling, said, said.ranking(size_prior=prior))

    def _suggest(
        self, batch: _Batch, allowed: np.ndarray, top: int
    ) -> Iterator[dict[int, Suggestion]]:
        """For each manuscript, its best journals by number."""
        names, publishers = self._names
        for logs, another in zip(batch.ranking, batch.said.another.tolist(), strict=True):
            logs = logs.take(allowed)
            least = np.partition(logs, -min(top, len(logs)))[-min(top, len(logs))]
            best = np.flatnonzero(logs >= least)
            best = best[np.argsort(-logs[best], kind="stable")[:top]]
            relative = np.exp(logs - logs[best[0]])
            columns = allowed[best], np.exp(logs[best]), relative[best] / relative.sum()
            found = zip(*(column.tolist() for column in columns), strict=True)
            yield {
                j: Suggestion(
                    rank, names[j], publishers[j], round(p * (1 - another), 6), round(q, 6)
                )
                for rank, (j, p, q) in enumerate(found, start=1)
            }

    def _answer(
        self, batch: _Batch, row: int, suggested: dict[int, Suggestion], *, evidence: bool
    ) -> Answer:
        if reason := batch.refusal(row):
            return Answer(*batch.names[row], self.run, good_match=False, reason=reason)
        journals, place = list(suggested.values()), None
        if evidence:
            folder, scorer = self._folder, self._folder.model.scorer
            text, numbers = batch.texts.take(np.array([row])), np.array(list(suggested))
            terms = deciding_terms(scorer, text, batch.spelling, numbers)
            articles = similar_articles(folder.index, folder.articles, scorer.terms, text, numbers)
            journals = [
                replace(journal, terms=words, similar_articles=similar)
                for journal, words, similar in zip(journals, terms, articles, strict=True)
            ]
            place = place_on_map(self.journals.select("x", "y").to_numpy(), batch.ranking[row])
        another = round(float(batch.said.another[row]), 6)
        return Answer(*batch.names[row], self.run, True, None, another, journals, place)

    def _fit(
        self,
        batch: _Batch,
        row: int,
        journal: int,
        references: list[np.ndarray],
        suggested: dict[int, Suggestion],
    ) -> Fit:
        named = (*batch.names[row], self.run, self._names[0][journal])
        if reason := batch.refusal(row):
            return Fit(*named, misfit=True, reason=reason)
        logs = batch.ranking[row]
        rank = int(np.count_nonzero(logs > logs[journal])) + 1
        reference = references[len(batch.texts.abstracts[row]) == 0]
        if not len(reference):
            reason = "The journal has no held-out article of this kind to compare with."
            return Fit(*named, misfit=False, reason=reason, rank=rank)
        percentile = 100 * float(np.mean(reference < batch.said.fit(journal)[row]))
        misfit = percentile < MISFIT_PERCENTILE and rank > 1
        homes = [home for j, home in suggested.items() if misfit and logs[j] > logs[journal]]
        return Fit(*named, misfit, None, round(percentile, 1), len(reference), rank, homes)


def _check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"Ask for 1 journal or more, not {top}.")


def finder_of(run: FinishedRun) -> Finder:
    map_file = run.artifact("map").folder / "journal_map.parquet" if run.has("map") else None
    defaults = {"size_prior": run.facts.get("rank finder", {}).get("size_prior", True)}
    folder = FinderFolder(run.artifact("finder").folder, run.id, map_file, defaults)
    return run.kept_for(Finder(folder, run.reading))
