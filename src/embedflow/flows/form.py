"""The flows' parameters as the run form shows them, and what the form's blanks mean."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from embedflow.engine.request import EVERY_STUDY
from embedflow.engine.stage import ALWAYS
from embedflow.settings.model import Settings, flattened
from embedflow.stages.graph import graph

UNSET = "none"
"""As in `--set corpus.exclude=none`. A null cannot say this, since Prefect's forms invent nulls."""
EMPTY: tuple[Any, ...] = (None, "", [], {})

_DEFAULTS = flattened(Settings().model_dump()) | {"out": None, "name": None}

DEFAULT_SETTINGS = Settings()
_CHOICE_NAMES = {"null": "not set", "integer": "number", "string": "set", "array": "set"}
_FIRST = ("inputs", "only", "vary", "out", "name", "workspace")
_FORM_WORDS = {
    r"--set ([\w.]+)=(\w+)": r"the setting \1 = \2",
    r"--set\b": "the setting",
    r"Run `embedflow run INPUT` first": "Run the pipeline first",
    r"--only ([a-z,]+) gives": r"Running only \1 gives",
    r"made with --only": "made with only",
    r"Run `embedflow run` without --only, or name another run with --run": "Name another run",
    r"(another|as) --(out|workspace)\b": r'\1 "\2"',
    r"--(out|workspace|only|vary|name)\b": r'the parameter "\1"',
}


def by_key(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters side by side with the settings, whose keys alone have a dot."""
    values = dict(parameters)
    settings = values.pop("settings", None) or {}
    if isinstance(settings, Settings):
        settings = settings.model_dump(exclude_unset=True)
    for name, section in settings.items():
        if "." in name:
            values[name] = section
        elif isinstance(section, Mapping):
            values |= {f"{name}.{key}": value for key, value in section.items()}
        elif section is not None:
            values[f"{name}."] = section  # no setting, and refused as such
    return values


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `by_key`."""
    parameters: dict[str, Any] = {"settings": {}}
    for key, value in values.items():
        section, dot, name = key.partition(".")
        if dot:
            parameters["settings"].setdefault(section, {})[name] = value
        else:
            parameters[key] = value
    return parameters


def as_meant(
    sent: Mapping[str, Any], deployed: Mapping[str, Any], *, scheduled: bool
) -> tuple[dict[str, Any], list[str]]:
    """A run's parameters over its deployment's, and the keys whose blanks were passed over.

    The form of a custom run opens with the deployment's values, so a null there was chosen. That
    of a schedule or an automation opens blank, and sends a null for each field left alone.
    """
    given, values = by_key(sent), by_key(deployed)
    filled_in = all(key in given for key, value in values.items() if value not in EMPTY)
    blanks = EMPTY if scheduled else () if filled_in else (None,)
    passed_over = []
    for key, value in given.items():
        if value not in blanks or (key not in values and key not in _DEFAULTS):
            values[key] = value
        elif _unset(key, values.get(key)) not in EMPTY:
            passed_over.append(key)
    return nested({key: _unset(key, value) for key, value in values.items()}), passed_over


def _unset(key: str, value: Any) -> Any:
    default = _DEFAULTS.get(key, "")
    if default is None and value in ("", UNSET):
        return None
    return [] if isinstance(default, list) and value == [UNSET] else value


def in_form_order(properties: dict[str, Any]) -> dict[str, Any]:
    """The settings come last, being many. The flows' own order is fixed by their callers."""
    names = sorted(properties, key=lambda name: (*_FIRST, name).index(name))
    return {name: properties[name] | {"position": place} for place, name in enumerate(names)}


def in_form_words(message: str) -> str:
    """A message that names the form's fields, where it named the command line's options."""
    for option, words in _FORM_WORDS.items():
        message = re.sub(rf"(?<![^\s(`]){option}", words, message)
    return re.sub(r"^the (?=parameter|setting)", "The ", message)


def _schema() -> dict[str, Any]:
    whole = Settings.model_json_schema()
    definitions = whole.pop("$defs")
    defaults = DEFAULT_SETTINGS.model_dump(mode="json")
    for name, reference in whole["properties"].items():
        section = definitions[reference["$ref"].rpartition("/")[2]]
        whole["properties"][name] = section | {"title": name}
        for key, field in section["properties"].items():
            _describe(field, f"{name}.{key}", defaults[name][key])
    return whole


def _describe(field: dict[str, Any], key: str, default: Any) -> None:
    field["title"] = key
    if default not in (None, [], {}):
        shown = default if isinstance(default, str) else json.dumps(default)
        field["description"] += f" Default: {shown}."
    # The form shows markdown as it is typed.
    field["description"] = field["description"].replace("`", '"')
    field["description"] = in_form_words(field["description"])
    if default is None:
        field["anyOf"].append({"const": UNSET, "type": "string"})
    for choice in field.get("anyOf", []):
        kind = choice.get("type")
        choice["title"] = str(choice.get("const") or _CHOICE_NAMES.get(kind, kind))
        if "const" in choice:
            choice["enum"] = [choice.pop("const")]


def _optional_text(description: str) -> Any:
    choices: Any = [{"type": kind, "title": _CHOICE_NAMES[kind]} for kind in ("string", "null")]
    return Field(description=description, json_schema_extra={"anyOf": choices})


def _study_choices() -> WithJsonSchema:
    studies = dict.fromkeys(stage.study for stage in graph(DEFAULT_SETTINGS))
    names = [study for study in studies if study and study != ALWAYS]
    items = {"type": "string", "enum": [*names, EVERY_STUDY]}
    return WithJsonSchema({"type": "array", "items": items})


FormSettings = Annotated[
    Settings,
    WithJsonSchema(_schema()),
    Field(
        description="Whatever is not given keeps the deployment's value. In a schedule, so does "
        f'"not set": choose "{UNSET}" to do without that value.'
    ),
]
Inputs = Annotated[list[str], Field(description="Files, folders or globs of article records.")]
Studies = Annotated[list[str], _study_choices(), Field(description="The studies to run, or all.")]
SweptStudies = Annotated[
    list[str],
    _study_choices(),
    Field(description="The studies to run. By default, those that the varied settings bear on."),
]
WorkspaceFolder = Annotated[str, Field(description="The folder of the cache and the runs.")]
OutFolder = Annotated[
    str | None,
    _optional_text(f'A folder for the results. With "{UNSET}" they stay in the workspace.'),
]
RunName = Annotated[str | None, _optional_text("A name for the run, which also keeps it from gc.")]
