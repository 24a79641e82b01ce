import pickle
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import networkx as nx
import pytest

import rwt
from rwt.sources import storage
from rwt.sources.sketching import activity_of
from tests.collections.support import QUICK, run, small_graphs, write_graph

Collection = rwt.Collection
FROZEN = Path(__file__).parents[1] / "frozen" / "collection-v1.rwtc"
# It commits after every graph, so a kill is likely to land inside a transaction.
BUILD = """
import sys, rwt
from rwt.analysis.collections import building
building.CHECKPOINT_SECONDS = 0
path, prefix, count = sys.argv[1:]
graphs = {f"{prefix}{n}": [(0, end) for end in range(1, 2 + n % 50)] for n in range(int(count))}
rwt.Collection.build(graphs, path, method="expected", threads=1)
"""


@pytest.fixture
def path(tmp_path):
    Collection.build(small_graphs(12), **QUICK).save(tmp_path / "what? 100% #1.rwtc")
    return tmp_path / "what? 100% #1.rwtc"


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def test_the_first_format_still_opens():
    library = Collection.load(FROZEN)
    assert library.names == ["star", "path", "réseau"]
    assert (library["star"].n_nodes, library["star"].n_edges) == (9, 8)
    # At the top threshold, a leaf is a sink with chance 2/9 short of one, and half go to leaves.
    assert library["star"].rates[2, 0] == pytest.approx(7 / 18)
    assert library.search(nx.path_graph(9))[0].name == "path"


def test_a_collection_can_be_pickled(path):
    library = Collection.load(path)
    assert pickle.loads(pickle.dumps(library)) == library


def test_saving_replaces_a_collection_whole(path):
    other = Collection.build({"x": nx.path_graph(4)}, method="paper")
    other.save(path)
    assert Collection.load(path) == other
    assert [file.name for file in path.parent.iterdir()] == [path.name]


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("PRAGMA user_version = 3", "format version 3"),
        ("UPDATE parameters SET method_version = 9", "expected version 9"),
        ("UPDATE parameters SET options = '{'", "damaged"),
        ("DELETE FROM parameters", "damaged"),
        ("UPDATE graphs SET name = 'other' WHERE position = 3", "damaged"),
        ("UPDATE graphs SET record = 5", "damaged"),
    ],
)
def test_an_unknown_version_or_damage_is_refused_and_left_alone(path, statement, problem):
    execute(path, statement)
    before = path.read_bytes()
    for use in (Collection.load, lambda file: Collection.build(small_graphs(13), file)):
        with pytest.raises(rwt.InputError, match=problem):
            use(path)
    assert path.read_bytes() == before


def test_a_cut_or_flipped_file_is_refused_or_unharmed(path):
    whole, original, chance = path.read_bytes(), Collection.load(path), random.Random(0)
    versions = [whole[:size] for size in range(1, len(whole), 499)]
    for at in [*range(128), *chance.sample(range(len(whole)), 400)]:
        versions.append(
            whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
        )
    for version in versions:
        path.write_bytes(version)
        with suppress(rwt.InputError):
            assert Collection.load(path) == original


@pytest.mark.parametrize("content", [b"1", b"1,2\n", b"1,2\n" * 5_000, None])
def test_a_file_of_another_kind_is_never_overwritten(tmp_path, content):
    file = tmp_path / "precious"
    if content is None:
        execute(file, "CREATE TABLE graphs (x)")
    else:
        file.write_bytes(content)
    before, library = file.read_bytes(), Collection.build(small_graphs(1), **QUICK)
    for write in (library.save, lambda place: Collection.build(library, place)):
        with pytest.raises(rwt.RwtError, match="precious"):
            write(file)
    assert file.read_bytes() == before


def test_a_path_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    graphs = iter(small_graphs(3))
    with pytest.raises(rwt.OutputError, match="folder is missing"):
        Collection.build(graphs, tmp_path / "nowhere" / "a.rwtc")
    assert len(list(graphs)) == 3


