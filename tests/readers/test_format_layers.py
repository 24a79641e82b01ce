"""Weights, direction, labels and ids through every format that can carry them."""

import json
import random

import igraph
import networkx as nx
import pytest
import scipy.io

from rwt import InputError
from rwt.readers import load_graph, read_graph
from tests.readers.support import contents
from tests.readers.writers import as_json, hdf5_mat, sparse, table


def layered_graph(seed, directed, first=None):
    """Its nodes are names, or count from `first`. Its arcs lie in both triangles of a matrix."""
    rng = random.Random(seed)
    graph = nx.gnm_random_graph(14, 40, seed=seed, directed=directed)
    graph.add_edges_from((node, node + 1) for node in range(13))
    for *_, about in graph.edges(data=True):
        about["weight"] = rng.choice(
            [rng.randint(1, 9), rng.randint(-99, 99) / 8 + 1 / 16, 2.0**-9]
        )
    for _, about in graph.nodes(data=True):
        about["kind"] = rng.choice(["red", "green", "light blue"])
    return nx.relabel_nodes(graph, lambda k: f"n{k}" if first is None else k + first)


def by_igraph(write):
    def writer(graph, path):
        copy = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
        copy.vs["id" if write == "write_pajek" else "label"] = copy.vs["name"]
        getattr(copy, write)(str(path))

    return writer


def dimacs(graph, path):
    letter = "a" if graph.is_directed() else "e"
    rows = [f"n {node} {kind[0]}" for node, kind in graph.nodes("kind")]
    rows += [f"{letter} {a} {b} {weight}" for a, b, weight in graph.edges(data="weight")]
    path.write_text(f"p sp {len(graph)} {len(graph.edges)}\n" + "\n".join(rows))


def metis(graph, path):
    rows = [" ".join(f"{b} {graph[a][b]['weight']}" for b in graph[a]) for a in graph]
    path.write_text(f"{len(graph)} {len(graph.edges)} 1\n" + "\n".join(rows))


def pajek_matrix(graph, path):
    rows = [" ".join(map(str, row)) for row in sparse(graph).toarray()]
    path.write_text(f"*Vertices {len(graph)}\n*Matrix\n" + "\n".join(rows))


def cytoscape(graph, path):
    path.write_text(json.dumps(nx.cytoscape_data(graph), indent=1))


# The writer, the first id if the nodes are numbered, and whether it declares direction and labels.
CARRIERS = {
    "networkx.graphml": (nx.write_graphml, None, True, True),
    "networkx.gexf": (nx.write_gexf, None, True, True),
    "networkx.gml": (nx.write_gml, None, True, True),
    "networkx.net": (nx.write_pajek, None, True, True),
    "igraph.gml": (by_igraph("write_gml"), None, True, True),
    "igraph.net": (by_igraph("write_pajek"), None, True, False),
    "graphviz.dot": (nx.nx_agraph.write_dot, None, True, True),
    "node-link.json": (as_json(nx.node_link_data), None, True, True),
    "adjacency.json": (as_json(nx.adjacency_data), None, True, True),
    "cytoscape.cyjs": (cytoscape, None, True, True),
    "multiline.adjlist": (nx.write_multiline_adjlist, None, False, False),
    "dicts.json": (as_json(nx.to_dict_of_dicts), None, False, False),
    "rows.json": (as_json(lambda g: list(g.edges(data=True))), None, False, False),
    "lines.jsonl": (
        lambda g, p: table(g).to_json(p, orient="records", lines=True),
        7,
        False,
        False,
    ),
    "sheet.xlsx": (lambda g, path: table(g).to_excel(path, index=False), None, False, False),
    "coordinate.mtx": (lambda g, path: scipy.io.mmwrite(path, sparse(g)), 1, True, False),
    "array.mtx": (lambda g, path: scipy.io.mmwrite(path, sparse(g).toarray()), 1, True, False),
    "sparse.mat": (lambda g, path: scipy.io.savemat(path, {"A": sparse(g)}), 1, True, False),
    "hdf5.mat": (lambda g, path: hdf5_mat(path, A=sparse(g).toarray()), 1, True, False),
    "matrix.net": (pajek_matrix, 1, True, False),
    "paths.gr": (dimacs, 1, True, False),
    "plain.graph": (metis, 1, True, False),
}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", CARRIERS)
def test_a_format_gives_the_layers_and_ids_that_were_written(
    name, directed, tmp_path, small_blocks
):
    write, first, declares_direction, has_labels = CARRIERS[name]
    options = {"labels": "kind"} if has_labels else {}
    for seed in range(3):
        graph, path = layered_graph(seed, directed, first), tmp_path / name
        write(graph, path)
        asked = {"directed": True} if directed and not declares_direction else {}
        loaded, reading = read_graph(path, **options, **asked)
        # A matrix declares arcs, unless its format has a word for symmetry.
        arcs = graph.to_directed() if name.endswith((".mat", "matrix.net")) else graph
        assert contents(loaded) == contents(load_graph(arcs, **options))
        assert reading.notes == ()
        plain, reading = read_graph(path, weights=False, directed=False)
        assert contents(plain) == contents(load_graph(graph, weights=False, directed=False))
        assert reading.weights_ignored


