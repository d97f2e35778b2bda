"""A corpus's variants of each keyword, by the audit's definition of the same keyword."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import polars as pl

from embedflow.corpus.articles import Selected, ShardTexts
from embedflow.keywords.redundancy import ACRONYM, INITIALS, Name
from embedflow.text.stems import BREAK
from embedflow.text.tokenizer import tokenize

_LISTS_AT_ONCE, _KEYWORDS_AT_ONCE = 32_768, 65_536
_LEAST_PAIRED, _LEAST_SHARE_OF_USES, _LEAST_AGREEMENT = 2, 0.05, 0.8
_LONGEST_ACRONYM = 8


def variants(selected: Selected, texts: ShardTexts) -> pl.DataFrame:
    """Each `label` with the commoner keyword to `replace by`, in lower case as VOSviewer has it."""
    counts = Counter[str]()
    for lists in _lists(selected, texts):
        counts.update(lists.explode(empty_as_null=False).to_list())
    keywords = sorted(counts, key=lambda keyword: (-counts[keyword], len(keyword), keyword))

    # Each joins a group's commonest form directly, so no chain of near forms joins two names.
    head_of: dict[str, str] = {}
    heads: dict[tuple[str, str], str] = {}
    uses, paired = Counter[str](), defaultdict[str, Counter[str]](Counter)
    initials: dict[str, list[str]] = {}
    for keyword, words in zip(keywords, _words(keywords), strict=True):
        name = Name.of(words)
        found = (heads[way] for way in name.counterparts if way in heads)
        head = head_of[keyword] = max(found, key=lambda own: (counts[own], own), default=keyword)
        uses[head] += counts[keyword]
        if head == keyword:
            heads |= {way: head for way in name.ways if way[0] not in (ACRONYM, INITIALS)}
        letters = [way for kind, way in name.ways if kind == INITIALS]
        initials[keyword] = [own for own in letters if own in counts]
        if len(words) > 4 and words[-3] == BREAK and words[-2].lower() in initials[keyword]:
            paired[words[-2].lower()][head] += counts[keyword]  # life cycle assessment (LCA)

    # Across a corpus, any letters are the initials of something. So authors must pair the two.
    for lists in _lists(selected, texts):
        is_short = pl.element().str.len_chars() <= _LONGEST_ACRONYM
        for own in lists.filter(lists.list.eval(is_short).list.any()).to_list():
            for keyword in own:
                for acronym in set(initials[keyword]).intersection(own):
                    paired[acronym][head_of[keyword]] += 1
    merged = dict(_spelled_out(paired, head_of, uses))
    rows = ((keyword, merged.get(head, head)) for keyword, head in head_of.items())
    table = pl.DataFrame(list(rows), {"label": pl.String, "replace by": pl.String}, orient="row")
    return table.filter(pl.col("label") != pl.col("replace by")).sort("replace by", "label")


def _spelled_out(
    paired: dict[str, Counter[str]], head_of: dict[str, str], uses: Counter[str]
) -> Iterator[tuple[str, str]]:
    """The acronyms that the corpus's authors use for one thing."""
    meanings = defaultdict[str, Counter[str]](Counter)
    for acronym, own in paired.items():
        meanings[head_of[acronym]].update(own)
    for acronym, own in meanings.items():
        ((meaning, n),) = own.most_common(1)
        least = max(
            _LEAST_PAIRED, _LEAST_SHARE_OF_USES * uses[acronym], _LEAST_AGREEMENT * own.total()
        )
        if n >= least and meaning not in meanings:
            yield acronym, meaning


def _lists(selected: Selected, texts: ShardTexts) -> Iterator[pl.Series]:
    pointers = selected.keyword_lists().select("shard", "list").sort("shard").collect()
    for part in pointers.iter_slices(_LISTS_AT_ONCE):
        yield texts.keywords(*part).list.eval(pl.element().str.to_lowercase())


def _words(keywords: list[str]) -> Iterator[list[str]]:
    for start in range(0, len(keywords), _KEYWORDS_AT_ONCE):
        tokens = tokenize(keywords[start : start + _KEYWORDS_AT_ONCE], keywords=True)
        words, bounds = (
            tokens.words.gather(tokens.ids.values).to_list(),
            tokens.ids.offsets.tolist(),
        )
        yield from (words[a:b] for a, b in pairwise(bounds))
