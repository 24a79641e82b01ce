import networkx as nx
import pytest

import rwt
from rwt.analysis.nodes import graph_statistics


@pytest.mark.parametrize("seed", range(6))
def test_statistics_equal_those_of_networkx(seed):
    graph = nx.disjoint_union(
        nx.powerlaw_cluster_graph(80, 1 + seed, 0.5, seed), nx.gnm_random_graph(40, 25, seed)
    )
    assert graph_statistics(rwt.load_graph(graph)) == pytest.approx(
        {
            "nodes": 120,
            "edges": graph.number_of_edges(),
            "mean_degree": graph.number_of_edges() / 60,
            "max_degree": max(dict(graph.degree).values()),
            "triangles": sum(nx.triangles(graph).values()) // 3,
            "clustering": nx.average_clustering(graph),
            "transitivity": nx.transitivity(graph),
            "assortativity": nx.degree_assortativity_coefficient(graph),
            "components": nx.number_connected_components(graph),
            "largest_component": max(map(len, nx.connected_components(graph))),
        }
    )


@pytest.mark.parametrize("graph", [nx.empty_graph(0), nx.empty_graph(3), nx.cycle_graph(5)])
def test_an_undefined_statistic_is_zero(graph):
    found = graph_statistics(rwt.load_graph(graph))
    assert found["assortativity"] == found["transitivity"] == found["clustering"] == 0


def test_a_wheel_of_many_nodes_has_a_triangle_for_each_spoke():
    rim = range(1, 200_001)
    wheel = rwt.load_graph([(0, node) for node in rim] + [(n, n % len(rim) + 1) for n in rim])
    assert graph_statistics(wheel)["triangles"] == len(rim)
