"""The scripts, driven by hand with made-up stages: barriers, reservations and the ledger."""

import json
import random

import pytest

from rwt.service.records import BULK_QUEUE, QUICK_QUEUE, RESULTS_QUEUE, Caller
from rwt.service.settings import Settings
from rwt.service.stages import Stage, StagedPart, Work
from rwt.service.store import Store
from tests.cluster.harness import RedisServer

MB = 1 << 20
USABLE = 90 * MB


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = RedisServer(tmp_path_factory.mktemp("redis"), "--maxmemory", "100mb")
    yield started
    started.kill()


@pytest.fixture
def store(server):
    """One job stays open, since the ledger is deleted once none is."""
    server.redis.flushall()
    made = Store(Settings(redis_url=server.url))
    submit(made, "open", part(stage("idle")))
    take(made)
    made.measure(0)
    yield made
    made.close()


def stage(task, mb=0, units=1, rounds=1):
    shape = {"units": units, "rounds": rounds, "names": ("round", "piece")}
    return Stage(task=task, queue=BULK_QUEUE, phase="walk", need=[mb * MB], **shape)


def part(*stages, mb=0):
    return StagedPart("record", list(stages), [mb * MB])


def submit(store, job, *parts):
    store.submit(job, Caller("rwt.signature"), Work(list(parts), {"width": 2}, 1000))


def take(store):
    """Claim each queued unit, as workers would."""
    taken = []
    while found := store.main.redis.lmpop(
        3, RESULTS_QUEUE, QUICK_QUEUE, BULK_QUEUE, direction="RIGHT"
    ):
        headers = json.loads(found[1][0])["headers"]
        if store.claim(headers["rwt_job"], headers["rwt_unit"], "holder") is not None:
            taken.append((headers["rwt_job"], headers["rwt_unit"]))
    return taken


def booked(store, *kinds):
    return sum(int(store.main.redis.hget("rwt:memory", f"{kind}.1") or 0) for kind in kinds)


def test_a_round_starts_once_the_one_before_is_committed(store):
    submit(store, "a", part(stage("read", units=2, rounds=2), stage("build")))
    for units in (["read.0.0.0", "read.0.0.1"], ["read.0.1.0", "read.0.1.1"], ["build.0.0.0"]):
        assert take(store) == [("a", unit) for unit in units]
        for unit in units:
            assert not take(store)
            assert store.commit("a", unit, "host")
            assert not store.commit("a", unit, "host")
    assert take(store) == [("a", "finish")]


def test_a_reservation_is_lowered_at_once_and_raised_in_turn(store):
    submit(store, "a", part(stage("read", 70), stage("build", 10), stage("walk", 70)))
    submit(store, "b", part(stage("read", 30)))
    assert take(store) == [("a", "read.0.0.0")]
    store.commit("a", "read.0.0.0", "host")
    assert take(store) == [("a", "build.0.0.0"), ("b", "read.0.0.0")]
    store.commit("a", "build.0.0.0", "host")
    assert not take(store)
    store.cancel("b")
    assert take(store) == [("b", "finish"), ("a", "walk.0.0.0")]


@pytest.mark.parametrize(("key", "starts"), [("celery-task-meta-a", True), ("shop:cache", False)])
def test_results_that_come_after_a_job_was_accepted_never_stop_it(store, key, starts):
    submit(store, "a")
    submit(store, "b", part(stage("read"), stage("walk", 60)))
    take(store)
    store.main.redis.setrange(key, 35 * MB, "x")
    store.commit("a", "finish", "host")
    store.measure(0)
    store.commit("b", "read.0.0.0", "host")
    assert take(store) == [("b", "walk.0.0.0")] * starts


@pytest.mark.parametrize("seed", range(10))
def test_any_order_of_events_ends_every_job_within_the_limit_and_frees_all(store, seed):
    choose = random.Random(seed)

    def any_part():
        sizes = [choose.choice([0, 0, 5, 30, 60]) for _ in range(choose.randint(1, 3))]
        shapes = [(choose.randint(1, 3), choose.randint(1, 2)) for _ in sizes]
        return part(*(stage("abc"[at], mb, *shapes[at]) for at, mb in enumerate(sizes)))

    before, jobs, running = booked(store, "owed"), [], []
    while len(jobs) < 12 or running:
        if len(jobs) < 12 and (not running or choose.random() < 0.3):
            jobs.append(f"job-{len(jobs)}")
            submit(store, jobs[-1], *(any_part() for _ in range(choose.randint(0, 3))))
        elif choose.random() < 0.02:
            store.cancel(choose.choice(jobs))
        else:
            further = Work([any_part()]) if choose.random() < 0.1 else None
            store.commit(*running.pop(choose.randrange(len(running))), "host", further)
        running += take(store)
        assert booked(store, "held", "owed", "reserved", "lasting") <= USABLE
    assert {status.state for status in store.statuses(jobs)} <= {"succeeded", "cancelled"}
    assert booked(store, "held", "owed", "reserved", "small") == before
    assert not store.main.redis.exists("rwt:line", "rwt:active", "rwt:needs:1")
