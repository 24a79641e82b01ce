import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import rwt
from rwt.analysis.collections.pairs import nearest_graphs
from rwt.native import memory
from rwt.options import WalkOptions
from rwt.score import metric_of
from rwt.signatures import Points
from tests.collections.support import QUICK, families, small_graphs

Collection = rwt.Collection
METHODS = [{"runs": 10, "seed": 5}, {"method": "paper", "runs": 3}, QUICK]


@pytest.fixture(scope="module")
def library():
    return Collection.build(families(), **QUICK)


@pytest.mark.parametrize("options", METHODS)
@pytest.mark.parametrize("asked", [{}, {"alpha": 2, "size_filter": False}, {"iterations": 4}])
def test_a_search_gives_what_compare_gives_in_order(options, asked):
    *graphs, query = small_graphs(21)
    library = Collection.build(graphs, **options)
    wanted = [{"name": n} | rwt.compare(query, s, **asked).to_dict() for n, s in library.items()]
    wanted.sort(key=lambda match: match["score"])
    assert [match.to_dict() for match in library.search(query, top=99, **asked)] == wanted
    assert [match.to_dict() for match in library.search(query, **asked)] == wanted[:10]


def test_a_query_may_be_a_name_a_signature_or_its_file(library, tmp_path):
    library["ba2"].save(tmp_path / "q.json")
    first, *others = (library.search(q) for q in ("ba2", library["ba2"], tmp_path / "q.json"))
    assert others == [first, first]
    assert [match.name[:2] for match in first[:5]] == ["ba"] * 5
    assert (first[0].name, first[0].score) == ("ba2", 0)


def test_a_query_of_another_method_is_refused(library):
    with pytest.raises(rwt.MismatchError):
        library.search(rwt.signature(nx.path_graph(5), method="paper"))


@pytest.mark.parametrize("options", METHODS)
def test_the_matrix_and_the_neighbours_give_what_compare_gives(options):
    library = Collection.build([*small_graphs(70), nx.empty_graph(2)], **options)
    signatures = list(library.values())
    wanted = np.array([[rwt.compare(a, b).score for b in signatures] for a in signatures])
    matrix = library.matrix()
    assert matrix == pytest.approx(wanted, abs=1e-12)
    assert np.array_equal(matrix, matrix.T)
    found = library.neighbours(4)
    assert np.array_equal(found.scores, np.take_along_axis(matrix, found.indices, 1))
    np.fill_diagonal(wanted, np.inf)
    assert found.scores == pytest.approx(np.sort(wanted)[:, :4], abs=1e-12)


@pytest.mark.parametrize(("method", "metric"), [("paper", "canberra"), ("flow", "cityblock")])
@pytest.mark.parametrize("seed", range(12))
def test_pruning_finds_the_neighbours_that_scipy_does_even_among_ties_and_zeros(
    seed, method, metric
):
    random = np.random.default_rng(seed)
    count, axes = int(random.choice([2, 16, 17, 100, 1_500])), int(random.integers(1, 12))
    distinct = random.random((count // (1 + seed % 3) + 1, 2)) ** 3 @ random.random((2, axes)) / 2
    distinct[random.random(distinct.shape) < 0.1] = 0
    points = distinct[random.integers(len(distinct), size=count)]
    top = min(int(random.choice([1, 10, 40])), count - 1)
    distances = cdist(points, points, metric)
    np.fill_diagonal(distances, np.inf)
    wanted = np.argsort(distances, kind="stable")[:, :top]
    rows = Points(
        points, {"plain": slice(0, axes)}, {}, {}, metric_of(WalkOptions(method=method)), axes
    )
    for threads in (1, 3):
        assert np.array_equal(nearest_graphs(rows, count, top, np.inf, threads)[0], wanted)


def test_families_come_out_as_groups_with_their_medoids(library):
    groups, matrix = library.cluster(), library.matrix()
    assert groups.labels.tolist() == [0] * 5 + [1] * 5 + [2] * 5
    for number, group in enumerate(groups):
        inside = slice(5 * number, 5 * number + 5)
        centre = matrix[inside, inside].sum(axis=1).argmin()
        assert group.members == library.names[inside]
        assert group.representative == group.members[centre]
        assert group.scores == matrix[inside, inside][centre].tolist()


def test_the_number_of_groups_or_a_cutoff_can_be_given(library):
    assert [len(library.cluster(count)) for count in range(1, 16)] == list(range(1, 16))
    assert [len(library.cluster(cutoff=cutoff)) for cutoff in (0, 0.8, 10)] == [15, 3, 1]


def test_similar_graphs_stay_together_unless_more_groups_are_asked_for():
    library = Collection.build([nx.path_graph(n) for n in (200, 200, 200, 201, 230)], **QUICK)
    assert len(library.cluster()) == 1
    assert len(library.cluster(4)) == 4


def test_one_graph_is_a_collection_too():
    library = Collection.build([nx.path_graph(3)], **QUICK)
    assert library.matrix().tolist() == [[0]]
    assert library.neighbours().scores.shape == (1, 0)
    assert library.cluster()[0].members == ["0"]


@pytest.mark.parametrize(
    "ask",
    [
        lambda library: library.search("ba0", top=0),
        lambda library: library.search("ba0", alpah=1),
        lambda library: library.neighbours(-1),
        lambda library: library.cluster(16),
        lambda library: library.cluster(2, cutoff=1),
        lambda library: library.cluster(cutoff=float("nan")),
        lambda library: library.matrix(threads=0),
    ],
)
def test_bad_options_are_refused(library, ask):
    with pytest.raises(rwt.OptionError):
        ask(library)


def test_a_matrix_that_would_not_fit_in_memory_is_refused(library, monkeypatch):
    monkeypatch.setattr(memory, "ALWAYS_FITS_BYTES", 0)
    monkeypatch.setattr(memory, "_memory_bytes", lambda: 1_000)
    with pytest.raises(rwt.OptionError, match="top"):
        library.matrix()


def test_names_stay_text_in_a_notebook():
    library = Collection.build({"<b>x": nx.path_graph(4), "y": nx.star_graph(4)}, **QUICK)
    for result in (library, library.search("y"), library.neighbours(), library.cluster()):
        assert "&lt;b&gt;x" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


def test_a_mistyped_name_is_told_how_names_look():
    library = rwt.Collection.build({"set:1": [(0, 1), (1, 2)]}, method="expected")
    with pytest.raises(rwt.InputError, match=r"set:9 is neither a file nor a name.*set:1"):
        library.search("set:9")


def test_the_constructor_points_to_build_and_load():
    with pytest.raises(TypeError, match=r"Collection\.load"):
        rwt.Collection("library.rwtc")
