"""An existing Dask cluster, and the checks that its workers can do this run's work."""

import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import cloudpickle

from embedflow.corpus.discovery import discover
from embedflow.engine.execution import Execution
from embedflow.engine.workers import use_one_blas_thread
from embedflow.errors import InputError
from embedflow.fingerprint import LOADED
from embedflow.parallel import Item, Result

_SECONDS_TO_CONNECT = 5
_INSTALL = "Install the same embedflow and libraries on every worker, and restart the workers."


@dataclass(frozen=True)
class Needs:
    """What a worker must share with the driver. Else its results would be stored under a key
    that promises other code."""

    modules: tuple[str, ...]
    software: frozenset[tuple[str, str]]
    workspace: Path
    sign: Path
    """A file that only this run's workspace holds."""
    input_folders: tuple[Path, ...]


class RemoteSite:
    def __init__(self, address: str, execution: Execution) -> None:
        self._address = address
        self._client: Any = None
        modules = tuple(sorted({stage.module for stage in execution.stages}))
        sign = execution.workspace.layout.leases / execution.id
        sign.touch()
        folders = {path.absolute().parent for path in discover(execution.request.inputs).files}
        self._needs = Needs(
            modules, _software(modules), execution.workspace.path, sign, tuple(sorted(folders))
        )

    def connect(self) -> Any:
        from distributed import Client

        self.close()
        try:
            self._client = Client(self._address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, RuntimeError, TypeError) as error:
            raise InputError(
                f"Cannot reach the Dask scheduler at {self._address} ({error}). Check that it is "
                "running, and that cluster.address is right."
            ) from None
        answers = self._client.run(
            pickle.loads, pickled_call(_check, self._needs), on_error="return"
        )
        for worker, answer in answers.items():
            if isinstance(answer, ImportError | AttributeError):
                raise lacking(worker, answer)
            if isinstance(answer, InputError):
                raise InputError(f"{answer} (Worker {worker})")
        return self._client

    def wrap(self, function: Callable[[Item], Result]) -> Callable[[Item], Result]:
        # Checked with every task too, since a worker may join at any time.
        return partial(_checked, self._needs, cloudpickle.dumps(function))

    def close(self) -> None:
        if self._client:
            self._client.close(timeout=2)


def lacking(worker: str, error: Exception) -> InputError:
    return InputError(f"The Dask worker {worker} cannot load embedflow ({error}). {_INSTALL}")


def _checked(needs: Needs, function: bytes, item: Any) -> Any:
    _check(needs)
    call = pickle.loads(function)
    use_one_blas_thread()
    result = call(item)
    if edited := LOADED.edited_since(*needs.modules):
        raise InputError(f"{edited[0]} was edited after a Dask worker had started. {_INSTALL}")
    return result


@cache
def _check(needs: Needs) -> None:
    if differences := {name for name, _ in needs.software ^ _software(needs.modules)}:
        shown = ", ".join(sorted(differences)[:5])
        raise InputError(f"A Dask worker has another version of {shown}. {_INSTALL}")
    if not os.access(needs.sign, os.W_OK):
        raise InputError(
            f"A Dask worker cannot see or write the workspace {needs.workspace}. Put it on a "
            "shared disk that every worker mounts at the same path."
        )
    for folder in needs.input_folders:
        if not folder.is_dir():
            raise InputError(
                f"A Dask worker cannot see the input folder {folder}. Put it on a shared disk "
                "that every worker mounts at the same path."
            )


def _software(modules: tuple[str, ...]) -> frozenset[tuple[str, str]]:
    versions: dict[str, str] = {}
    for module in modules:
        versions |= LOADED.digests(module) | LOADED.libraries(module)
    return frozenset(versions.items())


@dataclass(frozen=True)
class _Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


def pickled_call(function: Callable[..., Any], *arguments: Any) -> bytes:
    return cloudpickle.dumps(_Call(function, arguments))
