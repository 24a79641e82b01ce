"""Graphs that are in memory already."""

import copy
import io
import random

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import rwt
from rwt import InputError
from rwt.readers import load_graph, read_graph
from tests.readers.support import arrays, contents, expected, expected_of, random_graph
from tests.readers.writers import named_igraph, sparse, table

CONTAINERS = {
    "networkx": lambda g: g,
    "directed": nx.DiGraph,
    "multi": lambda g: nx.MultiGraph([*g.edges, *g.edges]),
    "view": lambda g: g.subgraph(g),
    "edge view": lambda g: g.edges,
    "with data": lambda g: list(g.edges(data=True)),
    "generator": lambda g: (edge for edge in g.edges),
    "payload": lambda g: {"edges": [[a, str(b)] for a, b in g.edges]},
    "array": lambda g: np.array(g.edges),
    "fortran": lambda g: np.asfortranarray(np.array(g.edges)),
    "edge index": lambda g: np.array([*g.edges, *g.edges]).T,
    "records": lambda g: table(g).to_records(index=False),
    "igraph": named_igraph,
    "csr": sparse,
    "lil": lambda g: scipy.sparse.lil_matrix(sparse(g)),
    "dense": lambda g: sparse(g).toarray(),
    "nested lists": lambda g: sparse(g).toarray().tolist(),
    "pandas": lambda g: table(g).assign(weight=1)[["weight", "target", "source"]],
    "objects": lambda g: table(g).astype(object),
    "categories": lambda g: table(g).astype("category"),
    "adjacency frame": nx.to_pandas_adjacency,
    "polars": lambda g: pl.from_pandas(table(g)),
    "lazy": lambda g: pl.from_pandas(table(g)).cast(pl.String).cast(pl.Categorical).lazy(),
    "arrow": lambda g: pa.concat_tables([pa.table(table(g))] * 2),
    "text file": lambda g: io.StringIO(table(g).to_csv(index=False)),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("names", [None, lambda k: 10**12 * k - 5, lambda k: f"é{k}"])
def test_every_container_gives_the_same_arrays(container, names):
    for seed in range(3):
        graph = random_graph(seed, names, isolated=False)
        assert arrays(load_graph(CONTAINERS[container](graph))) == expected_of(graph)


@pytest.mark.parametrize(
    ("n_nodes", "n_edges", "stride"),
    [(1, 3, 1), (40, 50_000, 1), (70_000, 300, 1), (90_000, 150_000, 1), (5_000, 40_000, 99_991)],
)
def test_arrays_of_any_size_and_spread_match_plain_python(n_nodes, n_edges, stride):
    edges = np.random.default_rng(0).integers(0, n_nodes, (n_edges, 2)) * stride - 7
    edges[::3, 0] = edges[0, 0]  # a hub
    graph = load_graph(edges)
    assert arrays(graph) == expected(edges.tolist())
    for array, dtype in ((graph.degrees, "i4"), (graph.offsets, "i8"), (graph.neighbours, "i4")):
        assert (type(array), array.dtype) == (np.ndarray, dtype)
        assert array.flags.c_contiguous and not array.flags.writeable


@pytest.mark.parametrize("dtype", ["i1", "u2", ">i4", "i8", "u8", "f4", "f8"])
def test_any_type_of_number_will_do_as_an_id(dtype):
    edges = [(1, 2), (2, 100), (2, 9)]
    assert arrays(load_graph(np.array(edges, dtype))) == expected(edges)


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(-(2**63), 2**63 - 1, "i8"), (2**63, 2**64 - 1, "u8"), (-(2**31), 2**31 - 1, "i4")],
)
def test_the_extremes_of_a_type_lose_nothing(low, high, dtype):
    edges = [(low, high), (high, high - 1), (high - 1, low + 1), (low + 1, high)]
    assert arrays(load_graph(np.array(edges, dtype))) == expected(edges)


