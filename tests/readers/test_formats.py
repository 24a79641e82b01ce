"""The corners of each format that its usual writers don't reach."""

import pytest

from rwt import InputError
from rwt.readers import load_graph, read_graph
from tests.readers.support import arrays, expected

BANNER = "%%MatrixMarket matrix coordinate real general\n"
# Each is the path 1-2-3, and the isolated node 4.
SAME = {
    "zeros.mtx": BANNER + "4 4 4\n1 2 -1e-400\n3 2 2\n4 1 0\n4 3 -0.0e+12 ",
    "one-percent.txt": "%MatrixMarket matrix coordinate pattern symmetric\n4 4 2\n2 1\n3 2\n",
    "no-banner.mtx": "4 2\n2 1\n3 2\n",
    "complex.mtx": BANNER.replace("real", "complex") + "4 4 3\n1 2 0 1\n2 3 1 0\n3 4 0 0\n",
    "floats.mtx": BANNER + "4 4 2\n1.0e+00 02 1\n2 3 1\n",
    "commas.mtx": BANNER + "4 4 2\n1 2.0 3\n2 3 0,5\n",
    "skew.mtx": "%%MatrixMarket matrix array real skew-symmetric\n4 4\n1\n0\n0\n1\n0\n0\n",
    "weights.graph": "4 2 011 2\n5 5 2 9\n5 5 1 9 3 9\n% remark\n5 5 2 9\n5 5\n",
    "trimmed.graph": "4 2\n2\n1 3\n2",
    "padded.graph": "4 2\n2\n1 3\n2\n\n\n\n",
    "colouring.txt": "c x\nc\np edge 4 2\nn 1 5\ne 1 2\nc y\ne 2 3\n",
    "pace.gr": "p tw 4 2\n1 2\n2 3\n",
    "lists.txt": '*Network x\n*Vertices 4\n1 "a b"\n2 "a b"\n*Arcslist\n1 2\n'
    '*EDGES :2 "r"\n2 3 1 c Red\n',
    "matrix.net": "*vertices 4\n*matrix\n0 1 0 0\n0 0 2 0 0 0 0 0\n0 0 0 0\n",
    "project.paj": "*Network n\n*Vertices 4\n*Edges\n1 2\n2 3\n"
    "*Partition p\n*Vertices 4\n1\n1\n2\n2\n",
    "nested.txt": 'Creator "x"\ngraph [ # remark\n node [ id 1 label "a [b]"'
    ' source "s" g [ id 9 ] ]'
    " node [ id 2 ] node [ id 3 ] node [ id 4 ]"
    " edge [ source 1 target 2 ] edge [target 2 source 3]]",
    "groups.xml": '<graphml><graph><node id="4"><graph><node id="1"/></graph></node><node id="2">'
    '<data><node id="x"/></data></node><node id="3"/><edge source="1" target="2"/>'
    '<edge source="2" target="3"/></graph></graphml>',
    "d3.json": '{"nodes": [{"name": "w"}, {"name": "w"}, {"name": "y"}, {"name": "z"}],'
    ' "links": [{"source": 0, "target": 1}, {"source": 1, "target": 2, "value": NaN}]}',
    "by-name.json": '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "d"}],'
    ' "edges": [{"from": "a", "to": "b"}, {"from": {"name": "b"}, "to": "c"}]}',
    "stamped.txt": "#make.py\n# GMT Fri\n# \n1 2\n2 3\n3\n4\n",
    "matrix.adj": "0 1 0 0\n1 0 1 0\n0 1 0 0\n0 0 0 0\n",
    "colons.adjlist": "1: 2\n2: 1 3\n4:\n",
    "commas.adjlist": "a a,b b,\nb b,c c\nd d,,\n",
    "spaces.sif": "a pp b\nb pd c a\nd\n",
    "tabs.sif": "a a\tbinds to\tb\nb\tbinds to\tc\nd d\n",
    "bare.csv": "0,1,0,0\n1,0,1,0\n0,1,0,0\n0,0,0,0\n",
    "columns.csv": "id1,id2,id3,id4\n0,1,0,0\n0,0,1,0\n0,0,0,0\n0,0,0,0\n",
    "numbered.csv": "0,1,2,3\n0,1,0,0\n0,0,1,0\n0,0,0,0\n0,0,0,0\n",
    "rows.csv": "a,0,1,0,0\nb,0,0,1,0\nc,0,0,0,0\nd,0,0,0,0\n",
    "shuffled.csv": "Title\n;d;c;b;a\na;;;0,5;\nb;NA;2;;\nc;;;;\nd;;;;\n",
    "corner.csv": "node,1,2,3,4\n1,0,5,0,0\n2,5,0,7,0\n3,0,7,0,0\n4,0,0,0,0\n",
    "from-r.txt": '"X1" "X2" "X3" "X4"\n"1" 0 1 0 0\n"2" 0 0 1 0\n"3" 0 0 0 0\n"4" 0 0 0 0\n',
    "truth.csv": ",a,b,c,d,\na,False,True,,,\nb,,,True,,\nc,,,,,\nd,,,,,\n",
}
REFUSALS = {
    "short.mtx": (BANNER + "3 3 2\n1 2 1\n", "declares 2 entries but has 1"),
    "beyond.mtx": (
        BANNER + "3 3 2\n1 2 1\n1 4 1\n",
        "line 4: '4' is not a node number from 1 to 3",
    ),
    "valueless.mtx": (BANNER + "3 3 1\n1 2\n", "line 3: .* too few fields"),
    "half.mtx": ("%%MatrixMarket matrix array real symmetric\n3 3\n1\n2\n", "declares 6 entries"),
    "oblong.mtx": (BANNER + "2 3 1\n1 3 1\n", "--format bipartite"),
    "huge.mtx": (BANNER + "9999999999 9999999999 0\n", "the limit is"),
    "many.mtx": (BANNER + f"3 3 {10**15}\n", "memory"),
    "huge.net": ("*Vertices 99999999999\n", "the limit is"),
    "huge.s6": (":~~~~~~~~\n", "the limit is"),
    "edges.graph": ("1 2\n2 3\n3 1\n", "--format edges"),
    "short.col": ("p edge 4 3\ne 1 2\n", "declares 3 edges but has 1"),
    "two.net": ("*Vertices 2\n*Edges\n1 2\n*Vertices 2\n", "line 4: a second network"),
    "zero.net": ("% c\n*Vertices 2\n*Edges\n1 2\n0 1\n", "line 5: '0' is not a node number"),
    "short.net": ('*Vertices 3\n1 "a"\n', "ends after 1 of its 3"),
    "lacking.gml": ("graph [\nedge [ source 1 ]\n]", "line 2: an edge of '1' lacks an endpoint"),
    "deep.gml": ("graph [" + "a [" * 9999, "nest"),
    "deep.graphml": ("<graphml>" + "<a>" * 9999 + "</a>" * 9999 + "</graphml>", "nest"),
    "deep.json": ("[" * 99999, "nests too deep"),
    "entity.graphml": ('<!DOCTYPE g [<!ENTITY a "aa">]><graphml>&a;</graphml>', "entities"),
    "hyper.graphml": ("<graphml><graph><hyperedge/></graph></graphml>", "hyperedges"),
    "two.graphml": ("<graphml><graph/><graph/></graphml>", "a second graph"),
    "other.xml": ("<svg/>", "neither GraphML nor GEXF"),
    "lacking.json": ('{"links": [{"source": 1, "target": 2}, {"source": 1}]}', "edge of '1' lacks"),
    "other.json": ('{"a": 1}', "no list named"),
    "lacking.sif": ("a pp b\nb pp\n", "line 2: .* no second node"),
    "multiline.adjlist": ("0 2\n1 {}\n", "declares 2 neighbours but has 1"),
    "edges.adjlist": ("0 1 {}\n", "is not a node"),
    "oblong.csv": (",x,y,b\na,1,0,1\nb,0,1,1\n", "different names"),
    "cut.csv": ("0,1,0,0,1\n1,0,1,0,0\n0,1,0,0,0\n", "3 by 5"),
    "short.g6": ("D?\n", "too short"),
    "many.g6": ("Bw\nBg\n", "`rwt index`"),
}


