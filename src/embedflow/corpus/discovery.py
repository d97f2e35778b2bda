"""From the files, folders and globs that a user names to the files to read."""

import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from embedflow.errors import InputError
from embedflow.files import read_json

RESULTS_LIST = ".embedflow-results.json"
FETCH_MEMORY = ".fetch.json"
PUBMED_FILE = r"(?:pubmed|medline)([0-9]{2})n([0-9]{4})"
"""PubMed numbers its files, and a record in a later one replaces that in an earlier."""
JOURNAL_FACTS, JOURNAL_SIZES = ".journal-facts.", ".journal-sizes."
"""An input with one of these in its name is about journals, as a fetch leaves beside its works."""

_FEWEST_BUNDLED = 16
_BUNDLE_BYTES = 32 << 20
_SMALL_FILE_BYTES = 4 << 20
_WORKSPACE_MARKER = "embedflow-workspace.json"
DOCUMENTS = re.compile(
    r"(readme|licen[cs]e)(\.\w+)?|thumbs\.db|desktop\.ini"
    r"|.*\.(md|rst|pdf|docx?|pptx?|png|jpe?g|gif|svg|py|r|rmd|ipynb|toml|ya?ml|log)",
    flags=re.IGNORECASE,
)
_MANUSCRIPTS = re.compile(r"(?!(readme|licen[cs]e)\.).*\.(pdf|docx?|md)", flags=re.IGNORECASE)
# Hidden files, the lock files of open workbooks, and what macOS adds to archives.
_UNSEEN = (".", "~$", "__MACOSX")
_MOST_LISTED = 5


@dataclass(frozen=True)
class Discovery:
    files: list[Path]
    passed_over: list[tuple[Path, str]]
    companions: list[Path]
    """The files about journals."""
    named: frozenset[Path] = frozenset()
    """The files that were named outright."""


def discover(
    inputs: Sequence[str | Path], others: Sequence[Path] = (), *, documents: bool = False
) -> Discovery:
    """Each file once, in the order given. Files named outright are never passed over.

    `others` are known to hold no articles, though they may lie in an input folder. With
    `documents`, those that may be manuscripts are files to read.
    """
    outright = set()
    known = {path.expanduser().resolve() for path in others}
    found: dict[Path, tuple[Path, str | None]] = {}
    for given in inputs:
        path = Path(given).expanduser().absolute()
        if path.is_file():
            found[path.resolve()] = (path, None)
            outright.add(path)
            continue
        if path.exists() and not path.is_dir():
            raise InputError(f"{given} is a pipe or a device. Save its content as a file.")
        matches = _children(path) if path.is_dir() else _matches(given)
        for match, reason in _walk(matches, {path.resolve()}):
            is_wanted = documents and _MANUSCRIPTS.fullmatch(match.name) and match.is_file()
            if match.resolve() not in known:
                found.setdefault(match.resolve(), (match, None if is_wanted else reason))
    files = [path for path, reason in found.values() if reason is None]
    companions = [p for p in files if JOURNAL_FACTS in p.name or JOURNAL_SIZES in p.name]
    files = [path for path in files if path not in companions]
    if not files:
        named = ", ".join(map(str, inputs)) or "the input"
        raise InputError(f"There is no file of articles in {named}.")
    passed_over = [(path, reason) for path, reason in found.values() if reason]
    return Discovery(files, passed_over, companions, frozenset(outright))


def bundles(sizes: Sequence[int]) -> list[list[int]]:
    """The numbers of the files to read together. Many small ones cost far less that way."""
    if sum(size < _SMALL_FILE_BYTES for size in sizes) < _FEWEST_BUNDLED:
        return [[number] for number in range(len(sizes))]
    groups: list[list[int]] = []
    room = 0
    for number, size in enumerate(sizes):
        if size >= min(room, _SMALL_FILE_BYTES):
            groups.append([])
            room = _BUNDLE_BYTES if size < _SMALL_FILE_BYTES else 0
        groups[-1].append(number)
        room -= size
    return groups


def is_seen(member: str) -> bool:
    """Whether a file in an archive would be, were it unpacked in an input folder."""
    return not any(part.startswith(_UNSEEN) and part.strip(".") for part in member.split("/"))


def listed_results(folder: Path) -> dict[str, list[str]]:
    """The files that embedflow wrote into the folder, each with the digests that it may have."""
    files = read_json(folder / RESULTS_LIST).get("files", {})
    return {name: digests for name, digests in files.items() if Path(name).name == name}


def unfinished_fetches(inputs: Sequence[str | Path]) -> list[Path]:
    """The folders among the inputs whose last fetch stopped early."""
    folders = filter(Path.is_dir, (Path(given).expanduser() for given in inputs))
    return [folder for folder in folders if read_json(folder / FETCH_MEMORY).get("unfinished")]


def check_read(
    reasons: Mapping[Path, str | None], inputs: Sequence[str | Path], *, skip_unreadable: bool
) -> None:
    """A folder may hold a stray file, but not only those, and a named file must be read.

    `reasons` has every file, with why it was passed over if it was.
    """
    unread = {path: why for path, why in reasons.items() if why}
    if len(unread) < len(reasons):
        named = {Path(path).expanduser().absolute() for path in inputs}
        unread = {p: why for p, why in unread.items() if p in named and not skip_unreadable}
    if unread:
        listed = [f"{path}: {why.rstrip('.')}." for path, why in unread.items()]
        raise InputError(" ".join(listed[:_MOST_LISTED]))


def _matches(pattern: str | Path) -> list[Path]:
    names = glob.glob(str(Path(pattern).expanduser()), recursive=True)  # noqa: PTH207
    if not names:
        raise InputError(f"{pattern} does not exist, and matches no file.")
    # A pattern may reach into a workspace from above.
    above = Path(re.split(r"[*?\[]", str(pattern))[0] + "_").expanduser().absolute().parents
    return [
        path
        for path in sorted(Path(name).absolute() for name in names)
        if not any(_is_workspace(folder) for folder in path.parents if folder not in above)
    ]


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from error


def _walk(paths: list[Path], visited: set[Path]) -> Iterator[tuple[Path, str | None]]:
    results = {folder: listed_results(folder) for folder in {path.parent for path in paths}}
    for path in paths:
        if path.name.startswith(_UNSEEN):
            continue
        if path.name in results[path.parent]:
            yield path.parent, "embedflow's own result files in it"
        elif path.is_file():
            yield path, "not a file of articles" if DOCUMENTS.fullmatch(path.name) else None
        elif not path.is_dir():
            yield path, "a broken link, or not a regular file"
        elif _is_workspace(path):
            yield path, "an embedflow workspace"
        elif path.resolve() not in visited:
            visited.add(path.resolve())
            yield from _walk(_children(path), visited)


def _is_workspace(folder: Path) -> bool:
    return (folder / _WORKSPACE_MARKER).exists()
