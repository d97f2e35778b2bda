"""What publishers add to an abstract, and which would give the journal away."""

from functools import partial

import polars as pl

from embedflow.corpus.columns import amend

_TAIL_CHARACTERS = 700
_MOST_NOTICES = 4

_YEAR = r"(?:19|20)[0-9]{2}"
_SIGN = r"(?:©|Ⓒ|\([cC]\))"
# Words of a name: capitalised, or the few small words that names have.
_NAME_WORD = r"(?:[A-Z0-9À-Þ(&][^ ]*|of|and|for|the|on|by|et|al\.?,?|de[rls]?|la|di|und|für|-|/)"
_NAME = rf"{_NAME_WORD}(?: {_NAME_WORD})*"
_JOURNAL = r"[A-Z][A-Za-z.,:&()-]*(?: (?:[A-Z&(][A-Za-z.,:&()-]*|of|and|for|the|in|on))*"
_NUMBERS = r"(?:[ 0-9.,;:()–-]|[A-Za-z][0-9]|[0-9][A-Z]|Suppl|pp?\.|[Vv]ol\.?|No\.)*"
_DOI = r"(?:(?:doi|DOI|Doi):? ?|https?://(?:dx\.)?doi\.org/)+ ?10\.[0-9]+/ ?[^ ]+"
_CLOSE = r"[ .,;)\]]*"
_STOP = r"""[.!?)\]"”]"""
_JEL = r"(?:Classification )?(?i-u:jel(?:[ -]?(?:classifications?|codes?|numbers?|nos?))*)[ :.]*"
_JEL_LABEL = r"(?i-u:jel(?:[ -]?(?:classifications?|codes?|numbers?|nos?))*) ?: ?"
_JEL_CODES = r"[A-Z][lIO]?[0-9]+(?:[,;/ .]+(?:and )?[A-Z0][lIO]?[0-9]*)*"

