import csv
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow.parquet
import pytest

import rwt
from tests.commands import run_rwt

SIGNATURE = Path(__file__).parent.parent / "frozen" / "signature-v1-expected.json"
CLUB = nx.relabel_nodes(nx.karate_club_graph(), {0: "=1+1", 33: "<b>"})


@pytest.fixture(autouse=True)
def graphs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grown = nx.union(CLUB, nx.complete_graph(range(100, 130)))
    for name, graph in ("club.csv", CLUB), ("grown.csv", grown):
        nx.write_edgelist(graph, name, delimiter=",", data=False)


def table(*arguments):
    done = run_rwt(*arguments)
    assert done.returncode == 0, done.stderr
    return [*csv.reader(done.stdout.splitlines())]


def test_nodes_gives_the_librarys_numbers_in_each_form():
    expected = rwt.node_signatures("club.csv")
    header, *rows = table("nodes", "club.csv")
    assert header == ["id", *expected.columns]
    assert np.array_equal(np.array([row[1:] for row in rows], np.float32), expected.values)
    assert "'=1+1" in [row[0] for row in rows]
    for name in ["out.csv", "out.parquet"] * 2:
        assert table("nodes", "club.csv", "-o", name) == []
    assert [*csv.reader(Path("out.csv").read_text().splitlines())] == [header, *rows]
    assert pyarrow.parquet.read_table("out.parquet") == expected.to_table()
    assert json.loads(run_rwt("nodes", "club.csv", "--json").stdout)["ids"] == [*expected.ids]


def test_a_large_parquet_file_is_replaced_only_if_it_holds_node_signatures():
    nx.write_edgelist(nx.gnm_random_graph(5_000, 20_000, 1), "large.txt", data=False)
    assert table("nodes", "large.txt", "-o", "ours.parquet") == []
    assert table("nodes", "club.csv", "-o", "ours.parquet") == []
    pyarrow.parquet.write_table(pyarrow.table({"source": [1], "target": [2]}), "graph.parquet")
    assert "would overwrite" in run_rwt("nodes", "club.csv", "-o", "graph.parquet").stderr


def test_like_takes_several_ids_and_another_graph():
    like = "nodes", "club.csv", "--like", 14, "--like", 17, "--top", 7
    assert table(*like, "--csv")[1] == ["15", "0.0"]
    elsewhere = json.loads(run_rwt(*like, "--within", "grown.csv", "--json").stdout)
    assert {node["id"] for node in elsewhere} == {"14", "15", "17", "18", "20", "21", "22"}


def test_explain_prints_groups_and_statistics_and_draws_them():
    expected = rwt.explain("club.csv", "grown.csv", 3)
    command = "explain", "club.csv", "grown.csv", "--top", 3
    assert json.loads(run_rwt(*command, "--json").stdout) == json.loads(
        json.dumps(expected.to_dict())
    )
    assert [row[1] for row in table(*command, "--csv")] == ["id", "100", "101", "102"]
    shown = run_rwt(
        "explain", "-", "grown.csv", "--plot", "a.svg", stdin=Path("club.csv").read_text()
    )
    assert "30 in the second" in shown.stdout
    assert "assortativity" in shown.stdout
    assert "30 with more triangles" in Path("a.svg").read_text()


@pytest.mark.parametrize("seeds", ["14,15\n", "old\tnew\n14\t15\n", "a,b,c\n14,15,0.2\n"])
def test_match_prints_every_pair_and_keeps_to_its_seeds(seeds):
    Path("seeds.csv").write_text(seeds)
    rows = table("match", "club.csv", "grown.csv", "--seeds", "seeds.csv", "--csv")
    assert (len(rows), rows[:2]) == (35, [["first", "second", "confidence"], ["14", "15", "1.0"]])
    assert ["'=1+1", "'=1+1"] in [row[:2] for row in rows]


def test_match_gives_its_verdict_first():
    assert run_rwt("match", "club.csv", "grown.csv").stdout.startswith("Trusted: 34 pairs")
    assert json.loads(run_rwt("match", "club.csv", "club.csv", "--json").stdout)["edges_kept"] == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("nodes club.csv --like nobody", "no node 'nobody'"),
        ("nodes club.csv --within grown.csv", "--like"),
        ("nodes club.csv -o out.xlsx", ".parquet"),
        ("nodes club.csv -o grown.csv", "would overwrite"),
        ("explain club.csv saved.json", "no nodes"),
        ("match club.csv club.csv --seeds missing.csv", "missing.csv"),
    ],
)
def test_a_mistake_gets_its_cause(command, cause):
    Path("saved.json").write_bytes(SIGNATURE.read_bytes())
    done = run_rwt(*command.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_notebooks_show_ids_as_text():
    nodes = rwt.node_signatures(CLUB)
    star = nx.star_graph(["<b>", *range(500)])
    for result in nodes, nodes.like("=1+1"), rwt.match(CLUB, CLUB), rwt.explain(CLUB, star):
        assert "<table" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
    assert "&lt;b&gt;" in nodes._repr_html_()
