"""Where the work runs, and how it is served and refreshed. No stage's output depends on these."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from embedflow.settings.section import Section


class ClusterSettings(Section):
    workers: Annotated[int, Field(ge=0, le=1024)] | Literal["auto"] = Field(
        default="auto",
        description="Local Dask workers. `auto` starts one per core, once a stage is large enough "
        "to repay that. With 0, all work stays in one process.",
    )
    address: str | None = Field(
        default=None,
        pattern=r"^((tcp|tls)://)?[^\s/]+:\d{1,5}$",
        description="The scheduler of an existing Dask cluster, such as `tcp://10.0.0.5:8786`. Its "
        "workers need this version of embedflow, and the workspace and inputs at the same paths.",
    )
    patience: float = Field(
        default=60,
        gt=0,
        description="Seconds that a run waits for a new worker after the cluster lost its last.",
    )


class ServiceSettings(Section):
    inputs: list[Path] = Field(
        default=[],
        description="The files, folders or globs that `serve` and `refresh` read when the command "
        "names none.",
    )
    api_url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        description="The API of a team's own Prefect server, to use instead of the local one. "
        "`PREFECT_API_URL` says the same.",
    )


class RefreshSettings(Section):
    cron: str | None = Field(
        default=None,
        description="When `serve` starts a refresh, such as `0 3 * * mon`. Empty means by hand.",
    )
    timezone: str = Field(
        default="UTC", description="The time zone of `cron`, such as `Europe/Amsterdam`."
    )
    pin_vectors: str | None = Field(
        default=None,
        description="The name or id of a run whose word vectors every refresh reuses, so that KDR "
        "values stay comparable over time.",
    )
    max_article_drop: float = Field(
        default=0.02,
        ge=0,
        le=1,
        description="A refresh is held back if it loses more than this share of the articles.",
    )
    max_coverage_drop: float = Field(
        default=0.05,
        ge=0,
        le=1,
        description="A refresh is held back if more than this share of the articles lose a field, "
        "such as the abstract, or have it damaged.",
    )
    max_mrr_drop: float = Field(
        default=0.03,
        ge=0,
        le=1,
        description="A refresh is held back if the best MRR of the journal study, or the "
        "finder's, clearly falls by more than this on the same articles and as many journals.",
    )

    @field_validator("cron")
    @classmethod
    def _known_schedule(cls, cron: str | None) -> str | None:
        if cron is not None:
            from cronsim import CronSim, CronSimError

            try:
                if len(cron.split()) != 5:
                    raise CronSimError("it must have five fields")
                CronSim(cron, datetime.now())
            except CronSimError as error:
                raise ValueError(f"not a cron schedule such as '0 3 * * *' ({error})") from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, timezone: str) -> str:
        try:
            ZoneInfo(timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError("not a time zone such as 'Europe/Amsterdam'") from None
        return timezone
