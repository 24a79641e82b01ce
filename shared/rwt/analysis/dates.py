"""Dates as people spell them.

A column has many rows but few distinct days. So Arrow takes the clock out of every row, and
dateutil reads each distinct remainder once.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser
from numpy.typing import NDArray

from rwt.analysis.series_options import DateOrder
from rwt.errors import InputError

_ROW = (
    r"(?i)^(?P<before>.*?)(?:(?:^|[\s\pZ:,_T])"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"[\s\pZ]*(?:(?P<half>[ap])\.?m\b\.?)?(?P<after>.*))?$"
)
_ALL_NUMBERS = re.compile(r"(?<![\d:/.-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])\.?")
# dateutil reads GMT+0100 as POSIX does, as an hour west. Browsers write it to mean east.
_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=[+-]\d)|\(.*\)$")
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


class BadTime(Exception):
    """Its arguments are a position among the values, and what is wrong there."""


def read_dates(
    texts: pa.Array, order: DateOrder | None
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Microseconds since 1970, and whether each text named its zone; those that did are in UTC.

    >>> read_dates(pa.array(["2 Jan 1970, 12:00:01 AM"]), None)[0].tolist()
    [86401000000]
    """
    parts = pc.extract_regex(pc.replace_substring(texts, "\n", " "), _ROW)
    midnight = pc.if_else(pc.equal(parts.field("hour"), ""), "", " 00:00 ")
    days = pc.binary_join_element_wise(parts.field("before"), midnight, parts.field("after"), "")
    days = days.dictionary_encode()
    which, spellings = days.indices.to_numpy(), days.dictionary.to_pylist()
    order = order or _only_order(spellings)
    starts, zoned = np.zeros(len(spellings), np.int64), np.zeros(len(spellings), bool)
    for place, spelling in enumerate(spellings):
        try:
            day = _read_day(spelling, order)
        except BadTime as error:
            raise BadTime(int(np.argmax(which == place)), error.args[1]) from None
        zoned[place] = day.tzinfo is not None
        starts[place] = (day - _EPOCH.replace(tzinfo=UTC if day.tzinfo else None)) // _MICROSECOND
    return starts[which] + _clocks(parts), zoned[which]


def _clocks(parts: pa.StructArray) -> NDArray[np.int64]:
    hour, minute, second = (
        pc.utf8_lpad(pc.replace_substring(parts.field(name), ",", "."), 1, "0")
        .cast(pa.float64())
        .to_numpy()
        for name in ("hour", "minute", "second")
    )
    am, pm = (
        pc.starts_with(parts.field("half"), half, ignore_case=True).to_numpy(zero_copy_only=False)
        for half in "ap"
    )
    wrong = (hour > np.where(am | pm, 12, 24)) | (minute > 59) | (second >= 61)
    if wrong.any():
        raise BadTime(int(wrong.argmax()), "has an impossible time of day")
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
    return np.asarray((hour * 3600 + minute * 60 + second) * 1e6, np.int64)


def _only_order(spellings: list[str]) -> DateOrder:
    """The order of day, month and year that the whole column allows, if it allows one only."""
    found = [match for match in map(_ALL_NUMBERS.search, spellings) if match]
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
                    f"The date {match[0]} could be {day} or {other}: "
                    "say which with --date-order dmy, mdy or ymd."
                )
    return best


def _in_order(match: re.Match[str], order: DateOrder) -> date | None:
    part = dict(zip(order, match.group(1, 3, 4), strict=True))
    year = int(part["y"])
    if len(part["y"]) == 2:
        year += 2000 if year < 69 else 1900  # as POSIX has it
    try:
        return date(year, int(part["m"]), int(part["d"])) if len(part["y"]) > 1 else None
    except ValueError:
        return None


def _read_day(spelling: str, order: DateOrder) -> datetime:
    if match := _ALL_NUMBERS.search(spelling):
        if (day := _in_order(match, order)) is None:
            raise BadTime(0, f"is no date in the order {order}")
        spelling = spelling.replace(match[0], f" {day} ")
    spelling = _BEFORE_OFFSET.sub("", spelling)
    zones: Callable[..., Any] = _known_zone
    try:
        # What the text leaves out comes from the default, so two defaults show a missing year.
        first, second = (
            parser.parse(spelling, default=datetime(year, 1, 1), tzinfos=zones)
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
