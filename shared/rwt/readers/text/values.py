"""Fields of text, and the numbers in them as programs and people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Ints, Ints32, Mask
from rwt.readers.text import tokens

if TYPE_CHECKING:
    import pyarrow as pa

MISSING = frozenset(r"NA N/A n/a #N/A NaN nan null NULL None <NA> \N - --- ?".split())  # noqa: SIM905
_TRUTH = {"true": 1.0, "yes": 1.0, "x": 1.0, "false": 0.0, "no": 0.0}
_NO_VALUE = re.compile(r"[.\u2013\u2014]?|#[A-Z/0]+[!?]")  # the last is a spreadsheet's error
_NUMBER = re.compile(r"(?i)[-+]?(?:(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(?:inity)?)")
_HEXADECIMAL = re.compile(r"(?i)[-+]?0x[\da-f](\.[\da-f]*)?p(-\d{1,4}|\+?\d{1,3})")  # C's %a
_NUMERIC = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ TZ]*([eE][-+]?\d+|%)?")
_SWAPPED_MARKS = np.frombuffer(bytes.maketrans(b".,", b",."), np.uint8)
_THOUSANDS = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other} ']\d{{3}})+([{decimal}]\d*)?")
    for decimal, other in (".,", ",.")
}


class Fields(NamedTuple):
    """Stretches of `data`, which has `tokens.PADDING` bytes to spare after the last."""

    data: Bytes
    starts: Ints32
    ends: Ints32

    @classmethod
    def of(cls, texts: list[str]) -> "Fields":
        joined = bytearray("\0".join(texts), "utf-8", "surrogatepass") + bytes(1 + tokens.PADDING)
        data = np.frombuffer(joined, np.uint8)
        ends = np.flatnonzero(data[: -tokens.PADDING] == 0)
        if len(ends) != len(texts):  # some hold a NUL of their own
            ends = np.cumsum([len(text.encode(errors="surrogatepass")) + 1 for text in texts]) - 1
        bounds = np.append(-1, ends).astype(np.int32)
        return cls(data, bounds[:-1] + 1, bounds[1:])

    def take(self, index: slice | Array | list[int]) -> "Fields":
        return Fields(self.data, self.starts[index], self.ends[index])

    def integers(self) -> Ints | None:
        """The values, if all are integers in their one plain spelling."""
        values = np.empty(len(self.starts), np.int64)
        return values if tokens.parse_integers(*self, values) else None

    def strings(self, wanted: Mask | bool = True) -> "pa.Array":
        """Without a copy: the `wanted` fields are the odd items, and all other items are null."""
        import pyarrow as pa

        bounds = np.full(2 * len(self.starts) + 2, len(self.data), np.int32)
        valid = np.zeros(len(bounds) - 1, bool)
        bounds[0], bounds[1:-1:2], bounds[2::2], valid[1::2] = 0, self.starts, self.ends, wanted
        buffers = map(pa.py_buffer, [np.packbits(valid, bitorder="little"), bounds, self.data])
        return pa.Array.from_buffers(pa.string(), len(valid), list(buffers))

    def numbers(self, decimal: str = "", otherwise: float = np.nan) -> Floats:
        """The values: NaN where one is missing, and `otherwise` where the text is no number."""
        if (whole := self.integers()) is not None:
            return whole.astype(float)
        data = _SWAPPED_MARKS[self.data] if decimal == "," else self.data
        filled = self.starts < self.ends
        plain = filled & (data.take(self.ends - 1) - ord("0") < 10)  # unlike `NA`, `inf` and `35%`
        try:
            floats = self._replace(data=data).strings(plain).cast("float64").buffers()[1]
            values = np.where(plain, np.frombuffer(floats)[1::2], np.nan)
        except ValueError:  # one is written in a way that Arrow doesn't know
            values = np.full(len(plain), np.nan)
        zeros = np.flatnonzero(values == 0)
        zeros = zeros[self.ends[zeros] - self.starts[zeros] >= len("1e-999")]
        for digits in 3, 4, 5:  # of an exponent: 1e-999 is too small for a float, but no zero
            values[zeros[data[self.ends[zeros] - digits - 1] == ord("-")]] = np.nan
        left = np.flatnonzero(filled & np.isnan(values))
        texts = self.take(left).texts()
        number = {text: read_number(text, decimal) for text in set(texts)}
        values[left] = [otherwise if number[text] is None else number[text] for text in texts]
        return values

    def equal_to(self, text: str) -> Mask:
        equal: Mask = self.ends - self.starts == len(wanted := text.encode())
        for offset, byte in enumerate(wanted):
            equal[equal] = self.data[self.starts[equal] + offset] == byte
        return equal

    def texts(self) -> list[str]:
        data = self.data[: self.ends.max(initial=0)].tobytes()
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [data[start:end].decode() for start, end in spans]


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
