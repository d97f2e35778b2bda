"""Phrases that several sections need."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from embedflow.phrases import listed

if TYPE_CHECKING:
    from embedflow.intervals import Interval


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves "TF-IDF" alone."""
    return text[:1].upper() + text[1:]


def signed(number: float) -> str:
    """To three decimals, or four where three would hide which side of zero it is on."""
    return f"{number:+z.{4 if 0 < abs(number) < 0.001 else 3}f}".replace("-", "−")


def bounds(interval: "Interval") -> str:
    if math.isnan(interval.low):
        return "too few to tell"
    return f"{signed(interval.low)} to {signed(interval.high)}"


def difference(interval: "Interval", choices: int = 1) -> str:
    """`choices` is what the interval was widened for."""
    if math.isnan(interval.low):
        return f"{signed(interval.mean)}, on too few items for an interval"
    widened = f", widened for a choice among {choices}" if choices > 1 else ""
    return f"{signed(interval.mean)}, 95% interval {bounds(interval)}{widened}"


def by_field(signs: Mapping[str, int], verdicts: Mapping[int, str]) -> str:
    """Such as "TF-IDF wins on abstracts, and embeddings win on titles"."""
    return ", and ".join(
        f"{verdict} on {listed(f'{field}s' for field in fields)}"
        for sign, verdict in verdicts.items()
        if (fields := [field for field in signs if signs[field] == sign])
    )


def left_out_notes(reasons: Mapping[str, str], titles: Mapping[str, str]) -> list[str]:
    """From the reason for each stage that was left out, and the titles of those worth naming."""
    studies: dict[str, list[str]] = {}
    for stage, study in titles.items():
        if stage in reasons:
            studies.setdefault(reasons[stage], []).append(study)
    return [f"Left out: {listed(names)}. {reason}" for reason, names in studies.items()]
