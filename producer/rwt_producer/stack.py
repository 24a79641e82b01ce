"""A whole cluster on this machine's loopback: Redis, workers and Flower."""

import logging
import math
import os
import secrets
import shutil
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

import psutil
import urllib3

from rwt.errors import OptionError, ServiceError
from rwt.options import thread_count
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt_producer.doctor import server_checks
from rwt_producer.programs import FLOWER, FLOWER_USER, WORKER, Supervisor, environment

LOOPBACK = "127.0.0.1"


def run_stack(
    workers: int,
    concurrency: int | None,
    ports: tuple[int | None, int | None],
    announce: Callable[[dict[str, str]], None],
) -> NoReturn:
    """Serve until a stop signal, and then leave no process or file behind.

    `ports` are Redis's and Flower's. Once all serve, `announce` is told how to reach them.
    """
    redis_port, flower_port = _free_ports(*ports)
    redis_password, flower_password = secrets.token_hex(16), secrets.token_hex(16)
    url = f"redis://:{redis_password}@{LOOPBACK}:{redis_port}/0"
    flower_url, login = f"http://{LOOPBACK}:{flower_port}", f"{FLOWER_USER}:{flower_password}"
    settings = Settings.from_environment(redis_url=url, data_urls=(), concurrency=concurrency)
    concurrency = settings.concurrency or math.ceil(thread_count(None) / workers)
    with (
        TemporaryDirectory(prefix="rwt-up-") as folder,
        closing(Supervisor(Path(folder))) as programs,
        closing(Store(settings, retries=0)) as store,
    ):
        given = environment(redis_url=url, data_urls="", cache_dir=folder, concurrency=concurrency)
        # Flower would take its address and login from any FLOWER_* variable or flowerconfig.py.
        variables = {name: text for name, text in given.items() if not name.startswith("FLOWER_")}
        variables["TMPDIR"] = folder  # a killed pool leaves its temporary files
        programs.start("redis", _redis(folder, redis_port, redis_password), variables, cwd=folder)
        programs.wait("Redis", lambda: store.main.ask("PING"))
        for check in server_checks(store.main):
            if check.state == "problem":
                raise ServiceError(f"{check.found} {check.advice}".strip())
        logging.getLogger("rwt").info("Starting workers and Flower. The first time, they compile.")
        for_flower = variables | {"FLOWER_PORT": str(flower_port), "FLOWER_BASIC_AUTH": login}
        programs.start("flower", FLOWER, for_flower, cwd=folder)
        for number in range(1, workers + 1):
            programs.start(f"worker-{number}", WORKER, variables)
        programs.wait("the workers", lambda: len(store.workers()) == workers)
        programs.wait("Flower", lambda: _sees_a_worker(flower_url, login))
        flower = {"flower_url": f"{flower_url}/tasks", "flower_user": FLOWER_USER}
        announce({"redis_url": url, **flower, "flower_password": flower_password, "logs": folder})
        programs.supervise(vital="redis")


def _redis(folder: str, port: int, password: str) -> list[str]:
    """The password is in a file that only this user can reach, and not in the process list."""
    if not (server := shutil.which("redis-server") or shutil.which("valkey-server")):
        raise ServiceError(
            "There is no redis-server or valkey-server on PATH: run `apt install redis-server`, "
            "`dnf install valkey` or `brew install redis`."
        )
    config = Path(folder, "redis.conf")
    config.write_text(
        f"bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ''\n"
        f"maxmemory {psutil.virtual_memory().total // 2}\nmaxmemory-policy noeviction\n"
    )
    return [server, str(config)]


def _sees_a_worker(flower_url: str, login: str) -> bool:
    """The port opens before Flower listens for events, and a missed event never returns."""
    url, headers = f"{flower_url}/workers?json=1", urllib3.make_headers(basic_auth=login)
    with suppress(urllib3.exceptions.HTTPError):
        answer = urllib3.request("GET", url, headers=headers, retries=False, timeout=10)
        return answer.status == 200 and bool(answer.json()["data"])
    return False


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
