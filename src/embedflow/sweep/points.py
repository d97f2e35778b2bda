"""The runs that make up a sweep."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from embedflow.engine.execution import Execution
from embedflow.engine.request import Request
from embedflow.engine.stage import Stage
from embedflow.errors import InputError
from embedflow.settings.loading import parse_assignments, with_overrides
from embedflow.store.results import check_free_for

SWEEP_FILES = ("sweep.csv", "differences.csv", "report.html")
_MOST_POINTS = 200
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[\]{}]*[\]}])")


@dataclass(frozen=True)
class Point:
    values: dict[str, Any]
    """Of every varied key."""
    label: str
    request: Request


@dataclass(frozen=True)
class Sweep:
    """The others are compared with the first point."""

    points: list[Point]
    out: Path | None

    def has_work(self) -> bool:
        return any(Execution(point.request).has_work() for point in self.points)


def plan_sweep(request: Request, vary: Sequence[str] = ()) -> Sweep:
    """Check every point before any runs. With no `only`, the varied keys choose the studies."""
    varied = _parsed(vary or request.settings.studies.vary)
    one_at_a_time = request.settings.studies.design == "one-at-a-time"
    stages = request.graph(request.settings)
    only = request.only or list(
        dict.fromkeys(s for key in varied for s in _studies_of(key, stages))
    )
    scored = [stage.name for stage in stages if stage.scored]
    shared = replace(request, only=only, out=None, promote=False, until=scored)
    points: dict[str, Point] = {}
    for changes in _changes(varied, one_at_a_time=one_at_a_time):
        settings = with_overrides(request.settings, changes)
        values = {key: _value(settings.model_dump(mode="json"), key) for key in varied}
        named = changes if one_at_a_time or not changes else varied
        label = ", ".join(f"{key}={values[key]}" for key in named) or "as set"
        point = Point(values, label, replace(shared, settings=settings))
        points.setdefault(repr(values), point)
    if len(points) < 2:
        raise InputError("A sweep needs two different values, as in --vary split.seed=0,1.")
    for point in points.values():
        if not Execution(point.request).stages:
            raise InputError(
                f"--only {','.join(only)} gives no score to compare. Add journals, keywords, "
                "finder or similarity."
            )
    if request.out:
        check_free_for(request.out, SWEEP_FILES)
    return Sweep(list(points.values()), request.out)


def _parsed(vary: Sequence[str]) -> dict[str, list[Any]]:
    if not vary:
        raise InputError("Say what to vary, with --vary section.key=a,b,c or with studies.vary.")
    varied: dict[str, list[Any]] = {}
    for assignment in vary:
        key, equals, texts = assignment.partition("=")
        values = [text for text in _COMMA_OUTSIDE_BRACKETS.split(texts) if text.strip()]
        if not (equals and values):
            raise InputError(f"--vary {assignment} lacks values. Write it as section.key=a,b,c.")
        for text in values:
            ((name, value),) = parse_assignments([f"{key}={text}"]).items()
            varied.setdefault(name, []).append(value)
    return varied


def _changes(varied: dict[str, list[Any]], *, one_at_a_time: bool) -> list[dict[str, Any]]:
    size = (sum if one_at_a_time else math.prod)([len(values) for values in varied.values()])
    if size > _MOST_POINTS:
        raise InputError(f"This sweep has {size:,} points, and the limit is {_MOST_POINTS}.")
    if one_at_a_time:
        return [{}, *({key: value} for key, values in varied.items() for value in values)]
    return [dict(zip(varied, values, strict=True)) for values in product(*varied.values())]


def _studies_of(key: str, stages: list[Stage]) -> list[str]:
    """Those that name the key itself, or else its section, or else any key."""
    named = (
        [stage.study for stage in stages if stage.study and name in stage.swept_by]
        for name in (key, key.partition(".")[0], "")
    )
    return next(filter(None, named))


def _value(settings: Any, key: str) -> Any:
    """As the model understood it, so that 1000/1000 and 1k/1k are one point."""
    for name in key.split(".", 2):
        settings = settings[name]
    if isinstance(settings, list):
        return " ".join(map(str, settings))
    return settings if isinstance(settings, int | float | str) else str(settings).lower()
