"""The graph codec, and `.rwtg` files."""

import hashlib
import io
import pickle
import shutil
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from xxhash import xxh3_64_intdigest

from rwt import InputError
from rwt.frames import decode_frame, decode_frames, encode_frame
from rwt.graph import Labels, is_constant
from rwt.graph_codec import decode_graph, decode_graphs, encode_graph, graph_digest, node_range
from rwt.readers import load_graph, read_stream, save_graph
from tests.readers.support import arrays, contents, expected

FROZEN = Path(__file__).parents[1] / "frozen" / "graph-v1.rwtg"
FROZEN_2 = FROZEN.with_name("graph-v2.rwtg")
FROZEN_3 = FROZEN.with_name("graph-v3.rwtg")
FROZEN_GRAPH = expected([(0, 1), (1, 3), (3, 0), (3, 4)], [2])
ROWS = [("a", "b", 2.5), ("b", "a", 1), ("b", "é", -4), ("é", "d", 1), ("z", "z", 1)]


def layered():
    return load_graph(ROWS, weights=2, directed=True, labels={"a": "x", "b": "x", "é": "ÿ"})


def test_version_1_opens():
    assert arrays(load_graph(FROZEN)) == FROZEN_GRAPH


@pytest.mark.parametrize(("path", "a_b", "b_a"), [(FROZEN_2, 1.75, 1.75), (FROZEN_3, 2.5, 1)])
def test_versions_2_and_3_open(path, a_b, b_a, caplog):
    """Version 2 has only the sum of two mutual arcs."""
    graph = load_graph(path)
    assert contents(graph) == {
        "weights": {("a", "b"): a_b, ("b", "é"): -4, ("d", "é"): 1},
        "arcs": {("a", "b"), ("b", "a"), ("b", "é"), ("é", "d")},
        "labels": {"a": "x", "b": "x", "d": "", "z": "", "é": "ÿ"},
    }
    assert graph.weights.tolist() == [a_b, b_a, -4, 0, 0, 1]
    assert ("convert its source again" in caplog.text) == (path == FROZEN_2)
    assert graph.in_weights.tolist() == [b_a, a_b, 0, 1, -4, 0]


def test_version_3_is_written_the_same(tmp_path):
    save_graph(layered(), tmp_path / "again.rwtg")
    assert (tmp_path / "again.rwtg").read_bytes() == FROZEN_3.read_bytes()


@pytest.mark.parametrize(
    ("weight", "directions", "wanted"),
    [(1, b"", None), (7.5, b"", [7.5, 7.5]), (1, b"\1\2", None), (7.5, b"\1\2", [7.5, 0])],
)
def test_version_2_keeps_a_weight_that_all_edges_share(weight, directions, wanted, write):
    present = 8 + 2 * bool(directions)
    body = struct.pack("<QQQdQQ3q2q2i", 2, 2, present, weight, 0, 0, 0, 1, 2, -5, 9, 1, 0)
    body += directions and directions.ljust(8, b"\0")
    checksum = struct.pack("<I", xxh3_64_intdigest(body) % 2**32)
    graph = load_graph(write(FROZEN_2.read_bytes()[:12] + checksum + body))
    assert (wanted and graph.weights.tolist(), graph.weights is None) == (wanted, not wanted)
    assert (graph.ids.tolist(), graph.directions is None) == ([-5, 9], not directions)


@pytest.mark.parametrize("ids", [(0, 1, 2), (-5, 7, 2**62), (1, 2, 10**30), ("a", "b\0", "\udc80")])
def test_ids_and_a_common_weight_are_kept(ids, tmp_path):
    save_graph(load_graph([(*ids[:2], 7.5), (*ids[1:], 7.5)], weights=2), tmp_path / "g.rwtg")
    graph = pickle.loads(pickle.dumps(load_graph(tmp_path / "g.rwtg")))
    assert list(map(str, graph.ids)) == list(map(str, ids))
    assert graph.weights.tolist() == [7.5] * 4


def test_constant_and_shared_layers_are_stored_once():
    matrix = np.add.outer(np.arange(50.0), np.arange(50))
    for graph in load_graph(matrix), load_graph(matrix.clip(max=1)):
        part = decode_graph(b"".join(encode_graph(node_range(graph, 3, 9))))
        assert part.in_weights is part.weights and is_constant(part.directions)
        assert is_constant(part.weights) == is_constant(graph.weights)
        assert np.array_equal(part.weights, graph.weights[3 * 49 : 9 * 49])


