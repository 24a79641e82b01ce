"""Shards kept as memory-mapped files, which the processes of a host share."""

import fcntl
import mmap
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from rwt.errors import OptionError
from rwt.service.blobs import BlobServer

_REMEMBERED_FILES = 10_000
Blobs = Sequence[tuple[BlobServer, str]]


class ShardCache:
    """A shard stays until its job ends. One that doesn't fit is fetched each time it is needed.

    Evicting wouldn't help: a walk goes round its shards, so the oldest is the next one wanted.
    """

    def __init__(self, folder: Path, cap_bytes: int) -> None:
        self._folder, self._cap_bytes = folder, cap_bytes
        self._verified: set[tuple[Path, int, int]] = set()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._locked() as host_file:
                if not host_file.read_bytes().isalnum():  # new, or damaged
                    host_file.write_text(os.urandom(8).hex())
                self.host = host_file.read_text()
        except OSError as error:
            raise OptionError(
                f"Can't keep shards in {folder} ({error.strerror}): set RWT_CACHE_DIR."
            ) from None

    def read(self, job: str, blobs: Blobs, series: str = "") -> memoryview:
        """Blobs end to end, with the checksums that Redis has for them.

        They take the place of any earlier ones of the same `series`.
        """
        stem = f"{_digest(job)}.{_digest(series)}" if series else _digest(job)
        path = self._folder / f"{stem}.{_digest(blobs[0][1])}"
        if (cached := self._open(job, blobs, path)) is not None:
            return cached
        with suppress(OSError), self._locked(f"{stem if series else path.name}.lock"):
            if (cached := self._open(job, blobs, path)) is not None:  # another process fetched it
                return cached
            for earlier in self._folder.glob(f"{stem}.{'?' * 32}") if series else ():
                earlier.unlink(missing_ok=True)
            if (cached := self._download(job, blobs, path)) is not None:
                return cached
        # The disk is full, or the folder was cleared.
        return memoryview(b"".join(next(server.read(job, [name])) for server, name in blobs))

    def _open(self, job: str, blobs: Blobs, path: Path) -> memoryview | None:
        with suppress(OSError, ValueError), path.open("rb") as file:  # missing, or empty
            data, version = _map(file), _version(path, file)
            if version in self._verified or _matches(job, blobs, data):
                self._remember(version)
                return data
            path.unlink()
        return None

    def _remember(self, version: tuple[Path, int, int]) -> None:
        """A power cut can damage a file, so each process checks it once, and after any change."""
        if len(self._verified) >= _REMEMBERED_FILES:
            self._verified.clear()
        self._verified.add(version)

    def keep_only(self, open_jobs: Callable[[], Iterable[str]]) -> None:
        """Remove the shards of jobs that have ended."""
        # Listed first, or a job that starts in between would lose its files.
        if files := self._files():
            wanted = set(map(_digest, open_jobs()))
            for path in files:
                if path.name.partition(".")[0] not in wanted:
                    path.unlink(missing_ok=True)

    def _download(self, job: str, blobs: Blobs, path: Path) -> memoryview | None:
        size = sum(size for size, _ in _heads(job, blobs))
        draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
        try:
            with draft.open("x+b") as file:
                with self._locked():
                    if sum(map(_size, self._files())) + size > self._cap_bytes:
                        return None
                    file.truncate(size)  # so that the others count it at once
                for server, name in blobs:
                    file.writelines(next(server.stream(job, [name]))[1])
                file.flush()
                with self._locked():
                    draft.replace(path)
                self._remember(_version(path, file))
                return _map(file)
        finally:
            draft.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        return list(self._folder.glob("*.*"))

    @contextmanager
    def _locked(self, name: str = "host") -> Iterator[Path]:
        path = self._folder / name
        with path.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield path


def _heads(job: str, blobs: Blobs) -> list[tuple[int, str]]:
    """Each blob's size and checksum, in one round trip to each server."""
    heads: dict[str, tuple[int, str]] = {}
    for server in {server for server, _ in blobs}:
        names = [name for home, name in blobs if home is server]
        heads.update(zip(names, server.heads(job, names), strict=True))
    return [heads[name] for _, name in blobs]


def _matches(job: str, blobs: Blobs, data: memoryview) -> bool:
    at = 0
    for size, checksum in _heads(job, blobs):
        if xxh3_64_hexdigest(data[at : (at := at + size)]) != checksum:
            return False
    return at == len(data)


def _map(file: BinaryIO) -> memoryview:
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _version(path: Path, file: BinaryIO) -> tuple[Path, int, int]:
    status = os.fstat(file.fileno())
    return path, status.st_size, status.st_ctime_ns


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):
        return path.stat().st_size
    return 0


def _digest(name: str) -> str:
    return xxh3_128_hexdigest(name.encode())
