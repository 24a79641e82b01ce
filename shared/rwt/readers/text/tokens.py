"""Kernels that cut text into fields and read integers, for every line-based format.

No library does this both right and fast: they merge `007` with `7`, cut `C#` short, or refuse
comments and runs of spaces. The text ends in a line end, followed by `PADDING` bytes.
"""

import numpy as np

from rwt.arrays import Bytes, Ints, Ints32
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import word_at

PADDING = 8
MAX_BRACKETED = 80

# What a byte is within a line.
BLANK, DELIMITER, LINE_END = 1, 2, 3
# What a byte is at the start of a line.
COMMENT, COMMENT_BEFORE_BLANK = 1, 2

QUOTE, APOSTROPHE, OPEN, CLOSE, CR, LF, TAB, MINUS, DIGIT_0 = b"\"'{}\r\n\t-0"
ROUND, ROUND_END, SQUARE, SQUARE_END, COMMA, BACKSLASH = b"()[],\\"
u64 = np.uint64
ONE = u64(1)


@inlined
def _skip_blanks(data: Bytes, kinds: Bytes, at: u64) -> u64:
    while kinds[data[at]] == BLANK:
        at += ONE
    return at


@inlined
def _line_end(data: Bytes, kinds: Bytes, at: u64) -> u64:
    while kinds[data[at]] != LINE_END:
        at += ONE
    return at


@inlined
def _closing_bracket(data: Bytes, kinds: Bytes, start: u64) -> u64:
    """An id such as `(0, 1)` stays whole. Returns `start` if the bracket doesn't close soon."""
    at, depth = start, 0
    while kinds[data[at]] != LINE_END and data[at] != TAB and at - start < u64(MAX_BRACKETED):
        depth += (data[at] == ROUND) + (data[at] == SQUARE)
        depth -= (data[at] == ROUND_END) + (data[at] == SQUARE_END)
        if not depth:
            break
        at += ONE
    return start if depth or kinds[data[start + ONE]] else at


@inlined
def _closing_quote(
    data: Bytes, kinds: Bytes, stop: int, at: u64, size: u64
) -> tuple[u64, int, int]:
    """Its place, the line breaks before it, and the byte that escapes quotes in this field.

    Spreadsheets double an inner quote, and Spark and R put a backslash before it. The first
    inner quote shows which: only one of the two readings lets the field end in a quote.
    """
    breaks = escape = 0
    while at < size:
        byte, following = data[at], data[at + ONE]
        if byte == QUOTE:
            doubled = following == QUOTE
            ends_field = kinds[data[at + ONE + u64(doubled)]] >= stop
            if not escape and data[at - ONE] == BACKSLASH and doubled == ends_field:
                escape = BACKSLASH
            elif doubled and escape != BACKSLASH:
                escape, at = QUOTE, at + ONE
            else:
                break
        elif kinds[byte] == LINE_END:
            if stop == BLANK:
                break
            breaks += byte == LF or following != LF
        elif byte == escape and following in (QUOTE, BACKSLASH):
            at += ONE
        at += ONE
    return at, breaks, escape


