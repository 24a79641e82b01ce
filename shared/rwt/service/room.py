"""Making room in Redis for an upload, piece by piece. lua/reserve.lua decides."""

import logging
import os
import time
from contextlib import suppress
from itertools import count, zip_longest

from rwt.errors import ServiceError
from rwt.service.stages import Size
from rwt.service.store import Store

POLL_SECONDS = 0.1
SETTLE_SECONDS = 2.0  # for memory that was just freed to show


class Room:
    """A client waits for room. A worker mustn't, since its process may be the one to free it.

    So a worker uses what its stage was `granted` and what is free now, and beyond that only counts.
    """

    def __init__(self, store: Store, granted: Size | None = None) -> None:
        self._store, self._granted = store, granted
        self.account = f"upload {time.time_ns()} {os.urandom(4).hex()}"
        self.ran_out = False
        self._held: Size = [0] * len(store.servers)
        self._need, self._result_bytes = self._held, 0

    @property
    def total(self) -> Size:
        """What the job needs if it is alone."""
        return added(self._held, self._need, [self._result_bytes])

    def take(self, piece: Size, need: Size, result_bytes: int) -> bool:
        """Whether to write a piece, whose walk will `need` more. The result is the job's so far."""
        held, self._held = self._held, added(self._held, piece)
        self._need = [max(pair) for pair in zip_longest(self._need, need, fillvalue=0)]
        self._result_bytes = result_bytes
        piece = added(piece, [result_bytes], [0] * len(held))
        if self._granted is None:
            try:
                self._wait(held, piece)
            except BaseException:
                with suppress(ServiceError):
                    self.give_up()  # or later uploads would wait behind this one
                raise
        elif not self.ran_out and any(
            size > granted for size, granted in zip_longest(self.total, self._granted, fillvalue=0)
        ):
            self.ran_out = self._ask(held, piece)[0] != b"granted"
        return not self.ran_out

    def give_up(self) -> None:
        self._store.run("reserve", upload=self.account)

    def _ask(self, held: Size, piece: Size) -> tuple[bytes, bytes]:
        """The verdict, and any reason for it."""
        used = (at for at, size in enumerate(added(piece, self._need)) if size)
        readings = {at + 1: self._store.servers[at].memory() for at in used}
        sizes = {"held": held, "piece": piece, "need": self._need}
        verdict, *why = self._store.run("reserve", upload=self.account, readings=readings, **sizes)
        if verdict == b"never":
            raise ServiceError(why[0].decode())
        return verdict, b"".join(why)

    def _wait(self, held: Size, piece: Size) -> None:
        hopeful = served = time.monotonic()
        for attempt in count():
            (verdict, why), now = self._ask(held, piece), time.monotonic()
            if verdict == b"granted":
                return
            hopeful = now if verdict == b"wait" else hopeful
            served = now if self._store.workers() else served
            if now > hopeful + SETTLE_SECONDS:
                raise ServiceError(why.decode())
            if now > served + self._store.settings.patience_seconds:
                raise ServiceError("Redis is full of waiting jobs, and no worker is alive.")
            if attempt == round(SETTLE_SECONDS / POLL_SECONDS):
                logging.getLogger("rwt").warning("Redis is full; the job waits for earlier ones.")
            time.sleep(POLL_SECONDS)


def added(*sizes: Size) -> Size:
    return [sum(on_server) for on_server in zip_longest(*sizes, fillvalue=0)]
