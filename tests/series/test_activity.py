"""Changes in who talks to whom and how much, and the nodes and edges that they name."""

import dataclasses
import json
import pickle
import random
import re
import shutil
import zlib
from datetime import date, timedelta

import networkx as nx
import numpy as np
import pytest
from msgspec.structs import astuple

import rwt
from rwt.analysis import plots
from rwt.analysis.series import snapshots
from rwt.analysis.series.aspects import volume
from rwt.analysis.series.rhythms import without_rhythm
from rwt.options import VerdictOptions
from rwt.sources.activity import ACTIVITY, activities
from rwt.sources.sketching import activity_of, id_keys
from tests.commands import run_rwt

MONDAY = date(2024, 1, 1)
OFFICE = list(nx.barabasi_albert_graph(150, 3, seed=0).edges)


def day(seed, rate=2.0, name="p{}".format):
    """Rows of mail along the same ties."""
    counts = np.random.default_rng(seed).poisson(rate, len(OFFICE))
    return [(name(a), name(b)) for (a, b), n in zip(OFFICE, counts, strict=True) for _ in range(n)]


def log(days):
    return [(*row, MONDAY + timedelta(at)) for at, rows in enumerate(days) for row in rows]


def write(folder, days):
    folder.mkdir(exist_ok=True)
    for at, rows in enumerate(days):
        text = "".join(f"{a},{b}\n" for a, b in [("from", "to"), *rows])
        (folder / f"{MONDAY + timedelta(at)}.csv").write_text(text)


def events(changes):
    return [(event.index, event.kind, event.changed) for event in changes.events]


@pytest.fixture(scope="module")
def days():
    days = [day(seed) for seed in range(30)]
    days[12] += [("p140", "p141")] * 60
    return days


def test_a_burst_on_one_edge_is_an_event_that_names_it(days):
    changes = rwt.changes(log(days))
    (event,) = changes.events
    assert event.index == 12 and "volume" in event.changed and event.volume == len(days[12])
    assert event == changes.most_surprising(1)[0]
    assert astuple(event.top_edges[0])[:4] == ("p140", "p141", 0, 60)
    assert {node.id for node in event.top_nodes[:2]} == {"p140", "p141"}


def test_the_same_pattern_among_other_nodes_is_turnover_alone():
    days = [day(seed, name=("p{}" if seed < 15 else "q{}").format) for seed in range(30)]
    days[7] = day(7, name=lambda node: f"p{149 - node}")
    changes = rwt.changes(log(days))
    assert events(changes) == [(7, "spike", "turnover"), (15, "shift", "turnover")]
    assert changes.shifts[0].turnover > 0.8 > 0.2 > changes.snapshots[20].turnover


def test_ids_that_do_not_carry_over_give_no_turnover():
    changes = rwt.changes([nx.gnm_random_graph(200, 600, seed=seed) for seed in range(12)])
    assert {each.turnover for each in changes.snapshots} == {None}


def test_more_rows_on_the_same_edges_are_volume_alone_in_any_unit():
    for unit in (1, 1e-6, 1e6):
        graphs = [nx.Graph(OFFICE) for _ in range(20)]
        for at, graph in enumerate(graphs):
            nx.set_edge_attributes(graph, unit * (3 if at == 9 else 1), "weight")
        assert events(rwt.changes(graphs)) == [(9, "spike", "volume")]


def test_a_lunch_that_halves_the_nodes_shows_among_restless_counts_of_rows():
    chance = np.random.default_rng(0)
    crowds = [120 if 20 <= at < 31 else 240 for at in range(50)]
    graphs = [chance.integers(0, n, (int(5 * n * chance.lognormal(0, 0.3)), 2)) for n in crowds]
    shifts = rwt.changes(graphs).shifts
    assert [(each.index, "volume" in each.changed) for each in shifts] == [(20, True), (31, True)]


def test_a_sunday_is_held_against_sundays():
    days = [day(seed, 0.15 if seed % 7 > 4 else 2) for seed in range(70)]
    assert (changes := rwt.changes(log(days))).rhythm == 7 and not changes.events
    days[23], days[41] = day(23, 0.15), day(41)  # a holiday, and a Sunday at work
    changes = rwt.changes(log(days))
    assert [(event.index, event.kind) for event in changes.events] == [(23, "spike"), (41, "spike")]
    assert changes.events[0].top_nodes[0].after < changes.events[0].top_nodes[0].before


