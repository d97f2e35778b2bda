"""Fitting the whole finder in one pass: each slice is scored, and then learned from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from embedflow.arrays import blocks
from embedflow.citations.cited import Cited
from embedflow.finder.candidates import Candidacy, Candidates
from embedflow.finder.citing import CitedTerms, citation_sums, citation_traits, named_share
from embedflow.finder.held_out import Cases, HeldOut, Scorers, cases_of
from embedflow.finder.learning import Learner
from embedflow.finder.model import Documents, Journals, Model, lacking_shares
from embedflow.finder.outcomes import INPUTS, as_input, outcomes
from embedflow.finder.refusal import english_frequencies, field_weights, stem_sums
from embedflow.finder.slices import Labelled, Slices
from embedflow.finder.terms import Texts, with_foreign_marked
from embedflow.parallel import Advance, Result, Threads
from embedflow.text.corpus import TokenCorpus

_MOST_HELD_OUT = 12_000
"""Of one slice."""
_MOST_FILLERS = 60_000
_FEWEST_CITING = 100
_ARTICLES_PER_TASK = 2048


@dataclass(frozen=True)
class Articles:
    """Reads any of the corpus's articles, by their numbers."""

    corpus: TokenCorpus
    cited: Callable[[np.ndarray], Cited] | None
    """None if the corpus has no references."""
    threads: int = 1
    check: Callable[[], None] = lambda: None
    """Called often. It may raise to stop the work."""

    @cached_property
    def stem_of(self) -> np.ndarray:
        return with_foreign_marked(self.corpus.vocabulary.stem_of, self.corpus.vocabulary.words)

    def texts(self, articles: np.ndarray) -> Texts:
        title, abstract = (self.corpus.words(name, articles) for name in ("title", "abstract"))
        return Texts(title, abstract, self.stem_of)

    def stems(self, articles: np.ndarray, field: str) -> csr_array:
        """Articles × stems: the counts."""
        n_stems = len(self.corpus.vocabulary.stem_counts)
        return self.corpus.words(field, articles).mapped(self.stem_of).counts(n_stems)

    def map(
        self, work: Callable[[Documents, Labelled], Result], labelled: Labelled, n_journals: int
    ) -> Iterator[Result]:
        """In batches that suit so many journals, on several threads."""

        def of_block(rows: slice) -> list[Result]:
            self.check()
            some = labelled[rows]
            documents = Documents(
                self.texts(some.articles), self.cited and self.cited(some.articles)
            )
            return [work(batch, some[rows]) for rows, batch in documents.batches(n_journals)]

        with Threads(self.threads) as threads:
            for results in threads.map(of_block, blocks(len(labelled), _ARTICLES_PER_TASK)):
                yield from results

    def outcomes(self, model: Model, test: Labelled, given: str) -> pl.DataFrame:
        """`given` is one of `INPUTS`."""

        def of_batch(documents: Documents, labelled: Labelled) -> pl.DataFrame:
            return outcomes(model, as_input(documents, given), labelled)

        found = pl.concat(self.map(of_batch, test, len(model.journals.rows)), rechunk=True)
        return found.with_columns(input=pl.lit(given))

    def have(self, given: str, articles: np.ndarray) -> np.ndarray:
        if given == "title":
            return self.corpus.has("title")[articles]
        if given == "references" and (cited := self.cited):
            parts = (cited(articles[block]).lengths > 0 for block in blocks(len(articles)))
            return np.concatenate([np.empty(0, bool), *parts])
        return np.full(len(articles), given == "text")


@dataclass(frozen=True)
class Training:
    epochs: int
    max_articles: int
    candidacy: Candidacy
    log_sampling: np.ndarray
    """For each journal of the corpus; see `Journals`."""


@dataclass(frozen=True)
class Fitted:
    model: Model
    candidates: Candidates
    held_out: HeldOut
    forecast: pl.DataFrame | None
    """The outcomes of the last slice, by a finder that knew nothing of it."""


