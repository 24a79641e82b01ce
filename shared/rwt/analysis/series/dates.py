"""Dates as people spell them.

A column has many rows but few distinct days. So Arrow takes the time of day out of each row, and
dateutil reads each distinct day once.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from rwt.analysis.series.options import DateOrder, TimeOptions, TimeUnit
from rwt.arrays import Array, Floats
from rwt.errors import InputError, OptionError

# A row is split at its first colon, because each half has few distinct values.
_HOUR = r"(?:^|[\s\pZ,_T])(?P<hour>\d\d?)$"
_FROM_MINUTE = (
    r"(?is)^(?:(?P<minute>\d\d?)(?::(?P<second>\d+(?:[.,]\d+)?))?"
    r"[\s\pZ]*(?:(?P<half>[ap])\.?m\b\.?)?)?(?P<rest>.*?) ?:?$"
)
_RESPELLINGS = {
    r"(\d{4}):(\d\d:\d\d:\d\d)": r"\1 \2",  # web logs
    r"^(\d{4}-\d\d-\d\d)[-_](\d\d)-(\d\d)(?:-(\d\d))?": r"\1 \2:\3:0\4",  # file names
}
_ALL_NUMBERS = re.compile(r"\D*(?:00:00\D+)?((\d\d?)([-/. ]) ?(\d\d?)\3 ?(\d{4}|\d\d)\b\.?)")
_QUARTER = re.compile(r"(?i)(?=.*(\d{4}))(?:\d{4}\W?Q([1-4])|Q([1-4])\W?\d{4})")
# dateutil reads GMT+0100 as POSIX does, as an hour west. Browsers mean an hour east.
_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=[+-]\d)|\(.*\)$")
_FIRST, _LAST = datetime(4, 1, 1), datetime(4, 12, 31, 23, 59, 59, 999_999)  # no real time's year
ZONED = pa.timestamp("us", "UTC")


class Times(NamedTuple):
    values: Array
    """`datetime64[us]` on the chosen zone's clock, or floats that count steps. NaN where bad."""
    unit: TimeUnit | None = None
    """What the column's numbers counted, if they were times since 1970."""
    problem: str = "can't be read"
    """What is wrong with the first bad time."""

    @property
    def are_dates(self) -> bool:
        return self.values.dtype.kind == "M"


def read_dates(texts: pa.Array, options: TimeOptions, last: bool = False) -> Times:
    """Each text's first instant, or with `last`, the last instant of the day or month named.

    >>> str(read_dates(pa.array(["2 Jan 1970, 12:00:01 AM"]), TimeOptions()).values[0])
    '1970-01-02T00:00:01.000000'
    """
    midnights, seconds = _midnights_and_seconds(texts.cast(pa.large_string()))
    spellings, day_of_row = midnights.dictionary.to_pylist(), midnights.indices.to_numpy()
    order = options.date_order or _only_order(spellings)
    days, zoned = np.full(len(spellings), "NaT", "M8[us]"), np.zeros(len(spellings), bool)
    problems = {}
    for place, spelling in enumerate(spellings):
        try:
            day = _read_day(spelling.strip(), order, _LAST if last else _FIRST)
            zoned[place] = day.tzinfo is not None
            days[place] = day.astimezone(UTC).replace(tzinfo=None) if day.tzinfo else day
        except (InputError, ValueError, OverflowError) as error:
            problems[place] = str(error) if isinstance(error, InputError) else "can't be read"
    values = days[day_of_row] + np.round(seconds * 1e6).astype("m8[us]")
    zoned = zoned[day_of_row]
    values[zoned] = local_times(pa.array(values[zoned], ZONED), options.timezone)
    first_bad = day_of_row[np.isnat(values).argmax()]
    return Times(values, None, problems.get(first_bad, "has a bad time of day"))


def local_times(instants: pa.Array, timezone: str | None) -> Array:
    """What the zone's clocks showed. Times without a zone stay unchanged."""
    if instants.type.tz is not None and timezone is not None and timezone.upper() != "UTC":
        try:
            instants = pc.local_timestamp(instants.cast(pa.timestamp("us", timezone or "?")))
        except pa.ArrowInvalid:
            like = "a name such as Europe/Paris, or +01:00"
            raise OptionError(f"Bad timezone {timezone!r}: expected {like}.") from None
    return np.asarray(instants)


