"""GraphML, GEXF and GML: attributes that look like structure, names, encodings and damage."""

import io

import igraph
import networkx as nx
import pytest

from rwt import InputError
from rwt.readers import load_graph, read_graph, read_stream
from rwt.readers.formats import records
from tests.readers.support import contents


@pytest.mark.parametrize("write", [nx.write_gml, nx.write_graphml, nx.write_gexf])
def test_attributes_never_overwrite_the_structure(write, tmp_path):
    graph = nx.path_graph("abcd")
    nx.set_node_attributes(graph, 7, "ID")
    for name in ("Source", "Target", "Directed"):
        nx.set_edge_attributes(graph, "x", name)
    write(graph, tmp_path / "graph")
    assert contents(load_graph(tmp_path / "graph")) == contents(load_graph(graph))


def test_gml_may_have_all_its_keys_in_capitals_and_quotes_in_its_strings(write):
    text = """GRAPH [ NODE [ ID 1 LABEL "a \\"b\\" &amp; c" ] NODE [ ID 2 LABEL "C:\\"
    ] EDGE [ SOURCE 1 TARGET 2 ] ]"""
    graph = load_graph(write(text, "graph.gml"))
    assert (graph.ids.tolist(), graph.n_edges) == (["C:\\", 'a \\"b\\" & c'], 1)


def test_igraphs_graphml_goes_by_its_names_in_any_order(tmp_path):
    pairs = [("a", "b"), ("b", "c"), ("c", "d")]
    for order in pairs, pairs[::-1]:
        igraph.Graph.TupleList(order).write_graphml(str(tmp_path / "graph.graphml"))
        assert contents(load_graph(tmp_path / "graph.graphml")) == contents(load_graph(pairs))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("ISO-8859-2", ["Gdańsk", "Łódź"]),
        ("Shift_JIS", ["大阪", "東京"]),
        ("KOI8-R", ["Омск", "Уфа"]),
    ],
)
def test_xml_is_read_in_the_encoding_that_it_declares(encoding, names, tmp_path):
    nx.write_graphml(nx.path_graph(names), tmp_path / "graph.xml", encoding=encoding)
    assert load_graph(tmp_path / "graph.xml").ids.tolist() == names


def test_an_unknown_encoding_is_named(write):
    with pytest.raises(InputError, match="'rot13'"):
        load_graph(write('<?xml version="1.0" encoding="rot13"?><graphml/>'))


def test_xgmml_is_not_taken_for_graphml(write):
    text = '<?xml version="1.0"?><graph directed="1"><edge source="1" target="2"/></graph>'
    with pytest.raises(InputError, match="neither GraphML nor GEXF"):
        load_graph(write(text, "network.xgmml"))


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf])
def test_batches_change_nothing_though_only_a_late_edge_has_a_weight(write, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "BATCH_EDGES", 3)
    graph = nx.path_graph(12, nx.DiGraph)
    graph.edges[7, 8]["weight"] = 4
    write(graph, tmp_path / "graph")
    loaded, reading = read_graph(tmp_path / "graph")
    assert contents(loaded) == contents(load_graph(graph))
    assert len(reading.notes) == (write is nx.write_graphml)  # in GEXF the default is 1


@pytest.mark.parametrize("lines", [nx.generate_graphml, nx.generate_gexf])
def test_a_mark_lost_or_added_or_a_cut_anywhere_never_loses_an_edge_in_silence(lines):
    text = "\n".join(lines(nx.path_graph(4))).encode()
    for at in range(len(text)):
        with pytest.raises(InputError):
            read_stream(io.BytesIO(text[:at]), "graph.xml")
        copies = [text[:at] + bytes([mark]) + text[at:] for mark in b'<"']
        copies += [text[:at] + text[at + 1 :]] * (text[at] in b'>/="')
        for copy in copies:
            try:
                graph = read_stream(io.BytesIO(copy), "graph.xml")
            except InputError:
                continue
            assert graph.n_edges == 3
