"""A time column, as instants on one clock or as plain step numbers."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rwt.analysis.series.dates import ZONED, Times, local_times, read_dates
from rwt.analysis.series.options import TimeOptions, TimeUnit
from rwt.arrays import Array, Mask
from rwt.errors import InputError, OptionError

PER_SECOND: dict[TimeUnit, int] = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_EPOCH_SECONDS = 10**8, 10**11  # 1973 to 5138, so that no number fits two units
_MAX_SECONDS = 253_402_300_799  # the end of 9999
_EXCEL_EPOCH = 25_569  # a spreadsheet's number for 1970-01-01
_COMPACT = 6, 8, 10, 12, 14  # digits, from 202401 to 20240131235959
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_NAIVE = pa.timestamp("us")
_TIMESTAMPS = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
_SAMPLE = 1_000


def read_times(column: pa.Array, name: str, options: TimeOptions) -> Times:
    """Read text, numbers or timestamps. `name` is what an error calls the column.

    >>> read_times(pa.array(["1700000000"]), "time", TimeOptions()).values[0].item()
    datetime.datetime(2023, 11, 14, 22, 13, 20)
    """
    local_times(pa.array([0], ZONED), options.timezone)  # refuses a bad zone, whatever the times
    times = _read(column, options)
    bad = np.isnan(times.values)
    if bad.all() or (bad.any() and not options.skip_bad_times):
        row = int(bad.argmax())
        text = str(column[row].as_py()).strip()[:60]
        missing = text.lower() in ("", "none", "nan")
        shown, fault = ("", "is missing") if missing else (f" {text!r}", times.problem)
        hint = "" if bad.all() else f" --skip-bad-times leaves out such rows: {bad.sum():,} here."
        raise InputError(f"Edge {row + 1:,} has a time{shown}, in {name!r}, that {fault}.{hint}")
    return times


def within(times: Times, options: TimeOptions) -> Mask:
    """The rows that have a time from `from_` to `to`, where `to` includes all of a named day."""
    kept: Mask = ~np.isnan(times.values)
    for text, last in ((options.from_, False), (options.to, True)):
        if text is None:
            continue
        bound = _read(pa.array([text]), options)
        if times.are_dates and bound.unit is None:
            spelled = re.sub(r"^(\d{4})(\d\d)$", r"\1-\2", text)  # dateutil misreads 202403
            bound = read_dates(pa.array([spelled]), options, last)
        if np.isnan(bound.values[0]) or bound.are_dates != times.are_dates:
            like = "a date such as 2024-03-18" if times.are_dates else "a number, as the times are"
            raise OptionError(f"Bad {'to' if last else 'from'} {text!r}: expected {like}.")
        kept &= times.values <= bound.values[0] if last else times.values >= bound.values[0]
    if not kept.any():
        raise OptionError(f"The times run {span(times.values)}, so no row is within from and to.")
    return kept


def span(values: Array) -> str:
    """The first and last time, for messages."""
    ends = np.array([np.nanmin(values), np.nanmax(values)])
    texts = ends.astype("M8[s]") if values.dtype.kind == "M" else [f"{end:.15g}" for end in ends]
    return f"from {texts[0]} to {texts[1]}"


def _read(column: pa.Array, options: TimeOptions) -> Times:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        own = getattr(column.type, "tz", None)
        instants = column.cast(ZONED if own else _NAIVE, safe=False)
        return Times(local_times(instants, options.timezone or own))
    if pa.types.is_duration(column.type):
        return Times(np.asarray(column.cast("duration[us]", safe=False).view(_NAIVE)))
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return _from_numbers(np.asarray(column), options)
    try:
        texts = pc.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("")
    except pa.ArrowException:
        return Times(np.full(len(column), np.nan))
    sample = texts[:: len(texts) // _SAMPLE + 1]
    for kind in (pa.int64(), pa.float64(), *_TIMESTAMPS):
        with suppress(pa.ArrowInvalid):
            sample.cast(kind)  # Arrow is slow to refuse a long column
            return _read(texts.cast(kind), options)
    written = sample.filter(pc.not_equal(sample, ""))
    if (pc.mean(pc.match_substring_regex(written, _NUMBER)).as_py() or 0) > 0.5:
        numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
        return _read(numbers.cast(pa.float64()), options)
    return read_dates(texts, options)


def _from_numbers(numbers: Array, options: TimeOptions) -> Times:
    unit, finite = options.time_unit, np.isfinite(numbers)
    if unit == "excel":  # such days carry no zone, and rounding keeps midnight from falling short
        seconds = np.round((numbers.astype(np.float64) - _EXCEL_EPOCH) * 86_400)
        return since_epoch(seconds, "s", "UTC")._replace(unit=None)
    if unit is None and finite.any():
        sample = numbers[finite][:: finite.sum() // _SAMPLE + 1]
        typical = abs(float(np.median(sample)))
        digits = len(str(int(typical)))
        # A few bad rows mustn't turn dates into steps, but steps can look like 202401 by chance.
        strays = np.isnat(_compact_dates(sample, digits)).mean() if digits in _COMPACT else 1
        if strays <= 0.2 * (digits > 6):
            return Times(_compact_dates(numbers, digits), None, "is no date, as the others are")
        low, high = _EPOCH_SECONDS
        unit = next((u for u, scale in PER_SECOND.items() if low <= typical / scale < high), None)
    if unit is None:
        return Times(np.where(finite, numbers, np.nan).astype(np.float64))
    return since_epoch(numbers, unit, options.timezone)


def since_epoch(numbers: Array, unit: TimeUnit, timezone: str | None) -> Times:
    """Numbers of `unit` since 1970."""
    scale = PER_SECOND[unit]
    bad = ~(np.abs(numbers / scale) <= _MAX_SECONDS)
    wide = np.where(bad, 0, numbers).astype(float if numbers.dtype.kind == "f" else np.int64)
    microseconds = wide // 1000 if unit == "ns" else wide * (10**6 // scale)
    instants = pa.array(microseconds.astype(np.int64, copy=False), ZONED, bad)
    problem = f"is no number of {unit}, as the others are"
    return Times(local_times(instants, timezone), unit, problem)


def _compact_dates(numbers: Array, digits: int) -> Array:
    """Numbers such as 20240131 as dates from 1900 to 2099, and NaT for the rest."""
    century = 10 ** (digits - 2)
    fits = (numbers == numbers.round()) & (numbers >= 19 * century) & (numbers < 21 * century)
    distinct = pa.array(np.where(fits, numbers, 0).astype(np.int64)).dictionary_encode()
    pattern, texts = "%Y%m%d%H%M%S"[: digits - 2], distinct.dictionary.cast(pa.string())
    dates = pc.strptime(texts, pattern, "s", error_is_null=True)
    # Arrow takes the 31st of February, so each date must spell its text again.
    dates = pc.if_else(pc.equal(pc.strftime(dates, pattern), texts), dates, None)
    return np.asarray(dates.cast(_NAIVE).take(distinct.indices))
