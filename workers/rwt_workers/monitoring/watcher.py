"""Keeping Flower's list true. It has a row for each job, and the rows come from Redis.

Events can't fill it: a job's own task runs only for a moment at its start and at its end, and
events are lost while Flower is away. The tasks that events tell of are kept apart from the list.
"""

import json
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, takewhile

from celery import states
from celery.events.state import Task
from flower.events import Events, EventsState
from msgspec.structs import replace

from rwt.errors import ServiceError
from rwt.service.messages import BATCH, TASKS, shown
from rwt.service.records import HOST_QUEUE, QUEUE, SHARED_QUEUES, UNACKED, Json, State, Status
from rwt.service.store import Store
from rwt_workers.heartbeat import repeat
from rwt_workers.hooks import MALFORMED, editing_row

POLL_SECONDS = 1
_NEW_MESSAGES_A_POLL = 1_000
_ENDING_EVENTS = {"task-failed": State.FAILED, "task-revoked": State.CANCELLED}
_LOST = "Redis lost it, as by restarting empty. Send it again."
PARTIAL = "PARTIAL"
"""The state of a batch in which some graphs failed, and some didn't."""
# Flower offers its Revoke button for RECEIVED, and Terminate for STARTED.
_STATES = {
    State.QUEUED: states.RECEIVED,
    State.RUNNING: states.STARTED,
    State.SUCCEEDED: states.SUCCESS,
    State.FAILED: states.FAILURE,
    State.CANCELLED: states.REVOKED,
}
_ENDINGS = {
    states.SUCCESS: "succeeded",
    PARTIAL: "succeeded",
    states.FAILURE: "failed",
    states.REVOKED: "revoked",
}


