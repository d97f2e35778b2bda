"""The libraries that are installed only where they have wheels, which `pyproject.toml` tells."""

from functools import cache
from importlib.util import find_spec

from embedflow.errors import InputError

_COMES_WITH = {"gensim": "Python 3.11 to 3.13", "pyemd": "Python 3.12 or later"}


@cache
def is_installed(library: str) -> bool:
    return find_spec(library) is not None


def lacking(library: str, feature: str) -> str | None:
    """Why the feature cannot be had here, if it cannot."""
    if is_installed(library):
        return None
    return (
        f"{feature} needs {library}, which is not installed: it comes with embedflow on "
        f"{_COMES_WITH[library]}."
    )


def require(library: str, feature: str) -> None:
    if reason := lacking(library, feature):
        raise InputError(reason)
