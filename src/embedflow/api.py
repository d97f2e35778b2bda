"""Running the pipeline from Python, and opening its results."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from embedflow.corpus.articles import Selected
from embedflow.engine.execution import Execution
from embedflow.engine.outcome import Observer
from embedflow.flows.launch import launch
from embedflow.journals.ranks import Ranks
from embedflow.journals.split import Split
from embedflow.keywords.scores import KdrScores
from embedflow.outputs import Output
from embedflow.progress import ProgressDisplay
from embedflow.settings.loading import load_settings
from embedflow.settings.model import Settings
from embedflow.stages.graph import new_request, study_names
from embedflow.store.runs import CURRENT, RunRecord
from embedflow.store.workspace import DEFAULT_WORKSPACE, Workspace
from embedflow.tables import read_parquet

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

    from embedflow.finder.finder import Finder
    from embedflow.keywords.auditor import Auditor
    from embedflow.topics.tables import Trends

_Output = TypeVar("_Output", bound=Output)
Inputs = str | Path | Sequence[str | Path]


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run. Its tables are Polars DataFrames, read from the store."""

    record: RunRecord

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def settings(self) -> dict[str, Any]:
        return self.record.settings

    @property
    def left_out(self) -> dict[str, str]:
        """The stages that the corpus did not suit, with the reasons."""
        return self.record.left_out

    @property
    def out(self) -> Path:
        return self.record.out

    @property
    def report(self) -> Path:
        return self.out / "report.html"

    @property
    def metrics(self) -> pl.DataFrame:
        source = self._source_of("metrics")
        source.artifact("metrics")  # says why, if the run has none
        return pl.DataFrame(source.metrics)

    @property
    def ranks(self) -> pl.DataFrame:
        return self._output(Ranks).scan().collect()

    @property
    def split(self) -> pl.DataFrame:
        return self._output(Split).named().collect()

    @property
    def journals(self) -> pl.DataFrame:
        return self._output(Selected).journals()

    @property
    def journal_map(self) -> pl.DataFrame:
        folder = self._source_of("map").artifact("map").folder
        return read_parquet(folder / "journal_map.parquet").drop("candidate")

    @property
    def kdr(self) -> pl.DataFrame:
        return self._output(KdrScores).scan().collect()

    @property
    def stages(self) -> pl.DataFrame:
        return pl.DataFrame(self.record.stages, infer_schema_length=None)

    @property
    def skipped(self) -> pl.DataFrame:
        stored = self.record.artifact("select").folder / "skipped.csv"
        table = pl.read_csv(stored, infer_schema=False, glob=False)
        names = pl.Series(self.record.file_names)
        return table.with_columns(file=names.gather(table["file"].cast(pl.Int32)))

    def vectors(self) -> "KeyedVectors":
        """The word vectors. Those trained on the corpus are keyed by stem."""
        from gensim.models import KeyedVectors

        path = self._source_of("vectors").artifact("vectors").folder / "vectors.bin"
        return KeyedVectors.load_word2vec_format(str(path), binary=True)

    def finder(self) -> "Finder":
        """The journal finder, fitted on all of the run's articles."""
        from embedflow.finder.finder import finder_of

        return finder_of(self._source_of("finder"))

    def auditor(self) -> "Auditor":
        """The keyword audit, on the run's vectors and articles."""
        from embedflow.keywords.auditor import auditor_of

        return auditor_of(self._source_of("kdr"))

    def trends(self) -> "Trends":
        """The tables of the study `trends`, and what they say of one journal."""
        from embedflow.topics.tables import Trends

        source = self._source_of("trends")
        return source.kept_for(Trends.of(source))

    def _output(self, kind: type[_Output]) -> _Output:
        return kind.of(self._source_of(kind.stage))

    def _source_of(self, stage: str) -> RunRecord:
        if caveat := self.record.caveat(stage):
            warnings.warn(caveat, stacklevel=3)
        return self.record.source_of(stage)

    def __repr__(self) -> str:
        return f"<embedflow.Run {self.id}, results in {self.out}>"


def run(
    inputs: Inputs,
    settings: Settings | Mapping[str, Any] | None = None,
    *,
    only: str | Sequence[str] | None = None,
    workspace: str | Path = DEFAULT_WORKSPACE,
    out: str | Path | None = None,
    name: str | None = None,
    progress: bool = True,
) -> Run:
    """As `embedflow run`. `settings` is like {"split.seed": 1}, or from `load_settings`."""
    out = None if out is None else Path(out).expanduser()
    studies = study_names(only)
    request = new_request(_listed(inputs), _settings(settings), studies, Path(workspace), out, name)
    with ProgressDisplay() if progress else nullcontext(Observer()) as observer:
        record = launch(request, observer)
    for notice in record.notices:
        warnings.warn(notice, stacklevel=2)
    return Run(record)


def plan(
    inputs: Inputs,
    settings: Settings | Mapping[str, Any] | None = None,
    *,
    only: str | Sequence[str] | None = None,
    workspace: str | Path = DEFAULT_WORKSPACE,
) -> pl.DataFrame:
    """As `embedflow plan`: the stage, state and reason of each step."""
    request = new_request(_listed(inputs), _settings(settings), study_names(only), Path(workspace))
    steps = [asdict(step) for step in Execution(request).plan()]
    return pl.DataFrame(steps).select("stage", "state", "reason")


def open_run(run: str = CURRENT, *, workspace: str | Path = DEFAULT_WORKSPACE) -> Run:
    """The run with this name or id."""
    return Run(Workspace(workspace).runs.open(run))


def open_finder(run: str = CURRENT, *, workspace: str | Path = DEFAULT_WORKSPACE) -> "Finder":
    """The journal finder of the run with this name or id."""
    return open_run(run, workspace=workspace).finder()


def list_runs(*, workspace: str | Path = DEFAULT_WORKSPACE) -> list[Run]:
    """Every run, oldest first."""
    return [Run(record) for record in Workspace(workspace).runs.all()]


def _listed(inputs: Inputs) -> list[str | Path]:
    return [inputs] if isinstance(inputs, str | Path) else list(inputs)


def _settings(given: Settings | Mapping[str, Any] | None) -> Settings:
    return given if isinstance(given, Settings) else load_settings(overrides=given)
