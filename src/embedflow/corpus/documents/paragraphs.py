"""A document's lines with their look, joined into paragraphs, and the words that head its parts.

Every repeat in a pattern is bounded or possessive, or sees only a paragraph's opening.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Role = Literal["", "title", "heading", "abstract", "keywords", "references", "table", "note"]

_NUMBERED = r"[\W_]{0,3}(?:(?:[0-9]{1,2}|[IVX]{1,4}|[A-H](?=\.))[.):| ]{1,4})?"
_THEN = r"(?: ?[:：.—–|-]{1,3}\s*|\s*$)"
_THEN_OR_CAPITAL = rf"(?:{_THEN}|\s+(?=(?-i:[A-Z])))"
_ASIDE = r"(?: ?[(\[][^)\]]{1,60}[)\]])?"


def _label(words: str, then: str = _THEN) -> re.Pattern[str]:
    return re.compile(rf"{_NUMBERED}(?:{words}){_ASIDE}{then}", re.IGNORECASE)


def _spaced(word: str) -> str:
    """Publishers set headings as A B S T R A C T."""
    return " ?".join(word)


TITLE = _label(
    r"(?:(?:full|article|manuscript|paper|main) )?title(?: of the \w{5,10})?", r" ?(?::\s*|$)"
)
ABSTRACT = _label(
    rf"(?:structured |extended |{_spaced('articleinfo')} )?{_spaced('abstract')}", _THEN_OR_CAPITAL
)
SUMMARY = _label(
    rf"(?:executive )?{_spaced('summary')}(?: paragraph)?|synopsis|resumen|resumo|résumé"
    "|zusammenfassung|riassunto|samenvatting|аннотация|摘 ?要",
    rf"(?:{_THEN}|(?<=(?-i:[A-Z]))\s+)",
)
KEYWORDS = _label(
    rf"(?:(?:additional|author|[0-9]) )?{_spaced('key')}[ -]?{_spaced('word')} ?s?"
    "(?: (?:and|&) phrases)?"
    "|index(?:ing)? terms|key terms|subject headings|palavras[- ]chave|palabras claves?"
    "|mots[- ]cl[eé]f?s|schlüsselwörter|ключевые слова|关键词",
    rf"(?:{_THEN}|(?<=(?-i:[sS]))\s+(?!(?:are|were|and|in|of|for|that|used|such|with|to)\b))",
)
REFERENCES = _label(
    rf"(?:(?:main|list of|notes and) )?{_spaced('reference')} ?s?(?: list| cited| and notes)?"
    "|bibliograph(?:y|ie)|(?:works|literature) cited|cited (?:literature|references|works)"
    "|literature?(?:verzeichnis)?|bibliograf[ií]a|refer[eê]ncias|références"
    "|(?:список )?литератур[аы]|参考文献",
    r"(?:[ :.]{0,3}$|:? (?=\[1\]|1\. ))",
)
OPENING = _label(r"introduction|background|main(?: text)?|introducci[oó]n|einleitung")
"""What the body begins with, though a structured abstract may too."""
_ASPECT = (
    r"background|introduction|context|importance|rationale|motivation|purpose|objectives?|aims?"
    r"|goals?|scope|hypothesis|premise|(?:study |research )?(?:design|questions?)|settings?"
    r"|participants|patients|subjects|materials?|method(?:s|ology)?|approach|interventions?|data"
    r"|exposures?|(?:main |primary )?outcomes?(?: measures?)?|measure(?:s|ments)|location|taxon"
    r"|(?:main |key |principal )?(?:results?|findings|conclusions?)|discussion|interpretation"
    r"|significance|relevance|(?:research |practical |social )?(?:limitations|implications)"
    r"|originality|value|availability|implementation|(?:trial |clinical trial )registration"
    r"|case (?:presentation|report)"
)
ASPECT = re.compile(
    rf"(?:{_ASPECT})(?:(?:,| and| &| ?/) ?(?:{_ASPECT})){{0,3}}"
    rf"(?:{_THEN}(?<!\w-)|(?<=(?-i:[A-Z]))\s+)",
    re.IGNORECASE,
)
"""A heading within a structured abstract."""
FRONT_MATTER = _label(
    r"(?:author|lay|plain[ -]language|non-technical|simple)s?'? (?:summary|abstract)|highlights"
    r"|significance(?: statement)?|graphical abstract|key (?:points|messages)|impact statement"
    r"|(?:list of )?abbreviations|(?:table of )?contents|author notes?|article (?:info|history)"
    rf"|{_spaced('articleinfo')}|(?:running|short) (?:title|head(?:line)?)|funding|citation"
    r"|acknowledge?ments?|correspond(?:ence|ing authors?)|e-?mail(?: address(?:es)?)?|contact"
    r"|ccs concepts|general terms|categories and subject descriptors|acm reference format"
    r"|(?:authors?|affiliations?)",
    rf"(?:{_THEN}(?<!\w-))",
)
DETAILS = re.compile(
    r"\W{0,3}(?:(?:20[0-9]0 )?(?:JEL|PACS|MSC|AMS|OCIS)(?![a-z-])[^:.]{0,40}(?::|[A-Z]?[0-9]{2})"
    r"|(?i:(?:20[0-9]0 )?mathematics subject class|word ?count|(?:abstract|total|text) word"
    r"|number of (?:words|figures|pages)|(?:received|accepted|submitted|published)\b.{0,20}[0-9]"
    r"|doi ?:|copyright ?[:©(0-9]|\(?[0-9,]{2,6} words\)?$))|©|https?://\S{1,200}$"
)
"""A line about the manuscript, such as its codes or its dates."""
BACK_MATTER = re.compile(
    rf"{_NUMBERED}(?:[A-H] )?(?:appendi(?:x|ces)|annex|supplement(?:a[lr]y?)?\b"
    r"|online (?:appendix|methods)|supporting information"
    r"|acknowledge?ments?|(?:figure|table)s? (?:legends?|captions?|titles?)"
    r"|(?:list of |legends? (?:to|for) )?(?:figures|tables)(?: and \w{6,7})?\W?$"
    r"|(?:foot|end)?notes$"
    r"|author(?:s|s['’]|['’]s)? (?:contributions?|biograph|information)|about the authors?|biograph"
    r"|(?:competing|conflicts? of) interests?|funding\W?$|data availability|extended data"
    r"|publisher['’]s note|disclaimer|(?:materials and )?methods$|declarations?\b|how to cite)",
    re.IGNORECASE,
)
CAPTION = re.compile(
    r"(?:(?:Supplementary )?(?:Fig(?:ure|\.)?|Table|FIG(?:URE|\.)|TABLE) ?S?[0-9IVX]{1,3})\b"
)
AFFILIATION = re.compile(
    r"@|^\W{0,2}[0-9a-z]?\W{0,2}(?:Department|Dept\.?|School|Faculty|Institute?|Division|College"
    r"|Laboratory|Cent(?:er|re)|Universi\w{2,4}) (?:of|for|de|für) "
    r"|(?:University|Institute)(?: of [^,]{1,40})?(?:,|$)"
)
NOTICE = re.compile(
    r"(?i)creative commons|all rights reserved|peer.review(?:ed)?\b.{0,60}(?:version|manuscript)"
    r"|correspondence concerning|contributed equally|conflicts? of interest|this is a (?:pre|pdf)"
    r"|(?:work|research|study) (?:was|is|has been) (?:\w+ )?(?:supported|funded)|we thank"
)
_NAME = (
    r"(?:[A-ZÀ-ÞĀ-Ž][\w.'’-]{0,25} ){1,3}(?:(?:van|von|der?|da|di|la) ){0,2}"
    r"[A-ZÀ-ÞĀ-Ž][^\W\d][\w'’-]{0,25}"
)
_MARKS = r"[ ,]{0,2}(?:[0-9*∗†‡§¶#]|\b[a-f]\b)"
_AUTHORS = re.compile(
    rf"(?:[Bb]y )?{_NAME}(?:(?:{_MARKS}){{1,9}}(?:[,;]| and | &|$| [A-Z])|, (?:PhD|MD|MSc)"
    rf"|(?:(?:, {_NAME}){{2}}|(?:, {_NAME})?,? (?:and|&) {_NAME}$))"
)
_HEADS = (TITLE, ABSTRACT, SUMMARY, KEYWORDS, REFERENCES, FRONT_MATTER)
_OPENING_CHARACTERS = 200
_SHORTEST_PROSE = 30


@dataclass
class Line:
    text: str
    starts: bool = False
    """Whether its file or its place on the page says that a paragraph starts here."""
    size: float = 0
    is_bold: bool = False
    role: Role = ""
    """As a style or a command names it."""
    page: int = 0
    is_indented: bool = False
    is_spaced: bool = False
    """Whether there is space above it."""
    is_printed: bool = False
    """Whether it comes from a laid-out page, where figures and footnotes interrupt the text."""


@dataclass(frozen=True)
class Paragraph:
    lines: list[Line]

    @cached_property
    def text(self) -> str:
        return unwrapped(self.wrapped)

    @property
    def wrapped(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def n_words(self) -> int:
        return word_count(self.text)

    @property
    def is_prose(self) -> bool:
        """Running text, and no notice or list of names."""
        words = self.text.split()
        return (
            self.n_words >= _SHORTEST_PROSE
            and sum(map(str.istitle, words)) < 0.35 * len(words)
            and not self.opens_with(FRONT_MATTER, DETAILS, KEYWORDS, CAPTION)
            and not NOTICE.search(self.text)
        )

    @property
    def look(self) -> Line:
        """That of its second line, as the first may begin with a label."""
        return self.lines[:2][-1]

    @property
    def ends_sentence(self) -> bool:
        return ends_sentence(self.text)

    def after(self, label: re.Pattern[str]) -> str | None:
        """What follows the label that it begins with, line by line."""
        found = label.match(self.lines[0].text[:_OPENING_CHARACTERS])
        return self.wrapped[found.end() :].strip() if found else None

    def opens_with(self, *labels: re.Pattern[str]) -> bool:
        return any(label.match(self.lines[0].text[:_OPENING_CHARACTERS]) for label in labels)


def unwrapped(text: str) -> str:
    return re.sub(r"(?<=\w-)\n", "", text).replace("\n", " ")


def word_count(text: str) -> int:
    """Chinese and Japanese have no spaces."""
    return len(re.findall(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+", text))


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def ends_sentence(text: str) -> bool:
    return bool(re.search(r"[.?!。][)\]”\"’]?[0-9,–]{0,7}$", text[-10:]))


def names_authors(text: str, below: str = "") -> bool:
    """One bare name is told from the end of a title only `below` one that is in lower case."""
    opening = text[:_OPENING_CHARACTERS]
    if re.fullmatch(_NAME, opening) and re.search(r" [a-z]{6}", below):
        return True
    is_title = re.search(r"(?i)\b(?:of|the|for|in|on|with|from|using)\b|:", opening[:80])
    return bool(_AUTHORS.match(opening) and not is_title)


def paragraphs_of(lines: Iterable[Line]) -> list[Paragraph]:
    paragraphs: list[list[Line]] = []
    for line in lines:
        line.text = " ".join(line.text.split())
        if not line.text:
            continue
        if not paragraphs or line.starts or _turns(paragraphs[-1], line):
            paragraphs.append([])
        paragraphs[-1].append(line)
    return list(map(Paragraph, paragraphs))


def _turns(paragraph: list[Line], line: Line) -> bool:
    """Whether the words or the look show that a new paragraph starts."""
    before, text = paragraph[-1], line.text[:_OPENING_CHARACTERS]
    if abs(line.size - before.size) > 0.06 * before.size:
        return True
    if len(paragraph) == 1 and len(before.text) < 80:
        labels = (*_HEADS, OPENING, ASPECT, BACK_MATTER)
        if any(label.fullmatch(before.text) for label in labels) and not before.text.islower():
            return True
    if text[0].islower() and not re.match(r"(?:\w ){4}", text):
        return False
    if line.is_bold != before.is_bold or any(label.match(text) for label in (*_HEADS, DETAILS)):
        return True
    if OPENING.fullmatch(text) or (len(text) < 40 and BACK_MATTER.match(text)):
        return True
    if ends_sentence(before.text):
        return bool(ASPECT.match(text) or CAPTION.match(text))
    is_top = len(paragraph) < 4 and not any("," in each.text for each in paragraph[1:])
    is_byline = (
        is_top and names_authors(text, before.text) and not KEYWORDS.match(paragraph[0].text[:50])
    )
    return is_byline and not re.search(
        r"(?i)(?:\b(?:of|the|for|in|on|and|with|a)|[:,])$", before.text[-9:]
    )
