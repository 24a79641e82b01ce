"""One shard's step on a worker: its edges and mail come from Redis, and its own mail goes there."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from rwt.errors import ServiceError
from rwt.graph_codec import decode_graph
from rwt.service.blobs import BlobServer, Buffers
from rwt.service.records import Split
from rwt.service.store import Store
from rwt.walk.methods import METHODS
from rwt.walk.shards import Shard
from rwt_workers.cache import ShardCache

OUTBOX_BYTES = 1 << 20  # smaller blobs wait to share a round trip


@dataclass
class ShardStep:
    """Also the step's `Mail`. A letter lies on its receiver's server, a notice on its sender's."""

    store: Store
    cache: ShardCache
    job: str
    split: Split
    step: int
    shard: int
    _letters: list[str] = field(default_factory=list)

    def run(self) -> None:
        store, job, split, step, shard = self.store, self.job, self.split, self.step, self.shard
        if split.servers != len(store.data_servers):
            raise ServiceError(
                f"The job was spread over {split.servers} data servers but a worker has "
                f"{len(store.data_servers)}: give clients and workers the same RWT_DATA_URLS."
            )
        own = store.server_for(shard)
        lists = decode_graph(self.cache.read(job, [(own, split.edges_blob(shard))]))
        method = METHODS[split.plan.options.method]
        result = method.step(split.plan, Shard(shard, split.bounds, lists), step, self)

        outbox: dict[BlobServer, list[tuple[str, Buffers]]] = defaultdict(list)
        counts = result.tally.view(np.uint64)  # stored in as few bytes as hold them
        narrow = counts.astype(np.min_scalar_type(counts.max()))
        outbox[store.main].append((split.tally_blob(split.plan, step, shard), [narrow.tobytes()]))
        for channel, notice in result.notices.items():
            outbox[own].append((split.notice_blob(step + 1, channel, shard), [notice]))
        held = 0
        for receiver, letter in result.letters:
            blob = split.letter_blob(step + 1, shard, receiver)
            outbox[store.server_for(receiver)].append((blob, letter))
            held += sum(map(len, letter))
            if held > OUTBOX_BYTES:
                _post(job, outbox)
                held = 0
        _post(job, outbox)

    def letters(self, senders: Sequence[int]) -> Iterable[memoryview]:
        self._letters = [self.split.letter_blob(self.step, each, self.shard) for each in senders]
        return self.store.server_for(self.shard).read(self.job, self._letters)

    def notices(self, channel: str) -> memoryview:
        """A host fetches them once for all its shards, and drops those of earlier steps."""
        blobs = [
            (self.store.server_for(sender), self.split.notice_blob(self.step, channel, sender))
            for sender in range(self.split.shards)
        ]
        return self.cache.read(self.job, blobs, series=f"{self.split.blob}.{channel}")

    def free(self) -> None:
        """Once the step is committed: its letters, and the notices that the step before read."""
        notices = served_notices(self.split, self.step - 1, self.shard)
        self.store.server_for(self.shard).discard(self.job, self._letters + notices)


def served_notices(split: Split, step: int, shard: int) -> list[str]:
    channels = METHODS[split.plan.options.method].channels(split.plan)
    return [split.notice_blob(step, channel, shard) for channel in channels]


def _post(job: str, outbox: dict[BlobServer, list[tuple[str, Buffers]]]) -> None:
    while outbox:
        server, blobs = outbox.popitem()
        server.write(job, blobs)