def test_a_weekly_job_on_one_edge_is_no_burst():
    days = [day(seed) + [("p1", "backup")] * 500 * (seed % 7 == 3) for seed in range(42)]
    assert not rwt.changes(log(days)).events


def test_a_missing_file_does_not_make_weekends_news():
    week = [day(seed, 0.15 if seed % 7 > 4 else 2) for seed in range(140)]
    changes = rwt.changes([rows for at, rows in enumerate(week) if at not in (45, 60, 100)])
    assert changes.rhythm == 7 and not changes.events


@pytest.mark.parametrize(("period", "cycles"), [(24, 5), (24, 40), (12, 10), (20, 10), (5, 10)])
def test_a_smooth_and_noisy_rhythm_gets_its_own_period(period, cycles):
    chance, times = np.random.default_rng(0), np.arange(period * cycles)
    levels = np.sin(2 * np.pi * times / period) + chance.normal(0, 0.4, len(times))
    aspect = volume(times, np.exp(6 + levels)[:, None].repeat(3, axis=1), VerdictOptions())
    assert without_rhythm(aspect, times, [])[1] % period == 0


def test_counting_noise_has_no_rhythm():
    for counts in np.random.default_rng(0).poisson(300, (100, 30)):
        aspect = volume(np.arange(30), counts[:, None].repeat(3, axis=1), VerdictOptions())
        assert without_rhythm(aspect, aspect.times, [])[1] == 1


def test_a_daily_rhythm_in_hours_hides_no_outage():
    rates = [0.1 + 2 * np.sin(np.pi * (hour % 24) / 24) ** 2 for hour in range(24 * 6)]
    rates[24 * 3 + 12] = 0.1
    rows = [(*row, 3_600 * at + 1_704_067_200) for at, r in enumerate(rates) for row in day(at, r)]
    changes = rwt.changes(rows, every="1h")
    assert changes.rhythm == 24 and [event.name for event in changes.events] == ["2024-01-04 12:00"]


def test_a_folder_of_logs_gives_what_one_log_gives_also_when_read_again(
    days, tmp_path, monkeypatch
):
    write(tmp_path, days)
    whole = rwt.changes(log(days))
    monkeypatch.setattr(snapshots, "_KEPT_EDGES", 1_000)
    parts = rwt.changes(tmp_path)
    assert [each.surprise for each in parts.snapshots] == [s.surprise for s in whole.snapshots]
    assert parts.events[0].top_edges == whole.events[0].top_edges


def test_a_collection_that_grows_by_the_day_gives_what_its_files_give(days, tmp_path):
    folder, path = tmp_path / "days", tmp_path / "days.rwtc"
    for count in (28, 29, 30):
        write(folder, days[:count])
        library = rwt.Collection.build(folder, path, weights="auto")
    assert (library.report.added, library.report.unchanged) == (1, 29)
    direct = rwt.changes(folder)
    for stored in (path, library):
        assert (changes := rwt.changes(stored)) == direct
        assert changes.events[0].top_edges == direct.events[0].top_edges
    assert rwt.changes(rwt.Collection.build(path)) == direct
    write(folder, [day(99)] * 30)  # which the collection has not seen
    assert (changes := rwt.changes(path)) == direct and not changes.events[0].top_nodes
    shutil.rmtree(folder)
    assert (changes := rwt.changes(path)) == direct and not changes.events[0].top_nodes


def test_a_collection_notices_a_graph_of_which_only_the_ids_are_new():
    graphs = dict.fromkeys("abcdefghi", OFFICE)
    library = rwt.Collection.build(graphs)
    library.add({"e": [(a + 1_000, b + 1_000) for a, b in OFFICE]})
    assert events(rwt.changes(library)) == [(4, "spike", "turnover")]


@pytest.mark.parametrize("seed", range(40))
def test_any_log_gives_finite_figures_and_events_that_say_what_changed(seed):
    chance = random.Random(seed)
    rates = [chance.choice([0, 0.003, 0.02, 0.5]) for _ in range(chance.randrange(1, 8))]
    rates = [rate for rate in rates for _ in range(chance.choice([1, 1, 2, 4]))] * chance.randint(
        1, 5
    )
    days = [day(seed + at, rate) for at, rate in enumerate([0.02, *rates, 0.02])]
    options = {"size_filter": seed % 5 > 0, "lasting": chance.choice([2, 3, 5])}
    changes = rwt.changes(log(days), every="1d", directed=seed % 3 == 0, **options)
    json.dumps(changes.to_dict(), allow_nan=False)
    for each in changes.snapshots:
        assert each.volume == len(days[each.index])
        assert (each in changes.events) == bool(each.changed)
        assert each.surprise > (1 if each.changed else -1)
        assert not each.changed or (each.top_nodes and each.top_edges)


