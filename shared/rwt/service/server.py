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
    Address,
    UnreachableError,
    connect,
    explained,
)
from rwt.service.failover import MasterWatch
from rwt.service.settings import Settings

Answer = TypeVar("Answer")
USABLE_MEMORY = 0.9


class TryLaterError(ServiceError):
    """A worker's task is to be tried again later, and to free its process meanwhile."""


class DataServerAwayError(TryLaterError, UnreachableError):
    """A worker doesn't wait for a data server."""


class Memory(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    usable: int
    used: int | None = None
    """None if the server refuses INFO. Then `usable` is only a guess."""


class Server:
    def __init__(self, url: str, settings: Settings, retries: int, worker: bool = False) -> None:
        self.url, self.settings, self.for_worker = url, settings, worker
        # A worker never waits for a data server: jobs that don't need it would wait too.
        self._impatient = worker and url != settings.redis_url
        self.redis: Any = (
            connect(url, 0, CONNECT_SECONDS) if self._impatient else connect(url, retries)
        )
        self._away_until, self._why_away = 0.0, ""
        watched = Address.parse(url).sentinel and not worker
        self._watch = MasterWatch(self.redis, url, settings.patience_seconds) if watched else None

    @contextmanager
    def talking(self) -> Iterator[Any]:
        """The connection. Whatever goes wrong with it becomes a `ServiceError`."""
        if (start := time.monotonic()) < self._away_until:
            raise DataServerAwayError(self._why_away)
        try:
            with explained(self.url):
                yield self.redis
        except UnreachableError as error:
            if not self._impatient:
                raise
            # Asking a silent server takes time, so it is left alone for twice as long.
            lost = min(time.monotonic() - start, CONNECT_SECONDS)
            self._away_until, self._why_away = time.monotonic() + 2 * lost, str(error)
            raise DataServerAwayError(self._why_away) from None

    def confirmed(self, write: Callable[[], Answer]) -> Answer:
        """A client's write, made to last. What a failover undoes of a worker's is done again."""
        return self._watch.confirmed(write) if self._watch else write()

    def require_channels(self) -> None:
        """Celery would retry for ever if the user may not use its channels."""
        db = Address.parse(self.url).db
        listened = f"/{db}.rwt.pidbox", f"/{db}.celery.pidbox"
        with self.talking() as connection, connection.pubsub() as listener:
            try:
                for channel in ("celery-task-meta-rwt", f"/{db}.rwt.events/rwt"):
                    connection.publish(channel, "")  # listeners pass over an empty message
                listener.psubscribe(*listened)
                with suppress(redis.OutOfMemoryError):
                    listener.get_message(timeout=CONNECT_SECONDS)
            except redis.exceptions.NoPermissionError:
                rules = [*listened, f"/{db}.rwt.events/*", "celery-task-meta-*"]
                raise ServiceError(
                    f"Redis at {Address.parse(self.url)} doesn't let this user use Celery's "
                    f"channels: add `+@pubsub &{' &'.join(rules)}` to its ACL."
                ) from None

    def memory(self) -> Memory:
        name = str(Address.parse(self.url))
        with self.talking() as connection:
            try:
                info = connection.info("memory")
            except redis.ResponseError:
                info = {}
        if limit := info.get("maxmemory") or info.get("total_system_memory"):
            return Memory(name, int(limit * USABLE_MEMORY), info["used_memory"])
        return Memory(name, self.settings.assumed_redis_mb << 20)