def test_many_isolated_nodes_are_kept():
    matrix = scipy.sparse.coo_array(([1, 0], ([5, 6], [99_999, 7])), shape=(100_000, 100_000))
    assert arrays(load_graph(matrix)) == expected([(5, 99_999)], range(100_000))
    assert load_graph(scipy.sparse.coo_array((100_000, 100_000))).n_nodes == 100_000


@pytest.mark.parametrize("empty", [[], np.empty((0, 2), int), np.array([]), nx.Graph()])
def test_nothing_is_a_graph_without_nodes(empty):
    assert arrays(load_graph(empty)) == ([], [0], [])


def test_unsortable_nodes_are_numbered_alike_in_any_order():
    nodes = [1, "1", (1, "a"), 2.5, frozenset("ab"), b"x", -3, ""]
    edges = [(nodes[a], nodes[b]) for a, b in nx.gnm_random_graph(8, 12, seed=1).edges]
    shuffles = (random.Random(seed).sample(edges, len(edges)) for seed in range(9))
    first, *others = (arrays(load_graph(nx.Graph(shuffle))) for shuffle in shuffles)
    assert len(first[0]) == 8
    assert all(other == first for other in others)


def test_the_callers_object_is_left_as_it_was():
    edges = np.random.default_rng(0).integers(0, 10**9, (40_000, 2), np.int32)
    matrix = scipy.sparse.coo_array(([1, 0, 1], ([2, 0, 2], [1, 1, 1])), shape=(3, 3))
    edges_before, matrix_before = edges.copy(), copy.deepcopy(matrix)
    for source in (edges, matrix):
        load_graph(source)
        load_graph(source, format="bipartite")
    assert (edges == edges_before).all() and edges.flags.writeable
    assert np.array_equal(matrix.coords, matrix_before.coords) and matrix.nnz == 3


def test_a_graph_is_returned_as_it_is():
    graph = load_graph([(0, 1)])
    assert load_graph(graph) is graph


def test_the_reading_counts_what_a_multigraph_loses():
    graph = nx.MultiDiGraph([(0, 1, {"weight": 2}), (0, 1), (1, 0), (2, 2)])
    reading = read_graph(graph)[1]
    assert (reading.repeats_merged, reading.loops_dropped, reading.isolated_nodes) == (2, 1, 1)
    assert not reading.direction_ignored


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "no path"),
        ({"source": [1, 2], "target": [2, 3]}, "no path"),
        ([1, 2], "not a pair"),
        (["ab", "cd"], "not a pair"),
        ([(1, 2), (3,)], "row 1 .* lacks an endpoint"),
        ([(1, 2), (3, None)], "row 1 .* lacks an endpoint"),
        ([("a", "")], "row 0 .* lacks an endpoint"),
        (np.array([[1, 2], [2, np.nan]]), "row 1 .* lacks an endpoint"),
        (np.array([[1, 2.0**60]]), "lost digits"),
        (np.arange(4), "shape"),
        (np.arange(1, 10).reshape(3, 3), "several ways"),
        ([[0, 1, 2], [1, 2, 0]], "2 edges or the columns of 3"),
        (list(zip((0, 1), (1, 2), (2, 3), (3, 0), strict=True)), "2 edges or the columns of 4"),
        ({0: [1, 2], 1: [2]}.items(), "not a node"),
        (nx.path_graph(3).nodes(data=True), "not a node"),
        ([nx.path_graph(2)] * 3, "not a pair"),
        ([np.eye(2)] * 3, "not a pair"),
        ([("a", pd.DataFrame({"from": [1], "to": [2]}))], "not a node"),
        (np.array([[1, 2], [2, 3], [3, np.inf]]), "row 2 .* lacks an endpoint"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
        (scipy.sparse.csr_array((2, 3)), "not square"),
        (scipy.sparse.coo_array((2**40, 2**40)), "the limit is"),
        (pd.DataFrame({"from": ["a", "b"], "to": ["b", None]}), "row 1 .* lacks an endpoint"),
        (pd.DataFrame({"from": [1, 2], "to": [2, np.nan]}), "row 1 .* lacks an endpoint"),
        (pl.DataFrame({"from": ["a", "b"], "to": ["b", ""]}), "row 1 .* lacks an endpoint"),
        (pd.DataFrame({"from": [1]}), "two columns"),
    ],
)
def test_what_is_no_graph_is_refused_with_the_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        load_graph(source)


