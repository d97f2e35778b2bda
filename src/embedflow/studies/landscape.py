"""The map at work: its named regions, each journal's competitors, and the gaps between journals."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize

from embedflow.arrays import blocks
from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.journals import vosviewer
from embedflow.journals.models import count, summing_to_one
from embedflow.journals.ranking import unit_rows
from embedflow.spreadsheet import write_csv
from embedflow.stages.rank import pooled_models
from embedflow.studies.words import are_readable, commonest_words, sample
from embedflow.tables import read_parquet
from embedflow.text.corpus import TokenCorpus
from embedflow.text.stems import BREAK
from embedflow.wordvectors.similarity import nearest_others

_WORDS_IN_A_NAME = 3

_FEWEST_ARTICLES = 10
_MOST_CLUSTERS = 400
_LEAST_GAIN = 0.05  # any small cluster fits itself a little better than a journal does

_MOST_ARTICLES = 100_000
_GAP_SCHEMA = pl.Schema(
    {
        "topic": pl.String(),
        "articles": pl.Int64(),
        "own_fit": pl.Float64(),
        "journal_fit": pl.Float64(),
        "nearest_journal": pl.String(),
        "journals": pl.Int64(),
        "typical_article": pl.Int64(),
        "typical_doi": pl.String(),
        "typical_ids": pl.List(pl.String),
    }
)


def auto_regions(n_journals: int) -> int:
    """As many as a map has room to name."""
    return min(24, round(np.sqrt(2 * n_journals)))


def find_regions(positions: np.ndarray, n_regions: int, seed: int) -> np.ndarray:
    """Each journal's region, numbered from the largest. Found on the map, so each is whole."""
    n_regions = min(n_regions, len(np.unique(positions, axis=0)))
    found = KMeans(n_regions, n_init=10, random_state=seed).fit_predict(positions)
    return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]


def name_groups(uses: csr_array, groups: np.ndarray, n_groups: int, words: pl.Series) -> list[str]:
    """For each group, the words that are both common in it and rarer elsewhere.

    `uses` has a row for each text, with a one for each word in it; group -1 is only background.
    A word that a share p of the group's texts use, and a share q of all, scores p log(p / q).
    """
    overall = uses.sum(axis=0) / uses.shape[0]
    readable = are_readable(words)
    names = []
    for group in range(n_groups):
        members = uses[groups == group]
        share = members.sum(axis=0) / max(members.shape[0], 1)
        used = np.flatnonzero((share > 0) & readable)
        scores = share[used] * np.log(share[used] / overall[used])
        best = used[np.lexsort((-share[used], -scores))[:_WORDS_IN_A_NAME]]
        names.append(", ".join(words[best]) or "unnamed")
    return names


@dataclass(frozen=True)
class Gap:
    members: np.ndarray
    """Rows of the articles, the most typical first."""
    own_fit: float
    """Their mean cosine to the centroid of the other members."""
    journal_fit: float
    """Their mean cosine to whichever journal is nearest to each."""
    nearest_journal: int


def find_gaps(articles: np.ndarray, journals: np.ndarray, seed: int) -> list[Gap]:
    """The widest gap first. Articles and journal centroids are rows in the full space.

    Both are measured from the mean article, for otherwise every cosine is close to 1.
    """
    centre = articles.mean(axis=0)
    articles, journals = normalize(articles - centre), normalize(journals - centre)
    best = journals[pairwise_distances_argmin(articles, journals)]
    journal_fit = np.einsum("ij,ij->i", articles, best)
    n_clusters = min(_MOST_CLUSTERS, round(np.sqrt(len(articles))))
    clusters = MiniBatchKMeans(n_clusters, batch_size=4096, random_state=seed).fit_predict(articles)
    gaps = []
    for cluster in np.flatnonzero(np.bincount(clusters) >= _FEWEST_ARTICLES):
        members = np.flatnonzero(clusters == cluster)
        total = articles[members].sum(axis=0)
        own_fit = np.einsum("ij,ij->i", articles[members], normalize(total - articles[members]))
        gaps.append(
            Gap(
                members=members[np.argsort(-own_fit, kind="stable")],
                own_fit=float(own_fit.mean()),
                journal_fit=float(journal_fit[members].mean()),
                nearest_journal=int(np.argmax(journals @ total)),
            )
        )
    usual = float(np.median(journal_fit))
    wide = [gap for gap in gaps if gap.journal_fit < min(usual, gap.own_fit - _LEAST_GAIN)]
    return sorted(wide, key=lambda gap: gap.journal_fit - gap.own_fit)


@dataclass(frozen=True)
class _Sample:
    """Articles of any journal, on the map or not."""

    articles: pl.DataFrame
    """article, id, doi, journal (its name) and place (its journal's row of the map, or null)."""
    embeddings: np.ndarray
    stop_shares: np.ndarray
    """The share of English function words in each article's text."""
    uses: csr_array
    words: pl.Series

    def is_english(self, gap: Gap) -> bool:
        """Abstracts in another language cluster by that language, which is no theme."""
        return bool(self.stop_shares[gap.members].mean() >= 0.6 * self.stop_shares.mean())

    def names(self, groups: np.ndarray, n_groups: int) -> list[str]:
        return name_groups(self.uses, groups, n_groups, self.words)


