"""Settings from a preset, a TOML file and single overrides, in rising priority."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from embedflow.errors import InputError
from embedflow.settings.model import Settings, flattened

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "vectors.min_count": 25,
        "vectors.epochs": 1,
        "vectors.for_keywords": "fasttext",
        "split.min_articles": 150,
    },
}
_BACKSLASHES = (
    r"Between double quotes a backslash starts an escape: write a path as 'C:\data\file.csv', "
    "in single quotes, or with forward slashes."
)


def load_settings(
    config: str | Path | None = None,
    preset: str | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Settings:
    """`overrides` may be keyed as {"split.seed": 1} or as {"split": {"seed": 1}}."""
    if preset is not None and preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    values = dict(PRESETS[preset]) if preset else {}
    if config is not None:
        values |= _read_config(Path(config).expanduser())
    return with_overrides(Settings(), values | _by_key(overrides or {}))


def with_overrides(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    """The settings with these keys changed, and all others as they were."""
    sections = settings.model_dump()
    for key, value in _by_key(overrides).items():
        section, _, rest = key.partition(".")
        name, _, entry = rest.partition(".")
        if name not in sections.get(section, {}):
            raise InputError(_unknown(key))
        if entry and not isinstance(sections[section][name], dict):
            raise InputError(_unknown(key))
        sections[section][name] = sections[section][name] | {entry: value} if entry else value
    try:
        changed = Settings.model_validate(sections)
    except ValidationError as error:
        raise InputError(_explained(error)) from None
    for key, value in flattened(changed.model_dump()).items():
        if _has_escape(value):
            raise InputError(f"The path in {key} has a control character. {_BACKSLASHES}")
    return changed


def _has_escape(value: Any) -> bool:
    r"""In TOML, "C:\temp\new.csv" is no error: it holds a tab and a line feed."""
    if isinstance(value, list | tuple):
        return any(map(_has_escape, value))
    return isinstance(value, Path) and any(character in str(value) for character in "\b\t\n\f\r")


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """The values of `--set section.key=value`."""
    values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment} lacks a value. Write it as section.key=value.")
        key = key.strip().lower().replace("-", "_")
        values[key] = parse_value(key, text.strip())
    return values


def parse_value(key: str, text: str) -> Any:
    """Text stays text for the model to convert, except for lists, tables and "none"."""
    if text.startswith(("[", "{", '"', "'")):
        try:
            return tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            if "\\" in text and '"' in text:
                raise InputError(f"Cannot read the value of {key}. {_BACKSLASHES}") from None
            text = text.removeprefix("[").removesuffix("]")
    default = flattened(Settings().model_dump()).get(key, "")
    if isinstance(default, list | tuple):
        return [item.strip() for item in text.split(",") if item.strip()]
    return None if default is None and text.lower() in ("", "none", "null") else text


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = _by_key(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        is_escape = re.match("Unescaped|Invalid hex|Escaped character", str(error))
        advice = f" {_BACKSLASHES}" if is_escape else ""
        raise InputError(
            f"The settings file {path} is not TOML in UTF-8: {error}.{advice}"
        ) from None
    # A file's relative paths start at the file, so that it means the same from any folder.
    parsed = flattened(with_overrides(Settings(), values).model_dump())
    return {key: _from(path.parent, parsed.get(key, value)) for key, value in values.items()}


def _from(folder: Path, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_from(folder, item) for item in value]
    return (folder / value.expanduser()).absolute() if isinstance(value, Path) else value


def _by_key(values: Mapping[str, Any]) -> dict[str, Any]:
    keyed: dict[str, Any] = {}
    for key, value in values.items():
        if "." not in key and isinstance(value, Mapping):
            keyed |= {f"{key}.{name}": each for name, each in value.items()}
        else:
            keyed[key] = value
    return keyed


def _unknown(key: str) -> str:
    keys = list(flattened(Settings().model_dump()))
    same_name = [other for other in keys if other.split(".")[1] == key.rpartition(".")[2]]
    nearest = get_close_matches(key, same_name or keys, n=1, cutoff=0.3)
    return f"There is no setting {key}." + (f" Did you mean {nearest[0]}?" if nearest else "")


def _explained(error: ValidationError) -> str:
    """The first setting at fault, with every form that it could have taken."""
    problems = error.errors()
    place = problems[0]["loc"][:2]
    demands = [p["msg"].removeprefix("Value error, ") for p in problems if p["loc"][:2] == place]
    subject = ".".join(map(str, place))
    given = f" = {problems[0]['input']!r}" if len(place) == 2 else ""
    return f"Bad setting {subject}{given}: {'; or '.join(dict.fromkeys(demands)).rstrip('.')}."
