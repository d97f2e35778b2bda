"""From the name that a user gives a field to OpenAlex's fields, subfields or topics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from embedflow.corpus.openalex.api import Api, Entity, short_id
from embedflow.errors import InputError

_FILTERS = {
    "field": "primary_topic.field.id",
    "subfield": "primary_topic.subfield.id",
    "topic": "primary_topic.id",
}
_PARENTS = {"field": "domain", "subfield": "field", "topic": "subfield"}
_ID = re.compile(r"(?i)(?:https://openalex\.org/)?(?:(?:sub)?fields/|topics/)?(t?[0-9]+)")
_MOST_CHOICES = 25
# OpenAlex spells most names the American way, and some the British.
_SPELLINGS = {"ae|oe": "e", r"our(?=al|s?\b)": "or", r"is(?=ation|ed\b)": "iz", r"s\b": ""}


@dataclass(frozen=True)
class Subject:
    level: str
    id: str
    name: str
    parent: str

    def __str__(self) -> str:
        return f"{self.name} ({self.level} {self.id}, in {self.parent})"


def resolve(api: Api, names: Sequence[str]) -> list[Subject]:
    broad = [
        _subject(level, entity)
        for level in ("field", "subfield")
        for entity in api.all(f"{level}s", _fields(level))
    ]
    subjects = list(dict.fromkeys(s for name in names for s in _meant(api, name.strip(), broad)))
    if len({subject.level for subject in subjects}) > 1:
        raise InputError(
            f"A fetch takes subjects of one level, unlike {'; '.join(map(str, subjects))}. "
            "Fetch them one after the other into the same folder."
        )
    return subjects


def subject_filter(subjects: Sequence[Subject]) -> str:
    return f"{_FILTERS[subjects[0].level]}:{'|'.join(sorted(s.id for s in subjects))}"


def _meant(api: Api, name: str, broad: list[Subject]) -> list[Subject]:
    if given := _ID.fullmatch(name):
        id_ = given[1].upper()
        known = _topics(api, filter=f"id:{id_}") if id_.startswith("T") else broad
        if found := [subject for subject in known if subject.id == id_]:
            return found
        raise InputError(f"OpenAlex has no field, subfield or topic with the id {name}.")
    words = _words(name)
    if not words:
        raise InputError(f"{name!r} is not the name of a field.")
    if found := _named(words, broad):
        return found
    related = _topics(api, search=" ".join(re.findall(r"\w+", name)).lower())
    if found := _named(words, related):
        return found
    holding = [subject for subject in (*broad, *related) if {*words} <= {*_words(subject.name)}]
    if len(holding) == 1:
        return holding
    nearest = get_close_matches(name.title(), [subject.name for subject in broad])
    choices = holding or [*(subject for subject in broad if subject.name in nearest), *related]
    if not choices:
        raise InputError(f"OpenAlex has no field, subfield or topic like {name!r}.")
    problem = "could mean several things" if holding else "is not a name of OpenAlex's"
    more = [f"and {len(choices) - _MOST_CHOICES} more"] if len(choices) > _MOST_CHOICES else []
    lines = [f"{s.id:>6}  {s.name} ({s.level} in {s.parent})" for s in choices[:_MOST_CHOICES]]
    raise InputError(
        "\n  ".join([f"{name!r} {problem}. Give --field one of these:", *lines, *more])
    )


def _named(words: list[str], subjects: list[Subject]) -> list[Subject]:
    """All of the broadest level. Archeology is a subfield of the arts and of social science."""
    same = [subject for subject in subjects if _words(subject.name) == words]
    return [subject for subject in same if subject.level == same[0].level]


def _words(name: str) -> list[str]:
    text = name.casefold()
    for spelling, other in _SPELLINGS.items():
        text = re.sub(spelling, other, text)
    return [word for word in re.findall(r"\w+", text) if word != "and"]


def _topics(api: Api, **query: str) -> list[Subject]:
    return [
        _subject("topic", each) for each in api.page("topics", query | _fields("topic")).results
    ]


def _fields(level: str) -> dict[str, str]:
    return {"select": f"id,display_name,{_PARENTS[level]}"}


def _subject(level: str, entity: Entity) -> Subject:
    parent = entity[_PARENTS[level]]["display_name"]
    return Subject(level, short_id(entity["id"]), entity["display_name"], parent)
