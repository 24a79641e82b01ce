"""The picture of a series: its surprise, its structure and its size, over one time axis."""

from collections.abc import Sequence

import numpy as np

from rwt.analysis.plots import figures
from rwt.analysis.plots.figures import AS_TEXT, BLUE, GREEN, ORANGE, RED, Axes, Figure, labels
from rwt.analysis.series.timeline import Changes, Snapshot, edge_names, node_names
from rwt.arrays import Floats

_MAX_NAMED_EVENTS = 8
_MAX_LINE = 140  # characters
_ASPECT_COLOURS = {"structure": BLUE, "volume": ORANGE, "turnover": figures.PINK}
_LINEAR_SURPRISE = 10  # above this surprise, the axis is logarithmic
_MAX_NAME = 24
_MAX_DOTS = 150
# Snapshots from one tick to the next, by `every`.
_STRIDES = {"1d": (1, 2, 7, 14, 28), "": (1, 2, 3, 6, 12, 24, 50, 100, 200, 500, 1000)}
_AXIS_CHARACTERS = 100  # of tick labels, side by side


def timeline(changes: Changes) -> Figure:
    """When a series changed, in what and where, from what `rwt.changes` found."""
    named = sorted(changes.highlights(), key=lambda each: -each.surprise)[:_MAX_NAMED_EVENTS]
    named.sort(key=lambda each: each.index)
    key_height = 0.19 * len(named) + 0.1
    figure = figures.new_figure(10, 5.8 + key_height)
    above, below = np.ravel(figure.subfigures(2, height_ratios=(5.8, key_height)))  # type: ignore[arg-type]
    surprise, scores, sizes = panels = above.subplots(3, sharex=True, height_ratios=(1.8, 1, 1))
    marker = "o" if len(changes.snapshots) <= _MAX_DOTS else ","
    title, names = _short_names(changes)
    _draw_surprise(surprise, changes, named)
    _draw_scores(scores, changes, marker)
    _draw_sizes(sizes, changes, marker)
    for axes in panels:
        _mark_events(axes, changes, with_legend=axes is surprise)
        figures.tidy(axes)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    above.align_ylabels()
    _name_ticks(sizes, names, _STRIDES.get(changes.every or "", _STRIDES[""]))
    sizes.set(xlabel=title, xlim=(-0.5, len(names) - 0.5))
    surprise.set_title(changes.summary(), loc="left")
    for place, each in enumerate(named):
        height = 1 - (place + 0.6) / (len(named) + 0.4)
        below.text(0.02, height, _key_line(place + 1, each, names), size=9, va="center", **AS_TEXT)
    return figure


def _key_line(number: int, snapshot: Snapshot, names: list[str]) -> str:
    what = f"{snapshot.kind} in {snapshot.changed}" if snapshot.changed else "no event"
    nodes, edge = node_names(snapshot.top_nodes[:3]), edge_names(snapshot.top_edges[:1])
    where = f". Nodes {nodes}. Edge {edge}" if nodes else ""
    return labels([f"{number}   {names[snapshot.index]}: {what}{where}"], _MAX_LINE)[0]


def _column(snapshots: Sequence[Snapshot], name: str) -> Floats:
    """None becomes NaN, which leaves a gap in a line."""
    return np.array([getattr(snapshot, name) for snapshot in snapshots], float)


def _draw_surprise(axes: Axes, changes: Changes, named: list[Snapshot]) -> None:
    """The aspects' shares, one on another, with the events on top."""
    below = np.zeros(len(changes.snapshots))
    edges = np.arange(len(below) + 1) - 0.5
    for name, share in changes.shares.items():
        if share.any():
            low, high = np.append(below, 0), np.append(below + share, 0)
            colour = _ASPECT_COLOURS[name]
            axes.fill_between(edges, low, high, step="post", linewidth=0, color=colour, label=name)
            below = below + share
    for events, marker, colour in (changes.spikes, "^", RED), (changes.shifts, "D", GREEN):
        if events:
            places = _column(events, "index"), _column(events, "surprise")
            axes.scatter(*places, 22, marker=marker, color=colour, label=events[0].kind, zorder=3)
    for number, each in enumerate(named, 1):
        place = each.index, each.surprise
        axes.annotate(str(number), place, (0, 6), textcoords="offset points", ha="center", size=9)
    top = max(float(below.max()), 1.0)
    if top > _LINEAR_SURPRISE:
        axes.set_yscale("symlog", linthresh=1)
        axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(ylabel="surprise", ylim=(0, top * (2.5 if top > _LINEAR_SURPRISE else 1.2)))


