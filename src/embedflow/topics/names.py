"""Names for groups of articles, from the phrases that set their titles apart."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from embedflow.text.corpus import TokenCorpus
from embedflow.text.ragged import Ragged

_PHRASES, _IN_A_NAME = 8, 3
_LONGEST_PHRASE = 4
_USUALLY = 0.4
"""A phrase takes in a neighbouring word that stands beside so many of its uses."""
_FEWEST_USES = 3
_ROOT_LETTERS = 6
"""Words that start alike, as "leader" and "leadership" do, would say the same twice."""
_FILLERS = """
    analysis approach based case effect effects evidence impact impacts implications influence
    insights new perspective perspectives research results role studies study use using
""".split()  # noqa: SIM905
_LOOSE_ENDS = re.compile(rf"^(?:(?:{'|'.join(_FILLERS)}) )?of | of$")
_PAIRS_OVERLAP = re.compile("([\u3040-\u9fff]) \\1")
"""Chinese and Japanese are cut into pairs of characters, each of which starts as the last ends."""


def are_readable(words: pl.Series) -> np.ndarray:
    """Whether each word means something alone, as a number or one or two letters do not."""
    return (
        words.str.contains(r"^(?:\p{L}{3}|[\p{Han}\p{Katakana}\p{Hangul}]{2})")
        .fill_null(False)
        .to_numpy()
    )


def naming_texts(corpus: TokenCorpus, articles: np.ndarray) -> Ragged:
    """Titles make the better names: they say what an article is about and little else."""
    has_titles = corpus.has("title")[articles].mean() > 0.5
    return corpus.words("title" if has_titles else "abstract", articles)


def telling_phrases(
    texts: Ragged, groups: np.ndarray, n_groups: int, words: pl.Series, stem_of: np.ndarray
) -> Iterator[list[str]]:
    """For each group of texts, the most telling first. Group -1 is only background.

    A stem that a share p of the group's texts use, and a share q of all, scores p log(p / q).
    """
    is_telling = are_readable(words) & ~words.is_in(_FILLERS).to_numpy()
    uses = texts.mapped(np.where(is_telling, stem_of, -1)).counts(stem_of.max() + 1).sign()
    overall = uses.sum(axis=0) / len(texts)
    joining_stem_of = stem_of.copy()
    joining_stem_of[(words == "of").to_numpy()] = uses.shape[1]  # as in "Internet of Things"
    for group in range(n_groups):
        members = np.flatnonzero(groups == group)
        share = uses[members].sum(axis=0) / max(len(members), 1)
        used = np.flatnonzero(share)
        scores = share[used] * np.log(share[used] / overall[used])
        own = texts.take(members)
        tokens = np.insert(own.values, own.offsets, -1)
        own_stems = np.where(tokens >= 0, joining_stem_of[tokens], -1)
        phrases, taken = list[str](), set[str]()
        for stem in used[np.lexsort((-share[used], -scores))][: 4 * _PHRASES]:
            places = _widened(np.flatnonzero(own_stems == stem)[:, None], own_stems)
            ((commonest, _),) = Counter(map(tuple, tokens[places].tolist())).most_common(1)
            phrase = _LOOSE_ENDS.sub("", " ".join(words.gather(list(commonest))))
            roots = {word.removesuffix("s")[:_ROOT_LETTERS] for word in phrase.split()} - {"of"}
            if not roots & taken:
                phrases.append(_PAIRS_OVERLAP.sub(r"\1", phrase))
                taken |= roots
        yield phrases[:_PHRASES]


def _widened(places: np.ndarray, stems: np.ndarray) -> np.ndarray:
    """From "bronze" to "bronze age". `places` has a row for each use."""
    fewest = max(_USUALLY * len(places), _FEWEST_USES)
    while places.shape[1] < _LONGEST_PHRASE:
        sides = []
        for beside in (places[:, -1] + 1, places[:, 0] - 1):
            usual = np.bincount(stems[beside][stems[beside] >= 0], minlength=1).argmax()
            sides.append(np.sort(np.column_stack([places, beside])[stems[beside] == usual]))
        if len(wider := max(sides, key=len)) < fewest:
            break
        places = wider
    return places


def as_written(phrases: Sequence[str], texts: Sequence[str]) -> list[str]:
    """With the capitals and hyphens that these texts give them inside a sentence."""
    whole = pl.Series([" . ".join(texts)])
    return [_as_written(phrase, whole) for phrase in phrases]


def _as_written(phrase: str, text: pl.Series) -> str:
    pattern = "[ ‐–/-]".join(map(pl.escape_regex, phrase.split()))
    found = text.str.extract_all(rf"(?i)[^.?!:] \(?{pattern}\b").item()
    written = Counter(use[2:].lstrip("(") for use in found)
    written[phrase] += 1  # a single capital may be a quoted title's
    return min(written, key=lambda w: (-written[w], w == w.capitalize(), w == phrase, w))


def distinct_names(phrases: Iterable[Sequence[str]]) -> list[str]:
    """Each group's first phrases, and more of them or a number if that name is taken."""
    names: list[str] = []
    for own in phrases:
        choices = [", ".join(own[:n]) or "unnamed" for n in range(_IN_A_NAME, _PHRASES + 1)]
        choices.append(f"{choices[0]} ({len(names) + 1})")
        names.append(next(name for name in choices if name not in names))
    return names
