"""What every route uses: the run that answers, which may change meanwhile, and the templates."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Annotated, Any, TypeVar

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from embedflow.errors import InputError
from embedflow.store.runs import CURRENT, RunRecord, Runs

MOST_REQUEST_BYTES = 1_000_000
"""Unless a route takes files."""

Loaded = TypeVar("Loaded")

_TEMPLATES = Environment(
    loader=PackageLoader("embedflow.web"), autoescape=True, undefined=StrictUndefined
)
_MENU = {"/": "Manuscript", "/batch": "Batch", "/journal": "Journals", "/api": "API"}


class AnsweringRun:
    def __init__(self, runs: Runs, reference: str) -> None:
        self._runs = runs
        self._reference = reference
        self._loaded: dict[Callable[[RunRecord], Any], tuple[str, Any]] = {}
        self._lock = Lock()
        if reference != CURRENT:
            runs.open(reference).kept_for(self)

    def get(self, stage: str, load: Callable[[RunRecord], Loaded]) -> Loaded:
        """What `load` makes of the run that answers for the stage, loaded once for each run."""
        with self._lock, _unavailable():
            run = self._runs.open(self._reference).source_of(stage)
            if load not in self._loaded or self._loaded[load][0] != run.id:
                self._loaded[load] = run.id, load(run)
            return self._loaded[load][1]

    def record(self) -> RunRecord:
        with _unavailable():
            return self._runs.open(self._reference)

    def reading(self) -> dict[str, Any]:
        return self.record().reading

    def caveats(self, stage: str) -> tuple[str, ...]:
        with suppress(InputError):  # the question itself will say what is wrong
            return tuple(filter(None, [self._runs.open(self._reference).caveat(stage)]))
        return ()


@contextmanager
def _unavailable() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise HTTPException(503, str(error)) from None


async def _answering(request: Request) -> AnsweringRun:
    return request.app.state.answering


Answering = Annotated[AnsweringRun, Depends(_answering)]
"""The type of a route's parameter that receives the answering run."""


def page(template: str, path: str, **values: Any) -> HTMLResponse:
    """`path` is the page's place in the menu."""
    return HTMLResponse(_TEMPLATES.get_template(template).render(menu=_MENU, path=path, **values))
