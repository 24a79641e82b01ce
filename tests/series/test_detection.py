"""The detector on series of many shapes. Most use the method without sampling, for speed."""

import functools
import math
import random

import networkx as nx
import numpy as np
import pytest

import rwt
from rwt.analysis.series.aspects import Aspect
from rwt.analysis.series.detection import find_changes
from rwt.analysis.series.options import ChangeOptions

MODELS = {
    "B": lambda seed: nx.barabasi_albert_graph(300, 3, seed=seed),
    "D": lambda seed: nx.barabasi_albert_graph(300, 4, seed=seed),
    "L": lambda seed: nx.barabasi_albert_graph(900, 3, seed=seed),
    "s": lambda seed: nx.barabasi_albert_graph(40, 2, seed=seed),
    "E": lambda seed: nx.gnm_random_graph(300, 891, seed=seed),
    "W": lambda seed: nx.watts_strogatz_graph(300, 6, 0.1, seed=seed),
    "G": lambda seed: nx.random_geometric_graph(150, 0.14, seed=seed),
    "t": lambda seed: nx.gnm_random_graph(8, 1 + seed % 9, seed=seed),
    ".": lambda seed: nx.empty_graph(5),
}
ODD_DAYS = [5, 11, 20, 24, 37, 45, 53]


@functools.cache
def signature(model, seed):
    return rwt.signature(MODELS[model](seed), method="expected")


def series(story, seed=0):
    """A snapshot for each letter, and no graph twice."""
    seeds = random.Random(seed).sample(range(max(len(story), 60)), len(story))
    return [signature(model, own) for model, own in zip(story, seeds, strict=True)]


def found(snapshots, **options):
    changes = rwt.changes(snapshots, **options)
    return [each.index for each in changes.spikes], [each.index for each in changes.shifts]


@pytest.mark.parametrize(
    ("story", "spikes", "shifts"),
    [
        ("B" * 20 + "E" + "B" * 20, [20], []),
        ("B" * 20 + "D" * 20, [], [20]),
        ("E" + "B" * 20 + "E", [0, 21], []),
        ("B" * 20 + "EE", [20, 21], []),
        ("B" * 20 + "EEE", [], [20]),
        ("EEE" + "B" * 20, [], [3]),
        ("B" * 15 + "EE" + "B" * 15, [15, 16], []),
        ("B" * 15 + "EBEBE" + "B" * 15, [15, 17, 19], []),
        ("B" * 15 + "EEE" + "B" * 15, [], [15, 18]),
        ("B" * 15 + "W" + "E" * 15, [15], [16]),
        ("B" * 15 + "EW" + "E" * 15, [16], [15]),
        ("".join(model * 8 for model in "BDEWB"), [], [8, 16, 24, 32]),
        ("BBBEEE", [], [3]),
        ("BBEB", [2], []),
        ("BBBEBBBBDDDD", [3], [8]),
        ("B" * 30 + "G" * 30, [], [30]),
        ("".join("BE"[t in ODD_DAYS] for t in range(60)), ODD_DAYS, []),
        ("BBBBBBE" * 9, [], []),
        ("..BBB.BBB...BEBB.BB..DDD.DDD.", [13], [21]),
        ("BBB.BBE" + "BBBBBBE" * 3 + "BBBBBB." + "B.BBBBE" + "BBBBBBE" * 3, [3, 34, 36], []),
        ("BBBBB.." * 4, [], []),
        ("BBBBBss" * 3, [], []),
        ("BBBBB.." * 2 + "BB.BB.." + "BBBBBB." + "BBBBB.." * 2, [16, 26], []),
        ("BBBBBss" * 3 + "BBsBBss" + "BBBBBsB" + "BBBBBss" * 3, [23, 34], []),
        ("BBBBBss" * 5 + "BB" + "DDDss" + "DDDDDss" * 4, [], [37]),
        ("B" * 15 + "t" + "B" * 15, [15], []),
        ("B" * 20 + "t.tt.t.t.." + "B" * 20, [], [20, 30]),
        ("t.tt..t.ttt.t..tt.t.t", [], []),
        ("B" * 6 + "W" + "E" * 6, [6], [7]),
        ("B" * 18 + "WWBE", [18, 19, 21], []),
        ("BBBBBss" * 4 + "BBWBBss" + "BBBBBss" * 3, [30], []),
    ],
)
def test_planted_changes_are_found_in_their_places_and_nothing_else(story, spikes, shifts):
    assert [found(series(story, seed)) for seed in range(3)] == [(spikes, shifts)] * 3


@pytest.mark.parametrize("model", "BEWGs")
def test_steady_series_raise_few_alarms_whatever_their_own_variation(model):
    results = [rwt.changes(series(model * n, seed)) for n in (8, 20, 60) for seed in range(4)]
    assert sum(len(each.events) + len(each.drifts) for each in results) <= 2  # of 352 snapshots


def test_a_year_of_days_gives_its_two_odd_days_and_its_change_of_density():
    story = "B" * 90 + "E" + "B" * 149 + "D" * 60 + "E" + "D" * 64
    graphs = (MODELS[model](seed) for seed, model in enumerate(story))
    assert found(graphs) == ([90, 300], [240])


