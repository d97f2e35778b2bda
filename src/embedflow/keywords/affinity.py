"""How keywords' topics go with their texts' topics, by canonical correlation."""

from dataclasses import dataclass

import numpy as np

from embedflow.keywords.composing import settled
from embedflow.numerics import unit_rows

_LEAST_CORRELATION = 0.01


@dataclass(frozen=True)
class Affinity:
    means: np.ndarray
    """Of keywords' topics, then of texts' topics."""
    axes: np.ndarray
    """For each of the two, the map to coordinates that are correlated only in pairs."""
    correlations: np.ndarray

    @classmethod
    def fit(cls, keywords: np.ndarray, texts: np.ndarray) -> "Affinity":
        """From topic vectors, a keyword's and its text's in each row."""
        means = np.stack([keywords.mean(axis=0), texts.mean(axis=0)])
        x, y = (keywords - means[0]).astype(np.float64), (texts - means[1]).astype(np.float64)
        white_x, white_y = _whitening(x), _whitening(y)
        left, correlations, right = np.linalg.svd(white_x.T @ (x.T @ y / len(x)) @ white_y)
        axes = np.stack([white_x @ left, white_y @ right.T])
        kept = correlations > _LEAST_CORRELATION  # the other axes are arbitrary
        return cls(
            means,
            settled(axes[:, :, kept]).astype(np.float64),
            settled(np.minimum(correlations[kept], 0.99)),
        )

    def features(self, keywords: np.ndarray, text: np.ndarray) -> dict[str, np.ndarray]:
        """For each keyword: a cosine, and the Gaussian log ratio of being paired to being apart."""
        x, y = (keywords - self.means[0]) @ self.axes[0], (text - self.means[1]) @ self.axes[1]
        r = self.correlations
        cosine = (unit_rows(x * r) * unit_rows(y[None] * r)).sum(axis=1)
        ratio = (x * y - r * (x * x + y * y) / 2) @ (r / (1 - r * r))
        return {"affinity cosine": cosine, "affinity ratio": ratio}


def _whitening(centred: np.ndarray) -> np.ndarray:
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    return directions / np.sqrt(variances + variances.mean() + 1e-9)  # shrunk, as samples are small
