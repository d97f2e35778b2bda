"""The keyword study's place in the graph."""

from embedflow.settings.model import Settings
from embedflow.stages.declaration import Stage
from embedflow.stages.graph.vectors import stages as vector_stages

SOURCES = ("author", "index", "undivided")

_MEASURE = ("kdr.distance", "kdr.cost", "kdr.side", "kdr.against")
_LISTS = ("tokenize", "select", "vocabulary")
_WORDS = (*_LISTS, "rare words")


def stages(settings: Settings) -> list[Stage]:
    declared = {stage.name for stage in vector_stages(settings)}
    vectors = "keyword vectors" if "keyword vectors" in declared else "vectors"
    return [
        Stage(
            "rare words",
            "embedflow.stages.keywords.rare_words:build",
            needs=(*_LISTS, vectors, *declared & {f"pretrained {vectors}"}),
            settings=("kdr.compose_rare_words", "kdr.against"),
        ),
        *(
            Stage(
                f"kdr {source}",
                "embedflow.stages.keywords.scoring:build",
                needs=_WORDS,
                settings=_MEASURE,
                arguments={"source": source},
            )
            for source in SOURCES
        ),
        Stage(
            "kdr",
            "embedflow.stages.keywords.gathering:build",
            needs=("select", *(f"kdr {source}" for source in SOURCES)),
            settings=(*_MEASURE, "kdr.compose_rare_words", "kdr.min_coverage"),
            study="keywords",
            results={"kdr.parquet": "kdr.parquet"},
            on_worker=True,
        ),
        Stage(
            "keyword vocabulary",
            "embedflow.stages.keywords.vocabulary:build",
            needs=("ingest", *_WORDS),
            study="keywords",
        ),
        Stage(
            "keyword threshold",
            "embedflow.stages.keywords.calibration:build",
            needs=_WORDS,
            settings=("kdr.against", "kdr.off_topic_rate"),
            on_worker=True,
        ),
        Stage(
            "keyword attention",
            "embedflow.stages.keywords.attention:build",
            needs=("ingest", *_WORDS, "kdr", "keyword threshold"),
            settings=("kdr.against",),
            study="keywords",
            on_worker=True,
        ),
    ]
