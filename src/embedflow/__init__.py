"""Content models, journal matching and keyword scores from article records."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from embedflow.api import Run, list_runs, open_finder, open_run, plan, run
    from embedflow.articles.transformer import ContentModel
    from embedflow.corpus.manuscripts import Manuscripts
    from embedflow.errors import InputError
    from embedflow.finder.filters import JournalFilter
    from embedflow.finder.finder import Finder
    from embedflow.settings.loading import load_settings
    from embedflow.settings.model import Settings
    from embedflow.sheets.answers import AnswerSheet

__all__ = [
    "AnswerSheet",
    "ContentModel",
    "Finder",
    "InputError",
    "JournalFilter",
    "Manuscripts",
    "Run",
    "Settings",
    "list_runs",
    "load_settings",
    "open_finder",
    "open_run",
    "plan",
    "run",
]

_MODULES = {
    "AnswerSheet": "sheets.answers",
    "ContentModel": "articles.transformer",
    "Finder": "finder.finder",
    "InputError": "errors",
    "JournalFilter": "finder.filters",
    "Manuscripts": "corpus.manuscripts",
    "Settings": "settings.model",
    "load_settings": "settings.loading",
}


def __getattr__(name: str) -> Any:
    """Import on first use: every command and worker loads this file."""
    if name not in __all__:
        raise AttributeError(f"module 'embedflow' has no attribute {name!r}")
    return getattr(import_module(f"embedflow.{_MODULES.get(name, 'api')}"), name)
