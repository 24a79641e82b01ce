"""A job's row in Flower. Call these only from the thread of Flower's server, which owns them."""

import time
from typing import Any

from celery import states

from rwt.service.records import State, Status

STOPPED = "STOPPED"
"""A job's inner task that didn't finish. The job's own row says whether that mattered."""

# Flower offers its Revoke button for RECEIVED, and Terminate for STARTED.
_STATES = {
    State.QUEUED: states.RECEIVED,
    State.RUNNING: states.STARTED,
    State.SUCCEEDED: states.SUCCESS,
    State.FAILED: states.FAILURE,
    State.CANCELLED: states.REVOKED,
}
_ENDINGS = {State.SUCCEEDED: "succeeded", State.FAILED: "failed", State.CANCELLED: "revoked"}


def show_job(board: Any, status: Status) -> None:
    """Put a job's status in the place of whatever events said. `board` is Flower's state."""
    if status.state is State.UNKNOWN:
        return
    evicted = board._eviction_candidate(status.id)
    row, _ = board.get_or_create_task(status.id)
    ended_before = getattr(row, "ended_job", None) == status.submitted
    if ended_before and not status.over:  # it was read just before the end, and came late
        return
    vars(row).update(_fields(status))
    board._seen_types.add(row.name)
    board._index_task(row, evicted)
    if status.over and not ended_before:
        row.ended_job = status.submitted  # another job may take the id later
        if row.worker and status.state is State.SUCCEEDED:
            board.metrics.runtime.labels(row.worker.hostname, row.name).observe(row.runtime or 0)
        for task in row.children:
            if task.state in states.UNREADY_STATES:  # its worker died, or has yet to report
                task.state = STOPPED
                board._index_task(task, None)


def show_untaken(board: Any, task_id: str, name: str, request: str) -> None:
    """Another app's task, which no worker has made a job of yet."""
    if task_id not in board.tasks:
        waiting = Status(
            id=task_id, state=State.QUEUED, task=name, submitted=time.time(), request=request
        )
        show_job(board, waiting)


def _fields(status: Status) -> dict[str, Any]:
    latest = status.ended or time.time()
    fields = dict.fromkeys(_ENDINGS.values()) | {
        "name": status.task,
        "state": _STATES[status.state],
        "args": "()",
        "kwargs": status.request,
        "received": status.submitted,
        "started": status.started,
        "timestamp": latest,
        "runtime": status.started and max(latest - status.started, 0),
        "result": _result(status),
        "exception": None,
        "traceback": None,  # it would only show where the error was handed over
    }
    if status.over:
        fields[_ENDINGS[status.state]] = latest
    if status.state is State.FAILED:
        fields["exception"] = f"{status.error_type}: {status.error}"
    return fields


def _result(status: Status) -> str | None:
    match status.state:
        case State.QUEUED:
            return "waiting for its turn"
        case State.RUNNING:
            return status.summary() if status.units else "reading its graphs"
        case State.CANCELLED:
            return f"cancelled at {status.summary()}" if status.units_done else "cancelled"
    return status.error or status.outcome
