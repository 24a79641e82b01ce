"""A host's joined notices are right, whoever writes them and whoever dies."""

import multiprocessing
import os
import signal

import numpy as np
import pytest

from rwt.service.server import TryLaterError
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt_workers import notices
from rwt_workers.cache import FileVersion, ShardCache
from rwt_workers.notices import Board, Noticeboards
from tests.cluster.harness import RedisServer

PARTS = [np.random.default_rng(n).bytes(300_001 + 4_000 * n) for n in range(6)]
WHOLE = b"".join(PARTS)
BOARD = Board("job", "rows", 1, len(WHOLE) - 64)
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = RedisServer(tmp_path_factory.mktemp("notices"))
    store = Store(Settings(redis_url=started.url))
    store.main.write("job", [(str(n), [part]) for n, part in enumerate(PARTS)])
    yield store.main
    store.close()
    started.kill()


def boards(folder, cap_bytes=1 << 30):
    return Noticeboards(ShardCache(folder, cap_bytes))


def read(server, own, board=BOARD):
    return own.read(board, [(server, str(n)) for n in range(len(PARTS))])


def test_readers_side_by_side_get_over_one_that_dies_in_its_write(server, tmp_path):
    def die(file, place, parts):
        os.pwrite(file.fileno(), bytes(next(parts))[:-9] + bytes(9), place)
        os.kill(os.getpid(), signal.SIGKILL)

    def reader(dies):
        if dies:
            notices.write_at = die
        os._exit(read(server, boards(tmp_path)) != WHOLE)

    fork = multiprocessing.get_context("fork")
    readers = [fork.Process(target=reader, args=[n == 0]) for n in range(4)]
    readers[0].start()
    readers[0].join()
    for each in readers[1:]:
        each.start()
    for each in readers[1:]:
        each.join()
    assert [each.exitcode for each in readers] == [-signal.SIGKILL, 0, 0, 0]


def test_a_host_fetches_only_what_others_published_or_what_is_damaged(
    server, tmp_path, monkeypatch
):
    own, fetched, fetch = boards(tmp_path), [], server.stream
    monkeypatch.setattr(
        server, "stream", lambda job, names: fetched.extend(names) or fetch(job, names)
    )
    for n, part in {0: PARTS[0], 2: PARTS[2][::-1], 5: PARTS[5]}.items():
        own.pin(BOARD, sum(map(len, PARTS[:n])), memoryview(part))
    assert read(server, own) == read(server, boards(tmp_path)) == WHOLE
    assert fetched == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    "on_disk", [PARTS[1], PARTS[1][::-1], b""], ids=["sound", "damaged", "absent"]
)
def test_a_notice_is_recalled_from_redis_unless_the_host_has_it(
    server, tmp_path, monkeypatch, on_disk
):
    own, into = boards(tmp_path), memoryview(bytearray(len(PARTS[1])))
    own.pin(BOARD, len(PARTS[0]), memoryview(on_disk))
    if on_disk == PARTS[1]:
        monkeypatch.setattr(server, "stream", None)
    own.recall(BOARD, server, "1", len(PARTS[0]), into)
    assert into == PARTS[1]


def test_a_step_takes_the_place_of_those_before_the_last(server, tmp_path):
    own = boards(tmp_path)
    for step in range(1, 6):
        own.pin(BOARD._replace(step=step), 0, memoryview(PARTS[0][::-1]))
        assert read(server, own, BOARD._replace(step=step)) == WHOLE
    assert len(list(tmp_path.glob("*.*"))) == 2


@pytest.mark.parametrize("late", ["pin", "fetch"])
def test_a_late_write_for_an_earlier_step_has_the_step_run_again(
    server, tmp_path, monkeypatch, late
):
    version_of = FileVersion.of  # on many systems, writes within one tick leave the same time
    timeless = staticmethod(lambda file, path: version_of(file, path)._replace(changed_ns=0))
    monkeypatch.setattr(FileVersion, "of", timeless)
    cache, later = ShardCache(tmp_path, 1 << 30), BOARD._replace(step=3)
    own = Noticeboards(cache)
    with pytest.raises(TryLaterError), cache.unchanged():
        read(server, own, later)
        if late == "pin":
            boards(tmp_path).pin(BOARD, 0, memoryview(PARTS[0][::-1]))
        else:
            boards(tmp_path).read(BOARD, [(server, str(n)) for n in reversed(range(len(PARTS)))])
    assert read(server, own, later) == WHOLE


def test_a_blob_is_restored_only_if_the_memory_lacks_it(server, monkeypatch):
    long = np.random.default_rng(0).bytes(3_000_000)
    server.write("job", [("long", [long])])
    into = memoryview(bytearray(len(long)))
    server.restore("job", "long", into)
    assert into == long
    monkeypatch.setattr(server, "stream", None)
    server.restore("job", "long", into)


def test_a_full_cache_costs_only_time(server, tmp_path):
    own = boards(tmp_path, cap_bytes=1_000)
    own.pin(BOARD, 0, memoryview(PARTS[0]))
    assert read(server, own) == WHOLE
    assert not list(tmp_path.glob("*.*"))
