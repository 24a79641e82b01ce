"""What all shards published in a step, end to end in one file that a host's processes share.

A shard that runs on the host puts its own notice in place, and the readers fetch the rest side by
side. Nothing records what is there: a process uses the file once it has itself found Redis's
checksum in every stretch, and for as long as the file then stays unchanged.
"""

import fcntl
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

from rwt.service.blobs import BlobServer
from rwt_workers.cache import FileVersion, ShardCache, mapped, write_at

LEAST_FILE_BYTES = 1 << 20  # less is quicker to fetch than to share
HOLD_SECONDS = 2.0
_PASSES = 3  # one to fill the file, one to find it unchanged, and one to spare


class Board(NamedTuple):
    job: str
    series: str
    step: int
    """Reading a board removes those from before the previous step."""
    size: int
    """An estimate, in bytes."""


class Notice(NamedTuple):
    server: BlobServer
    name: str
    place: int
    size: int
    checksum: str


class Noticeboards:
    """A process holds on to what it read, until the next step or until it has been idle a while.

    Mapping and checking it for each shard would make a task's cost grow with the whole graph.
    """

    def __init__(self, cache: ShardCache) -> None:
        self._cache = cache
        self._held: dict[tuple[str, str, int], tuple[memoryview, FileVersion | None]] = {}
        self._timer: threading.Timer | None = None

    def pin(self, board: Board, place: int, notice: memoryview) -> None:
        """Spare this host the fetching of its own notice."""
        if board.size >= LEAST_FILE_BYTES:
            with suppress(OSError), self._cache.shared_file(*board) as file:
                write_at(file, place, [notice])

    def read(self, board: Board, blobs: Iterable[tuple[BlobServer, str]]) -> memoryview:
        found = self._held.get(board[:3])
        if not found or (found[1] and not found[1].is_current()):
            self._held = {k: v for k, v in self._held.items() if k[::2] == (board.job, board.step)}
            found = self._held[board[:3]] = self._joined(board, _notices(board.job, list(blobs)))
        whole, version = found
        if version:
            self._cache.in_use.append(version)
        return whole

    def recall(
        self, board: Board, server: BlobServer, name: str, place: int, into: memoryview
    ) -> None:
        """Copy one notice of an earlier board, from this host's file if that holds it soundly."""
        if board.size >= LEAST_FILE_BYTES:
            with suppress(OSError), self._cache.step_path(*board[:3]).open("rb") as file:
                file.seek(place)
                file.readinto(into)
                if xxh3_64_hexdigest(into) == server.heads(board.job, [name])[0][1]:
                    return
        into[:] = next(server.read(board.job, [name]))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Around each task. A file that was removed takes room for as long as it is mapped."""
        if self._timer:
            self._timer.cancel()
        try:
            yield
        finally:
            if sum(len(whole) for whole, _ in self._held.values()) >= LEAST_FILE_BYTES:
                self._timer = threading.Timer(HOLD_SECONDS, setattr, (self, "_held", {}))
                self._timer.daemon = True
                self._timer.start()

    def _joined(self, board: Board, notices: list[Notice]) -> tuple[memoryview, FileVersion | None]:
        job, size = board.job, sum(notice.size for notice in notices)
        if board.size >= LEAST_FILE_BYTES:
            self._cache.remove_earlier(job, board.series, board.step - 1)
            with suppress(OSError), self._cache.shared_file(*board[:3], size) as file:
                whole = mapped(file)[:size]
                for _ in range(_PASSES):
                    version = FileVersion.of(file, Path(file.name))
                    for busy in [each for each in notices if not _fill(job, file, whole, each)]:
                        _fill(job, file, whole, busy, wait=True)
                    if version.is_current():
                        return whole, version
        whole = np.empty(size, np.uint8).data  # it is small, or the cache has no room
        for server, own in _by_server(notices):
            blobs = server.stream(job, [notice.name for notice in own])
            for notice, (_, chunks) in zip(own, blobs, strict=True):
                at = notice.place
                for chunk in chunks:
                    whole[at : (at := at + len(chunk))] = chunk
        return whole.toreadonly(), None


def _notices(job: str, blobs: list[tuple[BlobServer, str]]) -> list[Notice]:
    heads: dict[str, tuple[int, str]] = {}
    for server in {server for server, _ in blobs}:
        names = [name for home, name in blobs if home is server]
        heads.update(zip(names, server.heads(job, names), strict=True))
    places = accumulate((heads[name][0] for _, name in blobs), initial=0)
    return [Notice(*blob, at, *heads[blob[1]]) for blob, at in zip(blobs, places, strict=False)]


def _by_server(notices: list[Notice]) -> Iterator[tuple[BlobServer, list[Notice]]]:
    for server in {notice.server for notice in notices}:
        yield server, [notice for notice in notices if notice.server is server]


def _fill(job: str, file: BinaryIO, whole: memoryview, notice: Notice, wait: bool = False) -> bool:
    """Whether the notice is in its place now. The lock only keeps two from fetching it."""
    server, name, place, size, checksum = notice
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), size, place)
    except (BlockingIOError, PermissionError):
        return False
    try:
        # Reading a hole through a map can kill the process, if the disk is full.
        is_written = os.lseek(file.fileno(), place, os.SEEK_HOLE) >= place + size
        if not (is_written and xxh3_64_hexdigest(whole[place : place + size]) == checksum):
            write_at(file, place, server.read(job, [name]))
        return True
    finally:
        fcntl.lockf(file, fcntl.LOCK_UN, size, place)
