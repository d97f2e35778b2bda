"""The studies that a corpus did not suit, in words."""

from collections.abc import Mapping

from embedflow.report.wording import listed

_STUDY_OF_STAGE = {
    "metrics": "the journal study",
    "map": "the map",
    "kdr": "the keyword study",
    "finder": "the journal finder",
    "word similarity": "word similarity",
    "costs": "the costs",
    "rank paragraphs": "paragraph vectors",
    "rank cuts": "intelligent cutting",
    "frequencies": "token frequencies",
    "text lengths": "text lengths",
    "word pairs": "word pairs",
    "landscape": "the map's regions and gaps",
}


def left_out_notes(reasons: Mapping[str, str]) -> list[str]:
    """From the reason for each stage that was left out."""
    studies: dict[str, list[str]] = {}
    for stage, study in _STUDY_OF_STAGE.items():
        if stage in reasons:
            studies.setdefault(reasons[stage], []).append(study)
    return [f"Left out: {listed(names)}. {reason}" for reason, names in studies.items()]
