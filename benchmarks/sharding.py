"""A sharded walk in one process, with dictionaries for mail. The tests use it too."""

from itertools import pairwise

import numpy as np

from rwt import Signature
from rwt.graph_codec import decode_graph, encode_graph, node_range
from rwt.walk.methods import METHODS
from rwt.walk.shards import Shard, shard_bounds


class Mailbox:
    """One shard's view of what was sent. Its letters come in a shuffled order."""

    def __init__(self, shard, letters, notices, recalled=None):
        self._shard, self._letters, self._notices = shard, letters, notices
        self._recalled = recalled

    def letters(self, senders):
        order = np.random.default_rng(self._shard).permutation(senders)
        return [self._letters[sender, self._shard] for sender in order.tolist()]

    def own_letter(self, into):
        into[:] = self._letters[self._shard, self._shard]

    def space(self, name, size):
        return np.random.default_rng().integers(256, size=size, dtype=np.uint8).data

    def notices(self, channel):
        return self._notices[channel]

    def recall(self, channel, into):
        into[:] = self._recalled.notices[channel]

    def kept(self, name, make):
        return b"".join(make())


def sharded_steps(graph, plan, shards):
    """Each step's tally, and the bytes that its shards sent."""
    method, graph = METHODS[plan.options.method], graph.connected()
    bounds = shard_bounds(graph, shards)
    stored = [b"".join(encode_graph(node_range(graph, *cut))) for cut in pairwise(bounds)]
    letters, notices, results, older = {}, {}, [None] * len(stored), [None] * len(stored)
    for step in range(plan.steps):
        mail = [Mailbox(at, letters, notices, recalled) for at, recalled in enumerate(older)]
        older = results
        results = [
            method.step(plan, Shard(at, bounds, decode_graph(data)), step, mail[at])
            for at, data in enumerate(stored)
        ]
        letters = {
            (sender, receiver): b"".join(parts)
            for sender, result in enumerate(results)
            for receiver, parts in result.letters
        }
        notices = {
            channel: b"".join(result.notices[channel] for result in results)
            for channel in results[0].notices
        }
        sent = sum(map(len, [*letters.values(), *notices.values()]))
        yield sum(result.tally for result in results), sent


def sharded_signature(graph, options, shards):
    method = METHODS[options.method]

    def tallies(plan):
        return np.array([tally for tally, _ in sharded_steps(graph, plan, shards)])

    plan = method.plan(graph, options)
    first = tallies(plan)
    record = method.summarise(plan, [first])
    if more := method.further(plan, record):
        record = method.summarise(plan, [first, tallies(more)])
    return Signature(options, record)
