"""A time column, as instants on one clock or as plain step numbers."""

import bisect
import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rwt.analysis.series.dates import BadTime, read_dates
from rwt.analysis.series.options import TimeOptions, TimeUnit
from rwt.errors import InputError, OptionError

PER_SECOND: dict[TimeUnit, int] = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_EPOCH_SECONDS = 10**8, 10**11  # 1973 to 5138, so that no number fits two units
_MAX_SECONDS = 253_402_300_799  # the end of 9999
_EXCEL_EPOCH = 25_569  # a spreadsheet's number for 1970-01-01
_COMPACT_DIGITS = 6, 8, 10, 12, 14  # from 202401 to 20240131235959
_DASHED_CLOCK = r"^(\d{4}-\d\d-\d\d)[-_](\d\d)-(\d\d)"  # whose minutes would pass for a zone
_NAIVE, _ZONED = pa.timestamp("us"), pa.timestamp("us", "UTC")
_DATE_SAMPLE = 50
_SAMPLE = 1_000  # Arrow is slow to refuse a long column, so a few rows are tried first


class Times(NamedTuple):
    values: NDArray[Any]
    """`datetime64[us]` on the chosen zone's clock, or floats that count steps."""
    unit: TimeUnit | None = None
    """What the column's numbers counted, if they were times since 1970."""

    @property
    def are_dates(self) -> bool:
        return self.values.dtype.kind == "M"


def read_times(column: pa.Array, name: str, options: TimeOptions) -> Times:
    """Read text, numbers or timestamps. `name` is what an error calls the column.

    >>> read_times(pa.array(["1700000000"]), "time", TimeOptions()).values[0].item()
    datetime.datetime(2023, 11, 14, 22, 13, 20)
    """
    _local(pa.array([0], _ZONED), options.timezone)  # refuses a bad zone, whatever the times are
    try:
        return _read(column, options)
    except BadTime as error:
        row, problem = error.args
        value = column[row].as_py()
        shown = "" if value in (None, "") else f" {str(value)[:60]!r}"
        raise InputError(
            f"Edge {row + 1:,} has a time{shown}, in {name!r}, that {problem}."
        ) from None


def _read(column: pa.Array, options: TimeOptions) -> Times:
    _require(column.is_valid(), "is missing")
    if pa.types.is_dictionary(column.type):
        return _read(column.dictionary_decode(), options)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        own = getattr(column.type, "tz", None)
        instants = column.cast(_ZONED if own else _NAIVE, safe=False)
        return Times(_local(instants, options.timezone or own))
    if pa.types.is_duration(column.type):
        return Times(_local(column.cast("duration[us]", safe=False).view(_NAIVE), options.timezone))
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return _from_numbers(column.to_numpy(), options)
    try:
        texts = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    except pa.ArrowException:
        raise BadTime(0, "can't be read") from None
    _require(pc.not_equal(texts, ""), "is missing")
    for kind in (
        pa.int64(),
        pa.float64(),
        _NAIVE,
        _ZONED,
        pa.timestamp("ns"),
        pa.timestamp("ns", "UTC"),
    ):
        with suppress(pa.ArrowInvalid):
            texts[:_SAMPLE].cast(kind)
            return _read(texts.cast(kind), options)
    if _is_number(texts[:1])[0].as_py():
        _require(_is_number(texts), "is not a number, as the first time is")
    return _from_spellings(texts, options)


