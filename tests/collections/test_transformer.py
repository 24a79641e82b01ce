import pickle
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rwt
from rwt.options import NEWEST_VERSIONS
from rwt.readers import tu_labels
from tests.collections.support import QUICK, families, small_graphs, write_tu


def released_model(method):
    """A fitted transformer, graphs with equal and with varied weights, and their columns."""
    with (Path(__file__).parents[1] / "frozen" / "transformers-0.2.pickle").open("rb") as file:
        model, names, rows = pickle.load(file)[method]
    karate = nx.karate_club_graph()
    return (
        model,
        [karate, nx.to_numpy_array(karate, weight=None), nx.gn_graph(200, seed=0)],
        names,
        rows,
    )


def test_a_grid_search_classifies_graphs_that_it_has_not_seen():
    graphs = families(each=9, nodes=80)
    unseen = {name: graphs.pop(name) for name in ("er8", "ba8", "ws8")}
    model = make_pipeline(rwt.RWTTransformer(), StandardScaler(), LogisticRegression())
    grid = {
        "rwttransformer__iterations": np.array([3, 6]),
        "rwttransformer__counts": np.array([True, False]),
    }
    search = GridSearchCV(model, grid, cv=2).fit(list(graphs.values()), [n[:2] for n in graphs])
    restored = pickle.loads(pickle.dumps(search))
    assert restored.predict(list(unseen.values())).tolist() == ["er", "ba", "ws"]


@pytest.mark.parametrize(
    "options", [QUICK, {"method": "flow"}, {"method": "profile", "runs": 4}, {"method": "paper"}]
)
@pytest.mark.parametrize("counts", [True, False])
def test_rows_are_the_collections_finite_named_and_independent(options, counts):
    graphs = [*small_graphs(5), nx.empty_graph(2), nx.complete_graph(5)]
    transformer = clone(rwt.RWTTransformer(counts=counts, **options)).fit(graphs[:2])
    rows = transformer.transform(graphs)
    assert np.array_equal(rows, rwt.Collection.build(graphs, **options).features(counts))
    assert np.array_equal(rows[3:4], transformer.transform(graphs[3:4]))
    assert np.isfinite(rows).all()
    assert len(set(transformer.get_feature_names_out())) == rows.shape[1]
    assert transformer.transform([]).shape == (0, rows.shape[1])


def test_the_columns_hold_what_their_names_say():
    graph = nx.karate_club_graph()
    [row] = (
        rwt.RWTTransformer().set_output(transform="pandas").transform([graph]).to_dict("records")
    )
    signature = rwt.signature(graph)
    assert (row["n_nodes"], row["n_edges"]) == (34, 78)
    assert (row["rates_2_1"], row["sinks_1_10"]) == (signature.rates[1, 0], signature.sinks[0, 9])


@pytest.mark.parametrize("first_call", ["fit", "fit_transform", "transform"])
def test_the_first_graphs_decide_which_layers_get_columns(first_call):
    weighted, plain, directed = nx.karate_club_graph(), nx.path_graph(9), nx.gn_graph(9, seed=0)
    transformer = rwt.RWTTransformer("flow")
    getattr(transformer, first_call)([plain, weighted])
    assert transformer.layers_ == ["weights"]
    rows = transformer.set_output(transform="pandas").transform([weighted, directed])
    assert rows["weights_lean_3"].tolist() == [
        rwt.signature(weighted).layers["weights"]["lean"][2],
        rwt.signature(directed).lean[2],
    ]
    assert transformer.transform([plain]).shape == (1, rows.shape[1])
    assert not hasattr(clone(transformer), "layers_")
    assert transformer.set_params(weights=False).fit([weighted]).layers_ == []


