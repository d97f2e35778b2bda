"""What both the cleaning of records and the tokenizer must know about characters."""

import unicodedata

GREEK_NAMES = {
    chr(code): unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
    for code in range(ord("α"), ord("ω") + 1)
}


def whole_characters(text: str | None) -> str:
    """Terminals and JSON can hand over half a character, which no table can hold."""
    return (text or "").encode(errors="replace").decode()
