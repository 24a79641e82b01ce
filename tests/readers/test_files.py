"""Paths, streams, archives and the binary form."""

import bz2
import gzip
import io
import os
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

from rwt import InputError
from rwt.native import memory
from rwt.readers import load_graph, read_graph, read_stream, save_graph
from rwt.readers.streams import archives
from tests.readers.support import arrays, expected

FROZEN = Path(__file__).parents[1] / "frozen" / "graph-v1.rwtg"
FROZEN_GRAPH = expected([(0, 1), (1, 3), (3, 0), (3, 4)], [2])


def zip_of(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        load_graph(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="`rwt index`"):
        load_graph(tmp_path)


def test_a_pipe_is_read_through_its_compression():
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(b"1 2\n2 3\n"))
    os.close(writer)
    with os.fdopen(reader, "rb", buffering=0) as file:
        assert read_stream(file, "pipe").n_edges == 2


def test_content_outranks_the_suffix_of_a_compression(write):
    assert load_graph(write("1 2\n", "unpacked.txt.gz")).n_edges == 1
    assert read_graph(write(bz2.compress(b"1 2\n"), "packed.txt"))[1].compression == "bz2"


def test_the_graph_is_found_among_a_zip_archives_other_files(write):
    members = {
        "x/README": "a b",
        "__MACOSX/x/._e.csv": "?",
        "x/nodes.csv": "1",
        "x/edges.csv": "1,2",
    }
    graph, reading = read_graph(write(zip_of(members), "graph.zip"))
    assert (graph.n_edges, reading.member) == (1, "x/edges.csv")


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"a.csv": "1,2", "b.csv": "2,3"}, "several files"),
        ({"README.md": "hello there"}, "no graph"),
        ({"[Content_Types].xml": "", "xl/workbook.xml": ""}, "save the edge table as CSV"),
    ],
)
def test_a_zip_archive_without_one_graph_is_refused(members, cause, write):
    with pytest.raises(InputError, match=cause):
        load_graph(write(zip_of(members), "graph.zip"))


def test_a_tar_archive_is_refused(write, tmp_path):
    with tarfile.open(tmp_path / "graph.tar.gz", "w:gz") as archive:
        archive.add(write("1 2\n"), "graph.txt")
    with pytest.raises(InputError, match="tar archive"):
        load_graph(tmp_path / "graph.tar.gz")


def test_a_later_stream_with_a_damaged_start_is_not_dropped(write):
    second = bz2.compress("".join(f"{k} {k * k}\n" for k in range(90_000)).encode())
    assert load_graph(write(bz2.compress(b"1 2\n") + second)).n_edges > 1
    with pytest.raises(InputError, match="damaged"):
        load_graph(write(bz2.compress(b"1 2\n") + b"X" + second[1:]))


def test_an_expansion_beyond_reason_is_refused_early(write, monkeypatch):
    monkeypatch.setattr(archives, "UNCHECKED_BYTES", 2**20)
    with pytest.raises(InputError, match="expands over"):
        load_graph(write(bz2.compress(b"\n" * 2**22) * 10_000))


def test_an_expansion_beyond_memory_is_refused_early(write, monkeypatch):
    monkeypatch.setattr(archives, "UNCHECKED_BYTES", 2**20)
    monkeypatch.setattr(memory, "_memory_bytes", lambda: 2**30)
    with pytest.raises(InputError, match="expands to about"):
        load_graph(write(gzip.compress(b"1 2\n" * 2**20) * 1_000))


def test_a_declared_size_beyond_memory_is_refused(write, monkeypatch):
    monkeypatch.setattr(memory, "_memory_bytes", lambda: 2**30)
    with pytest.raises(InputError, match="2,000,000,000 nodes, which is more than"):
        load_graph(write("p edge 2000000000 0\n"))


def test_a_pickle_in_a_numpy_file_is_never_loaded(tmp_path):
    np.save(tmp_path / "graph.npy", np.array([[1, "a"]], object))
    with pytest.raises(InputError, match="allow_pickle"):
        load_graph(tmp_path / "graph.npy")


def test_a_sparse_matrix_with_wild_indexes_is_refused(tmp_path):
    parts = {"data": [1, 1], "indices": [0, 1], "indptr": [0, 10**6, 2], "shape": [2, 2]}
    np.savez(tmp_path / "graph.npz", format=b"csr", **parts)
    with pytest.raises(InputError, match="damaged"):
        load_graph(tmp_path / "graph.npz")


def test_the_frozen_binary_file_opens_and_is_written_the_same(tmp_path):
    graph = load_graph(FROZEN)
    assert arrays(graph) == FROZEN_GRAPH
    save_graph(graph, tmp_path / "again.rwtg")
    assert (tmp_path / "again.rwtg").read_bytes() == FROZEN.read_bytes()


def test_a_large_binary_file_is_mapped_and_can_be_saved_over_itself(tmp_path):
    graph = load_graph(np.random.default_rng(0).integers(0, 10**5, (600_000, 2)))
    save_graph(graph, tmp_path / "graph.rwtg")
    mapped = load_graph(tmp_path / "graph.rwtg")
    save_graph(mapped, tmp_path / "graph.rwtg")
    assert type(mapped.neighbours) is np.ndarray and not mapped.neighbours.flags.writeable
    assert type(mapped.neighbours.base.obj).__name__ == "mmap"
    assert np.array_equal(mapped.neighbours, graph.neighbours)


def test_any_changed_or_lost_byte_of_a_binary_file_is_noticed():
    data = FROZEN.read_bytes()
    for at in range(len(data)):
        for copy in (data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :], data[:at]):
            with pytest.raises(InputError):
                read_stream(io.BytesIO(copy), "graph.rwtg")


def test_an_unknown_version_of_the_binary_form_is_refused(write):
    data = FROZEN.read_bytes()
    assert struct.unpack_from("<II", data, 8) == (1, zlib.crc32(data[16:]))
    with pytest.raises(InputError, match="version 2"):
        load_graph(write(data[:8] + b"\2" + data[9:]))


@pytest.mark.parametrize(
    ("degrees", "offsets", "neighbours"),
    [
        ([1, 1], [0, 1, 2], [1, 9]),
        ([1, 1], [0, 1, 2], [-1, 0]),
        ([1, 1], [0, 1, 2], [0, 1]),
        ([1, 1], [0, 5, 2], [1, 0]),
        ([2, 2], [0, 2, 4], [1, 1, 0, 0]),
        ([1, 1, 1], [0, 1, 2], [1, 0]),
        ([1, 1], [0, 1, 2, 2], [1, 0]),
        ([1, 1, 1, 1], [0, 1, 2, 3, 4], [1, 2, 3, 0]),
    ],
)
def test_unsound_arrays_are_refused_despite_a_right_checksum(
    degrees, offsets, neighbours, tmp_path
):
    body = struct.pack("<QQQ8x", len(degrees), len(offsets) - 1, len(neighbours))
    body += struct.pack(
        f"<{len(offsets)}q{len(degrees + neighbours)}i", *offsets, *degrees, *neighbours
    )
    (tmp_path / "graph.rwtg").write_bytes(
        FROZEN.read_bytes()[:12] + struct.pack("<I", zlib.crc32(body)) + body
    )
    with pytest.raises(InputError, match="arrays are wrong"):
        load_graph(tmp_path / "graph.rwtg")


def test_a_small_table_loads_no_heavy_library(write):
    code = (
        "import sys, rwt; rwt.load_graph(sys.argv[1]); "
        "print(*{'pandas', 'pyarrow', 'networkx', 'scipy.sparse'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, write("source,target\na,b\n")]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b""
