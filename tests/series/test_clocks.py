"""Periods that the clock or the calendar makes longer or shorter, or leaves out."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import rwt

TIES = np.array(nx.barabasi_albert_graph(200, 3, seed=0).edges)


def log(start, days, gap="12s"):
    times = pd.date_range(start, pd.Timestamp(start) + pd.Timedelta(days, "D"), freq=gap, tz="UTC")
    ends = TIES[np.random.default_rng(0).integers(len(TIES), size=len(times))]
    return pd.DataFrame({"source": ends[:, 0], "target": ends[:, 1], "time": times})[:-1]


@pytest.mark.parametrize("every", ["30min", "1h", "2h"])
@pytest.mark.parametrize("start", ["2024-03-30", "2024-10-26"])
def test_a_steady_log_has_no_event_when_the_clocks_change(start, every):
    rows = log(start, 2)
    changes = rwt.changes(rows, every=every, timezone="Europe/Rome")
    assert not changes.events and all(each.edges for each in changes.snapshots)
    assert sum(each.volume for each in changes.snapshots) == len(rows)
    assert [each.index for each in changes.snapshots] == list(range(len(changes.snapshots)))


def test_the_hour_that_does_not_exist_is_no_snapshot_in_any_form_of_the_times():
    rows = log("2024-03-30", 2)
    zoned = rows.assign(time=rows.time.dt.tz_convert("Europe/Rome"))
    on_the_wall = zoned.assign(time=zoned.time.dt.tz_localize(None))
    for changes in (
        rwt.changes(zoned, every="1h"),
        rwt.changes(on_the_wall, every="1h", timezone="Europe/Rome"),
    ):
        names = [each.name for each in changes.snapshots]
        assert names[24:26] == ["2024-03-31 01:00", "2024-03-31 03:00"] and not changes.events


def test_the_long_hour_is_an_event_if_its_rate_is_off():
    rows = log("2024-10-26", 2)
    outage = rows.time.between("2024-10-27 00:00Z", "2024-10-27 01:30Z")
    changes = rwt.changes(rows[~outage], every="1h", timezone="Europe/Rome")
    assert [event.name for event in changes.events] == ["2024-10-27 02:00"]


def test_a_daily_rhythm_goes_on_by_the_clock():
    rows = log("2024-03-26", 10, "20s")
    at_work = rows.time.dt.tz_convert("Europe/Rome").dt.hour.between(9, 16)
    changes = rwt.changes(rows[at_work | (rows.index % 4 == 0)], every="1h", timezone="Europe/Rome")
    assert changes.rhythm == 24 and not changes.events


def test_february_is_no_event():
    rows = log("2021-01-01", 1_095, "20min")
    assert not rwt.changes(rows, every="1mo").events
    months = pd.date_range("2021-01-01", periods=36, freq="MS")
    states = pd.concat(rows[:500].assign(time=month) for month in months)
    assert not any(each.surprise > 0.01 for each in rwt.changes(states, every="1mo").snapshots)