@pytest.mark.parametrize("size", [1, 3, 4, 5, 9])
@pytest.mark.parametrize(
    "column", [list, np.array, pd.Series, pl.Series, lambda ids: list(map(str, ids))]
)
def test_sources_and_targets_are_two_columns(size, column):
    sources, targets = list(range(size)), [2 * node + 1 for node in range(size)]
    graph = load_graph((column(sources), column(targets)))
    assert arrays(graph) == expected(list(zip(sources, targets, strict=True)))


def test_two_rows_with_weights_are_two_edges():
    for rows in (
        [(0, 1, 0.5), (1, 2, 2)],
        [("0", "1", 5), ("1", "2", 2)],
        [(0, 1, {}), (1, 2, {})],
    ):
        assert arrays(load_graph(rows)) == expected([(0, 1), (1, 2)])


@pytest.mark.parametrize("size", [2, 3, 4, 6])
def test_infinity_in_a_matrix_is_no_edge(size):
    distances = np.full((size, size), np.inf)
    distances[0, 1] = distances[1, 0] = 3
    for matrix in (distances, distances.tolist()):
        assert arrays(load_graph(matrix)) == expected([(0, 1)], range(size))


@pytest.mark.parametrize("alias", ["edgelist", "EDGES", "Csv"])
def test_a_format_means_the_same_under_any_of_its_names(alias):
    rows = np.array([[0, 1, 1], [1, 0, 1], [2, 1, 0]])
    assert arrays(load_graph(rows, format=alias)) == expected([(0, 1), (2, 1)])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_groupby_is_many_graphs(library):
    rows = [(day, node, node + 1) for day in (10, 2, 7) for node in range(day)]
    frame = pd.DataFrame(rows, columns=["day", "source", "target"])
    grouped = frame.groupby("day") if library == "pandas" else pl.from_pandas(frame).group_by("day")
    with pytest.raises(InputError, match=r"many graphs.*Collection"):
        load_graph(grouped)
    collection = rwt.Collection.build(grouped)
    assert [(name, collection[name].n_edges) for name in collection] == [
        ("2", 2),
        ("7", 7),
        ("10", 10),
    ]
    assert [snapshot.edges for snapshot in rwt.changes(grouped).snapshots] == [2, 7, 10]
    assert len(rwt.RWTTransformer().fit_transform(grouped)) == 3


@pytest.mark.parametrize("odd", ["", "\udc80", "a\0b"])
def test_a_large_networkx_graph_with_text_ids(odd):
    graph = nx.relabel_nodes(
        nx.gnm_random_graph(5000, 9000, seed=0), lambda k: f"é{k}" if k else odd
    )
    graph.add_nodes_from(f"alone {k}" for k in range(9000))
    assert arrays(load_graph(graph)) == expected_of(graph)


def test_a_tuple_of_three_lists_is_sources_targets_and_weights():
    columns = [0, 2, 4, 6], [1, 3, 5, 7], [9, 9, 8, 7]
    assert contents(load_graph(columns))["weights"] == {(0, 1): 9, (2, 3): 9, (4, 5): 8, (6, 7): 7}


@pytest.mark.parametrize("rows", [([5, 2, 4], [1, 3, 5], [9, 7, 8]), ((0, 2, 4, 6),) * 3])
def test_three_rows_that_may_as_well_be_columns_are_refused(rows):
    with pytest.raises(InputError, match=r"columns=\(0, 1\).*zip"):
        load_graph(rows)
    assert load_graph(rows, columns=(0, 1)).n_edges == len({tuple(row) for row in rows})
