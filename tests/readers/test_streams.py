"""Compression and encodings."""

import bz2
import gzip
import io
import lzma

import pyarrow as pa
import pytest

from rwt import InputError
from rwt.readers import load_graph, read_graph
from tests.readers.support import arrays, expected

PACK = {
    "gzip": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}
EDGES = [(k, k * k % 997) for k in range(600)]
HALVES = ["".join(f"{a} {b}\n" for a, b in half).encode() for half in (EDGES[:300], EDGES[300:])]


@pytest.mark.parametrize("kind", PACK)
def test_every_stream_of_an_archive_is_read_and_the_file_stays_open(kind):
    padding = bytes(8 * (kind == "xz"))
    file = io.BytesIO(padding.join(map(PACK[kind], HALVES)))
    graph, reading = read_graph(file)
    assert (arrays(graph), reading.compression) == (expected(EDGES), kind)
    assert not file.closed


@pytest.mark.parametrize("kind", PACK)
def test_a_later_stream_that_is_damaged_or_cut_short_is_noticed(kind):
    first, second = map(PACK[kind], HALVES)
    for broken in b"X" + second[1:], second[:-9], second[:6] + bytes(30) + second[36:]:
        with pytest.raises(InputError, match=f"{kind} archive is damaged"):
            load_graph(io.BytesIO(first + broken))


@pytest.mark.parametrize("kind", PACK)
def test_a_stream_that_ends_early_is_an_error_wherever_it_ends(kind):
    packed = PACK[kind](b"".join(HALVES)[:400].rpartition(b"\n")[0])
    for size in range(1, len(packed)):
        with pytest.raises(InputError):
            load_graph(io.BytesIO(packed[:size]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("shift", range(5))
def test_a_name_is_the_same_wherever_blocks_are_cut(encoding, shift, write, small_blocks):
    plain = [(f"n{k:02}", f"n{k + 1:02}") for k in range(62)]
    edges = [*plain, ("n" * (8 + shift), "n00"), *((f"Zoë{k % 9}", f"n{k}") for k in range(300))]
    text = "".join(f"{a} {b}\n" for a, b in edges)
    assert arrays(load_graph(write(text.encode(encoding)))) == expected(edges)