@pytest.mark.parametrize("name", SAME)
def test_each_dialect_of_a_format_is_read(name, write):
    graph, reading = read_graph(write(SAME[name], name))
    assert arrays(graph) == expected([(1, 2), (2, 3)], [4])
    assert all("fills one triangle" in note for note in reading.notes)


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_file_is_refused_with_the_cause(name, write):
    text, cause = REFUSALS[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load_graph(write(text, name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("oblong.mtx", BANNER + "2 3 3\n1 1 1\n1 3 1\n2 3 1\n"),
        ("oblong.csv", ",x,y,z\na,1,0,1\nb,0,0,1\n"),
        ("two-mode.net", "*Vertices 5 2\n*Matrix\n1 0 1\n0 0 1\n"),
    ],
)
def test_rows_and_columns_can_be_two_sets_of_nodes(name, text, write):
    graph = load_graph(write(text, name), format="bipartite")
    assert arrays(graph) == expected([(0, 2), (0, 4), (1, 4)], [3])


def test_a_matrix_with_other_rows_than_columns_is_matched_by_name_on_request(write):
    graph = load_graph(write(",b,c,d\na,1,0,0\nb,0,1,0\n"), format="matrix")
    assert arrays(graph) == expected([(1, 2), (2, 3)], [4])


def test_a_matrix_declares_direction_symmetric_or_not(write):
    assert read_graph(write(SAME["bare.csv"]))[1].directed
    assert read_graph(write("0,1,0\n0,0,1\n1,0,0\n"))[1].directed


def test_an_edge_to_an_undeclared_node_is_kept_with_a_note(write):
    text = '<gexf><graph><nodes><node id="a"/></nodes><edges><edge source="a" target="b"/></edges>'
    graph, reading = read_graph(write(text + "</graph></gexf>"))
    assert graph.n_edges == 1
    assert "'b'" in reading.notes[0]


def test_an_edge_list_under_pajeks_suffix_is_an_edge_list(write):
    assert read_graph(write("1 2\n2 3\n", "graph.net"))[1].format == "edges"
