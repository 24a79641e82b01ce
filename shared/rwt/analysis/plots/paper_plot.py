"""The picture of the paper's three experiments."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from rwt.analysis.paper.experiments import PUBLISHED_SELF_SCORE, REROUTING_EDGES, Experiments, Trial
from rwt.analysis.plots.figures import Axes, Figure, new_figure, styled
from rwt.display import COLOURS
from rwt.options import WalkOptions
from rwt.score import metric_of


@styled
def experiments(results: Experiments) -> Figure:
    """Self-similarity and Table 1 above, and rerouting below, from `reproduce`."""
    figure = new_figure(10.5, 7.4)
    upper, lower = figure.subfigures(2, squeeze=False)[:, 0]
    upper.suptitle(f"Mean and range of {results.repeats} pairs of graphs; stars are the paper's")
    own, cross = upper.subplots(1, 2)
    own.plot(*PUBLISHED_SELF_SCORE, "k*", markersize=10)
    alpha = metric_of(WalkOptions(method="paper")).alpha(0)
    own.axhline(alpha, color="grey", linestyle="dotted", label="alpha")
    _draw_ranges(own, results.self_similarity, title="Self-similarity", yscale="log")
    _draw_ranges(cross, results.cross_model, title="Cross-model test (Table 1)", ylim=(0, None))

    lower.suptitle("Rerouting: one run (solid), and rates averaged over many runs (dashed)")
    panels = lower.subplots(1, len(REROUTING_EDGES), sharey=True)
    for number, (model, trials) in enumerate(groupby(results.rerouting, lambda t: t.model)):
        for axes, (_, of_size) in zip(panels, groupby(trials, lambda t: t.edges), strict=False):
            for runs, line in groupby(of_size, lambda trial: trial.runs):
                points = np.array([(trial.rerouted, trial.mean) for trial in line])
                style, label = (".-", model) if runs == 1 else (".--", None)
                axes.plot(*points.T, style, color=COLOURS[number], label=label)
    for axes, edges in zip(panels, REROUTING_EDGES, strict=True):
        axes.set(title=f"About {edges:,} edges", xlabel="edges rerouted")
    panels[0].set(ylabel="mean score", ylim=(0, None))
    panels[-1].legend(ncols=3)
    return figure


def _draw_ranges(axes: Axes, trials: Sequence[Trial], **settings: object) -> None:
    for number, model in enumerate(dict.fromkeys(trial.model for trial in trials)):
        rows = [(t.nodes, t.mean, t.low, t.high, t.published) for t in trials if t.model == model]
        nodes, means, lows, highs, published = np.array(rows, float).T
        axes.plot(nodes, means, ".-", color=COLOURS[number], label=model)
        axes.plot(nodes, published, "*", color=COLOURS[number], markersize=10)
        axes.fill_between(nodes, lows, highs, color=COLOURS[number], alpha=0.13, linewidth=0)
    axes.set(xscale="log", xlabel="nodes", ylabel="score", **settings)
    axes.set_xticks(nodes[:: len(nodes) // 4])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.legend(ncols=2)
