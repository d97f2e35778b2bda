"""The corpus's nearest articles to a text.

A scan of each article's weightiest stems gives a shortlist. That is then ordered by the cosine of
all stems and pairs of stems, from the corpus's tokens. All that is large stays mapped on disk.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from embedflow.arrays import blocks, load_arrays, save_arrays
from embedflow.characters import whole_characters
from embedflow.corpus.articles import Selected
from embedflow.corpus.columns import amend
from embedflow.corpus.identifiers import doi_link, dois
from embedflow.corpus.languages import detected, language_name, look_english, without_translations
from embedflow.corpus.manuscripts import AnyManuscripts, Manuscripts, manuscript_table
from embedflow.errors import InputError
from embedflow.finder.article_index import ArticleIndex, index_features
from embedflow.finder.terms import Features
from embedflow.notebook import AnswerStream, Tabular
from embedflow.outputs import FinishedRun
from embedflow.signals import known
from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged
from embedflow.text.stems import stems_of
from embedflow.text.tokenizer import TOKENIZERS, tokenize
from embedflow.text.vocabulary import positions_in

STAGE = "article index"
TOP, MOST = 10, 1_000

SHOWN, SHOWN_COLUMNS = "articles.arrow", ("id", "journal", "year", "doi")
_INDEX, _IDF = "index", "idf.npy"
_SHORTLIST = 300
_TITLE_COUNTS = 2
_PAIR_WEIGHT = 0.8
_MANUSCRIPTS_AT_ONCE = 256
_NONE = "No other article of the corpus has any of its words."


@dataclass(frozen=True)
class NearArticle:
    """`similarity` is a cosine from 0 to 1; `url` is the DOI's link."""

    rank: int
    title: str | None
    journal: str | None
    year: int | None
    similarity: float
    id: str
    doi: str | None
    url: str | None


@dataclass(frozen=True)
class Similar(Tabular):
    """The nearest articles to one text. `reason` says why there are none, or what limits them."""

    id: str | None
    title: str | None
    run: str
    reason: str | None = None
    articles: list[NearArticle] = field(default_factory=list)


def _with_titles(titles: Ragged, abstracts: Ragged) -> Ragged:
    """Each title several times over, and then its abstract."""
    return Ragged.side_by_side([*[titles] * _TITLE_COUNTS, abstracts])


def _stems(corpus: TokenCorpus, articles: np.ndarray) -> Ragged:
    return _with_titles(corpus.stems("title", articles), corpus.stems("abstract", articles))


def write_index(corpus: TokenCorpus, parts: Iterable[slice], folder: Path, scratch: Path) -> None:
    """`parts` are the corpus's blocks."""
    from embedflow.journals.models import count, document_frequencies  # it imports SciPy

    stem_of, n_stems = corpus.vocabulary.stem_of, len(corpus.vocabulary.stem_counts)

    def counted(block: slice) -> Any:
        articles = np.arange(block.start, block.stop)
        words = _with_titles(corpus.words("title", articles), corpus.words("abstract", articles))
        return count(words, stem_of, n_stems)

    frequencies = sum(document_frequencies(counted(block)) for block in blocks(corpus.n_articles))
    idf = np.log((corpus.n_articles + 1) / (frequencies + 0.5), dtype=np.float32)
    np.save(folder / _IDF, idf)
    features = (
        Features(
            own.indptr.astype(np.int64), own.indices, (1 + np.log(own.data)) * idf[own.indices]
        )
        for own in map(counted, parts)
    )
    one_group = np.zeros(corpus.n_articles, np.int8)
    index = index_features(features, np.ones(n_stems, bool), one_group, scratch)
    save_arrays(index, folder / _INDEX)


