"""What docs/layers.md says of reading the labels and ids of nodes."""

import json

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import rwt
from rwt import InputError
from rwt.readers import collection_members, load_graph, read_stream
from tests.readers.support import contents
from tests.readers.test_layers import ARCS, LABELS, digraph


def test_labels_come_from_an_attribute_or_in_the_sources_own_order():
    in_order = [LABELS[node] for node in digraph()]
    for source in (digraph(), igraph.Graph.from_networkx(digraph())):
        for labels in ("kind", in_order, np.array(in_order), pd.Series(LABELS)):
            assert contents(load_graph(source, labels=labels))["labels"] == LABELS
        assert load_graph(source).labels is None


def test_an_array_of_labels_is_indexed_by_id_where_ids_have_gaps(caplog):
    graph = load_graph([(0, 2), (2, 5)], labels=np.array([9.0, 8, np.nan, 6, 5, 4]))
    assert contents(graph)["labels"] == {0: "9", 2: "", 5: "4"}
    assert graph.labels.names == ["", "4", "9"] and "no label (1)" in caplog.text
    with pytest.raises(InputError, match="3 nodes, and there are 4 labels"):
        load_graph([(0, 1), (1, 2)], labels=["a header", "x", "y", "z"])


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("colour", "neither a file nor an attribute of its nodes; its nodes have 'kind'"),
        (True, "no labels of its own"),
        ({"a": 1}, "for ids such as 'a', and its nodes have others"),
        ([1] * 6, "5 nodes, and there are 6 labels"),
        ([1, 2], "5 nodes, and there are 2 labels"),
    ],
)
def test_labels_that_fit_no_node_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        load_graph(digraph(), labels=labels)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("0 x\n1 y\n2 x\n3 z\n4 z\n", ""),
        ("\ufeffclub;id\r\nz;4\r\nz;3\r\nx;2\r\ny;1\r\nx;0\r\nq;9\r\n", ""),
        (pd.Series(LABELS).to_csv(), ""),
        (pd.DataFrame({"node": np.arange(5.0), "club": list("xyxzz")}).to_csv(), ""),
        (
            pd.DataFrame({"Id": range(5), "Label": list("abcde"), "Club": list("xyxzz")}).to_csv(
                index=False
            ),
            ":Club",
        ),
        ("x\ny\nx\nz\nz\n", ""),
        (json.dumps(LABELS), ""),
        ("id,club,\n0,x,\n1,y,\n2,x,\n3,z,\n4,z,\n", ""),
    ],
)
def test_labels_come_from_a_file(text, column, write):
    assert contents(load_graph(ARCS, labels=f"{write(text)}{column}"))["labels"] == LABELS


@pytest.mark.parametrize(
    ("text", "cause"),
    [("id,a,b\n0,1,2\n1,2,3\n", "FILE:NAME"), ("0,x\n1,y\n0,y\n", "more than one label: '0'")],
)
def test_a_doubtful_file_of_labels_is_refused(text, cause, write):
    with pytest.raises(InputError, match=cause):
        load_graph(ARCS, labels=write(text))


def test_reading_a_stream_opens_no_file_of_labels(write):
    labels = write("0 x\n1 y\n", "labels.txt")
    with open(write("0 1\n"), "rb") as file, pytest.raises(InputError, match="neither a file"):  # noqa: PTH123
        read_stream(file, "graph.txt", labels=labels)


def test_a_changed_file_of_labels_changes_a_collections_graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph, labels, stored = (tmp_path / name for name in ("g.txt", "labels.txt", "c.rwtc"))
    graph.write_text("0 1\n1 2\n")
    labels.write_text("0 x\n1 y\n")
    rwt.Collection.build([graph], stored, labels="labels.txt")
    monkeypatch.chdir(tmp_path.parent)
    assert rwt.Collection.build([graph], stored).report.unchanged == 1
    labels.write_text("0 x\n1 z\n")
    assert rwt.Collection.build([graph], stored).report.changed == 1
    for changed in (1, 0):
        again = rwt.Collection.build([graph], stored, labels={np.int64(0): np.float32(1)})
        assert again.report.changed == changed


def test_a_tu_set_gives_its_own_labels_when_asked(tmp_path):
    files = {"A": "1, 3\n3, 1\n2, 4\n4, 2\n", "graph_indicator": "1\n2\n1\n2\n2\n"}
    for part, text in (files | {"node_labels": "7\n8\n7\n9\n10\n"}).items():
        (tmp_path / f"SET_{part}.txt").write_text(text)
    graphs = [graph for _, graph in collection_members(tmp_path)]
    assert [graph.labels for graph in graphs] == [None, None]
    labelled = [contents(load_graph(graph, labels=True))["labels"] for graph in graphs]
    assert labelled == [{0: "7", 1: "7"}, {0: "8", 1: "9", 2: "10"}]


@pytest.mark.parametrize(
    ("source", "ids"),
    [
        (np.array([[9, -2], [9, 4]]), [-2, 4, 9]),
        ([(10**12, 5)], [5, 10**12]),
        ([("10", "9")], [9, 10]),
        ([("b", 10), ("a", 9)], ["10", "9", "a", "b"]),
        (nx.Graph([(7, 3), (5, 5)]), [3, 5, 7]),
        (nx.grid_2d_graph(1, 2), ["(0, 0)", "(0, 1)"]),
    ],
)
def test_ids_are_made_when_first_asked_for(source, ids):
    graph = load_graph(source)
    assert "ids" not in vars(graph)
    assert graph.ids.tolist() == ids


def test_the_two_sides_of_a_bipartite_graph_have_ids_of_their_own():
    assert load_graph([("u", "m")], format="bipartite").ids.tolist() == ["u", "m"]
    assert load_graph([(5, 5), (6, 5)], format="bipartite").ids.tolist() == ["1:5", "1:6", "2:5"]