class Watcher:
    """Stands between the workers' events and Flower, and asks Redis about open jobs."""

    def __init__(self, events: Events, store: Store) -> None:
        self.store = store
        self.held_back = dict.fromkeys(SHARED_QUEUES, 0)
        """Each queue, and how many jobs wait for their turn to send it a task."""
        self._board, self._later = events.state, events.io_loop.add_callback
        self._tasks = EventsState(max_tasks_in_memory=self._board.max_tasks_in_memory)
        self._open: dict[str, Status] = {}
        """The rows that haven't ended, oldest first. A task that is no job yet has no phase."""
        self._missed: set[str] = set()
        self._has_scanned = False
        events.on_event = self._on_event
        repeat(self._poll, POLL_SECONDS, threading.Event())

    def job_of(self, id: str) -> str:
        """The job of an inner task. Every other id is taken for a job's."""
        task = self._tasks.tasks.data.get(id)
        return task.parent_id if task and task.parent_id and task.name not in TASKS else id

    def inner_tasks(self, job: str) -> list[Task]:
        """The job's tasks that Flower has heard of, the latest first."""
        tasks = list(self._tasks.tasks.data.values())
        own = [task for task in tasks if task.parent_id == job and task.name not in TASKS]
        return sorted(own, key=lambda task: task.received or 0, reverse=True)

    def look_up(self, jobs: Iterable[str], worker: str | None = None) -> list[str]:
        """Bring these jobs' rows up to date, from any thread. Returns those that Redis lacks."""
        statuses = self.store.statuses(list(jobs))
        for status in (each for each in statuses if each.state is not State.UNKNOWN):
            row, names = self._board.tasks.data.get(status.id), None
            if status.task == BATCH and not hasattr(row, "graph_names"):
                names = self.store.fields([status.id], "names")[0].get("names", "")
            self._show(status, worker, names)
        return [status.id for status in statuses if status.state is State.UNKNOWN]

    def untaken(self) -> list[str]:
        """The tasks that are no jobs yet. Messages may be large, so only new ones are read."""
        newest_first = map(self._queued, range(_NEW_MESSAGES_A_POLL))
        new = takewhile(lambda m: m is not None and m.get("id") not in self._open, newest_first)
        for headers in reversed(list(new)):
            if headers and headers["id"] not in self._board.tasks.data:
                self._show_untaken(headers["id"], headers["task"], headers["kwargsrepr"])
        return [status.id for status in list(self._open.values()) if not status.phase]

    def _show(self, status: Status, worker: str | None = None, names: str | None = None) -> None:
        if status.over:
            self._open.pop(status.id, None)
        else:
            self._open[status.id] = status
        self._later(self._edit_row, status, worker, names)

    def _edit_row(self, status: Status, worker: str | None, names: str | None) -> None:
        """Only the server's thread may edit rows. A search finds the job by any of `names`."""
        board = self._board
        with editing_row(board, status.id) as row:
            if worker:
                row.worker = board.get_or_create_worker(worker)[0]
            if names is not None:
                row.graph_names = names
            # A status from just before the end may come late. Another job may reuse the id.
            if status.over or row.received != status.submitted or row.state not in _ENDINGS:
                vars(row).update(_fields(status))
        document = board.search_engine.documents[status.id]
        document.all_text += getattr(row, "graph_names", "").casefold()
        if status.over and row.worker and getattr(row, "counted", None) != status.submitted:
            row.counted, worker = status.submitted, row.worker.hostname
            board.counter[worker].update(["task-received", f"task-{_ENDINGS[row.state]}"])
            if status.state is State.SUCCEEDED:
                board.metrics.runtime.labels(worker, row.name).observe(row.runtime or 0)

    def _show_untaken(self, id: str, task: str, request: str) -> None:
        now = time.time()
        self._show(Status(id=id, state=State.QUEUED, task=task, submitted=now, request=request))

    def _end(self, id: str, state: State, error: str) -> None:
        """End an open row of which Redis has no record."""
        if status := self._open.get(id):
            self._show(replace(status, state=state, error=error))

    def _on_event(self, event: Json) -> None:
        if not (id := event.get("uuid")):
            self._later(self._board.event, event)
            return
        if self.job_of(id) == id:
            event.pop("runtime", None)  # a job's own task runs only for a moment
        self._tasks.event(event)
        with suppress(ServiceError):
            if self.job_of(id) == id and self.look_up([id], event["hostname"]):
                if "name" in event:  # it waits out a countdown, or a worker has refused it
                    self._show_untaken(id, event["name"], event.get("kwargs", ""))
                if state := _ENDING_EVENTS.get(event["type"]):
                    self._end(id, state, event.get("exception", ""))

    def _poll(self) -> None:
        jobs = self.store.open_jobs() | {
            each.id for each in list(self._open.values()) if each.phase
        }
        if not self._has_scanned:  # for jobs that have ended; it is tried only once
            self._has_scanned = True
            with self.store.main.talking() as redis:
                keys = islice(redis.scan_iter("rwt:job:*", 1_000), self._board.max_tasks_in_memory)
                jobs |= {key.decode().removeprefix("rwt:job:") for key in keys}
        missed_before, self._missed = self._missed, self._missing(self.untaken())
        for job in self.look_up(jobs | (missed_before & self._missed)):
            self._end(job, State.FAILED, _LOST)
        hosts = sorted({HOST_QUEUE + worker.host for worker in self.store.workers()})
        waiting = {q: self.store.main.ask("ZCARD", f"rwt:oldest:{q}") for q in SHARED_QUEUES}
        self.held_back = waiting | dict.fromkeys(hosts, 0)

    def _missing(self, untaken: list[str]) -> set[str]:
        """Those tasks that are older than all in the queue, and that no worker holds."""
        if (oldest := self._queued(-1)) is not None:
            untaken = untaken[: untaken.index(oldest["id"]) if oldest.get("id") in untaken else 0]
        held = self.store.main.ask("HVALS", UNACKED) if untaken else []
        return set(untaken) - {_headers(entry).get("id") for entry in held}

    def _queued(self, index: int) -> dict[str, str] | None:
        """The headers of a message, counted from the newest. None past the queue's end."""
        message = self.store.main.ask("LINDEX", QUEUE, index)
        return None if message is None else _headers(message)


def _headers(stored: bytes) -> dict[str, str]:
    """Empty if it isn't a Celery message. One that a worker holds comes first in a list."""
    with suppress(*MALFORMED):
        message = json.loads(stored)
        message = message[0] if isinstance(message, list) else message
        headers = {"kwargsrepr": ""} | message["headers"]
        return {name: shown(str(headers[name])) for name in ("id", "task", "kwargsrepr")}
    return {}


def _fields(status: Status) -> dict[str, object]:
    latest, state = status.ended or time.time(), _STATES[status.state]
    if status.graphs_failed:
        state = PARTIAL if status.graphs_failed < status.graphs else states.FAILURE
    return {
        **{name: latest if name == _ENDINGS.get(state) else None for name in _ENDINGS.values()},
        "name": status.task,
        "state": state,
        "args": "()",
        "kwargs": status.request,
        "received": status.submitted,
        "started": status.started,
        "timestamp": latest,
        "runtime": status.started and max(latest - status.started, 0),
        "result": "\nWarning: ".join([_result(status), *status.warnings]),
        "exception": status.error if status.state is State.FAILED else None,
    }


def _result(status: Status) -> str:
    match status.state:
        case State.QUEUED:
            return "waiting for its turn"
        case State.RUNNING:
            return status.summary() if status.units else "working on its graphs"
        case State.CANCELLED:
            return f"cancelled at {status.summary()}" if status.units_done else "cancelled"
    return status.error or status.outcome or ""
