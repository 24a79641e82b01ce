"""Shards kept as memory-mapped files, which the processes of a host share."""

import fcntl
import mmap
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from xxhash import xxh3_64, xxh3_64_digest, xxh3_128_hexdigest

from rwt.errors import OptionError
from rwt.service.server import TryLaterError

_REMEMBERED_FILES = 10_000
_CHECKSUM_BYTES = 8
Contents = tuple[int, Iterable[bytes | memoryview]]
"""A size, and that many bytes in parts."""


class FileVersion(NamedTuple):
    """Changes with any write to a file."""

    path: Path
    size: int
    changed_ns: int

    @classmethod
    def of(cls, file: BinaryIO, path: Path) -> "FileVersion":
        status = os.fstat(file.fileno())
        return cls(path, status.st_size, status.st_ctime_ns)

    def is_current(self) -> bool:
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            return self == self.of(file, self.path)
        return True  # removing a file leaves its mapping as it was


class ShardCache:
    """A shard stays until its job ends. One that doesn't fit is fetched each time it is needed.

    Evicting wouldn't help: a walk goes round its shards, so the oldest is the next one wanted.
    """

    def __init__(self, folder: Path, cap_bytes: int) -> None:
        self._folder, self._cap_bytes = folder, cap_bytes
        self._verified: set[FileVersion] = set()
        self.in_use: list[FileVersion] = []
        """The files that the current step has mapped, as they were when they were checked."""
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

    def read(self, job: str, name: str, make: Callable[[], Contents]) -> memoryview:
        """What `make` gives, which must always be the same. Its file ends in a checksum."""
        path = self._path(job, name)
        if (cached := self._open(path)) is not None:
            return cached
        size, parts = make()
        self._require_unchanged()  # or what was made from a damaged file would pass for sound
        try:
            return self._keep(path, size, parts)
        except _FullError:
            return memoryview(b"".join(parts))
        except OSError:  # the disk is full, or the folder was cleared
            return memoryview(b"".join(make()[1]))

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Around a step. A mapped file shows damage at once, so a check beforehand isn't enough."""
        self.in_use.clear()
        try:
            yield
        finally:
            self._require_unchanged()

    def shared_file(self, job: str, series: str, step: int, size: int) -> BinaryIO:
        """A file of at least this size, which any process may write. It may have holes.

        Two files take turns in a series, since old pages are quicker to write than new ones.
        """
        return self._opened(Path(f"{self._path(job, series)}.{step % 2}"), size)

    def mark_changed(self, file: BinaryIO) -> None:
        """Lengthen a shared file before each write, since its times may be too coarse to tell."""
        with self._locked():
            os.pwrite(file.fileno(), b"\0", os.fstat(file.fileno()).st_size)

    def keep_only(self, open_jobs: Callable[[], Iterable[str]]) -> None:
        """Remove the shards of jobs that have ended."""
        # Listed first, or a job that starts in between would lose its files.
        if files := self._files():
            wanted = set(map(_digest, open_jobs()))
            for path in files:
                if path.name.partition(".")[0] not in wanted:
                    path.unlink(missing_ok=True)

    def _require_unchanged(self) -> None:
        if not all(version.is_current() for version in self.in_use):
            raise TryLaterError("A file in a worker's RWT_CACHE_DIR changed while in use.")

    def _path(self, job: str, name: str) -> Path:
        return self._folder / f"{_digest(job)}.{_digest(name)}"

    def _open(self, path: Path) -> memoryview | None:
        with suppress(OSError, ValueError), path.open("rb") as file:  # missing, or empty
            whole, version = mapped(file), FileVersion.of(file, path)
            data = whole[:-_CHECKSUM_BYTES]
            if version in self._verified or xxh3_64_digest(data) == whole[len(data) :]:
                self._remember(version)
                return data
            path.unlink()
        return None

    def _remember(self, version: FileVersion) -> None:
        """A power cut can damage a file, so each process checks it once, and after any change."""
        if len(self._verified) >= _REMEMBERED_FILES:
            self._verified.clear()
        self._verified.add(version)
        self.in_use.append(version)

    def _keep(self, path: Path, size: int, parts: Iterable[bytes | memoryview]) -> memoryview:
        draft, checksum = path.with_name(f"{path.name}.{os.urandom(4).hex()}"), xxh3_64()
        try:
            with self._opened(draft, size + _CHECKSUM_BYTES) as file:
                write_at(file, 0, parts, checksum.update)
                write_at(file, size, [checksum.digest()])
                with self._locked():
                    draft.replace(path)
                self._remember(FileVersion.of(file, path))
                return mapped(file)[:size]
        finally:
            draft.unlink(missing_ok=True)

    def _opened(self, path: Path, size: int) -> BinaryIO:
        """The file has its full size at once, so that other processes count it."""
        with self._locked():
            if not (had := _size(path)):
                if sum(map(_size, self._files())) + size > self._cap_bytes:
                    raise _FullError
                path.touch()
            if had < size:
                os.truncate(path, size)
            return path.open("r+b", buffering=0)

    def _files(self) -> list[Path]:
        return list(self._folder.glob("*.*"))

    @contextmanager
    def _locked(self) -> Iterator[Path]:
        path = self._folder / "host"
        with path.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield path


class _FullError(OSError):
    pass


def mapped(file: BinaryIO) -> memoryview:
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def write_at(
    file: BinaryIO,
    place: int,
    parts: Iterable[bytes | memoryview],
    note: Callable[[memoryview], None] | None = None,
) -> None:
    """Large parts are best: where it can, Linux then keeps and maps them as huge pages."""
    for part in (memoryview(each) for each in parts):
        if note:
            note(part)
        while part:
            written = os.pwrite(file.fileno(), part, place)
            part, place = part[written:], place + written


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):
        return path.stat().st_size
    return 0


def _digest(name: str) -> str:
    return xxh3_128_hexdigest(name.encode())
