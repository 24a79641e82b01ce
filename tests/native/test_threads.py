import threading

import numpy as np
import pytest

import rwt
from rwt.native import threads
from rwt.native.threads import in_threads, reading_threads, thread_limit, thread_map, work_ahead
from tests.commands import run_rwt


def test_results_keep_their_order_and_few_items_are_taken_ahead():
    items = iter(range(100))
    results = thread_map(lambda item: -item, items, 2)
    assert [next(results) for _ in range(10)] == [-item for item in range(10)]
    assert next(items) <= 15


def test_an_interruption_waits_for_no_work_and_drops_what_is_queued():
    release, started, ended = threading.Event(), [], []

    def work(item):
        started.append(item)
        if item == 0:
            raise KeyboardInterrupt
        release.wait(30)
        ended.append(item)

    with pytest.raises(KeyboardInterrupt):
        in_threads(work, range(100), 2)
    assert not ended
    release.set()
    assert len(started) <= 3


def test_work_on_a_thread_gets_no_further_threads():
    with thread_limit(3):
        assert reading_threads() == 3
        assert in_threads(lambda _: reading_threads(), range(4)) == [1] * 4


@pytest.mark.parametrize(
    "call",
    [
        rwt.load_graph,
        lambda path, **given: rwt.signature(path, iterations=1, **given),
        lambda path, **given: rwt.Collection.build([path], iterations=1, **given),
        lambda path, threads: run_rwt("signature", path, "--iterations=1", f"--threads={threads}"),
    ],
)
def test_one_thread_holds_for_reading(call, tmp_path, monkeypatch):
    pools, real = [], threads.ThreadPoolExecutor
    monkeypatch.setattr(
        threads, "ThreadPoolExecutor", lambda *a, **k: pools.append(a) or real(*a, **k)
    )
    path = tmp_path / "graph.txt"
    np.savetxt(path, np.random.default_rng(0).integers(0, 10**5, (100_000, 2)), "%d")
    call(path, threads=1)
    assert not pools
    call(path, threads=2)
    assert pools


def test_a_caller_that_joins_in_works_while_the_other_thread_is_held_up():
    caller, began, helped = threading.get_ident(), threading.Event(), threading.Event()

    def work(item):
        if threading.get_ident() == caller:
            helped.set()
        began.set()
        assert helped.wait(10)
        return -item, threading.get_ident()

    def items():
        yield from range(2)
        assert began.wait(10)
        yield from range(2, 20)

    results, threads = zip(*(done() for _, done in work_ahead(work, items(), 2, True)), strict=True)
    assert results == tuple(range(0, -20, -1))
    assert len(set(threads)) == 2
