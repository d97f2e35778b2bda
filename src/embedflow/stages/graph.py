"""The graph: every stage, with what it needs and the settings that it reads.

corpus      ingest → tokenize, select → vocabulary → vectors
references  ingest → parse references; with select → references
journals    select → split → rank tfidf-V-B, rank embeddings → metrics, map
keywords    vectors → rare words → kdr for each source → kdr → keyword attention
finder      split, references → finder trial → rank finder; references → finder → forecast
articles    vocabulary → article index
facts       select → journal facts, journal sizes
studies     what `--only` can add
landscape   vocabulary → topics → trends; topics, finder → overlap; map, overlap → landscape
report      all → report → figures
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from embedflow.corpus.discovery import JOURNAL_FACTS, JOURNAL_SIZES, PUBMED_FILE
from embedflow.engine.request import Request
from embedflow.engine.stage import ALWAYS, Rows, Stage
from embedflow.fields import KEYWORD_COLUMNS
from embedflow.optional import lacking
from embedflow.settings.model import Settings
from embedflow.store.runs import RunRecord
from embedflow.store.workspace import DEFAULT_WORKSPACE

DEFAULT_STUDIES = ("journals", "keywords", "finder")

_TOKENS = ("tokenize", "vocabulary")
_RANKING = (*_TOKENS, "split")
_WORDS = (*_TOKENS, "vectors")
_LISTS = ("tokenize", "select", "vocabulary")
_TRAINING = ("dimensions", "window", "min_count", "epochs", "learning_rate", "seed")
_MEASURE = ("kdr.distance", "kdr.cost", "kdr.side", "kdr.against")
_FITTING = ("finder.epochs", "finder.max_articles")


def graph(settings: Settings) -> list[Stage]:
    vectors = _vectors(settings)
    stages = [
        *_corpus(settings),
        *vectors,
        *_journals(settings),
        *_keywords(settings, {stage.name for stage in vectors}),
        *_finder(),
        *_journal_facts(settings),
        *_further_studies(settings),
        *_landscape(settings),
    ]
    stages.append(_metrics(stages))
    return [*stages, *_report(stages)]


def new_request(
    inputs: Sequence[str | Path],
    settings: Settings | None = None,
    only: Sequence[str] = DEFAULT_STUDIES,
    workspace: Path = DEFAULT_WORKSPACE,
    out: Path | None = None,
    name: str | None = None,
    **others: Any,
) -> Request:
    return Request(graph, inputs, settings or Settings(), only, workspace, out, name, **others)


def study_names(only: str | Sequence[str] | None) -> tuple[str, ...]:
    """The studies of `--only`, given as a list or separated by commas."""
    names = only.replace(",", " ").lower().split() if isinstance(only, str) else only
    return tuple(names or DEFAULT_STUDIES)


def titles(stages: Iterable[Stage]) -> dict[str, str]:
    ordered = sorted(stages, key=lambda stage: stage.study != ALWAYS)
    return {stage.name: stage.title for stage in ordered if stage.title}


def _corpus(settings: Settings) -> list[Stage]:
    rules = "leave_out_types", "languages", "keep_retracted"
    lists = {"corpus.exclude": settings.corpus.exclude, "corpus.journals": settings.corpus.journals}
    return [
        Stage(
            "ingest",
            "embedflow.stages.ingest:build",
            settings=("corpus.columns", "corpus.encoding", "corpus.skip_unreadable"),
            each="file",
            telling_names=PUBMED_FILE,
        ),
        Stage(
            "select",
            "embedflow.stages.select:build",
            needs=("ingest",),
            settings=("corpus.columns", *(f"corpus.{key}" for key in rules)),
            study=ALWAYS,
            on_worker=True,
            files={label: path for label, path in lists.items() if path},
            results=("journals.csv", "removed.csv"),
            tables={"skipped.csv": _skipped_rows},
        ),
        Stage("tokenize", "embedflow.stages.tokenize:build", needs=("ingest",), each="shard"),
        Stage(
            "vocabulary",
            "embedflow.stages.tokenize:build_vocabulary",
            needs=("ingest", "tokenize", "select"),
            study=ALWAYS,
        ),
        Stage(
            "parse references",
            "embedflow.stages.references:build_shard",
            needs=("ingest",),
            each="shard",
        ),
        Stage(
            "references",
            "embedflow.stages.references:build",
            needs=("select", "parse references"),
            on_worker=True,
        ),
    ]


def _skipped_rows(run: RunRecord) -> Iterator[list[str]]:
    names = run.file_names
    with (run.artifact("select").folder / "skipped.csv").open(
        encoding="utf-8-sig", newline=""
    ) as file:
        rows = csv.reader(file)
        yield next(rows)
        yield from ([names[int(number)], *rest] for number, *rest in rows)


def _vectors(settings: Settings) -> list[Stage]:
    """`vectors`, and `keyword vectors` if the keyword study has its own."""
    chosen = settings.vectors
    *conversions, vectors = _source("vectors", "", chosen.file, chosen.run, chosen.engine)
    stages = [*conversions, replace(vectors, results=("vectors.bin",), answers=True)]

    file, run = chosen.file_for_keywords, chosen.run_for_keywords
    trains_fasttext = chosen.engine == "fasttext" and not (chosen.file or chosen.run)
    if file or run or (chosen.for_keywords == "fasttext" and not trains_fasttext):
        # Pinning a run pins the vectors of both its studies.
        stages += _source("keyword vectors", "_for_keywords", file, run or chosen.run, "fasttext")
    return stages


def _source(name: str, suffix: str, file: Path | None, run: str | None, engine: str) -> list[Stage]:
    module = "embedflow.stages.pretrained_vectors"
    adoption = Stage(name, f"{module}:build", needs=("vocabulary",), reported=True)
    if file:
        pretrained = f"pretrained {name}"
        arguments = {"pretrained": pretrained, "setting": f"vectors.file{suffix}"}
        return [
            Stage(pretrained, f"{module}:build_table", files={"vectors": file}),
            replace(adoption, needs=("vocabulary", pretrained), arguments=arguments),
        ]
    if run:
        pinned = {"pretrained": None, "setting": f"vectors.run{suffix}"}
        borrows = {"pinned vectors": (run, name, "vectors")}
        return [replace(adoption, borrows=borrows, arguments=pinned)]
    own = ("partitions",) if engine == "numba" else ("architecture", "negative")
    chosen_by = f"vectors.{suffix.lstrip('_') or 'engine'}={engine}"
    return [
        Stage(
            name,
            f"embedflow.stages.{'skipgram' if engine == 'numba' else 'gensim'}_vectors:build",
            needs=_TOKENS,
            settings=tuple(f"vectors.{key}" for key in _TRAINING + own),
            arguments={"engine": engine},
            unavailable=None if engine == "numba" else lacking("gensim", chosen_by),
            reported=True,
        )
    ]


def _journals(settings: Settings) -> list[Stage]:
    return [
        Stage(
            "split",
            "embedflow.stages.split:build",
            needs=("select",),
            settings=("split",),
            on_worker=True,
            results=("split.parquet",),
            reported=True,
            answers=True,
        ),
        *(
            Stage(
                f"rank {name}",
                "embedflow.stages.rank:build_tfidf",
                needs=_RANKING,
                study="journals",
                arguments={"model": name, "tokens": tokens, "buckets": buckets},
            )
            for name, (tokens, buckets) in settings.tfidf.points().items()
        ),
        Stage(
            "rank embeddings",
            "embedflow.stages.rank:build_embeddings",
            needs=(*_RANKING, "vectors"),
            study="journals",
            swept_by=("", "corpus", "vectors"),
        ),
        *(
            Stage(
                f"rank own-{path.stem}",
                "embedflow.stages.rank_own:build",
                needs=("select", *_RANKING),
                study="journals",
                files={"vectors": path},
                arguments={"model": f"own-{path.stem}"},
                on_worker=True,
                reported=True,
            )
            for path in settings.journals.vectors
        ),
        Stage(
            "map",
            "embedflow.stages.map:build",
            needs=("select", *_RANKING, "vectors", "rank embeddings"),
            settings=("map",),
            study="journals",
            results=("journal_map.csv",),
            title="the map",
            answers=True,
        ),
    ]


def _metrics(stages: list[Stage]) -> Stage:
    return Stage(
        "metrics",
        "embedflow.stages.metrics:build",
        # Wanted, so that a run without a split drops this stage instead of gaining one.
        wants=(*(stage.name for stage in stages if stage.name.startswith("rank ")), "split"),
        study=ALWAYS,
        on_worker=True,
        results=("ranks.parquet",),
        tables={"metrics.csv": _metric_rows},
        title="the journal study",
        answers=True,
        scored=True,
    )


def _metric_rows(run: RunRecord) -> Rows:
    return [*map(list, run.metrics[:1]), *(row.values() for row in run.metrics)]


def _keywords(settings: Settings, vector_stages: set[str]) -> list[Stage]:
    vectors = "keyword vectors" if "keyword vectors" in vector_stages else "vectors"
    words = (*_LISTS, "rare words")
    own_vectors = (f"vectors.{key}for_keywords" for key in ("", "file_", "run_"))
    is_exact = settings.kdr.distance == "wmd"
    return [
        Stage(
            "rare words",
            "embedflow.stages.rare_words:build",
            needs=(*_LISTS, vectors, *vector_stages & {f"pretrained {vectors}"}),
            settings=("kdr.compose_rare_words", "kdr.against"),
            reported=True,
        ),
        *(
            Stage(
                f"kdr {source}",
                "embedflow.stages.kdr:build_source",
                needs=words,
                settings=_MEASURE,
                arguments={"source": source},
                unavailable=lacking("pyemd", "kdr.distance=wmd") if is_exact else None,
            )
            for source in KEYWORD_COLUMNS
        ),
        Stage(
            "kdr",
            "embedflow.stages.kdr:build",
            needs=("select", *(f"kdr {source}" for source in KEYWORD_COLUMNS)),
            settings=(*_MEASURE, "kdr.compose_rare_words", "kdr.min_coverage"),
            study="keywords",
            results=("kdr.parquet",),
            on_worker=True,
            title="the keyword study",
            answers=True,
            scored=True,
            swept_by=("corpus", "kdr", *own_vectors),
        ),
        Stage(
            "keyword vocabulary",
            "embedflow.stages.keyword_vocabulary:build",
            needs=("ingest", *words),
            study="keywords",
        ),
        Stage(
            "keyword threshold",
            "embedflow.stages.keyword_threshold:build",
            needs=(*words, "keyword vocabulary"),
            settings=("kdr.against", "kdr.off_topic_rate"),
            on_worker=True,
            reported=True,
        ),
        Stage(
            "keyword attention",
            "embedflow.stages.keyword_attention:build",
            needs=("ingest", *words, "kdr", "keyword vocabulary", "keyword threshold"),
            settings=("kdr.against", "kdr.audited_lists"),
            study="keywords",
            on_worker=True,
            reported=True,
        ),
    ]


def _finder() -> list[Stage]:
    reading = ("select", *_TOKENS, "references")
    chosen = (f"split.{key}" for key in ("min_articles", "first_year", "last_year"))
    return [
        Stage(
            "finder",
            "embedflow.stages.finder:build",
            needs=("ingest", *reading, "journal sizes"),
            settings=(*_FITTING, *chosen, "finder.suggest_ended"),
            study="finder",
            on_worker=True,
            duration=25,
            title="the journal finder",
            answers=True,
        ),
        Stage(
            "forecast",
            "embedflow.stages.finder:build_forecast",
            needs=("finder",),
            settings=("finder.size_prior",),
            study="finder",
            results=("forecast.csv",),
            reported=True,
            answers=True,
        ),
        Stage(
            "article index",
            "embedflow.stages.article_index:build",
            needs=("ingest", "select", *_TOKENS),
            study="finder",
            adds_only=True,
            on_worker=True,
            answers=True,
        ),
        Stage(
            "finder trial",
            "embedflow.stages.finder_trial:build",
            needs=(*reading, "split"),
            settings=(*_FITTING, "split.test_from_year"),
            on_worker=True,
            duration=20,
        ),
        Stage(
            "rank finder",
            "embedflow.stages.finder_trial:build_ranks",
            needs=("finder trial",),
            settings=("finder.size_prior",),
            study="finder",
            reported=True,
            swept_by=("finder",),
        ),
        Stage(
            "finder comparison",
            "embedflow.stages.finder_trial:build_comparison",
            needs=("split", "rank finder", "metrics"),
            study="finder",
            reported=True,
        ),
    ]


def _journal_facts(settings: Settings) -> list[Stage]:
    lists = enumerate(settings.journals.facts, start=1)
    return [
        Stage(
            "journal facts",
            "embedflow.stages.journal_facts:build",
            needs=("select",),
            study="finder",
            # A file's name is in the key, since it is shown as the source and may name an index.
            files={f"{path.name} (journals.facts {number})": path for number, path in lists},
            companions=JOURNAL_FACTS,
            adds_only=True,
            results=("journal_facts.csv",),
            reported=True,
            answers=True,
        ),
        Stage(
            "journal sizes",
            "embedflow.stages.journal_facts:build_sizes",
            needs=("select",),
            study="finder",
            companions=JOURNAL_SIZES,
            adds_only=True,
        ),
    ]


def _further_studies(settings: Settings) -> list[Stage]:
    """None runs unless `--only` names it."""
    rated_pairs = {
        "WordSim-353": settings.studies.wordsim353,
        "MEN": settings.studies.men,
        "Rare Word": settings.studies.rare_word,
        "Own pairs": settings.studies.own_pairs,
    }
    without_pairs = lacking("gensim", "Without a file in studies.wordsim353, word similarity")
    return [
        Stage(
            "word similarity",
            "embedflow.studies.similarity:build",
            needs=("vectors",),
            study="similarity",
            files={name: path for name, path in rated_pairs.items() if path},
            results=("word_similarity.csv",),
            unavailable=None if any(rated_pairs.values()) else without_pairs,
            title="word similarity",
            scored=True,
            swept_by=("vectors",),
        ),
        Stage(
            "costs",
            "embedflow.studies.costs:build",
            needs=_WORDS,
            settings=("studies.cost_articles", "studies.seed"),
            study="costs",
            on_worker=True,
            results=("costs.csv",),
            title="the costs",
        ),
        Stage(
            "rank paragraphs",
            "embedflow.studies.paragraphs:build",
            needs=_RANKING,
            settings=("vectors.dimensions", "studies.paragraph_epochs", "studies.seed"),
            study="paragraphs",
            on_worker=True,
            unavailable=lacking("gensim", "The study of paragraph vectors"),
            title="paragraph vectors",
            swept_by=("studies.paragraph_epochs",),
        ),
        Stage(
            "rank citations",
            "embedflow.studies.citations:build",
            needs=(*_RANKING, "vectors", "references", "rank embeddings"),  # judged by the last
            settings=("studies.seed",),
            study="citations",
            on_worker=True,
            title="the citation-aware embedding",
        ),
        Stage(
            "rank cuts",
            "embedflow.studies.cutting:build_cuts",
            needs=(*_WORDS, "split", "rank embeddings"),  # the last is what they are judged by
            settings=("studies.cuts",),
            study="cutting",
            title="intelligent cutting",
            swept_by=("studies.cuts",),
        ),
        Stage(
            "rank centred",
            "embedflow.studies.cutting:build_centred",
            needs=(*_WORDS, "split"),
            study="cutting",
        ),
        Stage(
            "frequencies",
            "embedflow.studies.frequencies:build",
            needs=("vocabulary",),
            study="frequencies",
            title="token frequencies",
        ),
        Stage(
            "text lengths",
            "embedflow.studies.lengths:build",
            needs=(*_WORDS, "split"),
            study="lengths",
            results=("text_lengths.csv",),
            title="text lengths",
        ),
        Stage(
            "word pairs",
            "embedflow.studies.pairs:build",
            needs=_WORDS,
            settings=("studies.word_pairs",),
            study="pairs",
            on_worker=True,
            results=("word_pairs.csv",),
            title="word pairs",
        ),
    ]


def _landscape(settings: Settings) -> list[Stage]:
    sized = ("select", "topics", "journal sizes")
    portfolio = settings.studies.portfolio
    return [
        Stage(
            "topics",
            "embedflow.studies.topics:build",
            needs=("ingest", "select", *_TOKENS),
            settings=("studies.topics", "studies.seed"),
            results=("article_topics.parquet",),
            reported=True,
        ),
        Stage(
            "trends",
            "embedflow.studies.trends:build",
            needs=sized,
            settings=("studies.trend_years",),
            study="trends",
            on_worker=True,
            results=(
                *("topics.csv", "topic_years.csv", "topic_journals.csv"),
                *("drift.csv", "gaps.csv"),
            ),
            title="the topics and their trends",
            answers=True,
        ),
        Stage(
            "overlap",
            "embedflow.studies.overlap:build",
            # A run that has the finder answers its questions, and for those it needs the last two.
            needs=(*sized, "finder", "forecast", "journal facts"),
            settings=("studies.competitors",),
            study="trends",
            files={"portfolio": portfolio} if portfolio else {},
            on_worker=True,
            results=("competitors.csv", "overlap.csv", "portfolios.csv"),
            title="competitors and overlap",
        ),
        Stage(
            "landscape",
            "embedflow.studies.landscape:build",
            needs=(*_TOKENS, "select", "map", "overlap", "trends"),  # the last has the gaps
            settings=("studies.regions", "studies.seed"),
            study="landscape",
            on_worker=True,
            results=("regions.csv", "vosviewer_map.txt", "vosviewer_network.txt"),
            title="the map's regions",
        ),
    ]


def _report(stages: list[Stage]) -> list[Stage]:
    shown = (f"vectors.{key}" for key in ("engine", "window", "min_count", "epochs"))
    return [
        Stage(
            "report",
            "embedflow.stages.report:build",
            needs=("ingest", "select", "vocabulary"),
            wants=tuple(stage.name for stage in stages if stage.reported or stage.title),
            settings=(*shown, "split", *_MEASURE),
            arguments={"titles": [list(pair) for pair in titles(stages).items()]},
            study=ALWAYS,
            on_worker=True,
            results=("report.html",),
        ),
        Stage(
            "figures",
            "embedflow.studies.figures:build",
            needs=("report",),
            study="figures",
            results=("figures.zip",),
        ),
    ]