def test_a_result_can_be_copied_without_its_graphs(days):
    changes = rwt.changes(log(days))
    copy = pickle.loads(pickle.dumps(changes))
    assert copy == changes and copy.events[0].top_nodes == changes.events[0].top_nodes != []
    assert json.dumps(dataclasses.asdict(changes.events[0]))


def test_the_table_json_csv_and_picture_name_the_nodes_and_the_edge(days, tmp_path):
    write(tmp_path / "days", days)
    table = run_rwt("changes", tmp_path / "days", "--top", 2).stdout.splitlines()
    assert len(table) == 5 and table[3].endswith("p140 - p141 (0 to 60)")
    found = json.loads(run_rwt("changes", tmp_path / "days", "--json").stdout)
    assert found["events"][0]["top_edges"][0]["source"] == "p140"
    assert all(len(snapshot["top_nodes"]) == 5 for snapshot in found["snapshots"])
    assert "p140 - p141" in run_rwt("changes", tmp_path / "days", "--csv").stdout.splitlines()[13]
    plots.save_figure(plots.timeline(rwt.changes(log(days))), tmp_path / "out.svg")
    told = r"2024-01-13: spike in .*Nodes p14\d, p14\d.*Edge p140 - p141"
    assert re.search(told, (tmp_path / "out.svg").read_text())


@pytest.mark.parametrize("seed", range(10))
def test_sketches_estimate_the_overlap_of_edges_whatever_the_type_of_the_ids(seed):
    chance = random.Random(seed)
    a, b = (chance.sample(OFFICE, chance.randrange(100, len(OFFICE))) for _ in range(2))
    b = [(str(source), str(target)) for source, target in b] + [("x", "y")]
    records = activities([activity_of(rwt.load_graph(edges)) for edges in (a, b)])
    assert records["volume"].tolist() == [len(a), len(b)]
    first, second = records["pattern"].astype(float)
    shared = sum((str(source), str(target)) in b for source, target in a)
    cosine = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    assert cosine == pytest.approx(shared / (len(a) * len(b)) ** 0.5, abs=0.15)


def trade(seed):
    """Three nodes receive 30 times what they send."""
    matrix = np.random.default_rng(seed).uniform(1, 2, (40, 40))
    matrix[:, :3] *= 30
    return matrix


def test_the_day_that_a_full_matrix_flips_is_an_event():
    (event,) = rwt.changes([trade(at).T if at == 6 else trade(at) for at in range(12)]).events
    assert event.index == 6 and "turnover" in event.changed
    assert {node.id for node in event.top_nodes[:3]} == {0, 1, 2}


def test_one_asymmetric_entry_is_no_event():
    matrices = [trade(at) + trade(at).T for at in range(12)]
    matrices[6][0, 1] += 0.001
    grids = [nx.grid_2d_graph(9, 9).to_directed() for _ in range(12)]
    for grid in grids:
        nx.set_edge_attributes(grid, 2.5, "weight")
    grids[6].remove_edge((0, 0), (0, 1))
    rows = nx.to_pandas_edgelist(nx.les_miserables_graph().to_directed())
    for series in (matrices, grids, [rows[int(at == 6) :] for at in range(12)]):
        changes = rwt.changes(series)
        assert not changes.events
        assert changes.snapshots[6].volume == pytest.approx(changes.snapshots[5].volume, rel=0.02)


@pytest.mark.parametrize("graph", [trade(0), trade(0) + trade(0).T, nx.gn_graph(30, seed=0)])
def test_records_without_arcs_as_release_0_2_stored_them_go_with_new_ones(graph):
    record = activity_of(rwt.load_graph(graph))
    stored = record[: ACTIVITY.itemsize]
    assert zlib.crc32(stored) in (986629684, 986629684, 920489548)  # from that release
    old, new = activities([stored, record])
    assert old == new


def test_a_graphs_record_goes_by_the_keys_of_its_own_ids():
    sources = trade(0), [], OFFICE, nx.gn_graph(30, seed=0), nx.les_miserables_graph(), [(5, 9)]
    graphs = [*map(rwt.load_graph, sources)]
    assert [*map(activity_of, graphs)] == [activity_of(g, id_keys(g.ids)) for g in graphs]
