"""English function words and Snowball stems.

Content words such as "system", "fire" and "being" are no stop words here.
"""

import polars as pl
from Stemmer import Stemmer

BREAK = "."
"""The token that stands for punctuation, so that no phrase reaches across it."""

_ARTICLES_AND_QUANTIFIERS = """
    a an the this that these those each every either neither another other others such some any
    all both few many much more most several same own no none
"""
_PRONOUNS = """
    i me my myself we us our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves who whom whose which what
    whatever whichever whoever
"""
_PREPOSITIONS = """
    about above across after against along among amongst around as at before behind below beside
    besides between beyond by despite down during for from in into of off on onto out over per
    since through throughout to toward towards under until up upon versus via vs with within without
"""
_CONJUNCTIONS = """
    and or nor but yet so if unless because although though while whilst whereas whether than when
    whenever where whereby wherein wherever why how
"""
_AUXILIARIES = """
    am is are was were be been has have had having do does did can cannot could may might must
    shall should will would
    isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't can't couldn't won't
    wouldn't shouldn't
"""
_ADVERBS = """
    not also too very only just even then there here thus hence therefore thereby however moreover
    furthermore nevertheless nonetheless rather
"""

STOP_WORDS = frozenset(
    (
        _ARTICLES_AND_QUANTIFIERS
        + _PRONOUNS
        + _PREPOSITIONS
        + _CONJUNCTIONS
        + _AUXILIARIES
        + _ADVERBS
    ).split()
) | {BREAK}


def stems_of(words: pl.Series) -> pl.Series:
    """The stem of each of the tokenizer's words; null for a stop word."""
    listed = words.to_list()
    stems = Stemmer("english", 0).stemWords(listed)
    kept = [None if word in STOP_WORDS else stem for word, stem in zip(listed, stems, strict=True)]
    return pl.Series("stem", kept, pl.String)