@dataclass(frozen=True)
class ArticleSearch:
    """Open one with `Run.search()`."""

    run: str
    reading: dict[str, Any]
    """The settings with which files of manuscripts are read, by key."""
    folder: Path
    tokenizer: str
    corpus: TokenCorpus
    selected: Selected

    def similar(
        self, title: str | None = None, abstract: str | None = None, *, top: int = TOP
    ) -> Similar:
        """The nearest articles to a title, an abstract or both."""
        return next(self.similar_all(Manuscripts.from_text(title, abstract), top=top))

    def similar_all(self, manuscripts: AnyManuscripts, *, top: int = TOP) -> AnswerStream[Similar]:
        """An answer for each row of a table, or each record or document of files."""
        _check_top(top)
        parts = manuscript_table(manuscripts, self.reading).iter_slices(_MANUSCRIPTS_AT_ONCE)
        return AnswerStream(answer for part in parts for answer in self._answers(part, top))

    def similar_to(self, article: str, *, top: int = TOP) -> Similar:
        """The nearest others to the corpus's article with this id or DOI."""
        _check_top(top)
        name = whole_characters(article).strip()
        numbered = self.selected.articles().select("id", "doi").with_row_index("number")
        doi = pl.lit(dois(pl.Series([name])).item(), pl.String)
        found = numbered.filter((pl.col("id") == name) | (pl.col("doi") == doi)).collect()
        if found.is_empty():
            raise InputError(f"No article of run {self.run} has the id or DOI {name!r}.")
        number = found.sort(pl.col("id") != name, maintain_order=True)["number"][0]
        own = self._shown.slice(number, 1).to_pylist()[0]
        articles = self._described(*self.nearest_to(number, top))
        return Similar(own["id"], own["title"], self.run, None if articles else _NONE, articles)

    def nearest_to(self, article: int, top: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the nearest others, and their cosines."""
        rows, cosines = self._nearest(_stems(self.corpus, np.array([article])), top + 1)
        return rows[rows != article][:top], cosines[rows != article][:top]

    def _answers(self, manuscripts: pl.DataFrame, top: int) -> Iterator[Similar]:
        titles, abstracts, n = manuscripts["title"], manuscripts["abstract"], len(manuscripts)
        tokens = tokenize(pl.concat([titles, abstracts]), self.tokenizer)
        stem_of = positions_in(self.corpus.vocabulary.stems, stems_of(tokens.words))
        both, rows = tokens.ids.mapped(stem_of), np.arange(n)
        stems = _with_titles(both.take(rows), both.take(rows + n))
        originals = amend(
            abstracts, ~look_english(abstracts), lambda some: without_translations(some, ["en"])
        )
        languages = zip(manuscripts["id"], titles, abstracts, detected(originals), strict=True)
        for row, (name, title, abstract, language) in enumerate(languages):
            articles = self._described(*self._nearest(stems.take(rows[[row]]), top))
            reason = None
            if not articles:
                reason = _NONE if title or abstract else "There is no title or abstract to go by."
            elif language not in (None, "en"):
                reason = (
                    f"The text looks like {language_name(language)}. Articles are matched by their "
                    "words, so those in other languages are missed."
                )
            yield Similar(name, title, self.run, reason, articles)

    def _nearest(self, stems: Ragged, top: int) -> tuple[np.ndarray, np.ndarray]:
        _, keys, weights = self._weighed(stems)
        query = np.zeros(len(self._idf) + 1, np.float32)
        is_stem = keys < len(self._idf)
        query[keys[is_stem]] = weights[is_stem]
        rows = self._index.best(query, max(_SHORTLIST, 3 * top))
        if not len(rows):
            return rows, np.empty(0)
        text, their_keys, theirs = self._weighed(_stems(self.corpus, rows))
        places = np.searchsorted(keys, their_keys).clip(max=len(keys) - 1)
        cosines = np.bincount(text, theirs * weights[places] * (keys[places] == their_keys))
        best = np.argsort(-cosines.round(6), kind="stable")[:top]
        return rows[best], np.minimum(cosines[best], 1)

    def _weighed(self, stems: Ragged) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sublinear TF-IDF of stems and pairs, as text, key and weight, at unit length."""
        size, values = len(self._idf), stems.values.astype(np.int64)
        text = np.repeat(np.arange(len(stems)), stems.lengths)
        is_pair = text[1:] == text[:-1]
        pairs = ((values[:-1] + 1) * size + values[1:])[is_pair]
        span = size * (size + 1)
        cells = np.append(text * span + values, text[1:][is_pair] * span + pairs)
        cells, counts = np.unique(cells, return_counts=True)
        text, keys = np.divmod(cells, span)
        first, last = np.divmod(keys, size)
        # No table of pairs is kept. A pair is about as telling as its commoner stem.
        of_pairs = _PAIR_WEIGHT * np.minimum(self._idf[first - 1], self._idf[last])
        weights = (1 + np.log(counts)) * np.where(first > 0, of_pairs, self._idf[last])
        return text, keys, weights / np.sqrt(np.bincount(text, weights**2))[text]

    def _described(self, rows: np.ndarray, cosines: np.ndarray) -> list[NearArticle]:
        found = (self._shown.slice(row, 1).to_pylist()[0] for row in rows.tolist())
        return [
            NearArticle(rank, similarity=round(cosine, 3), url=doi_link(own["doi"]), **own)
            for rank, (own, cosine) in enumerate(zip(found, cosines.tolist(), strict=True), start=1)
        ]

    @cached_property
    def _index(self) -> ArticleIndex:
        return load_arrays(ArticleIndex, self.folder / _INDEX, writable=True)

    @cached_property
    def _idf(self) -> np.ndarray:
        return np.load(self.folder / _IDF)

    @cached_property
    def _shown(self) -> pa.Table:
        return pa.ipc.open_file(pa.memory_map(str(self.folder / SHOWN))).read_all()


def _check_top(top: int) -> None:
    if not 1 <= top <= MOST:
        raise InputError(f"Ask for 1 to {MOST:,} articles, not {top}.")


def search_of(run: FinishedRun) -> ArticleSearch:
    if run.has("finder") and not run.has(STAGE):
        raise InputError(
            f"Run {run.id} was made before articles could be searched. Repeat its `embedflow run`."
        )
    stored = run.artifact(STAGE)
    tokenizer = known("tokenizer", stored.facts["tokenizer"], TOKENIZERS)
    corpus, selected = TokenCorpus.of(run), Selected.of(run)
    return run.kept_for(
        ArticleSearch(run.id, run.reading, stored.folder, tokenizer, corpus, selected)
    )
