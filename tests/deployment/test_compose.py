"""docker-compose.yml and the Dockerfile, as far as they can be tried with no Docker engine."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from rwt_producer import Client
from tests.cluster.harness import ROOT, START_SECONDS, clean_environment, free_port, wait_until
from tests.cluster.support import EDGES, QUICK, in_process, run_rwt
from tests.deployment.support import RWT, Flower, running

PASSWORDS = {"REDIS_PASSWORD": "first-secret", "FLOWER_PASSWORD": "second-secret"}
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def configure(folder, **variables):
    """In a folder of its own, where no developer's .env or worker.env is read."""
    if not (program := shutil.which("docker-compose")):
        pytest.skip("docker-compose isn't on PATH")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    command = [program, "config", "--format", "json"]
    variables |= {"HOME": str(folder)}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    (tmp_path / "worker.env").write_text("RWT_CONCURRENCY=1\n")
    done = configure(tmp_path, **PASSWORDS)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))["services"]


@pytest.mark.parametrize("name", PASSWORDS)
def test_there_is_no_default_password(tmp_path, name):
    done = configure(tmp_path, **PASSWORDS | {name: ""})
    assert done.returncode
    assert name in done.stderr


def test_ports_are_on_loopback_and_workers_can_be_scaled(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 2
    assert not services["worker"].keys() & {"ports", "container_name", "hostname"}


def test_nothing_runs_as_root(services):
    assert services["redis"]["user"] == "redis"
    assert int(re.findall(r"^USER (.+)", DOCKERFILE, re.MULTILINE)[-1]) > 0


class Plain:
    """A service as a plain process, on loopback and on free ports."""

    def __init__(self, service, folder, ports):
        text = json.dumps(service).replace("0.0.0.0", "127.0.0.1").replace("@redis:", "@127.0.0.1:")
        text = re.sub(r"\b(6379|5555)\b", lambda found: str(ports[found[0]]), text)
        self.service, self.folder = json.loads(text), folder
        self.environment = clean_environment(cache_dir=folder) | self.service["environment"]
        self.environment["PATH"] = os.pathsep.join([str(Path(RWT).parent), os.environ["PATH"]])

    def start(self, stack):
        command = [*(self.service["entrypoint"] or []), *self.service["command"]]
        log = self.folder / "services.log"
        return stack.enter_context(running(command, log, self.environment, cwd=self.folder))

    def healthy(self):
        kind, *command = self.service["healthcheck"]["test"]
        assert kind == "CMD"
        return not subprocess.run(command, env=self.environment, capture_output=True).returncode


@pytest.mark.slow
def test_its_commands_make_a_sound_cluster_that_outlives_a_restart_of_redis(services, tmp_path):
    if not shutil.which("redis-cli"):
        pytest.skip("redis-cli isn't on PATH")
    ports = {"6379": free_port(), "5555": free_port()}
    redis, worker, monitor = (
        Plain(services[name], tmp_path, ports) for name in ("redis", "worker", "flower")
    )
    flower = Flower(ports["5555"], ("rwt", PASSWORDS["FLOWER_PASSWORD"]))
    with ExitStack() as stack, Client(worker.environment["RWT_REDIS_URL"]) as client:
        assert not redis.healthy()
        server = redis.start(stack)
        wait_until(redis.healthy, what="Redis's health check")
        assert not worker.healthy()
        processes = [server, worker.start(stack), monitor.start(stack)]
        wait_until(client.workers, START_SECONDS, "the worker")
        wait_until(flower.online, START_SECONDS, "Flower")
        assert worker.healthy()
        assert [info.slots for info in client.workers()] == [1]  # from worker.env

        checks = json.loads(run_rwt(worker.environment, "doctor", "--json").stdout)["checks"]
        assert {check["state"] for check in checks} == {"ok"}
        open_url = f"redis://127.0.0.1:{ports['6379']}"
        assert "password" in run_rwt(worker.environment, "doctor", "--redis", open_url).stdout
        assert flower.request("GET", "/tasks", auth=None).status_code == 401
        job = client.submit(EDGES, shards=2, **QUICK)
        flower.task(job.id, "SUCCESS")
        shown = repr([psutil.Process(process.pid).cmdline() for process in processes])

        server.terminate()
        assert server.wait(30) == 0
        redis.start(stack)
        wait_until(redis.healthy, what="Redis's health check")
        assert job.result(60) == in_process()
        job = client.submit(EDGES, **QUICK)
        assert job.result(60) == in_process()
    shown += (tmp_path / "services.log").read_text()
    assert not any(password in shown for password in PASSWORDS.values())


@pytest.mark.slow
def test_the_image_warms_its_kernels_with_no_server(tmp_path):
    (step,) = re.findall(r"^RUN (\[.*\])$", DOCKERFILE, re.MULTILINE)
    program, *arguments = json.loads(step)
    environment = clean_environment() | {"NUMBA_DEBUG_CACHE": "1"}
    done = subprocess.run(
        [Path(RWT).with_name(program), *arguments],
        env=environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"\[cache\] data (saved to|loaded from) .*walk", done.stdout)
