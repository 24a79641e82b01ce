"""One shard's step on a worker: its edges and mail come from Redis, and its own mail goes there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from rwt.graph_codec import decode_graph, encode_graph
from rwt.readers.pieces.shards import finish_shard
from rwt.service.records import Split
from rwt.service.stages import Done
from rwt.service.store import Store
from rwt.walk.methods import METHODS
from rwt.walk.shards import Make, Shard
from rwt.walk.traffic import channels
from rwt_workers.cache import Contents, ShardCache
from rwt_workers.notices import Board, Noticeboards
from rwt_workers.process import noticeboards, shard_cache


def walk(store: Store, job: str, split: Split, iteration: int, shard: int) -> Done:
    step = ShardStep(store, shard_cache(), noticeboards(), job, split, iteration, shard)
    with noticeboards().in_use():
        step.run()
    return Done(None, step.free)


@dataclass
class ShardStep:
    """Also the step's `Mail`. A letter lies on its receiver's server, a notice on its sender's."""

    store: Store
    cache: ShardCache
    boards: Noticeboards
    job: str
    split: Split
    step: int
    shard: int
    _letters: list[str] = field(default_factory=list)

    def run(self) -> None:
        store, job, split, step, shard = self.store, self.job, self.split, self.step, self.shard
        store.require_data_servers(split.servers)
        method = METHODS[split.plan.options.method]
        with self.cache.unchanged():
            lists = decode_graph(self.cache.read(job, split.edges_blob(shard), self._fetch_lists))
            result = method.step(split.plan, Shard(shard, split.bounds, lists), step, self)

        counts = result.tally.view(np.uint64)  # stored in as few bytes as hold them
        narrow = counts.astype(np.min_scalar_type(counts.max()))
        tally = None, split.tally_blob(split.plan, step, shard), [narrow.tobytes()]
        notices = (
            (shard, split.notice_blob(step + 1, channel, shard), [notice])
            for channel, notice in result.notices.items()
        )
        letters = (
            (to, split.letter_blob(step + 1, shard, to), each) for to, each in result.letters
        )
        store.post(job, chain([tally], notices, letters))
        for channel, node_bytes in self._channels.items():
            if channel in result.notices:
                place = node_bytes * split.bounds[shard]
                self.boards.pin(self._board(channel, step + 1), place, result.notices[channel])

    def letters(self, senders: Sequence[int]) -> Iterable[memoryview]:
        self._letters = [self.split.letter_blob(self.step, each, self.shard) for each in senders]
        return self.store.server_for(self.shard).read(self.job, self._letters)

    def own_letter(self, into: memoryview) -> None:
        self._letters = [self.split.letter_blob(self.step, self.shard, self.shard)]
        self.store.server_for(self.shard).restore(self.job, self._letters[0], into)

    def space(self, name: str, size: int) -> memoryview:
        return self.boards.space(name, size)

    def notices(self, channel: str) -> memoryview:
        blobs = [
            (self.store.server_for(sender), self.split.notice_blob(self.step, channel, sender))
            for sender in range(self.split.shards)
        ]
        return self.boards.read(self._board(channel, self.step), blobs)

    def recall(self, channel: str, into: memoryview) -> None:
        """Redis still has that notice, since only this step's commit frees it."""
        server = self.store.server_for(self.shard)
        name = self.split.notice_blob(self.step - 1, channel, self.shard)
        place = self._channels[channel] * self.split.bounds[self.shard]
        self.boards.recall(self._board(channel, self.step - 1), server, name, place, into)

    def kept(self, name: str, make: Make) -> memoryview:
        return self.cache.read(
            self.job, f"{self.split.edges_blob(self.shard)}.{name}", lambda: _sized(make())
        )

    def free(self) -> None:
        """Once the step is committed: its letters, and the notices that the step before read."""
        notices = served_notices(self.split, self.step - 1, self.shard)
        self.store.server_for(self.shard).discard(self.job, self._letters + notices)

    @cached_property
    def _channels(self) -> dict[str, int]:
        return channels(self.split.plan)

    def _board(self, channel: str, step: int) -> Board:
        plan = self.split.plan
        size = self._channels[channel] * plan.n_connected
        order = plan.first_run * plan.run_steps + step
        return Board(self.job, f"{self.split.blob}.{channel}", order, size)

    def _fetch_lists(self) -> Contents:
        split = self.split
        server = self.store.server_for(split.origin(self.shard))
        if not split.origins:
            return next(server.stream(self.job, [split.edges_blob(self.shard)]))
        blobs = server.read(self.job, [split.edges_blob(self.shard), *split.borders(self.shard)])
        draft = decode_graph(next(blobs))
        return _sized(encode_graph(finish_shard(draft, blobs, split.bounds)))


def served_notices(split: Split, step: int, shard: int) -> list[str]:
    return [split.notice_blob(step, channel, shard) for channel in channels(split.plan)]


def _sized(buffers: Sequence[memoryview]) -> Contents:
    return sum(map(len, buffers)), buffers
