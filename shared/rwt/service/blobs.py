"""A job's bulk data: named, checksummed byte strings in one Redis hash on each server."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import redis
from xxhash import xxh3_64

from rwt.errors import ServiceError
from rwt.service.connection import is_out_of_memory, overdraw
from rwt.service.server import Server

# Redis moves larger values several times slower, and rounds a full megabyte up by a quarter.
CHUNK_BYTES = (1 << 20) - 64
FIELDS_A_WRITE = 2_000  # a script's command takes at most 8,000 words
SMALL_WRITE_BYTES = 1 << 18

Buffers = Sequence[bytes | memoryview]


class BlobServer(Server):
    """The field NAME holds a blob's size and checksum, and NAME/0, NAME/1... its chunks."""

    def write(self, job: str, blobs: Sequence[tuple[str, Buffers]]) -> None:
        """Store each blob, given in parts, in memory that was reserved for it."""
        self.confirmed(lambda: self._write(job, blobs))

    def _write(self, job: str, blobs: Sequence[tuple[str, Buffers]]) -> None:
        """Small blobs share a round trip."""
        fields: dict[str, bytes | memoryview] = {}
        held = 0
        for name, buffers in blobs:
            checksum, size = xxh3_64(), 0
            for index, chunk in enumerate(_chunks(buffers)):
                if held >= CHUNK_BYTES or len(fields) >= FIELDS_A_WRITE:
                    self._store(job, fields)
                    fields, held = {}, 0
                fields[f"{name}/{index}"] = chunk
                checksum.update(chunk)
                size, held = size + len(chunk), held + len(chunk)
            fields[name] = f"{size} {checksum.hexdigest()}".encode()
        if fields:
            self._store(job, fields)

    def read(self, job: str, names: Sequence[str]) -> Iterator[memoryview]:
        """Each blob, whole."""
        for size, chunks in self.stream(job, names):
            # NumPy asks for huge pages, which cost far less to fill than those of `bytes`.
            yield _filled(np.empty(size, np.uint8).data, chunks).toreadonly()

    def restore(self, job: str, name: str, into: memoryview) -> None:
        """Make `into` hold a blob. Nothing is fetched if it does already."""
        if xxh3_64(into).hexdigest() != self.heads(job, [name])[0][1]:
            _filled(into, next(self.stream(job, [name]))[1])

    def stream(self, job: str, names: Sequence[str]) -> Iterator[tuple[int, Iterator[bytes]]]:
        """Each blob's size and chunks. The chunks end in an error if the checksum is wrong."""
        heads = self.heads(job, names)
        sizes = [size for size, _ in heads]
        chunks = self._fetch_chunks(job, names, sizes)
        for size, (_, checksum) in zip(sizes, heads, strict=True):
            yield size, _checked(islice(chunks, len(_starts(size))), checksum)

    def heads(self, job: str, names: Sequence[str]) -> list[tuple[int, str]]:
        """Each blob's size and checksum."""
        heads = (head.decode().split() for head in self._fetch(job, names))
        return [(int(size), checksum) for size, checksum in heads]

    def discard(self, job: str, names: Sequence[str]) -> None:
        """Free blobs that have served."""
        if not names:
            return
        heads = zip(names, self.ask("HMGET", _key(job), *names), strict=True)
        counts = {name: len(_starts(int(head.split()[0]))) for name, head in heads if head}
        chunks = [f"{name}/{index}" for name in counts for index in range(counts[name])]
        self.ask("HDEL", _key(job), *names, *chunks)

    def discard_prefix(self, job: str, prefix: str) -> None:
        """Free the blobs whose names start so, even those that were never finished."""
        if fields := [f for f in self.ask("HKEYS", _key(job)) if f.startswith(prefix.encode())]:
            self.ask("HDEL", _key(job), *fields)

    def drop(self, job: str) -> None:
        """Free all that a job has here."""
        self.ask("UNLINK", _key(job))

    def keep(self, jobs: Iterable[str]) -> None:
        """Start the expiry of these jobs' data anew."""
        with self.talking(), self.redis.pipeline(transaction=False) as pipeline:
            for job in jobs:
                pipeline.pexpire(_key(job), self._ttl_ms)
            pipeline.execute()

    @property
    def _ttl_ms(self) -> int:
        return round(self.settings.work_ttl_seconds * 1000)

    def _store(self, job: str, fields: dict[str, bytes | memoryview]) -> None:
        # One transaction, so that a writer's death can't leave data that never expires.
        with self.talking(), self.redis.pipeline() as pipeline:
            pipeline.hset(_key(job), mapping=fields).pexpire(_key(job), self._ttl_ms)
            commands = [words for words, _ in pipeline.command_stack]
            try:
                pipeline.execute()
            except redis.ResponseError as error:
                if not (is_out_of_memory(error) and self._may_overdraw(fields)):
                    raise
                overdraw(self.redis.connection_pool, commands)

    def _may_overdraw(self, fields: dict[str, bytes | memoryview]) -> bool:
        """Others have taken reserved memory, or else its size was only a guess."""
        drains = self.for_worker and sum(map(len, fields.values())) <= SMALL_WRITE_BYTES
        return drains or self.memory().used is not None

    def _fetch(self, job: str, fields: Sequence[str]) -> list[bytes]:
        values: list[bytes] = self.ask("HMGET", _key(job), *fields) if fields else []
        if None in values:
            raise ServiceError(
                f"The job's data is gone from Redis at {self.address}: it expired, "
                "was evicted or was lost in a restart."
            )
        return values

    def _fetch_chunks(self, job: str, names: Sequence[str], sizes: list[int]) -> Iterator[bytes]:
        fields, wanted = [], 0
        for name, size in zip(names, sizes, strict=True):
            for index, start in enumerate(_starts(size)):
                fields.append(f"{name}/{index}")
                wanted += min(CHUNK_BYTES, size - start)
                if wanted >= CHUNK_BYTES:
                    yield from self._fetch(job, fields)
                    fields, wanted = [], 0
        yield from self._fetch(job, fields)


def _key(job: str) -> str:
    return f"rwt:data:{job}"


def _starts(size: int) -> range:
    return range(0, size, CHUNK_BYTES)


def _chunks(buffers: Buffers) -> Iterator[bytes | memoryview]:
    """Even chunks. Only one that spans two buffers is copied."""
    rest = b""
    for buffer in buffers:
        view = memoryview(buffer)
        if rest:
            taken = CHUNK_BYTES - len(rest)
            rest, view = rest + view[:taken], view[taken:]
            if len(rest) < CHUNK_BYTES:
                continue
            yield rest
        whole = len(view) - len(view) % CHUNK_BYTES
        yield from (view[start : start + CHUNK_BYTES] for start in _starts(whole))
        rest = bytes(view[whole:])
    if rest:
        yield rest


def _filled(whole: memoryview, chunks: Iterable[bytes]) -> memoryview:
    for index, chunk in enumerate(chunks):
        whole[index * CHUNK_BYTES :][: len(chunk)] = chunk
    return whole


def _checked(chunks: Iterator[bytes], expected: str) -> Iterator[bytes]:
    checksum = xxh3_64()
    for chunk in chunks:
        checksum.update(chunk)
        yield chunk
    if checksum.hexdigest() != expected:
        raise ServiceError("The job's data in Redis is damaged: its checksum is wrong.")
