"""What there is to fetch: which journals, and how many works each has in each year."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from embedflow.corpus.openalex.api import (
    GROUPS_PER_PAGE,
    KEY_VARIABLE,
    Api,
    Entity,
    Query,
    alternatives,
    narrowed,
    short_id,
)
from embedflow.corpus.openalex.subjects import resolve, subject_filter
from embedflow.errors import InputError
from embedflow.settings.model import OpenAlexSettings

RECENT_YEARS = 5
"""Whole years, before the present one."""
FEWEST_ARTICLES, LEAST_SHARE = 10, 0.2
"""In the field, for a journal to be one of the field's."""
FEWEST_IN_A_GENERAL_JOURNAL = 50

_SOURCE, _YEAR = "primary_location.source.id", "publication_year"
_SOURCE_FIELDS = (
    "id,display_name,issn_l,issn,type,host_organization_name,is_oa,is_in_doaj,is_core,"
    "apc_prices,apc_usd"
)

ByYear = dict[str, int]


@dataclass(frozen=True)
class Population:
    """The works that one sample is drawn from: a journal's, or a whole query's."""

    query: dict[str, str]
    size: int
    by_year: ByYear


@dataclass
class Survey:
    populations: list[Population] = field(default_factory=list)
    sources: dict[str, Entity] = field(default_factory=dict)
    sizes: dict[str, ByYear] = field(default_factory=dict)
    """Of each source, with or without an abstract."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Choices:
    """What earlier fetches into a folder chose, which later ones keep to."""

    first_year: int = field(default_factory=lambda: date.today().year - RECENT_YEARS)
    journals: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each subject, its journals, with the filter that narrows a general one to it."""


def survey(api: Api, settings: OpenAlexSettings, choices: Choices) -> Survey:
    query, found = _query(settings, choices.first_year), Survey()
    filters = query.get("filter", "").split(",")
    others = [each for each in filters if not each.startswith("has_abstract:")]
    everything = narrowed(query | {"filter": ",".join(others)})
    if others != filters:
        found.notes.append(
            "OpenAlex withholds the abstracts of most closed Elsevier and Springer articles, so "
            "has_abstract leaves their journals with few works or none."
        )
    if not settings.fields and not settings.issns:
        by_year, size = _by_year(api, query)
        found.populations.append(Population(query, size, by_year))
        return found

    scopes = _journals_of_field(api, settings.fields, everything, choices, found)
    scopes |= _journals_with_issns(api, settings.issns, everything, found)
    for scope in sorted({*scopes.values()}):
        sources = sorted(source for source, own in scopes.items() if own == scope)
        sizes = found.sizes if others == filters else _sizes(api, narrowed(query, scope), sources)
        found.populations += [
            Population(narrowed(query, f"{_SOURCE}:{s}", scope), sum(sizes[s].values()), sizes[s])
            for s in sources
        ]
    found.sources = {source: found.sources[source] for source in scopes}
    found.sizes = {source: found.sizes[source] for source in scopes}
    return found


def _query(settings: OpenAlexSettings, first_recent_year: int) -> dict[str, str]:
    filters = [each.strip() for each in (settings.filter or "").split(",") if each.strip()]
    years = settings.years
    if settings.samples_journals:
        keys = {each.partition(":")[0] for each in filters}
        filters += [] if "type" in keys else ["type:article|review"]
        if not years and not any("publication_" in key for key in keys):
            years = f"{first_recent_year}-"
    if years:
        first, dash, last = years.partition("-")
        if first:
            filters.append(f"from_publication_date:{first}-01-01")
        if last or not dash:
            filters.append(f"to_publication_date:{last or first}-12-31")
    return narrowed({"search": settings.search or ""}, *filters)


def _journals_with_issns(
    api: Api, issns: Sequence[str], query: Query, found: Survey
) -> dict[str, str]:
    sources = _by_id(api.with_any("sources", "issn", issns, _SOURCE_FIELDS))
    known = {issn for source in sources.values() for issn in source["issn"] or ()}
    if unknown := [issn for issn in issns if issn not in known]:
        problem = f"OpenAlex has no journal with the ISSN {', '.join(unknown)}."
        if not sources and not found.sources:
            raise InputError(problem)
        found.notes.append(problem)
    found.sources |= sources
    found.sizes |= _sizes(api, query, sorted(sources))
    if empty := [source["display_name"] for s, source in sources.items() if not found.sizes[s]]:
        found.notes.append(f"No work meets the conditions in {'; '.join(empty)}.")
    return dict.fromkeys(sources, "")


