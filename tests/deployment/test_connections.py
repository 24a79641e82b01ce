"""Clusters whose Redis is behind TLS or Sentinel."""

import re
import socket
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import quote

import pytest
import redis
import trustme

import rwt
from rwt_producer import Client
from tests.cluster.harness import (
    START_SECONDS,
    RedisServer,
    clean_environment,
    free_port,
    redis_program,
    wait_until,
)
from tests.cluster.support import EDGES, QUICK, in_process, run_rwt
from tests.deployment.support import RWT, flower_for, running

pytestmark = pytest.mark.slow

PASSWORD, SENTINEL_PASSWORD = "tr0ub4dor/@;#", "sentry-word"
LOGIN = f":{quote(PASSWORD, safe='')}@"


@contextmanager
def served(url, folder):
    """A client, a worker and Flower. At the end, none has shown a password."""
    environment = clean_environment(redis_url=url, cache_dir=folder, concurrency=1)
    logs = folder / "worker.log", folder / "flower.log"
    with Client(url) as client, running([RWT, "worker"], logs[0], environment):
        wait_until(client.workers, START_SECONDS, "the worker")
        with flower_for(environment, logs[1]) as flower:
            yield client, flower
            doctor = run_rwt(environment, "doctor")
            assert doctor.returncode == 0, doctor.stdout
            shown = doctor.stdout + flower.everything() + "".join(log.read_text() for log in logs)
    for secret in (PASSWORD.partition("/")[0], SENTINEL_PASSWORD):
        assert not re.findall(f".{{0,80}}{secret}", shown)


def assert_flower_runs_a_job(flower):
    request = {"kwargs": {"graph": {"edges": EDGES}, **QUICK}, "timeout": 40}
    answer = flower.request("POST", "/api/task/apply/rwt.signature", json=request)
    assert answer.ok, answer.text
    assert rwt.Signature.from_dict(answer.json()["result"]) == in_process()
    assert flower.task(answer.json()["task-id"], "SUCCESS")["name"] == "rwt.signature"


@pytest.fixture
def tls(tmp_path):
    """The port of a server that asks for a password and a client's certificate."""
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pem = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    pem.write_to_path(tmp_path / "own.pem")
    server = RedisServer(
        tmp_path,
        *["--tls-port", str(port), "--tls-ca-cert-file", "ca.pem"],
        *["--tls-cert-file", "own.pem", "--tls-key-file", "own.pem"],
        password=PASSWORD,
    )
    yield port
    server.kill()


def tls_url(port, folder, host="127.0.0.1", authority="ca.pem"):
    files = f"ssl_ca_certs={folder / authority}&ssl_certfile={folder / 'own.pem'}"
    return f"rediss://{LOGIN}{host}:{port}/1?{files}"


def test_clients_workers_and_flower_work_over_tls(tls, tmp_path):
    with served(tls_url(tls, tmp_path), tmp_path) as (client, flower):
        assert client.submit(EDGES, shards=3, **QUICK).result(60) == in_process()
        assert_flower_runs_a_job(flower)
        assert flower.get("/api/queues/length").json()["active_queues"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"authority": "other.pem"}, "certificate verify failed"),
        ({"host": "localhost"}, "mismatch"),
        ({"authority": "missing.pem"}, "No such file"),
    ],
)
def test_a_server_that_cannot_be_verified_is_refused(tls, tmp_path, change, cause):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    done = run_rwt(clean_environment(redis_url=tls_url(tls, tmp_path, **change)), "doctor")
    assert done.returncode == 3
    assert cause in done.stdout


class Replicated:
    """A master, its replica, and a sentinel that the URL names after one that is down."""

    def __init__(self, folder, stack):
        self.master = self._server(folder / "master", stack)
        follow = "--replicaof", "127.0.0.1", str(self.master.port)
        self.replica = self._server(folder / "replica", stack, *follow)
        wait_until(lambda: self.replica.redis.info()["master_link_status"] == "up")
        port, config = free_port(), folder / "sentinel.conf"
        config.write_text(
            f"bind 127.0.0.1\nport {port}\ndir {folder}\nrequirepass {SENTINEL_PASSWORD}\n"
            f"sentinel monitor graphs 127.0.0.1 {self.master.port} 1\n"
            f'sentinel auth-pass graphs "{PASSWORD}"\n'
            "sentinel down-after-milliseconds graphs 2000\n"
            "sentinel failover-timeout graphs 5000\n"
        )
        command = [redis_program(), config, "--sentinel"]
        stack.enter_context(running(command, folder / "sentinel.log", None))
        self.sentinel = stack.enter_context(
            redis.Redis("127.0.0.1", port, password=SENTINEL_PASSWORD)
        )
        wait_until(self._knows_the_replica)
        # Sentinel demotes an old master after four such periods, of 2 s each by default.
        self.sentinel.execute_command("SENTINEL DEBUG", "publish-period", 500, "info-period", 500)
        down = stack.enter_context(socket.socket())  # ours, and never listening
        down.bind(("127.0.0.1", 0))
        self.url = (
            f"sentinel://{LOGIN}127.0.0.1:{down.getsockname()[1]}/0;sentinel://127.0.0.1:{port}"
            f"?master_name=graphs&sentinel_password={SENTINEL_PASSWORD}"
        )

    def _server(self, folder, stack, *arguments):
        arguments = "--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0", *arguments
        server = RedisServer(folder, *arguments, password=PASSWORD)
        stack.callback(server.kill)
        return server

    def _knows_the_replica(self):
        with suppress(redis.ConnectionError):
            replicas = self.sentinel.sentinel_slaves("graphs")
            return any(replica.get("master-link-status") == "ok" for replica in replicas)


@pytest.fixture
def replicated(tmp_path):
    with ExitStack() as stack:
        yield Replicated(tmp_path, stack)


@pytest.mark.parametrize("fault", ["the master dies", "a planned failover"])
def test_a_job_and_flower_outlive_a_failover(replicated, tmp_path, fault):
    options = {"iterations": 100, "runs": 1}
    with served(replicated.url, tmp_path) as (client, flower):
        assert_flower_runs_a_job(flower)
        job = client.submit(EDGES, shards=2, **options)
        assert (
            wait_until(lambda: (status := job.status()).iteration >= 3 and status).phase == "walk"
        )
        sent = []
        if fault == "the master dies":
            replicated.master.kill()
        else:
            replicated.sentinel.sentinel_failover("graphs")
            # Until Sentinel demotes it, the old master takes writes that will be lost.
            while replicated.master.redis.info()["role"] != "slave":
                sent.append(client.submit(EDGES, shards=2, **QUICK))
                time.sleep(0.2)
        assert job.result(60) == rwt.signature(EDGES, **options)
        assert all(other.result(60) == in_process() for other in sent)
        assert replicated.replica.redis.info()["role"] == "master"
        flower.wait_to_hear_a_worker()
        assert_flower_runs_a_job(flower)
        assert replicated.replica.redis.exists(f"rwt:job:{job.id}")


def test_doctor_tells_a_sentinel_from_a_server(replicated):
    port = replicated.sentinel.get_connection_kwargs()["port"]
    url = f"redis://:{SENTINEL_PASSWORD}@127.0.0.1:{port}"
    done = run_rwt(clean_environment(redis_url=url), "doctor")
    assert done.returncode == 3
    assert "Use a sentinel:// URL." in done.stdout
