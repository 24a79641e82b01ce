"""Graphs from files and from objects in memory."""

import os
import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from rwt.errors import InputError
from rwt.graph import Graph
from rwt.options import ReadOptions, parse


def load_graph(source: Any, **options: Any) -> Graph:
    """Read a graph from a path, a networkx graph, a sparse matrix or pairs of ids."""
    if isinstance(source, Graph):
        return source
    parse(ReadOptions, options)
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as file:
                return read_stream(file, str(source), **options)
        except OSError as error:
            raise InputError(f"Can't read {source}: {error.strerror}.") from error
    if hasattr(source, "adj"):
        return _from_ids([end for edge in source.edges() for end in edge], list(source))
    if hasattr(source, "tocoo"):
        return _build(np.column_stack(source.nonzero()), source.shape[0])
    if isinstance(source, np.ndarray) and source.dtype.kind in "iu":
        ids, numbers = np.unique(source, return_inverse=True)
        return _build(numbers.reshape(-1, 2), len(ids))
    return _from_ids([end for edge in source for end in edge], [])


def read_stream(file: BinaryIO, name: str, **options: Any) -> Graph:
    """Read a graph from an open file."""
    lines = [line for line in file.read().decode().splitlines() if line[:1] not in "#%"]
    rows = [re.split(r"[,\s]+", line.strip())[:2] for line in lines]
    if not rows or any(len(row) < 2 for row in rows):
        raise InputError(f"{name} is not an edge list.")
    if rows[0][0].lower() in ("source", "from", "id_1"):
        del rows[0]
    return _from_ids([end for row in rows for end in row], [])


def _from_ids(ends: list[Any], nodes: list[Any]) -> Graph:
    ids = sorted({str(node) for node in ends + nodes})
    if all(re.fullmatch("0|-?[1-9][0-9]*", node) for node in ids):
        ids.sort(key=int)
    number = {node: place for place, node in enumerate(ids)}
    return _build(np.array([number[str(end)] for end in ends], int).reshape(-1, 2), len(ids))


def _build(pairs: Any, n_nodes: int) -> Graph:
    first, second = pairs[pairs[:, 0] != pairs[:, 1]].astype(np.int64).T
    arcs = np.unique(np.concatenate([first << 32 | second, second << 32 | first]))
    degrees = np.bincount(arcs >> 32, minlength=n_nodes).astype(np.int32)
    offsets = np.concatenate([[0], np.cumsum(degrees[degrees > 0], dtype=np.int64)])
    neighbours = (np.cumsum(degrees > 0) - 1)[arcs & 0xFFFFFFFF].astype(np.int32)
    for array in (degrees, offsets, neighbours):
        array.setflags(write=False)
    return Graph(degrees, offsets, neighbours)
