"""The order in which a worker takes messages from its queues."""

import time

from kombu.utils.scheduling import round_robin_cycle

from rwt.service.records import HOST_QUEUE, QUEUE, RESULTS_QUEUE

TURN_SECONDS = 0.2
ACCEPTED_A_TURN = 25  # at least, since a slow machine accepts only a few in that time


class Turns(round_robin_cycle):
    """Results come first, and the other queues take turns.

    Most queues give one message a turn. Accepting tasks and going on with shards get a span of
    time, or thousands of short ones would each wait for the start of another job.
    """

    _holder, _since, _taken = "", 0.0, 0

    def consume(self, n: int) -> list[str]:
        return sorted(self.items[:n], key=lambda queue: queue != RESULTS_QUEUE)

    def rotate(self, last_used: str) -> str:
        if last_used == RESULTS_QUEUE:
            return last_used
        if last_used != self._holder:
            self._holder, self._since, self._taken = last_used, time.monotonic(), 0
        self._taken += 1
        if last_used == QUEUE and self._taken < ACCEPTED_A_TURN:
            return last_used
        timed = last_used == QUEUE or last_used.startswith(HOST_QUEUE)
        if not timed or time.monotonic() > self._since + TURN_SECONDS:
            self._holder = ""
            super().rotate(last_used)  # type: ignore[no-untyped-call]
        return last_used
