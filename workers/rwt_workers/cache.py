"""Shards kept as memory-mapped files, which the processes of a host share."""

import fcntl
import mmap
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_128_hexdigest

from rwt.errors import OptionError
from rwt.service.blobs import BlobServer
from rwt.walk.shards import Shard

_REMEMBERED_FILES = 10_000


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

    def shard(self, server: BlobServer, job: str, blob: str) -> Shard:
        return Shard.from_buffer(self.read(server, job, blob))

    def read(self, server: BlobServer, job: str, blob: str) -> memoryview:
        """A blob with the checksum that Redis has for it."""
        path = self._folder / f"{_digest(job)}.{_digest(blob)}"
        with suppress(OSError, ValueError), path.open("rb") as file:  # missing, or empty
            data, version = _map(file), _version(path, file)
            if version in self._verified or server.matches(job, blob, data):
                self._remember(version)
                return data
            path.unlink()
        with suppress(OSError):  # a full disk, or a folder that was cleared
            if cached := self._download(*next(server.stream(job, [blob])), path):
                return cached
        return next(server.read(job, [blob]))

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

    def _download(self, size: int, chunks: Iterator[bytes], path: Path) -> memoryview | None:
        draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
        try:
            with draft.open("x+b") as file:
                with self._locked():
                    if sum(map(_size, self._files())) + size > self._cap_bytes:
                        return None
                    file.truncate(size)  # so that the others count it at once
                file.writelines(chunks)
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
    def _locked(self) -> Iterator[Path]:
        path = self._folder / "host"
        with path.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield path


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
