from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from rwt import InputError, OptionError
from rwt.analysis.series.options import TimeOptions
from rwt.analysis.series.times import read_times, within

MOMENT = datetime(2024, 3, 18, 15, 4, 5)


def read(values, **options):
    return read_times(pa.array(values), "time", TimeOptions(**options)).values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-18 15:04:05",
        "  2024-03-18T15:04:05 ",
        "2024-03-18T15:04:05Z",
        "2024-03-18T15:04:05.000000000Z",
        "2024-03-18T16:04:05+01:00",
        "2024-03-19 01:04:05 +1000",
        "2024-03-18 15:04:05 UTC",
        "2024-03-18 15:04:05,000",
        "2024/03/18 15:04:05",
        "2024/3/18 15:4:5",
        "2024-03-18_15-04-05",
        "2024-03-18-15-04-05",
        "2024.3.18 15:04:05",
        "20240318T150405",
        "20240318150405",
        "3/18/2024 3:04:05 PM",
        "3/18/24, 3:04:05\u202fpm",
        "18/03/2024 15:04:05",
        "18.03.2024 15:04:05",
        "Monday 18 03 2024 15:04:05",
        "18-Mar-2024 15:04:05",
        "18-Mar-24 15:04:05",
        "18MAR2024:15:04:05",
        "18/Mar/2024:08:04:05 -0700",
        "March 18th, 2024 at 3:04:05 p.m.",
        "15:04:05 18/03/2024",
        "Mon, 18 Mar 2024 08:04:05 -0700 (PDT)",
        "Mon Mar 18 15:04:05 UTC 2024",
        "Mon Mar 18 2024 16:04:05 GMT+0100 (Central European Standard Time)",
        "1710774245",
        "1710774245.0",
        "1.710774245e9",
        "1710774245000",
        "1710774245000000",
        "1710774245000000000",
    ],
)
def test_every_usual_spelling_gives_the_same_instant(text):
    assert read([text]) == [MOMENT]


@pytest.mark.parametrize(
    "pattern", ["%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%b %d %Y %H:%M:%S", "%Y%m%d%H%M%S"]
)
def test_random_instants_come_back_from_their_spelling(pattern):
    seconds = np.random.default_rng(0).integers(0, 50 * 365 * 86_400, 300).tolist()
    moments = [datetime(1985, 1, 1) + timedelta(seconds=second) for second in seconds]
    assert read([moment.strftime(pattern) for moment in moments]) == moments


@pytest.mark.parametrize(
    "value", ["2024-03-01", "2024-03", "March 2024", 20240301, "202403", date(2024, 3, 1)]
)
def test_a_date_alone_means_its_midnight(value):
    assert read([value]) == [datetime(2024, 3, 1)]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("2024-W12", (2024, 3, 18)),
        ("2024W12", (2024, 3, 18)),
        ("2020-W53-5", (2021, 1, 1)),
        ("2025-w1", (2024, 12, 30)),
        ("2024Q1", (2024, 1, 1)),
        ("2024-Q4", (2024, 10, 1)),
        ("Q2 2024", (2024, 4, 1)),
    ],
)
def test_a_week_or_a_quarter_means_its_first_day(text, start):
    assert read([text]) == [datetime(*start)]


@pytest.mark.parametrize(
    "good", ["2024-03-18 15:04:05", "18/03/2024 15:04:05", "1710774245", "20240318150405"]
)
@pytest.mark.parametrize("bad", ["", None, "n/a", "2024-02-31", "2024-W60", "1e400"])
def test_bad_times_can_be_skipped_and_change_no_other(good, bad):
    values = [bad] + [good] * 9
    assert read(values, skip_bad_times=True) == [None] + [MOMENT] * 9
    with pytest.raises(InputError, match=r"Edge 1 .*--skip-bad-times .*: 1 here"):
        read(values)


@pytest.mark.parametrize(
    ("bounds", "first", "last"),
    [
        ({"from_": "2024-03-18", "to": "2024-03-19"}, "2024-03-18T00", "2024-03-19T23"),
        ({"from_": "202402", "to": "Feb 2024"}, "2024-02-01T00", "2024-02-29T23"),
        ({"from_": "2024", "to": "2024Q1"}, "2024-01-01T00", "2024-03-31T23"),
        ({"from_": "2024-W12", "to": "2024-W12"}, "2024-03-18T00", "2024-03-24T23"),
        ({"from_": "1710774245", "to": "2024-03-18 20:00"}, "2024-03-18T16", "2024-03-18T20"),
        ({"to": "2023"}, "2023-12-01T00", "2023-12-31T23"),
    ],
)
def test_from_and_to_take_in_all_that_they_name(bounds, first, last):
    hours = np.arange("2023-12-01", "2024-05-01", dtype="M8[h]")
    options = TimeOptions(**bounds)
    kept = hours[within(read_times(pa.array(hours.astype("M8[s]")), "time", options), options)]
    assert (str(kept[0]), str(kept[-1])) == (first, last)