def _midnights_and_seconds(texts: pa.Array) -> tuple[pa.DictionaryArray, Floats]:
    """Each text with its clock set to 00:00, and the seconds that the clock showed."""
    for pattern, clean in _RESPELLINGS.items():
        if any(re.search(pattern, text) for text in texts[:10].to_pylist()):
            texts = pc.replace_substring_regex(texts, pattern, clean)
    nothing, closing = (pa.scalar(text, texts.type) for text in ("", " :"))
    closed = pc.binary_join_element_wise(texts, nothing, closing)  # for rows without a clock
    halves = pc.split_pattern(closed, ":", max_splits=1)
    heads, tails = (pc.list_element(halves, half).dictionary_encode() for half in (0, 1))
    head, tail = heads.indices.to_numpy(), tails.indices.to_numpy()
    after = pc.extract_regex(tails.dictionary, _FROM_MINUTE)
    hour = _numbers(pc.extract_regex(heads.dictionary, _HOUR), "hour")[head]
    minute, second = _numbers(after, "minute"), np.nan_to_num(_numbers(after, "second"))
    am, pm = (np.asarray(pc.equal(pc.utf8_lower(after.field("half")), half))[tail] for half in "ap")
    hour[hour > np.where(am | pm, 12, 24)] = np.nan
    seconds = 3600 * (hour - 12 * (am & (hour == 12)) + 12 * (pm & (hour < 12)))
    seconds += np.where((minute < 60) & (second < 61), 60 * minute + second, np.nan)[tail]
    seconds[np.isnan(minute)[tail] & np.isnan(hour)] = 0
    starts = pc.replace_substring_regex(heads.dictionary, _HOUR, " 00:00 ")
    ends = after.field("rest").dictionary_encode()
    pairs = pc.dictionary_encode(ends.indices.to_numpy()[tail] * np.int64(len(starts)) + head)
    end, start = np.divmod(pairs.dictionary.to_numpy(), len(starts))
    midnights = pc.binary_join_element_wise(starts.take(start), ends.dictionary.take(end), nothing)
    return midnights.dictionary_encode().take(pairs.indices), seconds


def _numbers(parts: pa.StructArray, name: str) -> Floats:
    """NaN where that part is left out."""
    texts = pc.replace_substring(pc.struct_field(parts, name), ",", ".")
    return np.array(pc.if_else(pc.equal(texts, ""), "nan", texts).cast(pa.float64()))


def _only_order(spellings: list[str]) -> DateOrder:
    """The order of day, month and year that reads the most dates, if no other does as well."""
    found = [match for match in map(_ALL_NUMBERS.match, spellings) if match]
    readings = {order: [_in_order(each, order) for each in found] for order in get_args(DateOrder)}
    best: DateOrder = min(readings, key=lambda order: readings[order].count(None))
    for days in readings.values():
        fits_as_well = days.count(None) == readings[best].count(None)
        for match, day, other in zip(found, readings[best], days, strict=True):
            if fits_as_well and day and other and day != other:
                hint = "say which with --date-order dmy, mdy or ymd"
                raise InputError(f"The date {match[1]} could be {day} or {other}: {hint}.")
    return best


def _in_order(match: re.Match[str], order: DateOrder) -> date | None:
    pattern = " ".join(f"%{part}" for part in order).replace("y", "yY"[len(match[5]) == 4])
    with suppress(ValueError):
        return datetime.strptime(" ".join(match.group(2, 4, 5)), pattern).date()
    return None


def _read_day(spelling: str, order: DateOrder, default: datetime) -> datetime:
    """What the text leaves out comes from `default`."""
    if match := _QUARTER.fullmatch(spelling):
        spelling = f"{match[1]}-{3 * int(match[2] or match[3]) - 2 * (default == _FIRST)}"
    elif match := re.fullmatch(r"(?i)(\d{4})[- ]?W(\d\d?)(?:-?(\d))?", spelling):
        monday = date.fromisocalendar(int(match[1]), int(match[2]), int(match[3] or 1))
        spelling = str(monday + timedelta(6 * (default == _LAST and not match[3])))
    elif match := _ALL_NUMBERS.match(spelling):
        if (day := _in_order(match, order)) is None:
            raise InputError(f"is no date in the order {order}")
        spelling = spelling.replace(match[1], f" {day} ")
    spelling = _BEFORE_OFFSET.sub("", spelling)
    moment = parser.parse(spelling, default=default, tzinfos=_known_zone)
    if moment.year < 100 or not re.search(r"\d{4}|\d\d?\W?[^\W\d]{3,}\W+\d\d", spelling):
        raise InputError("has no year")
    if str(moment.year) not in spelling:  # two digits go by POSIX, and not by today's date
        return moment.replace(year=1969 + (moment.year - 1969) % 100)
    return moment


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise InputError(f"names the zone {name}, which needs an offset such as +01:00")
    return offset
