"""Celery's Redis broker and result backend, made to work on a full Redis and to take turns."""

import time
from typing import Any

from celery.backends import redis as backends
from kombu.transport import redis as transports
from kombu.utils.scheduling import round_robin_cycle
from redis import OutOfMemoryError

from rwt.service.overdraft import OverdraftRedis
from rwt.service.records import HOST_QUEUE, QUEUE, RESULTS_QUEUE

TURN_SECONDS = 0.2
ACCEPTED_A_TURN = 25  # at least, since a slow machine accepts only a few in that time
RESUBSCRIBE_SECONDS = 1.0
TAGS_A_WRITE = 2_000


class Turns(round_robin_cycle):
    """The order in which a worker asks its queues: results first, and the others in turn.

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
            super().rotate(last_used)  # type: ignore[no-untyped-call]
        return last_used


class _Overdrawing:
    def _get_client(self) -> type[OverdraftRedis]:
        return OverdraftRedis


class _Unacknowledged(transports.QoS):
    def restore_visible(self, start: int = 0, num: int = 10, interval: int = 10) -> None:
        """A task that waits out its countdown here isn't lost, and mustn't be queued again."""
        qos: Any = self
        if qos._vrestore_count % interval == 0:
            tags = list(qos._delivered.keys() - qos._dirty)
            with qos.channel.conn_or_acquire() as client:
                for first in range(0, len(tags), TAGS_A_WRITE):
                    seen = dict.fromkeys(tags[first : first + TAGS_A_WRITE], time.time())
                    client.zadd(qos.unacked_index_key, seen, xx=True)
        super().restore_visible(start, num, interval)  # type: ignore[no-untyped-call]


class _Channel(_Overdrawing, transports.Channel):
    QoS = _Unacknowledged
    _subscribe_at = 0.0

    def _receive_one(self, client: Any) -> Any:
        """A full Redis refuses a subscription. Commands can wait, and tasks mustn't."""
        try:
            return super()._receive_one(client)  # type: ignore[no-untyped-call]
        except OutOfMemoryError:
            self._in_listen, self._subscribe_at = False, time.monotonic() + RESUBSCRIBE_SECONDS
            return None

    def _subscribe(self) -> None:
        if time.monotonic() >= self._subscribe_at:
            super()._subscribe()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        """kombu's own leaves its connections open if Redis refuses its last commands."""
        channel: Any = self
        try:
            super().close()  # type: ignore[no-untyped-call]
        finally:
            channel._disconnect_pools()


class _SentinelChannel(_Channel, transports.SentinelChannel):
    pass


class RedisTransport(transports.Transport):
    Channel = _Channel


class SentinelTransport(transports.SentinelTransport):
    Channel = _SentinelChannel


class RedisBackend(_Overdrawing, backends.RedisBackend):  # type: ignore[misc]
    pass


class SentinelBackend(_Overdrawing, backends.SentinelBackend):  # type: ignore[misc]
    pass
