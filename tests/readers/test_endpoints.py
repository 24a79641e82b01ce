"""Tables whose first two columns are not the endpoints, and tables that only look so."""

import random
import re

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
    with pytest.raises(InputError, match=f"{cause}.*--columns {columns[0]},{columns[1]}"):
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
        "s,p,o\n{a},{kind},{b}",
        "srcip,sport,dstip,dport\n{a},{time},{b},443",
        "exporter,importer\n{a},{b}",
        "level_0,level_1,0\n{a},{b},{share}",
        "row,col,value\n{a},{b},{share}",
        "pre_cell_id,post_cell_id\n{a},{b}",
        "Author:,Us\nsource,target\n{a},{b}",
        "0,1,2\n{a},{b},{share}",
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


@pytest.mark.parametrize(
    "template",
    [
        "txn,wer,wen,paid\nT{time}{row},{a},{b},{date}",
        "{a},{time}{stars},{b},443",
        "{stars} {a} {b}",
        "{a} {stars} {b} 0 0",
    ],
)
@both
def test_the_only_columns_that_are_advised_are_the_right_ones(write, edges, template):
    path = write(table(template, edges))
    with pytest.raises(InputError, match="Its first rows are") as refusal:
        load_graph(path)
    (advised,) = re.findall(r"--columns (\w+),(\w+)", str(refusal.value))
    columns = tuple(int(name) if name.isdecimal() else name for name in advised)
    assert arrays(load_graph(path, columns=columns)) == expected(edges)


def test_no_columns_are_advised_where_none_hold_the_endpoints(write):
    path = write(table("score,interaction,name\n{cost},pp,{a} (pp) {b}", WORDS))
    with pytest.raises(InputError, match="--columns, if it has them"):
        load_graph(path)


@pytest.mark.parametrize("header", ["userId,movieId", "customer,product", "Person.id,Tag.id"])
def test_two_kinds_of_thing_with_the_same_numbers_are_not_merged(write, header):
    ratings = [(1, 1), (1, 3), (2, 3), (3, 2)]
    frame = pd.DataFrame(ratings, columns=header.split(","))
    for source in frame, write(frame.to_csv(index=False)):
        with pytest.raises(InputError, match=f"--format bipartite.*--columns {header}"):
            load_graph(source)
        assert load_graph(source, format="bipartite").n_nodes == 6
    apart = frame + np.array([0, 100])
    assert load_graph(apart).n_nodes == 6


def test_a_cell_that_lists_nodes_is_not_one_node(write):
    graph = nx.karate_club_graph()
    lists = pd.DataFrame({"id": list(graph), "cites": [list(graph[node]) for node in graph]})
    joined = lists.assign(cites=["|".join(map(str, cell)) for cell in lists["cites"]])
    for source in (
        lists,
        write(lists.to_csv(index=False), "a.csv"),
        write(joined.to_csv(index=False)),
    ):
        with pytest.raises(InputError, match="lists several nodes"):
            load_graph(source)


def test_the_numbers_that_pandas_writes_above_columns_are_no_edge(write):
    edges = [(a + 1, b + 1) for a, b in NUMBERS]
    assert arrays(load_graph(write(table("0,1\n{a},{b}", edges[::-1])))) == expected(edges)
    with pytest.raises(InputError, match=r"what pandas calls unnamed columns.*--header"):
        load_graph(write(table("0,1\n{a},{b}", edges)))
    for graph in NUMBERS, list(nx.path_graph(30).edges):
        assert arrays(load_graph(write(table("{a},{b}", graph)))) == expected(graph)


