"""Whether a keyword belongs with a text, learnt by planting other articles' keywords."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from embedflow.keywords.affinity import Affinity
from embedflow.keywords.distances import keyword_means
from embedflow.keywords.lexicon import Lexicon, rarity, specificity
from embedflow.keywords.logistic import fit_logistic, log_odds
from embedflow.numerics import unit_rows
from embedflow.signals import Signals, in_order
from embedflow.text.ragged import Ragged

_SHARPNESS = 10
_FORMAT_1_SIGNALS = (
    *("mean closeness", "closest word", "farthest word", "closeness of the phrase"),
    *("share in the text", "rarity outside the text", "mean rarity", "log length", "fit"),
    *("squared fit", "closest keyword", "mean kinship", "affinity cosine", "affinity ratio"),
)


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
        cls,
        affinity: Affinity,
        signals: np.ndarray,
        own: np.ndarray,
        planted: np.ndarray,
        rate: float,
    ) -> "OffTopic":
        """From the `evidence` on both kinds. At most `rate` of the own keywords are flagged."""
        labels = np.repeat([0, 1], [len(own), len(planted)])
        weights = fit_logistic(np.concatenate([own, planted]), labels).round(3)
        # In a corpus of flawless lists the quantile alone would still blame some keywords.
        threshold = np.maximum(np.quantile(log_odds(own, weights), 1 - rate), 0).round(3)
        return cls(affinity, signals, weights, threshold)

    @classmethod
    def load(cls, folder: Path) -> "OffTopic | None":
        """None if the corpus had too few lists to learn from."""
        arrays = {path.stem: np.load(path) for path in folder.glob("*.npy")}
        if not arrays:
            return None
        weights, threshold = arrays.pop("weights"), arrays.pop("threshold")
        signals = arrays.pop("signals", np.array(_FORMAT_1_SIGNALS))
        return cls(Affinity(**arrays), signals, weights, threshold)

    def save(self, folder: Path) -> None:
        arrays = {**vars(self), **vars(self.affinity)}
        del arrays["affinity"]
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)

    def scores(
        self, keywords: Ragged, text: np.ndarray, n_own: int, lexicon: Lexicon
    ) -> np.ndarray:
        """The log odds that each keyword comes from another article."""
        signals = in_order(evidence(keywords, text, n_own, lexicon, self.affinity), self.signals)
        return log_odds(np.column_stack(signals), self.weights)