EDGE = '<edge source="{}" target="{}"{}>{}</edge>'
GRAPHML = """<graphml><key id="w" for="edge" attr.name="Weight"><default>5</default></key>
<key id="k" for="all" attr.name="kind"><default>x</default></key><graph edgedefault="{}">
<node id="a"><data key="k"><![CDATA[<y>]]></data></node><node id="b"/><node id="&#99;"/>
{}</graph></graphml>"""
# Each has the arc a -> b of weight 2, and the edge b - c.
MIXED = {
    "default.graphml": GRAPHML.format(
        "directed",
        EDGE.format("a", "b", "", '<data key="w"> 2 </data>')
        + EDGE.format("c", "b", ' directed="false"', ""),
    ),
    "exception.graphml": GRAPHML.format(
        "undirected",
        EDGE.format("a", "b", " directed='true'", '<data key="w">2<!-- two --></data>')
        + EDGE.format("c", "b", "", '<data key="k">7</data>'),
    ),
    "mutual.gexf": '<gexf><graph defaultedgetype="directed"><attributes class="edge">'
    '<attribute id="0" title="weight"/></attributes><nodes><node id="a"><attvalues>'
    '<attvalue for="0" value="no weight"/></attvalues></node><node id="b"/><node id="c"/></nodes>'
    + EDGE.format(
        "a",
        "b",
        ' weight="9"',
        "<attvalues>" + '<attvalue for="0" value="1"/>' * 2 + "</attvalues>",
    )
    + EDGE.format("c", "b", ' type="mutual" weight="5"', "")
    + "</graph></gexf>",
    "gephi.gml": 'graph [ node [ id 3 label "a" ] node [ id 1 label "b" ] node [ id 2 label "c" ]'
    " edge [ source 3 target 1 value 2 directed 1 ] edge [ source 2 target 1 value 5 ] ]",
    "both.net": '*Vertices 3\n1 "b"\n2 "a"\n3 "c"\n*Arcs\n2 1 2 c Red\n*Edges\n3 1 5\n',
    "arrows.dot": "digraph { edge [weight=5]; c -> b [dir=none]; b -> a [dir=back, weight=2] }",
    "graph-format.json": '{"graph": {"directed": true, "nodes": {"a": {}, "b": {}, "c": {}},'
    ' "edges": [{"source": "a", "target": "b", "metadata": {"weight": 2}},'
    ' {"source": "c", "target": "b", "directed": false, "metadata": {"weight": "5"}}]}}',
}


@pytest.mark.parametrize("name", MIXED)
def test_an_undirected_edge_among_arcs_leads_both_ways(name, write):
    path = write(MIXED[name], name)
    assert contents(load_graph(path)) == {
        "weights": {("a", "b"): 2, ("b", "c"): 5},
        "arcs": {("a", "b"), ("b", "c"), ("c", "b")},
    }
    assert contents(load_graph(path, directed=False))["weights"] == {("a", "b"): 2, ("b", "c"): 5}


