"""The names of cited sources, and which abbreviation may stand for which name."""

import polars as pl

_SMALL_WORDS = (
    "the of and for in on to an at from with its by part section sect series ser "
    "de la le les du des del della di da do et y en el der die das und fur fuer zur voor van za per"
)
# Nearly every abbreviation is the start of its word. These are the usual ones that are not.
_CONTRACTIONS = (
    "natl=nat intl=int hlth=health hdb=handbook jpn=japan mgmt=manag mgt=manag engn=eng engng=eng "
    "dtsch=deutsch jb=jahrbuch yb=yearbook jnl=j mkt=market mt=mountain ctr=cent dept=dep "
    "behaviour=behavior labour=labor organisation=organization"
)
_REPLACED = {f" {word} ": "" for word in _SMALL_WORDS.split()} | {
    f" {short} ": f" {start} " for short, start in (p.split("=") for p in _CONTRACTIONS.split())
}
_PLACES = "basel|uk|us|usa|u s|united states(?: america)?|ger|neth|switz|london|lond|oxford|amst"
_PERIODICAL = (
    r"^(?:j|b|t|z|rev|ann|acta) |(?:^| )(?:j|journal|quarterly|bull|lett|revista|revue)(?: |$)"
)
_SUBTITLE = (
    r"(?i-u: ?\(| [:=/-] |(?:-|: |, )(?:the|an?|revista|revue|zeitschrift|journal"
    r"|international) ).*"
)
_SPELLED_OUT = r"(?i-u) (?:of|and|&|in|de|for) |journal|review|^the "
_COMPARED_WORDS = 8
_LONG_PAIR = 20


def source_names(sources: pl.Series) -> pl.Series:
    """The words that count, in lower case; null if there are none. The texts are `folded`."""
    plain = sources.str.to_lowercase().str.replace_all(
        r"\([^()]*\)?|^\[[^,]*,|(?-u:\b)(?:[dl]'|[0-9]+(?:st|nd|rd|th)?(?-u:\b))|'", ""
    )
    # Each word has a space of its own on either side, so that neighbours are replaced together.
    spaced = "  " + plain.str.replace_all(r"[\x00-/:-`{-\x7f]+", "  ") + "  "
    spaced = spaced.str.replace_many(_REPLACED)
    # A last letter names a section, and any other "a" or "e" is a small word.
    names = spaced.str.replace_all(" +(?:[ae] +)?", " ").str.strip_chars()
    section = plain.str.replace(r" u\.? s\.? a[ .]*$", "").str.extract(r"[ .]([ae])[ .]*$")
    names = names.str.replace(rf" (?:{_PLACES})$", "")
    return (names + (" " + section).fill_null("")).str.strip_chars().replace("", None)


def looks_abbreviated(sources: pl.Series) -> pl.Series:
    has_short_words = sources.str.len_bytes() < 7 * (sources.str.count_matches(" ") + 1)
    is_marked = sources.str.contains(r"(?i-u)^j | j$|[a-z]\.(?: |$)")
    return is_marked | has_short_words & ~sources.str.contains(_SPELLED_OUT)


def may_be_cut(sources: pl.Series) -> pl.Series:
    """Web of Science stops at 20 characters."""
    length = sources.str.len_bytes() - sources.str.count_matches(".", literal=True)
    return (length.is_between(19, 20) & ~sources.str.contains(_SPELLED_OUT)).fill_null(False)


def is_periodical(names: pl.Series) -> pl.Series:
    return names.str.contains(_PERIODICAL).fill_null(False)


def short_titles(titles: pl.Series) -> pl.Series:
    """A journal's name without its subtitle, or without what follows the letter of its section."""
    return titles.str.replace(_SUBTITLE, "").str.replace(r"( [A-F])(?:[-:,.] ?| - )[A-Z].*", "$1")


def rough_keys(names: pl.Series) -> pl.Series:
    """For a source that is no known periodical. Little more survives every way to cut its title."""
    starts = names.str.head(40).str.replace_all(r"([^ ]{1,4})[^ ]* ?", "$1")
    return "~" + starts.str.head(8)


def with_initials(names: pl.DataFrame) -> pl.DataFrame:
    """A row for each `initials` that a `name` may share with its other forms."""
    name = pl.col("name").str
    initials = name.replace_all(r"([^ ])[^ ]* ?", "$1").str.head(3)
    several = names.filter(name.contains(" ", literal=True)).with_columns(initials=initials)
    # Two long words may be all that is left of a name at 20 characters.
    is_long = name.extract("^[^ ]+ [^ ]+ ", 0).str.len_bytes() > _LONG_PAIR
    pairs = several.filter(is_long).with_columns(pl.col("initials").str.head(2))
    return pl.concat([several, pairs])


def forms_of(names: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Each pair of a `name` and a `known` one (as `other`) that may be forms of one name.

    Word for word, one begins the other. A name that is `cut` may lack the other's last words.
    `lacking` is whether one does, `longer` how many words of `name` are the longer of their pair,
    and `same` how many are equal. Both tables come from `with_initials`.
    """
    known = known.join(names, on="initials", how="semi")
    words = [
        table["name"].str.splitn(" ", _COMPARED_WORDS + 1).struct.unnest()
        for table in (names, known)
    ]
    sides = [
        table.select("initials", "cut", size=pl.col("name").str.count_matches(" ")).with_row_index()
        for table in (names, known)
    ]
    size, other_size = pl.col("size"), pl.col("size_right")
    may_fit = (size == other_size) | pl.when(size < other_size).then("cut").otherwise("cut_right")
    pairs = sides[0].lazy().join(sides[1].lazy(), on="initials").filter(may_fit)
    found = pairs.select(
        "index", "index_right", lacking=size != other_size, longer=0, same=0
    ).collect()
    for place in (1, 0, *range(2, _COMPARED_WORDS)):  # the first word is often just "j"
        own = words[0].to_series(place).gather(found["index"])
        other = words[1].to_series(place).gather(found["index_right"])
        if own.null_count() == len(own):
            break
        a, b = pl.lit(own), pl.lit(other)
        begins, extends = b.str.starts_with(a), a.str.starts_with(b)
        found = found.with_columns(
            longer=pl.col("longer") + (~begins).fill_null(False),
            same=pl.col("same") + (a == b).fill_null(False),
            fits=(begins | extends).fill_null(True),
        ).filter("fits")
    others = known.drop("initials", "cut").rename({"name": "other"})[found["index_right"]]
    own_names = names.select("name", "cut")[found["index"]]
    return pl.concat(
        [own_names, others, found.select("lacking", "longer", "same")], how="horizontal"
    )
