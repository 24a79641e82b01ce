"""Dates as people spell them.

A column has many rows but few distinct days. So Arrow takes the minutes out of every row, then the
hour out of what is distinct, and dateutil reads each distinct day once.
"""

import re
from datetime import UTC, date, datetime, timedelta
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser
from numpy.typing import NDArray

from rwt.analysis.series.options import DateOrder
from rwt.errors import InputError

# What follows a row's first colon, with one more colon at its end. Web logs put the hour there too.
_MINUTES = (
    r"^(?P<hour>\d\d:)??(?P<minute>\d\d?)(?::(?P<second>\d\d?(?:[.,]\d+)?))?(?P<rest>:|[^:\d].*)$"
)
_HOUR = (
    r"(?is)^(?P<before>.*?)(?:(?:^|[\s\pZ:,_T])(?P<hour>\d\d?):00"
    r"[\s\pZ]*(?:(?P<half>[ap])\.?m\b\.?)?(?P<after>.*))?:$"
)
_ALL_NUMBERS = re.compile(r"\D*(?:00:00\D+)?((\d\d?)([-/. ]) ?(\d\d?)\3 ?(\d{4}|\d\d)\b\.?)")
# dateutil reads GMT+0100 as POSIX does, as an hour west. Browsers write it to mean east.
_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=[+-]\d)|\(.*\)$")
_CODED = pa.dictionary(pa.int32(), pa.string())
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


class BadTime(Exception):
    """Its arguments are a position among the values, and what is wrong there."""


class _Spellings(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Two digits as POSIX reads them. dateutil's own rule moves with today's date."""
        return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


_SPELLINGS = _Spellings()


def read_dates(
    texts: pa.Array, order: DateOrder | None
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Microseconds since 1970, and whether each text named its zone; those that did are in UTC.

    >>> read_dates(pa.array(["2 Jan 1970, 12:00:01 AM"]), None)[0].tolist()
    [86401000000]
    """
    on_the_hour, hour_of_row, seconds = _split_off_minutes(texts)
    parts = pc.extract_regex(on_the_hour, _HOUR)
    has_clock = pc.not_equal(parts.field("hour"), "")
    midnight = pc.if_else(has_clock, " 00:00 ", "")
    days = pc.binary_join_element_wise(parts.field("before"), midnight, parts.field("after"), "")
    days = days.dictionary_encode()
    day_of_row = days.indices.to_numpy()[hour_of_row]
    spellings = days.dictionary.to_pylist()
    order = order or _only_order(spellings)
    starts, zoned = np.zeros(len(spellings), np.int64), np.zeros(len(spellings), bool)
    for place, spelling in enumerate(spellings):
        try:
            day = _read_day(spelling, order)
        except BadTime as error:
            raise BadTime(int(np.argmax(day_of_row == place)), error.args[1]) from None
        zoned[place] = day.tzinfo is not None
        starts[place] = (day - _EPOCH.replace(tzinfo=UTC if day.tzinfo else None)) // _MICROSECOND
    clocks = 3600 * _hours(parts)[hour_of_row] + seconds
    wrong = np.isnan(clocks) | ((seconds > 0) & ~np.asarray(has_clock)[hour_of_row])
    if wrong.any():
        raise BadTime(int(wrong.argmax()), "has a time of day that can't be read")
    return starts[day_of_row] + (clocks * 1e6).astype(np.int64), zoned[day_of_row]


def _split_off_minutes(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int32], NDArray[np.float64]]:
    """The distinct texts once set to the full hour, each row's text, and its seconds past that."""
    closed = pc.binary_join_element_wise(texts, *(pa.scalar(end, texts.type) for end in ("", ":")))
    halves = pc.split_pattern(closed, ":", max_splits=1)
    heads, tails = (
        pc.list_element(halves, half).dictionary_encode().cast(_CODED) for half in (0, 1)
    )
    parts = pc.extract_regex(tails.dictionary, _MINUTES)
    minute, second = (_numbers(pc.struct_field(parts, name)) for name in ("minute", "second"))
    seconds = np.where((minute < 60) & (second < 61), 60 * minute + second, np.nan)
    zeroed = pc.binary_join_element_wise(
        pc.struct_field(parts, "hour"), "00", pc.struct_field(parts, "rest"), ""
    )
    rests = pc.coalesce(zeroed, tails.dictionary).dictionary_encode()
    tail_of_row, count = tails.indices.to_numpy(), len(rests.dictionary)
    pairs = (
        heads.indices.to_numpy().astype(np.int64) * count + rests.indices.to_numpy()[tail_of_row]
    )
    distinct = pa.array(pairs).dictionary_encode()
    head, rest = np.divmod(distinct.dictionary.to_numpy(), count)
    joined = pc.binary_join_element_wise(
        heads.dictionary.take(head), rests.dictionary.take(rest), ":"
    )
    return joined, distinct.indices.to_numpy(), seconds[tail_of_row]