@pytest.mark.parametrize(
    ("values", "bound", "message"),
    [(["2024-03-18"], "soon", "a date"), ([1], "2024-03-18", "a number"), ([1], "2", "no row")],
)
def test_a_bound_that_fits_no_time_is_refused(values, bound, message):
    options = TimeOptions(from_=bound)
    with pytest.raises(OptionError, match=message):
        within(read_times(pa.array(values), "time", options), options)


def test_twelve_am_is_midnight_and_twelve_pm_is_noon():
    assert [t.hour for t in read(["3/18/2024 12:30 AM", "3/18/2024 12:30 PM"])] == [0, 12]


def test_a_day_that_could_be_a_month_is_refused_with_the_option_that_settles_it():
    with pytest.raises(InputError, match=r"01/02/2024 could be .* --date-order"):
        read(["01/02/2024", "03/02/2024"])
    assert read(["01/02/2024"], date_order="dmy") == [datetime(2024, 2, 1)]
    assert read(["01/02/2024"], date_order="mdy") == [datetime(2024, 1, 2)]


def test_a_year_of_two_digits_that_could_be_a_day_is_refused():
    with pytest.raises(InputError, match="--date-order"):
        read(["24/03/01", "24/03/18"])
    assert read(["24/03/01"], date_order="ymd") == [datetime(2024, 3, 1)]


def test_one_late_row_settles_the_order_for_the_whole_column():
    assert read(["01/02/2024"] * 5_000 + ["13/02/2024"])[0] == datetime(2024, 2, 1)


def test_small_numbers_are_steps_unless_a_unit_is_given():
    assert read(["1990", "-3", "2.5"]) == [1990, -3, 2.5]
    assert read([1500], time_unit="ms") == [datetime(1970, 1, 1, 0, 0, 1, 500_000)]
    assert read(["45369.6278356481"], time_unit="excel") == [MOMENT]


def test_a_year_of_two_digits_has_one_century_in_any_spelling():
    assert read(["18-Mar-70"]) == read(["3/18/70"]) == [datetime(1970, 3, 18)]


def test_a_column_with_its_own_zone_keeps_that_clock():
    column = pa.array([1710716400], pa.timestamp("s", "Europe/Paris"))
    assert read(column) == [datetime(2024, 3, 18)]
    assert read(column, timezone="UTC") == [datetime(2024, 3, 17, 23)]


def test_a_timezone_moves_instants_and_leaves_times_without_a_zone():
    sydney = {"timezone": "Australia/Sydney"}
    there = [MOMENT + timedelta(hours=11)]
    assert read([1710774245], **sydney) == read(["18 Mar 2024 15:04:05 GMT"], **sydney) == there
    assert read([str(MOMENT)], **sydney) == [MOMENT]
    with pytest.raises(OptionError, match="Bad timezone"):
        read([1], timezone="Mars/Olympus")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["2024-03-18", ""], "Edge 2 .* is missing"),
        ([1.0, None], "Edge 2 .* is missing"),
        (["1", "nan"], "Edge 2 .* is missing"),
        (["1710774245"] * 2_000 + ["n/a"], "Edge 2,001 .*'n/a'.* is no number"),
        (["2024-03-18", "soon"], "Edge 2 .*'soon'"),
        (["2024-03-18", "2024-02-31"], "Edge 2 .*'2024-02-31'"),
        (["2024-03-18", "2024-13-01"], "Edge 2 .*'2024-13-01'"),
        (["2024-03-18", "1710774245"], "Edge 2 .*'1710774245'"),
        (["13/01/2024", "14/01/2024", "01/13/2024"], "Edge 3 .* no date in the order dmy"),
        ([20240227, 20240228] * 9 + [20240230, 20240301], "Edge 19 .*'20240230'"),
        ([0] + [20240227, 20240228] * 9, "Edge 1 .* is no date"),
        (["3/18/2024 25:61"], "time of day"),
        (["20240318T150405+05:30"], "time of day"),
        (["Mar 18 15:04:05"], "has no year"),
        (["15:04:05"], "has no year"),
        (["2024-03-18 15:04 IST"], "zone IST"),
        ([1710774245] * 3 + [1710774245000], "Edge 4 .* no number of s"),
    ],
)
def test_a_time_that_cannot_be_read_is_refused_with_its_row(values, message):
    with pytest.raises(InputError, match=message):
        read(values)
