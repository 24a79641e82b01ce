"""How far a build has got, and how long it will take."""

import logging
import math
from collections.abc import Callable

from rwt.sources.listing import NamedSources

TIMING_SECONDS = 2.0  # a build is watched for this long before its end is estimated
LONG_SECONDS = 15.0
_UNITS = ("hours", 3600), ("minutes", 60), ("seconds", 1)

BuildProgress = Callable[[int, int | None], None]
"""Called with the graphs done and the graphs in all, if that is known."""


class Pace:
    def __init__(self, sources: NamedSources, progress: BuildProgress | None) -> None:
        self._sources, self._progress = sources, progress
        self._done = 0
        self._start: tuple[float, int] | None = None
        self._silent = False

    def advance(self) -> None:
        self._done += 1
        if self._progress:
            self._progress(self._done, self._sources.total)

    def warn_if_long(self, now: float) -> None:
        """Say once that a build will be long. Timing starts after any compiling."""
        self._start = self._start or (now, self._done)
        seconds, done = now - self._start[0], self._done - self._start[1]
        if self._silent or seconds < TIMING_SECONDS:
            return
        total = self._sources.total
        left = seconds if total is None else (total - self._done) * seconds / done
        if left > LONG_SECONDS:
            self._silent = True
            rate = f"{done / seconds:,.0f}" if done >= 10 * seconds else f"{done / seconds:.2g}"
            news = f"{rate} graphs a second" if total is None else _time_left(left)
            logging.getLogger("rwt").warning("Indexing: %s.", news)


def _time_left(seconds: float) -> str:
    """The time, in the largest unit that it holds at least twice.

    >>> _time_left(200)
    'about 4 minutes left'
    """
    unit, length = next(((u, s) for u, s in _UNITS if seconds >= 2 * s), _UNITS[-1])
    return f"about {math.ceil(seconds / length)} {unit} left"
