"""Hearing the `revoke` of a sender, whose Celery broadcasts under the default name.

Other apps' workers are commanded under that name too, so all else there is ignored: their
`shutdown` mustn't stop us, and their `inspect` mustn't count us.
"""

from contextlib import suppress

from celery import bootsteps
from celery.utils.functional import maybe_list
from celery.worker import consumer, state
from kombu.message import Message
from kombu.messaging import Consumer
from kombu.pidbox import Mailbox

# mypy: disable-error-code="no-untyped-call"


class SendersRevokes(bootsteps.ConsumerStep):  # type: ignore[misc]
    def __init__(self, parent: consumer.Consumer, **options: object) -> None:
        super().__init__(parent, **options)
        self._name = parent.hostname

    def get_consumers(self, channel: object) -> list[Consumer]:
        mailbox = Mailbox("celery", type="fanout", queue_expires=10)
        queue = mailbox.get_queue(self._name)
        return [Consumer(channel, [queue], no_ack=True, on_message=self._hear)]

    def _hear(self, message: Message) -> None:
        """The heartbeat cancels a job whose id is among the revoked ones."""
        message.accept = {"application/json"}
        # Celery's own handler would also write a result for each id that isn't ours.
        with suppress(Exception):  # another app may broadcast anything, in any format
            if (command := message.decode())["method"] == "revoke":
                state.revoked.update(set(maybe_list(command["arguments"]["task_id"])))


def end_revoked_countdowns() -> None:
    """Celery would tell their senders and Flower only when each countdown is over."""
    for request in tuple(state.scheduled_requests):
        if request.id in state.revoked:
            request.revoked()
