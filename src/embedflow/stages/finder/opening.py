"""The finder of a finished run."""

from embedflow.finder.finder import Finder
from embedflow.finder.folder import FinderFolder
from embedflow.store.runs import RunRecord


def finder_of(run: RunRecord) -> Finder:
    map_file = run.artifact("map").folder / "journal_map.parquet" if run.has("map") else None
    folder = FinderFolder(run.artifact("finder").folder, run.id, map_file)
    return Finder(folder, {"corpus.columns": run.settings["corpus"]["columns"]})
