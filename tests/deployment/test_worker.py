"""`rwt worker`: its settings, its refusals, and an upgrade under load."""

import psutil
import pytest

import rwt
from tests.cluster.harness import START_SECONDS, clean_environment, wait_until
from tests.cluster.support import EDGES, QUICK, GatedCluster, in_process
from tests.commands import spawn_rwt
from tests.deployment.support import PASSWORD, RWT, alive, running


@pytest.mark.slow
def test_a_worker_serves_and_is_replaced_by_a_later_patch_under_a_running_job(tmp_path):
    log, options = tmp_path / "old.log", {"iterations": 12, "runs": 1}
    environment = clean_environment(cache_dir=tmp_path, concurrency=1)
    with GatedCluster(tmp_path, 0, password=PASSWORD, lease_seconds=5) as cluster:
        client = cluster.client
        command = [RWT, "worker", "--redis", cluster.url, "--concurrency", "2"]
        with running(command, log, environment) as old:
            (info,) = wait_until(client.workers, START_SECONDS, "the worker")
            assert info.slots == 2
            processes = [psutil.Process(old.pid), *psutil.Process(old.pid).children()]
            assert PASSWORD not in repr([process.cmdline() for process in processes])
            assert client.submit(EDGES, **QUICK).result(60) == in_process()

            later = f"{rwt.__version__}.post1"
            cluster.start_worker(pretend_version=later)
            cluster.order("shard", "pause")  # which only the later worker obeys
            job = client.submit(EDGES, shards=3, **options)
            cluster.caught("shard")
            wait_until(lambda: f"{job.id}.shard" in log.read_text(), what="the old worker's share")
            old.terminate()
            assert old.wait(60) == 0
            assert not alive(processes)
        cluster.open_gates()
        assert job.result(60) == rwt.signature(EDGES, **options)
        assert [worker.version for worker in client.workers()] == [later]
    assert job.id in log.read_text()
    assert PASSWORD not in log.read_text()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "--redis URL or RWT_REDIS_URL"),
        ({"redis_url": f"http://:{PASSWORD}@127.0.0.1"}, "A Redis URL looks like"),
        ({"redis_url": "unused", "lease_seconds": "soon"}, "RWT_LEASE_SECONDS"),
    ],
)
def test_a_bad_setting_gets_one_sentence(settings, cause):
    done = spawn_rwt("worker", env=clean_environment(**settings))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert cause in line
    assert PASSWORD not in line


def test_a_wrong_password_or_a_server_that_is_down_gets_one_sentence(start_redis):
    server = start_redis()

    def refusal(url):
        done = spawn_rwt("worker", "--redis", url)
        (line,) = done.stderr.splitlines()
        assert done.returncode == 3
        return line

    assert "wants another user or password" in refusal(server.url.replace(PASSWORD, "mistaken"))
    server.kill()
    assert "Can't reach Redis" in refusal(server.url)
