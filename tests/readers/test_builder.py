"""The builder against plain Python, on both sides of the size at which it takes threads."""

import math
import pickle
from collections import defaultdict

import numpy as np
import pytest

from rwt import load_graph
from rwt.graph import IN, MAX_NODES, OUT
from rwt.graph_codec import graph_digest
from rwt.options import ReadOptions
from rwt.readers.building import csr
from rwt.readers.building.graphs import build_graph
from rwt.readers.building.ids import Numbering

SIZES = [(6, 60, 1), (300, 200, 3), (200, 40_000, 1), (90_000, 40_000, 1), (900, 40_000, 10**10)]


def built(pairs, values=None, **options):
    ids = Numbering()
    for part in np.array_split(pairs, 3):
        ids.add(part.astype("i8" if pairs.max() >= 2**31 else "i4").ravel())
    edges = ids.edges()
    edges.weights = None if values is None else np.array_split(values, 3)
    return build_graph(edges, ReadOptions(**options))[0]


def arcs(graph):
    ids = graph.ids
    return list(
        zip(ids.repeat(graph.degrees).tolist(), ids[graph.neighbours].tolist(), strict=True)
    )


@pytest.mark.parametrize(("n_nodes", "n_rows", "stride"), SIZES)
def test_layers_match_plain_python_in_any_order_of_rows(n_nodes, n_rows, stride):
    rng = np.random.default_rng(0)
    pairs = rng.integers(0, n_nodes, (n_rows, 2)) * stride - 7
    pairs[::3, 0] = pairs[0, 0]
    pairs[pairs[:, 1] == pairs[0, 0]] = pairs[0, 0]  # nothing leads to this hub
    weights = rng.normal(size=n_rows) * 10.0 ** rng.integers(-3, 3, n_rows)
    given = defaultdict(list)
    for (a, b), weight in zip(pairs.tolist(), weights.tolist(), strict=True):
        if a != b:
            given[a, b].append(weight)
    order = sorted({*given, *(arc[::-1] for arc in given)})
    directions = {(a, b): OUT * ((a, b) in given) + IN * ((b, a) in given) for a, b in order}
    out, in_ = (np.array([math.fsum(given[arc[::way]]) for arc in order]) for way in (1, -1))

    graph = built(pairs, weights, directed=True)
    assert graph.ids.tolist() == sorted(set(pairs.ravel().tolist()))
    assert arcs(graph) == order == arcs(built(pairs)) == arcs(pickle.loads(pickle.dumps(graph)))
    assert np.allclose([graph.weights, graph.in_weights], [out, in_], 1e-12, 1e-13)
    undirected = built(pairs, weights)
    larger = np.where(out * in_ < 0, out + in_, np.where(abs(out) > abs(in_), out, in_))
    assert np.allclose(undirected.weights, larger, 1e-12, 1e-13) and undirected.in_weights is None
    assert np.array_equal(load_graph(graph, directed=False).weights, undirected.weights)
    for directed in (graph, built(pairs, directed=True)):
        assert directed.directions.tolist() == [directions[arc] for arc in order]
    counted = built(pairs, weights="count")
    assert counted.weights.tolist() == [len(given[a, b] + given[b, a]) for a, b in order]
    assert not (graph.weights.flags.writeable or graph.directions.flags.writeable)

    shuffle = rng.permutation(n_rows)
    assert graph_digest(built(pairs[shuffle], weights[shuffle], directed=True)) == graph_digest(
        graph
    )


def test_a_plain_graph_has_no_layer_and_keeps_nothing_for_ids_from_zero():
    graph = built(np.array([(0, 1), (1, 2), (2, 1)]))
    assert (graph.weights, graph.directions, graph.labels, graph.make_ids) == (None,) * 4


def test_without_its_isolated_nodes_a_graph_keeps_its_layers():
    pairs, labels = np.array([(1, 1), (2, 4), (3, 3), (4, 5)]), list("abcde")
    whole = built(pairs, np.array([1.0, 2, 3, 4]), directed=True, labels=labels)
    graph = whole.connected()
    assert arcs(graph) == arcs(whole) and graph.connected() is graph
    assert (graph.weights.tolist(), graph.directions.tolist()) == ([2, 0, 4, 0], [OUT, IN] * 2)
    assert [graph.labels.names[code] for code in graph.labels.codes] == list("bde")


@pytest.mark.parametrize("span", [2**16, 2**23 + 1, MAX_NODES])
def test_the_last_bucket_of_any_graph_is_sorted_with_its_weights(span):
    rng, first = np.random.default_rng(0), span - 2**16
    sources, targets = rng.integers(0, 2**16, 5000), rng.integers(0, span, 5000)
    halves, weights = targets << 1 | rng.integers(0, 2, 5000), rng.random(5000)
    bucket = sources.astype("u2"), halves.astype("u4").view("i4"), weights.copy()
    keys, sorted_weights = csr.sort_arcs(bucket, first, 2**16, span)
    order = np.lexsort((targets, sources))
    assert np.array_equal(keys, ((first + sources) << 32 | halves)[order])
    assert np.array_equal(sorted_weights, weights[order])
