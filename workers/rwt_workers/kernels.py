"""Loading the compiled code ahead of any job. It needs no Redis, so an image's build can run it."""

import io

import fsspec

from rwt.local import LocalBackend
from rwt.options import ReadOptions, WalkOptions
from rwt.readers import load_graph, read_stream
from rwt.readers.formats.folders import Folder, Part
from rwt.readers.pieces.letters import read_piece
from rwt.readers.pieces.shards import build_shard
from rwt.readers.pieces.surveying import survey
from rwt.walk.methods import METHODS


def load_kernels() -> None:
    """Take a tiny graph down each path, which compiles whatever isn't cached yet."""
    read_stream(io.BytesIO(b"0 1\n1 2\n"), "integers.txt")
    read_stream(io.BytesIO(b"a b\nb c\n"), "text.txt")
    load_graph([(0, 1)], weights="count")
    rows = [(0, 1, 1.0), (1, 2, 2.0)]
    graph = load_graph(rows, columns=(0, 1), weights=2, directed=True, labels=list("aab"))
    for options in (WalkOptions(method="profile", iterations=2), WalkOptions(iterations=2)):
        LocalBackend(threads=1).signature(graph, options)
    # Only large graphs take this path.
    METHODS["flow"].compute(graph, WalkOptions(iterations=2), 1, lambda *_: None)
    for last_id in (9, 2**40):
        _read_in_pieces(f"from,to,weight\n1,2,3\n2,3,1\n3,4,1\n4,5,1\n5,{last_id},2\n".encode())


def _read_in_pieces(text: bytes) -> None:
    files, path = fsspec.filesystem("memory"), "/rwt-kernels.csv"
    files.pipe(path, text)
    for options in (ReadOptions(), ReadOptions(weights=False)):
        table = survey(
            Folder(files, path), [Part(path, "", len(text), {})], path, options, 20, lambda _: 2
        )
        assert table
        letters = (read_piece(files, table, piece)[1][0] for piece in table.pieces)
        build_shard(table, (memoryview(b"".join(letter)) for letter in letters))
    files.rm(path)
