"""The command line against a cluster."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

import rwt
from tests.cluster.harness import clean_environment, free_port, wait_until
from tests.cluster.support import EDGES, assert_tidy, run_rwt


@pytest.fixture
def files(tmp_path):
    paths = tmp_path / "a.txt", tmp_path / "b.txt"
    for path, edges in zip(paths, (EDGES, nx.karate_club_graph().edges), strict=True):
        path.write_text("".join(f"{a} {b}\n" for a, b in edges))
    rwt.signature(paths[0])  # so that no command has to say that it compiles
    return paths


def test_compare_prints_the_same_with_and_without_a_cluster(cluster, files):
    here = run_rwt(clean_environment(), "compare", *files)
    there = run_rwt(clean_environment(), "compare", *files, "--redis", cluster.url, "--shards", 2)
    assert (there.returncode, there.stdout, there.stderr) == (0, here.stdout, "")
    assert "score" in there.stdout


def test_a_job_outlives_the_command_that_sent_it(cluster, files, tmp_path):
    environment = cluster.environment()
    job = run_rwt(environment, "submit", files[0], "--seed", 3).stdout.strip()
    waited = run_rwt(environment, "wait", job, "--json", "-o", tmp_path / "a.json")
    expected = rwt.signature(files[0], seed=3)
    assert json.loads(waited.stdout) == expected.to_dict()
    assert rwt.load_signature(tmp_path / "a.json") == expected
    assert json.loads(run_rwt(environment, "status", job, "--json").stdout)["state"] == "succeeded"

    job = run_rwt(environment, "submit", *files, "--alpha", 9).stdout.strip()
    waited = run_rwt(environment, "wait", job, "--json")
    assert json.loads(waited.stdout) == rwt.compare(*files, alpha=9).to_dict()


def test_a_batch_of_a_folder_with_a_bad_file_exits_with_4(cluster, files, tmp_path):
    (tmp_path / "c.graphml").write_text("<graphml")
    job = run_rwt(cluster.environment(), "submit", "--batch", tmp_path).stdout.strip()
    waited = run_rwt(cluster.environment(), "wait", job)
    assert waited.returncode == 4
    assert [line.split()[:2] for line in waited.stdout.splitlines()[1:]] == [
        ["a.txt", "300"],
        ["b.txt", "34"],
        ["c.graphml", "-"],
    ]


def test_cancel_status_and_wait_say_what_became_of_a_job(cluster, client):
    job = client.submit(EDGES, iterations=1000, shards=8, runs=1).id
    assert "cancelled" in run_rwt(cluster.environment(), "cancel", job).stdout
    waited = run_rwt(cluster.environment(), "wait", job)
    assert (waited.returncode, waited.stderr) == (3, f"rwt: error: Job {job} was cancelled.\n")
    unknown = run_rwt(cluster.environment(), "status", "no-such-job", "--json")
    assert (unknown.returncode, json.loads(unknown.stdout)["state"]) == (2, "unknown")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_computing_command_that_is_stopped_cancels_its_job(cluster, client, files, stop):
    wait_until(lambda: not cluster.redis.exists("rwt:jobs"))
    arguments = ["signature", files[0], "--iterations", "1000", "--shards", "8", "--runs", "1"]
    program = Path(sys.executable).with_name("rwt")
    with subprocess.Popen([program, *arguments], env=cluster.environment()) as command:
        (job,) = wait_until(lambda: cluster.redis.zrange("rwt:jobs", 0, -1))
        wait_until(lambda: client.status(job.decode()).iteration)
        command.send_signal(stop)
    assert client.status(job.decode()).state == "cancelled"
    assert_tidy(cluster)


def test_an_unreachable_redis_gets_one_sentence(files):
    url = f"redis://:secret@127.0.0.1:{free_port()}"
    failed = run_rwt(clean_environment(), "compare", *files, "--redis", url)
    assert failed.returncode == 3
    assert failed.stderr.startswith("rwt: error: Can't reach Redis at")
    assert failed.stderr.count("\n") == 1
    assert "secret" not in failed.stderr


def test_the_client_loads_no_celery():
    check = "import sys; from rwt_producer import Client; sys.exit('celery' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
