"""Flower's pages and calls that need to know what a job is."""

import asyncio
import copy
import json
import re
from contextlib import suppress
from functools import cache
from importlib.resources import files

from celery.events.state import Task
from celery.result import AsyncResult
from flower.api import control, tasks
from flower.utils.broker import BrokerBase
from flower.views import BaseHandler, monitor, workers
from flower.views import tasks as task_views
from tornado import template, web

from rwt.errors import ServiceError
from rwt.service.descriptions import one_line
from rwt.service.records import Json, State

# mypy: disable-error-code="misc"

_ADDITIONS = template.Template((files(__package__) / "additions.html").read_text(encoding="utf-8"))
_CELL_CHARACTERS = 300
_FOLDERS = re.compile(r"[^\s?]{20,}(?=/[^/\s?]+/[^/\s?]+)")  # all but a file's own folder
_LONG_QUERY = re.compile(r"(?<=\?)\S{30,}")


class _Additions(BaseHandler):
    """What every one of Flower's handlers gains."""

    async def prepare(self) -> None:
        """Redis knows a job before Flower has heard of it, and after Flower has dropped it."""
        super().prepare()
        if isinstance(self, task_views.TaskView | tasks.TaskInfo) and self.current_user:
            unknown = [id for id in self.path_args if id not in self.application.events.state.tasks]
            with suppress(ServiceError):
                await asyncio.to_thread(self.application.watcher.look_up, unknown)

    def render_string(self, template_name: str, **values: Task) -> bytes:
        page: bytes = super().render_string(template_name, **values)
        if b"</main>" not in page:
            return page
        inner = self.application.watcher.inner_tasks(values["task"].id) if "task" in values else []
        added = _ADDITIONS.generate(inner=inner, loads=json.loads, **values)
        return page.replace(b"</main>", added + b"</main>")

    def get_active_queue_names(self) -> list[str]:
        """Flower's own lists the queues of the workers that were there when it started."""
        return list(self.application.watcher.held_back)

    def get_broker(self) -> BrokerBase:
        """A backlog waits outside the queues, and counts too."""
        found = super().get_broker()
        lengths, held_back = found.queues, self.application.watcher.held_back

        async def queues(names: list[str]) -> list[Json]:
            return [
                queue | {"messages": queue["messages"] + held_back.get(queue["name"], 0)}
                for queue in await lengths(names)
            ]

        found.queues = queues
        return found


class TasksDataTable(task_views.TasksDataTable):
    def format_task(self, task: tuple[str, Task]) -> tuple[str, Task]:
        """The list shortens long text, and keeps the names of files. A job's page has it all."""
        id, row = super().format_task(task)
        row = copy.copy(row)
        for field in ("kwargs", "result"):
            text = _LONG_QUERY.sub("…", _FOLDERS.sub("…", str(getattr(row, field))[:3_000]))
            setattr(row, field, one_line(text, _CELL_CHARACTERS))
        return id, row


class WorkerView(workers.WorkerView):
    @web.authenticated
    async def get(self, name: str) -> None:
        """Flower's own shows what it learnt at the visit before."""
        self.application.workers.pop(name, None)
        await super().get(name)


class TaskRevoke(control.TaskRevoke):
    """Revoking a job, or any task of it, cancels the job. That needs no worker."""

    @web.authenticated
    async def post(self, task_id: str) -> None:
        job = self.application.watcher.job_of(task_id)
        try:
            read_only = self.application.options.read_only
            message = None if read_only else await asyncio.to_thread(self._cancel, job)
        except ServiceError as error:
            raise web.HTTPError(503, "%s", error) from None
        if message:
            self.write({"message": message})
        else:
            await super().post(job)

    def _cancel(self, job: str) -> str | None:
        """None for a task that is no job yet, which only Celery's own way can stop."""
        watcher = self.application.watcher
        if job in watcher.untaken() and watcher.look_up([job]):
            if not watcher.store.workers():
                raise ServiceError("No worker is alive to hear it; revoke it again once one is.")
            return None
        watcher.store.cancel(job)
        if watcher.look_up([job]):
            raise web.HTTPError(404, "No job that could be cancelled has the id %s.", job)
        state = watcher.store.status(job).state
        late = "" if state is State.CANCELLED else "Too late to cancel. "
        return f"{late}Job {job}: {state}."


class Unsupported(control.ControlHandler):
    """Flower would report success for some of these controls, and none can work."""

    @web.authenticated
    def post(self, _: str) -> None:
        raise web.HTTPError(400, "rwt's workers don't take this command.")


class TaskResult(tasks.TaskResult):
    def read_result(self, result: AsyncResult, timeout: float | None) -> Json:
        """Flower's own gives the state from before the wait."""
        answer: Json = super().read_result(result, timeout)
        return answer | {"state": result.state} if "result" in answer else answer


class Metrics(monitor.Metrics):
    """Flower's own ignores the login."""

    get = web.authenticated(monitor.Metrics.get)


_UNSUPPORTED = (
    *(control.TaskRateLimit, control.TaskTimout, tasks.TaskAbort),
    *(control.WorkerPoolAutoscale, control.WorkerPoolRestart),
)
_REPLACEMENTS: dict[type, type] = dict.fromkeys(_UNSUPPORTED, Unsupported) | {
    ours.__bases__[0]: ours
    for ours in (TasksDataTable, WorkerView, TaskRevoke, TaskResult, Metrics)
}


@cache
def extended(handler: type) -> type:
    """The class that serves in place of one of Flower's."""
    if not issubclass(handler, BaseHandler):
        return handler
    return type(handler.__name__, (_Additions, _REPLACEMENTS.get(handler, handler)), {})
