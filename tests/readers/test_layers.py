"""What docs/layers.md says of reading weights and direction, and all layers at once."""

import json
import re
import shlex
import tracemalloc
from collections import namedtuple
from itertools import compress

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from rwt import InputError
from rwt.graph import IN, OUT, is_constant
from rwt.readers import load_graph, read_graph
from rwt.readers.report import each_note_once
from tests.commands import run_rwt
from tests.readers.support import contents

ARCS = [(0, 1, 2.0), (1, 0, 0.5), (1, 2, -3.0), (4, 2, 1.0), (3, 4, 7.0)]
WEIGHTS = {(0, 1): 2, (1, 2): -3, (2, 4): 1, (3, 4): 7}
LABELS = dict(enumerate("xyxzz"))
Row = namedtuple("Row", "weight target source")


def digraph():
    graph = nx.DiGraph()
    graph.add_nodes_from((node, {"kind": LABELS[node]}) for node in (3, 1, 4, 0, 2))
    graph.add_weighted_edges_from(ARCS)
    return graph


def matrix():
    return nx.to_numpy_array(digraph(), range(5))


SOURCES = {
    "networkx": (digraph, {}),
    "multigraph": (lambda: nx.MultiDiGraph(digraph()), {}),
    "igraph": (lambda: igraph.Graph.from_networkx(digraph()), {}),
    "dense": (matrix, {}),
    "sparse": (lambda: scipy.sparse.csr_array(matrix()), {}),
    "with data": (lambda: digraph().edges(data=True), {"directed": True}),
    "columns": (lambda: tuple(np.array(ARCS).T), {"directed": True}),
    "named": (lambda: [Row(*arc[::-1]) for arc in ARCS], {"directed": True}),
    "records": (
        lambda: np.array(ARCS, [("u", "i4"), ("v", "i8"), ("Weight", "f4")]),
        {"directed": True},
    ),
    "triples": (lambda: ARCS, {"directed": True, "weights": 2}),
    "array": (lambda: np.array(ARCS), {"directed": True, "weights": True}),
}


def arc_weights(graph):
    """By ids. An undirected edge is an arc each way."""
    ends = zip(
        graph.ids.repeat(graph.degrees).tolist(), graph.ids[graph.neighbours].tolist(), strict=True
    )
    leaves = np.ones(2 * graph.n_edges) if graph.directions is None else graph.directions & OUT
    found = dict(compress(zip(ends, graph.weights.tolist(), strict=True), leaves))
    if graph.directions is not None:
        ends = zip(
            graph.ids[graph.neighbours].tolist(),
            graph.ids.repeat(graph.degrees).tolist(),
            strict=True,
        )
        assert [found.get(arc, 0) for arc in ends] == graph.in_weights.tolist()
    return found


def weights_of(rows, **options):
    return contents(load_graph(rows, weights=2, **options))["weights"]


@pytest.mark.parametrize("name", SOURCES)
def test_every_object_carries_all_layers(name):
    make, options = SOURCES[name]
    graph = load_graph(make(), labels=LABELS, **options)
    assert arc_weights(graph) == {(a, b): weight for a, b, weight in ARCS}
    assert contents(graph) == {
        "weights": WEIGHTS,
        "arcs": {arc[:2] for arc in ARCS},
        "labels": LABELS,
    }
    plain = load_graph(make(), weights=False, directed=False)
    assert contents(plain) == {"weights": dict.fromkeys(WEIGHTS, 1)}


def test_an_unnamed_column_is_only_pointed_out():
    graph, reading = read_graph(ARCS)
    assert (graph.weights, reading.weights, reading.possible_weights) == (None, None, (2,))
    assert reading.notes == ("left out the numbers in column 2; --weights 2 reads them as weights",)


TRAFFIC = pd.DataFrame(
    {"source": list("aab"), "target": list("bcc"), "road": list("xyz")}
    | {"PASSENGERS": [90, 4, 17], "length (km)": [0.5, None, 2]}
)


