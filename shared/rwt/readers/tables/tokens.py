"""Kernels that cut text into fields and read numbers. Every line-based format goes through them.

No library does this both right and fast: they merge `007` with `7`, cut `C#` short, or refuse
comments and runs of spaces. The text ends in a line end, followed by `PADDING` bytes.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from rwt.native.jit import inlined, kernel
from rwt.native.lanes import word_at

PADDING = 8
MAX_BRACKETED = 80

# What a byte is within a line.
BLANK, DELIMITER, LINE_END = 1, 2, 3
# What a byte is at the start of a line.
COMMENT, COMMENT_BEFORE_BLANK = 1, 2

QUOTE, APOSTROPHE, OPEN, CLOSE, CR, LF, TAB = b"\"'{}\r\n\t"
ROUND, ROUND_END, SQUARE, SQUARE_END = b"()[]"
DIGIT_0, DIGIT_9, MINUS, PLUS, COMMA, LETTER_E, PERCENT = b"09-+,e%"
MAX_POWER = 40
_TENS = [Fraction(10) ** power for power in range(-MAX_POWER, MAX_POWER + 1)]
# Each as the nearest float, and what that misses.
POWERS_OF_TEN = np.array([(float(ten), float(ten - Fraction(float(ten)))) for ten in _TENS])
u64 = np.uint64
ONE = u64(1)


@inlined
def _skip_blanks(data: Any, kinds: Any, at: Any) -> Any:
    while kinds[data[at]] == BLANK:
        at += ONE
    return at


@inlined
def _line_end(data: Any, kinds: Any, at: Any) -> Any:
    while kinds[data[at]] != LINE_END:
        at += ONE
    return at


@inlined
def _closing_bracket(data: Any, kinds: Any, start: Any) -> Any:
    """An id such as `(0, 1)` stays whole. Returns `start` if the bracket doesn't close soon."""
    at, depth = start, 0
    while kinds[data[at]] != LINE_END and data[at] != TAB and at - start < u64(MAX_BRACKETED):
        depth += (data[at] == ROUND) + (data[at] == SQUARE)
        depth -= (data[at] == ROUND_END) + (data[at] == SQUARE_END)
        if not depth:
            break
        at += ONE
    return start if depth or kinds[data[start + ONE]] else at


@kernel
def split_rows(
    data: Any,
    kinds: Any,
    marks: Any,
    spaced: bool,
    keep_blank: bool,
    starts: Any,
    ends: Any,
    firsts: Any,
    lines: Any,
) -> tuple[Any, int, Any, int]:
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
            while kinds[data[at]] == BLANK:
                at += ONE
            byte, start = data[at], at
            end = at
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
                close, breaks = at + ONE, 0
                while close < size and (data[close] != QUOTE or data[close + ONE] == QUOTE):
                    breaks += data[close] == LF or (data[close] == CR and data[close + ONE] != LF)
                    if spaced and breaks:
                        break
                    close += ONE + u64(data[close] == QUOTE)
                if close >= size and not spaced:
                    return np.int64(rows), row_line, np.int64(row_start), doubtful
                if close < size and data[close] == QUOTE:
                    after = close + ONE if spaced else _skip_blanks(data, kinds, close + ONE)
                    if kinds[data[after]]:
                        at = _skip_blanks(data, kinds, at + ONE)
                        while at < close:
                            data[end] = data[at]
                            end += ONE
                            at += ONE + u64(data[at] == QUOTE)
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
def parse_integers(data: Any, starts: Any, ends: Any, values: Any) -> bool:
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
                return False
            word = (word * u64(10) + (word >> u64(8))) & u64(0x00FF00FF00FF00FF)
            word = (word * u64(100) + (word >> u64(16))) & u64(0x0000FFFF0000FFFF)
            word = (word * u64(10_000) + (word >> u64(32))) & u64(0xFFFFFFFF)
            value = value * u64(100_000_000) + word
            at += count
        if value >> u64(63):
            return False
        values[i] = -np.int64(value) if negative else np.int64(value)
    return True


@inlined
def _halves(value: Any) -> Any:
    """Two floats of 26 bits that add up to it, so that products of halves are exact."""
    wide = value * 134_217_729.0
    return wide - (wide - value), value - (wide - (wide - value))


@inlined
def _scaled(digits: Any, power: Any) -> Any:
    """`digits * 10**power`, worked out in twice a float's precision and rounded once."""
    ten, ten_rest = POWERS_OF_TEN[MAX_POWER + power, 0], POWERS_OF_TEN[MAX_POWER + power, 1]
    value = np.float64(digits)
    rest = np.float64(np.int64(digits - u64(value)))
    (a, b), (c, d) = _halves(value), _halves(ten)
    lost = a * c - value * ten + a * d + b * c + b * d
    return value * ten + (lost + (value * ten_rest + rest * ten))


@kernel
def parse_numbers(data: Any, starts: Any, ends: Any, mark: int, values: Any) -> None:
    """Decimals of up to 19 digits, with `mark` before the fraction. Anything else gives NaN."""
    for i in range(len(starts)):
        at, end = u64(starts[i]), u64(ends[i])
        sign = -1.0 if data[at] == MINUS else 1.0
        at += u64(data[at] == MINUS or data[at] == PLUS)
        digits, seen, power, in_fraction = u64(0), False, 0, False
        while at < end:
            if DIGIT_0 <= data[at] <= DIGIT_9 and digits < u64(10**18):
                digits = digits * u64(10) + u64(data[at] - DIGIT_0)
                seen, power = True, power - in_fraction
            elif data[at] == mark and not in_fraction:
                in_fraction = True
            else:
                break
            at += ONE
        if at + ONE == end and data[at] == PERCENT:
            at, power = end, power - 2
        elif at < end and data[at] | 32 == LETTER_E and DIGIT_0 <= data[end - ONE] <= DIGIT_9:
            negative, exponent = data[at + ONE] == MINUS, 0
            at += ONE + u64(negative or data[at + ONE] == PLUS)
            while at < end and DIGIT_0 <= data[at] <= DIGIT_9 and exponent < 999:
                exponent, at = 10 * exponent + data[at] - DIGIT_0, at + ONE
            power += -exponent if negative else exponent
        sound = seen and at == end and abs(power) <= MAX_POWER
        values[i] = sign * _scaled(digits, power) if sound else np.nan


@kernel
def find_values(data: Any, starts: Any, ends: Any, key: Any) -> None:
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
