"""The shapes of JSON, the corners of DOT, and the formats that are refused by name."""

import json
import os
import pickle
import sys

import networkx as nx
import numpy as np
import pytest

from rwt import InputError
from rwt.readers import load_graph, read_graph
from tests.readers.support import arrays, contents, expected, expected_of

# Each is the path 1-2-3, and the isolated node 4.
SAME = {
    "lists.json": '{"1": [2], "2": [3], "4": null}',
    "words.json": '{"data": ["edges"], "edges": ["graph"], "links": []}',
    "weighted.json": '{"a": [["b", 2]], "c": [["b", 0.5]], "b": [], "d": []}',
    "objects.json": '{"a": [{"to": "b", "cost": 1}], "b": [{"to": "c", "cost": 1}], "d": []}',
    "wrapped.json": '{"name": "x", "neighbours": {"a": {"b": 1}, "b": {"c": 1, "d": 0}, "d": {}}}',
    "records.json": '[{"id": 1, "friends": [2]}, {"id": 2, "friends": [3]}, {"id": 4}]',
    "records.jsonl": '{"node": 2, "age": 3, "neighbors": [1, 3]}\n{"node": 4, "neighbors": []}\n',
    "pairs.jsonl": "[2, [1, 3]]\n[4, []]\n",
    "keyed.jsonl": '{"b": ["a", "c"]}\n{"d": []}\n',
    "array.jsonl": '[{"u": 1, "v": 2}, {"u": 2, "v": 3}, {"u": 4, "v": 4}]',
    "index.json": '{"edge_index": [[0, 1], [1, 2]], "num_nodes": 4, "x": [[1], [1], [1], [1]]}',
    "named.json": '{"nodes": ["d", "c", "b", "a"],'
    ' "matrix": [[0,0,0,0], [0,0,1,0], [0,1,0,1], [0,0,1,0]]}',
    "texts.json": '[["0","2","0","0"], ["2","0","1","0"], ["0","1","0","0"], ["0","0","0","0"]]',
    "infinite.json": "[[0, 2, Infinity, 0], [2, 0, 1, 0], [Infinity, 1, 0, 0], [0, 0, 0, 0]]",
    "elements.json": '[{"data": {"id": 4}}, {"data": {"id": "e", "source": 1, "target": 2}},'
    ' {"data": {"source": 2, "target": 3}},'
    ' {"data": {"id": 1}}, {"data": {"id": 2}}, {"data": {"id": 3}}]',
    "one.jsonl": '{"nodes": [1, 2, 3, 4], "edges": [[1, 2], [2, 3]]}\n',
    "graphs.json": '{"graphs": [{"nodes": [1, 2, 3, 4], "edges": [[1, 2, 7], [2, 3, 7]]}]}',
    "chain.txt": "// a remark\nstrict Graph G\n{ 1 -- 2 -- 3; 4; 2 -- 1 }",
    "fan.dot": 'digraph { subgraph cluster { 2:out:n -> {"1" 3} } 4 [label=<<b>x</b>>] }',
    "quoted.gv": '/* graph { */ graph { "a " + "a" -- "b\\"" -- c; d [label="} graph {"] }',
    "like-gml.txt": "digraph G{\ngraph [rankdir=LR]; 1 -> 2 -> 3; 4 }",
    "percent.dot": 'graph { "%d"; "%b" -- "%a"; "%c" -- "%b" }',
    "ascii.mat": " 0 1 0 0\n 1 0 1 0\n 0 1 0 0\n 0 0 0 0\n",
    "unsigned.mtx": "%%MatrixMarket matrix coordinate unsigned-integer general\n"
    "4 4 3\n1 2 1\n3 2 1\n3 4 0\n",
}
NAMES = " ".join(f"n{number}" for number in range(5_000))
REFUSALS = {
    "settings.json": ('{"include": ["a", "b"], "exclude": ["c"]}', "no list named"),
    "people.jsonl": ('{"id": 1, "name": "a"}\n{"id": 2, "name": "b"}\n', "seem to be no edges"),
    "other.txt": ('<?xml version="1.0"?>\n<data a="1"/>', "line 2: it is XML, but 'data'"),
    "pages.jsonl": ('[{"u": 1, "v": 2}, {"u": 2, "v": 3}]\n' * 2, "lacks an endpoint"),
    "mixed.json": ('{"a": {"b": {"weight": 2}}, "b": {"c": 3}}', "is not a weight"),
    "long.json": ('{"a": [["b", 2, 3]], "b": []}', "more than an id and a weight"),
    "tree.json": ('{"name": "a", "children": [{"name": "b", "children": []}]}', "a tree"),
    "many.jsonl": ('{"edges": [[1, 2]]}\n{"edges": [[1, 3]]}\n', "several graphs"),
    "many.json": ('[{"edges": [[1, 2]]}, {"edges": [[1, 3]]}]', "several graphs"),
    "cut.jsonl": ('{"u": 1, "v": 2}\n{"u": 1, "v": 3}\n{"u": 1, "v\n', "line 3: it is cut short"),
    "comma.json": ('{"links": [\n[1, 2],\n]}', "line 3: .*isn't standard JSON"),
    "grammar.dot": ("graph {\na -- b\nb -> c }", "line 3: .*DOT near '->'"),
    "deep.dot": ("graph " + "{" * 20_000 + "a -- b" + "}" * 20_000, "DOT"),
    "open.dot": ("graph { a /* -- b }", "DOT"),
    "two.dot": ("graph { a -- b }\n// next\ndigraph x { c -> d }", "several graphs"),
    "numbers.dot": ("graph {\n10.0.0.1 -- 10.0.0.2 }", "line 2: .*'10.0.'.*in quotes"),
    "groups.dot": (f"graph {{ {{{NAMES}}} -- {{{NAMES}}} }}", "over 1,000,000 edges"),
    "lists.dot": ("graph { " + " -- ".join([NAMES.replace(" ", ",")] * 2) + " }", "1,000,000"),
    "again.dot": (
        f"graph {{ subgraph s {{{NAMES}}} " + "a -- subgraph s {} " * 999 + "}",
        "over 1,000,000 edges",
    ),
    "cut.nt": ("<urn:a> <urn:p> <urn:b> .\n<urn:a> <urn:p>\n", "line [23]: .*N-Triples"),
}
NOT_READ = {
    "a pickle": pickle.dumps(nx.path_graph(3)),
    "in HDF5": b"\x89HDF\r\n\x1a\n\0",
    "in ORC": b"ORC\n\x0b\0",
    "in Turtle": "# remark\n@prefix a: <urn:a> .\na:b a:c a:d .\n",
    "in TNTP": "<NUMBER OF ZONES> 5\n~ init term ;\n1 2 ;\n",
    "in TGF": "1 ann\n2 bo\n#\n1 2\n",
    "in LGL": "# ann\nbo 1.5\n# bo\ncy 2\n",
    "in Network Workbench's NWB": '*Nodes 2\nid*int label*string\n1 "a"\n',
    "in the t/v/e format": "t # 0\nv 0 1\nv 1 1\ne 0 1 0\n",
    "in digraph6": "&DI?AO?\n",
    "in TinkerPop's GraphSON": '{"id": 1, "label": "p", "outE": {"k": []}}\n',
    "in Octave's text format": "# Created by Octave 9\n# name: A\n1 2 1\n",
    "a Mermaid diagram": "graph TD\nA --> B\n",
    "a Python dictionary": "{0: [1, 2], 1: [0]}",
    "an array as NumPy prints it": "[[0 1]\n [1 0]]",
}