def _journals_of_field(
    api: Api, names: Sequence[str], query: Query, choices: Choices, found: Survey
) -> dict[str, str]:
    """Each with the filter that narrows it to the field, if it is a general journal."""
    if not names:
        return {}
    subjects = resolve(api, names)
    in_field = subject_filter(subjects)
    found.notes.append(f"The field is {' and '.join(map(str, subjects))}.")
    counts = _articles_by_journal(api, narrowed(query, in_field), found.notes)
    earlier = choices.journals.get(in_field, {})
    sources = _by_id(
        api.with_any("sources", "ids.openalex", sorted({*counts, *earlier}), _SOURCE_FIELDS)
    )
    vetted = [
        s for s, own in sources.items() if own["is_core"] or own["is_in_doaj"] or s in earlier
    ]
    sizes = _sizes(api, query, vetted)

    # Measured from the latest year there is, since the years asked for may have ended long ago.
    last_years = {source: max(map(int, sizes[source]), default=0) for source in vetted}
    latest = min(max(last_years.values(), default=0), date.today().year)
    active = [source for source in vetted if last_years[source] >= latest - 1]
    scopes = {
        source: "" if is_specialist else in_field
        for source in active
        if (is_specialist := counts.get(source, 0) >= LEAST_SHARE * sum(sizes[source].values()))
        or counts.get(source, 0) >= FEWEST_IN_A_GENERAL_JOURNAL
    }
    scopes |= {source: scope for source, scope in earlier.items() if source in sources}
    general = sorted(source for source, scope in scopes.items() if scope)
    found.sources |= sources
    found.sizes |= sizes | _sizes(api, narrowed(query, in_field), general)
    found.notes.append(
        f"Of {len(sources):,} journals with {FEWEST_ARTICLES} or more articles in it, "
        f"{len(scopes) - len(general):,} are taken whole, and {len(general):,} general ones for "
        f"those articles alone. Left out: {len(sources) - len(vetted):,} not vetted, "
        f"{len({*vetted} - {*active} - {*scopes}):,} no longer active, "
        f"{len({*active} - {*scopes}):,} mostly about other things."
    )
    choices.journals[in_field] = scopes
    return dict(scopes)


def _articles_by_journal(api: Api, query: Query, notes: list[str]) -> dict[str, int]:
    in_journals = narrowed(query, "primary_location.source.type:journal")
    counts, total = api.counts(in_journals, _SOURCE)
    if len(counts) >= GROUPS_PER_PAGE and min(counts.values()) >= FEWEST_ARTICLES:
        if api.has_key:
            counts |= api.all_counts(in_journals, _SOURCE, total)
        else:
            notes.append(
                f"Without a key OpenAlex names only the field's {GROUPS_PER_PAGE} largest "
                f"journals. For the others, put a free key in {KEY_VARIABLE}."
            )
    return {source: count for source, count in counts.items() if count >= FEWEST_ARTICLES}


def _sizes(api: Api, query: Query, sources: Sequence[str]) -> dict[str, ByYear]:
    """Counted from the works: a source's `counts_by_year` has its editorials and covers too."""
    sizes: dict[str, ByYear] = defaultdict(dict)
    for some in alternatives(sources):
        theirs = narrowed(query, f"{_SOURCE}:{some}")
        for year in sorted(_by_year(api, theirs)[0]):
            counts, _ = api.counts(narrowed(theirs, f"{_YEAR}:{year}"), _SOURCE)
            for source, count in counts.items():
                sizes[source][year] = count
    return {source: sizes[source] for source in sources}


def _by_year(api: Api, query: Query) -> tuple[ByYear, int]:
    counts, total = api.counts(query, f"{_YEAR}:include_unknown")
    return {year: count for year, count in counts.items() if year.isdecimal()}, total


def _by_id(sources: list[Entity]) -> dict[str, Entity]:
    return {short_id(source["id"]): source for source in sources}