def test_labels_tell_apart_graphs_of_one_shape_and_need_method_flow():
    rings = [nx.cycle_graph(nodes) for nodes in (8, 12, 16, 20) for _ in range(2)]
    for run, ring in zip([1, 2] * 4, rings, strict=True):
        nx.set_node_attributes(ring, {node: "CN"[node // run % 2] for node in ring}, "atom")
    transformer = rwt.RWTTransformer("flow", labels="atom", counts=False)
    model = make_pipeline(transformer, LogisticRegression()).fit(rings[:4], [1, 2] * 2)
    assert model.predict(rings[4:]).tolist() == [1, 2] * 2
    with pytest.raises(rwt.OptionError, match="method='flow'"):
        rwt.RWTTransformer("expected", labels="atom").fit(rings)


def test_turning_the_counts_off_drops_just_those_columns():
    graphs = small_graphs(3)
    full, bare = (rwt.RWTTransformer(counts=c).transform(graphs) for c in (True, False))
    assert np.array_equal(full[:, :-2], bare)


def test_a_column_of_a_data_frame_is_taken():
    graphs = small_graphs(4)
    frame = pd.DataFrame({"graph": [rwt.load_graph(graph) for graph in graphs]}, index=[9, 3, 5, 1])
    for column in ("graph", ["graph"]):
        rows = make_column_transformer((rwt.RWTTransformer(), column)).fit_transform(frame)
        assert np.array_equal(rows, rwt.RWTTransformer().transform(graphs))


def test_signatures_stand_in_for_their_graphs_if_the_options_fit():
    graphs = small_graphs(3)
    mixed = [graphs[0], rwt.signature(graphs[1]), graphs[2]]
    assert np.array_equal(*map(rwt.RWTTransformer().transform, (mixed, graphs)))
    with pytest.raises(rwt.MismatchError, match="iterations"):
        rwt.RWTTransformer(iterations=3).transform(mixed)


@pytest.mark.parametrize("method", ["expected", "flow"])
def test_a_model_that_release_0_2_pickled_gives_the_columns_and_values_that_it_gave(method):
    model, graphs, names, rows = released_model(method)
    assert model.get_feature_names_out().tolist() == names
    assert np.array_equal(model.transform(graphs), rows)


def test_a_fitted_model_keeps_its_version_when_a_newer_one_comes(monkeypatch):
    monkeypatch.setitem(NEWEST_VERSIONS, "flow", 1)
    model = rwt.RWTTransformer()
    rows = model.fit_transform(small_graphs(3))
    monkeypatch.undo()
    assert np.array_equal(pickle.loads(pickle.dumps(model)).transform(small_graphs(3)), rows)
    assert model.fit_transform(small_graphs(3)).shape != rows.shape


def test_a_bad_graph_or_option_raises():
    with pytest.raises(rwt.InputError, match="Graph 1"):
        rwt.RWTTransformer().transform([nx.path_graph(3), None])
    with pytest.raises(rwt.OptionError, match="iterations"):
        rwt.RWTTransformer(iterations=0).fit([])


def test_a_tu_folders_labels_line_up_with_its_features(tmp_path):
    graphs = small_graphs(12)
    folder = write_tu(tmp_path / "SET", graphs, [graph.number_of_edges() for graph in graphs])
    edges = rwt.Collection.build(folder, **QUICK).features()[:, -1]
    assert edges.tolist() == [int(label) for label in tu_labels(folder)]


def test_without_scikit_learn_the_message_has_the_install_command():
    script = "import sys, rwt; sys.modules['sklearn'] = None; rwt.RWTTransformer"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "MissingExtraError: This needs scikit-learn: run `pip install" in done.stderr


@pytest.mark.parametrize("many", ["folder", "folder/*.csv", "two.g6", "two.rwtc", "nothing"])
def test_an_item_of_a_list_gives_one_row_or_an_error(tmp_path, many):
    for folder in ("folder", "nothing"):
        (tmp_path / folder).mkdir()
    for name in ("one.csv", "folder/a.csv", "folder/b.csv"):
        (tmp_path / name).write_text("1,2\n2,3\n")
    (tmp_path / "two.g6").write_text("Bw\nCF\n")
    rwt.Collection.build(tmp_path / "folder", tmp_path / "two.rwtc")
    transformer = rwt.RWTTransformer()
    assert len(transformer.transform([tmp_path / "one.csv"] * 2)) == 2
    assert len(transformer.transform(tmp_path / many)) == (0 if many == "nothing" else 2)
    with pytest.raises(rwt.InputError, match=many[:3]):
        transformer.transform([tmp_path / "one.csv", tmp_path / many])
