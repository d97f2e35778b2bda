"""What the parameters of a deployment's run mean, given the form that they came from."""

from collections.abc import Mapping
from typing import Any

from embedflow.settings.model import Settings, flattened

UNSET = "none"
"""As in `--set corpus.exclude=none`. A null cannot say this, since Prefect's forms invent nulls."""
EMPTY: tuple[Any, ...] = (None, "", [], {})

_DEFAULTS = flattened(Settings().model_dump()) | {"out": None, "name": None}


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
