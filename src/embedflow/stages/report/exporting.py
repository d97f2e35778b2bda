"""Save a finished run's figures, tables and VOSviewer map in a folder."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from embedflow.report.document import Document
from embedflow.report.files import file_writers
from embedflow.report.images import ImageFormat
from embedflow.stages.report.destination import check_free_for
from embedflow.store.results import write_results
from embedflow.store.runs import RunRecord
from embedflow.studies import vosviewer
from embedflow.tables import read_parquet


def export(run: RunRecord, folder: Path, formats: Sequence[ImageFormat], dpi: int) -> list[str]:
    """Gives the names of the files."""
    writers = file_writers(Document.load(run.artifact("report").folder), formats, dpi)
    if run.has("landscape"):
        for name in (vosviewer.MAP_FILE, vosviewer.NETWORK_FILE):
            writers[name] = partial(shutil.copyfile, run.artifact("landscape").folder / name)
    elif run.has("map"):
        journals = read_parquet(run.artifact("map").folder / "journal_map.parquet")
        writers[vosviewer.MAP_FILE] = partial(vosviewer.write_map, journals)
    check_free_for(folder, writers)
    write_results(folder, writers)
    return list(writers)