def fit_finder(
    articles: Articles,
    labelled: Labelled,
    slices: Slices,
    training: Training,
    advance: Advance,
    *,
    forecast: bool = False,
) -> Fitted:
    titles = articles.stems(np.arange(articles.corpus.n_articles), "title")
    # Fillers are held back from the text alone: their journals' sizes and years are known.
    known = np.where(slices.is_filler, 0, slices.number)
    candidates = [
        training.candidacy.among(labelled[known <= number], titles, (known <= number).mean())
        for number in range(slices.last + 1)
    ]
    learners = _Learners(articles, labelled, candidates, training, advance)
    articles = replace(articles, check=learners.check)
    cases: list[Cases] = []
    tested = None
    for number, chosen in enumerate(candidates):
        scorers = learners.learn(slices.number <= number, chosen)
        is_next = slices.number == number + 1
        later = labelled[is_next & ~slices.is_filler]
        if forecast and cases and number + 1 == slices.last:
            tested = _forecast(articles, HeldOut.of(cases).model(scorers), later, training)
        fillers = labelled[is_next & slices.is_filler]
        for some, is_filler in (
            (later.sampled(_MOST_HELD_OUT), False),
            (fillers[fillers.capped(_MOST_FILLERS)], True),
        ):
            work = partial(_cases, scorers, number + 1, is_filler)
            for parts in articles.map(work, some, len(chosen.journals)):
                cases += parts
    del learners
    held_out = HeldOut.of(cases)
    return Fitted(held_out.model(scorers), candidates[-1], held_out, tested)


def _cases(
    scorers: Scorers, number: int, is_filler: bool, documents: Documents, labelled: Labelled
) -> list[Cases]:
    return list(cases_of(scorers, documents, labelled, number, is_filler))


def _forecast(
    articles: Articles, model: Model, latest: Labelled, training: Training
) -> pl.DataFrame:
    """On a sample in which each journal has its true share, as far as its articles allow."""
    weights = np.exp(training.log_sampling[latest.journal])
    is_drawn = np.random.default_rng(0).random(len(latest)) < weights / np.quantile(weights, 0.9)
    test = latest[is_drawn].sampled(_MOST_HELD_OUT)
    return pl.concat(
        articles.outcomes(model, some, given)
        for given in INPUTS
        if len(some := test[articles.have(given, test.articles)])
    )


@dataclass
class _Learners:
    """All that grows from slice to slice."""

    articles: Articles
    labelled: Labelled
    candidates: list[Candidates]
    training: Training
    advance: Advance
    _steps: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        articles, labelled, training = self.articles, self.labelled, self.training
        ever = np.concatenate([each.journals for each in self.candidates])
        rows = np.flatnonzero(np.isin(labelled.journal, ever))
        self._rows = rows[labelled[rows].capped(training.max_articles)]
        sample = labelled[self._rows]
        self._cites = articles.have("references", sample.articles)
        # The last fifth of the progress stands for the work on the held-out articles.
        self._all_steps = 1.25 * training.epochs * (len(sample) + self._cites.sum())
        self._text = Learner(articles.texts, sample, training.epochs, self._advance)
        self._references = None
        if (cited := articles.cited) and self._cites.sum() >= _FEWEST_CITING:
            self._references = Learner(
                lambda some: CitedTerms(cited(some)),
                sample[self._cites],
                training.epochs,
                self._advance,
            )
        vocabulary = articles.corpus.vocabulary
        self._english = english_frequencies(vocabulary.words, vocabulary.stem_of)
        self._stem_sums = np.zeros((2, len(self._english)))
        self._citation_sums = np.zeros((5, len(training.log_sampling)))
        self._is_counted = np.zeros(len(sample), bool)

    def learn(self, so_far: np.ndarray, candidates: Candidates) -> Scorers:
        so_far, sample, rows = so_far[self._rows], self._text.labelled, candidates.journals
        self._count(sample[so_far & ~self._is_counted])
        self._is_counted = so_far

        def lacking(has: np.ndarray) -> np.ndarray:
            counts = (
                np.bincount(sample.journal[each], minlength=len(self.training.log_sampling))[rows]
                for each in (so_far & has, so_far)
            )
            return lacking_shares(*counts)

        without_abstracts = lacking(self.articles.corpus.has("abstract")[sample.articles])
        sampling = self.training.log_sampling[rows]
        signals = candidates.signals | {"without abstracts": without_abstracts}
        references = None
        if self._references:
            traits = citation_traits(self._citation_sums, rows)
            references = self._references.learn(so_far[self._cites], rows, traits)
        text = self._text.learn(so_far, rows, signals)
        return Scorers(
            Journals(rows, without_abstracts, lacking(self._cites), sampling),
            text,
            references,
            named_share(self._citation_sums),
            field_weights(self._stem_sums, self._english)[: text.terms.first_free_id],
            candidates.cut_off,
        )

    def _count(self, new: Labelled) -> None:
        for block in blocks(len(new)):
            some = new[block]
            stems = (self.articles.stems(some.articles, name) for name in ("title", "abstract"))
            self._stem_sums += stem_sums(*stems)
            if self._references and (cited := self.articles.cited):
                n_journals = self._citation_sums.shape[1]
                self._citation_sums += citation_sums(cited(some.articles), some.journal, n_journals)

    def check(self) -> None:
        self._advance(0)

    def _advance(self, steps: int) -> None:
        self._steps += steps
        self.advance(self._steps, self._all_steps)
