"""One name for each publisher's spellings and imprints, and names as they are shown."""

import re
from collections.abc import Mapping

_IMPRINTS = {
    "Elsevier": r"elsevier|pergamon|^academic press|^cell press|^mosby|\bsaunders|^masson"
    r"|churchill livingstone|butterworth|^north holland|^urban fischer",
    "Springer Nature": r"springer(?! publishing (?:co|company)\b)|^nature$"
    r"|^nature (?:publi|research|portfolio)"
    r"|biomed central|^bmc\b|palgrave|^kluwer academic|plenum|birkhauser|^humana|^adis\b",
    "Wiley": r"wiley|blackwell|munksgaard|hindawi",
    "Taylor & Francis": r"taylor francis|routledge|^informa\b|^maney|^carfax|marcel dekker"
    r"|lawrence erlbaum|^psychology press|^dove medical|^crc press|^haworth",
    "SAGE": r"^sage\b|mary ann liebert",
    "Wolters Kluwer": r"wolters kluwer|lippincott|williams wilkins|medknow",
    "Oxford University Press": r"^oxford university press|^oup\b",
    "Cambridge University Press": r"^cambridge university press",
    "IEEE": r"^ieee\b|^institute electrical electronics engineers",
    "MDPI": r"\bmdpi\b|^multidisciplinary digital",
    "Frontiers": r"^frontiers (?:media|research foundation)|^frontiers$",
    "PLOS": r"^public library science|^plos\b",
    "Emerald": r"^emerald\b|^mcb university",
    "De Gruyter": r"gruyter|^sciendo",
    "IOP Publishing": r"^iop\b|^institute physics publishing",
    "AIP Publishing": r"^aip\b|^american institute physics",
    "BMJ": r"^bmj\b|^british med journal",
    "Thieme": r"\bthieme\b",
    "Karger": r"\bkarger\b",
    "Brill": r"\bbrill\b",
    "MIT Press": r"^m ?i ?t press",
    "World Scientific": r"^world scientific",
    "ACM": r"^association computing machinery|^acm\b",
}
_IMPRINT_PATTERNS = {name: re.compile(pattern) for name, pattern in _IMPRINTS.items()}
_ABBREVIATIONS = {
    "acad": "academy",
    "amer": "american",
    "assn": "association",
    "assoc": "association",
    "calif": "california",
    "coll": "college",
    "econ": "economic",
    "inst": "institute",
    "int": "international",
    "natl": "national",
    "publ": "publishing",
    "publishers": "publishing",
    "soc": "society",
    "univ": "university",
}
_SMALL_WORDS = frozenset(["of", "the", "and", "for", "de"])
_LEGAL_FORM = re.compile(r"(?: (?:inc|ltd|limited|llc|co|corp|gmbh|ag|kg|bv|b v|sa|s a|pte|plc))+$")

CUT_NAME = r"(?i) (?:of|and|for|the|&|de)$|…|\.\.\.$"
"""Scopus and Web of Science cut long names short, as in "Royal Society of"."""
_LOWER_CASE = {
    *_SMALL_WORDS,
    *"in on at to with from an und fur der des du di del della et en y la le voor van".split(),  # noqa: SIM905
}
_ACRONYMS = re.compile(
    r"(?!LTD)[B-DF-HJ-NP-TV-XZ]{2,}|[IVX]+|[A-Z]|I+EE+|IE(?:T|ICE)|A(?:C[ISM]|I[PA]A?|I|IDS|PL|S[MC]E|APG|G)|BMC"
    r"|[DR]NA|E(?:MBO|SAIM|URASIP)|F(?:EMS|EBS|ASEB)|HIV|I(?:BM|MA|OP|OS|SPRS|SME|CES|ISE)|JA(?:MA|CC)"
    r"|JMIR|JSME|MIS|PLOS|SI?AM|SP[I]?E|SAE|SAGE|U(?:K|SA?|SSR)|VLSI|MDPI|MIT|EDP|OECD|WHO"
)


def as_shown(name: str) -> str:
    """In ordinary capitals if it came in capitals alone, and without a dangling last word."""
    whole = re.sub(CUT_NAME, "", name).rstrip(" ,:-")
    if not whole.isupper() or whole in _IMPRINTS:
        return whole

    def written(word: re.Match[str]) -> str:
        follows_a_word = word.string[: word.start()].endswith(" ")
        if follows_a_word and word[0].lower() in _LOWER_CASE and word.end() < len(whole):
            return word[0].lower()
        return word[0] if _ACRONYMS.fullmatch(word[0]) else word[0].capitalize()

    return re.sub(r"[^\W\d_]+(?:['’]S\b)?", written, whole)


def publisher_names(spellings: Mapping[str, int]) -> dict[str, str]:
    """The name for each spelling, given how often each occurs."""
    names, name_of_key = {}, dict[str, str]()
    for spelling in by_preference(spellings):
        key = _key(spelling)
        owners = (name for name, pattern in _IMPRINT_PATTERNS.items() if pattern.search(key))
        names[spelling] = next(owners, None) or name_of_key.setdefault(
            _LEGAL_FORM.sub("", key), spelling
        )
    return names


def by_preference(spellings: Mapping[str, int]) -> list[str]:
    """Mixed case before capitals, and then the more frequent first."""
    return sorted(spellings, key=lambda name: (name.isupper(), -spellings[name], name))


def _key(spelling: str) -> str:
    words = re.findall(r"\w+", re.sub(r"\([^()]*\)", "", spelling[:300]).casefold())
    full = " ".join(_ABBREVIATIONS.get(word, word) for word in words if word not in _SMALL_WORDS)
    return full or spelling[:300]
