"""A job's row in Flower. Call these only from the thread of Flower's server, which owns them."""

import time

from celery import states
from flower.events import EventsState

from rwt.service.records import State, Status
from rwt_workers.hooks import editing_row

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


def show_job(
    board: EventsState, status: Status, worker: str | None = None, names: str | None = None
) -> None:
    """`worker` has run the job's own task, and a search finds the job by any of `names`."""
    with editing_row(board, status.id) as row:
        if worker:
            row.worker = board.get_or_create_worker(worker)[0]
        if names is not None:
            row.graph_names = names
        # A status that was read just before the end may come late. Another job may reuse the id.
        if status.over or row.received != status.submitted or row.state not in _ENDINGS:
            vars(row).update(_fields(status))
    board.search_engine.documents[status.id].all_text += getattr(row, "graph_names", "").casefold()
    if status.over and row.worker and getattr(row, "counted", None) != status.submitted:
        row.counted, worker = status.submitted, row.worker.hostname
        board.counter[worker].update(["task-received", f"task-{_ENDINGS[row.state]}"])
        if status.state is State.SUCCEEDED:
            board.metrics.runtime.labels(worker, row.name).observe(row.runtime or 0)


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
