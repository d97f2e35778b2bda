"""Running the pipeline from Python, and opening its results."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from embedflow.articles.table import article_table
from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.corpus.manuscripts import Frame, as_polars
from embedflow.engine.execution import Execution
from embedflow.engine.outcome import Observer
from embedflow.errors import InputError
from embedflow.flows.launch import launch
from embedflow.journals.places import JournalPlaces
from embedflow.journals.ranks import Ranks
from embedflow.journals.split import Split
from embedflow.keywords.scores import KdrScores
from embedflow.optional import require
from embedflow.outputs import Output
from embedflow.progress import ProgressDisplay
from embedflow.settings.loading import load_settings
from embedflow.settings.model import Settings
from embedflow.stages.graph import new_request, study_names
from embedflow.store.runs import CURRENT, RunRecord
from embedflow.store.workspace import DEFAULT_WORKSPACE, Workspace
from embedflow.text.corpus import TokenCorpus
from embedflow.wordvectors.table import WordVectors

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

    from embedflow.articles.search import ArticleSearch
    from embedflow.articles.transformer import ContentModel
    from embedflow.finder.finder import Finder
    from embedflow.keywords.auditor import Auditor
    from embedflow.topics.tables import Trends

_Output = TypeVar("_Output", bound=Output)
Inputs = str | Path | Frame | Sequence[str | Path | Frame]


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
    def articles(self) -> pl.DataFrame:
        """Those that the studies used, cleaned and with their duplicates merged."""
        return article_table(Selected.of(self.record), ShardTexts.of(self.record))

    @property
    def journals(self) -> pl.DataFrame:
        return self._output(Selected).journals()

    @property
    def journal_map(self) -> pl.DataFrame:
        return self._output(JournalPlaces).table().drop("candidate")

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

    def vectors(self, *, stems: bool = False) -> "KeyedVectors":
        """The word vectors, which take and give words. With `stems`, as in `vectors.bin`."""
        require("gensim", "Run.vectors()")
        from gensim.models import KeyedVectors

        from embedflow.articles.words import Words

        source = self._source_of("vectors")
        folder = source.artifact("vectors").folder
        if stems:
            return KeyedVectors.load_word2vec_format(str(folder / "vectors.bin"), binary=True)
        return Words(WordVectors.load(folder), TokenCorpus.of(source).vocabulary)

    def content_model(self, name: str = "embedding-tfidf") -> "ContentModel":
        """A scikit-learn transformer of raw text, fitted on the run's titles and abstracts."""
        from embedflow.articles.transformer import fitted_model

        source = _with_tokens(
            self.record if name.startswith("tfidf") else self._source_of("vectors")
        )
        return source.kept_for(fitted_model(source, name))

    def article_vectors(self, model: str = "embedding-tfidf") -> pl.DataFrame:
        """`id` and `vector`, of each article's title with its abstract."""
        from embedflow.articles.transformer import article_vectors

        return pl.concat(article_vectors(_with_tokens(self._source_of("vectors")), model))

    def search(self) -> "ArticleSearch":
        """It finds the corpus's nearest articles to a text, a file or an article."""
        from embedflow.articles.search import STAGE, search_of

        return search_of(self._source_of(STAGE))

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
    chosen, studies = _settings(settings), study_names(only)
    # The workers of an outside cluster see the workspace, but not this machine's temporary folder.
    shared = Workspace(workspace) if chosen.cluster.address else None
    with _as_paths(inputs, shared) as paths:
        request = new_request(paths, chosen, studies, Path(workspace), out, name)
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
    with _as_paths(inputs) as paths:
        request = new_request(paths, _settings(settings), study_names(only), Path(workspace))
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


def _with_tokens(record: RunRecord) -> RunRecord:
    if record.format == 1:
        raise InputError(f"Run {record.id} is too old to give this. Repeat its `embedflow run`.")
    return record


@contextmanager
def _as_paths(inputs: Inputs, within: Workspace | None = None) -> Iterator[list[str | Path]]:
    """A frame is a file for as long as it is read. The cache knows it by its content."""
    given = [inputs] if isinstance(inputs, str | Path | Frame) else list(inputs)
    paths: list[str | Path] = []
    with ExitStack() as folders:
        for number, each in enumerate(given, start=1):
            if not isinstance(each, Frame):
                paths.append(each)
                continue
            if within:
                within.create()
            folder = TemporaryDirectory(prefix=".embedflow-", dir=within.path if within else None)
            paths.append(Path(folders.enter_context(folder), f"frame-{number}.parquet"))
            as_polars(each).rechunk().write_parquet(paths[-1], compression="lz4")
        yield paths


def _settings(given: Settings | Mapping[str, Any] | None) -> Settings:
    return given if isinstance(given, Settings) else load_settings(overrides=given)
