"""`diff --check` and `changes --check` on a nightly build's ways of going wrong."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import rwt
from tests.commands import run_rwt


def build(seed=0, edges=4_000):
    """Heaviest rows first, so that the end of the file holds little weight."""
    rows = nx.to_pandas_edgelist(nx.gnm_random_graph(200, edges, seed=0))
    rows["weight"] = np.sort(np.random.default_rng(seed).lognormal(0, 1.5, edges))[::-1]
    return rows


def without_hubs(rows):
    hubs = pd.concat([rows.source, rows.target]).value_counts().index[:2]
    return rows[~rows.source.isin(hubs) & ~rows.target.isin(hubs)]


ROWS = build()
PLAIN = ROWS.drop(columns="weight")
FAULTS = {
    "the end lost": (ROWS, ROWS[:3_400], "600 of 4,000 edges have gone"),
    "the hubs lost": (ROWS, without_hubs(ROWS), "neighbours and has 0"),
    "rows doubled": (ROWS, pd.concat([ROWS, ROWS]), "the weights overlap by 0.5000"),
    "plain rows doubled": (PLAIN, pd.concat([PLAIN, PLAIN]), "was 4,000 and is 8,000"),
    "weights zero": (ROWS, ROWS.assign(weight=0), "the weights have gone"),
    "weights gone": (ROWS, PLAIN, "the weights have gone"),
}


def check(folder, before, after, *options):
    before.to_csv(folder / "a.csv", index=False)
    after.to_csv(folder / "b.csv", index=False)
    return run_rwt("diff", "a.csv", "b.csv", "--check", *options, cwd=folder)


@pytest.mark.parametrize("fault", FAULTS)
def test_diff_fails_a_faulty_build_and_says_why(fault, tmp_path):
    *builds, why = FAULTS[fault]
    done = check(tmp_path, *builds)
    assert done.returncode == 1 and why in done.stderr


@pytest.mark.parametrize("seed", range(5))
def test_diff_passes_a_build_that_lost_a_few_rows(seed, tmp_path):
    for rows in (ROWS, PLAIN):
        done = check(tmp_path, rows, rows.sample(frac=0.995, random_state=seed))
        assert (done.returncode, done.stderr) == (0, "")


def test_the_least_overlap_can_be_set(tmp_path):
    assert check(tmp_path, ROWS, ROWS[:3_400], "--min-overlap", 0.8).returncode == 0
    assert check(tmp_path, ROWS, ROWS[:3_990], "--min-overlap", 0.999).returncode == 1


def test_a_layer_that_has_gone_is_a_problem_and_a_new_one_is_none():
    arcs = nx.gn_graph(50, seed=0)
    assert rwt.diff(arcs, arcs.to_undirected()).problems == ["the arcs' direction has gone"]
    assert rwt.diff(ROWS, PLAIN).problems == ["the weights have gone"]
    assert rwt.diff(PLAIN, ROWS).problems == []


@pytest.fixture(scope="module")
def nights():
    return [ROWS.sample(frac=0.995, random_state=seed).sort_index() for seed in range(8)]


@pytest.mark.parametrize("fault", ["the end lost", "rows doubled", "weights zero", "weights gone"])
def test_changes_fails_the_newest_night_and_no_earlier_one(nights, fault):
    faulty = FAULTS[fault][1]
    assert rwt.changes([*nights, faulty]).problems
    assert not rwt.changes([*nights[:-1], faulty, nights[-1]]).problems


@pytest.mark.parametrize("edges", [400, 4_000])
def test_in_a_steady_series_a_night_that_loses_15_percent_is_an_event(edges):
    rows = build(edges=edges).drop(columns="weight")
    nights = [rows.sample(frac=0.995 - 0.15 * (at == 6), random_state=at) for at in range(12)]
    assert [(event.index, event.changed) for event in rwt.changes(nights).events] == [(6, "volume")]


def test_changes_says_why_it_fails(nights, tmp_path):
    def checked(newest, count=8):
        for at, rows in enumerate([*nights[:count], newest]):
            rows.to_csv(tmp_path / f"{at}.csv", index=False)
        done = run_rwt("changes", tmp_path, "--check")
        return done.returncode, done.stderr

    assert checked(ROWS, 2) == (
        1,
        "rwt: check failed: it takes 4 whole snapshots to judge 2.csv.\n",
    )
    assert checked(ROWS) == (0, "")
    assert re.search("8.csv is a spike in .*volume: 3,400 edges", checked(ROWS[:3_400])[1])
    assert "8.csv has lost its weights" in checked(PLAIN)[1]
    assert checked(ROWS[:0])[0] == 1


def test_a_log_that_stops_early_in_its_last_day_fails():
    times = pd.date_range("2024-01-01", "2024-01-10 09:00", freq="5min")
    log = PLAIN.sample(len(times), replace=True, random_state=0).assign(time=times)
    assert rwt.changes(log, every="1d").problems == [
        "the rows end part of the way through 2024-01-10"
    ]
    assert not rwt.changes(log, every="1d", to="2024-01-09").problems
