"""Edge tables with a column of times."""

import numpy as np
import pandas as pd
import pytest

from rwt import InputError, readers

DAYS = ["2024-01-02 10:00:00", "2024-01-03 11:00:00"]


def read_timed_edges(table, time_column):
    """With the ends numbered from 0."""
    edges, times, name = readers.read_timed_edges(table, time_column)
    return (
        np.unique(np.concatenate(edges.chunks), return_inverse=True)[1].reshape(-1, 2),
        times,
        name,
    )


@pytest.mark.parametrize(
    ("text", "wanted", "times", "name"),
    [
        ("Date,to,from\n{},b,a\n{},c,b\n", None, DAYS, "Date"),
        ("source,target,met\na,b,{}\nsource,target,met\nb,c,{}\n", None, DAYS, "met"),
        ("time from to\n{} a b\n{} b c\n", None, DAYS, "time"),
        ("from,to,sent,read\na,b,1,{}\nb,c,2,{}\n", "read", DAYS, "read"),
        ("when,p,q\n{},a,b\n{},b,c\n", None, DAYS, "when"),
        ("year,exporter,importer\n1990,a,b\n1991,b,c\n", None, ["1990", "1991"], "year"),
        ("100 5 70\n200 70 900\n", 0, ["100", "200"], "column 0"),
        ("{} a b\n{} b c\n", 0, DAYS, "column 0"),
        ("5 70 {}\n70 900 {}\n", None, DAYS, "column 2"),
        ("5 70 100\n70 900 200\n", None, ["100", "200"], "column 2"),
        ("% sym positive\n5 70 1 100\n70 900 1 200\n", None, ["100", "200"], "column 3"),
        ("5 70 100 1 1\n70 900 200 1 1\n", 2, ["100", "200"], "column 2"),
    ],
)
def test_the_column_of_times_is_found_and_kept_whole(text, wanted, times, name, write):
    ends, found, found_name = read_timed_edges(write(text.format(*DAYS)), wanted)
    assert (ends.tolist(), found.to_pylist(), found_name) == ([[0, 1], [1, 2]], times, name)


def test_times_stay_with_their_rows_across_blocks(write, small_blocks):
    ends, times, _ = read_timed_edges(
        write("".join(f"{k} {k + 1} {k}\n" for k in range(900))), None
    )
    assert times.to_pylist() == [str(first) for first in ends[:, 0]] == list(map(str, range(900)))


def test_frames_and_parquet_keep_the_type_of_their_times(tmp_path):
    frame = pd.DataFrame({"when": pd.to_datetime(DAYS), "p": ["a", "b"], "q": ["b", "c"]})
    frame.to_parquet(tmp_path / "graph.parquet")
    for table in (frame, tmp_path / "graph.parquet"):
        ends, times, name = read_timed_edges(table, None)
        assert (ends.tolist(), name) == ([[0, 1], [1, 2]], "when")
        assert times.to_pylist() == list(frame["when"])


def test_a_frame_whose_first_column_holds_no_nodes_is_refused(tmp_path):
    ring = {"p": [f"n{i}" for i in range(20)], "q": [f"n{(i + 1) % 20}" for i in range(20)]}
    frame = pd.DataFrame({"cost": [i + 0.5 for i in range(20)], **ring, "time": range(20)})
    frame.to_parquet(tmp_path / "graph.parquet")
    for table in (frame, tmp_path / "graph.parquet"):
        with pytest.raises(InputError, match="--columns p,q"):
            read_timed_edges(table, None)


@pytest.mark.parametrize(
    ("text", "wanted", "cause"),
    [
        ("1 2\n2 3\n", None, "--time-column"),
        ("source,target,weight\na,b,1\n", None, "--time-column"),
        (",source,target\n0,a,b\n1,b,c\n", None, "--time-column"),
        ("% sym positive\n1 2 5\n", None, "--time-column"),
        ("source,target,time\na,b,1\n", "day", "its columns are"),
        ("source,target,time\na,b,1\nb,c\n", None, "line 3: .* lacks a time"),
        ("*Vertices 2\n", None, "an edge table"),
    ],
)
def test_a_table_without_clear_times_is_refused(text, wanted, cause, write):
    with pytest.raises(InputError, match=cause):
        read_timed_edges(write(text), wanted)


def test_a_column_that_may_be_an_endpoint_is_not_taken_for_the_times(write):
    ends = np.random.default_rng(0).permuted(np.tile(np.arange(50, 90), (90, 1)), axis=1)
    path = write("".join(f"{row // 9} {a} {b}\n" for row, (a, b, *_) in enumerate(ends)))
    with pytest.raises(InputError, match="--columns 1,2"):
        read_timed_edges(path, None)