def _draw_scores(axes: Axes, changes: Changes, marker: str) -> None:
    scores, limits = (_column(changes.snapshots, name) for name in ("score", "limit"))
    places = np.arange(len(limits))
    axes.fill_between(places, limits, step="mid", color="#dcebf5", label="usual range", zorder=0.4)
    axes.plot(scores, color=BLUE, label="score", marker=marker, lw=1.1, ms=3)
    # A few high limits, as at the ends of a drift, mustn't squash the scores.
    heights = np.fmax(limits, scores)[np.isfinite(scores)]
    top = max(np.nanmax(scores), np.median(heights), 0.1) if len(heights) else 1
    axes.set(ylabel="structure", ylim=(0, 1.1 * top))


def _draw_sizes(axes: Axes, changes: Changes, marker: str) -> None:
    counts = {name: _column(changes.snapshots, name) for name in ("volume", "edges", "nodes")}
    if np.array_equal(counts["volume"], counts["edges"]):
        del counts["volume"]
    for name, colour in zip(reversed(counts), (figures.SKY, figures.BLACK, ORANGE), strict=False):
        axes.plot(counts[name], color=colour, label=name, marker=marker, lw=1.1, ms=3)
    if wide := axes.dataLim.y1 > 20 * np.median(counts["nodes"][counts["nodes"] > 0]):
        axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    axes.set(ylabel="size", ylim=(0, axes.dataLim.y1 * (2 if wide else 1.08)))
    axes.locator_params("y", None, **({"numticks": 5} if wide else {"integer": True, "nbins": 4}))
    axes.yaxis.set_major_formatter("{x:,.0f}")


def _mark_events(axes: Axes, changes: Changes, with_legend: bool) -> None:
    tall = axes.get_xaxis_transform()  # heights run from 0 to 1
    for shift in changes.shifts:
        axes.axvline(shift.index - 0.5, color=GREEN, linewidth=0.8, linestyle="dashed", zorder=1)
    for kind, colour in (("empty", "#e3e3e3"), ("thin", "#f1f1f1"), ("partial", "#f3e6c4")):
        spans = [(each.index - 0.5, 1.0) for each in changes.snapshots if each.kind == kind]
        if spans:
            name = kind if with_legend else None
            axes.broken_barh(spans, (0, 1), transform=tall, fc=colour, zorder=0.45, label=name)
    if with_legend and changes.drifts:
        spans = [(drift.first, drift.last - drift.first) for drift in changes.drifts]
        axes.broken_barh(spans, (0.97, 0.02), transform=tall, fc=figures.GREY, label="drift")


def _short_names(changes: Changes) -> tuple[str, list[str]]:
    """The time axis's title and the snapshots' names. A day in every name moves to the title."""
    names = labels([snapshot.name for snapshot in changes.snapshots], _MAX_NAME)
    day = names[0].partition(" ")[0]
    if changes.every and all(name.startswith(f"{day} ") for name in names):
        return f"time on {day}", [name.removeprefix(f"{day} ") for name in names]
    return "time" if changes.every else "snapshot", names


def _name_ticks(axes: Axes, names: list[str], strides: Sequence[int]) -> None:
    room = min(_AXIS_CHARACTERS // (max(map(len, names)) + 4), 12)
    least = -(-len(names) // room)
    stride = next((stride for stride in strides if stride >= least), least)
    # The roundest time of day is the one that ends in the most zeros.
    digits = [len(name.rstrip("0:")) if ":" in name else 0 for name in names[:stride]]
    ticks = range(digits.index(min(digits)), len(names), stride)
    axes.set_xticks(ticks, [names[tick] for tick in ticks], size=9, **AS_TEXT)
