"""Articles that were scored before the finder learned from them, and what is fitted on those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import polars as pl

from embedflow.citations.cited import Cited
from embedflow.finder.citing import CITATION_WEIGHT, GUESS_WEIGHTS, Citing, ages, citing_shortlist
from embedflow.finder.model import Documents, Journals, Model, fit_of
from embedflow.finder.network import Network
from embedflow.finder.refusal import LANGUAGE, SUBJECT, familiarity, fit_floors
from embedflow.finder.reranker import (
    LONGEST_SHORT_TEXT,
    SHORTLIST,
    SIZE_WEIGHT,
    Reranker,
    Shortlist,
    chance_of_another,
    first_guess,
    fit_correction,
    fit_outsiders,
    outsider_signals,
    shortlist_of,
)
from embedflow.finder.slices import OUTSIDE, Labelled, numbers_among
from embedflow.finder.softmax import Scorer

WHOLE, OPENING, TITLE, CITING = range(4)
"""How much of an article was read. Users may ask with any of these."""

_OPENING_WORDS = 30
_DRAFT_EVERY, _DRAFT_SHARE, _ADDED_YEARS = 5, 0.4, 3
_FEWEST_CITING_CASES = 50
_CITING_DECAY = 40.0
"""References bring many more signals. A small corpus would learn their noise."""
_FEWEST_COMPARED = 20
_COMPETITORS = 50


@dataclass(frozen=True)
class Scorers:
    """What has been learned from the articles up to some slice."""

    journals: Journals
    text: Scorer
    references: Scorer | None
    named_share: np.ndarray
    field_weights: np.ndarray
    cut_off: np.ndarray


@dataclass(frozen=True)
class Cases:
    """A row for each reading of an article. Journals are rows of the corpus's table."""

    shortlist: Shortlist
    journal: np.ndarray
    """OUTSIDE if it was no candidate at the time."""
    guess: np.ndarray
    """The first one for that journal."""
    reading: np.ndarray
    lengths: np.ndarray
    slice_number: np.ndarray
    is_filler: np.ndarray
    subject: np.ndarray
    language: np.ndarray

    def __len__(self) -> int:
        return len(self.journal)

    def __getitem__(self, rows: Any) -> "Cases":
        return Cases(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def stack(cls, parts: Sequence["Cases"]) -> "Cases":
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(Shortlist.stack(next(columns)), *map(np.concatenate, columns))

    @property
    def insiders(self) -> "Cases":
        return self[self.journal != OUTSIDE]

    def outsiders_model(self, options: np.ndarray) -> Network | None:
        signals, is_latest = (
            outsider_signals(self.shortlist, options),
            self.slice_number == self.slice_number.max(initial=0),
        )
        return fit_outsiders(signals, self.journal == OUTSIDE, is_latest)

    @property
    def right(self) -> np.ndarray:
        """The option that each one's own journal is."""
        is_own = self.shortlist.journals == self.journal[:, None]
        return np.where(is_own.any(axis=1), is_own.argmax(axis=1), is_own.shape[1])


def cases_of(
    scorers: Scorers, documents: Documents, labelled: Labelled, slice_number: int, is_filler: bool
) -> Iterator[Cases]:
    """A filler gives only the cases that `scope` compares with."""
    journal = numbers_among(scorers.journals.rows, labelled.journal)
    row, texts, cited = np.arange(len(labelled)), documents.texts, documents.cited
    has_abstract = texts.abstracts.lengths > 0
    readings = {
        WHOLE: (None, has_abstract),
        TITLE: (0, texts.titles.lengths > 0),
        OPENING: (_OPENING_WORDS, has_abstract & (row % 3 == 0) & (not is_filler)),
    }
    for reading, (n_words, is_read) in readings.items():
        if not len(rows := np.flatnonzero(is_read)):
            continue
        some = texts.take(rows).cut(n_words)
        scores = scorers.text.score(some)
        guess = first_guess(scorers.text, scores, SIZE_WEIGHT)
        signs = familiarity(some, scorers.field_weights, scores).values()
        lists = [(reading, shortlist_of(scorers.text, scores, guess, SHORTLIST), guess, True)]
        if scorers.references and cited and reading != OPENING and not is_filler:
            text, journals = (scorers.text, scores, guess), scorers.journals.rows
            is_wanted = (reading == WHOLE) | (rows % 4 == 0)
            # Where some journals withhold abstracts, these would teach that a title points to them.
            if not scorers.journals.without_abstracts.any():
                is_wanted |= ~has_abstract[rows]
            published = cited.take(rows)
            draft = _as_drafted(published, labelled.journal[rows])
            for own, is_used in ((published, True), (draft, rows % _DRAFT_EVERY == 0)):
                both = citing_shortlist(
                    text, scorers.references, own, journals, GUESS_WEIGHTS, SHORTLIST
                )
                lists.append((CITING, *both, (own.lengths > 0) & is_wanted & is_used))
        for kind, shortlist, first, is_kept in lists:
            named = scorers.journals.rows[shortlist.journals].astype(np.int32)
            yield Cases(
                Shortlist(named, shortlist.guess, shortlist.signals, shortlist.of_text),
                np.where(journal[rows] == OUTSIDE, OUTSIDE, labelled.journal[rows]),
                first[np.arange(len(rows)), journal[rows]],
                np.full(len(rows), kind),
                scores.lengths,
                np.full(len(rows), slice_number),
                np.full(len(rows), is_filler),
                *signs,
            )[np.broadcast_to(is_kept, len(rows))]


def _as_drafted(cited: Cited, journal: np.ndarray) -> Cited:
    """A draft cites less, and authors add a journal's recent articles once they have chosen it."""
    is_added = (cited.journal == journal[cited.citing]) & (ages(cited) <= _ADDED_YEARS)
    return cited.where(~is_added & (np.random.default_rng(0).random(len(is_added)) < _DRAFT_SHARE))


@dataclass(frozen=True)
class HeldOut:
    of_text: Cases
    citing: Cases | None

    @classmethod
    def of(cls, parts: Sequence[Cases]) -> "HeldOut":
        of_text, citing = (
            [part for part in parts if len(part) and (part.reading[0] == CITING) == cites]
            for cites in (False, True)
        )
        return cls(Cases.stack(of_text), Cases.stack(citing) if citing else None)

    def model(self, scorers: Scorers) -> Model:
        every = self.of_text
        cases = every[~every.is_filler]
        # Only its fillers can speak for a subject that has no later articles.
        typical = every[~every.is_filler | np.isin(every.journal, scorers.cut_off)]
        signs = {SUBJECT: typical.subject, LANGUAGE: typical.language}
        own = cases.insiders
        for_short, for_long = (
            fit_correction(some.shortlist, some.right) if len(some) or is_short else None
            for is_short in (True, False)
            for some in [own[(own.reading != WHOLE) == is_short]]
        )
        assert for_short
        constants = map(np.array, (np.float32(SIZE_WEIGHT), LONGEST_SHORT_TEXT, SHORTLIST))
        reranker = Reranker(for_long or for_short, for_short, *constants)
        options = reranker.log_chances(cases.shortlist, cases.lengths)
        return Model(
            journals=scorers.journals,
            scorer=scorers.text,
            reranker=reranker,
            outsiders=cases.outsiders_model(options),
            citation_weight=np.array(CITATION_WEIGHT, np.float32),
            citing=self._citing(scorers),
            field_weights=scorers.field_weights,
            floors=fit_floors(signs, typical.lengths),
        )

    def _citing(self, scorers: Scorers) -> Citing | None:
        scorer, cases = scorers.references, self.citing
        if not (scorer and cases) or len(own := cases.insiders) < _FEWEST_CITING_CASES:
            return None
        reranker = fit_correction(own.shortlist, own.right, _CITING_DECAY)
        options = cases.shortlist.corrected(reranker(cases.shortlist.all_signals))
        return Citing(
            scorer, GUESS_WEIGHTS, reranker, cases.outsiders_model(options), scorers.named_share
        )

    def fits_and_competitors(self, model: Model) -> tuple[pl.DataFrame, pl.DataFrame]:
        """How well each candidate's own articles fit it, and where else they would go."""
        journals, cases = model.journals, self.of_text
        cases = cases[(cases.reading != OPENING) & np.isin(cases.journal, journals.rows)]
        shortlist, right = cases.shortlist, (np.arange(len(cases)), cases.right)
        options = model.reranker.log_chances(shortlist, cases.lengths)
        another = chance_of_another(model.outsiders, outsider_signals(shortlist, options))
        own = options[right] + cases.guess - shortlist.guess[right]
        journal, rivals = (
            numbers_among(journals.rows, j) for j in (cases.journal, shortlist.journals)
        )
        sampled = np.where(rivals >= 0, journals.log_sampling[rivals], 0)
        chances = np.exp(options + np.insert(sampled, sampled.shape[1], 0, axis=1))
        total = chances.sum(axis=1, keepdims=True)
        fit = fit_of(own + journals.log_sampling[journal] - np.log(total[:, 0]), another)
        title_only = cases.reading == TITLE
        fits = pl.DataFrame({"journal": journal, "fit": fit, "title_only": title_only})

        is_fullest = title_only != np.isin(journal, journal[~title_only])
        shares = (chances / total)[is_fullest, :-1]
        competitors = _competitors(journal[is_fullest], rivals[is_fullest], shares)
        return _with_peers(fits, model.scorer.log_sizes), competitors


def _competitors(journal: np.ndarray, rivals: np.ndarray, chances: np.ndarray) -> pl.DataFrame:
    pairs = {
        "journal": journal.repeat(rivals.shape[1]),
        "competitor": rivals.ravel(),
        # Whole numbers have the same sum in any order.
        "millionths": (1e6 * chances.ravel()).astype(np.int64),
    }
    articles = pl.Series(np.bincount(journal)).gather
    summed = (
        pl.DataFrame(pairs)
        .filter(pl.col("journal") != pl.col("competitor"), pl.col("competitor") != OUTSIDE)
        .group_by("journal", "competitor")
        .sum()
    )
    share = pl.col("millionths") / 1e6 / articles(summed["journal"])
    return (
        summed.select("journal", "competitor", share=share)
        .sort("journal", "share", "competitor", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("journal") < _COMPETITORS)
        .rechunk()
    )


def _with_peers(fits: pl.DataFrame, log_sizes: np.ndarray) -> pl.DataFrame:
    """A journal with too few held-out articles borrows those of the journals nearest in size."""
    place = np.argsort(np.argsort(log_sizes, kind="stable"))
    tables = [fits.with_columns(borrowed=False)]
    for (title_only,), some in fits.group_by("title_only"):
        journal = some["journal"].to_numpy()
        order = np.argsort(place[journal], kind="stable")
        width, counts = min(_FEWEST_COMPARED, len(some)), np.bincount(journal, minlength=len(place))
        needy = np.flatnonzero(counts < width)
        first = np.searchsorted(place[journal][order], place[needy]) - (width - counts[needy]) // 2
        rows = order[first.clip(0, len(some) - width)[:, None] + np.arange(width)]
        peers = some[rows.ravel()].with_columns(needy=needy.repeat(width).astype(np.int32))
        peers = peers.filter(pl.col("journal") != pl.col("needy"))
        tables.append(
            peers.select(journal="needy", fit="fit", title_only=title_only, borrowed=True)
        )
    return pl.concat(tables).sort("journal", "title_only", "fit", "borrowed").rechunk()
