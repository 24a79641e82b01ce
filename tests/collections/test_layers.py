"""A query meets a collection on its layers, and stored layers can be turned off."""

import logging

import networkx as nx
import numpy as np
import pytest

import rwt
from benchmarks import models
from tests.walk.support import layered


def ring(atoms):
    graph = nx.cycle_graph(12)
    nx.set_node_attributes(graph, {node: atoms[node % 2] for node in graph}, "atom")
    return graph


def write_payments(path, amount, header="from,to,amount"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(header + "".join(f"\n{n},{(n + 1) % 20},{amount(n)}" for n in range(20)))
    return path


def test_a_query_gets_the_labels_that_the_collection_was_built_with(tmp_path):
    rwt.Collection.build({"CN": ring("CN"), "OS": ring("OS")}, tmp_path / "a.rwtc", labels="atom")
    library = rwt.Collection.load(tmp_path / "a.rwtc")
    for query in (ring("OS"), rwt.load_graph(ring("OS"), labels="atom")):
        assert [(m.name, m.similar) for m in library.search(query)] == [("OS", True), ("CN", False)]
    assert library.search(ring("OS"), labels=False)[0].left_out == ["labels"]


def test_a_file_from_another_folder_gets_the_weights_and_direction(tmp_path, caplog):
    write_payments(tmp_path / "held" / "even.csv", lambda n: 10 + n % 2)
    write_payments(tmp_path / "held" / "uneven.csv", lambda n: 3**n)
    library = rwt.Collection.build(tmp_path / "held", weights="amount", directed=True)
    query = write_payments(tmp_path / "new" / "query.csv", lambda n: 2 * 3**n)
    for options in ({}, {"delimiter": ","}):
        best, other = library.search(query, **options)
        assert (best.name, best.left_out, other.similar) == ("uneven.csv", [], False)

    bare = write_payments(tmp_path / "new" / "bare.csv", str, "from,to,day")
    with caplog.at_level(logging.WARNING):
        assert library.search(bare)[0].left_out == ["weights"]
    assert "weights are left out" in caplog.text
    with pytest.raises(rwt.InputError, match="amount"):
        library.search(bare, weights="amount")


def test_a_query_that_can_be_read_only_once_is_never_searched_by_what_is_left_of_it():
    library = rwt.Collection.build({"a": [(0, 1, 5), (1, 2, 1)]}, weights=2)
    found = library.neighbours(queries={"once": iter([(0, 1), (1, 2)]), "list": [(0, 1), (1, 2)]})
    assert (found.queries, list(found.failed)) == (["list"], ["once"])


@pytest.mark.parametrize("option", ["weights", "directed", "labels"])
def test_a_layer_is_turned_off_in_a_signature_as_in_its_graph(option):
    graphs = [layered(models.uniform(200, 4, seed), seed) for seed in range(2)]
    stored, off = list(map(rwt.signature, graphs)), {option: False}
    assert rwt.compare(*stored, **off) == rwt.compare(*graphs, **off) != rwt.compare(*graphs)
    matrices = (rwt.Collection.build(each, **off).matrix() for each in (stored, graphs))
    assert np.array_equal(*matrices)
