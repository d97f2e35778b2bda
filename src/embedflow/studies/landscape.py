"""The map at work: its named regions, and its journals linked to their competitors."""

import numpy as np
import polars as pl
from sklearn.cluster import KMeans

from embedflow.corpus.articles import Selected
from embedflow.engine.stage import Job
from embedflow.journals import vosviewer
from embedflow.journals.places import JournalPlaces
from embedflow.spreadsheet import write_csv
from embedflow.studies.overlap import links_among
from embedflow.studies.words import sample
from embedflow.tables import read_parquet
from embedflow.text.corpus import TokenCorpus
from embedflow.topics.names import distinct_names, naming_texts, telling_phrases

_MOST_ARTICLES = 100_000


def auto_regions(n_journals: int) -> int:
    """As many as a map has room to name."""
    return min(24, round(np.sqrt(2 * n_journals)))


def find_regions(positions: np.ndarray, n_regions: int, seed: int) -> np.ndarray:
    """Each journal's region, numbered from the largest. Found on the map, so each is whole."""
    n_regions = min(n_regions, len(np.unique(positions, axis=0)))
    found = KMeans(n_regions, n_init=10, random_state=seed).fit_predict(positions)
    return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]


def build(job: Job) -> None:
    journals = JournalPlaces.of(job).table()
    settings = job.settings.studies
    wanted = auto_regions(len(journals)) if settings.regions == "auto" else settings.regions
    regions = find_regions(journals.select("x", "y").to_numpy(), wanted, settings.seed)
    if settings.regions == "auto":
        job.facts["chosen"] = {"studies.regions": int(regions.max()) + 1}
    names = pl.Series(_names(job, dict(zip(journals["journal"], regions.tolist(), strict=True))))
    journals = journals.with_columns(region=regions + 1, region_name=names[regions])

    table = journals.select("journal", "articles", "x", "y", "region", "region_name")
    table.write_parquet(job.out / "regions.parquet")
    write_csv(table, job.out / "regions.csv")
    competitors = read_parquet(job.artifact("overlap").folder / "competitors.parquet")
    links = links_among(journals["journal"], competitors).rename({"share": "strength"})
    vosviewer.write_map(journals, job.out / vosviewer.MAP_FILE)
    vosviewer.write_network(links, job.out / vosviewer.NETWORK_FILE)


def _names(job: Job, region_of: dict[str, int]) -> list[str]:
    corpus, selected = TokenCorpus.of(job), Selected.of(job)
    articles = sample(job, np.arange(corpus.n_articles), _MOST_ARTICLES)
    regions = selected.journals()["journal"].replace_strict(region_of, default=-1)
    groups = regions.gather(selected.rows(["journal"], articles)["journal"]).fill_null(-1)
    texts, words = naming_texts(corpus, articles), corpus.vocabulary
    n_regions = max(region_of.values()) + 1
    return distinct_names(
        telling_phrases(texts, groups.to_numpy(), n_regions, words.words, words.stem_of)
    )
