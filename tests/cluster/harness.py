"""Real Redis servers and real workers on loopback, for tests and benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from rwt_producer import Client
from tests.cluster.forking import Forked

ROOT = Path(__file__).parents[2]
START_SECONDS = 120  # the first worker on a machine compiles the kernels


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=30, what="the condition"):
    """Poll until `condition()` is true, and return its value. The pace slows as the wait grows."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, f"Waited {seconds} s for {what}."
        time.sleep(min(0.005 + waited / 10, 0.05))
    return value


def redis_program():
    found = shutil.which("redis-server") or shutil.which("valkey-server")
    assert found, "Put redis-server or valkey-server on PATH; `make test` does."
    return found


def clean_environment(**settings):
    """This process's variables, with `settings` as the only RWT_* ones."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("RWT_")}
    return kept | {f"RWT_{name.upper()}": str(value) for name, value in settings.items()}


class RedisServer:
    """`arguments` go to the server, such as `"--appendonly", "yes"`."""

    host, launcher = "127.0.0.1", ()

    def __init__(self, folder, *arguments, password=None):
        self.folder, self.port = Path(folder), free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.arguments = [*arguments, *(["--requirepass", password] if password else [])]
        self.url = f"redis://{f':{password}@' if password else ''}{self.host}:{self.port}/0"
        self.redis = redis.Redis(
            self.host, self.port, password=password, retry=Retry(NoBackoff(), 1)
        )
        self.start()

    def start(self):
        place = ["--bind", self.host, "--port", str(self.port), "--dir", str(self.folder)]
        quiet = ["--save", "", "--logfile", "redis.log"]
        self.process = subprocess.Popen(
            [*self.launcher, redis_program(), *place, *quiet, *self.arguments]
        )
        wait_until(self._answers, what="Redis to start")

    def kill(self):
        self.redis.close()
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "redis.log").read_text()
        with suppress(redis.ConnectionError):
            return self.redis.ping()
        return False


class Worker:
    """A worker and its pool, in a process group of their own."""

    def __init__(self, log, environment, module="rwt_workers", launcher=()):
        self.log_path, self.environment = Path(log), environment
        with self.log_path.open("ab") as file:
            if "pytest" in sys.modules:  # benchmarks measure a worker as users start it
                self.process = Forked(module, environment, ROOT, self.log_path)
            else:
                self.process = subprocess.Popen(
                    [*launcher, sys.executable, "-m", module],
                    env=environment,
                    cwd=ROOT,
                    stdout=file,
                    stderr=file,
                    start_new_session=True,
                )
        self.name = f"rwt-{self.process.pid}@{socket.gethostname()}"

    def log(self):
        return self.log_path.read_text()

    def children(self):
        return psutil.Process(self.process.pid).children()

    def signal(self, number):
        """Signal the worker and its pool."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.wait()


class Cluster:
    """Redis, data servers and workers of one process each, all ended by `close` or `with`.

    Keywords are settings, such as `lease_seconds=1`. Each worker has its own shard cache.
    """

    def __init__(
        self,
        folder,
        workers=2,
        *,
        data_servers=0,
        redis_arguments=(),
        password=None,
        server_kind=RedisServer,
        module="rwt_workers",
        **settings,
    ):
        self.folder, self.module = Path(folder), module
        self.servers, self.workers, self.client = [], [], None
        try:
            for index in range(1 + data_servers):
                home = self.folder / f"redis-{index}"
                self.servers.append(server_kind(home, *redis_arguments, password=password))
            self.server, *self.data_servers = self.servers
            self.url, self.redis = self.server.url, self.server.redis
            data_urls = [server.url for server in self.data_servers]
            self.settings = {"redis_url": self.url, "data_urls": ",".join(data_urls)} | settings
            self.client = Client(self.url, data_urls)
            for worker in [self.start_worker(wait=False) for _ in range(workers)]:
                self.wait_for(worker)
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def environment(self, **settings):
        """The variables that point a command at this cluster."""
        return clean_environment(**self.settings | settings)

    def start_worker(self, wait=True, module=None, launcher=(), **settings):
        home = self.folder / f"worker-{len(self.workers)}"
        environment = self.environment(
            **{"concurrency": 1, "cache_dir": home} | self.settings | settings
        )
        worker = Worker(home.with_suffix(".log"), environment, module or self.module, launcher)
        self.workers.append(worker)
        return self.wait_for(worker) if wait else worker

    def wait_for(self, worker):
        def ready():
            assert worker.process.poll() is None, worker.log()
            return any(info.name == worker.name for info in self.client.workers())

        wait_until(ready, START_SECONDS, "a worker to start")
        return worker

    def close(self):
        if self.client:
            self.client.close()
        for process in (*self.workers, *self.servers):
            process.kill()
