"""The one way that rwt spreads work over threads, and the limit on how many it uses."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from rwt.options import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_READING_THREADS = 8  # more only wait for the one that reads the file
_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    """Within the block, reading uses at most this many threads. None keeps the limit in force."""
    before = _limit.set(_limit.get() if threads is None else thread_count(threads))
    try:
        yield
    finally:
        _limit.reset(before)


def reading_threads() -> int:
    return min(thread_count(_limit.get()), MAX_READING_THREADS)


def work_ahead(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int | None = None,
    joins_in: bool = False,
) -> Generator[tuple[Item, Callable[[], Result]], None, None]:
    """Each item in order, with a call that gives its result. Threads keep a few items ahead.

    `threads` defaults to `reading_threads()`. Work that runs on a thread gets no further ones.
    With `joins_in`, the caller is one of the threads, and takes an item instead of waiting. That
    suits a caller that has much to do for each item, and would fall behind on a shared core.
    """
    remaining = iter(items)
    first = list(islice(remaining, 2 * (threads != 1)))
    threads = 1 if len(first) < 2 else threads or reading_threads()
    if threads == 1:
        yield from ((item, partial(work, item)) for item in chain(first, remaining))
        return
    pool = ThreadPoolExecutor(threads - joins_in, initializer=_limit.set, initargs=(1,))
    pending: deque[tuple[Item, Future[Result]]] = deque()

    def oldest() -> tuple[Item, Callable[[], Result]]:
        for at in reversed(range(len(pending) * joins_in)):
            if not pending[0][1].done() and pending[at][1].cancel():
                pending[at] = pending[at][0], Future()
                pending[at][1].set_result(work(pending[at][0]))
        item, future = pending.popleft()
        return item, future.result

    try:
        for item in chain(first, remaining):
            pending.append((item, pool.submit(work, item)))
            if len(pending) > 2 * threads:
                yield oldest()
        while pending:
            yield oldest()
    finally:  # an error or Ctrl-C waits for nothing
        pool.shutdown(wait=False, cancel_futures=True)


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """As `map`, on threads. It takes only a few items more than it has given results."""
    with closing(work_ahead(work, items, threads)) as results:
        for _, result in results:
            yield result()


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> list[Result]:
    return list(thread_map(work, items, threads))


@contextmanager
def thread_pool(threads: int) -> Iterator[Callable[[Callable[[int], Any]], list[Any]]]:
    """Threads that stay for many short turns, since a new one takes a millisecond to get a core.

    It gives a call that runs `work(0)` on this thread, and `work(1)` and so on beside it.
    """
    with ThreadPoolExecutor(max(threads - 1, 1)) as pool:

        def on_each_thread(work: Callable[[int], Result]) -> list[Result]:
            others = [pool.submit(work, thread) for thread in range(1, threads)]
            return [work(0), *(other.result() for other in others)]

        yield on_each_thread