def test_a_rival_build_of_the_same_name_is_not_overwritten(path):
    def graphs():
        Collection.build({"new": nx.star_graph(5)}, path)
        yield "new", nx.path_graph(20)

    with pytest.raises(rwt.OutputError, match="Another process"):
        Collection.build(graphs(), path)
    assert Collection.load(path)["new"].n_nodes == 6


@pytest.mark.slow
def test_two_processes_add_to_one_file_at_once(tmp_path):
    path = tmp_path / "a.rwtc"
    builds = [subprocess.Popen([sys.executable, "-c", BUILD, path, name, "150"]) for name in "ab"]
    assert [build.wait() for build in builds] == [0, 0]
    assert len(Collection.load(path)) == 300


@pytest.mark.slow
def test_a_killed_build_leaves_a_whole_file_that_grows(path):
    held = len(Collection.load(path))
    for _ in range(2):
        size = path.stat().st_size
        with subprocess.Popen([sys.executable, "-c", BUILD, path, "g", "50000"]) as build:
            while path.stat().st_size < size + 30_000 and build.poll() is None:
                time.sleep(0.002)
            build.kill()
        assert build.returncode == -signal.SIGKILL
        library = Collection.load(path)
        assert len(library) > held
        held = len(library)
        assert library.names[12:] == [f"g{n}" for n in range(held - 12)]


def test_a_crash_in_a_large_first_write_leaves_a_file_that_the_command_adds_to(
    tmp_path, monkeypatch
):
    rows, crashed = storage._rows, tmp_path / "crashed"

    def rows_and_then_a_copy(*given):
        yield from rows(*given)
        shutil.copytree(tmp_path / "live", crashed)

    (tmp_path / "live").mkdir()
    signature = rwt.signature(nx.path_graph(5), **QUICK)
    library = Collection.build(dict.fromkeys(range(4_000), signature))  # more than SQLite caches
    with monkeypatch.context() as patch:
        patch.setattr(storage, "_rows", rows_and_then_a_copy)
        library.save(tmp_path / "live" / "a.rwtc")
    assert (crashed / "a.rwtc").stat().st_size > 1_000_000
    run("index", write_graph(tmp_path / "g.csv", nx.path_graph(3)), "-o", crashed / "a.rwtc")
    assert Collection.load(crashed / "a.rwtc").names == ["g.csv"]


def layered_graphs():
    labels = {node: "ab"[node % 2] for node in range(6)}
    return {
        "plain": rwt.load_graph(nx.star_graph(8)),
        "weighted": rwt.load_graph([("é", "b"), ("é", "b"), ("b", "7")], weights="count"),
        "directed": rwt.load_graph(nx.path_graph(6, nx.DiGraph), labels=labels),
    }


def test_a_collection_of_version_2_opens_with_its_layers_and_activity():
    library = Collection.load(FROZEN.with_name("collection-v2.rwtc"))
    layers = [list(signature.layers) for signature in library.values()]
    assert layers == [[], ["weights"], ["direction", "labels"]]
    for name, graph in layered_graphs().items():
        assert library.search(graph)[0].name == name
        assert library.identity(name).activity == activity_of(graph)[:536]  # arcs came later


def test_a_build_brings_a_collection_of_version_1_up_to_date_and_loses_nothing(tmp_path):
    path = Path(shutil.copy(FROZEN, tmp_path))
    graph = rwt.load_graph(nx.wheel_graph(7))
    Collection.build({"wheel": graph}, path)
    library = Collection.load(path)
    assert dict(library) == dict(Collection.load(FROZEN)) | {"wheel": library["wheel"]}
    assert [library.identity(name).activity for name in library] == [b""] * 3 + [activity_of(graph)]
    execute(path, "UPDATE graphs SET activity = zeroblob(536) WHERE name = 'wheel'")
    with pytest.raises(rwt.InputError, match="checksum"):
        Collection.load(path)