@pytest.mark.parametrize("kind", ["frame", "csv", "networkx", "igraph"])
def test_every_unused_column_of_numbers_is_named_unless_an_option_chose(kind, write):
    graph = nx.from_pandas_edgelist(TRAFFIC, edge_attr=True)
    source = {"frame": TRAFFIC, "csv": write(TRAFFIC.to_csv(index=False)), "networkx": graph}.get(
        kind, igraph.Graph.DataFrame(TRAFFIC, use_vids=False)
    )
    reading = read_graph(source)[1]
    assert reading.possible_weights == ("PASSENGERS", "length (km)")
    (note,) = reading.notes
    assert "'PASSENGERS', 'length (km)'; --weights PASSENGERS reads the first" in note
    for asked in True, "PASSENGERS":
        reading = read_graph(source, weights=asked)[1]
        assert (reading.weight_range, reading.notes) == ((4, 90), ())
        assert reading.possible_weights == ("length (km)",)
    assert read_graph(source, weights=False)[1].notes == ()


@pytest.mark.parametrize("name", ["2020", "auto", "count", "-x", "length (km)"])
def test_the_option_in_the_warning_reads_the_column(name):
    text = f"source,target,{name}\na,b,5\nb,c,7\nc,d,3\n"
    option = re.search(r"(--weights .*) reads", run_rwt("info", "-", stdin=text).stderr)[1]
    used = json.loads(run_rwt("info", "-", "--json", *shlex.split(option), stdin=text).stdout)
    assert used["weight_range"] == [3, 7]


def test_an_attribute_that_only_late_edges_have_is_named():
    graph = nx.path_graph(500)
    graph.edges[498, 499]["synapses"] = 3
    assert read_graph(graph)[1].possible_weights == ("synapses",)


def test_many_graphs_give_the_same_note_once(caplog):
    with each_note_once(), each_note_once():
        for _ in range(50):
            load_graph(ARCS)
        load_graph(np.triu(np.ones((5, 5))))
    load_graph(ARCS)
    assert ["--weights 2" in message for message in caplog.messages] == [True, False, False, True]
    assert caplog.messages[2] == "The warning for the list also holds for 49 more."


def test_an_attribute_is_found_on_any_edge_and_by_any_name(caplog):
    graph = nx.path_graph(4)
    graph.edges[2, 3].update(weight=5, amount=6)
    assert contents(load_graph(graph))["weights"] == {(0, 1): 1, (1, 2): 1, (2, 3): 5}
    assert "gave the weight 1 to the edges that have none (2)" in caplog.text
    assert load_graph(graph, weights="Amount").weights.max() == 6
    with pytest.raises(InputError, match="names 'cost', but its edges have 'weight', 'amount'"):
        load_graph(graph, weights="cost")


def test_repeats_add_up_and_can_be_counted(caplog):
    rows = [(0, 1, 2), (1, 0, 2), (0, 1, 1), (1, 2, 4)]
    assert weights_of(rows) == {(0, 1): 3, (1, 2): 4}
    assert "from both ends with different weights (1); --directed keeps both" in caplog.text
    for count in ("count", "auto"):
        assert contents(load_graph(rows, weights=count))["weights"] == {(0, 1): 3, (1, 2): 1}
    assert load_graph([(0, 1), (1, 0)], weights="count").weights.tolist() == [2, 2]
    assert load_graph(digraph(), weights="auto").weights.max() == 7


@pytest.mark.parametrize("name", ["weight", "count"])
def test_a_list_from_both_ends_equals_the_list_that_gives_each_edge_once(name, caplog):
    once = nx.to_pandas_edgelist(nx.karate_club_graph()).rename(columns={"weight": name})
    both = pd.concat([once, once.rename(columns={"source": "target", "target": "source"})])
    wanted = contents(load_graph(once, weights=name))
    assert contents(load_graph(both, weights=name)) == wanted
    assert contents(load_graph(both[1:], weights=name)) == wanted and not caplog.text


def test_an_arc_keeps_its_own_weight():
    for rows in [(0, 1, 100), (1, 0, 1), (1, 2, 5)], [(0, 1, 1), (1, 0, 100), (1, 2, 5)]:
        graph = load_graph(rows, weights=2, directed=True)
        assert arc_weights(graph) == {(a, b): weight for a, b, weight in rows}
    trade = np.random.default_rng(0).random((400, 400)) * (1 - np.eye(400))
    trade[:, :3] *= 30
    graph, transposed = load_graph(trade), load_graph(trade.T)
    assert np.array_equal(graph.weights, trade[trade > 0])
    assert np.array_equal(graph.weights, transposed.in_weights)


