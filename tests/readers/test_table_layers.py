"""Weights, direction and ids of edge tables, and a layout that is sent elsewhere."""

import io

import msgspec
import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rwt import InputError
from rwt.options import ReadOptions
from rwt.readers import load_graph, read_graph
from rwt.readers.building.graphs import build_graph
from rwt.readers.formats.table import layout_of, stretches
from rwt.readers.opening import opened
from rwt.readers.tables.gathering import gather
from rwt.readers.tables.layout import Layout
from tests.readers.support import contents

ROWS = [("ann", "bo", 0.5), ("bo", "cy", 1234.0), ("bo", "di", -2.0)]


def truth(rows=ROWS, kind=nx.Graph):
    return contents(load_graph(kind([(a, b, {"weight": w}) for a, b, w in rows])))


WEIGHTED = {
    "any case": "WEIGHT,from,to\n0.5,ann,bo\n1234,bo,cy\n-2,bo,di\n",
    "decimal commas": "source;target;Weight\nann;bo;0,5\nbo;cy;1.234\nbo;di;-2,0\n",
    "quoted decimal commas": 'source,target,weight\nann,bo,"0,5"\nbo,cy,1234\nbo,di,-2\n',
    "thousands": 'source,target,weight\nann,bo,0.5\nbo,cy,"1,234"\nbo,di,-2\n',
    "per cent": "source target weight\nann bo 50%\nbo cy 1.234e3\nbo di -200%\n",
    "commented header": "# source target weight\nann,bo,.5\nbo,cy,1234\nbo,di,-2\n",
    "a row of types": "u,v,weight\nstring,string,string\nann,bo,0.5\nbo,cy,1234\nbo,di,-2\n",
    "joined files": "a,b,weight\nann,bo,0.5\na,b,weight\nbo,cy,1234\nbo,di,-2\n",
    "networkx": "ann bo {'weight': np.float64(0.5)}\nbo cy {'max weight': 1, 'weight': 1234}\n"
    "bo di {'weight': -2, 'kind': 'a b'}\n",
    "konect": "% sym signed\nann bo 0.5 77\nbo cy 1234 78\nbo di -2 79\n",
    "gephi": "Source,Target,Type,Id,Label,Weight\nann,bo,Undirected,0,,0.5\n"
    "bo,cy,Undirected,1,,1234\nbo,di,Undirected,2,,-2\n",
    "psql": " src | dst | weight\n-----+-----+-------\n ann | bo  | 0.5\n bo  | cy  | 1234\n"
    " bo  | di  | -2\n(3 rows)\n\n",
    "mysql": "+---+---+---+\n| src | dst | weight |\n+---+---+---+\n| ann | bo | 0.5 |\n"
    "| bo | cy | 1234 |\n| bo | di | -2 |\n+---+---+---+\n3 rows in set (0.00 sec)\n",
    "hive": "src\1dst\1weight\nann\1bo\x010.5\nbo\1cy\x011234\nbo\1di\1-2\n",
}
FRAME = pd.DataFrame(ROWS, columns=["from", "to", "Weight"])
FRAMES = {
    "pandas": FRAME,
    "as text": FRAME.astype(str),
    "filtered": FRAME.set_axis([7, 3, 9]),
    "one end in the index": FRAME.set_index("from"),
    "both in the index": FRAME.set_index(["from", "to"]),
    "unnamed levels": FRAME.set_index(["from", "to"]).rename_axis([None, None]),
    "polars": pl.from_pandas(FRAME),
    "arrow with an index": pa.table(FRAME.set_index(["from", "to"])),
    "parquet with an index": io.BytesIO(FRAME.set_index(["from", "to"]).to_parquet()),
}


@pytest.mark.parametrize("case", WEIGHTED)
def test_a_declared_weight_counts(case, write):
    graph, reading = read_graph(write(WEIGHTED[case]))
    assert contents(graph) == truth()
    assert ["--weights 3" in note for note in reading.notes] == [True] * (case == "konect")


@pytest.mark.parametrize("case", FRAMES)
def test_a_frame_reads_like_its_text(case):
    assert contents(load_graph(FRAMES[case])) == truth()


@pytest.mark.parametrize(
    ("header", "column"), [("", 2), ("from,to,amount\n", "amount")], ids=["unnamed", "named"]
)
def test_another_column_counts_only_when_asked_for(header, column, write):
    path = write(header + "".join(f"{a},{b},{w}\n" for a, b, w in ROWS))
    graph, reading = read_graph(path)
    assert (graph.weights, reading.possible_weights) == (None, (column,))
    for asked in column, 2, True:
        assert contents(load_graph(path, weights=asked)) == truth()


@pytest.mark.parametrize("value", ["heavy", "inf", '"1,234"', "1.2.3"])
def test_a_value_that_is_no_weight_is_refused_with_its_line(value, write, small_blocks):
    path = write("u,v,weight\n" + "".join(f"{k},{k + 1},2\n" for k in range(300)) + f"1,9,{value}")
    with pytest.raises(InputError, match=r"line 302: .* is not a weight.*--no-weights"):
        load_graph(path)
    assert load_graph(path, weights=False).n_edges == 301


def test_a_frames_value_that_is_no_weight_is_refused_with_its_row():
    with pytest.raises(InputError, match=r"'heavy', of edge 1 \(from 0\), is not a weight"):
        load_graph(FRAME.assign(Weight=[1, "heavy", 2]))


@pytest.mark.parametrize(
    ("top", "directed"),
    [
        ("# Directed graph (each unordered pair of nodes is saved once)\n", True),
        ("# Undirected graph\n", False),
        ("# directed: false\n", False),
        ("% asym unweighted\n", True),
        ("% sym unweighted\n", False),
        ("from to\n", False),
    ],
)
def test_only_a_formats_own_word_makes_a_table_directed(top, directed, write):
    assert (load_graph(write(top + "1 2\n2 3\n")).directions is not None) == directed


def test_gephis_type_gives_each_row_its_direction(write):
    frame = FRAME.assign(Type=["Directed", "Undirected", "directed"])
    arcs = nx.DiGraph([(a, b) for a, b, _ in ROWS] + [("cy", "bo")])
    for source in frame, write(frame.to_csv(index=False)):
        assert contents(load_graph(source, weights=False)) == contents(load_graph(arcs))


def test_a_layout_that_was_sent_as_json_reads_any_lines_of_its_table(write):
    rows = [(f"n{k}", f"n{k // 2}", k / 4) for k in range(2, 90)]
    lines = [f"{w};{b};{a}\n".replace(".", ",").encode() for a, b, w in rows]
    path = write(b"Letters\nWeight;To;From\n" + b"".join(lines))
    with opened(path, "the table", ReadOptions()) as source:
        sent = msgspec.json.encode(layout_of(source))
    layout = msgspec.json.decode(sent, type=Layout)
    assert layout.preamble == b"Letters\nWeight;To;From\n"
    pieces = [b"".join(lines[50:]), b"Weight;To;From\n" + b"".join(lines[:50])]
    found = stretches(pieces, layout, from_top=False)
    graph, _ = build_graph(gather(found, layout, []))
    assert contents(graph) == contents(load_graph(path)) == truth(rows)
