"""Numbers, prices, yes and no, as people write them. None is unknown, and never zero or no."""

import re
from collections.abc import Iterable

Prices = dict[str, float]
"""A fee in each currency that it is quoted in. The key is empty where none is named."""

# Rough rates of 2024, to two figures: enough to tell which side of a limit most fees are on.
PER_DOLLAR = {
    "USD": 1, "EUR": 0.92, "GBP": 0.78, "CHF": 0.88, "CAD": 1.4, "AUD": 1.5, "NZD": 1.7,
    "SEK": 11, "NOK": 11, "DKK": 6.9, "PLN": 4, "CZK": 23, "HUF": 370, "RON": 4.6, "BGN": 1.8,
    "RSD": 110, "UAH": 40, "RUB": 93, "TRY": 33, "KZT": 470, "JPY": 150, "CNY": 7.2,
    "KRW": 1400, "TWD": 32, "HKD": 7.8, "SGD": 1.3, "MYR": 4.6, "THB": 35, "PHP": 57,
    "VND": 25000, "IDR": 16000, "INR": 84, "PKR": 280, "BDT": 120, "NPR": 130, "IQD": 1300,
    "SAR": 3.8, "AED": 3.7, "EGP": 45, "ZAR": 18, "NGN": 1500, "BRL": 5.4, "MXN": 18,
    "COP": 4100, "CLP": 940, "PEN": 3.8,
}  # fmt: skip
_SIGNS = {
    "US$": "USD", "$": "USD", "DOLLARS": "USD", "€": "EUR", "EUROS": "EUR", "EURO": "EUR",
    "£": "GBP", "R$": "BRL", "A$": "AUD", "C$": "CAD", "₹": "INR", "RMB": "CNY", "RP": "IDR",
    "ZŁ": "PLN", "¥": "JPY",
}  # fmt: skip
_NAMED = "|".join(map(re.escape, [*PER_DOLLAR, *_SIGNS]))
_CURRENCY = rf"(?i:{_NAMED})|(?!APC|VAT)[A-Z]{{3}}"
_GAP = r"[ '’\u00a0\u202f]"
_DIGITS = rf"[0-9]+(?:[.,][0-9]+|{_GAP}[0-9]{{3}}(?![0-9]))*"
_PRICE = re.compile(
    rf"(?i:up to|from|about|ca?\.|~)?\s*(?P<before>{_CURRENCY})?\.?\s*\$?"
    rf"(?:{_DIGITS}\s*[-–]\s*[$€£]?)?(?P<amount>{_DIGITS})(?:[.,][-–])?\s*(?P<after>{_CURRENCY})?"
)
_BETWEEN_PRICES = re.compile(r"[;/|()\n]|\bor\b|(?<![0-9]),|,(?![0-9–-])")
_TAX = re.compile(r"(?i)(?:\+|plus|(?:ex|in)cl\w*\.?)\s*(?:vat|tax(?:es)?)")
_IN_HEADER = re.compile(rf"(?i)(?<![a-z])(?:{_NAMED})(?![a-z])")
_FREE = re.compile(r"(?i)none|nil|free(?: of charge)?|gratis|no (?:apcs?|fees?|charges?)|diamond")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_UNITS = re.compile(rf"{_GAP}|%")
_QUARTILE = re.compile(r"(?i)\bq ?([1-4])\b|^([1-4])(?:\.0)?$")
_DURATION = re.compile(rf"(?i)(?:{_DIGITS}\s*[-–]\s*)?({_DIGITS})\s*(w|d|m|)[a-z]*\.?")
_WEEKS_IN = {"": 1, "w": 1, "d": 1 / 7, "m": 52 / 12}
_YES = frozenset(["yes", "y", "true", "t", "1", "1.0", "x", "✓", "ja", "oui", "sí", "sim", "wahr"])
_NO = frozenset(["no", "n", "false", "f", "0", "0.0", "nein", "nee", "non", "não", "falsch"])
_OPEN = dict.fromkeys(["gold", "diamond", "platinum", "open", "open access", "oa", "full"], True)
_OPEN |= dict.fromkeys(["hybrid", "subscription", "closed"], False)
_BLANK = re.compile(r"(?i)\W*(?:n/?a|n\.a|nan|null|unknown|not (?:known|available))?\W*")


def is_blank(cell: str) -> bool:
    return bool(_BLANK.fullmatch(cell))


def flag(cell: str) -> bool | None:
    word = cell.strip().casefold()
    return True if word in _YES else False if word in _NO else None


def open_access(cell: str) -> bool | None:
    """Whether the whole journal is open, which a hybrid one is not."""
    return _OPEN.get(cell.strip().casefold().removesuffix(" oa"), flag(cell))