@pytest.mark.parametrize("weight", [1, -1, 2.5, 0])
def test_equal_weights_and_mutual_arcs_are_layers(weight):
    graph = load_graph([(0, 1, weight), (1, 0, weight), (2, 2, 9)], weights=2, directed=True)
    assert (graph.weights.tolist(), graph.directions.tolist()) == ([weight] * 2, [OUT | IN] * 2)
    assert graph.in_weights is graph.weights
    assert is_constant(graph.weights) and is_constant(graph.directions)


def test_a_matrix_declares_arcs_and_weights_unless_it_holds_truth_values():
    ring = nx.to_scipy_sparse_array(nx.cycle_graph(6))
    for source in ring, ring.toarray():
        assert arc_weights(load_graph(source)) == dict.fromkeys(
            nx.cycle_graph(6).to_directed().edges, 1
        )
        graph = load_graph(source.astype(bool))
        assert graph.weights is None and graph.directions is not None


@pytest.mark.parametrize("values", ["ones", "symmetric", "correlations"])
def test_a_symmetric_matrix_takes_no_memory_for_what_repeats(values):
    random = np.random.default_rng(0)
    half = scipy.sparse.random_array((3000, 3000), density=0.01, rng=random)
    source = {
        "ones": (half + half.T).sign(),
        "symmetric": half + half.T,
        "correlations": np.corrcoef(random.random((400, 9))),
    }[values]
    load_graph(source)
    tracemalloc.start()
    graph = load_graph(source)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert graph.in_weights is graph.weights
    assert held < len(graph.neighbours) * (4.5 if values == "ones" else 12.5)


def _start(kind, random, size):
    """A matrix on which a test of the whole graph would be about to switch."""
    joined = np.triu(random.random((size, size)) < (0.9 if size < 200 else 0.03), 1)
    half = joined * (1.0 if "uniform" in kind else random.normal(size=joined.shape))
    other = {"mutual": joined * random.random(joined.shape), "triangle": 0 * half}.get(kind, half)
    return half + other.T


@pytest.mark.parametrize("size", [130, 1700])
@pytest.mark.parametrize("kind", ["symmetric", "uniform", "mutual", "triangle"])
@pytest.mark.parametrize("form", ["dense", "sparse", "undirected rows", "arcs"])
def test_one_edited_entry_changes_only_its_own_edge(form, kind, size):
    def layers(matrix):
        if form in ("dense", "sparse"):
            graph = load_graph(matrix if form == "dense" else scipy.sparse.csr_array(matrix))
        else:
            rows = *matrix.nonzero(), matrix[matrix != 0]
            graph = load_graph(rows, directed=form == "arcs")
        places = graph.ids.repeat(graph.degrees), graph.ids[graph.neighbours]
        return [
            None if layer is None else scipy.sparse.csr_array((layer, places), matrix.shape)
            for layer in (graph.weights, graph.in_weights, graph.directions)
        ]

    random = np.random.default_rng([size, *kind.encode()])
    matrix = _start(kind, random, size)
    before, entries = layers(matrix), np.argwhere(matrix)
    for factor, flip in (1.001, 1), (0, 1), (-900, 1), (3, -1):
        a, b = entries[random.integers(len(entries))]
        edited = matrix.copy()
        edited[(a, b)[::flip]] = matrix[a, b] * factor
        for old, new in zip(before, layers(edited), strict=True):
            assert (old is None) == (new is None)
            if old is not None:
                assert set(zip(*(old != new).nonzero(), strict=True)) <= {(a, b), (b, a)}


def test_a_listed_edge_of_weight_zero_stays():
    weights = weights_of([(0, 1, 0), (1, 2, 4), (2, 3, 1), (3, 2, -1)])
    assert weights == {(0, 1): 0, (1, 2): 4, (2, 3): 0}


def test_weights_of_any_magnitude_are_kept():
    rows = [(0, 1, 1e-300), (1, 2, 1e-15), (2, 3, 1e300)]
    assert weights_of(rows * 4) == {(a, b): 4 * weight for a, b, weight in rows}


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("high", "'high', of edge 1 .* is not a weight; --no-weights"),
        (np.inf, "of edge 1 .* must be finite"),
        ("1,234", "of edge 1 .* is not a weight"),
        ([1, 2], "is not a weight"),
        (1j, "is not a weight"),
        (1e308, "add up to more"),
    ],
)
def test_what_is_no_weight_is_refused(value, cause):
    with pytest.raises(InputError, match=cause):
        weights_of([(0, 1, 1), (1, 2, value), (1, 2, value)])


