"""One Redis server, as a client or a worker talks to it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import msgspec
import redis

from rwt.errors import ServiceError
from rwt.service.connection import (
    CONNECT_SECONDS,
    PAST_THE_LIMIT,
    REPLY_SECONDS,
    Address,
    UnreachableError,
)
from rwt.service.records import Json
from rwt.service.settings import Settings

Answer = TypeVar("Answer")
USABLE_MEMORY = 0.9
SILENT_SENTINEL_SECONDS = 30  # how long a sentinel that didn't answer is left alone
# WAIT covers all up to its own connection's last write, so it gets one.
_MARK = f"{PAST_THE_LIMIT}redis.call('SET', 'rwt:confirm', '', 'PX', 1)"


class TryLaterError(ServiceError):
    """A worker's task is to be tried again later, and to free its process meanwhile."""


class DataServerAwayError(TryLaterError, UnreachableError):
    """A worker doesn't wait for a data server, since jobs that don't need it would wait too."""


class Memory(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    usable: int
    used: int | None = None
    """None if the server refuses INFO. Then `usable` is only a guess."""


class Server:
    def __init__(self, url: str, settings: Settings, retries: int, worker: bool = False) -> None:
        self.address, self.settings, self.for_worker = Address(url), settings, worker
        self._impatient = worker and url != settings.redis_url
        patience = (0, CONNECT_SECONDS) if self._impatient else (retries, REPLY_SECONDS)
        self.redis: Any = self.address.connect(*patience)
        self.has_answered = False
        """Once the server has answered, its silence means an outage and not a wrong address."""
        self._away_until, self._why_away = 0.0, ""
        self._silent_until: dict[object, float] = {}

    @contextmanager
    def talking(self) -> Iterator[Any]:
        """The connection. Whatever goes wrong with it becomes a `ServiceError`."""
        if (start := time.monotonic()) < self._away_until:
            raise DataServerAwayError(self._why_away)
        try:
            with self.address.explaining():
                yield self.redis
        except UnreachableError as error:
            if not self._impatient:
                raise
            # Asking a silent server takes time, so it is left alone for twice as long.
            lost = min(time.monotonic() - start, CONNECT_SECONDS)
            self._away_until, self._why_away = time.monotonic() + 2 * lost, str(error)
            raise DataServerAwayError(self._why_away) from None
        self.has_answered = True

    def ask(self, *command: object) -> Any:
        """The answer to one command."""
        with self.talking():
            return self.redis.execute_command(*command)

    def require_channels(self) -> None:
        """Celery would retry for ever if the user may not use its channels."""
        db = self.address.db
        listened = f"/{db}.rwt.pidbox", f"/{db}.celery.pidbox"
        published = f"/{db}.rwt.events/*", "celery-task-meta-*"
        with self.talking(), self.redis.pubsub() as listener:
            try:
                for channel in published:
                    self.redis.publish(channel, "")  # listeners pass over an empty message
                listener.psubscribe(*listened)
                with suppress(redis.OutOfMemoryError):
                    listener.get_message(timeout=CONNECT_SECONDS)
            except redis.exceptions.NoPermissionError:
                raise ServiceError(
                    f"Redis at {self.address} doesn't let this user use Celery's channels: "
                    f"add `+@pubsub &{' &'.join(listened + published)}` to its ACL."
                ) from None

    def info(self, *sections: str) -> Json:
        """The answer to INFO. It is empty if the server refuses, as hosted ones may."""
        with self.talking(), suppress(redis.ResponseError):
            return dict(self.redis.info(*sections))
        return {}

    def memory(self) -> Memory:
        info = self.info("memory")
        if limit := info.get("maxmemory") or info.get("total_system_memory"):
            return Memory(str(self.address), int(limit * USABLE_MEMORY), info["used_memory"])
        return Memory(str(self.address), self.settings.assumed_redis_mb << 20)

    def confirmed(self, write: Callable[[], Answer]) -> Answer:
        """Repeat a client's write, which must bear that, until a Sentinel failover can't undo it.

        A master that is being replaced takes writes for some seconds, and then drops them. So a
        write counts once the replicas have it and no sentinel is replacing the master.
        What a failover undoes of a worker's writes is done again anyway.
        """
        if self.for_worker or not self.address.sentinel:
            return write()
        pool = self.redis.connection_pool
        deadline = time.monotonic() + self.settings.patience_seconds
        while time.monotonic() < deadline:
            master, replicas = self._settled_master()
            if master:
                with suppress(UnreachableError), self.talking():
                    if pool.master_address != master:
                        pool.get_master_address()  # which drops the connections to any other
                    answer = write()
                    waiting = self.redis.pipeline(transaction=False).eval(_MARK, 0)
                    waiting.wait(replicas, CONNECT_SECONDS * 1000).execute()
                    if self._settled_master()[0] == master == pool.master_address:
                        return answer
            time.sleep(0.1)
        raise UnreachableError(f"Can't reach Redis at {self.address}: no master answers and stays.")

    def _settled_master(self) -> tuple[tuple[str, int] | None, int]:
        """The master, unless it is being replaced, and how many replicas follow it."""
        name, masters, following = self.address.sentinel["master_name"], set(), 0
        # Only one sentinel knows of a new failover, so all are asked.
        for sentinel in self.redis.connection_pool.sentinel_manager.sentinels:
            if time.monotonic() < self._silent_until.get(sentinel, 0):
                continue
            try:
                master, replicas = sentinel.sentinel_master(name), sentinel.sentinel_slaves(name)
            except redis.RedisError:
                self._silent_until[sentinel] = time.monotonic() + SILENT_SENTINEL_SECONDS
                continue
            if "failover_in_progress" in master["flags"]:
                return None, 0
            masters.add((master["ip"], master["port"]))
            healthy = [replica for replica in replicas if replica["flags"] == "slave"]
            following = sum(replica.get("master-link-status") == "ok" for replica in healthy)
        if not masters:
            self._silent_until.clear()
            raise UnreachableError(f"Can't reach a sentinel at {self.address} that knows {name}.")
        return masters.pop() if len(masters) == 1 else None, following
