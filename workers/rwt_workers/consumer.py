"""The worker's main process: it takes messages, survives bad ones and keeps the heartbeat."""

import logging
from collections.abc import Callable

from billiard.einfo import ExceptionInfo
from billiard.exceptions import WorkerLostError
from celery import signals
from celery.app.utils import filter_hidden_settings
from celery.utils.collections import AttributeDict
from celery.worker import consumer, control, request
from kombu.asynchronous.hub import Hub
from kombu.message import Message

from rwt.errors import InputError
from rwt.service.messages import TASKS, shown
from rwt.service.records import HOST_QUEUE
from rwt.service.store import Store
from rwt_workers import hooks, intake
from rwt_workers.app import app, settings
from rwt_workers.heartbeat import Heartbeat, dead_holders
from rwt_workers.kernels import load_kernels
from rwt_workers.process import holder, shard_cache, store
from rwt_workers.revokes import SendersRevokes, end_revoked_countdowns

logger = logging.getLogger(__name__)


class UnitRequest(request.Request):  # type: ignore[misc]
    """A task, as the main process sees it."""

    def revoked(self) -> bool:
        """A unit that was dropped would be sent for ever. The heartbeat cancels a revoked job."""
        return "rwt_unit" not in self.request_dict and super().revoked()

    def on_failure(self, exc_info: ExceptionInfo, *args: object, **kwargs: object) -> object:
        """The death of a pool process is no outcome: the sweeper sends the unit again."""
        if issubclass(exc_info.type, WorkerLostError):
            dead_holders.append(holder(self.hostname, self.worker_pid, self.id))
            request.task_ready(self)
            return self.acknowledge()
        return super().on_failure(exc_info, *args, **kwargs)


class JobRequest(UnitRequest):
    """A job's own task."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **kwargs)
        hooks.clean_arguments(self, shown)


class Consumer(consumer.Consumer):  # type: ignore[misc]
    """Celery's own stops the worker at a malformed message, or leaves its sender waiting."""

    def register_with_event_loop(self, hub: Hub) -> None:
        super().register_with_event_loop(hub)
        # Celery's own timer leaves a dead process's place empty for up to ten seconds.
        for chore in (self.pool.maintain_pool, end_revoked_countdowns):
            hub.call_repeatedly(settings.tick_seconds / 2, chore)  # type: ignore[no-untyped-call]

    def create_task_handler(self) -> Callable[[Message], None]:
        handle = super().create_task_handler()
        hooks.drop_unreadable_messages(self)

        def handle_safely(message: Message) -> None:
            try:
                handle(message)
            except hooks.MALFORMED as error:
                self.on_decode_error(message, error)

        return handle_safely

    def on_unknown_task(self, body: object, message: Message, exc: KeyError) -> None:
        self._refuse(message, f"rwt has no task {exc!s:.200}; its tasks are {', '.join(TASKS)}.")

    def on_invalid_task(self, body: object, message: Message, exc: Exception) -> None:
        self.on_decode_error(message, exc)

    def on_decode_error(self, message: Message, exc: Exception) -> None:
        self._refuse(message, f"The message is not a Celery task in JSON: {exc!r:.200}.")

    def _refuse(self, message: Message, cause: str) -> None:
        message.ack()  # type: ignore[no-untyped-call]
        headers = message.headers if isinstance(message.headers, dict) else {}
        job, task, error = headers.get("id"), shown(str(headers.get("task"))), InputError(cause)
        logger.error("Job %s: %s", job, error)
        if isinstance(job, str):
            app.backend.mark_as_failure(job, error)
            self.event_dispatcher.send("task-failed", uuid=job, name=task, exception=cause)


app.steps["consumer"].add(SendersRevokes)


@control.inspect_command()  # type: ignore[untyped-decorator]
def stats(state: AttributeDict, **_: object) -> object:
    """Celery's own would show Flower the sentinels' password."""
    found = state.consumer.controller.stats()
    return found | {"broker": filter_hidden_settings(found["broker"])}


@signals.task_received.connect  # type: ignore[untyped-decorator]
def _record_before_the_ack(request: UnitRequest, **_: object) -> None:
    """From here on a job survives the death of this worker."""
    if isinstance(request, JobRequest) and not request.eta:
        context = hooks.context_of(request)
        if not intake.is_resent(context) and (
            caller := intake.accept(store(), request.name, context)
        ):
            intake.known_jobs[request.id] = caller


@signals.celeryd_after_setup.connect  # type: ignore[untyped-decorator]
def _prepare(**_: object) -> None:
    """Listen for this host's shards, and load the kernels once, before the pool is forked."""
    app.amqp.queues.select_add(HOST_QUEUE + shard_cache().host)
    app.conf.task_queues = None  # only Flower needs them, and `inspect conf` can't encode them
    load_kernels()
    hooks.hasten_pool_exit()


@signals.worker_ready.connect  # type: ignore[untyped-decorator]
def _start_heartbeat(sender: Consumer, **_: object) -> None:
    heartbeat = Heartbeat(sender.controller, Store(settings, retries=1, worker=True), shard_cache())
    heartbeat.start()
    signals.worker_shutdown.connect(lambda **_: heartbeat.stop(), weak=False)
