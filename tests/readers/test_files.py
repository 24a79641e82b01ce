"""Paths, streams, archives and the binary form."""

import bz2
import gzip
import io
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

from rwt import InputError
from rwt.native import memory
from rwt.readers import load_graph, read_graph, read_stream
from rwt.readers.streams import archives
from tests.readers.support import expected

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
        ({"a.csv": "1,2", "b.csv": "2,3"}, "'a.csv', 'b.csv'; choose with --member"),
        ({"README.md": "hello there"}, "no graph"),
        ({"[Content_Types].xml": "", "word/document.xml": ""}, "save the edge table as CSV"),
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


def test_a_small_table_loads_no_heavy_library(write):
    code = (
        "import sys, rwt; rwt.load_graph(sys.argv[1]); "
        "print(*{'pandas', 'pyarrow', 'networkx', 'scipy.sparse'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, write("source,target\na,b\n")]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b""
