"""Files and folders that hold more than one thing: workbooks, MATLAB files and folders of parts."""

import gzip
import shutil

import fsspec
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
import scipy.io

from rwt import InputError
from rwt.readers import list_parts, load_graph, read_graph, read_stream, read_timed_edges
from rwt.readers.formats.folders.parts import Folder
from rwt.sources import named_sources
from tests.readers.support import arrays, contents, expected_of
from tests.readers.writers import hdf5_mat, sparse

KARATE = nx.karate_club_graph()
EDGES = nx.to_pandas_edgelist(KARATE)
NODES = pd.DataFrame({"id": list(KARATE), "club": "x"})
MATRIX = sparse(KARATE)


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as file:
        for name, frame in sheets.items():
            square = frame.shape[0] == frame.shape[1] > 0
            frame.to_excel(file, sheet_name=name, index=square, startrow=2, startcol=1)
    return path


@pytest.mark.parametrize(
    "sheets",
    [
        {"Empty": pd.DataFrame(), "Data": EDGES},
        {"People": NODES, "Data": EDGES},
        {"People": NODES, "Data": nx.to_pandas_adjacency(KARATE)},
        {"People": NODES, "Edges": EDGES.set_axis(["who", "whom", "weight"], axis=1)},
    ],
)
def test_the_sheet_that_is_plainly_the_graph_is_read(sheets, tmp_path):
    graph, reading = read_graph(workbook(tmp_path / "book.xlsx", **sheets))
    assert contents(graph)["weights"] == contents(load_graph(KARATE))["weights"]
    assert (reading.format, reading.member) == ("excel", list(sheets)[1])


def test_the_user_chooses_among_sheets(tmp_path):
    path = workbook(tmp_path / "book.xlsx", May=EDGES, June=EDGES[:5], People=NODES)
    with pytest.raises(InputError, match="'May', 'June'; choose with --member"):
        load_graph(path)
    with pytest.raises(InputError, match="no sheet 'July', only 'May'"):
        load_graph(path, member="July")
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "book.xlsx")
    assert [load_graph(file, member="June").n_edges for file in (path, packed)] == [5, 5]


def test_a_sheets_problem_has_its_row(tmp_path):
    frame = EDGES.astype(object)
    frame.loc[6, "weight"] = "heavy"
    with pytest.raises(InputError, match="line 10: 'heavy'"):
        load_graph(workbook(tmp_path / "book.xlsx", Data=frame))


@pytest.mark.parametrize(
    "variables",
    [
        {"A": MATRIX, "xy": np.ones((34, 2)), "group": MATRIX[:, :5], "name": "karate", "n": 34},
        {"Problem": {"A": MATRIX, "Zeros": MATRIX[::-1], "title": "karate"}},
        {"distances": np.ones((34, 34)), "adjacency": MATRIX.toarray() > 0},
        {"E": EDGES.to_numpy()[:, :2] + 1.0, "n": 34},
        {"s": EDGES["source"].to_numpy() + 1, "t": EDGES["target"].to_numpy() + 1, "n": 34},
        {"cells": np.array([MATRIX, "karate"], object)},
    ],
)
def test_the_variable_that_is_plainly_the_graph_is_read(variables, tmp_path):
    scipy.io.savemat(tmp_path / "graph.mat", variables)
    assert arrays(load_graph(tmp_path / "graph.mat")) == expected_of(KARATE)


@pytest.mark.parametrize("save", [scipy.io.savemat, lambda path, found: hdf5_mat(path, **found)])
def test_the_user_chooses_among_variables(save, tmp_path):
    save(path := tmp_path / "graph.mat", {"A": MATRIX, "B": 1 - np.eye(5), "C": np.ones((4, 3, 2))})
    with pytest.raises(InputError, match=r"'A', 'B'.*; choose with --member"):
        load_graph(path)
    assert load_graph(path, member="B").n_edges == 10
    with pytest.raises(InputError, match="stack of matrices"):
        load_graph(path, member="C")


def test_the_user_chooses_among_an_archives_files(write, tmp_path):
    write("1 2\n", "both/a.txt"), write("1 2\n2 3\n", "both/b.txt")
    path = shutil.make_archive(tmp_path / "both", "zip", tmp_path / "both")
    assert load_graph(path, member="b.txt").n_edges == 2
    with pytest.raises(InputError, match="--member"):
        load_graph(path)


PART_WRITERS = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "txt": lambda frame: frame[["source", "target"]].to_csv(index=False, header=False).encode(),
    "hive": lambda frame: frame.to_csv(index=False, header=False, sep="\x01").rstrip().encode(),
    "csv.gz": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "json": lambda frame: frame.to_json(orient="records", lines=True).encode(),
    "snappy.parquet": lambda frame: frame.to_parquet(index=False),
}


def spark_folder(write, suffix, frames, name="out"):
    for at, frame in enumerate(frames):
        write(PART_WRITERS[suffix](frame), f"{name}/part-{at + 1:05}-7f3a-c000.{suffix}")
        write(b"crc\0\0", f"{name}/.part-{at + 1:05}-7f3a-c000.{suffix}.crc")
    write(b"", f"{name}/part-00000-7f3a-c000.{suffix}")
    return write(b"", f"{name}/_SUCCESS").parent


