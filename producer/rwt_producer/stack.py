"""A whole cluster on this machine's loopback: Redis, workers and Flower."""

import json
import logging
import math
import os
import secrets
import signal
import socket
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

import msgspec
import psutil

from rwt.errors import OptionError, ServiceError
from rwt.options import thread_count
from rwt.service.connection import UnreachableError
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt_producer import programs
from rwt_producer.doctor import server_checks
from rwt_producer.programs import FLOWER_USER, Program

logger = logging.getLogger("rwt")

LOOPBACK = "127.0.0.1"
START_SECONDS = 600  # the first start compiles the kernels
POLL_SECONDS = 0.1
RESTART_SECONDS = 1


class Access(msgspec.Struct, frozen=True, kw_only=True):
    """How to reach a stack."""

    redis_url: str
    flower_url: str
    flower_user: str
    flower_password: str
    logs: str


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
            concurrency=settings.concurrency or math.ceil(thread_count(None) / workers),
        )
        variables["TMPDIR"] = str(folder)  # a killed pool leaves its temporary files
        self._interrupted = False
        self._store = Store(settings, retries=0)
        self._flower_port = flower_port
        self._redis = _redis(folder, redis_port, redis_password)
        self._flower = _flower(folder, flower_port, flower_password, variables)
        self._workers = [
            Program(f"worker-{index + 1}", programs.WORKER, folder, variables)
            for index in range(workers)
        ]

    def start(self) -> None:
        """Return once every program serves."""
        self._redis.start()
        self._wait("Redis", self._redis_answers)
        for check in server_checks(self._store.main):
            if check.state == "problem":
                raise ServiceError(f"{check.found} {check.advice}".strip())
        logger.info("Starting workers and Flower. The first time on a machine, they compile.")
        for program in (self._flower, *self._workers):
            program.start()
        self._wait("the workers", lambda: len(self._store.workers()) == len(self._workers))
        self._wait("Flower", self._flower_sees_a_worker)

    def supervise(self) -> NoReturn:
        """Replace a worker or Flower that ends, for as long as Redis runs."""
        while not (cause := self._redis.ending()):
            for program in (self._flower, *self._workers):
                if ending := program.ending():
                    logger.warning("%s Starting another.", ending)
                    program.kill()  # its pool may have outlived it
                    self._pause(RESTART_SECONDS)
                    program.start()
            self._pause(POLL_SECONDS)
        raise ServiceError(cause)

    def interrupt(self, *_: object) -> None:
        """A signal handler. Raising at once could lose a process that is just being started."""
        self._interrupted = True

    def stop(self) -> None:
        """No job outlives this Redis, so no task is worth waiting for."""
        for program in (self._flower, *self._workers, self._redis):
            program.kill()
        self._store.close()

    def _wait(self, what: str, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            for program in (self._redis, *self._workers, self._flower):
                if ending := program.ending():
                    raise ServiceError(ending)
            if time.monotonic() > deadline:
                raise ServiceError(f"Gave up waiting for {what} after {START_SECONDS} s.")
            self._pause(POLL_SECONDS)

    def _pause(self, seconds: float) -> None:
        time.sleep(seconds)
        if self._interrupted:
            raise KeyboardInterrupt

    def _redis_answers(self) -> bool:
        with suppress(UnreachableError):
            self._store.workers()
            return True
        return False

    def _flower_sees_a_worker(self) -> bool:
        """The port opens before Flower listens for events, and a missed event never returns."""
        login = b64encode(f"{FLOWER_USER}:{self.access.flower_password}".encode()).decode()
        with suppress(OSError), closing(HTTPConnection(LOOPBACK, self._flower_port, 10)) as page:
            page.request("GET", "/workers?json=1", headers={"Authorization": f"Basic {login}"})
            answer = page.getresponse()
            return answer.status == HTTPStatus.OK and bool(json.load(answer)["data"])
        return False


@contextmanager
def running_stack(
    workers: int, concurrency: int | None, redis_port: int | None, flower_port: int | None
) -> Iterator[Stack]:
    """A stack that serves. However the block ends, no process or file of it is left.

    It takes over this process's stop signals, and each comes out as a `KeyboardInterrupt`.
    """
    with TemporaryDirectory(prefix="rwt-up-") as folder:
        stack = Stack(Path(folder), workers, concurrency, *_free_ports(redis_port, flower_port))
        signal.signal(signal.SIGINT, stack.interrupt)
        signal.signal(signal.SIGTERM, stack.interrupt)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, stack.interrupt)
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
    variables |= {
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
