"""`rwt.changes` and `rwt changes` on each kind of input."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime, timedelta

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rwt
from tests.cluster.harness import Cluster
from tests.commands import run_rwt

FAST = {"method": "expected"}
START = datetime(2024, 3, 1)
EVENTS = [("2024-03-05", "spike"), ("2024-03-09", "spike"), ("2024-03-15", "shift")]


def graph_of(day):
    if day == 4:
        return nx.circulant_graph(200, [1, 2])
    return nx.barabasi_albert_graph(200, 2 if day < 14 else 4, seed=day)


@pytest.fixture(scope="module")
def rows():
    """Twenty days in no order, of which day 8 is empty."""
    chance = np.random.default_rng(0)
    rows = [
        (a, b, START + timedelta(day, int(chance.integers(86_400))))
        for day in range(20)
        for a, b in graph_of(day).edges
        if day != 8
    ]
    return [rows[at] for at in chance.permutation(len(rows))]


@pytest.fixture(scope="module")
def contacts(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("series") / "contacts.csv"
    path.write_text("source,target,time\n" + "".join(f"{a},{b},{t}\n" for a, b, t in rows))
    return path


@pytest.fixture(scope="module")
def reference(contacts):
    return rwt.changes(contacts, every="1d", **FAST)


def run(*arguments):
    return run_rwt("changes", *arguments)


def test_an_edge_list_is_cut_into_the_graphs_of_its_days(reference):
    assert [(event.name, event.kind) for event in reference.events] == EVENTS
    assert (reference.snapshots[8].edges, reference.snapshots[8].changed) == (0, "volume")
    assert reference.signatures[17] == rwt.signature(graph_of(17), **FAST)


def test_the_length_of_a_snapshot_may_be_left_out_or_be_a_timedelta(contacts, reference):
    assert rwt.changes(contacts, **FAST) == reference
    assert rwt.changes(contacts, every=timedelta(1), **FAST).snapshots == reference.snapshots


def test_a_konect_file_with_epoch_times_needs_no_options(rows, reference, tmp_path):
    lines = (f"{a + 1} {b + 1} 1 {t.replace(tzinfo=UTC).timestamp():.0f}\n" for a, b, t in rows)
    path = tmp_path / "out.contacts.gz"
    path.write_bytes(gzip.compress(("% sym positive\n" + "".join(lines)).encode()))
    assert rwt.changes(path, **FAST) == reference


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame[["when", "a", "b"]],
        lambda frame: frame.set_axis(["from", "to", "date"], axis=1).iloc[::-1, ::-1],
        lambda frame: frame.assign(when=frame.when.dt.strftime("%d %b %Y").astype("category")),
        lambda frame: frame.assign(when=frame.when.dt.date),
        lambda frame: frame.assign(when=frame.when.dt.tz_localize("+09:00")),
        lambda frame: frame.assign(when=frame.when.dt.as_unit("s").astype(int)).to_numpy(),
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).cast({"when": str}).lazy(),
        pa.table,
    ],
)
def test_a_table_in_memory_gives_what_its_file_gives(convert, rows, reference):
    assert rwt.changes(convert(pd.DataFrame(rows, columns=["a", "b", "when"])), **FAST) == reference


def test_a_table_without_a_column_named_for_a_time_asks_for_it(rows, reference):
    frame = pd.DataFrame(rows, columns=["a", "b", "seen"]).assign(room=7, logged=START)
    with pytest.raises(rwt.InputError, match=r"time.column"):
        rwt.changes(frame)
    assert rwt.changes(frame, time_column="seen", **FAST) == reference


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: f"{t.replace(tzinfo=UTC).timestamp():.0f}",
        lambda t: t.date(),
        str,
    ],
)
def test_a_log_that_begins_its_rows_with_the_time_needs_no_header(spell, rows, reference, tmp_path):
    path = tmp_path / "log.txt"
    path.write_text(
        "".join(f"{spell(t)} {a} {b}\n" for a, b, t in sorted(rows, key=lambda r: r[2]))
    )
    assert rwt.changes(path, **FAST).signatures == reference.signatures


def test_step_numbers_in_a_first_column_are_never_taken_for_ids(rows, reference, tmp_path):
    path = tmp_path / "log.txt"
    path.write_text("".join(sorted(f"{(t - START).days + 10} {a} {b}\n" for a, b, t in rows)))
    with pytest.raises(rwt.InputError, match="--columns 1,2"):
        rwt.changes(path)
    assert rwt.changes(path, columns=(1, 2), **FAST).signatures == reference.signatures


def test_from_and_to_cut_an_edge_list_by_time_and_snapshots_by_name(contacts, tmp_path):
    done = run(contacts, "--every", "1d", "--from", "2024-03-10", "--to", "2024-03-18", "--json")
    names = [snapshot["name"] for snapshot in json.loads(done.stdout)["snapshots"]]
    assert names == [f"2024-03-{day}" for day in range(10, 19)]
    assert snapshot_names(contacts, every="1d", from_=START + timedelta(18)) == [
        "2024-03-19",
        "2024-03-20",
    ]
    write_days(tmp_path, days := [f"day{day}.txt" for day in range(14)])
    assert snapshot_names(tmp_path, from_="day1", to=3) == days[1:4]
    with pytest.raises(rwt.OptionError, match=r"day0\.txt to day13\.txt"):
        rwt.changes(tmp_path, to="day99")


def test_rows_with_bad_times_stop_the_run_or_are_skipped_and_counted(contacts, reference, tmp_path):
    path = tmp_path / "dirty.csv"
    path.write_text(contacts.read_text() + "1,2,\n3,4,soon\n5,6,2024-02-31\n")
    assert "--skip-bad-times leaves out such rows: 3 here" in run(path).stderr
    assert "(3 bad times skipped)" in run(path, "--skip-bad-times").stdout
    assert rwt.changes(path, skip_bad_times=True, **FAST).snapshots == reference.snapshots


def test_days_that_the_data_begins_or_ends_within_are_not_judged(rows):
    begun, ended = START + timedelta(hours=20), START + timedelta(19, hours=3)
    frame = pd.DataFrame([row for row in rows if begun < row[2] < ended], columns=["a", "b", "t"])
    changes = rwt.changes(frame, every="1d", **FAST)
    assert changes.snapshots[0].kind == changes.snapshots[-1].kind == "partial"
    assert [(event.name, event.kind) for event in changes.events] == EVENTS


def test_a_folder_is_read_in_natural_order_and_a_collection_gives_the_same(tmp_path):
    for day in range(20):
        nx.write_edgelist(graph_of(day), tmp_path / f"day{day}.txt", data=False)
    steps = []
    changes = rwt.changes(tmp_path, progress=lambda *step: steps.append(step), **FAST)
    assert [event.name for event in changes.events] == ["day4.txt", "day14.txt"]
    assert steps[-1] == (20, 20)
    rwt.Collection.build(tmp_path, tmp_path / "days.rwtc", **FAST)
    assert rwt.changes(tmp_path / "days.rwtc") == changes


def write_days(folder, names):
    for day, name in enumerate(names):
        nx.write_edgelist(graph_of(day), folder / name, data=False)


def snapshot_names(series, **options):
    return [snapshot.name for snapshot in rwt.changes(series, **FAST, **options).snapshots]


@pytest.mark.parametrize(
    "names",
    [
        ["day8.txt", "day9.txt", "day10.txt"],
        ["30-01-2024.txt", "31-01-2024.txt", "01-02-2024.txt"],
        ["net_12_31_2023.txt", "net_1_1_2024.txt", "net_1_2_2024.txt"],
        ["30Jan2024.txt", "2Feb2024.txt", "1Mar2024.txt"],
        ["january 2024.txt", "february 2024.txt", "april 2024.txt"],
        ["2024-Jan-30.txt", "2024-Feb-02.txt", "2024-Apr-01.txt"],
    ],
)
def test_files_go_by_their_dates_and_numbers_unless_they_are_put_in_order(names, tmp_path):
    write_days(tmp_path, names)
    from_a_shell = sorted(tmp_path.iterdir())
    assert snapshot_names(tmp_path) == snapshot_names(from_a_shell) == names
    chosen = from_a_shell[::-1]
    assert snapshot_names(chosen) == [path.name for path in chosen]


def test_names_whose_dates_can_be_read_two_ways_ask_for_the_order(tmp_path):
    write_days(tmp_path, names := ["02-01-2024.txt", "01-02-2024.txt"])
    with pytest.raises(rwt.InputError, match="--date-order"):
        snapshot_names(tmp_path)
    assert snapshot_names(tmp_path, date_order="dmy") == names


def test_a_day_that_a_collection_got_late_takes_its_place(tmp_path):
    write_days(tmp_path, names := [f"day{day}.txt" for day in range(5)])
    for given in ([tmp_path / name for name in names[2:]], tmp_path):
        rwt.Collection.build(given, tmp_path / "days.rwtc", **FAST)
    assert snapshot_names(tmp_path / "days.rwtc") == names


@pytest.mark.parametrize("text", ["", "source,target\n", "# nothing today\n"])
def test_a_file_without_rows_is_an_empty_day(text, tmp_path):
    write_days(tmp_path, ["1.txt", "3.txt"])
    (tmp_path / "2.txt").write_text(text)
    kinds = [snapshot.kind for snapshot in rwt.changes(tmp_path, **FAST).snapshots]
    assert kinds == ["steady", "empty", "steady"]


def test_an_open_file_and_plain_rows_are_edge_lists(contacts, rows, reference):
    with contacts.open() as file:
        assert rwt.changes(file, every="1d", **FAST) == reference
    assert rwt.changes(rows, every="1d", **FAST) == reference


def test_a_nameless_column_that_may_hold_weights_is_not_taken_silently(tmp_path, caplog):
    (tmp_path / "g.txt").write_text("".join(f"{k} {k + 1} {k % 3}\n" for k in range(30)))
    rwt.changes(tmp_path / "g.txt", **FAST)
    assert "may be weights" in caplog.text


@pytest.mark.parametrize(
    ("series", "options", "error", "message"),
    [
        ([], {}, rwt.InputError, "at least 2 snapshots"),
        ([nx.path_graph(3), nx.empty_graph(3)], {}, rwt.InputError, "this has 1"),
        ([nx.path_graph(3)] * 5, {"every": "1d"}, rwt.OptionError, "not with snapshots"),
        ([nx.path_graph(3)] * 5, {"evry": "1d"}, rwt.OptionError, "Unknown option"),
        (["no-such-1.csv", "no-such-2.csv"], {}, rwt.InputError, "no-such-1"),
    ],
)
def test_what_is_no_series_is_refused(series, options, error, message):
    with pytest.raises(error, match=message):
        rwt.changes(series, **options)


def test_signatures_of_different_methods_are_refused():
    mixed = [rwt.signature(graph_of(0), method=method) for method in ("expected", "paper")]
    with pytest.raises(rwt.MismatchError):
        rwt.changes(mixed)


def test_the_command_prints_the_events_and_draws_them(contacts, tmp_path):
    done = run(contacts, "--method", "expected", "--plot", tmp_path / "changes.png")
    assert done.stdout.startswith("20 snapshots of 1d: 2 spikes, 1 shift\n")
    assert [tuple(line.split()[1:3]) for line in done.stdout.splitlines()[3:]] == EVENTS
    assert (tmp_path / "changes.png").read_bytes().startswith(b"\x89PNG")


def test_json_and_csv_hold_every_snapshot(contacts, reference):
    options = contacts, "--method", "expected", "--time-column", "2"
    assert json.loads(run(*options, "--json").stdout) == reference.to_dict()
    table = csv.DictReader(io.StringIO(run(*options, "--csv").stdout))
    assert [row["kind"] for row in table] == [each.kind for each in reference.snapshots]


def test_ambiguous_dates_end_the_command_with_one_sentence(tmp_path):
    path = tmp_path / "mail.csv"
    path.write_text("from,to,date\na,b,01/02/2024\nb,c,02/02/2024\n")
    done = run(path)
    assert done.returncode == 2 and "--date-order" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_cluster_gives_the_same_answer(contacts, tmp_path):
    with Cluster(tmp_path) as cluster:
        done = run(contacts, "--runs", 20, "--json", "--redis", cluster.url)
    assert json.loads(done.stdout) == rwt.changes(contacts, runs=20).to_dict()
