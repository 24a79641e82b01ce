"""A job's bulk data: named, checksummed byte strings in one Redis hash on each server."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from xxhash import xxh3_64

from rwt.errors import ServiceError
from rwt.service.connection import Address, connect, explained

# Redis moves larger values several times slower, and rounds a full megabyte up by a quarter.
CHUNK_BYTES = (1 << 20) - 64
USABLE_MEMORY = 0.9

Buffers = Sequence[bytes | memoryview]


class BlobServer:
    """The field NAME holds a blob's size and checksum, and NAME/0, NAME/1... its chunks."""

    def __init__(self, url: str, ttl_seconds: float, retries: int) -> None:
        self.redis: Any = connect(url, retries)
        self._url = url
        self._ttl_ms = round(ttl_seconds * 1000)

    def write(self, job: str, blobs: Iterable[tuple[str, Buffers]]) -> None:
        """Store each blob, given in parts. Small ones share a round trip."""
        fields: dict[str, bytes | memoryview] = {}
        held = 0
        for name, buffers in blobs:
            checksum, size = xxh3_64(), 0
            for index, chunk in enumerate(_chunks(buffers)):
                if held >= CHUNK_BYTES:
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
            whole, start = np.empty(size, np.uint8).data, 0
            for chunk in chunks:
                whole[start : start + len(chunk)] = chunk
                start += len(chunk)
            yield whole.toreadonly()

    def stream(self, job: str, names: Sequence[str]) -> Iterator[tuple[int, Iterator[bytes]]]:
        """Each blob's size and chunks. The chunks end in an error if the checksum is wrong."""
        heads = [head.split() for head in self._fetch(job, names)]
        sizes = [int(size) for size, _ in heads]
        chunks = self._fetch_chunks(job, names, sizes)
        for size, (_, checksum) in zip(sizes, heads, strict=True):
            yield size, _checked(islice(chunks, len(_starts(size))), checksum.decode())

    def matches(self, job: str, name: str, copy: memoryview) -> bool:
        """Whether a copy that was kept elsewhere is still the blob."""
        (head,) = self._fetch(job, [name])
        return head.decode() == f"{len(copy)} {xxh3_64(copy).hexdigest()}"

    def discard(self, job: str, names: Sequence[str]) -> None:
        """Free blobs that have served."""
        if not names:
            return
        with explained(self._url):
            heads = zip(names, self.redis.hmget(_key(job), names), strict=True)
            counts = {name: len(_starts(int(head.split()[0]))) for name, head in heads if head}
            chunks = [f"{name}/{index}" for name in counts for index in range(counts[name])]
            self.redis.hdel(_key(job), *names, *chunks)

    def discard_prefix(self, job: str, prefix: str) -> None:
        """Free the blobs whose names start so, even those that were never finished."""
        with explained(self._url):
            if fields := [f for f in self.redis.hkeys(_key(job)) if f.startswith(prefix.encode())]:
                self.redis.hdel(_key(job), *fields)

    def drop(self, job: str) -> None:
        """Free all that a job has here."""
        with explained(self._url):
            self.redis.unlink(_key(job))

    def keep(self, jobs: Iterable[str]) -> None:
        """Start the expiry of these jobs' data anew."""
        with explained(self._url), self.redis.pipeline(transaction=False) as pipeline:
            for job in jobs:
                pipeline.pexpire(_key(job), self._ttl_ms)
            pipeline.execute()

    def require_room(self, size: int) -> None:
        """Refuse work that would fill the server, since a full Redis serves nobody."""
        with explained(self._url):
            memory = self.redis.info("memory")
        limit = memory.get("maxmemory") or memory.get("total_system_memory")
        if limit and size > (free := max(limit * USABLE_MEMORY - memory["used_memory"], 0)):
            raise ServiceError(
                f"The job needs {size / 2**20:,.0f} MB of memory in Redis at "
                f"{Address.parse(self._url)}, which has {free / 2**20:,.0f} MB to spare: "
                "raise its maxmemory, or spread the data over more servers with RWT_DATA_URLS."
            )

    def _store(self, job: str, fields: dict[str, bytes | memoryview]) -> None:
        # One transaction, so that a writer's death can't leave data that never expires.
        with explained(self._url), self.redis.pipeline() as pipeline:
            pipeline.hset(_key(job), mapping=fields).pexpire(_key(job), self._ttl_ms).execute()

    def _fetch(self, job: str, fields: Sequence[str]) -> list[bytes]:
        with explained(self._url):
            values: list[bytes] = self.redis.hmget(_key(job), fields) if fields else []
        if None in values:
            raise ServiceError(
                f"The job's data is gone from Redis at {Address.parse(self._url)}: it expired, "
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


def _checked(chunks: Iterator[bytes], expected: str) -> Iterator[bytes]:
    checksum = xxh3_64()
    for chunk in chunks:
        checksum.update(chunk)
        yield chunk
    if checksum.hexdigest() != expected:
        raise ServiceError("The job's data in Redis is damaged: its checksum is wrong.")