def test_a_shift_smaller_than_a_spike_must_be_is_found_when_it_lasts():
    graphs = [nx.watts_strogatz_graph(300, 6, 0.1 + 0.08 * (t >= 60), seed=t) for t in range(120)]
    changes = rwt.changes(graphs, method="expected")
    (shift,) = changes.events
    assert shift.kind == "shift" and abs(shift.index - 60) <= 1
    assert shift.score < changes.snapshots[50].limit


def test_by_default_a_lasting_step_below_alpha_is_a_shift_but_not_below_a_given_alpha():
    graphs = [nx.barabasi_albert_graph(300, 5 + (t >= 60), seed=t) for t in range(120)]
    (shift,) = rwt.changes(graphs, size_filter=False).events
    alpha = rwt.compare(*graphs[:2]).alpha
    assert (shift.index, shift.kind) == (60, "shift") and shift.score < alpha
    assert not rwt.changes(graphs, alpha=alpha, size_filter=False).events


def test_a_limit_stays_within_reach_where_every_snapshot_differs_widely():
    points, times = np.random.default_rng(0).uniform(0, 1, (60, 10)), np.arange(60)
    points[:, 5:], points[30] = points[:, 5:] > 0.5, -0.5  # as far off as anything can be
    aspect = Aspect("structure", times, points, lambda a, b: abs(a - b).sum(-1), 0 * times, most=10)
    (found,), _, _ = find_changes([aspect], times + 50, times, [], ChangeOptions())
    assert np.median(aspect.as_distance(found.gaps)) > 3.5
    assert aspect.as_distance(found.limits).max() < 10
    assert np.flatnonzero(found.gaps > found.limits).tolist() == [30]


def test_steady_drift_is_reported_as_drift_and_hides_no_spike():
    graphs = [nx.gnm_random_graph(300, 500 + 25 * t, seed=t) for t in range(40)]
    changes = rwt.changes(graphs, method="expected")
    assert not changes.events
    assert [(drift.first, drift.last) for drift in changes.drifts] == [(0, 39)]
    graphs[20] = nx.circulant_graph(300, [1, 2, 3])
    assert found(graphs, method="expected") == ([20], [])


def test_a_growing_graph_has_no_spike_at_its_start():
    graph = nx.barabasi_albert_graph(1100, 3, seed=0)
    growing = [graph.subgraph(range(size)) for size in range(100, 1100, 50)]
    assert found(growing, method="expected") == ([], [])


def test_a_change_that_takes_a_few_snapshots_is_one_shift():
    edges = [600] * 40 + [800, 1000, 1200] + [1400] * 40
    graphs = [nx.gnm_random_graph(300, count, seed=t) for t, count in enumerate(edges)]
    spikes, (shift,) = found(graphs, method="expected")
    assert not spikes and 40 <= shift <= 43


@pytest.mark.parametrize("method", ["flow", "profile", "paper", "expected"])
def test_among_identical_snapshots_a_lost_edge_is_no_change_but_another_graph_is(method):
    graph = MODELS["B"](0)
    snapshots = [rwt.signature(graph, method=method)] * 20
    assert found(snapshots) == found(snapshots, alpha=0) == ([], [])
    snapshots[5], snapshots[12] = list(graph.edges)[:-1], nx.cycle_graph(300)
    assert found(snapshots) == ([12], [])


def test_a_change_of_size_alone_is_named_so_and_can_be_ignored():
    snapshots = series("B" * 15 + "L" * 15)
    assert [(e.index, e.changed) for e in rwt.changes(snapshots).events] == [(15, "volume")]
    assert found(snapshots, size_filter=False) == ([], [])


def test_lasting_draws_the_line_between_spikes_and_a_shift():
    snapshots = series("B" * 25 + "EEEE" + "B" * 25)
    assert found(snapshots, lasting=4) == ([], [25, 29])
    assert found(snapshots, lasting=5) == ([25, 26, 27, 28], [])
    assert found(series("B" * 15 + "EE" + "B" * 15), lasting=2) == ([], [15, 17])


def test_sensitivity_moves_the_limit():
    snapshots = series("G" * 40)
    assert not found(snapshots)[0] and found(snapshots, sensitivity=4)[0]
    assert found(series("B" * 9 + "E" + "B" * 9), sensitivity=0.02) == ([], [])


def test_three_snapshots_get_scores_but_no_verdict():
    changes = rwt.changes(series("BEB"))
    assert changes.snapshots[1].score > 1 and not changes.events
    assert "too few" in changes.summary()


def test_any_series_gives_finite_scores_that_agree_with_the_flags():
    chance = random.Random(0)
    for _ in range(150):
        story = (
            "".join(
                chance.choice("BEWs.") * chance.choice([1, 1, 2, 3, 7])
                for _ in range(chance.randrange(7))
            )
            + "BW"
        )
        changes = rwt.changes(series(story), lasting=chance.choice([2, 3, 6]), size_filter=False)
        assert [each.kind == "empty" for each in changes.snapshots] == [m == "." for m in story]
        for each in changes.snapshots:
            assert each.kind == "empty" or 0 <= each.score <= 10
            over = each.limit is not None and each.score > each.limit
            assert 0 <= each.surprise < math.inf and (each.surprise > 1) == over
            assert (each.limit or 0) < 10
            assert over == (each in changes.events), story
