"""The one model of the settings, shared by TOML, `--set`, Python and Prefect."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator

from embedflow.fields import FIELDS

if TYPE_CHECKING:
    FieldName = str
else:
    FieldName = Literal[tuple(field.name for field in FIELDS if field.type != "lists")]
Auto = Literal["auto"]

_MOST_TOKENS = 10_000_000
_MOST_BUCKETS = 1_000_000
_GRID_POINT = re.compile(r"(\d+)(k?)\s*[/-]\s*(\d+)(k?)", flags=re.IGNORECASE)

_ISSN = re.compile(r"(\d{4})[-–]?(\d{3}[\dX])")


class SettingsGroup(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class CorpusSettings(SettingsGroup):
    """How files are read, and which of their records are left out."""

    columns: dict[FieldName, str] = Field(
        {},
        description='Your own column name for a field, such as `title = "Headline"`. Full '
        "texts are read only if `full_text` is mapped.",
    )
    encoding: str | None = Field(
        None, description="The encoding of text files, such as `cp1250`. By default it is detected."
    )
    skip_unreadable: bool = Field(
        False, description="Report and pass over a file that cannot be read, instead of stopping."
    )
    leave_out_types: list[str] = Field(
        ["erratum", "retraction", "paratext", "peer review", "dataset"],
        description="Document types to leave out. Others include `editorial`, `letter`, "
        "`review`, `book review`, `conference paper`, `chapter` and `preprint`.",
    )
    languages: list[str] = Field(
        [],
        description="Keep only the articles in these languages, such as `en` or `Spanish`. By "
        "default all are kept.",
    )
    keep_retracted: bool = Field(False, description="Keep articles that have been retracted.")
    exclude: Path | None = Field(
        None, description="A list of articles to leave out: a DOI, id or title on each line."
    )
    journals: Path | None = Field(
        None,
        description="A table that merges or splits journals. Records with a row's `name`, `issn` "
        "or both belong to its `journal`.",
    )

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            "text".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding") from None
        return encoding


class JournalSettings(SettingsGroup):
    """What is known of the journals beside their articles."""

    facts: list[Path] = Field(
        [],
        description="Lists of journals with open access, fees, weeks to publication, quartiles or "
        "indexes: DOAJ's, Scimago's, Web of Science's, OpenAlex's or your own.",
    )

    vectors: list[Path] = Field(
        [],
        description="Article vectors of your own, each a Parquet or CSV table of id and vector. "
        "Each joins the journal study as the model `own-NAME`, after its file.",
    )

    @field_validator("vectors")
    @classmethod
    def _with_distinct_names(cls, paths: list[Path]) -> list[Path]:
        if len({path.stem for path in paths}) < len(paths):
            raise ValueError("the files name the models, so their names must differ")
        return paths

    @field_validator("facts", mode="before")
    @classmethod
    def _with_whole_names(cls, given: Any) -> Any:
        """Scimago's file names have commas, at which `--set` splits a list."""
        parts = [given] if isinstance(given, str | Path) else given
        if not isinstance(parts, list | tuple):
            return given
        paths: list[Any] = []
        for part in parts:
            is_cut = paths and isinstance(paths[-1], str) and not Path(paths[-1]).suffix
            if is_cut and not Path(paths[-1]).expanduser().is_file():
                paths[-1] += f", {part}"
            else:
                paths.append(part)
        return paths


