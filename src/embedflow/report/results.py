"""What a section of the report is written from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from embedflow.settings.model import Settings
from embedflow.tables import scan_parquet


@dataclass(frozen=True)
class Results:
    """The outputs of the stages that ran, by stage name. Any study may be missing."""

    folders: Mapping[str, Path]
    facts: Mapping[str, Mapping[str, Any]]
    titles: Callable[[Sequence[int]], pl.Series]  # of these article numbers, in that order
    settings: Settings  # only the keys that the report stage declares
    left_out: Mapping[str, str] = field(default_factory=dict)  # the reason, by stage name

    def __contains__(self, stage: str) -> bool:
        return stage in self.folders

    def scan(self, stage: str, file: str) -> pl.LazyFrame:
        """For tables with a row per article, which may be millions."""
        return scan_parquet(self.folders[stage] / file)

    def read(self, stage: str, file: str) -> pl.DataFrame:
        return self.scan(stage, file).collect()
