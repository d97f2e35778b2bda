"""How one stage's output is handed to later stages, the report and questions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self, TypeVar

Reader = TypeVar("Reader")


class Stored(Protocol):
    """An artifact, as far as a computation knows it."""

    @property
    def folder(self) -> Path: ...

    @property
    def facts(self) -> dict[str, Any]: ...

    @property
    def notes(self) -> dict[str, Any]: ...


class Outputs(Protocol):
    """Those of some stages: a build function's inputs, or all of a finished run's."""

    def has(self, stage: str) -> bool: ...

    def artifact(self, stage: str) -> Stored: ...

    def parts(self, stage: str) -> Sequence[Stored]: ...


class FinishedRun(Outputs, Protocol):
    @property
    def id(self) -> str: ...

    @property
    def settings(self) -> dict[str, Any]: ...

    @property
    def facts(self) -> dict[str, dict[str, Any]]: ...

    @property
    def reading(self) -> dict[str, Any]: ...

    def kept_for(self, reader: Reader) -> Reader: ...


@dataclass(frozen=True)
class Output:
    """A subclass owns the file names and columns of one stage. It is cheap to send to a worker."""

    stage: ClassVar[str]
    folder: Path
    facts: Mapping[str, Any]

    @classmethod
    def of(cls, outputs: Outputs) -> Self:
        stored = outputs.artifact(cls.stage)
        return cls(stored.folder, stored.facts)
