import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import networkx as nx
import numpy as np
import pytest

import rwt
from benchmarks import models
from rwt.analysis import plots
from tests.commands import run_rwt
from tests.walk.support import layered

NAMES = ["_first", "$\\nonsense$", "<b>&amp;", "a $1 or $2", "東京"]


@pytest.fixture(scope="module")
def library():
    models = nx.path_graph, nx.wheel_graph
    graphs = {name: models[place % 2](30 + place) for place, name in enumerate(NAMES)}
    return rwt.Collection.build(graphs, method="expected")


def drawn_text(figure, tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plots.save_figure(figure, tmp_path / "picture.svg")
    elements = ElementTree.parse(tmp_path / "picture.svg").iter("{http://www.w3.org/2000/svg}text")
    return {element.text for element in elements}


def run(*arguments, cwd):
    return run_rwt("plot", *arguments, cwd=cwd)


@pytest.mark.parametrize(
    "draw", [plots.cooling_curves, plots.heat_map, lambda each: plots.timeline(rwt.changes(each))]
)
def test_names_are_drawn_as_they_are_written(draw, library, tmp_path):
    assert set(NAMES) <= drawn_text(draw(library), tmp_path)


def test_a_long_name_or_a_control_character_spoils_no_picture(library, tmp_path):
    signatures = {"a" * 500 + "z": library["_first"], "x\0--\ny": library["_first"]}
    shown = drawn_text(plots.cooling_curves(signatures), tmp_path)
    assert {"a" * 19 + "…" + "a" * 19 + "z", "x\\x00--\\ny"} <= shown


def test_curves_are_the_rates_in_a_band_of_two_standard_errors():
    signature = rwt.signature(nx.karate_club_graph(), runs=20)
    panels = plots.cooling_curves({"karate": signature}).axes
    drawn = [axes.lines[0].get_ydata() for axes in panels[:5]]
    assert np.array_equal(drawn, [*signature.rates, signature.cohesion, signature.lean])
    band = panels[0].collections[0].get_paths()[0].vertices
    assert band[band[:, 0] == 5, 1].max() == signature.rates[0, 4] + 2 * signature.spread[0, 4]


def test_equal_thresholds_keep_a_curve_each():
    signature = rwt.signature([(0, 1), (2, 3)])
    assert not signature.thresholds.any()
    assert len(signature.table()[0]) == 1 + len(plots.cooling_curves(signature).axes) == 6


def test_curves_of_different_methods_are_refused(library):
    paper = rwt.signature(nx.path_graph(9), method="paper")
    with pytest.raises(rwt.MismatchError):
        plots.cooling_curves({"a": library["_first"], "b": paper})


def test_the_heat_map_puts_like_graphs_side_by_side_under_their_own_names(library):
    axes = plots.heat_map(library).axes[1]
    order = [NAMES.index(text.get_text()) for text in axes.get_yticklabels()]
    assert np.count_nonzero(np.diff(np.array(order) % 2)) == 1
    assert np.array_equal(axes.images[0].get_array(), library.matrix()[np.ix_(order, order)])


@pytest.mark.parametrize("count", [1, 2, 1_500])
def test_a_heat_map_takes_one_graph_or_very_many_equal_ones(count, library):
    equal = rwt.Collection.build({str(name): library["_first"] for name in range(count)})
    assert plots.heat_map(equal)._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("options", [{"method": "paper"}, {"iterations": 1, "runs": 9}])
@pytest.mark.parametrize("sizes", [[9, 9], [9, 0, 9, 9, 9, 9, 50, 9], range(10, 100, 5)])
def test_a_timeline_is_drawn_for_short_gappy_and_drifting_series(sizes, options, tmp_path):
    changes = rwt.changes([nx.path_graph(size) for size in sizes], **options)
    assert changes.summary() in drawn_text(plots.timeline(changes), tmp_path)


def test_an_unknown_suffix_or_a_missing_folder_is_one_clear_error(library, tmp_path):
    figure = plots.cooling_curves(library)
    with pytest.raises(rwt.OptionError, match=r"\.png"):
        plots.save_figure(figure, tmp_path / "graph.csv")
    with pytest.raises(rwt.OutputError):
        plots.save_figure(figure, tmp_path / "missing" / "curves.png")
    assert not list(tmp_path.iterdir())


def test_drawing_leaves_pyplot_alone():
    code = (
        "import sys, rwt; from rwt.analysis import plots;"
        "plots.heat_map(rwt.Collection.build([[(0, 1)]] * 2, method='expected'))._repr_png_();"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_without_matplotlib_the_command_says_what_to_install():
    code = "import sys; sys.modules['matplotlib'] = None; import rwt_producer.cli as c; c.main()"
    done = subprocess.run([sys.executable, "-c", code, "plot", "a"], capture_output=True, text=True)
    assert done.returncode == 2 and "pip install matplotlib" in done.stderr


def test_the_command_draws_curves_of_a_signature_and_a_graph(library, tmp_path):
    library["_first"].save(tmp_path / "saved.json")
    (tmp_path / "path.txt").write_text("1 2\n2 3\n")
    assert run("saved.json", "path.txt", "-o", "out.svg", cwd=tmp_path).returncode == 0
    picture = (tmp_path / "out.svg").read_text()
    assert all(text in picture for text in ("saved.json", "path.txt", "termination rate"))


def test_the_command_draws_a_heat_map_of_a_collection_unless_told_otherwise(library, tmp_path):
    library.save(tmp_path / "all.rwtc")
    for options, text in (([], "0 is alike"), (["--kind", "timeline"], "5 snapshots")):
        assert run("all.rwtc", "-o", "out.svg", *options, cwd=tmp_path).returncode == 0
        assert text in (tmp_path / "out.svg").read_text()


def test_long_names_that_differ_only_in_the_middle_get_different_labels():
    graphs = {f"{'folder/' * 6}{n}{'_suffix' * 6}": nx.path_graph(n) for n in (5, 9)}
    ticks = plots.heat_map(graphs).axes[1].get_yticklabels()
    assert {tick.get_text() for tick in ticks} == {"…older/5_suffi…", "…older/9_suffi…"}


def test_curves_take_a_lone_signature_or_plain_graphs():
    for graphs, count in ((rwt.signature(nx.path_graph(5)), 1), ([nx.path_graph(5)] * 2, 2)):
        assert len(plots.cooling_curves(graphs).axes[0].lines) == count


def test_each_layer_has_a_row_for_the_graphs_that_have_it():
    whole = rwt.signature(layered(models.uniform(200, 4, 0), 0))
    figure = plots.cooling_curves({"bare": whole.without("weights", "labels"), "whole": whole})
    _, weights, _, against, *_, labels = np.reshape(figure.axes, (7, 5))
    [line] = weights[3].lines
    assert np.array_equal(line.get_ydata(), whole.layers["weights"]["cohesion"])
    assert line.get_color() == against[4].lines[1].get_color()
    assert np.array_equal(against[4].lines[1].get_ydata(), whole.layers["direction"][1]["lean"])
    tallest = labels[0].collections[0].get_segments()[0][1, 1]
    assert tallest == pytest.approx(whole.layers["labels"]["count"][:3].max() / whole.n_nodes)


def test_two_graphs_without_nodes_can_be_drawn(tmp_path):
    plots.save_figure(plots.odd_nodes([], [], rwt.explain([], [])), tmp_path / "empty.svg")
    assert "Every node has a counterpart" in (tmp_path / "empty.svg").read_text()
