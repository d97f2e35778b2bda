"""A finder's folder, each part of which is read when it is first needed."""

import json
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from embedflow.arrays import load_arrays
from embedflow.errors import InputError
from embedflow.files import patiently
from embedflow.finder.article_index import ArticleIndex
from embedflow.finder.citing import REFERENCE_FEATURES
from embedflow.finder.model import Model
from embedflow.finder.terms import FEATURES, TermIds
from embedflow.journals.facts.table import with_facts
from embedflow.signals import known
from embedflow.tables import read_parquet
from embedflow.text.tokenizer import TOKENIZERS

if TYPE_CHECKING:
    from embedflow.citations.matching import ReferenceMatcher

FORMAT = 2

DESCRIPTION = "finder.json"
MODEL = "model"
INDEX = "index"
WORDS = "words.parquet"
STEMS = "stems.parquet"
JOURNALS = "journals.parquet"
ARTICLES = "articles.arrow"
FITS = "fits.parquet"
COMPETITORS = "competitors.parquet"
MAP = "journal_map.parquet"
MATCHER = "references"
OTHERS = "other_journals.parquet"
FACTS = "journal_facts.parquet"
CALIBRATION = "calibration.parquet"


_UNBOUNDED = np.array([-np.inf, np.inf], np.float32)
_RERANKED = {
    "bounds": _UNBOUNDED,
    "signals": [
        *("logit", "logit behind the best", "cosine", "cosine behind the best"),
        *("log size", "focus", "centrality", "log length"),
    ],
}
FORMAT_1_DESCRIPTION = {
    "tokenizer": "english-words",
    "features": "sublinear TF-IDF of words, pairs, stems and title stems",
}
FORMAT_1_MODEL = {
    "reranker": {
        "for_long": _RERANKED,
        "for_short": _RERANKED,
        "size_weight": np.float32(0.5),
        "longest_short_text": 60,
        "shortlist": 2**31 - 1,
    },
    "citation_weight": 0,
    "field_weights": [],
    "outsiders": {
        "bounds": _UNBOUNDED,
        "signals": [
            *("expected log probability", "expected logit", "expected cosine"),
            *("expected log size", "expected focus", "expected centrality"),
            *("highest log probability", "highest logit", "highest cosine", "mean cosine"),
            *("known words", "known pairs", "log length"),
        ],
    },
    "floors": {
        "signals": [
            *("known words", "known pairs", "nearest journal"),
            *("no foreign function words", "no unusual function words"),
        ]
    },
}


def _format_1_model(n_journals: int) -> dict[str, Any]:
    """What that format left unsaid."""
    every, none = np.arange(n_journals, dtype=np.int32), np.zeros(n_journals, np.float32)
    lacking = dict.fromkeys(("without_abstracts", "without_references", "log_sampling"), none)
    scorer = {"cells": {"whole_journals": every}, "trait_names": ["focus", "centrality"]}
    return FORMAT_1_MODEL | {"journals": {"rows": every, **lacking}, "scorer": scorer}


