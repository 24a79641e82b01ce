import numpy as np
import pytest

from rwt import OptionError
from rwt.analysis.series.dates import Times
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.series.periods import cut_periods

HOUR, DAY = 3_600, 86_400


def cut(values, every=None, unit=None):
    values = np.array(values, "M8[us]" if isinstance(values[0], str | np.datetime64) else float)
    return cut_periods(Times(values, unit), TimeOptions(every=every))


def after(seconds):
    return np.datetime64("2024-01-01") + np.asarray(seconds).astype("m8[s]")


@pytest.mark.parametrize(
    ("times", "every", "names"),
    [
        (["2024-02-28 23:59", "2024-03-01"], "1d", ["2024-02-28", "2024-02-29", "2024-03-01"]),
        (["2024-03-17", "2024-03-18"], "week", ["2024-03-11", "2024-03-18"]),
        (["2024-01-31", "2024-03-01"], "1mo", ["2024-01", "2024-02", "2024-03"]),
        (["2024-05-31", "2024-07-01"], "3 months", ["2024-04", "2024-07"]),
        (["1969-12-31", "1970-01-01"], "1Y", ["1969", "1970"]),
        (
            ["2024-01-01 10:17", "2024-01-01 10:30"],
            "15min",
            ["2024-01-01 10:15", "2024-01-01 10:30"],
        ),
        ([1, 5], "2", ["1", "3", "5"]),
        ([0, 0.3], "0.1", ["0", "0.1", "0.2", "0.3"]),
        ([1999, 2001], "1y", ["1999", "2000", "2001"]),
        ([0, DAY + 5], "1d", ["1970-01-01", "1970-01-02"]),
    ],
)
def test_periods_follow_the_calendar_and_keep_the_empty_ones(times, every, names):
    periods = cut(times, every)
    assert periods.names() == names
    assert periods.numbers.tolist() == [0, len(names) - 1]


@pytest.mark.parametrize("every", ["3mo", "3mos", "3 months"])
def test_a_unit_may_be_a_plural(every):
    assert str(cut(after([0, 400 * DAY]), every).every) == "3mo"


def test_a_plain_length_counts_in_the_unit_of_epoch_times():
    assert len(cut(after([0, 2 * HOUR]), "3600000", unit="ms").starts) == 3


@pytest.mark.parametrize(
    ("span", "rows", "every"),
    [
        (8 * HOUR, 17_000, "10min"),
        (60 * DAY, 60_000, "1d"),
        (365 * DAY, 1_000_000, "1d"),
        (7 * DAY, 1_000_000, "30min"),
        (20 * 365 * DAY, 100_000, "1mo"),
        (30 * DAY, 500, "1d"),
    ],
)
def test_the_default_length_suits_the_span_and_the_rows(span, rows, every):
    assert str(cut(after(np.random.default_rng(0).integers(0, span, rows))).every) == every


def test_times_that_come_as_snapshots_stay_those_snapshots():
    assert str(cut(after(np.repeat(np.arange(3) * DAY, 50))).every) == "1d"
    assert str(cut(np.repeat(np.arange(100), 50)).every) == "1"
    assert str(cut(np.repeat(np.arange(1950, 2020, 5), 50)).every) == "5"


@pytest.mark.parametrize(
    ("times", "every", "message"),
    [
        ([1, 9], "1m", "Bad every '1m': .*10min.*1mo"),
        ([1, 9], "0d", "Bad every"),
        ([1, 9], "-1", "Bad every"),
        ([1, 9], "1.5mo", "Bad every"),
        ([1, 9], "1e12y", "Bad every"),
        ([1, 9], "fortnight", "Bad every"),
        ([1, 9], "1d", "plain numbers from 1 to 9"),
        ([1, 1], None, "the same time"),
        (["2024-01-01", "2024-01-09"], "5", "needs a unit"),
        (["2024-01-01 10:00", "2024-01-01 18:00"], "1d", "makes one snapshot"),
        (["2004-01-01", "2024-01-01"], "1s", "more than 100,000 snapshots"),
    ],
)
def test_a_length_that_makes_no_series_is_refused(times, every, message):
    with pytest.raises(OptionError, match=message):
        cut(times, every)
