import csv
import io
import json
import pickle
import subprocess

import networkx as nx
import pytest
from sklearn.base import clone

import rwt
from rwt_producer.backend import ClusterBackend
from rwt_producer.cli.output import print_csv
from tests.cluster.harness import Cluster
from tests.collections.support import QUICK, families, run, small_graphs, write_graph
from tests.commands import RWT

ODD_NAMES = ["=1+1", 'a,"b"\nc', "[red]x\x1b[2J"]


def read_csv(done):
    return list(csv.reader(io.StringIO(done.stdout)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands") / "graphs"
    for name, graph in families(each=3).items():
        write_graph(folder / f"{name}.csv", graph)
    return folder


@pytest.fixture(scope="module")
def saved(folder):
    run("index", folder, "-o", folder.with_name("saved.rwtc"), "--method", "expected")
    return folder.with_name("saved.rwtc")


def test_index_reports_a_bad_file_by_name_and_in_its_exit_code(tmp_path):
    write_graph(tmp_path / "good.csv", nx.path_graph(5))
    (tmp_path / "bad.csv").touch()
    done = run("index", tmp_path, "-o", tmp_path / "a.rwtc", "--runs", 2, "--json", code=4)
    summary = json.loads(done.stdout)
    assert (summary["graphs"], summary["added"], list(summary["failed"])) == (1, 1, ["bad.csv"])
    assert "bad.csv" in done.stderr
    (tmp_path / "bad.csv").unlink()
    assert "unchanged  1" in run("index", tmp_path, "-o", tmp_path / "a.rwtc").stdout


def test_search_gives_the_librarys_answer_in_either_order(folder, saved):
    query = folder / "ba1.csv"
    wanted = [match.to_dict() for match in rwt.Collection.load(saved).search(query, 3, alpha=0.5)]
    for pair in ((saved, query), (query, saved)):
        assert (
            json.loads(run("search", *pair, "--top", 3, "--alpha", 0.5, "--json").stdout) == wanted
        )
    first = run("search", saved, "ws0.csv").stdout.splitlines()[1].split()
    assert first[:4] == ["ws0.csv", "0.0000", "0.0000", "yes"]


def test_matrix_gives_all_pairs_with_their_names(folder, saved):
    library = rwt.Collection.load(saved)
    wanted = {"names": library.names, "scores": library.matrix().tolist()}
    assert json.loads(run("matrix", folder, "--method", "expected", "--json").stdout) == wanted
    header, *rows = read_csv(run("matrix", saved, "--csv"))
    assert header[1:] == [row[0] for row in rows] == library.names
    assert [list(map(float, row[1:])) for row in rows] == wanted["scores"]


def test_matrix_gives_the_top_of_each(saved):
    found = json.loads(run("matrix", saved, "--top", 2, "--json").stdout)
    for name, others in zip(found["names"], found["neighbours"], strict=True):
        assert {other[:2] for other in others} == {name[:2]}
    header, *rows = read_csv(run("matrix", saved, "--top", 2, "--csv"))
    assert header == ["name", "rank", "neighbour", "score"]
    assert [float(row[3]) for row in rows] == [score for pair in found["scores"] for score in pair]


def test_a_matrix_too_wide_for_a_table_says_so(tmp_path):
    rwt.Collection.build(small_graphs(101), tmp_path / "a.rwtc", **QUICK)
    done = run("matrix", tmp_path / "a.rwtc")
    assert "--csv" in done.stderr
    assert len(done.stdout.splitlines()) == 102


def test_cluster_gives_groups_and_a_picture(saved, tmp_path):
    groups = json.loads(run("cluster", saved, "--json", "--plot", tmp_path / "map.svg").stdout)
    assert [{name[:2] for name in group["members"]} for group in groups] == [{"ba"}, {"er"}, {"ws"}]
    assert "<svg" in (tmp_path / "map.svg").read_text()
    assert {row[1] for row in read_csv(run("cluster", saved, "--groups", 2, "--csv"))[1:]} == {
        "0",
        "1",
    }


@pytest.mark.parametrize("command", [["search", "=1+1"], ["matrix"], ["cluster"]])
def test_names_stay_text(command, tmp_path):
    path = tmp_path / "a.rwtc"
    rwt.Collection.build(dict(zip(ODD_NAMES, small_graphs(3), strict=True)), path, **QUICK)
    arguments = command[0], path, *command[1:]
    firsts = {row[0] for row in read_csv(run(*arguments, "--csv"))[1:]}
    assert firsts == {"'=1+1", *ODD_NAMES[1:]}
    assert "[red]x\\x1b[2J" in run(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["matrix", "saved.rwtc", "--method", "paper"], "made with method 'expected'"),
        (["matrix", "saved.rwtc", "--json", "--csv"], "not both"),
        (["cluster", "saved.rwtc", "--plot", "map.doc"], "map.doc"),
        (["search", "missing.rwtc", "graphs/er0.csv"], "missing.rwtc"),
        (["index", "graphs", "-o", "graphs/er0.csv"], "er0.csv"),
    ],
)
def test_a_mistake_gets_one_sentence(saved, arguments, problem):
    done = run(*arguments, code=2, cwd=saved.parent)
    assert problem in done.stderr
    assert (len(done.stderr.splitlines()), done.stdout) == (1, "")


