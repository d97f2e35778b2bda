"""What the user asks to be run, and which of the graph's stages that takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from graphlib import TopologicalSorter
from pathlib import Path

from embedflow.engine.stage import ALWAYS, Stage
from embedflow.errors import InputError
from embedflow.settings.model import Settings

EVERY_STUDY = "all"


@dataclass(frozen=True)
class Request:
    graph: Callable[[Settings], list[Stage]]
    inputs: Sequence[str | Path]
    """Files, folders or globs."""
    settings: Settings
    only: Sequence[str]
    workspace: Path
    out: Path | None = None
    name: str | None = None
    promote: bool = True
    """Whether the run becomes the workspace's current one."""
    until: Sequence[str] = ()
    """If given, only these stages and what they use are run, and no result file is written."""

    @property
    def is_sweep_point(self) -> bool:
        return bool(self.until) and not self.promote


def selected_stages(request: Request) -> list[Stage]:
    """The chosen studies' stages and all that they need, each after its inputs."""
    declared = {stage.name: stage for stage in request.graph(request.settings)}
    studies = {stage.study for stage in declared.values() if stage.study}
    _check_studies(request, studies - {ALWAYS} | {EVERY_STUDY})
    wanted = studies if EVERY_STUDY in request.only else {*request.only, ALWAYS}
    roots = [name for name, stage in declared.items() if stage.study in wanted]
    chosen = _reachable(roots, {name: stage.needs for name, stage in declared.items()})

    kept: dict[str, Stage] = {}
    upstream = {name: stage.upstream for name, stage in declared.items() if name in chosen}
    for name in TopologicalSorter(upstream).static_order():
        if name in chosen:
            stage = declared[name]
            wants = tuple(other for other in stage.wants if other in kept)
            # A stage that only gathers others is dropped when there is nothing to gather.
            if stage.needs or wants or not stage.wants:
                kept[name] = replace(stage, wants=wants)
    if request.until:
        ends = [name for name in request.until if name in kept]
        used = _reachable(ends, {name: stage.upstream for name, stage in kept.items()})
        kept = {name: stage for name, stage in kept.items() if name in used}
    return list(kept.values())


def _reachable(roots: list[str], edges: dict[str, tuple[str, ...]]) -> set[str]:
    found = set(roots)
    while more := {other for name in found for other in edges[name]} - found:
        found |= more
    return found


def _check_studies(request: Request, studies: set[str]) -> None:
    for name in request.only:
        if name not in studies:
            nearest = get_close_matches(name, studies, n=1)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            raise InputError(
                f"There is no study {name!r}.{hint} Choose from {', '.join(sorted(studies))}."
            )
