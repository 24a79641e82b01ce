"""Flower's pages and calls that need to know what a job is."""

import asyncio
from contextlib import suppress
from typing import Any

from flower.api import control, tasks
from flower.views import broker, monitor
from flower.views import tasks as task_views
from tornado import web

from rwt.errors import ServiceError
from rwt.service.records import State


class _FindsOldJobs:
    """Redis knows a job before Flower has heard of it, and after Flower has dropped it."""

    application: Any

    @web.authenticated
    async def get(self, task_id: str) -> None:
        if task_id not in self.application.events.state.tasks:
            with suppress(ServiceError):
                await asyncio.to_thread(self.application.watcher.look_up, [task_id])
        super().get(task_id)  # type: ignore[misc]


class TaskView(_FindsOldJobs, task_views.TaskView):  # type: ignore[misc]
    pass


class TaskInfo(_FindsOldJobs, tasks.TaskInfo):  # type: ignore[misc]
    pass


class TaskRevoke(control.TaskRevoke):  # type: ignore[misc]
    """Revoking a job, or any task of it, cancels the job. That needs no worker."""

    @web.authenticated
    async def post(self, task_id: str) -> None:
        if not self.application.options.read_only:
            row = self.application.events.state.tasks.get(task_id)
            # A unit's id is its job's and a suffix. Another parent is only a link in a chain.
            is_unit = row and row.parent_id and task_id.startswith(f"{row.parent_id}.")
            try:
                message = await asyncio.to_thread(
                    self._cancel, row.parent_id if is_unit else task_id
                )
            except ServiceError as error:
                raise web.HTTPError(503, "%s", error) from None
            if message:
                return self.write({"message": message})  # type: ignore[no-any-return]
        return await super().post(task_id)  # type: ignore[no-any-return]

    def _cancel(self, job: str) -> str | None:
        """None for a task that is no job yet, which only Celery's own way can stop."""
        watcher = self.application.watcher
        if watcher.store.status(job).state is State.UNKNOWN:
            if not watcher.store.workers():
                raise ServiceError("No worker is alive to hear it; revoke it again once one is.")
            return None
        watcher.store.cancel(job)
        watcher.look_up([job])
        state = watcher.store.status(job).state
        late = "" if state is State.CANCELLED else "Too late to cancel. "
        return f"{late}Job {job}: {state}."


class TaskResult(tasks.TaskResult):  # type: ignore[misc]
    def read_result(self, result: Any, timeout: float | None) -> dict[str, Any]:
        """Flower's own gives the state from before the wait."""
        answer: dict[str, Any] = super().read_result(result, timeout)
        return answer | {"state": result.state} if "result" in answer else answer


class _AllQueues:
    """Flower's own lists the queues of the workers that were there when it started."""

    application: Any

    def get_active_queue_names(self) -> list[str]:
        return list(self.application.watcher.queues)

    def get_broker(self) -> Any:
        """A backlog waits outside the queues, and counts too."""
        found = super().get_broker()  # type: ignore[misc]
        lengths, held_back = found.queues, self.application.watcher.held_back

        async def queues(names: list[str]) -> list[dict[str, Any]]:
            return [
                queue | {"messages": queue["messages"] + held_back.get(queue["name"], 0)}
                for queue in await lengths(names)
            ]

        found.queues = queues
        return found


class BrokerView(_AllQueues, broker.BrokerView):  # type: ignore[misc]
    pass


class GetQueueLengths(_AllQueues, tasks.GetQueueLengths):  # type: ignore[misc]
    pass


class Metrics(monitor.Metrics):  # type: ignore[misc]
    """Flower's own ignores the login."""

    get = web.authenticated(monitor.Metrics.get)


REPLACEMENTS: dict[type, type] = {
    ours.__bases__[-1]: ours
    for ours in (TaskView, TaskInfo, TaskRevoke, TaskResult, BrokerView, GetQueueLengths, Metrics)
}
