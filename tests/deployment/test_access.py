"""A Redis user with the rights that the manual lists, and with fewer."""

import re

import pytest
from celery import chain, chord

from rwt_producer import Client
from tests.cluster.harness import ROOT, Cluster, wait_until
from tests.cluster.support import EDGES, QUICK, in_process, run_rwt, sender
from tests.deployment.support import flower_for

pytestmark = pytest.mark.slow


def user_url(cluster, *changes):
    """Make the manual's user."""
    manual = (ROOT / "docs" / "service.md").read_text()
    (rules,) = re.findall(r"^ACL SETUSER rwt (.*?)\n```", manual, re.M | re.S)
    cluster.redis.execute_command("ACL SETUSER", "rwt", *rules.split(), *changes)
    return f"redis://rwt:password@127.0.0.1:{cluster.server.port}/0"


@pytest.mark.parametrize("changes", [[], ["-info"]], ids=["as documented", "without INFO"])
def test_the_documented_rights_are_enough(tmp_path, changes):
    with Cluster(tmp_path, 0) as cluster, Client(url := user_url(cluster, *changes)) as client:
        cluster.start_worker(redis_url=url)
        environment = cluster.environment(redis_url=url)
        assert client.submit(EDGES, shards=2, **QUICK).result(30) == in_process()
        with sender(cluster) as app:
            kwargs = {"graph": {"edges": EDGES}, **QUICK}
            sides = [app.signature("rwt.signature", (), kwargs, queue="rwt") for _ in "abc"]
            compared = chord(sides[:2])(app.signature("rwt.compare", queue="rwt"))
            assert compared.get(timeout=30)["score"] == 0
            chain(sides[2], app.signature("shop.store")).delay().parent.get(timeout=30)
        done = run_rwt(environment, "doctor")
        assert (done.returncode, "A tiny job took" in done.stdout) == (0, True)
        assert ("refuses INFO" in done.stdout) == bool(changes)
        if not changes:
            with flower_for(environment, tmp_path / "flower.log") as flower:
                flower.everything()
        refused = {entry["object"] for entry in cluster.redis.acl_log()}
        assert refused == ({"info"} if changes else set())


def test_a_worker_that_loses_its_channels_leaks_no_connections_and_is_found_out(tmp_path):
    with Cluster(tmp_path, 0) as cluster:
        worker = cluster.start_worker(redis_url=(url := user_url(cluster)))
        user_url(cluster, "resetchannels")
        wait_until(lambda: worker.log().count("Connection to broker lost") >= 10)
        assert cluster.redis.info("clients")["connected_clients"] < 25
        assert run_rwt(cluster.environment(redis_url=url), "doctor", "--local").returncode == 3


def test_a_user_without_channels_is_told_what_to_add(tmp_path):
    with Cluster(tmp_path, 0) as cluster:
        url = user_url(cluster, "resetchannels")
        worker = cluster.start_worker(wait=False, redis_url=url)
        done = run_rwt(cluster.environment(redis_url=url), "doctor")
        assert (done.returncode, worker.process.wait(60)) == (3, 3)
        assert "&/0.rwt.pidbox" in done.stdout
        assert "&/0.rwt.pidbox" in worker.log()
