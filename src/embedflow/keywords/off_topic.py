"""Whether a keyword belongs with a text, or looks like one from another field.

One corpus has no keywords of other fields to learn from. So the weights of the signals ship with
embedflow, and each run learns how its keywords go with its texts, and sets the threshold.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from embedflow.arrays import load_arrays, save_arrays
from embedflow.keywords.composing import settled
from embedflow.keywords.kdr import keyword_means
from embedflow.keywords.lexicon import Lexicon, rarity, specificity
from embedflow.keywords.lists import KeywordLists, KeywordStatus, keyword_statuses, sequence_keys
from embedflow.keywords.vocabulary import KeywordVocabulary
from embedflow.numerics import log_odds, unit_rows
from embedflow.signals import Signals, in_order
from embedflow.text.ragged import Ragged

WEIGHTS_FILE = Path(__file__).with_name("off_topic_weights.json")
"""Written by `python -m benchmarks.keywords_fit`."""

MIN_JUDGED_WORDS = 15
_USES_OF_A_FIELD = 25_000
"""Counts are scaled down to a corpus with so many keywords, as the weights were fitted on such."""
_LEAST_CORRELATION = 0.01
STRAY_LIST, _STRAY_WEIGHT = "its list misses the text", 5.0
"""Keywords of one field vouch for each other, which would hide a list of another article."""
_STRAY_AFFINITY, _STRAY_SHARE, _STRAY_KEYWORDS = 0.05, 0.1, 3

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

    def features(
        self, keywords: np.ndarray, texts: np.ndarray, text_of: np.ndarray
    ) -> dict[str, np.ndarray]:
        """For each keyword: a cosine, and the Gaussian log ratio of being paired to being apart."""
        x = (keywords - self.means[0]) @ self.axes[0]
        y = ((texts - self.means[1]) @ self.axes[1])[text_of]
        r = self.correlations
        cosine = (unit_rows(x * r) * unit_rows(y * r)).sum(axis=1)
        ratio = (x * y - r * (x * x + y * y) / 2) @ (r / (1 - r * r))
        return {"affinity cosine": cosine, "affinity ratio": ratio}


def _whitening(centred: np.ndarray) -> np.ndarray:
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    return directions / np.sqrt(variances + variances.mean() + 1e-9)  # shrunk, as samples are small


@dataclass(frozen=True)
class Judged:
    """The keywords that can be judged, with their texts. Each text has a word with a vector."""

    lists: KeywordLists
    texts: Ragged
    places: np.ndarray
    """Of these keywords among all that were given."""
    is_repeat: np.ndarray
    """A repeat is judged too, but is no company for its twin."""
    lexicon: Lexicon
    source: str
    in_corpus: bool
    """Whether the corpus's counts include these very lists."""

    @classmethod
    def of(
        cls,
        lists: KeywordLists,
        status: np.ndarray,
        texts: Ragged,
        lexicon: Lexicon,
        source: str,
        *,
        in_corpus: bool = False,
    ) -> "Judged":
        n_words = texts.mapped(lexicon.stem_of).lengths
        has_text = (n_words >= MIN_JUDGED_WORDS) & (lexicon.known(texts).lengths > 0)
        kept = (
            (status != KeywordStatus.SET_ASIDE)
            & (lexicon.known(lists.keywords).lengths > 0)
            & has_text[lists.list_of_keyword]
        )
        is_repeat = status[kept] == KeywordStatus.REPEATED
        return cls(
            lists.where(kept), texts, np.flatnonzero(kept), is_repeat, lexicon, source, in_corpus
        )

    @classmethod
    def of_one(cls, keywords: Ragged, text: np.ndarray, lexicon: Lexicon, source: str) -> "Judged":
        """A manuscript's."""
        lists, texts = KeywordLists.single(keywords), Ragged(text, np.array([0, len(text)]))
        return cls.of(lists, keyword_statuses(lists, lexicon), texts, lexicon, source)

    def text_topics(self) -> np.ndarray:
        """Zero for a text with no keyword to judge."""
        topics = np.zeros((len(self.texts), len(self.lexicon.centre)), np.float32)
        for row in np.flatnonzero(np.diff(self.lists.offsets)).tolist():
            topics[row] = self.lexicon.topic(self.texts[row])
        return topics

    def affinity(self) -> Affinity:
        topics = self.lexicon.topics(self.lists.keywords)
        return Affinity.fit(topics, self.text_topics()[self.lists.list_of_keyword])

    def is_quoted(self, keyword: int) -> bool:
        stem_of = self.lexicon.stem_of
        text = self.texts[int(np.searchsorted(self.lists.offsets, keyword, "right")) - 1]
        phrase, stems = (stem_of[own] for own in (self.lists.keywords[keyword], text))
        phrase, stems = phrase[phrase >= 0], stems[stems >= 0]
        if len(phrase) > len(stems):
            return False
        windows = np.lib.stride_tricks.sliding_window_view(stems, len(phrase))
        return bool((windows == phrase).all(axis=1).any())


