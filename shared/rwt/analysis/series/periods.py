"""Cutting a span of time into periods of one length, and naming them."""

import logging
import math
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rwt.analysis.series.dates import ZONED, Times, local_times
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.series.times import PER_SECOND, since_epoch, span
from rwt.arrays import Array, Floats, Ints
from rwt.errors import OptionError

MAX_PERIODS = 100_000
_UNITS = {"second": "s", "sec": "s", "minute": "min", "min": "min", "hour": "h", "hr": "h"}
_UNITS |= {"day": "d", "week": "w", "wk": "w", "month": "mo", "mo": "mo", "year": "y", "yr": "y"}
_MONTHS = {"mo": 1, "y": 12}
_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_SECONDS |= {"mo": 28 * 86_400, "y": 365 * 86_400}  # at the least
_DAY, _TICK = 86_400 * 10**6, 900 * 10**6  # clocks change by whole quarters of an hour
_ROUND_TIMES = "1ms 10ms 100ms 1s 10s 1min 5min 10min 30min 1h 1d 1w 1mo 3mo 1y 10y"
# A chosen length gives few enough periods to read, with enough edges in each to have a structure.
_FEWEST, _MOST, _ENOUGH_ROWS = 12, 500, 200
_ENOUGH_ROWS_AT_ONE_TIME = 10
_SAMPLE = 200_000


class Every(NamedTuple):
    """A period's length. Without a unit, `amount` counts in the time column's own numbers."""

    amount: float
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.amount:.15g}{self.unit}"


