"""Tables whose first two columns are not the endpoints, and tables that only look so."""

import random

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rwt import InputError
from rwt.readers import load_graph
from tests.readers.support import arrays, expected

NUMBERS = list(nx.karate_club_graph().edges)
WORDS = list(nx.les_miserables_graph().edges)
both = pytest.mark.parametrize("edges", [NUMBERS, WORDS], ids=["numbers", "words"])


def table(template, edges):
    """The template's last line is repeated for each edge."""
    *header, row = template.split("\n")
    rng = random.Random(0)
    rows = [
        row.format(
            a=a,
            b=b,
            row=at + 1,
            date=f"2024-03-{at % 28 + 1:02}",
            time=1_700_000_000 + 977 * (at // 2),
            step=1000 + 20 * (at // 3),
            share=round(rng.random(), 3),
            stars=rng.randint(1, 5),
            cost=rng.randint(1, 100),
            kind=rng.choice(["kin", "work"]),
        )
        for at, (a, b) in enumerate(edges)
    ]
    return "\n".join(header + rows)


@both
@pytest.mark.parametrize(
    ("template", "cause", "columns"),
    [
        ("{date},{a},{b}", "dates", (1, 2)),
        ("{date} 10:30:00 {a} {b}", "dates", (2, 3)),
        ("{time} {a} {b}", "times", (1, 2)),
        ("{step}\t{a}\t{b}\t1A\t2B", "other columns", (1, 2)),
        ("{share},{a},{b}", "fractions", (1, 2)),
        ("{a},{share},{b}", "fractions", (0, 2)),
        ("{row},{a},{b}", "other columns", (1, 2)),
        ("1 {a} {b} 1", "other columns", (1, 2)),
        ("{a},{kind},{b}", "other columns", (0, 2)),
        ("Nr;Wer;Wen\n{row};{a};{b}", "other columns", ("Wer", "Wen")),
    ],
)
def test_other_columns_are_not_taken_for_endpoints(write, edges, template, cause, columns):
    path = write(table(template, edges))
    with pytest.raises(InputError, match=f"(?s){cause}.*--columns {columns[0]},{columns[1]}"):
        load_graph(path)
    assert arrays(load_graph(path, columns=columns)) == expected(edges)


@both
@pytest.mark.parametrize(
    "template",
    [
        "from\tto\n{row}\t{a}\t{b}",
        "from to weight\n{row} {a} {b} {share}",
        "Gewicht;Von;Nach\n{stars};{a};{b}",
        "id,winner,loser\n{row},{a},{b}",
        "Unnamed: 0.1,Unnamed: 0,x,y\n{row},{row},{a},{b}",
        "0,1,2\n{a},{b},{share}",
        "source target\n{a} {b} {cost}",
        "| from | to |\n|---|:---:|\n| {a} | {b} |",
        " src | dst \n-----+-----\n {a} | {b}",
        "user1,user2,from,to\n{a},{b},{date},2025-01-01",
        "_c0,_c1\n{a},{b}",
        "{a} {b} {stars} {time}",
        "{a},{b},{cost},{date},{kind},{kind}",
    ],
)
def test_endpoints_are_found_beside_other_columns(write, edges, template):
    assert arrays(load_graph(write(table(template, edges)))) == expected(edges)


def test_a_data_frames_numbered_header_is_no_edge_among_words(write):
    assert arrays(load_graph(write(table("0,1\n{a},{b}", WORDS)))) == expected(WORDS)


@pytest.mark.parametrize("weight", ["{stars}", "{share}", "{time}", "{cost}"])
@pytest.mark.parametrize(
    "graph",
    [nx.path_graph(99), nx.star_graph(99), nx.complete_graph(30), nx.gnm_random_graph(90, 300, 1)],
    ids=["path", "star", "complete", "random"],
)
def test_a_weight_is_not_mistaken_for_an_endpoint(write, graph, weight):
    edges = list(graph.edges)
    assert arrays(load_graph(write(table("{a} {b} " + weight, edges)))) == expected(edges)


@pytest.mark.parametrize("header", ["", "source target\n"])
@pytest.mark.parametrize("weight", ["{stars}", "{share}", "{time}"])
def test_a_trees_children_are_not_row_numbers(write, header, weight):
    edges = [(child, child // 2) for child in range(1, 99)]
    assert arrays(load_graph(write(table(header + "{a} {b} " + weight, edges)))) == expected(edges)


def test_objects_and_parquet_are_checked_like_text(tmp_path):
    rows = [(at + 0.5, a, b) for at, (a, b) in enumerate(NUMBERS)]
    frame = pd.DataFrame(rows, columns=["p", "wer", "wen"]).assign(at=pd.Timestamp(1))
    frame.to_parquet(tmp_path / "edges.parquet")
    for source in rows, np.array(rows), frame, pa.table(frame), tmp_path / "edges.parquet":
        with pytest.raises(InputError, match="fractions"):
            load_graph(source)
        assert arrays(load_graph(source, columns=(1, 2))) == expected(NUMBERS)


def test_a_saved_edge_index_is_not_read_as_two_edges(write):
    text = "\n".join(" ".join(map(str, ends)) for ends in np.array(NUMBERS).T + 1)
    with pytest.raises(InputError, match="transpose"):
        load_graph(write(text))
