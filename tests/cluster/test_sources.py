"""A message's graph takes every read option, and keeps its weights, direction and labels."""

import pytest

import rwt
from rwt.service.messages import parse_source
from rwt.service.settings import Settings
from rwt_workers.sources import load_source

TRIANGLE = [["a", "b", 1], ["b", "c", 2.5], ["c", "a", 4]]
LABELS = {"a": "x", "b": "y", "c": "x"}


@pytest.fixture
def load(tmp_path):
    (tmp_path / "root").mkdir()
    settings = Settings(redis_url="", allowed_roots=(str(tmp_path / "root"),))
    return lambda **source: load_source("graph", parse_source("graph", source), settings)


def layers(graph):
    arrays = graph.offsets, graph.neighbours, graph.weights, graph.directions
    labels = graph.labels and [graph.labels.names[code] for code in graph.labels.codes]
    return [None if array is None else array.tolist() for array in arrays], labels


@pytest.mark.parametrize(
    "options",
    [
        {"format": "bipartite"},
        {"directed": True},
        {"weights": "count"},
        {"columns": [1, 0], "directed": True},
    ],
    ids=str,
)
def test_inline_edges_are_read_as_python_reads_them(load, options):
    edges = [[0, 0], [0, 1], [0, 1], [1, 2]]
    assert layers(load(edges=edges, **options)) == layers(rwt.load_graph(edges, **options))
    assert layers(load(edges=edges, **options)) != layers(load(edges=edges))


def test_a_format_that_is_unknown_is_refused(load):
    with pytest.raises(rwt.RwtError, match="nonsense"):
        load(edges=[[0, 1]], format="nonsense")


@pytest.mark.parametrize("edges", [TRIANGLE, [[0, 1, 1], [1, 2, 2.5], [2, 0, 4]]])
def test_a_third_number_is_a_weight(load, edges):
    assert load(edges=edges).weights.tolist() == [1, 4, 1, 2.5, 4, 2.5]
    assert load(edges=edges, weights=True).weights.tolist() == [1, 4, 1, 2.5, 4, 2.5]
    assert load(edges=edges, weights=False).weights is None


def test_three_rows_of_three_are_no_matrix_unless_said(load):
    rows = [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert (load(edges=rows).n_nodes, load(edges=rows, format="matrix").n_nodes) == (2, 3)


def test_a_node_with_no_edge_needs_no_weight(load):
    graph = load(edges=[*TRIANGLE, ["d", "d"]])
    assert (graph.n_nodes, graph.weights.tolist()) == (4, [1, 4, 1, 2.5, 4, 2.5])


def test_inline_edges_and_a_uri_give_the_same_layers(load, tmp_path):
    edges, labels = tmp_path / "root" / "g.csv", tmp_path / "root" / "labels.csv"
    edges.write_text("source,target,w\n" + "".join(f"{a},{b},{w}\n" for a, b, w in TRIANGLE))
    labels.write_text("id,label\n" + "".join(f"{id},{label}\n" for id, label in LABELS.items()))
    inline = layers(load(edges=TRIANGLE, directed=True, labels=LABELS))
    assert None not in inline[0] and inline[1] == ["x", "y", "x"]
    for given in (LABELS, str(labels), labels.as_uri(), f"{labels.as_uri()}:label"):
        assert layers(load(uri=str(edges), weights="w", directed=True, labels=given)) == inline
        assert layers(load(edges=TRIANGLE, directed=True, labels=given)) == inline


def test_no_labels_file_outside_the_roots_is_read(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "labels.csv").write_text("id,label\na,x\nb,y\n")
    (edges := tmp_path / "root" / "g.csv").write_text("source,target\na,b\n")
    for graph in ({"edges": TRIANGLE}, {"uri": str(edges)}):
        for labels in (f"{tmp_path}/labels.csv", "root/../labels.csv", "labels.csv"):
            with pytest.raises(rwt.InputError, match=r"may not read|attribute"):
                load(**graph, labels=labels)
