"""Loading the compiled code ahead of any job. It needs no Redis, so an image's build can run it."""

import io

import numpy as np

from rwt.local import LocalBackend
from rwt.options import WalkOptions
from rwt.readers import load_graph, read_stream
from rwt.walk.buffers import new_outbox
from rwt.walk.exchange import step_shard
from rwt.walk.packing import add_packed, pack
from rwt.walk.plan import make_plan
from rwt.walk.scatter import empty_bins
from rwt.walk.shards import cut_shard


def load_kernels() -> None:
    """Take a tiny graph down each path, which compiles whatever isn't cached yet."""
    read_stream(io.BytesIO(b"0 1\n1 2\n"), "integers.txt")
    read_stream(io.BytesIO(b"a b\nb c\n"), "text.txt")
    graph, options = load_graph([(0, 1), (1, 2)]), WalkOptions(iterations=2)
    for method in (options, WalkOptions(method="expected")):
        LocalBackend(threads=1).signature(graph, method)
    plan, shard = make_plan(graph, options), cut_shard(graph, 0, 3)
    sent = step_shard(plan, [0, 3], shard, 0, []).messages
    step_shard(plan, [0, 3], shard, 1, map(b"".join, sent))
    # Only large graphs reach these.
    empty_bins(new_outbox(np.zeros((1, 1, 8), np.uint8), plan))
    sparse = np.eye(1, 1024, dtype=np.uint8)[0]
    add_packed(np.frombuffer(pack(sparse).tobytes(), np.uint8), sparse)