class VectorSettings(SettingsGroup):
    engine: Literal["numba", "gensim", "fasttext"] = Field(
        "numba",
        description="The trainer. `numba` is the fastest and gives the same bytes on every run; "
        "`gensim` adds CBOW and negative sampling; `fasttext` adds subwords, through gensim.",
    )
    file: Path | None = Field(
        None,
        description="Pretrained vectors to use instead of training: word2vec text or binary, "
        "GloVe, or fastText .vec or .bin.",
    )
    run: str | None = Field(
        None, description="The name or id of an earlier run whose vectors are used unchanged."
    )
    for_keywords: Literal["same", "fasttext"] = Field(
        "same",
        description="`fasttext` trains FastText vectors for the keyword study alone.",
    )
    file_for_keywords: Path | None = Field(
        None, description="As `file`, for the keyword study alone."
    )
    run_for_keywords: str | None = Field(None, description="As `run`, for the keyword study alone.")
    dimensions: int = Field(300, ge=1, le=4096, description="The length of a trained vector.")
    window: int = Field(
        5, ge=1, le=1000, description="The most words on each side that count as context."
    )
    min_count: PositiveInt | Auto = Field(
        "auto",
        description="Rarer stems get no vector. `auto` goes from 2 on a small corpus to 25 at "
        "10 million tokens.",
    )
    epochs: Annotated[int, Field(ge=1, le=100_000)] | Auto = Field(
        "auto",
        description="Passes over the corpus. `auto` goes from 20 on a small corpus to 1 at "
        "10 million tokens.",
    )
    learning_rate: float = Field(
        0.025, gt=0, le=1, description="The first step size. It falls linearly to near zero."
    )
    partitions: Annotated[int, Field(ge=1, le=1024)] | Auto = Field(
        "auto",
        description="Replicas that the `numba` engine trains side by side, and so the most cores "
        "that it can use. `auto` follows the corpus's size.",
    )
    architecture: Literal["skipgram", "cbow"] = Field(
        "skipgram", description="`cbow` needs the `gensim` or `fasttext` engine."
    )
    negative: int = Field(
        0,
        ge=0,
        le=100,
        description="Noise words for negative sampling, with the `gensim` or `fasttext` engine. "
        "0 means hierarchical softmax.",
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the first vectors and the shuffling.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.engine == "numba" and (self.architecture == "cbow" or self.negative):
            raise ValueError("CBOW and negative sampling need vectors.engine=gensim")
        if self.file and self.run:
            raise ValueError("set vectors.file or vectors.run, not both")
        if self.file_for_keywords and self.run_for_keywords:
            raise ValueError("set vectors.file_for_keywords or vectors.run_for_keywords, not both")
        return self


class SplitSettings(SettingsGroup):
    """Which articles and journals take part, and which articles are held out."""

    min_articles: Auto | Annotated[int, Field(ge=2)] = Field(
        "auto",
        description="The fewest articles that a journal needs. `auto` takes the highest of 150, "
        "30, 10 and 5 that keeps half of the articles and 20 journals, else 5; and for the "
        "finder's candidates always 5.",
    )
    test_share: float = Field(0.2, gt=0, lt=1, description="The share of articles held out.")
    seed: int = Field(0, ge=0, lt=2**32, description="Another seed gives another split.")
    test_from_year: int | None = Field(
        None, description="Split by time instead: articles of this year and later are the test set."
    )
    first_year: int | None = Field(None, description="Leave out articles before this year.")
    last_year: int | None = Field(None, description="Leave out articles after this year.")

    @model_validator(mode="after")
    def _years_are_in_order(self) -> Self:
        if self.first_year and self.last_year and self.first_year > self.last_year:
            raise ValueError("first_year is after last_year")
        return self


class TfidfSettings(SettingsGroup):
    """The TF-IDF content models."""

    grid: list[str] = Field(
        ["5k/5k", "10k/5k", "10k/10k"],
        max_length=100,
        description="A model for each `V/B`: the V most frequent tokens, hashed into B buckets.",
    )

    @field_validator("grid", mode="before")
    @classmethod
    def _in_one_spelling(cls, grid: Any) -> Any:
        if not isinstance(grid, list | tuple):
            return grid
        points = [grid_point(point) for point in grid]
        return list(dict.fromkeys("/".join(map(_in_thousands, point)) for point in points))

    def points(self) -> dict[str, tuple[int, int]]:
        """The tokens and buckets of each model, by name."""
        return {f"tfidf-{point.replace('/', '-')}": grid_point(point) for point in self.grid}


def grid_point(point: Any) -> tuple[int, int]:
    text = "/".join(map(str, point)) if isinstance(point, list | tuple) else str(point)
    match = _GRID_POINT.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text!r} is not tokens/buckets, such as 10k/5k")
    tokens, buckets = (int(match[i]) * (1000 if match[i + 1] else 1) for i in (1, 3))
    if not (0 < tokens <= _MOST_TOKENS and 0 < buckets <= _MOST_BUCKETS):
        raise ValueError(
            f"{text!r} needs 1 to {_MOST_TOKENS:,} tokens, 1 to {_MOST_BUCKETS:,} buckets"
        )
    return tokens, buckets


def _in_thousands(number: int) -> str:
    return str(number) if number % 1000 else f"{number // 1000}k"


class MapSettings(SettingsGroup):
    """The t-SNE map of journals."""

    perplexity: float = Field(
        30, ge=1, description="Roughly the neighbours that count; lowered if journals are few."
    )