@pytest.mark.parametrize(("delimiter", "index"), [(",", False), (",", True), (" ", False)])
@pytest.mark.parametrize("first_id", [0, 1])
def test_shuffled_edges_as_pandas_saves_them_are_right_or_refused(
    write, delimiter, index, first_id
):
    graph = nx.gnm_random_graph(200, 400, seed=0)
    for seed in range(5):
        frame = pd.DataFrame(list(graph.edges)).sample(frac=1, random_state=seed) + first_id
        for header in True, False:
            text = frame.reset_index(drop=True).to_csv(sep=delimiter, index=index, header=header)
            try:
                found = load_graph(write(text))
            except InputError as error:
                assert header != index
                assert ("--header" if header else "--columns 1,2") in str(error)
            else:
                assert arrays(found) == expected(frame.to_numpy().tolist())


@pytest.mark.parametrize("seed", range(10))
def test_ids_that_are_numbered_as_they_appear_begin_with_an_edge(write, seed):
    shuffled = np.random.default_rng(seed).permutation(nx.gnm_random_graph(400, 800, seed).edges)
    edges = pd.factorize(shuffled.ravel())[0].reshape(-1, 2).tolist()
    assert arrays(load_graph(write(table("{a},{b}", edges) + "\n"))) == expected(edges)


def test_numbered_rows_beside_counts_are_no_endpoints(write):
    with pytest.raises(InputError, match="column plot may only number the rows"):
        load_graph(write(table("plot,bee,fly\n{row},{stars},{stars}", NUMBERS)))


def test_a_graph_with_many_loops_is_still_found_behind_a_time(write):
    edges = [*nx.gnm_random_graph(900, 3000, seed=0).edges, *((k, k) for k in range(0, 900, 9))]
    random.Random(0).shuffle(edges)
    with pytest.raises(InputError, match="--columns 1,2"):
        load_graph(write(table("{step} {a} {b}", edges)))


def test_edges_with_many_zeros_or_many_attributes_are_no_matrix(write, small_blocks):
    star = [(0, leaf)[:: 1 if leaf % 2 else -1] for leaf in range(1, 30)]
    assert arrays(load_graph(write(table(",p,q\n{row},{a},{b}", star)))) == expected(star)
    wide = write(table("{a},{b}" + ",{share}" * 40, NUMBERS))
    assert arrays(load_graph(wide)) == expected(NUMBERS)


def test_a_table_of_nodes_is_no_graph(write):
    with pytest.raises(InputError, match="'lat' names no endpoint"):
        load_graph(write("name,lat,lon\nBern,46.9,7.4\nRome,41.9,12.5\nOslo,59.9,10.7\n"))


@pytest.mark.parametrize("header", ["user_id,follows_id", "paper_id,reference_id"])
def test_all_the_rows_tell_one_set_of_nodes_from_two(write, header):
    arcs = sorted(nx.gnm_random_graph(2000, 20_000, seed=1, directed=True).edges)
    frame = pd.DataFrame(arcs, columns=header.split(","))
    for source in frame, write(frame.to_csv(index=False)):
        assert arrays(load_graph(source)) == expected(arcs)
    mutual = [pair for a, b in arcs[::400] for pair in ((a, b), (b, a))]
    for rows in NUMBERS, [(b, a) for a, b in NUMBERS], mutual:
        assert arrays(load_graph(pd.DataFrame(rows, columns=header.split(",")))) == expected(rows)
    rng = random.Random(1)
    ratings = [(user, rng.randrange(2000)) for user, _ in arcs]
    apart = [(user, 5000 + item) for user, item in ratings]
    assert arrays(load_graph(pd.DataFrame(apart, columns=header.split(",")))) == expected(apart)
    log = [(1, 2), (2, 3), (3, 1)] * 50
    for rows in ratings, log:
        with pytest.raises(InputError, match="two kinds of thing"):
            load_graph(pd.DataFrame(rows, columns=header.split(",")))


@pytest.mark.parametrize("header", ["follower,following", "person,follows;"])
def test_one_word_for_a_node_shows_a_header(write, header):
    assert list(load_graph(write(f"{header}\nann,bo\n")).ids) == ["ann", "bo"]