@pytest.mark.parametrize(
    ("name", "text", "labels", "wanted"),
    [
        ("default.graphml", MIXED["default.graphml"], "kind", ["<y>", "x", "x"]),
        (
            "project.paj",
            "*Vertices 3\n*Edges\n1 2\n*Partition p\n*Vertices 3\n4\n4\n6\n",
            True,
            "446",
        ),
        ("colours.col", "p edge 3 1\nn 3 7\nn 1 7\ne 1 2\n", True, ["7", "", "7"]),
        ("sizes.graph", "3 1 10\n4 2\n5 1\n4\n", True, "454"),
        (
            "labels.dot",
            'graph { a; node [label="x"]; b -- c; c [label="\\N"] }',
            True,
            ["", "x", "c"],
        ),
    ],
)
def test_labels_come_from_defaults_and_from_a_formats_own_field(name, text, labels, wanted, write):
    found = contents(load_graph(write(text, name), labels=labels))["labels"]
    assert list(found.values()) == list(wanted)


BAD_WEIGHTS = {
    "bad.graphml": GRAPHML.format(
        "undirected", EDGE.format("a", "b", "", '<data key="w">heavy</data>')
    ),
    "bad.gexf": "<gexf>\n<graph>\n<edges>\n"
    '<edge source="a" target="b" weight="heavy"/></edges></graph></gexf>',
    "bad.gml": 'graph [\nedge [ source 1 target 2 ]\n\nedge [ source 1 target 3 weight "heavy" ] ]',
    "bad.net": "*Vertices 3\n*Edges\n1 2 1\n2 3 heavy\n",
    "bad.gr": "p sp 3 2\nc\na 1 2 1\na 2 3 heavy\n",
    "bad.graph": "3 1 1\n\n3 1\n2 heavy\n",
    "bad.dot": "graph {\na -- b [weight=2]\n\nb -- c [weight=heavy] }",
    "bad.json": '{"links": [\n{"source": 1, "target": 2},\n\n'
    '{"source": 2, "target": 3, "weight": "heavy"}]}',
    "bad.jsonl": '{"u": 1, "v": 2, "weight": 1}\n\n{"u": 1, "v": 3}\n'
    '{"u": 2, "v": 3, "weight": "heavy"}',
}


@pytest.mark.parametrize("name", BAD_WEIGHTS)
def test_a_value_that_is_no_weight_is_refused_with_its_place(name, write):
    path = write(BAD_WEIGHTS[name], name)
    # The parsers of DOT and JSON keep no lines.
    place = ": 'heavy', of edge 1 .*" if name in ("bad.dot", "bad.json") else ", line 4: 'heavy'"
    with pytest.raises(InputError, match=f"{name}{place} is not a weight.*--no-weights"):
        load_graph(path)
    assert load_graph(path, weights=False).n_edges


@pytest.mark.parametrize(
    "write",
    [
        nx.write_graphml,
        nx.write_gexf,
        nx.write_gml,
        nx.nx_agraph.write_dot,
        as_json(nx.node_link_data),
    ],
)
def test_another_attribute_is_named_and_read_on_request(write, tmp_path):
    graph, path = nx.Graph([("a", "b", {"score": 2}), ("b", "c", {"score": 3})]), tmp_path / "g"
    write(graph, path)
    reading = read_graph(path)[1]
    assert (reading.weights, reading.possible_weights) == (None, ("score",))
    assert not read_graph(path, weights=False)[1].weights_ignored
    assert read_graph(path, weights="score")[1].weight_range == (2, 3)
    with pytest.raises(InputError, match=r"--weights names 'cost'.*'score'"):
        load_graph(path, weights="cost")


def test_unused_numbers_are_named_beside_a_weight_that_no_edge_has(write):
    edge = EDGE.format("a", "b", "", '<data key="k">7</data><data key="w">NaN</data>')
    text = GRAPHML.format("undirected", edge).replace("<default>5</default>", "")
    assert read_graph(write(text))[1].possible_weights == ("kind",)


def test_a_weight_that_only_late_edges_have_is_found(write):
    rows = [{"source": k, "target": k + 1} for k in range(20_000)]
    rows[-1]["weight"] = 4
    assert read_graph(write(json.dumps({"links": rows})))[1].weight_range == (1, 4)


def test_triples_are_arcs(write):
    text = '<urn:a> <urn:p> <urn:b> .\n_:x <urn:p> "b"@en <urn:graph> . # remark\n'
    assert contents(load_graph(write(text)))["arcs"] == {("urn:a", "urn:b"), ("_:x", '"b"@en')}