@pytest.mark.parametrize("suffix", PART_WRITERS)
def test_a_folder_of_parts_is_one_graph(suffix, write, small_blocks):
    folder = spark_folder(write, suffix, [EDGES[:0], EDGES[:1], EDGES[1:50], EDGES[:0], EDGES[50:]])
    weights = False if suffix in ("txt", "hive") else None
    assert contents(load_graph(folder)) == contents(load_graph(KARATE, weights=weights))


@pytest.mark.parametrize("key", ["source", "weight", "day"])
@pytest.mark.parametrize("suffix", ["csv", "json", "snappy.parquet"])
def test_key_and_value_folders_are_columns(suffix, key, write, tmp_path):
    (tmp_path / "out").mkdir()
    for value, frame in EDGES.assign(day=np.resize(["1 May", "2%2C May"], 78)).groupby(key):
        frame = frame.drop(columns=list({key, "day"}))
        write(PART_WRITERS[suffix](frame), f"out/{key}={value}/part-00000.{suffix}")
    assert contents(load_graph(tmp_path / "out")) == contents(load_graph(KARATE))


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_arrows_data_sets_are_read(kind, tmp_path):
    table, folder = pa.table(EDGES), tmp_path / f"edges.{kind}"
    ds.write_dataset(
        table, folder, format=kind, partitioning=["target"], partitioning_flavor="hive"
    )
    assert contents(load_graph(folder)) == contents(load_graph(KARATE))


@pytest.mark.parametrize(
    ("suffix", "last", "cause"),
    [
        ("csv", EDGES[:3].assign(target=[1, 2, None]), "part-00002.*csv, line 4: .*endpoint"),
        ("json", EDGES[:3].assign(target=[1, 2, None]), "part-00002.*json, line 3: .*endpoint"),
        ("csv", EDGES[["weight", "source", "target"]], "part-00002.*csv: its header"),
        ("snappy.parquet", EDGES[["source", "weight"]], "part-00002.*parquet: it lacks .*'target'"),
    ],
)
def test_a_bad_part_is_named(suffix, last, cause, write):
    with pytest.raises(InputError, match=cause):
        load_graph(spark_folder(write, suffix, [EDGES, last]))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("_delta_log/0.json", "only its log says"),
        ("_temporary/0", "hasn't finished"),
        ("x", "folder"),
    ],
)
def test_a_folder_that_may_not_be_the_whole_table_is_refused(name, cause, write):
    folder = write("1,2\n", "out/part-00000.csv").parent
    write("3,4\n", f"out/{name}")
    with pytest.raises(InputError, match=cause):
        load_graph(folder)


def test_among_many_graphs_parts_are_one_and_ordinary_files_are_many(write, tmp_path):
    spark_folder(write, "csv", [EDGES[:9], EDGES[9:]], "spark")
    for name in ("plain/part-1.csv", "plain/part-2.csv", "n=5/240101_1.csv", "n=5/240102_1.csv"):
        write("1,2\n", name)
    found = {source.name: source.load().n_edges for source in named_sources(tmp_path)}
    assert (found.pop("spark"), list(found.values())) == (78, [1, 1, 1, 1])


def test_parts_are_listed_and_read_on_any_file_system(tmp_path):
    files, root = fsspec.filesystem("memory"), f"/{tmp_path.name}"
    names = {
        "a=1/b=x%2Fy/000000_0": b"1,2\n",
        "a=2/b=z/000000_0": b"2,3\n",
        "a=2/b=z/000001_0": b"",
    }
    files.pipe({f"{root}/{name}": data for name, data in names.items()})
    assert [(part.name, part.size, part.keys) for part in list_parts(files, root)] == [
        ("a=1/b=x%2Fy/000000_0", 4, {"a": "1", "b": "x/y"}),
        ("a=2/b=z/000000_0", 4, {"a": "2", "b": "z"}),
    ]
    assert read_stream(Folder(files, root), root, columns=(0, 1)).n_edges == 2
    files.rm(root, recursive=True)


@pytest.mark.parametrize(("given", "n_edges"), [("edges", 2), ("matrix", 3), ("adjlist", 3)])
def test_the_format_of_a_table_holds_within_a_workbook(given, n_edges, tmp_path):
    rows = [[0, 1, 2], [1, 0, 2], [2, 1, 0]]
    pd.DataFrame(rows).to_excel(path := tmp_path / "book.xlsx", header=False, index=False)
    options = {"columns": (0, 1), "header": False} if given == "edges" else {}
    assert load_graph(path, format=given, **options).n_edges == n_edges


def test_a_vector_beside_a_matrix_gives_its_labels(tmp_path):
    scipy.io.savemat(path := tmp_path / "graph.mat", {"A": 1 - np.eye(3), "group": [2.0, 1, 2]})
    assert contents(load_graph(path, labels="group"))["labels"] == {1: "2", 2: "1", 3: "2"}


@pytest.mark.parametrize("kind", ["xlsx", "json", "csv", "snappy.parquet"])
def test_times_are_read_from_workbooks_and_parts(kind, write, tmp_path):
    log = EDGES.assign(date=[f"2024-05-{1 + row // 9:02}" for row in range(78)])
    if kind == "xlsx":
        path = workbook(tmp_path / "book.xlsx", Log=log)
    else:
        path = spark_folder(write, kind, [log[:30], log[30:]])
    edges, times, name = read_timed_edges(path)
    assert (edges.n_listed, times.to_pylist(), name) == (78, log["date"].tolist(), "date")
