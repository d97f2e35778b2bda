"""One journal's facts, as an answer shows them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from embedflow.journals.facts.values import Prices, price_in, prices, written
from embedflow.phrases import counted


@dataclass(frozen=True)
class JournalProfile:
    """None is unknown."""

    issns: tuple[str, ...] = ()
    publisher: str | None = None
    first_year: int | None = None
    last_year: int | None = None
    articles: int | None = None
    """In the corpus, as the years are."""
    open_access: bool | None = None
    fee: str | None = None
    """As quoted, such as "2190 EUR; 2590 USD". "0" is no fee."""
    fee_usd: int | None = None
    """Converted roughly, unless it is quoted in dollars."""
    weeks: float | None = None
    quartile: int | None = None
    indexes: tuple[str, ...] = ()
    sources: dict[str, str] = field(default_factory=dict, hash=False)
    """Of each fact that is known, by the name of its field."""


def profile_of(row: Mapping[str, Any]) -> JournalProfile:
    """From a row of journals, with or without the columns of facts."""
    fee = _prices(row.get("fee"))
    dollars = price_in(fee, "USD") if fee and not fee.get("") else None
    fields = {"publisher": "publisher", "oa": "open_access"}
    sources = {
        fields.get(fact, fact): source
        for fact in (*fields, "fee", "weeks", "quartile")
        if (source := row.get(f"{fact}_source"))
    }
    if row.get("index"):
        sources["indexes"] = ", ".join(dict.fromkeys(row["index_source"]))
    return JournalProfile(
        issns=tuple(row.get("issns") or ()),
        publisher=row.get("publisher"),
        first_year=row.get("first_year"),
        last_year=row.get("last_year"),
        articles=row.get("articles"),
        open_access=row.get("oa"),
        fee=row.get("fee"),
        fee_usd=None if dollars is None else round(dollars),
        weeks=row.get("weeks"),
        quartile=row.get("quartile"),
        indexes=tuple(row.get("index") or ()),
        sources=sources,
    )


def facts_in_words(profile: JournalProfile) -> dict[str, str]:
    """Those that a list of journals has given, by the name of their field."""
    said = {
        "open_access": "open access" if profile.open_access else "not fully open access",
        "fee": _fee_in_words(profile),
        "weeks": f"{profile.weeks or 0:g} weeks to publication",
        "quartile": f"Q{profile.quartile}",
        "indexes": f"in {', '.join(profile.indexes)}",
    }
    return {fact: text for fact, text in said.items() if fact in profile.sources}


def in_words(profile: JournalProfile) -> str:
    """One line, which leaves out what is unknown."""
    years = "–".join(dict.fromkeys(str(y) for y in (profile.first_year, profile.last_year) if y))
    size = profile.articles and counted(profile.articles, "article")
    parts = [
        profile.issns and f"ISSN {', '.join(profile.issns)}",
        profile.publisher,
        size and f"{size}{f' of {years}' if years else ''} in the corpus",
        *(f"{text} ({profile.sources[f]})" for f, text in facts_in_words(profile).items()),
    ]
    return " · ".join(str(part) for part in parts if part)


def _prices(fee: str | None) -> Prices:
    return prices(fee or "") or {}


def _fee_in_words(profile: JournalProfile) -> str:
    fee = _prices(profile.fee)
    if not any(fee.values()):
        return "no publication fee"
    amounts = written(fee, grouping=",").replace("; ", " or ")
    return f"fee {amounts}" + (" for open access" if profile.open_access is False else "")
