"""Search, diff, explain and match on a worker give what they give in one process."""

import json
import os
import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import networkx as nx
import psutil
import pytest
from celery import chain

import rwt
from tests.cluster.harness import wait_until
from tests.cluster.support import EDGES, GatedCluster, answer, assert_tidy, run_rwt, task
from tests.commands import plain_environment

BEFORE = [[f"n{a}", f"n{b}"] for a, b in EDGES]
AFTER = BEFORE[40:] + [["new", f"n{node}"] for node in range(30)]
PAIR_CALLS = {
    "diff": ("Diff", {"top": 3}),
    "explain": ("Explanation", {"top": 3}),
    "match": ("Matching", {}),
}


def write(path, rows, header="source,target"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return path


def trees(count):
    return {f"tree {n}": nx.random_labeled_tree(20 + n, seed=n) for n in range(count)}


@pytest.fixture(scope="module")
def library(readable):
    rwt.Collection.build(trees(8) | {"hubs": EDGES}, path := readable / "library.rwt")
    return path


@pytest.mark.parametrize("name", PAIR_CALLS)
def test_a_call_on_two_graphs_equals_its_in_process_result(cluster, app, readable, tmp_path, name):
    definition, options = PAIR_CALLS[name]
    expected = getattr(rwt, name)(BEFORE, AFTER, **options)
    a, b = write(readable / "before.csv", BEFORE), write(tmp_path / "after.csv", AFTER)
    found = answer(app, name, definition, a={"uri": str(a)}, b={"edges": AFTER}, **options)
    assert found == json.loads(msgspec.json.encode(expected))
    job = getattr(cluster.client, name)(a.as_uri(), nx.Graph(AFTER), **options)
    assert job.result(60) == expected
    assert job.wait().outcome == expected.summary()
    assert json.loads(run_rwt(cluster.environment(), "wait", job.id, "--json").stdout) == found
    here, there = (run_rwt(env, name, a, b) for env in (plain_environment(), cluster.environment()))
    assert (there.returncode, there.stdout) == (0, here.stdout)
    assert_tidy(cluster)


def test_a_matching_takes_known_pairs_as_a_mapping(client):
    seeds = {0: "n0", 7: "n7"}
    assert client.match(EDGES, AFTER, seeds=seeds).result(60) == rwt.match(
        EDGES, AFTER, seeds=seeds
    )


def test_a_search_equals_its_in_process_result_for_each_kind_of_query(client, app, library):
    collection, signature = rwt.Collection.load(library), rwt.signature(AFTER)
    for query, sent in [
        (AFTER, {"edges": AFTER}),
        ("tree 3", "tree 3"),
        (signature, {"signature": signature.to_dict()}),
    ]:
        expected = collection.search(query, 4, alpha=2)
        options = {"top": 4, "alpha": 2}
        found = answer(
            app, "search", "SearchResult", collection=str(library), query=sent, **options
        )
        assert found == {"matches": [match.to_dict() for match in expected]}
        assert client.search(library.as_uri(), query, **options).result(60) == expected
    steps = (
        task(app, "signature", graph={"edges": EDGES}),
        task(app, "search", collection=str(library)),
    )
    assert chain(*steps)().get(60)["matches"][0]["name"] == "hubs"


def test_the_search_command_takes_a_collections_uri(cluster, library, tmp_path):
    query = write(tmp_path / "query.csv", AFTER)
    there = run_rwt(cluster.environment(), "search", library.as_uri(), query, "--top", 3, "--json")
    here = run_rwt(plain_environment(), "search", library, query, "--top", 3, "--json")
    assert (there.returncode, there.stdout) == (0, here.stdout)


def test_a_query_is_read_as_the_collection_was(client, readable, tmp_path):
    rows = [[a, b, a % 5 + 1] for a, b in EDGES]
    graphs = [write(tmp_path / f"{n}.csv", rows[n:], "source,target,flux") for n in (0, 99)]
    collection = rwt.Collection.build(
        graphs, path := readable / "arcs.rwt", directed=True, weights="flux"
    )
    assert client.search(path, graphs[0]).result(60) == collection.search(graphs[0])
    with pytest.raises(rwt.InputError, match="directed=True: give that with the query"):
        client.search(path, EDGES).result(60)
    given = {"directed": True, "weights": False}
    assert client.search(path, EDGES, **given).result(60) == collection.search(EDGES, **given)


def test_a_search_reads_nothing_outside_the_roots(client, library, readable, tmp_path):
    labels = write(tmp_path / "labels.csv", [[node, node % 3] for node in range(300)], "id,label")
    graphs = [write(tmp_path / "g.csv", EDGES)]
    rwt.Collection.build(graphs, outside := tmp_path / "labelled.rwt", labels=labels)
    for collection, query in ((outside, EDGES), (library, graphs[0].as_uri())):
        with pytest.raises(rwt.InputError, match="may not read"):
            client.search(collection, query).result(60)
    inside = readable / "labelled.rwt"
    rwt.Collection.load(outside).save(inside)  # it names the file of labels
    job = client.search(inside, graphs[0])
    assert job.result(60)[0].left_out == ["labels"]
    assert "may not read" in job.status().warnings[0]


@pytest.mark.parametrize(
    ("kwargs", "cause"),
    [
        ({"query": "tree 99"}, "no graph named tree 99"),
        ({"query": "hubs", "top": 0}, "Bad top"),
        ({"query": "hubs", "shards": 2}, "Unknown option `shards`"),
        ({"query": "hubs", "collection": 7}, "must be a URI"),
        ({"query": {"edges": EDGES}, "method": "paper"}, "Can't compare"),
    ],
)
def test_a_bad_search_fails_with_its_cause(app, library, kwargs, cause):
    with pytest.raises(rwt.RwtError, match=cause):
        task(app, "search", **{"collection": str(library)} | kwargs).delay().get(60)


def test_the_same_idempotency_key_gives_the_same_call(client):
    first, second = (client.diff(BEFORE, AFTER, idempotency_key="diff") for _ in range(2))
    assert first.id == second.id
    with pytest.raises(rwt.OptionError, match="another request"):
        client.diff(BEFORE, AFTER[1:], idempotency_key="diff")
    assert first.result(60) == rwt.diff(BEFORE, AFTER)


@pytest.mark.parametrize("place", ["file", "web"])
def test_a_collection_stays_loaded_until_its_file_changes(start_cluster, tmp_path, place):
    path, handler = tmp_path / "library.rwt", partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        root = tmp_path.as_uri() if place == "file" else f"http://127.0.0.1:{server.server_port}"
        cluster = start_cluster(1, kind=GatedCluster, allowed_roots=root)
        for loads, count in enumerate((2, 3), 1):
            rwt.Collection.build(trees(count), path)
            os.utime(path, (count, count))  # a web server tells only whole seconds
            for _ in range(2):
                assert (
                    len(cluster.client.search(f"{root}/library.rwt", "tree 0").result(60)) == count
                )
            assert len(cluster.visits("collection")) == loads
        server.shutdown()


def test_a_call_outlives_its_process_and_can_be_cancelled(gated):
    gated.order("call", "pause")
    job = gated.client.diff(BEFORE, AFTER)
    os.kill(gated.caught("call"), signal.SIGKILL)
    assert job.result(30) == rwt.diff(BEFORE, AFTER)
    gated.reset()
    gated.order("call", "pause")
    job = gated.client.diff(BEFORE, AFTER)
    pid = gated.caught("call")
    assert job.cancel().state == "cancelled"
    wait_until(lambda: not psutil.pid_exists(pid), what="the call's process to be killed")
    assert_tidy(gated)
