"""A signature as bytes: the one form in memory, in collection files and in Redis.

All is little-endian. Three counts come first, and then the curves of the plain walk. Each further
layer follows as a byte that names it, and its data. A byte with `_IGNORED` set has no data: it
names a layer that the graph had and the method left out.
"""

import struct
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

TABLES = "rates", "spread", "sinks", "walker_degree", "crowding"
LAYERS = "weights", "direction", "labels"
LABEL_ROUNDS = 3
LABEL_BUCKETS = 256
_IGNORED = 128
_NAMES = dict(enumerate(LAYERS))
_COUNTS = struct.Struct("<qqq")


class Layout:
    """The NumPy types of a record's parts. Get one from `layout`."""

    def __init__(self, curves: int, iterations: int, has_headings: bool) -> None:
        shapes: dict[str, tuple[int, ...]] = {"thresholds": (curves,)}
        shapes |= dict.fromkeys(TABLES, (curves, iterations))
        if has_headings:
            shapes |= dict.fromkeys(("cohesion", "lean"), (iterations,))
            shapes["heading_spread"] = 3, iterations
        fields: list[Any] = [(name, "<f8", shape) for name, shape in shapes.items()]
        self.curves = np.dtype(fields)
        self.plain = np.dtype([(name, "<i8") for name in ("n_nodes", "n_edges", "runs")] + fields)
        labels = np.dtype([("counts", "<u4", (1 + LABEL_ROUNDS, LABEL_BUCKETS))])
        kinds = self.curves, np.dtype((self.curves, (2,))), labels
        self.layers = dict(zip(LAYERS, kinds, strict=True)) if has_headings else {}
        self.most_bytes = self.plain.itemsize + len(LAYERS)
        self.most_bytes += sum(kind.itemsize for kind in self.layers.values())

    def split(self, record: bytes) -> tuple[dict[str, bytes], tuple[str, ...]]:
        """The further layers, and the names of those ignored. Wrong sizes raise `ValueError`."""
        at, layers, ignored = self.plain.itemsize, {}, []
        while at < len(record):
            name = _NAMES.get(record[at] & ~_IGNORED, "")
            if name and record[at] & _IGNORED:
                ignored.append(name)
                at += 1
            elif name in self.layers:
                start, at = at + 1, at + 1 + self.layers[name].itemsize
                layers[name] = record[start:at]
            else:
                break
        if at != len(record):
            raise ValueError("the record has the wrong size")
        return layers, tuple(ignored)


layout = cache(Layout)


def join(
    counts: tuple[int, int, int], curves: bytes, layers: Mapping[str, bytes], ignored: Iterable[str]
) -> bytes:
    """The record of these nodes, edges and runs."""
    parts = [_COUNTS.pack(*counts), curves]
    for name, data in layers.items():
        parts += bytes([LAYERS.index(name)]), data
    parts += (bytes([LAYERS.index(name) | _IGNORED]) for name in ignored)
    return b"".join(parts)