@pytest.mark.slow
def test_a_cluster_gives_the_same_collection_and_features(folder, saved, tmp_path):
    with Cluster(tmp_path, workers=1) as cluster:
        path = tmp_path / "a.rwtc"
        run("index", folder, "-o", path, "--method", "expected", "--redis", cluster.url)
        transformer = clone(rwt.RWTTransformer("expected", backend=ClusterBackend(cluster.url)))
        rows = transformer.transform(folder)
    assert isinstance(transformer.backend, ClusterBackend)
    assert pickle.loads(pickle.dumps(transformer)).backend is None
    assert rwt.Collection.load(path) == rwt.Collection.load(saved)
    assert rows.tolist() == rwt.Collection.load(saved).features().tolist()


def test_reports_saved_among_the_graphs_are_no_graphs(tmp_path):
    for number, graph in enumerate(small_graphs(4)):
        write_graph(tmp_path / f"g{number}.csv", graph)
    commands = ["matrix"], ["matrix", "--top=1"], ["cluster"], ["changes"], ["search", "g1.csv"]
    commands += ["compare-groups", "g1.csv"], ["diff-groups", "g[12].csv"]
    for number, (command, *more) in enumerate(commands):
        method = ["--method=expected"] * (command != "diff-groups")
        done = run(command, ".", *more, "--csv", *method, cwd=tmp_path)
        (tmp_path / f"report{number}.csv").write_text(done.stdout)
    with (tmp_path / "last.csv").open("w") as report:  # which is empty while the folder is read
        arguments = [RWT, "search", ".", "g1.csv", "--csv", "--method=expected"]
        subprocess.run(arguments, stdout=report, cwd=tmp_path, check=True)
    library = rwt.Collection.build(tmp_path, method="expected")
    assert (len(library), library.report.failed) == (4, {})


def test_a_carriage_return_in_a_name_starts_no_row(capsys):
    print_csv(["name"], [["a\r=1+1"]])
    assert capsys.readouterr().out == 'name\n"a\r=1+1"\n'


def test_other_commands_neither_misread_nor_overwrite_a_collection(tmp_path):
    write_graph(tmp_path / "g.csv", small_graphs(1)[0])
    run("index", "g.csv", "-o", "~draft.rwtc", "--method=expected", cwd=tmp_path)
    run("signature", "g.csv", "-o", "~draft.json", "--method=expected", cwd=tmp_path)
    assert "it is a collection" in run("info", "~draft.rwtc", code=2, cwd=tmp_path).stderr
    assert "it is a signature" in run("info", "~draft.json", code=2, cwd=tmp_path).stderr
    refused = run("signature", "g.csv", "-o", "~draft.rwtc", code=2, cwd=tmp_path)
    assert "would overwrite" in refused.stderr
