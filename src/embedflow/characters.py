"""What the cleaning of records, the tokenizer and messages must know about characters."""

import re
import unicodedata

GREEK_NAMES = {
    chr(code): unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
    for code in range(ord("α"), ord("ω") + 1)
}

# Control characters but tab and line feed, overrides of the text's direction, and half characters.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_MISSING = ("None", "nan", "<NA>", "NaT")


def whole_characters(text: object) -> str:
    """Text that a table can hold, and none for a missing value of Python, NumPy or pandas.

    Terminals and JSON can hand over half a character.
    """
    if not isinstance(text, str) and str(text) in _MISSING:
        return ""
    return str(text).encode(errors="replace").decode()


def printable(text: str) -> str:
    """With a space for each character that could steer a terminal."""
    return re.sub(_UNPRINTABLE, " ", text)
