"""Files and folders that hold more than one thing: workbooks and folders of parts."""

import gzip
import shutil

import fsspec
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

from rwt import InputError
from rwt.readers import list_parts, load_graph, read_graph, read_stream, read_timed_edges
from rwt.readers.formats.folders import Folder
from rwt.sources import named_sources
from tests.readers.support import arrays, contents, expected_of

KARATE = nx.karate_club_graph()
EDGES = nx.to_pandas_edgelist(KARATE)
NODES = pd.DataFrame({"id": list(KARATE), "club": "x"})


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
    ("names", "opened", "cause"),
    [
        ("part-00000.csv _delta_log/0.json", "", "only its log says"),
        ("day=1/part-00000.csv _delta_log/0.json", "day=1", "only its log says"),
        ("a=1/b=2/part-00000.csv .hoodie/x", "a=1/b=2", "only its log says"),
        ("part-00000.csv _spark_metadata/0", "", "only its log says"),
        (
            "data/0-ab.csv data/_SUCCESS metadata/1.metadata.json",
            "data",
            "only its log says",
        ),
        ("part-00000-tid-1-a.csv part-00000-tid-2-a.csv _committed_2", "", "more than once"),
        ("part-00000-tid-1-a.csv _started_1", "", "hasn't finished"),
        ("part-00000.csv part-00001.csv._COPYING_", "", "hasn't finished"),
        ("part-00000.csv _temporary/0", "", "hasn't finished"),
        ("src=1/part-00000.csv src=2/part-00000.csv", "", "no header"),
        ("sub-1.csv sub-2.csv", "", "folders of graphs.$"),
    ],
)
def test_a_folder_that_may_not_be_the_whole_table_is_refused(names, opened, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        load_graph(folder_of(tmp_path, names) / opened)


@pytest.mark.parametrize(
    "names",
    [
        "site=gov.md/part-0.csv site=gov.ro/part-0.csv README.md",
        "_day=1/part-0.csv _day=2/part-0.csv",
        "part-00000-tid-1-a.csv part-00001-tid-1-a.csv _started_1 _committed_1",
    ],
)
def test_every_part_of_a_finished_table_is_read(names, tmp_path):
    assert load_graph(folder_of(tmp_path, names)).n_edges == 2


def folder_of(folder, names):
    """Each file has an edge of its own."""
    for at, name in enumerate(names.split()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{2 * at + 5},{2 * at + 6}\n")
    return folder


def test_numbered_columns_are_no_edge_in_any_part(write):
    for at in range(2):
        folder = write(f"0,1\na{at},b\nb,c{at}\n", f"out/{at}.part").parent
    assert list(load_graph(folder).ids) == ["a0", "a1", "b", "c0", "c1"]


def test_parts_may_store_their_ids_in_different_types(write):
    frames = [EDGES[:40], EDGES[40:].astype({"source": str, "target": float})]
    assert arrays(load_graph(spark_folder(write, "snappy.parquet", frames))) == expected_of(KARATE)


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


@pytest.mark.parametrize("kind", ["xlsx", "json", "csv", "snappy.parquet"])
def test_times_are_read_from_workbooks_and_parts(kind, write, tmp_path):
    log = EDGES.assign(date=[f"2024-05-{1 + row // 9:02}" for row in range(78)])
    if kind == "xlsx":
        path = workbook(tmp_path / "book.xlsx", Log=log)
    else:
        path = spark_folder(write, kind, [log[:30], log[30:]])
    edges, times, name = read_timed_edges(path)
    assert (edges.n_listed, times.to_pylist(), name) == (78, log["date"].tolist(), "date")


def test_the_first_bad_row_of_a_frame_is_named():
    frame = pa.table({"source": ["a", "b", "", "c", None], "target": list("vwxyz")})
    with pytest.raises(InputError, match=r"row 2 \(from 0\) lacks an endpoint"):
        load_graph(frame)


def test_the_header_of_a_lone_partition_is_no_edge(tmp_path):
    (tmp_path / "day=5").mkdir()
    (tmp_path / "day=5/part-0.csv").write_text("wer,wen\n1,2\n2,3\n")
    assert list(load_graph(tmp_path).ids) == [1, 2, 3]


def test_a_partitions_only_column_may_have_names_with_spaces(write):
    for name in "Ann Lee", "Bo Wu":
        part = write(f"target\nCy Ito\nDi {name}\n", f"out/source={name}/part-0.csv")
    ids = ["Ann Lee", "Bo Wu", "Cy Ito", "Di Ann Lee", "Di Bo Wu"]
    assert list(load_graph(part.parents[1]).ids) == ids


def test_a_folders_value_stays_out_of_a_name_that_spans_lines(write):
    part = write('source,target\n"a\nb",c\n', "out/day=1 May/part-0.csv")
    assert list(load_graph(part.parents[1]).ids) == ["a\nb", "c"]


@pytest.mark.parametrize("folder", ["day={}/", ""])
@pytest.mark.parametrize("header", ["target,source", "source,target,weight"])
def test_a_later_parts_other_header_is_refused(write, tmp_path, folder, header):
    for at, names in enumerate(["source,target", header]):
        write(f"{names}\na,b\nb,c\n", f"out/{folder.format(at)}part-0000{at}.csv")
    with pytest.raises(InputError, match="isn't that of the first part"):
        load_graph(tmp_path / "out")


def test_a_folders_value_never_fills_a_short_row_without_a_header(write):
    part = write("1,2,2.5\n2,3\n3,4,3.5\n", "out/day=7/part-0.csv")
    graph = load_graph(part.parents[1], weights=2)
    assert graph.weights.tolist() == [2.5, 2.5, 1, 1, 3.5, 3.5]


def test_a_folders_value_never_fills_a_short_row(write):
    part = write("source,target,weight\na,b,2\nb,c\nc,d,3\n", "out/year=2024/day=7/part-0.csv")
    assert load_graph(part.parents[2]).weights.tolist() == [2, 2, 1, 1, 3, 3]
    assert load_graph(part.parents[2], weights="day").weights.tolist() == [7] * 6


@pytest.mark.parametrize("other", ["weight=7/day=1", "weight=7"])
def test_text_parts_below_other_keys_are_refused(write, tmp_path, other):
    for folder in "day=3/weight=2", other:
        write("source,target\na,b\n", f"out/{folder}/part-0.csv")
    with pytest.raises(InputError, match=f"{other}/part-0.csv name other columns"):
        load_graph(tmp_path / "out")


def test_a_row_of_words_that_begins_every_part_gives_a_warning(write):
    for at in range(2):
        folder = write(f"wer,wen\nann{at},bo\nbo,cy{at}\n", f"out/{at}.part").parent
    assert "--header" in read_graph(folder)[1].notes[0]


def test_a_sheet_may_hold_lists_with_colons(tmp_path):
    rows = pd.DataFrame([["ann:", "bo", "cy"], ["bo:", "di", None]])
    rows.to_excel(path := tmp_path / "book.xlsx", header=False, index=False)
    assert load_graph(path).degrees.tolist() == [2, 2, 1, 1]