def test_weights_may_be_text_or_missing():
    rows = [(0, 1, "1,234"), (1, 2, "0,5"), (2, 3, None), (3, 4), (4, 5, 0.25), (5, 6, np.nan)]
    assert list(weights_of(rows).values()) == [1.234, 0.5, 1, 1, 0.25, 1]


@pytest.mark.parametrize("size", [3, 4, 300])
def test_either_triangle_of_a_matrix_gives_its_weights_and_no_arcs(size):
    full = np.corrcoef(np.random.default_rng(0).normal(size=(size, 50)))
    for source in np.triu(full, 1), np.tril(full, -1):
        graph = load_graph(source)
        assert graph.directions is None
        assert np.allclose(graph.weights, load_graph(full).weights, 1e-14, 0)


@pytest.mark.parametrize(
    "options", [{}, {"weights": False}, {"directed": False}, {"weights": "auto"}]
)
def test_a_full_matrix_reads_as_its_sparse_copy(options):
    rng = np.random.default_rng(0)
    full = rng.choice([0, 1, -1, 2.5, np.nan, np.inf], (150, 150))
    full[7] = full[:, 7] = 0
    for source in (full, full.T.astype("f4"), full + full.T, np.triu(full), np.ones((150, 150))):
        (a, read_a), (b, read_b) = (
            read_graph(s, **options) for s in (source, scipy.sparse.coo_array(source))
        )
        assert (contents(a), a.n_nodes) == (contents(b), b.n_nodes)
        assert (read_a.repeats_merged, read_a.loops_dropped, read_a.notes) == (
            read_b.repeats_merged,
            read_b.loops_dropped,
            read_b.notes,
        )


def test_a_triangle_is_found_before_names_reorder_it_and_can_be_read_as_arcs(caplog):
    frame = pd.DataFrame(np.triu(np.ones((3, 3)), 1), list("bac"), list("bac"))
    assert load_graph(frame).directions is None and "fills one triangle" in caplog.text
    assert contents(load_graph(frame, directed=True))["arcs"] == {
        ("b", "a"),
        ("b", "c"),
        ("a", "c"),
    }
    frame = pd.DataFrame([[0, 0, 1], [1, 0, 1], [0, 0, 0]], list("bac"), list("bac"))
    assert load_graph(frame).directions is not None


def test_an_undirected_graph_has_no_arcs_to_read():
    assert load_graph(nx.path_graph(3), directed=True).directions is None


def test_repeated_entries_of_a_sparse_matrix_add_up_as_in_scipy():
    entries = scipy.sparse.coo_array(([1] * 4, ([0, 0, 1, 2], [1, 1, 2, 0])))
    assert contents(load_graph(entries)) == contents(load_graph(entries.toarray()))
    assert load_graph(entries).weights.max() == 2


def test_the_counts_of_a_groupby_are_edges():
    frame = pd.DataFrame({"source": list("aab"), "target": list("bbc")})
    counts = frame.groupby(["source", "target"]).size()
    assert contents(load_graph(counts, weights=True))["weights"] == {("a", "b"): 2, ("b", "c"): 1}


def test_info_names_a_column_that_might_be_a_weight():
    shown = run_rwt("info", "-", stdin="from,to,amount\na,b,2\nb,c,4\n").stdout
    assert "amount (--weights takes one)" in shown


def test_the_command_line_takes_the_options_and_says_what_it_used(write):
    labels = write("a x\nb y\n", "labels.txt")
    text = "a b\nb a\nb c\n"
    options = "--weights", "count", "--directed", "--labels", labels
    used = json.loads(run_rwt("info", "-", "--json", *options, stdin=text).stdout)
    assert [used[key] for key in ("weights", "weight_range", "directed", "labels")] == [
        "count",
        [1, 1],
        True,
        3,
    ]
    assert run_rwt("info", "-", "--no-weights", "--weights", "2", stdin=text).returncode == 2