@pytest.mark.parametrize("name", SAME)
def test_each_shape_is_read(name, write):
    graph, reading = read_graph(write(SAME[name], name))
    assert arrays(graph) == expected([(1, 2), (2, 3)], [4])
    assert len(reading.notes) == (name in ("objects.json", "graphs.json"))  # unused numbers


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_file_is_refused_with_the_cause_and_nothing_is_printed(name, write, capfd):
    text, cause = REFUSALS[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load_graph(write(text, name))
    assert load_graph(write("graph { a -- b }")).n_edges == 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("what", NOT_READ)
def test_another_format_is_refused_by_name_with_a_way_out(what, write):
    with pytest.raises(InputError, match=f"it is {what}.*doesn't read as a graph; \\w"):
        load_graph(write(NOT_READ[what]))


def test_dot_is_decoded_once_whatever_its_charset(write):
    graph = load_graph(write('graph { charset="latin1"; "é" -- charset }'))
    assert graph.ids.tolist() == ["charset", "é"]


def test_true_marks_a_neighbour_and_is_no_weight(write):
    graph = load_graph(write('{"a": {"b": true, "c": false}, "b": {"c": true}}'))
    assert (graph.n_edges, graph.weights) == (2, None)


def test_attributes_after_a_multigraphs_key_are_read(write):
    rows = [[1, 2, 0, {"weight": 2}], [2, 3, 0, {"weight": 3}], [4, 5, 0, {"weight": 3}]]
    assert read_graph(write(json.dumps(rows)))[1].weight_range == (2, 3)


def test_a_graph6_file_that_begins_like_json_is_read(write):
    for seed in range(99):
        graph = nx.gnp_random_graph(28, 0.5, seed=seed)
        path = write(nx.to_graph6_bytes(graph, header=False), "graph.g6")
        assert arrays(load_graph(path)) == expected_of(graph)


def test_json_may_hold_pythons_nan_and_names_that_look_like_json(write):
    pairs = [(f'}},{{{k}"],[', f"NaN {k + 1}") for k in range(40)]
    links = [{"source": a, "more": [{}, {}, float("nan")], "target": b} for a, b in pairs]
    assert contents(load_graph(write(json.dumps({"links": links})))) == contents(load_graph(pairs))


GRAPHML = '<graphml><graph><edge source="a" target="b"/>{}</graph></graphml>'
# Each has one edge of its own, or else is refused. `@` stands for the other file.
NAMES_A_FILE = {
    "entity.graphml": ('<!DOCTYPE g [<!ENTITY e SYSTEM "@">]>' + GRAPHML.format("&e;"), "entities"),
    "parameter.graphml": (
        '<!DOCTYPE g [<!ENTITY % e SYSTEM "@"> %e;]>' + GRAPHML.format(""),
        "entities",
    ),
    "defined-there.graphml": ('<!DOCTYPE g SYSTEM "@">' + GRAPHML.format("&e;"), "entities"),
    "dtd.graphml": ('<!DOCTYPE g SYSTEM "@">' + GRAPHML.format(""), None),
    "include.graphml": (GRAPHML.format('<xi:include href="@"/>'), "includes another file"),
    "locator.graphml": (GRAPHML.format('<locator xlink:href="@"/>'), "includes another file"),
    "pictures.dot": ('#include "@"\ngraph { a [image="@", shapefile="@"]; a -- b }', None),
    "reference.json": ('{"nodes": [], "links": [[1, 2]], "more": {"$ref": "@"}}', None),
    "context.json": ('{"\\u0040context": "file://@", "links": [[1, 2]]}', None),
    "imports.nt": ("<urn:a> <http://www.w3.org/2002/07/owl#imports> <file://@> .\n", None),
}


@pytest.mark.timeout(20)
@pytest.mark.parametrize("name", NAMES_A_FILE)
def test_a_file_that_another_names_is_never_opened(name, write, tmp_path):
    os.mkfifo(other := tmp_path / "other")  # whoever opens it waits for good
    text, cause = NAMES_A_FILE[name]
    path = write(text.replace("@", str(other)), name)
    if cause:
        with pytest.raises(InputError, match=cause):
            load_graph(path)
    else:
        assert load_graph(path).n_edges == 1


@pytest.mark.parametrize(("save", "name"), [(np.save, "graph.npy"), (np.savez, "graph.npz")])
def test_a_pickle_in_a_numpy_file_is_not_run(save, name, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    save(tmp_path / name, np.array([MakesAFolder()]))
    with pytest.raises(InputError, match="Object arrays"):
        load_graph(tmp_path / name)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("module", "package", "text"),
    [("dot", "pygraphviz", "graph { a }"), ("rdf", "pyoxigraph", "<urn:a> <urn:p> <urn:b> .\n")],
)
def test_without_the_extra_the_message_gives_the_command(module, package, text, write, monkeypatch):
    monkeypatch.delitem(sys.modules, f"rwt.readers.formats.{module}", raising=False)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=f'extra `formats`.*run `pip install "{package}'):
        load_graph(write(text))


def test_the_ends_of_pairs_in_json_are_never_their_weights(write):
    with pytest.raises(InputError, match="no weights"):
        load_graph(write("[[1, 2], [2, 3], [3, 4]]", "pairs.json"), weights=True)


def test_names_between_no_break_spaces_are_not_taken_for_one(tmp_path):
    path = tmp_path / "friends.adjlist"
    path.write_text("ann\u00a0bob\u00a0cy\nbob\u00a0cy\n", encoding="utf-8")
    with pytest.raises(InputError, match="unusual space"):
        load_graph(path)