class Periods(NamedTuple):
    every: Every
    numbers: Ints
    """The period of each row, from 0."""
    starts: Array
    """The start of every period from the first row's to the last row's, even if it is empty."""

    def rhythms(self) -> list[int]:
        """How many periods make a day and a week, where that is a whole number."""
        seconds = self.every.amount * _SECONDS.get(self.every.unit, math.inf)
        counts = (_SECONDS[unit] / seconds for unit in "dw")
        return [round(count) for count in counts if count > 1 and math.isclose(count, round(count))]

    def lengths(self, timezone: str | None) -> Floats:
        """The time that passes in each period, over the median. Months and clock changes differ."""
        if self.starts.dtype.kind != "M":
            return np.ones(len(self.starts))
        end = self.starts[-1] + (self.starts[1] - self.starts[0])
        passed = np.append(self.starts, end).astype("M8[us]").view(np.int64)
        usual = np.median(np.diff(passed))
        if timezone and self.every.unit not in ("w", *_MONTHS):
            # Count how often the zone's clocks show each quarter of an hour: once, twice or never.
            ticks = np.arange((passed[0] - _DAY) // _TICK, (passed[-1] + _DAY) // _TICK)
            shown = local_times(pa.array(ticks * _TICK, ZONED), timezone)
            before = np.sort(shown.view(np.int64) // _TICK).searchsorted(ticks)
            in_ticks = (passed - ticks[0] * _TICK) / _TICK
            passed = np.interp(in_ticks, ticks - ticks[0], before * _TICK)
        return np.asarray(np.diff(passed) / usual).round(3)

    def names(self) -> list[str]:
        """Each period's start, in the shortest exact form."""
        if self.starts.dtype.kind != "M":
            return [f"{start:.15g}" for start in self.starts]
        units = {"y": ["Y"], "mo": ["M"]}.get(self.every.unit, ["D", "m", "s", "ms", "us"])
        rounded = (self.starts.astype(f"M8[{unit}]") for unit in units)
        exact = next(starts for starts in rounded if (starts == self.starts).all())
        return [text.replace("T", " ") for text in np.datetime_as_string(exact).tolist()]


def parse_every(text: str) -> Every:
    """Read a length of time.

    >>> str(parse_every("2 Weeks")), str(parse_every("day")), str(parse_every("5"))
    ('2w', '1d', '5')
    """
    match = re.fullmatch(r"(\d+\.?\d*(?:e[+-]?\d+)?|\.\d+)?\s*([a-z]*)", text.strip().lower())
    if match and match[0]:
        count = float(match[1] or 1)
        unit = _UNITS.get(match[2].removesuffix("s"), match[2])
        size = count * _SECONDS.get(unit, 0) if unit else count
        is_whole = count.is_integer() or unit not in _MONTHS
        if is_whole and 1e-6 <= size <= (1e12 if unit else 1e300):
            return Every(count, unit)
    like = "30s, 10min, 1h, 1d, 1w, 1mo or 1y"
    raise OptionError(f"Bad every {text!r}: expected a number of steps, or a length like {like}.")


def cut_periods(times: Times, options: TimeOptions) -> Periods:
    """Days start at midnight, weeks on Monday, and months and years with the calendar."""
    values = times.values
    every = _chosen_every(values) if options.every is None else parse_every(options.every)
    if every.unit and not times.are_dates:
        values = _steps_as_dates(values, every, options)
    elif times.are_dates and not every.unit:
        if times.unit is None:
            raise OptionError(f"The times are dates, so every needs a unit, as in {every}d.")
        every = Every(every.amount / PER_SECOND[times.unit], "s")
    numbers, origin, length = _numbered(values, every)
    first, count = numbers.min(), numbers.max() - numbers.min() + 1
    if not 2 <= count <= MAX_PERIODS:
        fault = "one snapshot" if count < 2 else f"more than {MAX_PERIODS:,} snapshots"
        raise OptionError(f"The times run {span(values)}, so every {every} makes {fault}.")
    starts = origin + length * (first + np.arange(count))
    return Periods(every, (numbers - first).astype(np.int64, copy=False), starts)


def _numbered(values: Array, every: Every) -> tuple[Array, Array, Array]:
    """Each value's period, the start of period 0, and a period's length."""
    if not every.unit:
        origin = values.min()
        with np.errstate(over="ignore", invalid="ignore"):
            # Rounding first keeps 0.3 / 0.1 from flooring to 2.
            numbers = np.floor(np.round((values - origin) / every.amount, 9))
        return numbers, origin, np.array(every.amount)
    if every.unit in _MONTHS:
        values, origin = values.astype("M8[M]"), values.min().astype("M8[Y]")
        length = np.array(int(every.amount) * _MONTHS[every.unit], "m8[M]")
    else:
        first_days = "Mon" if every.unit == "w" else "1111111"
        origin = np.busday_offset(values.min().astype("M8[D]"), 0, "backward", first_days)
        length = np.array(max(round(every.amount * _SECONDS[every.unit] * 10**6), 1), "m8[us]")
    return (values - origin) // length, origin, length


def _steps_as_dates(steps: Floats, every: Every, options: TimeOptions) -> Array:
    """If `every` has a unit, small numbers are years, or seconds from some start."""
    low, high = steps.min(), steps.max()
    if every.unit == "y" and low >= 1 and high <= 9999:
        return (np.floor(steps) - 1970).astype(np.int64).view("M8[Y]").astype("M8[us]")
    if not every.amount * _SECONDS[every.unit] <= high - low <= 10**9:
        hint = "give every as a plain number too, or their --time-unit"
        raise OptionError(f"The times are plain numbers {span(steps)}, so {hint}.")
    logging.getLogger("rwt").info("Taking the times as seconds; --time-unit says otherwise.")
    return since_epoch(steps, "s", options.timezone).values


def _chosen_every(values: Array) -> Every:
    """The shortest round length whose snapshots aren't too many or too thin."""
    stride = len(values) // _SAMPLE + 1
    sample = np.sort(np.append(values[::stride], [values.min(), values.max()]))
    distinct = np.unique(sample)
    if len(distinct) < 2:
        raise OptionError("All the edges have the same time, so there is no series.")
    choices = _round_lengths(distinct)
    chosen, count = choices[-1], 0
    for every in reversed(choices):
        numbers = _numbered(sample, every)[0]
        rows = np.unique(numbers, return_counts=True)[1] * stride
        # Data that came as snapshots stays that way.
        as_given = len(rows) == len(distinct)
        enough = _ENOUGH_ROWS_AT_ONE_TIME if as_given else _ENOUGH_ROWS
        if numbers[-1] - numbers[0] >= MAX_PERIODS or len(rows) > _MOST * (1 + as_given):
            break
        if np.median(rows) >= enough or count < _FEWEST:
            chosen, count = every, len(rows)
        if as_given:
            break
    return chosen


def _round_lengths(distinct: Array) -> list[Every]:
    """The lengths to choose among, ascending."""
    if distinct.dtype.kind == "M":
        return [parse_every(text) for text in _ROUND_TIMES.split()]
    finest, whole = float(f"{np.diff(distinct).min():.9g}"), distinct[-1] - distinct[0]
    powers = range(math.floor(math.log10(finest)), math.ceil(math.log10(whole)) + 1)
    counts = [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
    return [Every(finest), *(Every(count) for count in counts if finest < count <= whole)]
