"""Keeping Flower's rows true.

Events tell of Celery tasks, but a job's own task runs only for a moment at its start and at its
end, and events are lost while Flower is away. So a job's row comes from Redis.
"""

import json
import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from kombu.utils.functional import LRUCache

from rwt.errors import ServiceError
from rwt.service.messages import BATCH, COMPARE, SIGNATURE, shown
from rwt.service.records import HOST_QUEUE, QUEUE, SHARED_QUEUES, Status
from rwt.service.store import Store
from rwt_workers.monitoring import rows

logger = logging.getLogger(__name__)
POLL_SECONDS = 1
_REMEMBERED_TASKS = 100_000
_NEW_MESSAGES_A_POLL = 1_000


class Watcher:
    """Stands between the workers' events and Flower, and asks Redis about open jobs."""

    def __init__(self, events: Any, store: Store) -> None:
        self.store = store
        self.queues = list(SHARED_QUEUES)
        self.held_back: dict[str, int] = {}
        """For some queues, the jobs whose turn to send them a task hasn't come."""
        self._board, self._loop = events.state, events.io_loop
        self._is_job = LRUCache(_REMEMBERED_TASKS)  # type: ignore[no-untyped-call]
        self._open: set[str] | None = None
        events.on_event = self._on_event

    def start(self) -> None:
        threading.Thread(target=self._poll, daemon=True).start()

    def look_up(self, jobs: Iterable[str]) -> None:
        """Bring these jobs' rows up to date, from any thread."""
        self._later(self._show, self.store.statuses(list(jobs)))

    def _later(self, change: Callable[..., None], *arguments: Any) -> None:
        self._loop.add_callback(change, *arguments)

    def _show(self, statuses: list[Status], event: dict[str, Any] | None = None) -> None:
        if event:
            self._board.event(event)
        for status in statuses:
            rows.show_job(self._board, status)

    def _on_event(self, event: dict[str, Any]) -> None:
        task, statuses = event.get("uuid"), []
        if event["type"] == "task-received":
            self._is_job[task] = event["name"] in (SIGNATURE, COMPARE, BATCH)
        is_job = self._is_job.get(task)
        if is_job:
            event.pop("runtime", None)  # of that moment only
            with suppress(ServiceError):
                statuses = self.store.statuses([str(task)])
        elif is_job is not None and event["type"] == "task-failed":
            # Either it runs again, or its job ends and is listed with the cause.
            event |= {"type": f"task-{rows.STOPPED.lower()}", "result": event.get("exception")}
        self._later(self._show, statuses, event)

    def _poll(self) -> None:
        while True:
            try:
                now_open = self.store.open_jobs()
                # The first look also finds jobs that have ended. It is tried only once.
                earlier, self._open = self._open, self._open or set()
                self.look_up(
                    now_open
                    | (self.store.kept_jobs(_REMEMBERED_TASKS) if earlier is None else earlier)
                )
                self._open = now_open
                hosts = {HOST_QUEUE + worker.host for worker in self.store.workers()}
                self.queues, self.held_back = [*SHARED_QUEUES, *sorted(hosts)], self.store.waiting()
                self._find_untaken()
            except ServiceError as error:
                logger.warning("%s", error)
            except Exception:
                logger.exception("Watching the jobs broke, and goes on.")
            time.sleep(POLL_SECONDS)

    def _find_untaken(self) -> None:
        """Messages may be large, so only new ones are read. They stand at the queue's start."""
        redis = self.store.redis
        with self.store.main.talking():
            for index in range(min(redis.llen(QUEUE), _NEW_MESSAGES_A_POLL)):
                with suppress(ValueError, LookupError, TypeError):  # gone, or not Celery's
                    headers = json.loads(redis.lindex(QUEUE, index))["headers"]
                    if headers["id"] in self._board.tasks.data:
                        return
                    fields = headers["id"], headers["task"], headers.get("kwargsrepr", "")
                    self._later(rows.show_untaken, self._board, *(shown(str(f)) for f in fields))