def evidence(judged: Judged, affinity: Affinity, vocabulary: KeywordVocabulary) -> Signals:
    """A value of each signal for each keyword."""
    lexicon, keywords, list_of = judged.lexicon, judged.lists.keywords, judged.lists.list_of_keyword
    content = keywords.where(lexicon.stem_of[keywords.values] >= 0)
    starts, stems = content.offsets[:-1], judged.texts.mapped(lexicon.stem_of)
    in_text = np.isin(
        np.repeat(list_of, content.lengths) << 32 | lexicon.stem_of[content.values],
        np.repeat(np.arange(len(stems)), stems.lengths) << 32 | stems.values,
    )
    rarities, share = (
        rarity(lexicon.frequency[content.values]),
        keyword_means(content, in_text * 1.0),
    )
    topics = lexicon.topics(keywords)
    signals, text_topics = _nearness(judged, topics)
    signals |= {
        "share in the text": share,
        "rarity outside the text": np.add.reduceat(~in_text * rarities, starts),
        "mean rarity": keyword_means(content, rarities),
        "log length": np.log(content.lengths),
        **affinity.features(topics, text_topics, list_of),
    }
    if vocabulary.english is None:
        return signals

    # A broad keyword is common in the field. One of another field is commoner in general use.
    zipf = vocabulary.english.zipf(lexicon.words.gather(content.values).to_list())
    lift = -rarities - np.log(10 ** (zipf - 9) + 1e-7)
    uses = vocabulary.uses_of(sequence_keys(content.mapped(lexicon.stem_of))) - judged.in_corpus
    is_composed = lexicon.row_of[content.values] >= lexicon.n_trained
    sizes = np.diff(judged.lists.offsets)
    is_stray = (
        (sizes >= _STRAY_KEYWORDS)
        & (judged.source != "index")  # a database may take its terms from the references
        & (judged.lists.totals(signals["affinity cosine"]) < _STRAY_AFFINITY * sizes)
        & (judged.lists.totals(share) < _STRAY_SHARE * sizes)
    )
    signals |= {
        STRAY_LIST: is_stray[list_of],
        "log uses": np.log1p(
            np.maximum(uses, 0) / max(vocabulary.total_uses / _USES_OF_A_FIELD, 1)
        ),
        "used": uses > 0,
        "mean lift": keyword_means(content, lift),
        "least lift": np.minimum.reduceat(lift, starts),
        "greatest lift": np.maximum.reduceat(lift, starts),
        "lift outside the text": np.add.reduceat(~in_text * lift, starts),
        "general use outside the text": keyword_means(content, ~in_text * zipf),
        "least general use": np.minimum.reduceat(zipf, starts),
        "rarest outside the text": np.maximum.reduceat(~in_text * rarities, starts),
        "rarest in the text": np.maximum.reduceat(in_text * rarities, starts),
        "composed outside the text": keyword_means(content, ~in_text * is_composed * 1.0),
        "partly in the text": share > 0,
    }
    return signals


