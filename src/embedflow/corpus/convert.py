"""Any mix of exports into one Parquet file in the article schema."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from embedflow.corpus.catalog import Catalog, load_catalog
from embedflow.corpus.discovery import bundles, check_read, discover
from embedflow.corpus.ingest import ingest
from embedflow.corpus.schema import ARTICLE, SHARD_RECORDS
from embedflow.corpus.select import Rules, select
from embedflow.errors import InputError
from embedflow.fields import KEYWORD_COLUMNS, POINTED_COLUMNS
from embedflow.settings.model import CorpusSettings
from embedflow.spreadsheet import write_csv
from embedflow.tables import scan_parquet

_MARK = {"embedflow": "convert"}
_SKIPPED_HEADER = b"file,record,reason\n"


@dataclass(frozen=True)
class Converted:
    facts: dict[str, Any]
    """As those of the corpus in a run: records, articles, journals, coverage and so on."""
    files: list[tuple[Path, dict[str, int]]]
    """The records of each format in each file that was read."""
    passed_over: list[tuple[Path, str]]
    skipped: Path | None
    """The list of records that were skipped or merged, if any were."""


def convert(inputs: Sequence[str | Path], out: Path, settings: CorpusSettings) -> Converted:
    """Keep every record with a title or an abstract; copies from different files become one."""
    out = out.expanduser().absolute()
    report = out.with_suffix(".skipped.csv")
    _check_outputs(out, report, inputs)
    found = discover(inputs)
    paths = [
        path for path in found.files if path.resolve() not in (out.resolve(), report.resolve())
    ]
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".convert-", dir=out.parent)
    except OSError as error:
        raise InputError(f"{out.parent} cannot be written: {error.strerror}.") from error
    with scratch:
        groups = bundles([path.stat().st_size for path in paths])
        ingested = [
            (folder, ingest([paths[number] for number in group], folder, settings))
            for group in groups
            for folder in [Path(scratch.name, str(group[0]))]
        ]
        formats, causes = (
            [own for _, facts in ingested for own in facts[name]]
            for name in ("formats", "passed_over")
        )
        reasons = dict(zip(paths, causes, strict=True))
        check_read(reasons, inputs, skip_unreadable=settings.skip_unreadable)
        catalog = load_catalog(ingested, settings.columns)
        selection = select(catalog, Rules(journals=settings.journals, merge_within_file=False))
        whole = Path(scratch.name, "articles.parquet")
        shards = [rows for batch in selection.batches() for rows in _shards(catalog, *batch)]
        pl.concat(shards, parallel=False).sink_parquet(
            whole, metadata=_MARK, row_group_size=SHARD_RECORDS, compression_level=1
        )
        whole.replace(out)
    report.unlink(missing_ok=True)
    if selection.skipped.height:
        files = pl.Series("file", list(map(str, paths))).gather(selection.skipped["file"])
        write_csv(selection.skipped.with_columns(files), report)
    return Converted(
        selection.facts,
        [(path, own) for path, own in zip(paths, formats, strict=True) if own],
        [*found.passed_over, *((path, why) for path, why in reasons.items() if why)],
        report if selection.skipped.height else None,
    )


def _check_outputs(out: Path, report: Path, inputs: Sequence[str | Path]) -> None:
    """Only the results of an earlier conversion are replaced."""
    if out.suffix.lower() != ".parquet" or out.is_dir():
        raise InputError(f"--out must name a Parquet file, such as corpus.parquet, not {out}.")
    if any(Path(given).expanduser().resolve() == out.resolve() for given in inputs):
        raise InputError(f"{out} is an input. Choose another name for --out.")
    for path, is_ours in ((out, _is_converted), (report, _is_report)):
        if path.exists() and path.stat().st_size and not is_ours(path):
            raise InputError(f"{path} exists, and convert did not write it. Choose another --out.")


def _is_converted(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _MARK.items() <= pl.read_parquet_metadata(file).items()
    except pl.exceptions.PolarsError:
        return False


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline().removeprefix(BOM_UTF8) == _SKIPPED_HEADER


def _shards(
    catalog: Catalog, articles: pl.DataFrame, lists: pl.DataFrame
) -> Iterator[pl.LazyFrame]:
    """The articles with their texts, each in the place of its fullest record."""
    merged = _merged(catalog, articles, lists).partition_by("shard", as_dict=True)
    for (shard,), own in articles.partition_by("shard", as_dict=True).items():
        rows = scan_parquet(catalog.texts.parts[shard]).select(
            pl.col(*ARTICLE).gather(own["row"]), row=own["row"]
        )
        rows = rows.with_columns(own["id"], own["journal"])
        if (shard,) in merged:
            rows = rows.update(merged[shard,].drop("shard").lazy(), on="row", maintain_order="left")
        text, (head, tail) = pl.col("abstract").str, own["cut_head", "cut_tail"]
        if (head + tail).sum():
            rows = rows.with_columns(text.slice(head, text.len_chars() - head - tail))
        yield rows.drop("row")


def _merged(catalog: Catalog, articles: pl.DataFrame, lists: pl.DataFrame) -> pl.DataFrame:
    """The articles that have copies, with their texts and keywords gathered from them."""
    articles = articles.filter("has_copies")
    articles = articles.with_columns(
        catalog.texts.texts(text, articles[f"{text}_shard"], articles[f"{text}_row"])
        for text in POINTED_COLUMNS
    )
    lists = lists.join(articles, on="article", how="semi", maintain_order="left")
    lists = lists.with_columns(catalog.texts.keywords(lists["shard"], lists["list"]))
    lists = lists.sort("size", descending=True, maintain_order=True)
    keywords = lists.group_by("article").agg(
        index_origin=pl.col("origin").filter(source="index").first(),
        merged_keywords=pl.struct("source", "origin", "keywords"),
        **{
            column: pl.col("keywords").filter(source=source).first()
            for source, column in KEYWORD_COLUMNS.items()
        },
    )
    articles = articles.join(keywords, on="article", how="left")
    # `index_keywords` must be read under the right origin, also without `merged_keywords`.
    return articles.with_columns(origin=pl.coalesce("index_origin", "origin")).select(
        "shard", "row", *ARTICLE
    )
