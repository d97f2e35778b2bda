"""Tags, entities and LaTeX out of a text, with every word and comparison sign left in."""

import html
import re
from functools import cache, lru_cache
from html.entities import html5
from typing import Any

from embedflow.characters import GREEK_NAMES

_INLINE = (
    "a|b|i|u|em|strong|sub|sup|inf|scp|sc|span|font|small|tt|code|italic|bold|underline|overbar"
    "|monospace|roman|ext-link|uri|xref|named-content|styled-content|mi|mn|mo|mrow|msub|msup"
    "|msubsup|mtext|mfrac|mover|munder|msqrt|mstyle|semantics|subscript|superscript|emphasis"
)
_BLOCK = (
    "p|br|hr|div|ul|ol|li|h[1-6]|table|tbody|tr|td|th|img|blockquote|sec|title|list|list-item"
    "|label|abstract|abstracttext|para|math|formula|inline-formula|disp-formula|tex|tex-math"
    "|alternatives|inline-graphic|graphic|fig|caption|mspace|html|body|copyrightinformation"
)
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+))*\s*/?>"""
_INLINE_TAG = re.compile(rf"</?(?:\w+:)?(?:{_INLINE}){_ATTRIBUTES}", re.IGNORECASE)
_OTHER_TAG = re.compile(
    rf"</?(?:[a-z]\w*:[a-z][\w-]*|{_BLOCK}){_ATTRIBUTES}|<!\[CDATA\[|\]\]>|<!--[^<>]*-->",
    re.IGNORECASE,
)
# Headings, and the TeX source that accompanies a formula in MathML.
_ASIDE = re.compile(
    r"<((?:\w+:)?(?:title|h[1-6]))>[^<]{0,60}</\1>(?=\s*\S)|<((?:\w+:)?annotation)\b[^<]*</\2>"
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,12});")
# Web of Science writes "caf & eacute;". Names such as "star" are left: "sun & star;" is prose.
_SPACED_LETTER = re.compile(
    r" ?& ([a-zA-Z](?:acute|grave|uml|circ|cedil|tilde|slash|ring|macr|caron|ogon|strok|breve)"
    r"|szlig|[ao]elig|imath|#?x[0-9a-fA-F]{4});"
)
_SPACED_SIGN = re.compile(r"& ?(COPY|PLUSMN|SIM|PRIME|DEG|REG|mu|nbsp|horbar|[nm]dash);")
_SPACED_GREEK = re.compile(rf"& ?({'|'.join(GREEK_NAMES.values())});", re.IGNORECASE)
# Web of Science spells some signs out. "Similar to 3" is one only where a number is expected.
_SPELLED_SIGN = re.compile(r"<(middle dot|bullet|prime|degree sign)>")
_SIGN_OF_NAME = {"middle dot": "·", "bullet": "•", "prime": "′", "degree sign": "°"}
_ABOUT = re.compile(r"([<>=(]|\b(?:of|by|to|at|from) )similar to ?(?=[0-9])")

_PREAMBLE = re.compile(r"\\documentclass.{0,600}?\\begin\{document\}", re.DOTALL)
_ENVIRONMENT = re.compile(r"\\(?:begin|end)\{\w+\*?\}")
_ACCENT = re.compile(r"""\\(?:['"`^~=.]|[cvuHkr](?=[ {])) ?(?:\{\\?[a-zA-Z]\}|\\i\b|[a-zA-Z])""")
_MACRO = re.compile(r"\\([a-zA-Z]+)(\{?)")
_MATH = re.compile(
    r"\$\$?([^$\\^_]{0,300}+[\\^_][^$]{0,300}+|[a-zA-Z](?:[^$]{0,20}[^$\s])?)\$\$?(?!\d)"
)
_SWITCHES = frozenset(["it", "bf", "rm", "em", "sc", "tt", "sl", "cal", "left", "right", "par"])

SIGNS = r"<[a-zA-Z/!]|&[# ]?[0-9a-zA-Z]+;|\\|\$[^$0-9 ]|similar to ?[0-9]"
"""What a text must have to be worth passing to `without_markup`."""


def without_markup(text: str) -> str:
    if "&" in text:
        text = _SPACED_LETTER.sub(_letter, text)
        text = _SPACED_SIGN.sub(lambda match: html5[f"{match[1].lower()};"], text)
        text = _SPACED_GREEK.sub(lambda match: html5.get(f"{match[1]};", match[0]), text)
        for _ in range(2):  # "&amp;lt;" is common
            text = _ENTITY.sub(_entity, text)
    if "similar to" in text:
        text = _ABOUT.sub(r"\1~", text)
    if "<" in text:
        text = _SPELLED_SIGN.sub(lambda match: _SIGN_OF_NAME[match[1]], text)
        text = _OTHER_TAG.sub(" ", _INLINE_TAG.sub("", _ASIDE.sub(" ", text)))
    return without_latex(text) if "\\" in text or _MATH.search(text) else text


def without_latex(text: str) -> str:
    """Convert macro by macro: a whole-text converter would drop all that follows "5%"."""
    text = _ENVIRONMENT.sub(" ", _PREAMBLE.sub(" ", text))
    text = _MATH.sub(lambda match: re.sub(r"(?<!\\)[_^]", "", match[1]), text)
    text = _ACCENT.sub(lambda match: _converted(match[0]), text)
    text = _MACRO.sub(_macro, text)
    text = re.sub(r"(?<!\\)[{}]|\\(?=[&%$#_{}])|\\[()\[\]-]", "", text)
    return re.sub(r"\\[\\,;! ]", " ", text)


def _entity(match: re.Match[str]) -> str:
    name = match[0][1:]
    return html.unescape(match[0]) if name[0] == "#" else html5.get(name, match[0])


def _letter(match: re.Match[str]) -> str:
    code = match[1].lstrip("#")
    return html.unescape(f"&#{code};") if code[0] == "x" else html5.get(f"{code};", match[0])


def _macro(match: re.Match[str]) -> str:
    name, brace = match.groups()
    if name in _SWITCHES:
        return brace
    symbol = _converted(f"\\{name}{{}}")
    if symbol and "%" not in symbol[1:] and len(symbol) <= len(name):
        return symbol + brace
    # An unknown name without an argument is more often a word after a stray backslash.
    return brace or f" {name}"


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text  # slow to import, and seldom needed

    return LatexNodes2Text()


@lru_cache(maxsize=4096)
def _converted(fragment: str) -> str:
    try:
        return _converter().latex_to_text(fragment).strip()
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):  # lacks its arguments
        return ""