def _nearness(judged: Judged, topics: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Of each keyword to its text and to the rest of its list; and the texts' topics."""
    lexicon, lists = judged.lexicon, judged.lists
    known, texts = lexicon.known(lists.keywords), lexicon.known(judged.texts)
    words, places = np.unique(np.append(known.values, texts.values), return_inverse=True)
    centred = lexicon.unit[lexicon.row_of[words]] - lexicon.centre
    lengths, unit = np.linalg.norm(centred, axis=1), unit_rows(centred)
    weights = specificity(lexicon.frequency[words])
    own_words, text_words = np.split(places, [len(known.values)])
    bags = Ragged(text_words, texts.offsets)

    text_topics = np.zeros((len(lists), unit.shape[1]), np.float32)
    word_closeness, word_cosine = np.zeros((2, len(own_words)))
    closeness, closest, kinships = np.zeros((3, len(topics)))
    for row in np.flatnonzero(np.diff(lists.offsets)).tolist():
        own = slice(*lists.offsets[row : row + 2].tolist())
        spelled = slice(known.offsets[own.start], known.offsets[own.stop])
        text, counts = np.unique(bags[row], return_counts=True)
        vectors, shares = unit[text], counts.astype(np.float32) * weights[text]
        shares /= shares.sum()
        text_topics[row] = (shares * lengths[text]) @ vectors
        cosines = np.concatenate([topics[own], unit[own_words[spelled]]]) @ vectors.T
        # A soft maximum: unlike the nearest word alone, it rewards many related ones.
        soft, n = np.log(np.exp(_SHARPNESS * cosines) @ shares), own.stop - own.start
        closeness[own], word_closeness[spelled] = soft[:n], soft[n:]
        word_cosine[spelled] = cosines[n:].max(axis=1)
        kinship = topics[own] @ topics[own].T * ~judged.is_repeat[own]
        kinship.flat[:: n + 1] = 0
        closest[own], kinships[own] = kinship.max(axis=1), kinship.sum(axis=1)

    text_topics, list_of = unit_rows(text_topics), lists.list_of_keyword
    fit = np.einsum("ij,ij->i", topics, text_topics[list_of])
    n_others = lists.totals(~judged.is_repeat)[list_of] - ~judged.is_repeat
    starts, own_weights = known.offsets[:-1], weights[own_words]
    signals = {
        "mean closeness": keyword_means(known, word_closeness * own_weights)
        / keyword_means(known, own_weights),
        "closest word": np.maximum.reduceat(word_closeness, starts),
        "farthest word": np.minimum.reduceat(word_cosine, starts),
        "closeness of the phrase": closeness,
        "fit": fit,
        "squared fit": fit**2,
        "closest keyword": closest,
        "mean kinship": kinships / np.maximum(n_others, 1),
        "alone": n_others == 0,
    }
    return signals, text_topics


@dataclass(frozen=True)
class OffTopic:
    affinity: Affinity
    signals: np.ndarray
    """Their names."""
    weights: np.ndarray
    threshold: np.ndarray
    index_threshold: np.ndarray
    """For index terms, which stray further from a text than its authors do."""
    judges_partly_known: np.ndarray
    """Whether a keyword with an unknown word is judged by its other words."""

    @classmethod
    def uncalibrated(cls, affinity: Affinity) -> "OffTopic":
        shipped, least = json.loads(WEIGHTS_FILE.read_text()), np.array(0.0)
        shipped[STRAY_LIST] = _STRAY_WEIGHT
        _, *names = shipped
        weights = np.array(list(shipped.values()))
        return cls(affinity, np.array(names), weights, least, least, np.array(False))

    @classmethod
    def load(cls, folder: Path) -> "OffTopic | None":
        """None if the corpus had too few lists to learn from."""
        if not (folder / "weights.npy").exists():
            return None
        given: dict[str, object] = {"affinity": load_arrays(Affinity, folder)}
        if not (folder / "index_threshold.npy").exists():
            given["signals"], given["judges_partly_known"] = _FORMAT_1_SIGNALS, True
            given["index_threshold"] = np.load(folder / "threshold.npy")
        return load_arrays(cls, folder, given=given)

    def save(self, folder: Path) -> None:
        save_arrays(self, folder, without=["affinity"])
        save_arrays(self.affinity, folder)

    def threshold_for(self, source: str) -> float:
        return float(self.index_threshold if source == "index" else self.threshold)

    def scores(self, judged: Judged, vocabulary: KeywordVocabulary, n_given: int) -> np.ndarray:
        """The log odds that each given keyword is off-topic; NaN if it cannot be judged."""
        scores = np.full(n_given, np.nan)
        if not len(judged.places):
            return scores
        signals = evidence(judged, self.affinity, vocabulary)
        own = log_odds(np.column_stack(in_order(signals, self.signals)), self.weights)
        for keyword in np.flatnonzero((own > 0) & (signals["share in the text"] == 1)).tolist():
            if judged.is_quoted(keyword):
                own[keyword] = 0  # never above the threshold
        if not self.judges_partly_known:
            own[judged.lexicon.unknown(judged.lists.keywords).lengths > 0] = np.nan
        scores[judged.places] = own
        return scores


def threshold_of(own_scores: np.ndarray, rate: float) -> np.ndarray:
    """What at most this share of real keywords exceeds, but never below even odds.

    In a corpus of flawless lists the quantile alone would still blame some keywords.
    """
    judged = own_scores[~np.isnan(own_scores)]
    quantile = np.quantile(judged, 1 - rate, method="higher") if len(judged) else 0
    return np.array(max(np.ceil(quantile * 100) / 100, 0.0))