@pytest.mark.parametrize("header", ["follower,following", "userId;followsId;since"])
def test_such_a_header_alone_is_no_edge(write, header):
    with pytest.raises(InputError, match="a header but no edges"):
        load_graph(write(header))


def test_one_source_is_no_layer_if_nothing_else_could_be_an_end(write):
    rows = "".join(f"U2;U{k + 10};2023/02/{k + 10}\n" for k in range(9))
    assert load_graph(write(f"userId;followsId;since\n{rows}")).n_edges == 9


@pytest.mark.parametrize("n_nodes", [260, 900])
def test_a_sorted_list_that_begins_with_a_hub_is_read(write, n_nodes):
    rng = random.Random(0)
    edges = [(a, b) for a in range(120) for b in range(a + 1, n_nodes) if a < 2 or b % 3 == a % 3]
    rows = [(a, b, rng.randint(1, n_nodes)) for a, b in edges]
    text = write("".join(f"{a} {b} {count}\n" for a, b, count in rows))
    for source in text, rows, np.array(rows), pd.DataFrame(rows):
        assert arrays(load_graph(source)) == expected(edges)


def test_a_time_before_the_ids_of_a_large_graph_is_refused_without_a_guess(write):
    rng = random.Random(0)
    rows = [f"{k // 9} {rng.randrange(10**7)} {rng.randrange(10**7)}\n" for k in range(900)]
    with pytest.raises(InputError, match=r"other columns.*--columns, if it has them"):
        load_graph(write("".join(rows)))


def test_of_several_named_pairs_none_is_advised(write):
    header = "line,Source,SourceID,Destination,DestinationID,source name,destination name"
    path = write(table(header + "\nAA,n{a},{a},n{b},{b},{kind},{kind}", NUMBERS))
    advice = r"several pairs of endpoints.*with --columns\.$"
    with pytest.raises(InputError, match=advice):
        load_graph(path)


def test_a_zeek_log_needs_no_option(write):
    names = "ts uid id.orig_h id.orig_p id.resp_h id.resp_p orig_bytes resp_bytes"
    top = f"#separator \\x09\n#fields {names}\n#types time string addr port addr port count count\n"
    text = table(top + "{time}.5 C{row} h{a} {step} h{b} 443 {cost} {cost}", NUMBERS)
    graph = load_graph(write(text.replace(" ", "\t") + "\n#close\t2024-01-01\n"))
    assert arrays(graph) == expected([(f"h{a}", f"h{b}") for a, b in NUMBERS])


@pytest.mark.parametrize("below", ["", "#types\ttime\taddr\tport\taddr\tport\n"])
def test_a_log_names_its_columns_after_a_keyword(write, below):
    rows = "1550000000.1\tann\t501\tbo\t22\n1550000000.2\tann\t502\tcy\t22\n"
    path = write(f"#path\tconn\n#fields\tts\torig_h\torig_p\tresp_h\tresp_p\n{below}{rows}")
    assert list(load_graph(path, columns=("orig_h", "resp_h")).ids) == ["ann", "bo", "cy"]


def test_a_matrix_may_have_its_size_in_its_corner(write):
    graph = load_graph(write("4;A;B;C;D\nA;0;2;0;8\nB;2;0;3;0\nC;0;3;0;5\nD;8;0;5;0\n"))
    assert (list(graph.ids), graph.n_edges) == (list("ABCD"), 4)


def test_the_endpoints_may_be_named_far_to_the_right():
    features = {f"x_{k}": 0.5 for k in range(300)}
    frame = pd.DataFrame([features | {"to": b, "from": a} for a, b in NUMBERS])
    assert arrays(load_graph(frame)) == expected(NUMBERS)


def test_a_column_with_a_mark_for_its_name_is_an_index():
    frame = pd.DataFrame(
        [(7 + at, *edge) for at, edge in enumerate(WORDS)], columns=["#", "p", "q"]
    )
    assert arrays(load_graph(frame)) == expected(WORDS)