def number(cell: str, thousands: str = ".,") -> float | None:
    """`thousands` has the marks that are not decimal in a number such as 1.800 or 1,800."""
    bare = _UNITS.sub("", cell.strip())
    if mark := _decimal_mark(bare, thousands):
        whole, _, fraction = bare.rpartition(mark)
    else:
        whole, fraction = bare, "0"
    is_grouped = re.fullmatch(r"[-+]?(?:[0-9]*|[0-9]{1,3}(?:[.,][0-9]{2,3})*[.,][0-9]{3})", whole)
    if not (is_grouped and re.fullmatch(r"[0-9]+(?:[eE][-+]?[0-9]+)?", fraction)):
        return None
    return float(f"{re.sub('[.,]', '', whole)}.{fraction}") if re.search("[0-9]", bare) else None


def _decimal_mark(bare: str, thousands: str) -> str | None:
    marks = re.findall("[.,]", bare)
    if not marks or marks.count(marks[-1]) > 1:
        return None
    return None if _THOUSANDS.fullmatch(bare) and marks[0] in thousands else marks[-1]


def thousands_mark(cells: Iterable[str]) -> str | None:
    """A column's, if any of its cells tells: 2,5 or 1.800,50 makes it the point."""
    bare = [_UNITS.sub("", cell) for cell in cells if number(cell) is not None]
    told = {_decimal_mark(cell, ".,") for cell in bare}
    if "," in told or any(cell.count(".") > 1 for cell in bare):
        return "."
    return "," if "." in told or any(cell.count(",") > 1 for cell in bare) else None


def is_doubtful(cell: str) -> bool:
    return bool(_THOUSANDS.fullmatch(_UNITS.sub("", cell)))


def prices(cell: str, currency: str = "") -> Prices | None:
    """Of a range, or of several prices in one currency, the highest. No fee is {"": 0}."""
    if flag(cell) is False or _FREE.fullmatch(cell.strip()):
        return {"": 0}
    found: Prices = {}
    for part in filter(None, map(str.strip, _BETWEEN_PRICES.split(_TAX.sub("", cell)))):
        price = _PRICE.fullmatch(part)
        if not price or (amount := number(price["amount"])) is None:
            return None
        name = currency_code(price["after"] or price["before"] or currency)
        found[name] = max(amount, found.get(name, 0))
    if not found:
        return None
    return found if any(found.values()) else {"": 0}


def currency_code(name: str) -> str:
    return _SIGNS.get(name.strip().upper(), name.strip().upper())


def split_currency(header: str) -> tuple[str, str]:
    """A column's name such as "APC (€)" without its currency, and that currency."""
    named = _IN_HEADER.search(header)
    return _IN_HEADER.sub("", header), currency_code(named[0]) if named else ""


def written(fee: Prices, grouping: str = "") -> str:
    """As `prices` reads it back."""
    amounts = (f"{amount:{grouping}.2f}".removesuffix(".00") for amount in fee.values())
    return "; ".join(f"{amount} {name}".strip() for amount, name in zip(amounts, fee, strict=True))


def price_in(fee: Prices, currency: str) -> float | None:
    """As quoted, else converted. A bare number is taken to be in any currency."""
    if quoted := [fee[name] for name in (currency, "") if name in fee]:
        return quoted[0]
    source = next((name for name in PER_DOLLAR if name in fee), None)
    if source is None or currency not in PER_DOLLAR:
        return None
    return fee[source] / PER_DOLLAR[source] * PER_DOLLAR[currency]


def weeks(cell: str) -> float | None:
    """Of a range, the longest."""
    duration = _DURATION.fullmatch(cell.strip())
    if not duration or (count := number(duration[1], ",")) is None:
        return None
    has_other_unit = not duration[2] and re.search("[A-Za-z]", cell)
    return None if has_other_unit else round(count * _WEEKS_IN[duration[2].lower()], 1)


def quartile(cell: str) -> int | None:
    """The best that the cell names."""
    return min(
        (int(named or bare) for named, bare in _QUARTILE.findall(cell.strip())), default=None
    )


WEB_OF_SCIENCE = "Web of Science"
CITATION_INDEXES = {
    "SSCI": r"ssci|social sciences? citation index",
    "SCIE": r"scie|sci.expanded|science citation index(?: expanded)?",
    "AHCI": r"a&?hci|arts (?:&|and) humanities citation index",
    "ESCI": r"esci|emerging sources citation index",
}
INDEXES = {
    **CITATION_INDEXES,
    WEB_OF_SCIENCE: r"wos|web of science",
    "Scopus": "scopus",
    "DOAJ": "doaj",
    "MEDLINE": "medline",
}


def indexes(cell: str) -> list[str] | None:
    """The well-known ones in their usual spelling, and others as they are."""

    def spelled(given: str) -> str:
        bare = re.sub(r" \(\w+\)$", "", given.casefold())
        return next((name for name, way in INDEXES.items() if re.fullmatch(way, bare)), given)

    names = [spelled(part.strip()) for part in re.split(r"[;,|/+\n]", cell) if not is_blank(part)]
    return None if is_blank(cell) or flag(cell) is not None else list(dict.fromkeys(names))
