"""Digests of the code that a module runs, found by reading its imports and importing nothing."""

import hashlib
import os
import re
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from platform import python_version_tuple
from sys import stdlib_module_names

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(
    rb"^[ \t]*(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", flags=re.MULTILINE
)

# These carry values and artifacts to a stage, and shape no output. Settings are keyed by value.
_CARRIERS = (
    "embedflow.engine",
    "embedflow.errors",
    "embedflow.files",
    "embedflow.fingerprint",
    "embedflow.home",
    "embedflow.outputs",
    "embedflow.settings",
    "embedflow.store",
)
_DISTRIBUTIONS = {
    "iso639": "iso639-lang",
    "python_calamine": "python-calamine",
    "Stemmer": "pystemmer",
    "sklearn": "scikit-learn",
}
_BUILT_ON = {"numba": "llvmlite"}

Stamps = dict[str, tuple[int, int, int]]


class Code:
    """The package's source as it is on the disk when this is made."""

    def __init__(self) -> None:
        self._stamps = _stamps(str(_PACKAGE))
        self._source = cache(self._find_source)
        self._read = cache(self._read_source)
        self._closure = cache(self._find_closure)

    def digests(self, module: str) -> dict[str, str]:
        """Of the module, and of each of the package's modules that it imports in turn."""
        own = filter(self._source, sorted(self._closure(module)))
        return {name: self._read(name)[0] for name in own}

    def libraries(self, module: str) -> dict[str, str]:
        """The version of Python, and of each library that the module's import closure names."""
        imported = {name.partition(".")[0] for name in self._closure(module)}
        libraries = imported - stdlib_module_names - {"embedflow"}
        libraries |= {_BUILT_ON[name] for name in libraries & _BUILT_ON.keys()}
        versions = {name: _version(_DISTRIBUTIONS.get(name, name)) for name in sorted(libraries)}
        return {"Python": ".".join(python_version_tuple()[:2]), **versions}

    def edited_since(self, *modules: str) -> list[Path]:
        """The files of the modules' import closures that have been written to since."""
        own = filter(self._source, sorted(frozenset().union(*map(self._closure, modules))))
        files = (file for name in own for file in self._read(name)[2])
        return [file for file in files if _stamp(file) != self._stamps.get(str(file))]

    def _find_closure(self, module: str) -> frozenset[str]:
        found, waiting = {module}, [module]
        while waiting:
            name = waiting.pop()
            if self._source(name):
                imported = {n for n in self._read(name)[1] if not n.startswith(_CARRIERS)}
                waiting += imported - found
                found |= imported
        return frozenset(found)

    def _find_source(self, module: str) -> str | None:
        path = os.sep.join([str(_PACKAGE.parent), *module.split(".")])  # noqa: PTH118
        return next(filter(self._stamps.get, (f"{path}.py", f"{path}{os.sep}__init__.py")), None)

    def _read_source(self, module: str) -> tuple[str, frozenset[str], list[Path]]:
        """The module's digest, imports and files. Its templates and scripts count as its code."""
        path = Path(self._source(module) or "")
        source = path.read_bytes()
        digest, assets = hashlib.sha256(source), _assets(path, source)
        for asset in assets:
            digest.update(asset.read_bytes())
        imports = set()
        for plain, package, names in _IMPORT.findall(source):
            imports.add((plain or package).decode())
            imports |= {(package + b"." + name).decode() for name in re.findall(rb"\w+", names)}
        return digest.hexdigest(), frozenset(imports), [path, *assets]


def _stamps(folder: str) -> Stamps:
    stamps: Stamps = {}
    for entry in os.scandir(folder):
        if not entry.is_dir():
            stamps[entry.path] = _stamp(entry.path)
        elif entry.name != "__pycache__":
            stamps |= _stamps(entry.path)
    return stamps


def _stamp(path: str | Path) -> tuple[int, int, int]:
    try:
        status = os.stat(path)  # noqa: PTH116
    except FileNotFoundError:
        return -1, 0, 0
    return status.st_ino, status.st_size, status.st_mtime_ns


def _assets(path: Path, source: bytes) -> list[Path]:
    """The data files at or below a module that finds files through its own location."""
    if not re.search(rb"__file__|PackageLoader|importlib\.resources", source):
        return []
    files = sorted(file for file in path.parent.rglob("*.*") if file.is_file())
    return [f for f in files if f.suffix != ".py" and "__pycache__" not in f.parts]


@cache
def _version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return "absent"


LOADED = Code()
"""What this process runs. Python does not read a module again when its file changes."""
