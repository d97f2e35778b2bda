"""The journal finder's stages."""

from embedflow.settings.model import Settings
from embedflow.stages.declaration import Stage

_FITTING = ("finder.epochs", "finder.max_articles")


def stages(settings: Settings) -> list[Stage]:
    return [
        Stage(
            "finder trial",
            "embedflow.stages.finder.rank:build_trial",
            needs=("tokenize", "vocabulary", "split"),
            settings=_FITTING,
            on_worker=True,
        ),
        Stage(
            "rank finder",
            "embedflow.stages.finder.rank:build",
            needs=("finder trial",),
            settings=("finder.size_prior",),
            study="finder",
        ),
        Stage(
            "finder candidates",
            "embedflow.stages.finder.final:build_candidates",
            needs=("select", "split"),
            on_worker=True,
        ),
        Stage(
            "finder",
            "embedflow.stages.finder.final:build",
            needs=("ingest", "select", "tokenize", "vocabulary", "finder candidates"),
            after=("finder trial",),
            settings=_FITTING,
            study="finder",
            on_worker=True,
        ),
        Stage(
            "finder comparison",
            "embedflow.stages.finder.comparison:build",
            needs=("split", "rank finder", "metrics"),
            study="finder",
        ),
    ]
