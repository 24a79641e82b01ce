import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import canberra

import rwt

KARATE = nx.karate_club_graph()
FROZEN = Path(__file__).parent / "frozen"


@pytest.fixture(scope="module")
def karate():
    return rwt.signature(KARATE)


def test_the_profiles_score_is_the_mean_canberra_distance_of_the_offset_curves():
    karate = rwt.signature(KARATE, method="profile")
    other = rwt.signature(nx.les_miserables_graph(), method="profile", iterations=7)
    distances = map(canberra, karate.rates[:, :7] + 0.01, other.rates + 0.01)
    assert rwt.compare(karate, other).score == pytest.approx(np.mean(list(distances)))


def test_the_papers_score_has_no_offset():
    a, b = (rwt.signature(nx.gnm_random_graph(200, m, seed=0), method="paper") for m in (400, 900))
    assert rwt.compare(a, b).score == pytest.approx(canberra(a.rates[0], b.rates[0]))


def test_the_size_filter_parts_graphs_of_one_kind_and_different_sizes():
    small, large = nx.cycle_graph(1_000), nx.cycle_graph(4_000)
    filtered = rwt.compare(small, large)
    assert (filtered.similar, filtered.node_ratio, filtered.edge_ratio) == (False, 0.25, 0.25)
    assert filtered.reason == "the node ratio is below 0.8 and the edge ratio is below 0.8"
    assert not filtered
    assert rwt.compare(small, large, size_filter=False)
    assert not rwt.compare(small, large, size_filter=False, alpha=0).similar


def test_a_graph_is_walked_as_the_signature_that_it_meets():
    stored = rwt.signature(KARATE, method="paper", quantile=0.5, seed=4, runs=3)
    assert rwt.compare(KARATE, stored).score == 0
    assert rwt.compare(KARATE, stored, seed=5).score > 0


def test_signatures_that_measure_different_things_are_refused(karate):
    paper = rwt.signature(KARATE, method="paper")
    with pytest.raises(rwt.MismatchError, match=r"'flow'.*'paper'"):
        rwt.compare(karate, paper)
    with pytest.raises(rwt.MismatchError, match=r"quantile 0\.2.*threshold 3"):
        rwt.compare(paper, rwt.signature(KARATE, method="paper", threshold=3))
    with pytest.raises(rwt.MismatchError):
        rwt.compare(karate, KARATE, method="paper")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "fast"}, "Bad method 'fast'"),
        ({"iterations": 0}, "Bad iterations 0"),
        ({"runs": 1.5}, "Bad runs 1.5"),
        ({"seed": -1}, "Bad seed -1"),
        ({"threads": 0}, "Bad threads 0"),
        ({"alpha": float("nan")}, "Bad alpha nan"),
        ({"threshold": 3}, "method 'paper' only"),
        ({"method": "paper", "threshold": 3, "quantile": 0.1}, "not both"),
        ({"runs": 1_000_000, "iterations": 11}, "at most 10,000,000"),
        ({"iteration": 3}, "Unknown option `iteration`"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(rwt.OptionError, match=message):
        rwt.compare(KARATE, KARATE, **options)


def test_numpy_scalars_serve_as_options():
    assert rwt.signature(KARATE, runs=np.int64(3), threads=np.int32(1)).runs == 3


def test_progress_ends_at_its_total():
    calls = []
    rwt.signature(KARATE, method="paper", progress=lambda *call: calls.append(call))
    assert calls == [(step, 11) for step in range(1, 12)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_signature_comes_back_whole(karate, tmp_path, encoding):
    path = tmp_path / "karate.sig"
    karate.save(path)
    path.write_text(path.read_text(), encoding=encoding)
    assert rwt.load_signature(path) == karate
    assert rwt.compare(path, karate).score == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 4}, "format version 4"),
        ({"method_version": 9}, "flow version 9"),
        ({"format": "other"}, "not an rwt signature"),
        ({"rates": [[0.5]]}, "damaged"),
        ({"spread": [[float("nan")] * 10] * 3}, "damaged"),
        ({"lean": None}, "damaged"),
        ({"labels": [[1]]}, "damaged"),
        ({"nodes": -1}, "damaged"),
    ],
)
def test_a_signature_that_cannot_be_trusted_is_refused(karate, tmp_path, change, message):
    path = tmp_path / "karate.json"
    path.write_text(json.dumps(karate.to_dict() | change))
    with pytest.raises(rwt.InputError, match=message):
        rwt.load_signature(path)


