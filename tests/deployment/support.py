"""Programs as a user starts them, and Flower as a user reaches it."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

from rwt_producer import programs
from tests.cluster.harness import START_SECONDS, clean_environment, free_port, wait_until

RWT = str(Path(sys.executable).with_name("rwt"))
PASSWORD = "correct-horse"
ENDLESS = {"shards": 4, "iterations": 1000, "runs": 1}  # far longer than any test waits


@contextmanager
def running(command, log, environment, **keywords):
    """A process that is killed at the end, with its group."""
    with Path(log).open("ab") as file:
        process = subprocess.Popen(
            command, env=environment, stdout=file, stderr=file, start_new_session=True, **keywords
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def alive(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(lives, processes))


class Flower:
    def __init__(self, port, login):
        self.port, self.login = port, login

    def request(self, method, path, **keywords):
        with requests.Session() as session:
            session.trust_env = False
            keywords = {"auth": self.login, "timeout": 60} | keywords
            return session.request(method, f"http://127.0.0.1:{self.port}{path}", **keywords)

    def get(self, path):
        answer = self.request("GET", path)
        assert answer.status_code == 200, (path, answer.text)
        return answer

    def search(self, query):
        return self.request("GET", "/api/tasks", params={"search": query}).json()

    def inner_tasks(self, job):
        """From the job's page: each task's state, worker, runtime and error, by description."""
        table = self.get(f"/task/{job}").text.partition('id="inner-tasks"')[2]
        cells = iter(re.findall(r"<td>(.*?)</td>", table, re.DOTALL))
        return {task: rest for task, *rest in zip(*[cells] * 5, strict=True)}

    def queues(self):
        found = self.get("/api/queues/length").json()["active_queues"]
        return {queue["name"]: queue["messages"] for queue in found}

    def serves(self):
        with suppress(requests.ConnectionError):
            return self.request("GET", "/healthcheck").ok
        return False

    def online(self):
        """The names of the workers that it shows as online."""
        with suppress(requests.ConnectionError):
            return {
                w["hostname"] for w in self.get("/workers?json=1").json()["data"] if w["status"]
            }
        return set()

    def wait_to_hear_a_worker(self):
        """Events that are sent while it reconnects never reach it."""
        since = time.time()

        def heard():
            workers = self.get("/workers?json=1").json()["data"]
            return any(beat > since for worker in workers for beat in worker["heartbeats"])

        wait_until(heard, what="Flower to hear a heartbeat")

    def task(self, id, state):
        """Wait until it shows the task in this state."""

        def shown():
            answer = self.request("GET", f"/api/task/info/{id}")
            return answer.ok and answer.json()["state"] == state and answer.json()

        return wait_until(shown, what=f"Flower to show {id} as {state}")

    def worker_of(self, id):
        """Who ended a job. An event tells, which may come after the job's state."""
        return wait_until(lambda: self.task(id, "SUCCESS")["worker"], what="the job's worker")

    def everything(self):
        """The text of each page and API answer that tells of Redis or of a worker."""
        workers = wait_until(lambda: self.get("/api/workers?refresh=1").json())
        pages = "/", "/tasks", "/broker", "/metrics", "/api/workers", "/api/queues/length"
        paths = [*pages, "/api/tasks?limit=200", *(f"/worker/{name}" for name in self.online())]
        assert all("conf" in worker for worker in workers.values())
        return "\n".join(self.request("GET", path).text for path in paths)


@contextmanager
def flower_for(environment, log):
    """Flower by itself, once it sees a worker."""
    flower = Flower(free_port(), ("rwt", "flower-secret"))
    own = {"PORT": str(flower.port), "BASIC_AUTH": ":".join(flower.login)}
    variables = environment | {f"FLOWER_{name}": value for name, value in own.items()}
    with running(programs.FLOWER, log, variables) as process:
        wait_until(lambda: process.poll() or flower.online(), START_SECONDS, "Flower")
        assert process.poll() is None, log.read_text()
        yield flower


class Up:
    """`rwt up`, with `folder / "tmp"` for its temporary files."""

    def __init__(self, folder, *arguments, **variables):
        self.temporary, self._errors = folder / "tmp", folder / "stderr"
        self.temporary.mkdir()
        with self._errors.open("wb") as errors:
            self.process = subprocess.Popen(
                [RWT, "up", *map(str, arguments)],
                env=clean_environment() | {"TMPDIR": str(self.temporary)} | variables,
                cwd=folder,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate()

    def ready(self):
        """Read what `--json` prints."""
        line = self.process.stdout.readline()
        assert line, self.errors()
        self.access = json.loads(line)
        self.url = self.access["redis_url"]
        port = requests.utils.urlparse(self.access["flower_url"]).port
        self.flower = Flower(port, (self.access["flower_user"], self.access["flower_password"]))
        self.passwords = requests.utils.urlparse(self.url).password, self.flower.login[1]
        return self

    def errors(self):
        return self._errors.read_text()

    def logs(self):
        return "".join(path.read_text() for path in Path(self.access["logs"]).glob("*.log"))

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)
