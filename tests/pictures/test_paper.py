import json
import subprocess
import sys
from pathlib import Path

import pytest

from rwt.analysis import plots
from rwt.analysis.paper import PaperOptions
from rwt.analysis.paper.experiments import MODELS, TABLE_NODES, Experiments, Lab, Trial
from rwt.display import COLOURS
from rwt.local import LocalBackend

PUBLISHED = {
    500: {"ER vs BA": 1.6337, "ER vs WS": 1.3569, "BA vs WS": 2.7603},
    1000: {"ER vs BA": 1.9921, "ER vs WS": 1.2260, "BA vs WS": 2.9754},
}


def lab(**options):
    return Lab(LocalBackend(), PaperOptions(**options))


@pytest.mark.parametrize("nodes", PUBLISHED)
def test_the_mean_of_16_graphs_is_within_0_2_of_table_1(nodes):
    means = {trial.model: trial.mean for trial in lab(repeats=16).cross_model(nodes)}
    assert means == pytest.approx(PUBLISHED[nodes], abs=0.2)


@pytest.mark.parametrize("model", MODELS)
def test_self_similarity_comes_from_two_walks_and_improves_with_size(model):
    small, large = (lab(repeats=8).self_similarity(nodes, model)[0] for nodes in (100, 700))
    assert 0 < large.low < large.mean < large.high and large.mean < small.mean


def test_with_runs_averaged_the_score_grows_with_the_edges_rerouted():
    means = {t.rerouted: t.mean for t in lab(repeats=4).rerouting("WS", 250) if t.runs > 1}
    assert 0 < means[0] < means[10] < means[50]


def test_the_models_get_colours_that_colour_blind_readers_can_tell_apart():
    trials = [
        Trial("rerouting", model, nodes, 1, 1, 1, edges=nodes)
        for model in MODELS
        for nodes in TABLE_NODES
    ]
    for axes in plots.experiments(Experiments(trials, trials, trials, 1)).get_axes()[:3]:
        assert {line.get_color() for line in axes.lines} >= {*COLOURS[:3]}


@pytest.mark.slow
def test_the_command_runs_and_draws_all_three_experiments(tmp_path):
    command = [Path(sys.executable).with_name("rwt"), "paper", "--repeats", "1", "--json"]
    results = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert {trial["nodes"] for trial in results["self_similarity"]} >= {100, 3000}
    assert {trial["rerouted"] for trial in results["rerouting"]} >= {2, 50}
    assert [trial["published"] for trial in results["cross_model"]][2:4] == [1.6337, 1.9921]
    assert (tmp_path / "rwt-paper.png").read_bytes().startswith(b"\x89PNG")