def _is_number(texts: pa.Array) -> pa.Array:
    return pc.match_substring_regex(texts, r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$")


def _from_spellings(texts: pa.Array, options: TimeOptions) -> Times:
    if re.match(_DASHED_CLOCK, texts[0].as_py()):
        texts = pc.replace_substring_regex(texts, _DASHED_CLOCK + r"-(\d\d)", r"\1 \2:\3:\4")
        texts = pc.replace_substring_regex(texts, _DASHED_CLOCK, r"\1 \2:\3")
    instants, zoned = read_dates(texts, options.date_order)
    values = instants.view("datetime64[us]")
    values[zoned] = _local(pa.array(instants[zoned], _ZONED), options.timezone)
    return Times(values)


def _from_numbers(numbers: NDArray[Any], options: TimeOptions) -> Times:
    _require(pa.array(np.isfinite(numbers)), "is missing")
    unit = options.time_unit
    if unit == "excel":  # they carry no zone, and rounding keeps midnight from falling short
        seconds = np.round((numbers.astype(np.float64) - _EXCEL_EPOCH) * 86_400)
        return Times(since_epoch(seconds, "s", "UTC").values)
    if unit is None:
        if (dates := _compact_dates(numbers)) is not None:
            return Times(dates)
        _refuse_stray_among_dates(numbers)
        typical = abs(float(np.median(numbers[:: len(numbers) // _SAMPLE + 1])))
        low, high = _EPOCH_SECONDS
        fitting = (unit for unit, scale in PER_SECOND.items() if low <= typical / scale < high)
        if (unit := next(fitting, None)) is None:
            return Times(numbers.astype(np.float64))
    return since_epoch(numbers, unit, options.timezone)


def since_epoch(numbers: NDArray[Any], unit: TimeUnit, timezone: str | None) -> Times:
    """Numbers of `unit` since 1970."""
    scale = PER_SECOND[unit]
    _require(pa.array(np.abs(numbers / scale) <= _MAX_SECONDS), f"is out of range in {unit}")
    wide = numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int64, copy=False)
    microseconds = wide // 1000 if unit == "ns" else wide * (10**6 // scale)
    instants = pa.array(microseconds.astype(np.int64, copy=False), _ZONED)
    return Times(_local(instants, timezone), unit)


def _compact_dates(numbers: NDArray[Any]) -> NDArray[np.datetime64] | None:
    """Numbers such as 20240131, if every one of them is a date from 1900 to 2099."""
    first, last = str(int(numbers.min())), str(int(numbers.max()))
    if not (len(first) == len(last) in _COMPACT_DIGITS and first >= "19" and last < "21"):
        return None
    if (numbers % 1).any():
        return None
    distinct = pa.array(numbers.astype(np.int64)).dictionary_encode()
    texts = distinct.dictionary.cast(pa.string())
    # Arrow's ISO reader is strict, where its strptime would take the 31st of February.
    full = pc.binary_join_element_wise(texts, "01000000"[len(first) - 6 :], "")
    iso = pc.replace_substring_regex(full, "(....)(..)(..)(..)(..)(..)", r"\1-\2-\3 \4:\5:\6")
    try:
        iso[:_SAMPLE].cast(_NAIVE)
        return np.asarray(iso.cast(_NAIVE).take(distinct.indices).to_numpy())
    except pa.ArrowInvalid:
        return None


def _refuse_stray_among_dates(numbers: NDArray[Any]) -> None:
    """One bad row mustn't turn a column of dates such as 20240131 into steps or seconds."""
    sample = numbers[:: len(numbers) // _DATE_SAMPLE + 1]
    dates = [one for one in sample[:, None] if one >= 10**7 and _compact_dates(one) is not None]
    if len(dates) >= max(0.8 * len(sample), 2):
        row = bisect.bisect(
            range(len(numbers)),
            False,
            key=lambda last: _compact_dates(np.append(dates[0], numbers[: last + 1])) is None,
        )
        raise BadTime(row, "is no date, as the others are")


def _local(instants: pa.Array, timezone: str | None) -> NDArray[np.datetime64]:
    """What the zone's clocks showed. Times without a zone are taken to be that already."""
    if instants.type.tz is not None and timezone is not None and timezone.upper() != "UTC":
        try:
            instants = pc.local_timestamp(instants.cast(pa.timestamp("us", timezone or "?")))
        except pa.ArrowInvalid:
            raise OptionError(
                f"Bad timezone {timezone!r}: expected a name such as Europe/Paris, or +01:00."
            ) from None
    return np.asarray(instants.to_numpy())


def _require(fine: pa.Array, problem: str) -> None:
    if (row := pc.index(fine, False).as_py()) >= 0:
        raise BadTime(row, problem)
