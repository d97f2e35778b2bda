"""Whether a keyword belongs with a text, learnt by planting other articles' keywords."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from embedflow.arrays import load_arrays, save_arrays
from embedflow.keywords.composing import settled
from embedflow.keywords.kdr import keyword_means
from embedflow.keywords.lexicon import Lexicon, rarity, specificity
from embedflow.numerics import fit_logistic, log_odds, unit_rows
from embedflow.signals import Signals, in_order, names_of
from embedflow.text.ragged import Ragged

_LEAST_CORRELATION = 0.01

_SHARPNESS = 10
_FORMAT_1_SIGNALS = (
    *("mean closeness", "closest word", "farthest word", "closeness of the phrase"),
    *("share in the text", "rarity outside the text", "mean rarity", "log length", "fit"),
    *("squared fit", "closest keyword", "mean kinship", "affinity cosine", "affinity ratio"),
)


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


def evidence(
    keywords: Ragged, text: np.ndarray, n_own: int, lexicon: Lexicon, affinity: Affinity
) -> Signals:
    """A value of each signal for each keyword. The first `n_own` keywords are the article's list.

    The text and every keyword must have a word with a vector.
    """
    content = keywords.where(lexicon.stem_of[keywords.values] >= 0)
    in_text = (lexicon.stem_of[content.values][:, None] == lexicon.stem_of[text]).any(axis=1)
    rarities = rarity(lexicon.frequency[content.values])

    known = lexicon.known(keywords)
    starts, weights = known.offsets[:-1], specificity(lexicon.frequency[known.values])
    text_rows, text_weights = lexicon.bag(text)
    text_vectors = lexicon.unit[text_rows] - lexicon.centre
    text_topic, text_words = (
        unit_rows(text_weights[None] @ text_vectors)[0],
        unit_rows(text_vectors),
    )
    text_words = text_words.astype(np.float64)  # so that no order of sums shows in the fit
    cosines = unit_rows(lexicon.unit[lexicon.row_of[known.values]] - lexicon.centre) @ text_words.T

    def closeness(to_words: np.ndarray) -> np.ndarray:
        """A soft maximum: unlike the nearest word alone, it rewards many related ones."""
        return np.log(np.exp(_SHARPNESS * to_words) @ text_weights)

    topics, word_closeness = lexicon.topics(keywords), closeness(cosines)
    fit, kinship = topics @ text_topic, topics @ topics[:n_own].T
    np.fill_diagonal(kinship, 0)
    n_others = np.maximum(n_own - (np.arange(len(keywords)) < n_own), 1)
    return {
        "mean closeness": keyword_means(known, word_closeness * weights)
        / keyword_means(known, weights),
        "closest word": np.maximum.reduceat(word_closeness, starts),
        "farthest word": np.minimum.reduceat(cosines.max(axis=1), starts),
        "closeness of the phrase": closeness(topics @ text_words.T),
        "share in the text": keyword_means(content, in_text * 1.0),
        "rarity outside the text": np.add.reduceat(~in_text * rarities, content.offsets[:-1]),
        "mean rarity": keyword_means(content, rarities),
        "log length": np.log(content.lengths),
        "fit": fit,
        "squared fit": fit**2,
        "closest keyword": kinship.max(axis=1),
        "mean kinship": kinship.sum(axis=1) / n_others,
        **affinity.features(topics, text_topic),
    }


@dataclass(frozen=True)
class OffTopic:
    affinity: Affinity
    signals: np.ndarray
    """Their names."""
    weights: np.ndarray
    threshold: np.ndarray

    @classmethod
    def fit(
        cls, keywords: Ragged, lists: Ragged, texts: Ragged, lexicon: Lexicon, rate: float
    ) -> tuple["OffTopic", float, float]:
        """Also the shares of own keywords, at most `rate`, and of planted ones that it flags.

        Each row of `lists` has the numbers of the keywords that go with that row of `texts`.
        """
        # Two halves, so that the affinity is weighed on lists that it has not seen.
        first, second = range(0, len(lists), 2), range(1, len(lists), 2)
        paired = lists.take(np.array(first))
        affinity = Affinity.fit(
            lexicon.topics(keywords.take(paired.values)),
            np.repeat([lexicon.topic(texts[row]) for row in first], paired.lengths, axis=0),
        )
        random = np.random.default_rng(0)
        of_own, of_planted = [], []
        for row in second:
            n_own = len(lists[row])
            donors = (
                lists[other] for other in random.integers(len(lists), size=n_own) if other != row
            )
            both = np.array([*lists[row], *(d[random.integers(len(d))] for d in donors)])
            signals = evidence(keywords.take(both), texts[row], n_own, lexicon, affinity)
            features = np.column_stack(list(signals.values()))
            of_own.append(features[:n_own])
            of_planted.append(features[n_own:])
        own, planted = np.concatenate(of_own), np.concatenate(of_planted)
        labels = np.repeat([0, 1], [len(own), len(planted)])
        weights = fit_logistic(np.concatenate([own, planted]), labels).round(3)
        # In a corpus of flawless lists the quantile alone would still blame some keywords.
        threshold = np.maximum(np.quantile(log_odds(own, weights), 1 - rate), 0).round(3)
        flagged = [float((log_odds(each, weights) > threshold).mean()) for each in (own, planted)]
        return cls(affinity, names_of(signals), weights, threshold), flagged[0], flagged[1]

    @classmethod
    def load(cls, folder: Path) -> "OffTopic | None":
        """None if the corpus had too few lists to learn from."""
        if not (folder / "weights.npy").exists():
            return None
        given: dict[str, object] = {"affinity": load_arrays(Affinity, folder)}
        if not (folder / "signals.npy").exists():
            given["signals"] = _FORMAT_1_SIGNALS
        return load_arrays(cls, folder, given=given)

    def save(self, folder: Path) -> None:
        save_arrays(self, folder, without=["affinity"])
        save_arrays(self.affinity, folder)

    def scores(
        self, keywords: Ragged, text: np.ndarray, n_own: int, lexicon: Lexicon
    ) -> np.ndarray:
        """The log odds that each keyword comes from another article."""
        signals = in_order(evidence(keywords, text, n_own, lexicon, self.affinity), self.signals)
        return log_odds(np.column_stack(signals), self.weights)
