"""The picture of a series: its surprise, its structure and its size, over one time axis."""

from collections.abc import Sequence

import numpy as np

from rwt.analysis.plots.figures import Axes, Figure, labels, new_figure, styled
from rwt.analysis.series.timeline import Changes, Snapshot, edge_names, node_names
from rwt.arrays import Floats
from rwt.display import COLOURS

_MAX_NAMED_EVENTS, _MAX_DOTS = 8, 150
_MAX_NAME, _MAX_LINE = 24, 140  # characters in a snapshot's name, and side by side in the picture
_LINEAR_RANGE = 20  # an axis is logarithmic if its top is over this many times the usual value


@styled
def timeline(changes: Changes) -> Figure:
    """When a series changed, in what and where, from what `rwt.changes` found."""
    highest = sorted(changes.highlights(), key=lambda each: -each.surprise)[:_MAX_NAMED_EVENTS]
    named = sorted(highest, key=lambda each: each.index)
    names = labels([each.name for each in changes.snapshots], _MAX_NAME)
    figure = new_figure(10, 6 + 0.17 * len(named))
    surprise, structure, sizes = figure.subplots(3, sharex=True, height_ratios=(1.8, 1, 1))
    _draw_surprise(surprise, changes)
    key = []
    for number, each in enumerate(named, 1):
        place = each.index, each.surprise
        surprise.annotate(number, place, (-3, 6), textcoords="offset points", size=9)
        what = f"{each.kind} in {each.changed}" if each.changed else "no event"
        nodes, edge = node_names(each.top_nodes[:3]), edge_names(each.top_edges[:1])
        where = f". Nodes {nodes}. Edge {edge}" if nodes else ""
        key += labels([f"{number}   {names[each.index]}: {what}{where}"], _MAX_LINE)
    figure.supxlabel("\n".join(key), x=0.02, ha="left", size=9)

    style = ".-" if len(names) <= _MAX_DOTS else ",-"
    indices, scores, limits = _columns(changes.snapshots, "index", "score", "limit")
    structure.fill_between(indices, limits, step="mid", color="#dcebf5", label="usual range")
    structure.plot(scores, style, label="score", linewidth=1)
    structure.set(ylabel="structure", ylim=(0, 1.2 * np.nanmax([*scores, 0.1])))
    counts = _columns(changes.snapshots, "nodes", "edges", "volume")
    counts = counts[: 2 if np.array_equal(*counts[1:]) else 3]
    sizes.set_prop_cycle(color=[*COLOURS[-2:], COLOURS[1]])  # the volume keeps its colour
    sizes.plot(counts.T, style, label=["nodes", "edges", "volume"][: len(counts)], linewidth=1)
    _scale(sizes, "size", counts.max(), np.median(counts[0, counts[0] > 0]))

    for axes in (surprise, structure, sizes):
        for shift in changes.shifts:
            axes.axvline(shift.index - 0.5, color="grey", linewidth=0.8, linestyle="dashed")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
    stride = 1 + len(names) * (max(map(len, names)) + 8) // _MAX_LINE
    sizes.set_xticks(indices[::stride], names[::stride], size=9)
    return figure


def _columns(snapshots: Sequence[Snapshot], *names: str) -> Floats:
    """None becomes NaN, which leaves a gap in a line."""
    return np.array([[getattr(each, name) for each in snapshots] for name in names], float)


def _draw_surprise(axes: Axes, changes: Changes) -> None:
    """The aspects' shares, one on another, with the events and drifts on top."""
    indices = range(len(changes.snapshots))
    axes.stackplot(indices, *changes.shares.values(), labels=changes.shares, step="mid", lw=0)
    for events, style in (changes.spikes, "k^"), (changes.shifts, "kD"):
        if events:
            axes.plot(*_columns(events, "index", "surprise"), style, ms=4, label=events[0].kind)
    for number, drift in enumerate(changes.drifts):
        axes.axvspan(drift.first, drift.last, 0.97, color="grey", label=None if number else "drift")
    _scale(axes, "surprise", max(1, *(each.surprise for each in changes.snapshots)), 1)
    axes.set_title(changes.summary(), loc="left")


def _scale(axes: Axes, label: str, top: float, usual: float) -> None:
    is_wide = top > _LINEAR_RANGE * usual
    if is_wide:
        axes.set_yscale("symlog", linthresh=1)
    axes.set(ylabel=label, ylim=(0, top * (2.5 if is_wide else 1.2)))
    axes.yaxis.set_major_formatter("{x:,.10g}")