@kernel
def split_rows(
    data: Bytes,
    kinds: Bytes,
    marks: Bytes,
    spaced: bool,
    keep_blank: bool,
    starts: Ints32,
    ends: Ints32,
    firsts: Ints32,
    lines: Ints32,
) -> tuple[np.int64, int, np.int64, int]:
    """Row `r` is on line `lines[r]` and has the fields `firsts[r]` up to `firsts[r + 1]`.

    Returns the rows, the lines and the bytes that were read, which stop short of a row whose
    quote is still open, and the first comment line that looks like a row, or -1.
    """
    size = u64(len(data) - PADDING)
    stop = BLANK if spaced else DELIMITER
    at, rows, fields = u64(0), u64(0), u64(0)
    line, doubtful = 0, -1
    firsts[0] = 0
    while at < size:
        row_start, row_line, first, filled = at, line, fields, u64(0)
        while True:
            start = end = at = _skip_blanks(data, kinds, at)
            byte = data[at]
            if spaced and kinds[byte] == LINE_END:
                break
            if marks[byte] and (fields == first or (spaced and fields > first + ONE)):
                loose = kinds[data[at + ONE]] != 0 or data[at + ONE] == byte
                if loose or marks[byte] == COMMENT:
                    if doubtful < 0 and fields == first and not loose:
                        doubtful = line
                    at = _line_end(data, kinds, at)
                    break
            if byte == QUOTE:
                # A quote is an ordinary character unless its partner ends the field.
                close, breaks, escape = _closing_quote(data, kinds, stop, at + ONE, size)
                if close >= size and not spaced:
                    return np.int64(rows), row_line, np.int64(row_start), doubtful
                if close < size and data[close] == QUOTE:
                    after = close + ONE if spaced else _skip_blanks(data, kinds, close + ONE)
                    if kinds[data[after]]:
                        at = _skip_blanks(data, kinds, at + ONE)
                        while at < close:
                            at += u64(data[at] == escape and data[at + ONE] in (QUOTE, escape))
                            data[end] = data[at]
                            at, end = at + ONE, end + ONE
                        at = after
                        line += breaks
            elif byte == OPEN and fields > first + ONE and kinds[TAB] == BLANK:
                # networkx ends a row with its edge's attributes: {} or {'weight': 1, ...}
                following = data[at + ONE]
                if following == APOSTROPHE or following == CLOSE:  # noqa: SIM109 (compiles faster)
                    at = end = _line_end(data, kinds, at)
            if at == start:
                if byte == ROUND or byte == SQUARE:  # noqa: SIM109
                    at = _closing_bracket(data, kinds, at)
                while kinds[data[at]] < stop:
                    at += ONE
                end = at
            if not spaced:
                while end > start and kinds[data[end - ONE]] == BLANK:
                    end -= ONE
            starts[fields], ends[fields] = start, end
            fields += ONE
            filled |= end - start
            if kinds[data[at]] == LINE_END:
                break
            at += ONE
        if filled or (keep_blank and _skip_blanks(data, kinds, row_start) == at):
            lines[rows] = row_line
            rows += ONE
            firsts[rows] = fields
        else:
            fields = first
        at += ONE + u64(data[at] == CR and data[at + ONE] == LF)
        line += 1
    return np.int64(rows), line, np.int64(size), doubtful


@kernel
def pick_fields(
    starts: Ints32, ends: Ints32, firsts: Ints32, columns: Ints, picked: Ints32, picked_ends: Ints32
) -> None:
    """Some columns of all rows. A field that a row lacks is empty."""
    for place, column in enumerate(columns):
        for row in range(len(firsts) - 1):
            at, width = u64(row * len(columns) + place), firsts[row + 1] - firsts[row]
            field = u64(firsts[row] + min(column, width - 1))
            picked_ends[at] = ends[field] if width else 0
            picked[at] = starts[field] if column < width else picked_ends[at]


@kernel
def find_values(data: Bytes, starts: Ints32, ends: Ints32, key: Bytes) -> None:
    """Narrow each field from `{'weight': 2, ...}` to what follows `key`, or else to nothing."""
    for i in range(len(starts)):
        at, end, matched = starts[i], ends[i], 0
        while at < end and matched < len(key):
            matched = matched + 1 if data[at] == key[matched] else int(data[at] == key[0])
            at += 1
        starts[i] = at
        while at < end and data[at] != COMMA and data[at] != CLOSE and data[at] != ROUND_END:
            if data[at] == ROUND:  # np.float64(0.5)
                starts[i] = at + 1
            at += 1
        ends[i] = at


@kernel
def parse_integers(data: Bytes, starts: Ints32, ends: Ints32, values: Ints) -> bool:
    """Whether every field is an int64 as Python would print it. Reads eight digits at a time."""
    for i in range(len(starts)):
        at, end = u64(starts[i]), u64(ends[i])
        negative = data[at] == MINUS
        at += u64(negative)
        digits = end - at
        if digits - ONE >= u64(19) or (data[at] == DIGIT_0 and (digits > ONE or negative)):
            return False
        value = u64(0)
        while at < end:
            count = ((end - at - ONE) & u64(7)) + ONE
            word = (word_at(data, at) ^ u64(0x3030303030303030)) << (u64(64) - u64(8) * count)
            if (word | (word + u64(0x7676767676767676))) & u64(0x8080808080808080):
                return False  # a byte is no digit
            word = (word * u64(10) + (word >> u64(8))) & u64(0x00FF00FF00FF00FF)
            word = (word * u64(100) + (word >> u64(16))) & u64(0x0000FFFF0000FFFF)
            word = (word * u64(10_000) + (word >> u64(32))) & u64(0xFFFFFFFF)
            value = value * u64(10**8) + word
            at += count
        if value >> u64(63):
            return False
        values[i] = -np.int64(value) if negative else np.int64(value)
    return True
