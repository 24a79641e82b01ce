"""Killing pool processes that have frozen, so that the pool replaces them."""

import logging
from collections.abc import Collection
from contextlib import suppress

import psutil

from rwt.service.connection import REPLY_SECONDS
from rwt.service.settings import Settings

logger = logging.getLogger(__name__)
_STOPPED = psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP
_HALTED = *_STOPPED, psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD


class FrozenProcesses:
    """Time is counted in looks, so a worker that was suspended whole kills nothing on waking."""

    def __init__(self, settings: Settings) -> None:
        self._stopped_looks = settings.lease_seconds / settings.tick_seconds
        # Longer than any wait of a task's own, as for a silent server.
        self._still_looks = 2 * (settings.patience_seconds + REPLY_SECONDS) / settings.tick_seconds
        self._seen: dict[int, tuple[object, int]] = {}

    def kill(self, pool: Collection[int], busy: Collection[int]) -> None:
        """Take a look. A process is frozen if it stays stopped, or has a task and never wakes."""
        before, self._seen = self._seen, {}
        for pid in pool:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                stopped = process.status() in _STOPPED
                if not stopped and pid not in busy:
                    continue
                activity = process.cpu_times(), process.num_ctx_switches()
                earlier, looks = before.get(pid, (None, 0))
                looks = looks + 1 if activity == earlier else 0
                self._seen[pid] = activity, looks
                if looks > (self._stopped_looks if stopped else self._still_looks):
                    logger.warning("The pool process %d is frozen: replacing it.", pid)
                    process.kill()


def runs(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() not in _HALTED
    except psutil.NoSuchProcess:
        return False
