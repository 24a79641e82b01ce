"""Kernels that read numbers from fields, after the last of which eight more bytes can be read."""

from fractions import Fraction

import numpy as np

from rwt.arrays import Bytes, Floats, Ints, Ints32
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import word_at

DIGIT_0, DIGIT_9, MINUS, PLUS, LETTER_E, PERCENT = b"09-+e%"
MAX_POWER = 40
_TENS = [Fraction(10) ** power for power in range(-MAX_POWER, MAX_POWER + 1)]
# Each as the nearest float, and what that misses.
POWERS_OF_TEN = np.array([(float(ten), float(ten - Fraction(float(ten)))) for ten in _TENS])
u64 = np.uint64
ONE = u64(1)
ZEROS = u64(0x3030303030303030)


@inlined
def _all_digits(word: u64) -> bool:
    """Of eight bytes from which `ZEROS` has been taken."""
    return not (word | (word + u64(0x7676767676767676))) & u64(0x8080808080808080)


@inlined
def _eight_digits(word: u64) -> u64:
    word = (word * u64(10) + (word >> u64(8))) & u64(0x00FF00FF00FF00FF)
    word = (word * u64(100) + (word >> u64(16))) & u64(0x0000FFFF0000FFFF)
    return (word * u64(10_000) + (word >> u64(32))) & u64(0xFFFFFFFF)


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
            word = (word_at(data, at) ^ ZEROS) << (u64(64) - u64(8) * count)
            if not _all_digits(word):
                return False
            value = value * u64(10**8) + _eight_digits(word)
            at += count
        if value >> u64(63):
            return False
        values[i] = -np.int64(value) if negative else np.int64(value)
    return True


@inlined
def _halves(value: np.float64) -> tuple[np.float64, np.float64]:
    """Two floats of 26 bits that add up to it, so that products of halves are exact."""
    wide = value * 134_217_729.0
    return wide - (wide - value), value - (wide - (wide - value))


@inlined
def _scaled(digits: u64, power: int) -> float:
    """`digits * 10**power`, worked out in twice a float's precision and rounded once."""
    ten, ten_rest = POWERS_OF_TEN[MAX_POWER + power, 0], POWERS_OF_TEN[MAX_POWER + power, 1]
    value = np.float64(digits)
    rest = np.float64(np.int64(digits - u64(value)))
    (a, b), (c, d) = _halves(value), _halves(ten)
    lost = a * c - value * ten + a * d + b * c + b * d
    return float(value * ten + (lost + (value * ten_rest + rest * ten)))


@kernel
def parse_numbers(data: Bytes, starts: Ints32, ends: Ints32, mark: int, values: Floats) -> None:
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
                while at + u64(8) < end and digits < u64(10**11):
                    word = word_at(data, at + ONE) ^ ZEROS
                    if not _all_digits(word):
                        break
                    digits = digits * u64(10**8) + _eight_digits(word)
                    seen, power, at = True, power - 8, at + u64(8)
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