# These run to the end of the abstract from the start of a sentence.
_OPENERS = [
    r"(?i-u:crown )?(?i-u:copyright):? ?(?:©|Ⓒ|\(?[cC][);])",
    rf"(?i-u:\[copyright\]|copyright sign) ?{_YEAR}",
    rf"Copyright {_NAME} ?©",
    r"Copyright of .{1,200} is the (?:property|copyright) of ",
    r"(?:\[?ABSTRACT FROM (?:AUTHOR|PUBLISHER)"
    r"|\[?(?i-u:author|publication|publisher) (?i-u:abstract))\]",
    rf"{_JEL}{_JEL_CODES}(?:[.;)\] ]*$|[.;)\]]* [A-Z(©])",
    rf"(?:Crown )?(?:Copyright|COPYRIGHT),? {_YEAR}(?:[.,]| by | the | [A-Z(©])",
    r"[©Ⓒ] ?(?:[^a-z ]|the [Aa]uthor)",
    rf"\([cC]\)\)? ?(?:{_YEAR}(?:[.,]| by | the | ?[A-Z])|The Author)",
    rf"(?:@|ï¿½|\?)? ?{_YEAR},? {_NAME},? All [Rr]ights [Rr]eserved",
    rf"@ ?{_NAME} All [Rr]ights [Rr]eserved",
    r"This (?:article|work|paper) is (?:protected by copyright|(?:licensed|distributed) under )",
    r"This is an [Oo]pen[ -][Aa]ccess (?:article|paper)",
    r"This article is a U\.?S\.? Government work",
    r"This article is (?:part of a Special Issue|categorized under)",
    r"Published (?:under (?:an exclusive )?licen[cs]e|with licen[cs]e) by [A-Z]",
    rf"Published {_YEAR}(?:\. | by [A-Z]| Wiley)",
    r"Published by (?:Elsevier|Oxford|Wiley|John Wiley|BMJ|Informa|Wolters|SPIE|AIP|the American)",
    r"For (?:[Pp]ermissions, please|further resources related to this article)",
    r"Psyc(?:INFO|Info) Database Record",
    rf"First Release [A-Z][a-z.]+ [0-9]+,? {_YEAR}",
    r"Citation: [A-Z][^ ]+,",
    r"(?:Key ?[Ww]ords|KEY ?WORDS|Index Terms|Palavras-chave|Palabras clave|Mots[ -]cl[eé]s) ?:",
    r"(?:Level of [Ee]vidence|LEVEL OF EVIDENCE)(?::|\.? (?:Level )?[IV1-5]+[ .,:])",
    r"(?i-u:(?:(?:clinical )?trials?|systematic review|prospero|protocol|study) registrations?"
    r"(?: number)?)(?::|\.? [A-Z])",
    rf"Received [0-9]+ [A-Z][a-z]+ {_YEAR}[,;.] [Aa]ccepted",
]
# These are a whole last sentence.
_SENTENCES = [
    rf"{_SIGN} ?{_NAME}(?: \. [a-z.]+)?",
    rf"Copyright:? (?:{_YEAR}|{_NAME},? {_YEAR})",
    r"All [Rr]ights [Rr]eserved",
    rf"(?:Published by|Communicated by|Licensee) {_NAME}",
    r"Supplementa(?:l|ry) (?:materials?|data|information)[a-z ]* (?:available|appear)[A-Za-z ]*",
    r"(?i-u:graphic(?:al)? abstract|video abstract):?|image",
    r"(?:https?://|www\.)[^ ]+",
    r"[A-Z][0-9]{1,2}(?:[,;] [A-Z][0-9]{1,2})+",
    _DOI,
    # A citation of the article itself, in the orders that journals use.
    rf"{_JOURNAL} ?(?:\(?{_YEAR}[);,:.] ?{_NUMBERS}[0-9]|[0-9]+[A-Z]? ?[:;,(]{_NUMBERS}[0-9]"
    rf"[-–:,] ?[A-Za-z]?[0-9]){_NUMBERS}(?:{_DOI})?(?: published online [0-9A-Za-z ]+)?",
    rf"{_JOURNAL}, {_YEAR}",
]
# These need no sentence before them.
_OPENING_MARKS = [
    rf"[©Ⓒ] ?{_YEAR},? (?:[A-Z]|by |the )",
]
_CLOSING_MARKS = [
    rf"(?:[(\[] ?{_JEL}|{_JEL_LABEL}){_JEL_CODES}",
    r"\[(?:ABSTRACT FROM (?:AUTHOR|PUBLISHER)|(?i-u:(?:author|publication) abstract))\]",
    rf"\({_JOURNAL} {_YEAR}[;,] ?[0-9]+[:,(]{_NUMBERS}",
    rf"\(C\) {_NAME} {_YEAR}",
    r"\[(?:(?:Figure|Image|Formula|MediaObject) (?:not available|presented|omitted)[^\]]*"
    r"|GRAPHICS?)\]",
    r"\((?:Figure presented\.?|ABSTRACT TRUNCATED[A-Z0-9 ]*)\)",
    r"(?:doi|DOI): ?10\.[0-9]+/[^ ]+",
]
# The first character of a match belongs to the abstract. As one pattern, these would be
# searched for backwards, at a tenth of the speed.
_NEW_SENTENCE = rf"{_STOP}(?: ;)? ?[(\[]? ?"
_ENDINGS = [
    rf"(?:{_NEW_SENTENCE}(?:{'|'.join(_OPENERS)})|[ .](?:{'|'.join(_OPENING_MARKS)})).*",
    rf"(?:{_NEW_SENTENCE}(?:{'|'.join(_SENTENCES)})|[ .](?:{'|'.join(_CLOSING_MARKS)}))"
    rf"{_CLOSE}$",
]
# Some journals follow the notice with a second summary, which stays.
_INNER_NOTICE = (
    rf"(?:Copyright )?{_SIGN} ?{_YEAR} {_NAME}\. ?((?:We|Our|In|Here|It|An?) [a-z]|This study)"
)
_OWNER_ENDS = r"(?:\.|Ltd|Inc|B\.V|GmbH|AG|LLC|IEEE|Authors?|Author\(s\)|Society|Group|Press)"
_LEADING_NOTICE = (
    rf"^(?:(?:(?:Crown )?Copyright:? ?{_SIGN}?|\([cC]\)) ?{_YEAR}|(?:Copyright:? ?)?©),? ?"
    rf"(?:(?:{_NAME_WORD}|authors?[.,]?|part|rights|under|exclusive|licen[cs]e|to) )*"
    rf"(?:[A-Z0-9][^ ]*|authors?|reserved)?{_OWNER_ENDS} ?([A-Z]|$)"
)

