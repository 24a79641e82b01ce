"""A whole cluster on this machine's loopback: Redis, workers and Flower."""

import logging
import os
import secrets
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import psutil

from rwt.errors import OptionError, ServiceError
from rwt.options import thread_count
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt_producer import programs
from rwt_producer.doctor import server_checks

logger = logging.getLogger("rwt")

LOOPBACK = "127.0.0.1"
FLOWER_USER = "rwt"
START_SECONDS = 600  # the first start compiles the kernels
POLL_SECONDS = 0.1


class Access(msgspec.Struct, frozen=True, kw_only=True):
    """How to reach a stack."""

    redis_url: str
    flower_url: str
    flower_user: str
    flower_password: str
    logs: str


class Program:
    """A process and its children, in a session of their own, where Ctrl-C doesn't reach."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        folder: Path,
        variables: dict[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        self.name, self._log = name, folder / f"{name}.log"
        self._command, self._variables, self._cwd = command, variables, cwd
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                env=self._variables,
                cwd=self._cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def kill(self) -> None:
        if self._process:
            # macOS says "not permitted" of a group that has only dead members.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        return self._process.pid if self._process and self._process.poll() is None else None

    def require_running(self) -> None:
        if not self.pid:
            lines = self._log.read_text(errors="replace").strip().splitlines() or [""]
            raise ServiceError(f"{self.name} stopped, and its log ends: {lines[-1]}")


class Stack:
    """The programs of one cluster, with their files in `folder`."""

    def __init__(
        self, folder: Path, workers: int, concurrency: int | None, redis_port: int, flower_port: int
    ) -> None:
        redis_password, flower_password = secrets.token_hex(16), secrets.token_hex(16)
        url = f"redis://:{redis_password}@{LOOPBACK}:{redis_port}/0"
        self.access = Access(
            redis_url=url,
            flower_url=f"http://{LOOPBACK}:{flower_port}/tasks",
            flower_user=FLOWER_USER,
            flower_password=flower_password,
            logs=str(folder),
        )
        settings = Settings.from_environment(redis_url=url, data_urls=(), concurrency=concurrency)
        variables = programs.environment(
            redis_url=url,
            data_urls="",
            cache_dir=folder,
            concurrency=settings.concurrency or -(-thread_count(None) // workers),
        )
        self._store = Store(settings, retries=0)
        self._redis_port, self._flower_port = redis_port, flower_port
        self._redis = _redis(folder, redis_port, redis_password)
        self._flower = _flower(folder, flower_port, flower_password, variables)
        self._workers = [
            Program(f"worker-{index + 1}", programs.WORKER, folder, variables)
            for index in range(workers)
        ]

    def start(self) -> None:
        """Return once every program serves."""
        self._redis.start()
        self._wait(self._redis, lambda: _listens(self._redis_port))
        for check in server_checks(self._store.main, self.access.redis_url):
            if check.state == "problem":
                raise ServiceError(f"{check.found} {check.advice}".strip())
        logger.info("Starting workers and Flower. The first time on a machine, they compile.")
        for program in (self._flower, *self._workers):
            program.start()
        for program in (self._flower, *self._workers):
            self._wait_until_it_serves(program)

    def supervise(self) -> None:
        """Replace a worker or Flower that ends. Raises if Redis ends, or a replacement fails."""
        while True:
            self._redis.require_running()
            for program in (self._flower, *self._workers):
                if not program.pid:
                    logger.warning("%s stopped; starting another.", program.name)
                    program.kill()
                    program.start()
                    self._wait_until_it_serves(program)
            time.sleep(POLL_SECONDS)

    def stop(self) -> None:
        """Nothing outlives this Redis, so no task is worth waiting for."""
        for program in (self._flower, *self._workers, self._redis):
            program.kill()
        self._store.close()

    def _wait_until_it_serves(self, program: Program) -> None:
        if program is self._flower:
            self._wait(program, lambda: _listens(self._flower_port))
        else:
            prefix = f"rwt-{program.pid}@"
            self._wait(
                program, lambda: any(w.name.startswith(prefix) for w in self._store.workers())
            )

    def _wait(self, program: Program, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            program.require_running()
            if time.monotonic() > deadline:
                raise ServiceError(f"{program.name} wasn't ready after {START_SECONDS} s.")
            time.sleep(POLL_SECONDS)


@contextmanager
def running_stack(
    workers: int, concurrency: int | None, redis_port: int | None, flower_port: int | None
) -> Iterator[Stack]:
    """A stack that serves. However the block ends, no process or file of it is left."""
    with TemporaryDirectory(prefix="rwt-up-") as folder:
        stack = Stack(Path(folder), workers, concurrency, *_free_ports(redis_port, flower_port))
        try:
            stack.start()
            yield stack
        finally:
            stack.stop()


def _redis(folder: Path, port: int, password: str) -> Program:
    """The password is in a file that only this user can reach, and not in the process list."""
    config = folder / "redis.conf"
    config.write_text(
        f"bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ''\n"
        f"maxmemory {psutil.virtual_memory().total // 2}\nmaxmemory-policy noeviction\n"
    )
    return Program("redis", [programs.redis_server(), str(config)], folder, cwd=folder)


def _flower(folder: Path, port: int, password: str, variables: dict[str, str]) -> Program:
    """Flower would take its address and login from any FLOWER_* variable or flowerconfig.py."""
    variables = {name: text for name, text in variables.items() if not name.startswith("FLOWER_")}
    variables |= programs.FLOWER_VARIABLES | {
        "FLOWER_ADDRESS": LOOPBACK,
        "FLOWER_PORT": str(port),
        "FLOWER_BASIC_AUTH": f"{FLOWER_USER}:{password}",
    }
    return Program("flower", programs.FLOWER, folder, variables, cwd=folder)


def _free_ports(*wanted: int | None) -> list[int]:
    """Each port as asked for, or any for None."""
    ports = []
    with ExitStack() as held:
        for port in wanted:
            try:
                probe = held.enter_context(socket.create_server((LOOPBACK, port or 0)))
            except OSError as error:
                cause = os.strerror(error.errno or 0).lower()
                raise OptionError(f"Can't listen on port {port}: {cause}.") from None
            ports.append(probe.getsockname()[1])
    return ports


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