def test_a_truncated_signature_is_refused(karate, tmp_path):
    path = tmp_path / "karate.json"
    path.write_text(json.dumps(karate.to_dict())[:500])
    with pytest.raises(rwt.InputError, match="not a whole rwt signature"):
        rwt.compare(path, karate)


def test_a_failed_save_leaves_the_old_file(karate, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "karate.json"
    rwt.signature([(0, 1)]).save(path)
    old = path.read_text()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(rwt.OutputError, match="No space left"):
        karate.save(path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, old)]


FROZEN_EDGES = [(node, (node * step + 1) % 401) for node in range(401) for step in (1, 7, 40)]
FROZEN_EDGES += [(0, node) for node in range(300)]


@pytest.mark.parametrize("method", ["profile", "paper"])
def test_a_frozen_signature_opens_and_its_seed_still_gives_it(method):
    frozen = rwt.load_signature(FROZEN / f"signature-v1-{method}.json")
    assert rwt.signature(FROZEN_EDGES, method=method, seed=7) == frozen


def frozen_layered_graph():
    rows = [(a, b, (a * b) % 7 - 1.5) for a, b in FROZEN_EDGES]
    labels = {node: "CNO"[node * node % 5 % 3] for node in range(401)}
    return rwt.load_graph(rows, columns=(0, 1), weights=2, directed=True, labels=labels)


def test_a_frozen_flow_opens_with_every_layer_and_its_graph_still_gives_it():
    path = FROZEN / "signature-v2-flow.json"
    frozen = rwt.load_signature(path)
    assert list(frozen.layers) == ["weights", "direction", "labels"]
    assert frozen.heading_spread.any()  # so its headings were drawn
    assert frozen.to_dict() == json.loads(path.read_text()) | {"format_version": 3}
    assert rwt.signature(frozen_layered_graph(), seed=7, method_version=1).record == frozen.record
    assert rwt.compare(frozen, frozen_layered_graph()).score == 0


def test_flows_of_version_1_score_as_they_did_and_meet_no_newer_ones():
    frozen = rwt.load_signature(FROZEN / "signature-v2-flow.json")
    rows = [(a, b, a % 3 + 1) for a, b in FROZEN_EDGES[::2]]
    labels = {node: "CN"[node % 2] for node in range(401)}
    other = rwt.load_graph(rows, columns=(0, 1), weights=2, directed=True, labels=labels)
    assert rwt.compare(frozen, other).score == pytest.approx(3.411382946739515, abs=1e-9)
    with pytest.raises(rwt.MismatchError, match="rwt index --upgrade"):
        rwt.compare(frozen, rwt.signature(other))


def test_a_frozen_flow_of_version_2_opens_and_its_graph_still_gives_it():
    path = FROZEN / "signature-v3-flow.json"
    frozen = rwt.load_signature(path)
    assert len(frozen.parts()) == 5
    assert frozen.to_dict() == json.loads(path.read_text())
    assert rwt.signature(frozen_layered_graph(), seed=7, iterations=2).record == frozen.record


def test_a_frozen_signature_of_method_expected_opens_whole_and_meets_its_graph():
    path = FROZEN / "signature-v1-expected.json"
    frozen = rwt.load_signature(path)
    assert frozen.to_dict() == json.loads(path.read_text()) | {"format_version": 3}
    assert rwt.compare(frozen, FROZEN_EDGES).score < 1e-4


def test_importing_the_library_loads_nothing_heavy():
    code = "import sys, rwt; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "rwt" in loaded
    assert not {"celery", "redis", "numba", "scipy"} & set(loaded)
