"""How Flower starts, and what it shows while no worker runs."""

import subprocess
from types import SimpleNamespace

import psutil
import pytest

from rwt_producer import programs
from rwt_workers.monitoring.server import _why_unsafe
from tests.cluster.harness import START_SECONDS, Cluster, free_port, wait_until
from tests.cluster.support import EDGES, sender
from tests.commands import spawn_rwt
from tests.deployment.support import RWT, Flower, running

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("idle"), workers=0) as started:
        started.early_job = started.client.submit(EDGES, seed=5)
        yield started


@pytest.fixture(scope="module")
def flower(cluster):
    log, started = cluster.folder / "flower.log", Flower(free_port(), None)
    with running([RWT, "flower", f"--port={started.port}"], log, cluster.environment()) as process:
        wait_until(started.serves, START_SECONDS, "Flower to start")
        started.login = tuple(line.split()[-1] for line in log.read_text().splitlines()[:2])
        started.process = psutil.Process(process.pid)
        yield started


def test_it_listens_on_loopback_behind_a_password_of_its_own(flower):
    sockets = flower.process.net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    for path in ("/tasks", "/metrics"):
        assert flower.request("GET", path, auth=None).status_code == 401
        assert flower.get(path).ok


@pytest.mark.parametrize(
    ("command", "variables"),
    [
        ([RWT, "flower", "--address", "0.0.0.0"], {}),
        ([*programs.FLOWER, "--address=0.0.0.0"], {"FLOWER_UNAUTHENTICATED_API": "1"}),
        (programs.FLOWER, {"FLOWER_ADDRESS": "", "FLOWER_BASIC_AUTH": "rwt:"}),
    ],
)
def test_beyond_loopback_it_needs_a_login_however_it_is_started(cluster, command, variables):
    # Redis holds this port, so a Flower that ignored the rule still couldn't listen.
    environment = cluster.environment() | variables | {"FLOWER_PORT": str(cluster.server.port)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, "FLOWER_BASIC_AUTH" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("address", "is_open"),
    [
        ("", True),
        ("0.0.0.0", True),
        ("::", True),
        ("0", True),
        ("127.0.0.2", False),
        ("::1", False),
    ],
)
def test_every_way_to_say_all_addresses_needs_a_login(address, is_open):
    chosen = {"address": address, "auth": "", "unix_socket": ""}
    assert bool(_why_unsafe(SimpleNamespace(basic_auth=None, **chosen))) == is_open
    assert _why_unsafe(SimpleNamespace(basic_auth=["rwt:secret"], **chosen)) is None


def test_without_a_login_its_api_is_closed(cluster):
    started = Flower(free_port(), None)
    environment = cluster.environment() | {"FLOWER_PORT": str(started.port)}
    with running(programs.FLOWER, cluster.folder / "open.log", environment):
        wait_until(started.serves, START_SECONDS, "Flower to start")
        assert started.get(f"/task/{cluster.client.submit(EDGES).id}").ok
        assert started.request("GET", "/api/task/info/any").status_code == 401


def test_a_port_that_is_taken_gets_one_sentence(cluster):
    done = spawn_rwt("flower", "--port", cluster.server.port, env=cluster.environment())
    (sentence,) = done.stderr.splitlines()
    assert (done.returncode, "already in use" in sentence) == (2, True)


def test_a_job_from_before_its_start_is_listed_and_can_be_cancelled(cluster, flower):
    job = cluster.early_job
    (row,) = wait_until(lambda: flower.search("seed=5")).values()
    assert (row["uuid"], row["name"], row["state"]) == (job.id, "rwt.signature", "RECEIVED")
    assert 'id="task-revoke"' in flower.get(f"/task/{job.id}").text
    wait_until(lambda: sum(flower.queues().values()), what="the job to count as waiting")
    assert flower.request("POST", f"/api/task/revoke/{job.id}").ok
    assert job.status().state == "cancelled"
    assert flower.task(job.id, "REVOKED")


def test_a_job_has_its_page_at_once(cluster, flower):
    assert "waiting" in flower.get(f"/task/{cluster.client.submit(EDGES).id}").text
    assert flower.request("GET", "/task/no-such-job").status_code == 404


def test_another_apps_task_is_listed_while_it_waits_in_the_queue(cluster, flower):
    with sender(cluster) as app:
        graph = {"uri": "memory://ann:sesame@graphs/wednesday.csv"}
        task = app.send_task(
            "rwt.signature", kwargs={"graph": graph}, queue="rwt", ignore_result=True
        )
    (row,) = wait_until(lambda: flower.search("wednesday.csv")).values()
    assert (row["uuid"], row["state"]) == (task.id, "RECEIVED")
    assert "sesame" not in row["kwargs"]
    refused = flower.request("POST", f"/api/task/revoke/{task.id}")
    assert (refused.status_code, "No worker" in refused.text) == (503, True)


def test_jobs_and_tasks_that_redis_lost_are_shown_as_failed(cluster, flower):
    with sender(cluster) as app:
        lost = [cluster.client.submit(EDGES).id]
        lost.append(app.send_task("rwt.signature", queue="rwt", ignore_result=True).id)
        wait_until(lambda: all(flower.search(id) for id in lost))
        cluster.redis.flushall()
        later = app.send_task("rwt.signature", queue="rwt", ignore_result=True).id
    for id in lost:
        assert "Redis lost it" in flower.task(id, "FAILURE")["result"]
    assert flower.task(later, "RECEIVED")
