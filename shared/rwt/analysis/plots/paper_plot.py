"""The picture of the paper's three experiments."""

from collections.abc import Sequence

import numpy as np

from rwt.analysis.paper.experiments import PUBLISHED_SELF_SCORE, REROUTING_EDGES, Experiments, Trial
from rwt.analysis.plots.figures import BLACK, COLOURS, GREY, Axes, Figure, new_figure, tidy
from rwt.options import WalkOptions
from rwt.score import metric_of


def experiments(results: Experiments) -> Figure:
    """Self-similarity and Table 1 above, and rerouting below, from `reproduce`."""
    figure = new_figure(10.5, 7.4)
    rows = figure.add_gridspec(2)
    upper, lower = (figure.add_subfigure(rows[row]) for row in range(2))
    own, cross = upper.subplots(1, 2)
    _draw_self_similarity(own, results.self_similarity)
    _draw_cross_model(cross, results.cross_model)
    upper.suptitle(f"Mean and range of {results.repeats} pairs of graphs")
    _draw_rerouting(lower.subplots(1, 3, sharey=True), results.rerouting)
    lower.suptitle("Rerouting: one run (solid), and rates averaged over many runs (dashed)")
    for axes in figure.get_axes():
        tidy(axes)
    return figure


def _by_model(trials: Sequence[Trial]) -> list[tuple[str, str, list[Trial]]]:
    models = dict.fromkeys(trial.model for trial in trials)
    return [
        (model, colour, [trial for trial in trials if trial.model == model])
        for model, colour in zip(models, COLOURS, strict=False)
    ]


def _draw_ranges(axes: Axes, trials: Sequence[Trial]) -> None:
    for model, colour, own in _by_model(trials):
        nodes, means, lows, highs = np.array([(t.nodes, t.mean, t.low, t.high) for t in own]).T
        axes.plot(nodes, means, color=colour, marker="o", markersize=4, label=model)
        axes.fill_between(nodes, lows, highs, color=colour, alpha=0.13, linewidth=0)
    axes.set(xscale="log", xlabel="nodes", ylabel="score")
    ticks = [tick for tick in (100, 200, 500, 1000, 3000) if tick <= trials[-1].nodes]
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.set_xticks([], minor=True)


def _draw_self_similarity(axes: Axes, trials: Sequence[Trial]) -> None:
    _draw_ranges(axes, trials)
    axes.scatter(*PUBLISHED_SELF_SCORE, color=BLACK, label="published", marker="*", s=110, zorder=3)
    alpha = metric_of(WalkOptions(method="paper")).alpha(0)
    axes.axhline(alpha, color=GREY, linestyle="dotted", label="alpha")
    axes.set(title="Self-similarity", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False, loc="lower left", ncols=2)


def _draw_cross_model(axes: Axes, trials: Sequence[Trial]) -> None:
    _draw_ranges(axes, trials)
    for _, colour, own in _by_model(trials):
        nodes, published = np.array([(trial.nodes, trial.published) for trial in own]).T
        axes.scatter(nodes, published, color=colour, marker="*", s=110, zorder=3)
    axes.scatter([], [], color=BLACK, label="published", marker="*", s=110, zorder=3)
    axes.set(title="Cross-model test (Table 1)", ylim=(0, None))
    axes.legend(frameon=False, loc="lower right", ncols=2)


def _draw_rerouting(panels: Sequence[Axes], trials: Sequence[Trial]) -> None:
    for model, colour, own in _by_model(trials):
        sizes = dict.fromkeys(trial.edges for trial in own)
        for axes, edges, least in zip(panels, sizes, REROUTING_EDGES, strict=True):
            for runs in dict.fromkeys(trial.runs for trial in own):
                line = [(t.rerouted, t.mean) for t in own if (t.edges, t.runs) == (edges, runs)]
                style, label = (".-", model) if runs == 1 else (".--", None)
                axes.plot(*np.array(line).T, style, color=colour, label=label)
            axes.set(title=f"About {least:,} edges", xlabel="edges rerouted")
    panels[0].set(ylabel="mean score", ylim=(0, None))
    panels[-1].legend(frameon=False, loc="upper right", ncols=3)
