"""The finder of a finished run."""

from embedflow.finder.finder import Finder
from embedflow.finder.folder import FinderFolder
from embedflow.store.leases import reading
from embedflow.store.runs import RunRecord


def finder_of(run: RunRecord) -> Finder:
    map_file = run.artifact("map").folder / "journal_map.parquet" if run.has("map") else None
    defaults = {"size_prior": run.facts.get("rank finder", {}).get("size_prior", True)}
    folder = FinderFolder(run.artifact("finder").folder, run.id, map_file, defaults)
    return reading(run.layout, run.id, Finder(folder, run.reading))
