"""A report's charts and tables as files: in one archive, or in the folder of `export`."""

import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import polars as pl

from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.engine.stage import Job
from embedflow.journals import vosviewer
from embedflow.journals.places import JournalPlaces
from embedflow.keywords.thesaurus import variants
from embedflow.report.document import Chart, Document, Table
from embedflow.report.images import ImageFormat, draw
from embedflow.spreadsheet import as_text
from embedflow.store.results import check_free_for, deliver
from embedflow.store.runs import RunRecord
from embedflow.tables import parquet_writer

_ARTICLE_VECTORS = "article_vectors.parquet"
_NUMBER = re.compile(r"[-−+]?[\d,.]+%?")


def build(job: Job) -> None:
    writers = file_writers(Document.load(job.artifact("report").folder), ("svg", "png"), dpi=300)
    with ZipFile(job.out / "figures.zip", "w") as archive:
        for done, (name, write) in enumerate(writers.items()):
            job.advance(done, len(writers))
            write(job.scratch / name)
            # A bare ZipInfo has no time of day, so the archive's bytes can be reproduced.
            archive.writestr(ZipInfo(name), (job.scratch / name).read_bytes(), ZIP_DEFLATED)


def export(run: RunRecord, folder: Path, formats: Sequence[ImageFormat], dpi: int) -> list[str]:
    """Gives the names of the files."""
    writers = file_writers(Document.load(run.artifact("report").folder), formats, dpi)
    if run.has("landscape"):
        for name in (vosviewer.MAP_FILE, vosviewer.NETWORK_FILE):
            writers[name] = partial(shutil.copyfile, run.artifact("landscape").folder / name)
    elif run.has("map"):
        writers[vosviewer.MAP_FILE] = partial(vosviewer.write_map, JournalPlaces.of(run).table())
    if run.has("vectors") and run.format > 1:  # format 1 kept its tokens in another way
        writers[_ARTICLE_VECTORS] = partial(_write_vectors, run)
    if Selected.of(run).keyword_lists().head(1).collect().height:
        writers[vosviewer.THESAURUS_FILE] = partial(_write_thesaurus, run)
    check_free_for(folder, writers)
    deliver(folder, writers)
    return list(writers)


def _write_vectors(run: RunRecord, path: Path) -> None:
    from embedflow.articles.transformer import article_vectors  # scikit-learn is slow to import

    with parquet_writer(path, "none") as write:
        for part in article_vectors(run):
            write(part)


def _write_thesaurus(run: RunRecord, path: Path) -> None:
    vosviewer.write_thesaurus(variants(Selected.of(run), ShardTexts.of(run)), path)


def file_writers(
    document: Document, formats: Iterable[ImageFormat], dpi: int
) -> dict[str, Callable[[Path], object]]:
    """How to write each file, by name."""
    writers: dict[str, Callable[[Path], object]] = {}
    for block in (block for section in document.sections for block in section.blocks):
        if isinstance(block, Chart):
            for suffix in formats:
                writers[f"{block.name}.{suffix}"] = partial(_write_image, block, suffix, dpi)
        elif isinstance(block, Table):
            writers[f"{block.name}.csv"] = partial(_write_table, block)
    return writers


def _write_image(chart: Chart, image_format: ImageFormat, dpi: int, path: Path) -> None:
    path.write_bytes(draw(chart, image_format, dpi))


def _write_table(table: Table, path: Path) -> None:
    """As it is shown, rounded."""
    lines = [table.labels, *([cell.text for cell in row] for row in table.rows)]
    cells = pl.DataFrame(
        [[_spreadsheet_cell(text) for text in line] for line in lines], orient="row"
    )
    cells.write_csv(path, include_header=False, include_bom=True)


def _spreadsheet_cell(text: str) -> str:
    return text.replace("−", "-") if _NUMBER.fullmatch(text) else as_text(text)
