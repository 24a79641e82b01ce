"""`rwt doctor` on servers that are set up well and badly."""

import json
import socket

import pytest

import rwt
from rwt.service.connection import Address
from rwt.service.records import WorkerInfo
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt_producer import doctor
from rwt_producer.doctor import examine
from tests.cluster.harness import Cluster, clean_environment, free_port, wait_until
from tests.cluster.support import run_rwt
from tests.deployment.support import PASSWORD

SOUND = "--appendonly", "yes", "--maxmemory", "64mb"


def findings(url, local=False, **settings):
    """The checks that aren't ok, but for the trial, which needs a real worker."""
    checks = examine(Settings(redis_url=url, lease_seconds=0.01, **settings), local)
    return {c.name: c for c in checks if c.state != "ok" and c.name != "trial"}


def beat(url, **fields):
    """One heartbeat, as of a worker elsewhere."""
    usual = {"name": "rwt-1@elsewhere", "version": rwt.__version__, "host": "h", "data_servers": 0}
    store = Store(Settings(redis_url=url, lease_seconds=60))
    store.run("sweep", worker=WorkerInfo(slots=2, busy=0, **usual | fields), holders=[], dead=[])
    store.close()


@pytest.mark.slow
def test_a_sound_cluster_passes_until_its_worker_is_killed(tmp_path):
    with Cluster(tmp_path, 1, password=PASSWORD, redis_arguments=SOUND, lease_seconds=2) as cluster:
        environment = cluster.environment()
        done = run_rwt(environment, "doctor", "--json")
        report = json.loads(done.stdout)
        assert (done.returncode, report["healthy"]) == (0, True)
        names = "redis", "eviction", "memory", "persistence", "workers", "version", "jobs", "trial"
        assert [(c["name"], c["state"]) for c in report["checks"]] == [(n, "ok") for n in names]
        assert run_rwt(environment, "doctor", "--local").returncode == 0
        (key,) = cluster.redis.keys("*doctor*")  # a job that vanished would be taken for lost
        assert cluster.client.status(key.decode().removeprefix("rwt:job:")).state == "succeeded"
        assert cluster.redis.ttl(key) > 0

        cluster.redis.config_set("maxmemory", 0)
        warned = run_rwt(environment, "doctor")
        assert (warned.returncode, "warning" in warned.stdout) == (0, True)

        cluster.workers[0].kill()
        wait_until(lambda: not cluster.client.workers())
        cluster.client.submit([(0, 1)])
        done = run_rwt(environment, "doctor")
        assert done.returncode == 3
        assert "Start one with `rwt worker`." in done.stdout
        assert "1 queued or running" in done.stdout
        assert PASSWORD not in done.stdout + done.stderr


def test_a_worker_that_looks_alive_and_takes_no_job_is_a_problem(start_redis):
    url = start_redis(*SOUND).url
    beat(url)
    done = run_rwt(clean_environment(lease_seconds=0.5), "doctor", "--redis", url)
    assert (done.returncode, "No worker finished a tiny job." in done.stdout) == (3, True)


def test_a_valkey_sentinel_is_told_from_a_server():
    info = {"redis_version": "7.2.4", "server_name": "valkey", "server_mode": "sentinel"}
    assert "is a sentinel" in doctor._server(info, Address("redis://127.0.0.1")).found


def test_risks_are_warnings(start_redis):
    url = start_redis().url
    beat(url)
    found = findings(url)
    assert {name: check.state for name, check in found.items()} == {
        "memory": "warning",
        "persistence": "warning",
    }
    assert "appendonly yes" in found["persistence"].advice


def test_an_evicting_server_is_a_problem_also_where_config_is_switched_off(start_redis):
    evicting = "--maxmemory-policy", "volatile-lru", "--rename-command", "CONFIG", ""
    check = findings(start_redis(*SOUND, *evicting).url)["eviction"]
    assert check.state == "problem"
    assert "maxmemory-policy noeviction" in check.advice


@pytest.mark.parametrize(("share", "state"), [(0.8, "warning"), (0.95, "problem")])
def test_memory_that_runs_short_is_reported(start_redis, share, state):
    server = start_redis(*SOUND)
    server.redis.setrange("ballast", 30 << 20, "x")  # made in place, with no buffer to free
    server.redis.config_set("maxmemory", int(server.redis.info()["used_memory"] / share))
    assert findings(server.url)["memory"].state == state


def test_a_server_that_cannot_save_is_a_problem(start_redis):
    server = start_redis()
    (server.folder / "dump.rdb").mkdir()
    server.redis.bgsave()
    wait_until(lambda: findings(server.url)["persistence"].state == "problem")


def test_a_replica_and_a_redis_cluster_are_problems(start_redis):
    replica = start_redis("--replicaof", "127.0.0.1", str(start_redis().port))
    assert "is a replica" in findings(replica.url)["redis"].found
    clustered = start_redis("--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    assert "Redis Cluster" in findings(clustered.url)["redis"].found


def test_a_wrong_password_and_a_server_that_is_down_are_each_said_once(start_redis):
    server = start_redis()
    (check,) = examine(Settings(redis_url=server.url.replace(PASSWORD, "mistaken")))
    assert (check.state, "password" in check.found) == ("problem", True)
    assert "mistaken" not in check.found
    server.kill()
    for local in (False, True):
        (check,) = examine(Settings(redis_url=server.url), local)
        assert (check.state, "Can't reach" in check.found) == ("problem", True)


def test_each_data_server_is_checked_and_must_be_known_to_the_workers(start_redis):
    main, data = start_redis(*SOUND), start_redis(*SOUND, "--maxmemory-policy", "allkeys-lru")
    beat(main.url)
    assert findings(main.url) == {}
    found = findings(main.url, data_urls=(data.url,))
    assert found.keys() == {"eviction", "data servers"}
    assert "RWT_DATA_URLS" in found["data servers"].advice


def test_a_worker_of_another_release_is_named_and_a_later_patch_is_fine(start_redis):
    url = start_redis(*SOUND).url
    beat(url, version=f"{rwt.__version__}.post1")
    assert findings(url) == {}
    beat(url, name="rwt-2@elsewhere", version="99.0.0")
    assert "rwt-2@elsewhere runs 99.0.0" in findings(url)["version"].found


def test_the_local_check_needs_a_worker_here_and_nothing_else(start_redis):
    url = start_redis("--maxmemory-policy", "allkeys-lru").url
    beat(url)
    assert findings(url, local=True)["workers"].state == "problem"
    beat(url, name=f"rwt-2@{socket.gethostname()}", version="99.0.0")
    assert findings(url, local=True) == {}
