"""Keeping Flower's list true. It has a row for each job, and the rows come from Redis.

Events can't fill it: a job's own task runs only for a moment at its start and at its end, and
events are lost while Flower is away. The tasks that events tell of are kept apart from the list.
"""

import json
import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile

from celery.events.state import Task
from flower.events import Events, EventsState
from kombu.utils.functional import LRUCache

from rwt.errors import ServiceError
from rwt.service.messages import BATCH, TASKS, shown
from rwt.service.records import HOST_QUEUE, QUEUE, SHARED_QUEUES, UNACKED, Json, State, Status
from rwt.service.store import Store
from rwt_workers.monitoring import rows

logger = logging.getLogger(__name__)
POLL_SECONDS = 1
_REMEMBERED_TASKS = 100_000
_NEW_MESSAGES_A_POLL = 1_000
_ENDING_EVENTS = {"task-failed": State.FAILED, "task-revoked": State.CANCELLED}
_LOST = "Redis lost it, as by restarting empty. Send it again."


class Watcher:
    """Stands between the workers' events and Flower, and asks Redis about open jobs."""

    def __init__(self, events: Events, store: Store) -> None:
        self.store = store
        self.queues = list(SHARED_QUEUES)
        self.held_back: dict[str, int] = {}
        """For some queues, the jobs whose turn to send them a task hasn't come."""
        self._board, self._later = events.state, events.io_loop.add_callback
        self._tasks = EventsState(max_tasks_in_memory=self._board.max_tasks_in_memory)
        self._job_of = LRUCache(_REMEMBERED_TASKS)  # type: ignore[no-untyped-call]
        self._open: set[str] | None = None
        self._untaken: dict[str, int] = {}
        """Other apps' tasks that are no jobs yet, oldest first, and how often each was missed."""
        events.on_event = self._on_event

    def start(self) -> None:
        threading.Thread(target=self._poll, daemon=True).start()

    def job_of(self, task: str) -> str:
        """The job of an inner task. Every other id is taken for a job's."""
        return str(self._job_of.get(task, task))

    def inner_tasks(self, job: str) -> list[Task]:
        """The job's tasks that Flower has heard of, the latest first."""
        tasks = self._tasks.tasks.data.values()
        own = [task for task in tasks if task.parent_id == job and self.job_of(task.id) == job]
        return sorted(own, key=lambda task: task.received or 0, reverse=True)

    def look_up(self, jobs: Iterable[str], worker: str | None = None) -> list[str]:
        """Bring these jobs' rows up to date, from any thread. Returns those that Redis lacks."""
        statuses = self.store.statuses(list(jobs))
        for status in (each for each in statuses if each.state is not State.UNKNOWN):
            self._untaken.pop(status.id, None)
            has_names = hasattr(self._board.tasks.data.get(status.id), "graph_names")
            names = None if has_names or status.task != BATCH else self.store.graph_names(status.id)
            self._later(rows.show_job, self._board, status, worker, names)
        return [status.id for status in statuses if status.state is State.UNKNOWN]

    def is_untaken(self, task: str) -> bool:
        self._find_untaken()
        return task in self._untaken

    def _find_untaken(self) -> None:
        """List the tasks in the queue. Messages may be large, so only the new ones are read."""
        found = []
        for index in range(_NEW_MESSAGES_A_POLL):
            if (headers := self._queued(index)) is None or headers.get("id") in self._untaken:
                break
            found += [headers] * bool(headers)
        for headers in reversed(found):
            if headers["id"] not in self._board.tasks.data:
                self._show_untaken(headers["id"], headers["task"], headers["kwargsrepr"])

    def _show_untaken(self, job: str, task: str, request: str) -> None:
        self._untaken[job] = 0
        status = Status(
            id=job, state=State.QUEUED, task=task, submitted=time.time(), request=request
        )
        self._later(rows.show_job, self._board, status)

    def _end(self, job: str, state: State, error: str) -> None:
        self._untaken.pop(job, None)
        self._later(rows.end_row, self._board, job, state, error)

    def _on_event(self, event: Json) -> None:
        if not (task := event.get("uuid")):
            self._later(self._board.event, event)
            return
        if event.get("parent_id") and event["name"] not in TASKS:
            self._job_of[task] = event["parent_id"]
        is_inner = task in self._job_of
        if not is_inner:
            event.pop("runtime", None)  # of that moment only
        self._later(self._tasks.event, event)
        with suppress(ServiceError):
            if is_inner:
                self._later(rows.show_worker, self._board, self.job_of(task), event["hostname"])
            elif self.look_up([task], event["hostname"]):
                self._on_untaken_event(task, event)

    def _on_untaken_event(self, task: str, event: Json) -> None:
        if "name" in event:  # it waits out a countdown, or a worker has refused it
            self._show_untaken(task, event["name"], event.get("kwargs", ""))
        if state := _ENDING_EVENTS.get(event["type"]):
            self._end(task, state, event.get("exception", ""))

    def _poll(self) -> None:
        while True:
            try:
                now_open = self.store.open_jobs()
                # The first look also finds jobs that have ended. It is tried only once.
                earlier, self._open = self._open, self._open or set()
                others = self.store.kept_jobs(_REMEMBERED_TASKS) if earlier is None else earlier
                for job in self.look_up(now_open | others | self._vanished()):
                    self._end(job, State.FAILED, _LOST)
                self._open = now_open
                hosts = {HOST_QUEUE + worker.host for worker in self.store.workers()}
                self.queues, self.held_back = [*SHARED_QUEUES, *sorted(hosts)], self.store.waiting()
                self._find_untaken()
            except ServiceError as error:
                logger.warning("%s", error)
            except Exception:
                logger.exception("Watching the jobs broke, and goes on.")
            time.sleep(POLL_SECONDS)

    def _vanished(self) -> set[str]:
        """Untaken tasks that neither the queue nor a worker has held at two looks."""
        untaken, last = dict(self._untaken), self._queued(-1)
        oldest = last and last.get("id")
        left_queue = list(takewhile(lambda job: job != oldest, untaken))
        if not left_queue or (last is not None and oldest not in untaken):
            return set()
        with self.store.main.talking() as redis:
            held = {_headers(json.loads(entry)[0]).get("id") for entry in redis.hvals(UNACKED)}
        for job in left_queue:
            self._untaken[job] = 0 if job in held else untaken[job] + 1
        return {job for job in left_queue if job not in held and untaken[job]}

    def _queued(self, index: int) -> dict[str, str] | None:
        """The headers of a message, counted from the newest. None past the queue's end."""
        with self.store.main.talking() as redis:
            message = redis.lindex(QUEUE, index)
        with suppress(ValueError, RecursionError):
            return message and _headers(json.loads(message))
        return {}


def _headers(message: Json) -> dict[str, str]:
    """Empty if it isn't Celery's."""
    with suppress(LookupError, TypeError, AttributeError):
        headers = {"kwargsrepr": ""} | message["headers"]
        return {name: shown(str(headers[name])) for name in ("id", "task", "kwargsrepr")}
    return {}
