"""Numbers as people write them, for the cells that Arrow leaves."""

import math
import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(r"NA N/A n/a #N/A NaN nan null NULL None <NA> \N - --- ?".split())  # noqa: SIM905
_TRUTH = {"true": 1.0, "yes": 1.0, "x": 1.0, "false": 0.0, "no": 0.0}
_NO_VALUE = re.compile(r"[.\u2013\u2014]?|#[A-Z/0]+[!?]")  # the last is a spreadsheet's error
_NUMBER = re.compile(r"(?i)[-+]?(?:(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(?:inity)?)")
_HEXADECIMAL = re.compile(r"(?i)[-+]?0x[\da-f](\.[\da-f]*)?p(-\d{1,4}|\+?\d{1,3})")  # C's %a
_NUMERIC = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ TZ]*([eE][-+]?\d+|%)?")
_THOUSANDS = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other} ']\d{{3}})+([{decimal}]\d*)?")
    for decimal, other in (".,", ",.")
}


def is_numeric(cell: str) -> bool:
    """A number, a date or a time."""
    return bool(_NUMERIC.fullmatch(cell))


def read_number(text: str, decimal: str = "") -> float | None:
    """NaN for a missing value, and None for what is no number.

    `decimal` is the table's mark before a fraction, or empty where the table hasn't shown it.

    >>> read_number("1.234,5", ","), read_number("0,5"), read_number("50 %"), read_number("1,234")
    (1234.5, 0.5, 0.5, None)
    """
    text = " ".join(unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").split())
    if text in MISSING or _NO_VALUE.fullmatch(text):
        return math.nan
    if _HEXADECIMAL.fullmatch(text):
        return float.fromhex(text)
    scale, text = 100 if text.endswith("%") else 1, text.removesuffix("%").strip()
    decimal = decimal or decimal_mark([text]) or ("" if "," in text else ".")
    if decimal and _THOUSANDS[decimal].fullmatch(text):
        text = re.sub(rf"[^-\d{decimal}]", "", text)
    text = text.replace(decimal or ".", ".")
    if not (number := _NUMBER.fullmatch(text)):
        return _TRUTH.get(text.lower())
    # A number too small for a float is still not zero.
    return float(text) / scale or (math.ulp(0) if float(number[1]) else 0.0)


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that some cell can only have before a fraction. `1,234` and `1.234` don't tell."""
    for cell in cells:
        if found := re.fullmatch(r"[-+]?[\d.,' ]*([.,])\d+([eE][-+]?\d+| ?%)?", cell):
            mark, other = found[1], "," if found[1] == "." else "."
            if not _THOUSANDS[other].fullmatch(cell):
                return mark
            if cell.count(mark) > 1:
                return other
    return ""