class KdrSettings(SettingsGroup):
    distance: Literal["rwmd", "wmd"] = Field(
        "rwmd",
        description="The relaxed word mover's distance, as in the paper, or the exact one, "
        "which is far slower.",
    )
    cost: Literal["euclidean", "cosine"] = Field(
        "euclidean",
        description="The cost between two words: the Euclidean distance of their unit vectors, "
        "or one minus their cosine.",
    )
    side: Literal["both", "keyword", "document"] = Field(
        "both",
        description="RWMD takes the larger of both sides, or moves only the keyword's words or "
        "only the document's. Exact WMD has no sides.",
    )
    against: Literal["abstract", "full_text"] = Field(
        "abstract", description="The text that keywords are compared with."
    )
    compose_rare_words: bool = Field(
        True,
        description="Give keywords' words that are too rare to train a vector from their "
        "contexts or their spelling. Otherwise they are dropped.",
    )
    min_coverage: float = Field(
        0.8,
        ge=0,
        le=1,
        description="A list with a smaller share of known words gets no percentile or verdict.",
    )
    off_topic_rate: float = Field(
        0.012,
        gt=0,
        le=0.5,
        description="The largest share of the corpus's own keywords that the off-topic threshold "
        "may flag.",
    )
    audited_lists: Literal["all"] | Annotated[int, Field(ge=1)] = Field(
        500,
        description="How many lists of each source the report audits keyword by keyword: those "
        "that repeat most or lie farthest from their texts. `all` audits every list.",
    )


class FinderSettings(SettingsGroup):
    """The journal finder."""

    size_prior: bool = Field(
        True,
        description="Whether a journal with more articles in the corpus is taken to be likelier. "
        "Switch it off when the sizes reflect only what was exported.",
    )
    suggest_ended: bool = Field(
        False,
        description="Whether dated proceedings and titles that have clearly ended are suggested.",
    )
    epochs: int = Field(3, ge=1, le=100, description="Passes over the training articles.")
    max_articles: int = Field(
        400_000,
        ge=1000,
        le=2_000_000,
        description="The most articles to train on, which bounds time and memory. Past it, the "
        "largest journals are sampled; their true sizes still count.",
    )


class StudySettings(SettingsGroup):
    """The studies that run only when `--only` names them, and `embedflow sweep`."""

    wordsim353: Path | None = Field(
        None, description="A WordSim-353 file, in place of the copy that comes with gensim."
    )
    men: Path | None = Field(None, description="The MEN file of rated word pairs.")
    rare_word: Path | None = Field(None, description="The Rare Word file of rated word pairs.")
    own_pairs: Path | None = Field(
        None, description="Rated pairs of your own: two words and a number on each line."
    )
    cost_articles: int = Field(
        1000, ge=2, le=5000, description="How many random articles `costs` multiplies in pairs."
    )
    paragraph_epochs: int = Field(
        10, ge=1, le=1000, description="Passes that Doc2Vec makes to train, and again to infer."
    )
    cuts: list[Annotated[int, Field(ge=1, le=99)]] = Field(
        [10, 25, 50, 75],
        min_length=1,
        max_length=20,
        description="The percentages of all tokens that `cutting` removes from the centre.",
    )
    word_pairs: int = Field(500, ge=1, le=5000, description="How many pairs `pairs` lists.")
    regions: Auto | Annotated[int, Field(ge=1, le=200)] = Field(
        "auto", description="The map's named regions. `auto` follows the number of journals."
    )
    topics: Auto | Annotated[int, Field(ge=2, le=1000)] = Field(
        "auto", description="The topics of `trends`. `auto` follows the number of articles."
    )
    trend_years: int = Field(
        10, ge=3, le=100, description="The latest years, over which growth and drift are measured."
    )
    portfolio: Path | None = Field(
        None,
        description="Journals of your own, whose overlap `trends` shows: a list of names or "
        "ISSNs, or a table with such a column.",
    )
    competitors: int = Field(10, ge=1, le=50, description="Competitors listed for each journal.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds samples, clusters, Doc2Vec and LDE.")
    vary: list[str] = Field(
        [], description="What a sweep varies, each as `section.key=a,b,c`. The same as `--vary`."
    )
    design: Literal["grid", "one-at-a-time"] = Field(
        "grid",
        description="A sweep tries every combination, or changes one setting at a time and "
        "leaves the others as they are set.",
    )


