"""What ties a stored model to this code: the names of its signals, features and tokenizer.

A name keeps its meaning for good. To change what one computes, add a new name beside it.
"""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from embedflow.errors import InputError

Signals = Mapping[str, np.ndarray]


def names_of(signals: Signals) -> np.ndarray:
    """As a model stores them."""
    return np.array(list(signals))


def in_order(signals: Signals, names: Iterable[str]) -> list[np.ndarray]:
    """Those that a model was fitted on, as it expects them."""
    return [signals[known("signal", name, signals)] for name in map(str, names)]


def known(kind: str, name: str, choices: Collection[str]) -> str:
    if name not in choices:
        raise InputError(
            f"The stored model uses the {kind} {name!r}, which this version of embedflow does "
            "not have. Upgrade embedflow, or fit the model again with `embedflow run`."
        )
    return name
