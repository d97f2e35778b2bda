"""LaTeX source as one text, with its inputs in place and its authors' macros expanded.

Nothing is run, and no file outside the manuscript's folder is opened.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from embedflow.corpus.readers.source import Source, Unreadable

MOST_CHARACTERS = 30_000_000
"""Of all the files together. Some keep their whole library in one .bib."""
MOST_FILES = 1_000
MOST_EXPANDED = 5_000_000

_DEEPEST = 12
_COMMENT = re.compile(r"(\\.)|%[^\n]*+(?:\n[ \t]*+(?!\n))?")
_LEFT_OUT = re.compile(
    r"\\begin\{(comment|verbatim|lstlisting|minted|CCSXML)\}.*?(?:\\end\{\1\}|\Z)"
    r"|(?<![a-zA-Z])\\iffalse\b.*?(?:\\fi\b|\\else\b|\Z)",
    re.DOTALL,
)
_INPUT = re.compile(
    r"\\(?:input|include|subfile|(?:sub)?import\*?\{([^{}]{0,200})\})"
    r"(?:\s{0,9}\{([^{}]{1,200})\}| ([\w./-]{1,200}))"
)
_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand)\*?\s{0,9}\{?\s?\\([a-zA-Z@]+)\s?\}?"
    r"\s{0,9}(?:\[([0-9])\])?\s{0,9}(?:\[([^\]]{0,200})\])?"
    r"|\\[gex]?def\s?\\([a-zA-Z@]+)((?:#[0-9]){0,9})"
    r"|\\(?:re)?newenvironment\*?\{[^{}]{1,50}\}(?:\[[^\]]{0,50}\]){0,2}"
)
_MACRO = re.compile(r"\\([a-zA-Z]+|.)", re.DOTALL)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_SPACE = re.compile(r"\*?[ \t]*+\n?[ \t]*+")
_OPTION = re.compile(r"\[((?:[^\]{]|\{[^{}]{0,200}\}){0,500}+)\]\s*+")
_STRUCTURE = re.compile(r"(?i)title|abstract|key?wo?r?ds?|(?:sub)*section|begin|end|bib.*|and|sep")
"""What these mean matters more than how a manuscript has chosen to show them."""


@dataclass
class Project:
    """The files of one manuscript."""

    main: Path
    root: Path
    encoding: str | None = None
    used: set[Path] = field(default_factory=set)
    lacking: list[str] = field(default_factory=list)
    """The files that it names, but that are not in its folder."""
    _characters: int = 0
    _reads: int = 0

    def find(self, name: str, suffix: str) -> Path | None:
        name = name.strip(' "\n')
        # Checked by name first: to resolve a network path is to ask that host.
        if re.match(r"[/\\~]|\w:", name) or "\0" in name:
            return None
        for each in (name + suffix, name):
            try:
                path = (self.main.parent / each).resolve()
                if path.is_relative_to(self.root.resolve()) and path.is_file():
                    return path
            except (OSError, RuntimeError):  # a name too long, or a loop of links
                return None
        return None

    def read(self, path: Path) -> str:
        self.used.add(path.resolve())
        try:
            with Source(path, self.encoding).text() as file:
                text = file.read(MOST_CHARACTERS + 1)
        except Unreadable as error:
            raise Unreadable(f"in {path.name}, {error}") from error
        self._characters, self._reads = self._characters + len(text), self._reads + 1
        if self._characters > MOST_CHARACTERS or self._reads > MOST_FILES:
            raise Unreadable(
                f"its files have over {MOST_CHARACTERS:,} characters or {MOST_FILES:,} files"
            )
        return text

    def source(self, path: Path, within: tuple[Path, ...] = ()) -> str:
        within = (*within, path.resolve())

        def included(found: re.Match[str]) -> str:
            name = str(Path(found[1] or "", found[2] or found[3]))
            if not (inner := self.find(name, ".tex")):
                self.lacking += [] if "#" in name else [name]
            elif inner not in within and len(within) < _DEEPEST:
                return self.source(inner, within).replace("\\end{document}", "") + "\n"
            return " "

        return _INPUT.sub(included, without_comments(self.read(path)))


def without_comments(text: str) -> str:
    return _LEFT_OUT.sub(" ", _COMMENT.sub(lambda found: found[1] or "", text))


class Braces:
    """Reads the arguments of a text's commands."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._closing: dict[int, int] = {}
        opened = []
        for brace in _BRACE.finditer(text):
            if brace[0] == "{":
                opened.append(brace.start())
            elif brace[0] == "}" and opened:
                self._closing[opened.pop()] = brace.start()

    def option(self, place: int) -> tuple[str | None, int]:
        found = _OPTION.match(self.text, self._after_space(place))
        return (found[1], found.end()) if found else (None, place)

    def arguments(self, place: int, most: int) -> tuple[list[str], int]:
        """Those in braces from here on, and where they end."""
        found: list[str] = []
        while len(found) < most and (start := self._after_space(place)) in self._closing:
            place = self._closing[start] + 1
            found.append(self.text[start + 1 : place - 1])
        return found, place

    def uses(self, names: str, most: int = 1) -> Iterator[list[str]]:
        """The arguments at each use of a command. `names` is a pattern."""
        end = 0
        for command in re.finditer(rf"\\(?:{names})(?![a-zA-Z])", self.text):
            if command.start() >= end:
                arguments, end = self.arguments(self.option(command.end())[1], most)
                yield from [arguments] if arguments else []

    def _after_space(self, place: int) -> int:
        space = _SPACE.match(self.text, place)
        return space.end() if space else place


@dataclass(frozen=True)
class Macro:
    body: str
    n_arguments: int = 0
    default: str | None = None
    """Of a first argument that is optional."""


def definitions(text: str) -> tuple[str, dict[str, Macro]]:
    """The text without them, and the macros by name."""
    braces, macros, kept, end = Braces(text), {}, [], 0
    for found in _DEFINITION.finditer(text):
        if found.start() < end:
            continue
        name, count = found[1] or found[4], int(found[2] or len(found[5] or "") // 2)
        kept.append(text[end : found.start()])
        bodies, end = braces.arguments(found.end(), 1 if name else 2)
        is_structure = name and _STRUCTURE.fullmatch(name) and (count or name.islower())
        if (
            name
            and bodies
            and not is_structure
            and f"\\{name}" not in re.findall(r"\\\w+", bodies[0])
        ):
            macros[name] = Macro(bodies[0], count, found[3])
    return "".join([*kept, text[end:]]), macros


def expanded(text: str, macros: dict[str, Macro]) -> str:
    room = MOST_EXPANDED
    for _ in range(_DEEPEST):
        braces, pieces, end = Braces(text), [], 0
        for found in _MACRO.finditer(text):
            if found.start() < end or not (macro := macros.get(found[1])):
                continue
            pieces.append(text[end : found.start()])
            given, end = [], found.end()
            if macro.default is not None:
                option, end = braces.option(end)
                given.append(macro.default if option is None else option)
            arguments, end = braces.arguments(end, macro.n_arguments - len(given))
            given += [*arguments, *[""] * 9]
            for number, piece in enumerate(re.split("#([1-9])", macro.body)):
                pieces.append(given[int(piece) - 1] if number % 2 else piece)
                if (room := room - len(pieces[-1]) - 1) < 0:
                    raise Unreadable(f"its macros expand to over {MOST_EXPANDED:,} characters")
            # So that a command at the body's end does not run into the letters that follow.
            pieces.append("{}" if text[end : end + 1].isalpha() else "")
        if not pieces:
            break
        text = "".join([*pieces, text[end:]])
    return text