class ClusterSettings(SettingsGroup):
    workers: Annotated[int, Field(ge=0, le=1024)] | Auto = Field(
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


class ServiceSettings(SettingsGroup):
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


class RefreshSettings(SettingsGroup):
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


class OpenAlexSettings(SettingsGroup):
    """Which works to fetch from OpenAlex: those of some journals, that meet some conditions."""

    fields: list[str] = Field(
        [], description="Fields, subfields or topics, by name or id, whose journals are fetched."
    )
    issns: list[str] = Field([], description="The ISSNs of journals to fetch.")
    per_journal: PositiveInt | None = Field(
        None,
        description="The size of each journal's random sample. For a field it is 200, unless "
        "`limit` is set.",
    )
    years: str | None = Field(
        None,
        pattern=r"^(\d{4}|\d{4}-|-\d{4}|\d{4}-\d{4})$",
        description="A year or a range of years, such as `2020`, `2015-2024` or `2020-`. With "
        "`fields` or `per_journal`, it starts by default five years before the first fetch.",
    )
    search: str | None = Field(None, description="Words to search for.")
    filter: str | None = Field(
        None, description="A filter in OpenAlex's own syntax, such as `language:en`."
    )
    limit: PositiveInt | None = Field(
        None,
        description="The size of the whole random sample, shared evenly among the journals. "
        "Without `fields` or `per_journal` it is 10,000. A refresh adds new works in proportion.",
    )
    seed: int = Field(0, ge=0, lt=10**6, description="Another seed gives another sample.")
    folder: Path = Field(Path("openalex"), description="The folder that receives the works.")
    url: str = Field(
        "https://api.openalex.org",
        pattern=r"^(https://|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(/|$))",
        description="The service's address: HTTPS, or HTTP on this machine.",
    )

    @property
    def is_set(self) -> bool:
        return bool(self.fields or self.issns or self.years or self.search or self.filter)

    @property
    def samples_journals(self) -> bool:
        """Such a fetch is of recent articles, unless the settings say otherwise."""
        return bool(self.fields or self.per_journal)

    @field_validator("issns")
    @classmethod
    def _are_issns(cls, given: list[str]) -> list[str]:
        issns = set()
        for word in re.findall(r"[^\s,;|]+", " ".join(given).upper()):
            if not (match := _ISSN.fullmatch(word)):
                raise ValueError(f"{word!r} is not an ISSN, such as 0138-9130")
            issns.add(f"{match[1]}-{match[2]}")
        return sorted(issns)

    @field_validator("years", mode="before")
    @classmethod
    def _in_one_spelling(cls, years: Any) -> str | None:
        if years is None:
            return None
        text = re.sub(r"\s*(?:[-–:]|\.\.|to)\s*", "-", str(years).strip())
        first, _, last = text.partition("-")
        if first and last and first > last:
            raise ValueError(f"{first} is after {last}")
        return text


class Settings(SettingsGroup):
    """Every setting of a run."""

    corpus: CorpusSettings = CorpusSettings()
    journals: JournalSettings = JournalSettings()
    vectors: VectorSettings = VectorSettings()
    split: SplitSettings = SplitSettings()
    tfidf: TfidfSettings = TfidfSettings()
    map: MapSettings = MapSettings()
    kdr: KdrSettings = KdrSettings()
    finder: FinderSettings = FinderSettings()
    studies: StudySettings = StudySettings()
    cluster: ClusterSettings = ClusterSettings()
    service: ServiceSettings = ServiceSettings()
    refresh: RefreshSettings = RefreshSettings()
    openalex: OpenAlexSettings = OpenAlexSettings()

    def values_of(self, wanted: Iterable[str]) -> dict[str, Any]:
        """The JSON value of each wanted key, such as "split.seed". A section gives all its keys."""
        values = flattened(self.model_dump(mode="json"))
        chosen: dict[str, Any] = {}
        for name in wanted:
            section = [key for key in values if key.startswith(f"{name}.")]
            chosen |= {key: values[key] for key in section or [name]}
        return chosen

    def restricted_to(self, wanted: Iterable[str]) -> Self:
        """A copy that lacks every other key, so a stage cannot read what it is not keyed on."""
        visible = self.values_of(wanted)
        copy = self.model_copy(deep=True)
        for key in flattened(self.model_dump()).keys() - visible.keys():
            section, name = key.split(".")
            del getattr(copy, section).__dict__[name]
        return copy


def flattened(sections: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {f"{s}.{key}": value for s, values in sections.items() for key, value in values.items()}
