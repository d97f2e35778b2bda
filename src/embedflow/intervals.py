"""95% intervals. Given the differences within pairs, they are paired intervals."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Interval(NamedTuple):
    """The bounds are NaN when there are too few values to tell."""

    mean: float
    low: float
    high: float
    n: int

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval is on one side of zero, else 0."""
        return int(self.low > 0) - int(self.high < 0)

    def best_of(self, choices: int) -> "Interval":
        """Widened so that it holds for one that the same data picked (Bonferroni)."""
        if choices == 1 or math.isnan(self.low):
            return self
        wider = float(stdtrit(self.n - 1, 1 - 0.025 / choices) / stdtrit(self.n - 1, 0.975))
        low, high = (self.mean + wider * (end - self.mean) for end in (self.low, self.high))
        return self._replace(low=low, high=high)


def mean_interval(values: np.ndarray) -> Interval:
    """Student's interval for the mean."""
    n = len(values)
    mean = float(np.mean(values, dtype=np.float64)) if n else math.nan
    if n < 5:
        return Interval(mean, math.nan, math.nan, n)
    margin = (
        float(stdtrit(n - 1, 0.975))
        * float(np.std(values, ddof=1, dtype=np.float64))
        / math.sqrt(n)
    )
    return Interval(mean, mean - margin, mean + margin, n)


def bootstrap_interval(observed: float, resampled: np.ndarray, n: int) -> Interval:
    """The percentile interval, from a statistic's value in each resample of n items."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Interval(float(observed), float(low), float(high), n)