def test_frames_keep_any_arrays_and_refuse_other_bytes():
    given = [np.arange(6, dtype="u2").reshape(2, 3).T, None, np.empty((0, 2)), np.ones(3, bool)]
    data = b"".join(encode_frame(given, {"step": 1}))
    for arrays_, extra in decode_frames(data * 2):
        assert (repr(arrays_), extra) == (repr(given), {"step": 1})
        assert arrays_[0].flags.aligned and not arrays_[0].flags.writeable
    for wrong in data[:-8], data[:9], b"", data.replace(b"<u2", b"|O8"):
        with pytest.raises(ValueError, match=r"frame|unpack"):
            decode_frame(wrong)


def test_options_drop_stored_layers():
    graph = load_graph(FROZEN_2, weights=False, directed=False, labels=False)
    assert (graph.weights, graph.directions, graph.labels) == (None, None, None)


def test_copying_over_a_loaded_file_changes_nothing(tmp_path):
    graph = load_graph(np.random.default_rng(0).integers(0, 10**5, (1_100_000, 2)))
    save_graph(graph, tmp_path / "graph.rwtg")
    loaded = load_graph(tmp_path / "graph.rwtg")
    shutil.copyfile(FROZEN, tmp_path / "graph.rwtg")
    assert np.array_equal(loaded.neighbours, graph.neighbours)
    assert not loaded.neighbours.flags.writeable


def test_graphs_lie_end_to_end():
    graphs = [layered(), load_graph([]), load_graph([(0, 1)]), layered()]
    data = b"".join(part for graph in graphs for part in encode_graph(graph, ids=True))
    assert list(map(contents, decode_graphs(data))) == list(map(contents, graphs))


def test_a_range_of_nodes_is_encoded_alone():
    part = decode_graph(b"".join(encode_graph(node_range(layered(), 1, 3))))
    assert (part.offsets.tolist(), part.neighbours.tolist()) == ([0, 2, 3], [0, 4, 4])
    assert (part.weights.tolist(), part.directions.tolist()) == ([1, -4, 0], [3, 1, 2])
    assert [part.labels.names[code] for code in part.labels.codes] == ["x", ""]


def test_a_plain_graph_keeps_the_digest_that_collections_store_and_each_layer_changes_it():
    stored = hashlib.sha256(struct.pack("<5i", 0, 1, 1, 1, 0)).digest()
    assert graph_digest(load_graph([(0, 0), (1, 2)])) == stored
    off = [{}, {"weights": False}, {"directed": False}, {"labels": False}]
    assert len({graph_digest(load_graph(layered(), **options)) for options in off}) == 4


@pytest.mark.parametrize("path", [FROZEN, FROZEN_2, FROZEN_3])
def test_any_changed_or_lost_byte_is_noticed(path):
    data = path.read_bytes()
    for at in range(len(data)):
        for copy in (data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :], data[:at]):
            with pytest.raises(InputError):
                read_stream(io.BytesIO(copy), "graph.rwtg")


def test_an_unknown_version_is_refused(write):
    data = FROZEN.read_bytes()
    with pytest.raises(InputError, match="version 4"):
        load_graph(write(data[:8] + b"\4" + data[9:]))


@pytest.mark.parametrize(
    "wrong",
    [
        {"offsets": np.array([0, 9, 3, 4, 4, 6])},
        {"weights": np.arange(1.0, 7)},
        {"weights": np.zeros(6)},
        {"weights": np.ones(6), "in_weights": np.ones(6)},
        {"weights": np.ones(5)},
        {"weights": None},
        {"neighbours": np.array([1, 0, 4, 4, 1, 2])},
        {"neighbours": np.broadcast_to(np.int32(1), 6)},
        {"weights": np.full(6, np.nan)},
        {"directions": np.ones(6, "u1")},
        {"directions": np.zeros(6, "u1")},
        {"labels": Labels(np.full(5, -1, "i4"), ["x"])},
    ],
)
def test_unsound_layers_are_refused_despite_a_right_checksum(wrong, tmp_path):
    save_graph(replace(layered(), **wrong), tmp_path / "graph.rwtg")
    with pytest.raises(InputError, match="arrays are wrong"):
        load_graph(tmp_path / "graph.rwtg")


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
