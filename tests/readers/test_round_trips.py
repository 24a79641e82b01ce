"""Random graphs through every format, whole and damaged."""

import bz2
import gzip
import io
import lzma
import random
import zipfile

import networkx as nx
import pytest

from rwt import InputError
from rwt.readers import load_graph, read_graph, read_stream
from tests.readers.support import arrays, expected_of, random_graph
from tests.readers.writers import EDGES_ONLY, WRITERS

NAMES = [None, lambda k: 7 * k + 3, lambda k: 10**17 * k + 1, lambda k: f"n{k}"]


def zipped(data, name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


PACKERS = {
    "gz": lambda data, name: gzip.compress(data),
    "bz2": lambda data, name: bz2.compress(data),
    "xz": lambda data, name: lzma.compress(data),
    "zip": zipped,
}


def written(folder, name, seed):
    graph = random_graph(seed, NAMES[seed % len(NAMES)], isolated=name not in EDGES_ONLY)
    WRITERS[name](graph, folder / name)
    return graph, (folder / name).read_bytes()


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 6])):
        at = rng.randrange(len(data) + 1) if rng.random() < 0.6 else rng.randrange(80)
        piece = rng.choice(
            [
                b"",
                bytes([rng.randrange(256)]),
                bytes([rng.choice(b"\"'\r\n\t ,;#%*[]{}<>-.e019:~")]),
                rng.choice(
                    [b"9" * 30, b"1e999", b"nan", b"null", b"\n\n", b"\xff\xfe", b"\xc2\xb2"]
                ),
                data[rng.randrange(len(data) + 1) :][: rng.randrange(40)],
            ]
        )
        data[at : at + rng.choice([0, 1, 1, 5, 10**6])] = piece
    return bytes(data)


def is_sound(graph):
    offsets, neighbours = graph.offsets.tolist(), graph.neighbours.tolist()
    nodes = range(graph.n_nodes)
    arcs = [
        (node, other) for node in nodes for other in neighbours[offsets[node] : offsets[node + 1]]
    ]
    return arcs == sorted({(b, a) for a, b in arcs if a != b})


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_arrays_of_the_graph_that_was_written(name, tmp_path):
    for seed in range(12):
        graph, _ = written(tmp_path, name, seed)
        loaded, reading = read_graph(tmp_path / name)
        assert arrays(loaded) == expected_of(graph)
        assert reading.notes == ()


@pytest.mark.parametrize("name", WRITERS)
def test_compression_changes_nothing(name, tmp_path, write):
    graph, data = written(tmp_path, name, 3)
    for suffix, pack in PACKERS.items():
        assert arrays(load_graph(write(pack(data, name), f"{name}.{suffix}"))) == expected_of(graph)


@pytest.mark.parametrize("name", WRITERS)
def test_line_ends_encodings_and_block_boundaries_change_nothing(name, tmp_path, small_blocks):
    for seed in range(4):
        graph, data = written(tmp_path, name, seed)
        copies = [data]
        if not name.endswith(("parquet", "npz", "npy", "rwtg", "xlsx", "mat")):
            text = data.decode().replace("\r\n", "\n")
            copies += [text.replace("\n", end).encode() for end in ("\r", "\r\n")]
            copies += [text.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be")]
        for copy in copies:
            assert arrays(read_stream(io.BytesIO(copy), name)) == expected_of(graph)


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_gives_a_sound_graph_or_our_own_error(name, tmp_path):
    rng = random.Random(name)
    _, data = written(tmp_path, name, 3)
    for _ in range(60):
        try:
            graph = read_stream(io.BytesIO(damaged(data, rng)), name)
        except InputError as error:
            assert name in str(error)
        else:
            assert is_sound(graph)


@pytest.mark.parametrize("suffix", PACKERS)
def test_an_archive_that_is_cut_short_anywhere_is_refused(suffix, small_blocks):
    data = PACKERS[suffix]("".join(f"{k} {k * k}\n" for k in range(300)).encode(), "graph.txt")
    for size in [*range(12, len(data), 41), len(data) - 1]:
        with pytest.raises(InputError, match="damaged or cut short"):
            read_stream(io.BytesIO(data[:size]), f"graph.txt.{suffix}")


@pytest.mark.parametrize(
    "name", ["networkx.graphml", "networkx.gml", "networkx.json", "coordinate.mtx", "plain.graph"]
)
def test_a_format_that_can_tell_refuses_half_a_file(name, tmp_path):
    _, data = written(tmp_path, name, 0)
    with pytest.raises(InputError):
        read_stream(io.BytesIO(data[: data.rindex(b" ", 0, len(data) * 2 // 3)]), name)


@pytest.mark.parametrize("write", [nx.write_edgelist, nx.write_adjlist])
def test_networkx_files_of_tuple_nodes_give_the_graph_that_was_written(write, tmp_path):
    graph = nx.grid_2d_graph(4, 12)
    write(graph, tmp_path / "grid.txt")
    assert arrays(load_graph(tmp_path / "grid.txt")) == arrays(load_graph(graph))