_HEADING_WORD = (
    r"(?:(?:main|key|study|research|principal|primary|clinical|practical|social|managerial|general"
    r"|experimental|recent|new|case|data) )?"
    r"(?:abstract|summary|background|context|introduction|importance|rationale|motivation|purpose"
    r"|objective|aim|goal|hypothesis|question|design|setting|participant|patient|subject|animal"
    r"|material|method|methodology|approach|intervention|measurement|outcome(?: measure)?|result"
    r"|finding|observation|discussion|conclusion|interpretation|implication|limitation|relevance"
    r"|significance|originality|value|presentation|report|source|selection|extraction|synthesis"
    r"|areas covered|expert opinion|statement|ethnopharmacological relevance|unlabelled|resumo"
    r"|resumen|objetivo|resultado|objectif)"
    r"(?:s|\(s\))?(?: of (?:the )?(?:study|review|article|work|problem)| for practice)?"
)
_HEADING = rf"(?i-u:{_HEADING_WORD}(?:(?: ?/ ?|,? and |, | & ){_HEADING_WORD})*)"
_SENTENCE_START = r"(?:The|This|These|We|Our|To|In|An?|It|There|Although|Despite) "
_FIRST_HEADING = rf"^{_HEADING}(?: ?: ?| [-–—] |[.–—] ?([A-Z])|[ -]?((?:{_SENTENCE_START})))"
_HEADING_WITH_COLON = rf"([.!?)] ?){_HEADING} ?: ?"
# Without a colon, "Design Thinking" looks like a heading too: only structured abstracts lose it.
_STRUCTURED = (
    r"\. ?(?:Conclusions?|CONCLUSIONS?|Results|RESULTS|Findings|Originality/value)"
    r"(?: [-–—] |[.–—-]? ?[A-Z][a-z ])"
)
_BARE_HEADING = rf"(^|\. ?){_HEADING}(?: [-–—] |[.–—-]? ?([A-Z][a-z ])|[.–—-]? ([A-Z0-9]))"
# Any short label is a heading, if the abstract has several: "Search strategy:", "Conclusão:".
_LABEL_WORD = r"[A-ZÀ-Þ][A-Za-zÀ-ÿ/&-]{2,}(?:\(s\))?"
_LABEL = (
    rf"(?:{_LABEL_WORD}(?:,? (?:{_LABEL_WORD}|(?i-u:and|of|the|for|in|to|de|[&ey]))){{0,5}}"
    rf"|{_LABEL_WORD} [a-zß-ÿ]{{4,}})"
)
_LATER_LABEL = rf"[.!?)] {_LABEL} ?: "
_FEWEST_LABELS = 3
_OVID_HEADING = rf"([.!?)]), ({_LABEL} ?: )"
_GLUED_WORD = (
    r"(?:Background|Introduction|Objectives?|Purpose|Aims?|Design|Setting|Participants"
    r"|Materials and [Mm]ethods|Methods?|Results|Findings|Discussion|Conclusions?|Interpretation)"
)
_GLUED = rf"(^|[.!?)])(?:Abstract)? ?{_GLUED_WORD}([A-Z0-9])"


def without_boilerplate(abstracts: pl.Series) -> pl.Series:
    """Strip notices from both ends, and headings. Spaces must be single already."""
    noticed = abstracts.str.contains(r"^(?:©|\([cC]\)|Copyright|Crown )")
    abstracts = amend(abstracts, noticed, partial(_replaced, _LEADING_NOTICE, "$1"))
    for pattern, rounds in zip(_ENDINGS, (1, _MOST_NOTICES), strict=True):
        abstracts = _without_ending(pattern, rounds, abstracts)
    return _without_headings(abstracts)


def _without_ending(pattern: str, rounds: int, abstracts: pl.Series) -> pl.Series:
    def shorten(some: pl.Series) -> pl.Series:
        some = amend(
            some, some.str.contains(_INNER_NOTICE), partial(_replaced, _INNER_NOTICE, " $1")
        )
        tails = some.str.tail(_TAIL_CHARACTERS)
        cut = tails.str.len_chars() - tails.str.replace(pattern, ".").str.len_chars()
        kept = some.str.head(some.str.len_chars() - cut).str.strip_chars_end()
        return _without_ending(pattern, rounds - 1, kept) if rounds > 1 else kept

    return amend(abstracts, abstracts.str.tail(_TAIL_CHARACTERS).str.contains(pattern), shorten)


def _without_headings(abstracts: pl.Series) -> pl.Series:
    abstracts = amend(
        abstracts,
        abstracts.str.contains(r"[.!?)], [A-Z][A-Z ,/()]+: "),
        partial(_replaced, _OVID_HEADING, "$1 $2"),
    )
    abstracts = amend(abstracts, abstracts.str.contains(_LATER_LABEL), _without_labels)
    # Each step's first pattern only finds the abstracts, since replacing is slow.
    steps = [
        (r"(?:Results|Conclusions?|Methods)[A-Z]", _GLUED, "$1 $2"),
        (_FIRST_HEADING, _FIRST_HEADING, "$1$2"),
        (_HEADING_WITH_COLON, _HEADING_WITH_COLON, "$1 "),
        (_STRUCTURED, _BARE_HEADING, "$1 $2$3"),
    ]
    for sign, pattern, kept in steps:
        abstracts = amend(
            abstracts, abstracts.str.contains(sign), partial(_replaced, pattern, kept)
        )
    return abstracts


def _without_labels(abstracts: pl.Series) -> pl.Series:
    """Two labels are enough where the first opens the abstract."""
    first = rf"^{_LABEL} ?: "
    labels = abstracts.str.count_matches(_LATER_LABEL)
    labels += 2 * abstracts.str.count_matches(first)

    def without(some: pl.Series) -> pl.Series:
        # A replacement that captures nothing is several times as quick.
        some = some.str.replace(first, "").str.replace_all(rf"\. {_LABEL} ?: ", ". ")
        other = rf"([!?)] ){_LABEL} ?: "
        return amend(some, some.str.contains(other), partial(_replaced, other, "$1"))

    return amend(abstracts, labels >= _FEWEST_LABELS, without)


def _replaced(pattern: str, kept: str, texts: pl.Series) -> pl.Series:
    changed = texts.str.replace_all(pattern, kept)
    return changed.str.replace_all("  ", " ", literal=True).str.strip_chars()