@dataclass(frozen=True)
class FinderFolder:
    path: Path
    run: str
    beside: Mapping[str, Path]
    """The map and the facts, if there are any. They are no part of the fit."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The run's settings for questions, which are no part of the fit."""

    @classmethod
    def exported(cls, path: Path) -> Self:
        """Checks that the folder is a whole export, in a format that this version reads."""
        try:
            description = json.loads((path / DESCRIPTION).read_bytes())
            found, run, sizes = (description[key] for key in ("format", "run", "bytes"))
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{path} is no exported finder. `embedflow recommend --export DIR` makes one."
            ) from None
        _check_format(found, path)
        present = _sizes(path)
        if faulty := [name for name, size in sizes.items() if present.get(name) != size]:
            raise InputError(f"{path / faulty[0]} is missing or cut short. Copy the folder again.")
        return cls(path, run, {name: path / name for name in (MAP, FACTS) if name in sizes})

    @cached_property
    def description(self) -> dict[str, Any]:
        description = json.loads((self.path / DESCRIPTION).read_bytes())
        _check_format(description["format"], self.path)
        if description["format"] == 1:
            description |= FORMAT_1_DESCRIPTION
        known("tokenizer", description["tokenizer"], TOKENIZERS)
        known("features", description["features"], [FEATURES])
        if name := description.get("reference_features"):
            known("features", name, [REFERENCE_FEATURES])
        return {**self.defaults, **description}

    @cached_property
    def model(self) -> Model:
        is_first = self.description["format"] == 1
        implied = _format_1_model(self.description["journals"]) if is_first else {}
        return load_arrays(Model, self.path / MODEL, given=implied, writable=True)

    @cached_property
    def lexicon(self) -> TermIds:
        first_free_id = self.model.scorer.terms.first_free_id
        return TermIds(
            self._table(WORDS), self._table(STEMS), first_free_id, self.description["tokenizer"]
        )

    @cached_property
    def matcher(self) -> "ReferenceMatcher":
        from embedflow.citations.matching import ReferenceMatcher  # most questions cite nothing

        return ReferenceMatcher.load(self.path / MATCHER)

    @property
    def reads_references(self) -> bool:
        return (self.path / MATCHER).exists()

    @cached_property
    def others(self) -> pl.DataFrame | None:
        """The corpus's journals that are no candidates, and `why`."""
        return self._table(OTHERS) if (self.path / OTHERS).exists() else None

    @cached_property
    def journals(self) -> pl.DataFrame:
        """The candidates. `x` and `y` are null for one that is not on the map."""
        journals = self._table(JOURNALS)
        if FACTS in self.beside:
            journals = with_facts(journals, read_parquet(self.beside[FACTS]))
        if MAP not in self.beside:
            return journals.with_columns(x=pl.lit(None, pl.Float32), y=pl.lit(None, pl.Float32))
        places = read_parquet(self.beside[MAP], ["journal", "x", "y"])
        return journals.join(places, on="journal", how="left", maintain_order="left")

    @cached_property
    def index(self) -> ArticleIndex:
        return load_arrays(ArticleIndex, self.path / INDEX, writable=True)

    @cached_property
    def articles(self) -> pl.DataFrame:
        return pl.scan_ipc(self.path / ARTICLES, glob=False).collect()

    @cached_property
    def fits(self) -> pl.DataFrame:
        fits = self._table(FITS)
        return fits if "borrowed" in fits.columns else fits.with_columns(borrowed=False)

    @cached_property
    def competitors(self) -> pl.DataFrame:
        return self._table(COMPETITORS)

    def export(self, target: Path) -> None:
        """The target appears whole or not at all, and nothing is overwritten."""
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{target} exists already. Export to a new or empty folder.")
        partial = target.absolute().parent / f".embedflow-export-{secrets.token_hex(4)}"
        try:
            left_out = shutil.ignore_patterns(".*", DESCRIPTION, "manifest.json", CALIBRATION)
            shutil.copytree(self.path, partial, ignore=left_out)
            for name, file in self.beside.items():
                shutil.copyfile(file, partial / name)
            description = self.description | {"run": self.run, "bytes": _sizes(partial)}
            (partial / DESCRIPTION).write_text(json.dumps(description, indent=1))
            if target.exists():
                target.rmdir()  # Windows replaces no folder, even an empty one
            patiently(lambda: partial.rename(target.absolute()))
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _table(self, name: str) -> pl.DataFrame:
        return read_parquet(self.path / name)


def _sizes(folder: Path) -> dict[str, int]:
    found = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in found}


def _check_format(found: int, path: Path) -> None:
    if found not in range(1, FORMAT + 1):
        raise InputError(
            f"The finder in {path} has format {found}, and this version of embedflow reads formats "
            f"up to {FORMAT}. Upgrade embedflow, or fit it again with `embedflow run`."
        )