def build(job: Job) -> None:
    journals = read_parquet(job.artifact("map").folder / "journal_map.parquet")
    centroids = np.load(job.artifact("rank embeddings").folder / "centroids.npy")
    centroids = centroids[journals["candidate"].to_numpy()]
    sampled = _sampled(job, journals)
    job.advance(1, 2)
    journals = _with_regions(job, journals, sampled)
    links = _competitors(job, centroids)
    gaps = find_gaps(sampled.embeddings, centroids, job.settings.studies.seed)
    gaps = list(filter(sampled.is_english, gaps))
    job.facts.update(sampled=len(sampled.articles), gaps=len(gaps))

    names = journals["journal"]
    tables = {
        "regions": journals.select("journal", "articles", "x", "y", "region", "region_name"),
        "competitors": links.select(
            journal=names.gather(links["first"]),
            place="place",
            competitor=names.gather(links["second"]),
            publisher=journals["publisher"].gather(links["second"]),
            cosine="cosine",
        ),
        "gaps": _gap_table(gaps, sampled, names),
    }
    for name, table in tables.items():
        table.write_parquet(job.out / f"{name}.parquet")
        write_csv(table.drop("typical_article", strict=False), job.out / f"{name}.csv")
    vosviewer.write_map(journals, job.out / vosviewer.MAP_FILE)
    vosviewer.write_network(links, job.out / vosviewer.NETWORK_FILE)


def _sampled(job: Job, journals: pl.DataFrame) -> _Sample:
    corpus, field = TokenCorpus.of(job), job.artifact("rank embeddings").facts["centroid_field"]
    articles = sample(job, np.flatnonzero(corpus.has(field)), _MOST_ARTICLES)
    vocabulary, basis = corpus.vocabulary, pooled_models(job, {}).open_basis()
    is_stop = (vocabulary.stem_of < 0) & (vocabulary.words != BREAK).to_numpy()
    parts, stop_shares = [], []
    for block in blocks(len(articles)):
        words = corpus.words(field, articles[block])
        counts = count(words, basis.column_of_word, basis.n_columns)
        stop_shares.append(words.where(is_stop[words.values]).lengths / words.lengths.clip(1))
        parts.append(unit_rows(basis.features(summing_to_one(counts))))
    embeddings: np.ndarray = np.concatenate(parts)
    known = embeddings.any(axis=1)
    articles = articles[known]

    # Titles make the better names: they say what an article is about and little else.
    naming = "title" if corpus.has("title")[articles].mean() > 0.5 else field
    n_stems = len(vocabulary.stem_counts)
    return _Sample(
        _described(job, articles, journals),
        embeddings[known],
        np.concatenate(stop_shares)[known],
        count(corpus.words(naming, articles), vocabulary.stem_of, n_stems).sign(),
        commonest_words(vocabulary.words, vocabulary.word_counts, vocabulary.stem_of, n_stems),
    )


def _described(job: Job, articles: np.ndarray, journals: pl.DataFrame) -> pl.DataFrame:
    selected = Selected.of(job)
    names = selected.journals()["journal"]
    places = journals.select("journal").with_row_index("place")
    return (
        selected.rows(["id", "doi", "journal"], articles)
        .with_columns(article=articles, journal=pl.lit(names).gather("journal"))
        .join(places, on="journal", how="left", maintain_order="left")
    )


def _with_regions(job: Job, journals: pl.DataFrame, sampled: _Sample) -> pl.DataFrame:
    settings = job.settings.studies
    wanted = auto_regions(len(journals)) if settings.regions == "auto" else settings.regions
    regions = find_regions(journals.select("x", "y").to_numpy(), wanted, settings.seed)
    if settings.regions == "auto":
        job.facts["chosen"] = {"studies.regions": int(regions.max()) + 1}
    of_article = pl.Series(regions).gather(sampled.articles["place"]).fill_null(-1).to_numpy()
    names = pl.Series(sampled.names(of_article, regions.max() + 1))
    return journals.with_columns(region=regions + 1, region_name=names[regions])


def _competitors(job: Job, centroids: np.ndarray) -> pl.DataFrame:
    k = min(job.settings.studies.competitors, len(centroids) - 1)
    # From the mean journal, for otherwise every cosine is close to 1.
    rows, cosines = nearest_others(centroids - centroids.mean(axis=0), k)
    first, place = np.divmod(np.arange(rows.size), k)
    return pl.DataFrame(
        {"first": first, "place": place + 1, "second": rows.ravel(), "cosine": cosines.ravel()}
    )


def _gap_table(gaps: list[Gap], sampled: _Sample, journals: pl.Series) -> pl.DataFrame:
    groups = np.full(len(sampled.articles), -1)
    for number, gap in enumerate(gaps):
        groups[gap.members] = number
    rows = []
    for gap, name in zip(gaps, sampled.names(groups, len(gaps)), strict=True):
        members = sampled.articles[gap.members]
        rows.append(
            {
                "topic": name,
                "articles": len(members),
                "own_fit": gap.own_fit,
                "journal_fit": gap.journal_fit,
                "nearest_journal": journals[gap.nearest_journal],
                "journals": members["journal"].drop_nulls().n_unique(),
                "typical_article": members["article"][0],
                "typical_doi": members["doi"][0],
                "typical_ids": members["id"][:10].to_list(),
            }
        )
    return pl.DataFrame(rows, _GAP_SCHEMA)
