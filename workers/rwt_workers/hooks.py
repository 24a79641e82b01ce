"""Every use of the private parts of Celery, kombu, billiard and Flower, each with its reason.

pyproject.toml caps their versions for the sake of this file, so check it before raising a cap.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import billiard.pool
from celery.app.task import Context
from celery.backends import redis as backends
from celery.events.state import State, Task
from celery.worker import state
from celery.worker.consumer import Consumer
from celery.worker.request import Request
from kombu.transport import redis as transports
from kombu.utils.scheduling import round_robin_cycle
from redis import OutOfMemoryError, Redis, RedisError, ResponseError
from redis.client import Pipeline, PubSub
from redis.commands.core import Script

from rwt.service.connection import PAST_THE_LIMIT, is_out_of_memory, overdraw
from rwt.service.messages import shown
from rwt.service.records import HOST_QUEUE, QUEUE, RESULTS_QUEUE

# mypy: disable-error-code="no-untyped-call, misc"

RESUBSCRIBE_SECONDS = 1.0
TAGS_A_WRITE = 2_000
TURN_SECONDS = 0.2
ACCEPTED_A_TURN = 25  # at least, since a slow machine accepts only a few in that time
MALFORMED = ValueError, LookupError, TypeError, AttributeError, RecursionError
"""What Celery and kombu raise at a message of the wrong shape."""


class Turns(round_robin_cycle):
    """Results come first, and the other queues take turns.

    Most queues give one message a turn. Accepting tasks and going on with shards get a span of
    time, or thousands of short ones would each wait for the start of another job.
    """

    _holder, _since, _taken = "", 0.0, 0

    def consume(self, n: int) -> list[str]:
        return sorted(self.items[:n], key=lambda queue: queue != RESULTS_QUEUE)

    def rotate(self, last_used: str) -> str:
        if last_used == RESULTS_QUEUE:
            return last_used
        if last_used != self._holder:
            self._holder, self._since, self._taken = last_used, time.monotonic(), 0
        self._taken += 1
        if last_used == QUEUE and self._taken < ACCEPTED_A_TURN:
            return last_used
        timed = last_used == QUEUE or last_used.startswith(HOST_QUEUE)
        if not timed or time.monotonic() > self._since + TURN_SECONDS:
            self._holder = ""
            super().rotate(last_used)
        return last_used


class _OverdraftRedis(Redis):
    """Repeats a write that was refused for lack of memory in a script, where it is allowed."""

    def execute_command(self, *words: object, **options: object) -> object:
        try:
            return super().execute_command(*words, **options)
        except OutOfMemoryError:
            return overdraw(self.connection_pool, [words])[0]

    def pipeline(self, transaction: bool = True, shard_hint: str | None = None) -> Pipeline:
        """Always a transaction, so that a refusal leaves none of its commands done."""
        return _Transaction(self.connection_pool, self.response_callbacks, True, shard_hint)

    def register_script(self, script: str) -> Script:  # type: ignore[override]
        return super().register_script(PAST_THE_LIMIT + script)


class _Transaction(Pipeline):
    def execute(self, raise_on_error: bool = True) -> list[object]:
        commands = [words for words, _ in self.command_stack]
        try:
            return super().execute(raise_on_error)
        except ResponseError as error:
            if not is_out_of_memory(error):
                raise
            return overdraw(self.connection_pool, commands)


class _Overdrawing:
    def _get_client(self) -> type[Redis]:
        """Taking a message and storing a result are writes, so a full Redis could never drain."""
        return _OverdraftRedis


class _Unacknowledged(transports.QoS):
    # Restoring at a channel's close needs the connection that was just lost, and kombu's attempt
    # ends the worker. The visibility timeout brings those messages back within a lease.
    restore_at_shutdown = False

    def restore_visible(self, start: int = 0, num: int = 10, interval: int = 10) -> None:
        """A task that waits out its countdown here isn't lost, and mustn't be queued again."""
        tags = list(self._delivered.keys() - self._dirty)
        for first in range(0, len(tags), TAGS_A_WRITE):
            seen = dict.fromkeys(tags[first : first + TAGS_A_WRITE], time.time())
            with self.channel.conn_or_acquire() as client:
                client.zadd(self.unacked_index_key, seen, xx=True)
        super().restore_visible(start, num, interval)


class _Channel(_Overdrawing, transports.Channel):
    QoS = _Unacknowledged
    _subscribe_at = 0.0

    def _receive_one(self, client: PubSub) -> object:
        """A full Redis refuses a subscription. Commands can wait, and tasks mustn't."""
        try:
            return super()._receive_one(client)
        except OutOfMemoryError:
            self._in_listen, self._subscribe_at = False, time.monotonic() + RESUBSCRIBE_SECONDS
            return None

    def _subscribe(self) -> None:
        if time.monotonic() >= self._subscribe_at:
            super()._subscribe()

    def close(self) -> None:
        """If Redis fails its last commands, kombu leaves a channel half open and breaks later."""
        with suppress(RedisError, OSError):
            super().close()
        self.closed, self._in_poll = True, False
        self._disconnect_pools()


class _SentinelChannel(_Channel, transports.SentinelChannel):
    pass


class RedisTransport(transports.Transport):
    Channel = _Channel


class SentinelTransport(transports.SentinelTransport):
    Channel = _SentinelChannel


class RedisBackend(_Overdrawing, backends.RedisBackend):
    pass


class SentinelBackend(_Overdrawing, backends.SentinelBackend):
    pass


def drop_unreadable_messages(consumer: Consumer) -> None:
    """kombu parses a message before any public hook sees it, and junk would stop the worker."""
    handlers = consumer.task_consumer.channel.handlers
    read = handlers["BRPOP"]

    def read_safely() -> None:
        try:
            read()
        except MALFORMED as error:
            message = "Dropped something that isn't a Celery message: %r"
            logging.getLogger(__name__).error(message, type(error))

    handlers["BRPOP"] = read_safely


def clean_arguments(request: Request) -> None:
    """Logs and events show a task's arguments as the sender wrote them, passwords included."""
    request._argsrepr = shown(str(request.argsrepr))
    request._kwargsrepr = shown(str(request.kwargsrepr))


def context_of(request: Request) -> Context:
    """The task's chain and chord. Celery shows them only to the pool, after acknowledging."""
    return request._context


def revoked_ids() -> set[str]:
    """A copy made in one step, since another thread changes the set."""
    return set(map(str, tuple(state.revoked._data)))


def hasten_pool_exit() -> None:
    """A stopping pool process may wait 30 s for the main one to read a reply that it dropped."""
    billiard.pool.GUARANTEE_MESSAGE_CONSUMPTION_RETRY_LIMIT = 10


@contextmanager
def editing_row(board: State, task_id: str) -> Iterator[Task]:
    """Flower's public way to add or change a row is an event, which can't undo a final state."""
    evicted = board._eviction_candidate(task_id)
    row, _ = board.get_or_create_task(task_id)
    yield row
    board._seen_types.add(row.name)
    board._index_task(row, evicted)