def _hours(parts: pa.StructArray) -> NDArray[np.float64]:
    """On the 24-hour clock; NaN where impossible."""
    hour, half = _numbers(parts.field("hour")), pc.utf8_lower(parts.field("half"))
    am, pm = (np.asarray(pc.equal(half, letter)) for letter in "ap")
    possible = hour <= np.where(am | pm, 12, 24)
    return np.where(possible, np.where(am | pm, hour % 12 + 12 * pm, hour), np.nan)


def _numbers(texts: pa.Array) -> NDArray[np.float64]:
    """What is left out is 0."""
    digits = pc.utf8_lpad(pc.replace_substring(texts.fill_null(""), ",", "."), 1, "0")
    return np.asarray(digits.cast(pa.float64()))


def _only_order(spellings: list[str]) -> DateOrder:
    """The order of day, month and year that the whole column allows, if it allows one only."""
    found = [match for match in map(_ALL_NUMBERS.match, spellings) if match]
    readings = {
        order: [_in_order(match, order) for match in found] for order in get_args(DateOrder)
    }
    best: DateOrder = min(readings, key=lambda order: readings[order].count(None))
    if None in readings[best]:
        return best  # the first date that it can't read will be reported
    for days in (days for days in readings.values() if None not in days):
        for match, day, other in zip(found, readings[best], days, strict=True):
            if day != other:
                raise InputError(
                    f"The date {match[1]} could be {day} or {other}: "
                    "say which with --date-order dmy, mdy or ymd."
                )
    return best


def _in_order(match: re.Match[str], order: DateOrder) -> date | None:
    part = dict(zip(order, match.group(2, 4, 5), strict=True))
    year = _SPELLINGS.convertyear(int(part["y"]), century_specified=len(part["y"]) > 2)
    try:
        return date(year, int(part["m"]), int(part["d"])) if len(part["y"]) > 1 else None
    except ValueError:
        return None


def _read_day(spelling: str, order: DateOrder) -> datetime:
    if match := _ALL_NUMBERS.match(spelling):
        if (day := _in_order(match, order)) is None:
            raise BadTime(0, f"is no date in the order {order}")
        spelling = spelling.replace(match[1], f" {day} ")
    spelling = _BEFORE_OFFSET.sub("", spelling)
    try:
        # What the text leaves out comes from the default, so two defaults show a missing year.
        first, second = (
            parser.parse(spelling, _SPELLINGS, default=datetime(year, 1, 1), tzinfos=_known_zone)
            for year in (2000, 2004)
        )
        first.utcoffset()
    except (ValueError, OverflowError):
        raise BadTime(0, "can't be read") from None
    if first != second or not re.search(r"\d{4}|\d\d?\W?[^\W\d]{3,}\W+\d\d", spelling):
        raise BadTime(0, "has no year")
    return first


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise BadTime(0, f"names the zone {name}, which needs an offset such as +01:00")
    return offset
