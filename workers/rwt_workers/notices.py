"""What all shards published in a step, end to end in one file that a host's processes share.

A shard that runs on the host puts its own notice in place, and the readers fetch the rest side by
side. Nothing records what is there: a process uses the file once it has itself found Redis's
checksum in every stretch, and for as long as the file then stays unchanged.
"""

import fcntl
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

import numpy as np
from xxhash import xxh3_64_hexdigest

from rwt.service.blobs import BlobServer
from rwt_workers.cache import FileVersion, ShardCache, mapped, write_at

LEAST_FILE_BYTES = 1 << 20  # less is quicker to fetch than to share
HOLD_SECONDS = 2.0
_PASSES = 3  # one to fill the file, one to find it unchanged, and one to spare

Blobs = Sequence[tuple[BlobServer, str]]
Answer = TypeVar("Answer")


class Board(NamedTuple):
    job: str
    series: str
    step: int
    size: int
    """An estimate, in bytes."""


class Notice(NamedTuple):
    server: BlobServer
    name: str
    size: int
    checksum: str
    place: int


class Noticeboards:
    """A process holds on to what it read, until the next step or until it has been idle a while.

    Mapping and checking it for each shard would make a task's cost grow with the whole graph.
    """

    def __init__(self, cache: ShardCache) -> None:
        self._cache = cache
        self._held: dict[Board, tuple[memoryview, FileVersion | None]] = {}
        self._spaces: dict[str, memoryview] = {}
        self._timer: threading.Timer | None = None

    def pin(self, board: Board, place: int, notice: memoryview) -> None:
        """Spare this host the fetching of its own notice."""
        if board.size >= LEAST_FILE_BYTES:
            with (
                suppress(OSError),
                self._cache.shared_file(*board) as file,
                _locked(file, place, len(notice)),
            ):
                self._cache.mark_changed(file)
                write_at(file, place, [notice])

    def read(self, board: Board, blobs: Blobs) -> memoryview:
        found = self._held.get(board)
        if not found or (found[1] and not found[1].is_current()):
            self._held = {
                other: held
                for other, held in self._held.items()
                if (other.job, other.step) == (board.job, board.step)
            }
            found = self._held[board] = self._joined(board, blobs)
        whole, version = found
        if version:
            self._cache.in_use.append(version)
        return whole

    def recall(
        self, board: Board, server: BlobServer, name: str, place: int, into: memoryview
    ) -> None:
        """Copy one notice of an earlier board, from this host's file if that holds it soundly."""
        if board.size >= LEAST_FILE_BYTES:
            with suppress(OSError), self._cache.shared_file(*board) as file:
                os.preadv(file.fileno(), [into], place)
        server.restore(board.job, name, into)

    def space(self, name: str, size: int) -> memoryview:
        """Working memory, as the last task left it. Fresh pages would take far longer to fill."""
        space = self._spaces.get(name)
        if space is None or len(space) < size:
            space = self._spaces[name] = np.empty(size, np.uint8).data
        return space[:size]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Around each task. A file that was removed takes room for as long as it is mapped."""
        if self._timer:
            self._timer.cancel()
        try:
            yield
        finally:
            self._timer = threading.Timer(HOLD_SECONDS, self._release)
            self._timer.daemon = True
            self._timer.start()

    def _release(self) -> None:
        self._held, self._spaces = {}, {}

    def _joined(self, board: Board, blobs: Blobs) -> tuple[memoryview, FileVersion | None]:
        if board.size >= LEAST_FILE_BYTES:
            heads = _ask_servers(BlobServer.heads, board.job, blobs)
            *places, size = accumulate((size for size, _ in heads), initial=0)
            notices = [Notice(*a, *b, at) for a, b, at in zip(blobs, heads, places, strict=True)]
            with suppress(OSError), self._cache.shared_file(*board[:3], size) as file:
                whole = mapped(file)[:size]
                for _ in range(_PASSES):
                    version = FileVersion.of(file, Path(file.name))
                    self._fill(board.job, file, whole, notices)
                    if version.is_current():
                        return whole, version
        # The board is small, or the cache has no room.
        return memoryview(b"".join(_ask_servers(BlobServer.read, board.job, blobs))), None

    def _fill(self, job: str, file: BinaryIO, whole: memoryview, notices: list[Notice]) -> None:
        """Fetch each notice that isn't in its place. Those that another process holds go last."""
        waiting = [(notice, fcntl.LOCK_NB) for notice in notices]
        for notice, flags in waiting:
            server, name, size, checksum, place = notice
            try:
                with _locked(file, place, size, flags):
                    # Reading a hole through a map can kill the process, if the disk is full.
                    is_written = os.lseek(file.fileno(), place, os.SEEK_HOLE) >= place + size
                    if not (is_written and xxh3_64_hexdigest(whole[place:][:size]) == checksum):
                        _, chunks = next(server.stream(job, [name]))
                        self._cache.mark_changed(file)
                        write_at(file, place, chunks)
            except (BlockingIOError, PermissionError):
                if not flags:
                    raise
                waiting.append((notice, 0))


def _ask_servers(
    ask: Callable[[BlobServer, str, list[str]], Iterable[Answer]], job: str, blobs: Blobs
) -> list[Answer]:
    """The answer for each blob, from one call to each server."""
    answers: dict[str, Answer] = {}
    for server in {server for server, _ in blobs}:
        names = [name for home, name in blobs if home is server]
        answers.update(zip(names, ask(server, job, names), strict=True))
    return [answers[name] for _, name in blobs]


@contextmanager
def _locked(file: BinaryIO, place: int, size: int, flags: int = 0) -> Iterator[None]:
    fcntl.lockf(file, fcntl.LOCK_EX | flags, size, place)
    try:
        yield
    finally:
        fcntl.lockf(file, fcntl.LOCK_UN, size, place)
