"""One journal from its spellings and ISSNs, without letting a stray record join two."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

import polars as pl
import polars.selectors as cs

from embedflow.corpus.columns import map_distinct
from embedflow.corpus.fingerprints import letters_of
from embedflow.corpus.identifiers import is_valid_issn, issns
from embedflow.corpus.publishers import CUT_NAME, as_shown, publisher_names
from embedflow.numerics import DisjointSets

# A place in brackets, or a subtitle as PubMed writes it. "Name: Section" is another journal.
_QUALIFIER = r" ?\(.*| [:=] .*"
_SUBTITLE = re.compile(r"^the|^an|journal|revi(?:ew|sta)|revue|zeitschrift|quarterly|.{26}")
_TELLING_WORD = re.compile(r"\b(?!(?:of|the|and|in|for|on)\b)\w+")
_LONGEST_NAME = 300
_Counts = dict[str, Counter[str]]


def journal_keys(names: pl.Series) -> pl.Series:
    """Without case, punctuation, "&" or a leading "The"; but never empty."""
    keys = letters_of(names.str.replace(r"(?i)^the\s+|, the$", ""))
    return keys.zip_with(keys != "", names)


def journal_numbers(counts: pl.DataFrame) -> pl.Series:
    """A journal's number for each `journal` and `issn` that `len` records have; null with neither.

    A row whose `placed` is true goes by its name alone.
    """
    given = counts.select("journal", "len", issn=pl.when(~pl.col("placed")).then("issn"))
    pairs = given.group_by("journal", "issn").sum().sort("journal", "issn")
    keys = journal_keys(pairs["journal"]).to_list()
    listed = pairs["issn"].str.split("; ").fill_null([]).to_list()
    valid = {issn for issn in set().union(*listed) if is_valid_issn(issn)}
    issns = [[issn for issn in own if issn in valid] for own in listed]

    sizes: Counter[str] = Counter()
    carriers: _Counts = defaultdict(Counter)
    for key, own, count in zip(keys, issns, pairs["len"].to_list(), strict=True):
        if key:
            sizes[key] += count
            for issn in own:
                carriers[issn][key] += count
    stems = journal_keys(pairs["journal"].str.replace(_QUALIFIER, "")).to_list()
    journals, owners = _linked(carriers, sizes, dict(zip(keys, stems, strict=True)))

    def journal_of(key: str | None, own: list[str]) -> str | None:
        known = key or next((owners[issn] for issn in own if issn in owners), None)
        return journals.root(known) if known else min(own, default=None)

    roots = pl.Series(list(map(journal_of, keys, issns)), dtype=pl.String)
    numbered = pairs.with_columns(journal_number=roots.rank("dense").cast(pl.Int32))
    joined = given.join(
        numbered, on=["journal", "issn"], how="left", nulls_equal=True, maintain_order="left"
    )
    return joined["journal_number"]


def _linked(
    carriers: _Counts, sizes: Counter[str], stems: dict[str, str]
) -> tuple[DisjointSets[str], dict[str, str]]:
    """The names that ISSNs join, and the name that owns each ISSN."""
    journals, owners = DisjointSets[str](), {}
    placed: set[str] = set()
    issns_of: _Counts = defaultdict(Counter)
    for issn, names in carriers.items():
        for name, count in names.items():
            issns_of[name][issn] = count
    for issn, names in carriers.items():
        # An ISSN is a name's own if most of its records carry it, or several and a fair share.
        holders = [
            name
            for name, count in names.most_common()
            if 2 * count > sizes[name] or (count > 1 and 10 * count >= sizes[name])
        ]
        owners[issn] = owner = holders[0] if holders else names.most_common(1)[0][0]
        for name in names:
            belongs = name in holders or stems[name] == stems[owner]
            whole, part = sorted((name, owner), key=len)
            belongs = belongs and not _is_section(whole, part, stems, issns_of)
            if belongs and name != owner and name not in placed:
                journals.join(owner, name)
                if sizes[name] == 1:  # with two ISSNs, its one record could join two journals
                    placed.add(name)
    return journals, owners


def _is_section(whole: str, part: str, stems: dict[str, str], issns: _Counts) -> bool:
    """Databases file "Psychiatry Research: Neuroimaging" under its parent's ISSN at times.

    A section has an ISSN of its own as well, which a mere subtitle does not.
    """
    if not part.startswith(whole) or stems[part] == stems[whole]:
        return False
    has_own = any(count > 1 and not issns[whole][issn] for issn, count in issns[part].items())
    return has_own and not _SUBTITLE.search(part.removeprefix(whole))


def journal_usages(articles: pl.DataFrame) -> pl.DataFrame:
    """Each way in which the articles name a journal, with how many do so, and in which years."""
    return (
        articles.drop_nulls("journal_number")
        .group_by("journal_number", "journal", "issn", "publisher", "source_kind", "placed")
        .agg(pl.len(), first_year=pl.min("year"), last_year=pl.max("year"))
    )


def journal_table(usages: pl.DataFrame) -> pl.DataFrame:
    """A row for each `journal_number` among the `journal_usages`, in the order of their names."""
    spellings = dict(usages.group_by("publisher").agg(pl.sum("len")).drop_nulls().rows())
    names = publisher_names(spellings)
    publisher = pl.col("publisher").replace(names) if names else pl.col("publisher")

    def ranked(values: pl.DataFrame, column: str, *first: pl.Expr) -> pl.DataFrame:
        groups = values.drop_nulls(column).group_by("journal_number", column)
        counts = groups.agg(pl.sum("len"), cs.matches("^last_year$").max())
        ordered = counts.sort(*first, -pl.col("len").cast(pl.Int64), column)
        return ordered.group_by("journal_number").agg(column)

    is_capitals = pl.col("journal") == pl.col("journal").str.to_uppercase()
    chosen = usages.filter("placed").group_by("journal_number").agg(chosen=pl.min("journal"))
    issns = usages.with_columns(pl.col("issn").str.split("; ")).explode("issn", empty_as_null=True)
    table = usages.group_by("journal_number").agg(
        pl.min("first_year"), pl.max("last_year"), articles=pl.sum("len")
    )
    for columns in (
        ranked(usages, "journal", pl.col("journal").str.contains(CUT_NAME), is_capitals),
        ranked(usages, "source_kind"),
        ranked(_own_issns(issns), "issn"),
        ranked(usages.with_columns(publisher), "publisher", -pl.col("last_year").fill_null(0)),
        chosen,
    ):
        table = table.join(columns, on="journal_number", how="left")
    shown = {
        name: map_distinct(table[name].list.first(), as_shown) for name in ("journal", "publisher")
    }
    return table.select(
        "journal_number",
        journal=pl.coalesce("chosen", shown["journal"], "ISSN " + pl.col("issn").list.first()),
        spellings=pl.col("journal").fill_null([]),
        issns=pl.col("issn").fill_null([]),
        publisher=shown["publisher"],
        articles="articles",
        first_year="first_year",
        last_year="last_year",
        kind=pl.col("source_kind").list.first(),
    ).sort(pl.col("journal").str.to_lowercase(), "journal", "journal_number")


def _own_issns(issns: pl.DataFrame) -> pl.DataFrame:
    """Drop an ISSN from a journal where it is a stray, or where its check digit is wrong."""
    valid = list(filter(is_valid_issn, issns["issn"].drop_nulls().unique().to_list()))
    counts = (
        issns.filter(pl.col("issn").is_in(valid))
        .group_by("journal_number", "issn")
        .agg(pl.sum("len"))
    )
    return counts.filter(pl.col("len") == pl.max("len").over("issn"))


def journal_rows(journals: pl.DataFrame, entries: pl.Series) -> pl.Series:
    """The journal that each name, spelling or ISSN stands for; null where there is none."""
    numbered = journals.with_row_index("number")
    spellings, listed = (
        numbered.select("number", text=column).explode("text", empty_as_null=False)
        for column in ("spellings", "issns")
    )
    names = pl.concat([spellings, numbered.select("number", text="journal")])
    known = dict(zip(journal_keys(names["text"]), names["number"], strict=True))
    known |= dict(zip(listed["text"], listed["number"], strict=True))
    exact = dict(zip(journals["journal"], numbered["number"], strict=True))

    entries = entries.cast(pl.String).fill_null("").str.strip_chars(' "\t\r\n')
    ways = zip(entries, journal_keys(entries), issns(entries).fill_null(""), strict=True)
    found = (
        (exact.get(entry), known.get(key), *map(known.get, own.split("; ")))
        for entry, key, own in ways
    )
    numbers = [next((number for number in each if number is not None), None) for each in found]
    return pl.Series(numbers, dtype=pl.Int64)


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    typed, by_folded = name[:_LONGEST_NAME].lower(), {each.lower(): each for each in choices}
    containing = sorted((each for each in by_folded if typed and typed in each), key=len)
    nearest = (
        containing[:3]
        or _abbreviated(typed, by_folded)[:3]
        or get_close_matches(typed, by_folded, n=3)
    )
    return f" Did you mean {' or '.join(by_folded[each] for each in nearest)}?" if nearest else ""


def _abbreviated(typed: str, names: Iterable[str]) -> list[str]:
    """Those for which it may stand, as "j archaeol sci" does."""
    starts = _TELLING_WORD.findall(typed)
    return [
        name
        for name in names
        if len(words := _TELLING_WORD.findall(name)) == len(starts) > 0
        and all(map(str.startswith, words, starts))
    ]
