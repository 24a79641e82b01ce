"""Writes that outlive a Sentinel failover.

A master that is being replaced goes on taking writes for some seconds, and then drops them. So a
write counts only once the replicas have it and no sentinel is replacing the master.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import redis

from rwt.service.connection import CONNECT_SECONDS, Address, UnreachableError, explained

Answer = TypeVar("Answer")
POLL_SECONDS = 0.1
SILENT_SENTINEL_SECONDS = 30  # how long one that didn't answer is left alone
# WAIT covers all up to its own connection's last write, so it gets one.
_MARK = "#!lua flags=allow-oom\nredis.call('SET', 'rwt:confirm', '', 'PX', 1)"


class MasterWatch:
    def __init__(self, client: Any, url: str, patience: float) -> None:
        self._redis, self._url, self._patience = client, url, patience
        self._name = Address.parse(url).sentinel["master_name"]
        self._silent_until: dict[object, float] = {}

    def confirmed(self, write: Callable[[], Answer]) -> Answer:
        """Repeat a write, which must bear that, until it has met a master that stays."""
        deadline = time.monotonic() + self._patience
        while True:
            with suppress(UnreachableError), explained(self._url):
                master, replicas = self._settled()
                self._follow(master)
                answer = write()
                with self._redis.pipeline(transaction=False) as pipeline:
                    pipeline.eval(_MARK, 0).wait(replicas, CONNECT_SECONDS * 1000).execute()
                if self._settled()[0] == master == self._redis.connection_pool.master_address:
                    return answer
            if time.monotonic() > deadline or not self._asked():
                raise UnreachableError(
                    f"Can't reach Redis at {Address.parse(self._url)}: "
                    "no sentinel names a master that answers and isn't being replaced."
                )
            time.sleep(POLL_SECONDS)

    def _follow(self, master: tuple[str, int]) -> None:
        pool = self._redis.connection_pool
        if pool.master_address != master:
            pool.get_master_address()  # which drops the connections to any other

    def _asked(self) -> list[Any]:
        """The sentinels that are worth asking. Once none is, all get another chance."""
        sentinels = self._redis.connection_pool.sentinel_manager.sentinels
        asked = [s for s in sentinels if self._silent_until.get(s, 0) < time.monotonic()]
        if not asked:
            self._silent_until.clear()
        return asked

    def _settled(self) -> tuple[tuple[str, int], int]:
        """The master and how many replicas follow it. Only one sentinel knows of a new failover."""
        masters, following = set(), 0
        for sentinel in self._asked():
            try:
                master = sentinel.sentinel_master(self._name)
                replicas = sentinel.sentinel_slaves(self._name)
            except redis.RedisError:
                self._silent_until[sentinel] = time.monotonic() + SILENT_SENTINEL_SECONDS
                continue
            if "failover_in_progress" in master["flags"]:
                raise redis.ConnectionError("A failover is under way")
            masters.add((master["ip"], master["port"]))
            following = sum(
                replica["flags"] == "slave" and replica.get("master-link-status") == "ok"
                for replica in replicas
            )
        if len(masters) != 1:
            raise redis.ConnectionError("The sentinels name no one master")
        return masters.pop(), following
