"""The worker's main process: it takes messages, survives bad ones and keeps the heartbeat."""

import gc
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from billiard.einfo import ExceptionInfo
from billiard.exceptions import WorkerLostError
from celery import bootsteps, signals
from celery.app.utils import filter_hidden_settings
from celery.utils.collections import AttributeDict
from celery.utils.functional import maybe_list
from celery.utils.nodenames import anon_nodename
from celery.worker import consumer, control, request, state
from kombu import messaging, pidbox
from kombu.asynchronous.hub import Hub
from kombu.message import Message

from rwt.errors import InputError
from rwt.service.messages import TASKS, shown
from rwt.service.records import HOST_QUEUE
from rwt_workers import hooks, intake
from rwt_workers.app import app, settings
from rwt_workers.heartbeat import Heartbeat, dead_holders, holder, known_jobs
from rwt_workers.kernels import load_kernels
from rwt_workers.process import shard_cache, store

# mypy: disable-error-code="no-untyped-call, misc, untyped-decorator"

logger = logging.getLogger(__name__)
EVENT_DELAY_SECONDS = 0.05


class Request(request.Request):
    """A task, as the main process sees it."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **kwargs)
        if self.name in TASKS:
            hooks.clean_arguments(self)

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


class Consumer(consumer.Consumer):
    """Celery's own stops the worker at a malformed message, or leaves its sender waiting."""

    _flush_at = 0.0

    def register_with_event_loop(self, hub: Hub) -> None:
        super().register_with_event_loop(hub)
        # Celery's own timer leaves a dead process's place empty for up to ten seconds.
        for chore in (self.pool.maintain_pool, _end_revoked_countdowns):
            hub.call_repeatedly(settings.tick_seconds / 2, chore)

    def on_send_event_buffered(self) -> None:
        """Publish events in bunches. One by one, they cost a short task a tenth more."""
        if time.monotonic() >= self._flush_at:
            self._flush_at = time.monotonic() + EVENT_DELAY_SECONDS
            self.hub.call_later(EVENT_DELAY_SECONDS, super().on_send_event_buffered)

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
        message.ack()
        headers = message.headers if isinstance(message.headers, dict) else {}
        job, task, error = headers.get("id"), shown(str(headers.get("task"))), InputError(cause)
        logger.error("Job %s: %s", job, error)
        if isinstance(job, str):
            app.backend.mark_as_failure(job, error)
            self.event_dispatcher.send("task-failed", uuid=job, name=task, exception=cause)


class SendersRevokes(bootsteps.ConsumerStep):
    """Hears a sender's `revoke`, which Celery broadcasts under the default name.

    Other apps' workers are commanded under that name too, so all else there is ignored.
    """

    def get_consumers(self, channel: object) -> list[messaging.Consumer]:
        name = anon_nodename(prefix="rwt-")  # the access rights cover keys that start so
        queue = pidbox.Mailbox("celery", type="fanout", queue_expires=10).get_queue(name)
        return [messaging.Consumer(channel, [queue], no_ack=True, on_message=self._hear)]

    def _hear(self, message: Message) -> None:
        """The heartbeat cancels a job whose id is among the revoked ones."""
        message.accept = {"application/json"}
        # Celery's own handler would also write a result for each id that isn't ours.
        with suppress(Exception):  # another app may broadcast anything, in any format
            if (command := message.decode())["method"] == "revoke":
                state.revoked.update(set(maybe_list(command["arguments"]["task_id"])))


app.steps["consumer"].add(SendersRevokes)


def _end_revoked_countdowns() -> None:
    """Celery would tell their senders and Flower only when each countdown is over."""
    for waiting in tuple(state.scheduled_requests):
        if waiting.id in state.revoked:
            waiting.revoked()


@control.inspect_command()
def stats(panel: AttributeDict, **_: object) -> object:
    """Celery's own would show Flower the sentinels' password."""
    found = panel.consumer.controller.stats()
    return found | {"broker": filter_hidden_settings(found["broker"])}


@signals.task_received.connect
def _record_before_the_ack(request: Request, **_: object) -> None:
    """From here on a job survives the death of this worker."""
    is_new = request.name in TASKS and not request.eta and "rwt_unit" not in request.request_dict
    if is_new and (caller := intake.accept(store(), request.name, hooks.context_of(request))):
        known_jobs[request.id] = caller


@signals.celeryd_after_setup.connect
def _prepare(**_: object) -> None:
    """Listen for this host's shards, and load the kernels once, before the pool is forked."""
    app.amqp.queues.select_add(HOST_QUEUE + shard_cache().host)
    app.conf.task_queues = None  # only Flower needs them, and `inspect conf` can't encode them
    load_kernels()
    hooks.hasten_pool_exit()
    gc.freeze()  # or each process's collector would copy the pages that they share
    gc.enable()


@signals.worker_ready.connect
def _start_heartbeat(sender: Consumer, **_: object) -> None:
    heartbeat = Heartbeat(sender.controller, settings, shard_cache())
    signals.worker_shutdown.connect(heartbeat.stop, weak=False)
