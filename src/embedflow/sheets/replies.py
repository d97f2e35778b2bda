"""Each question's answer as the cells of one row, and whether that row needs attention."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, TypeAlias, cast

from embedflow.finder.answers import Answer, Fit, Suggestion
from embedflow.journals.facts.profile import in_words

if TYPE_CHECKING:
    from embedflow.articles.search import Similar
    from embedflow.keywords.auditor import Audit

AnyAnswer: TypeAlias = "Answer | Fit | Audit | Similar"
Cell = str | int | float | None

_in_words = lru_cache(maxsize=4096)(in_words)  # a batch names the same journals over and over


class Chance(float):
    """From 0 to 1. A workbook shows it in percent."""


@dataclass(frozen=True)
class Reply:
    outcome: str
    """One of the few that a batch's summary counts."""
    attention: str | None
    """Why the row needs it."""
    cells: dict[str, Cell]
    """By column. None has the name of an input field, so a sheet can be asked about again."""
    notices: tuple[str, ...] = ()
    """What limits the answer. Many rows may have the same."""


def reply_to(answer: AnyAnswer) -> Reply:
    if isinstance(answer, Answer):
        return _recommended(answer)
    if isinstance(answer, Fit):
        return _scoped(answer)
    # Their modules are slow to import, so the other two are told apart by their fields.
    if hasattr(answer, "headline"):
        return _audited(cast("Audit", answer))
    return _similar(answer)


def _recommended(answer: Answer) -> Reply:
    if not answer.good_match:
        return Reply("no good match", _unmatched(answer), {})
    cells = _listed(answer.journals, "journal {}", "chance {}")
    cells |= {f"facts {each.rank}": _in_words(each.facts) for each in answer.journals}
    if answer.nothing_fits:
        return Reply("nothing fits", answer.reason, cells)
    return Reply("matched", None, cells)


def _scoped(fit: Fit) -> Reply:
    cells: dict[str, Cell] = {
        "checked against": fit.journal,
        "fit percentile": fit.percentile,
        "journal's rank": fit.rank,
        **_listed(fit.better_homes, "transfer {}", "transfer chance {}"),
    }
    if not fit.good_match:
        return Reply("no good match", _unmatched(fit), cells)
    if fit.misfit:
        homes = "; ".join(f"{home.journal} ({home.probability:.1%})" for home in fit.better_homes)
        return Reply("misfit", f"Misfit for {fit.journal}. {fit.reason or f'Try {homes}.'}", cells)
    return Reply("not checked" if fit.reason else "in scope", fit.reason, cells)


def _unmatched(answer: Answer | Fit) -> str:
    nearest = "; ".join(each.journal for each in answer.nearest)
    return f"No good match. {answer.reason}" + (f" Nearest: {nearest}." if nearest else "")


def _listed(journals: list[Suggestion], name: str, chance: str) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for place, each in enumerate(journals, start=1):
        cells[name.format(place)] = each.journal
        cells[chance.format(place)] = Chance(round(each.probability, 4))
    return cells


def _similar(answer: "Similar") -> Reply:
    cells: dict[str, Cell] = {}
    for each in answer.articles:
        cells[f"similar article {each.rank}"] = each.title
        cells[f"link {each.rank}"] = each.url or each.id
        cells[f"similarity {each.rank}"] = each.similarity
    return Reply("matched" if answer.articles else "nothing similar", answer.reason, cells)


def _audited(audit: "Audit") -> Reply:
    cells: dict[str, Cell] = {
        "keyword advice": " ".join([audit.headline, *audit.notices]),
        "suggested keywords": "; ".join(each.keyword for each in audit.suggestions) or None,
        "KDR": None if audit.kdr is None else round(audit.kdr, 3),
        "KDR percentile": None if audit.percentile is None else round(audit.percentile, 1),
    }
    reply = partial(Reply, cells=cells, notices=tuple(audit.notices))
    if flagged := [f"“{each.keyword}”: {each.remark}" for each in audit.keywords if each.flags]:
        return reply("to look at", " ".join(f"{each.rstrip('.')}." for each in flagged))
    if not audit.keywords:
        return reply("without keywords", audit.headline)
    if all(each.off_topic_score is None for each in audit.keywords):
        return reply("not judged", " ".join([audit.headline, *audit.notices]))
    return reply("fine", None)
