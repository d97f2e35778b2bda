"""Digests of the code that a module runs, found by reading its imports and importing nothing."""

import hashlib
import re
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from sys import stdlib_module_names

_SOURCE_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(
    rb"^[ \t]*(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", flags=re.MULTILINE
)

# These carry values and artifacts to a stage, and shape no output. Settings are keyed by value.
_CARRIERS = (
    "embedflow.errors",
    "embedflow.files",
    "embedflow.jit",
    "embedflow.settings",
    "embedflow.stages.job",
    "embedflow.store",
)
_DISTRIBUTIONS = {
    "python_calamine": "python-calamine",
    "Stemmer": "pystemmer",
    "sklearn": "scikit-learn",
}


def code_digests(module: str) -> dict[str, str]:
    """A digest for the module and for each of the package's modules that it imports in turn."""
    return {name: _read(name)[0] for name in sorted(_closure(module)) if _source(name)}


def library_versions(module: str) -> dict[str, str]:
    """The version of each library that the module's import closure names."""
    imported = {name.partition(".")[0] for name in _closure(module)}
    libraries = imported - stdlib_module_names - {"embedflow"}
    return {name: _version(_DISTRIBUTIONS.get(name, name)) for name in sorted(libraries)}


@cache
def _closure(module: str) -> frozenset[str]:
    found, waiting = {module}, [module]
    while waiting:
        name = waiting.pop()
        if _source(name):
            imported = {other for other in _read(name)[1] if not other.startswith(_CARRIERS)}
            waiting += imported - found
            found |= imported
    return frozenset(found)


@cache
def _source(module: str) -> Path | None:
    if module.partition(".")[0] != "embedflow":
        return None
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    return next((p for p in (path.with_suffix(".py"), path / "__init__.py") if p.is_file()), None)


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """The module's digest and imports. Its templates and scripts count as its code."""
    path = _source(module)
    assert path
    source = path.read_bytes()
    digest = hashlib.sha256(source)
    for asset in _assets(path, source):
        digest.update(asset.read_bytes())
    imports = set()
    for plain, package, names in _IMPORT.findall(source):
        imports.add((plain or package).decode())
        imports |= {(package + b"." + name).decode() for name in re.findall(rb"\w+", names)}
    return digest.hexdigest(), frozenset(imports)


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
