"""The picture of a series: its scores, its rates and its size, over one time axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rwt.analysis.plots.figures import (
    AS_TEXT,
    BLACK,
    BLUE,
    GREEN,
    ORANGE,
    RED,
    SKY,
    Axes,
    Figure,
    labels,
    new_figure,
    tidy,
)
from rwt.analysis.series.timeline import Changes, Snapshot
from rwt.analysis.series.variation import ROUNDING, Series
from rwt.methods import METHODS

_MAX_NAMED_EVENTS = 8
_MAX_NAME = 24
_MAX_DOTS = 150
# Snapshots from one tick to the next, by `every`.
_STRIDES = {"1d": (1, 2, 7, 14, 28), "": (1, 2, 3, 6, 12, 24, 50, 100, 200, 500, 1000)}
_AXIS_CHARACTERS = 100  # of tick labels, side by side


def timeline(changes: Changes) -> Figure:
    """When a series changed, from what `rwt.changes` found."""
    figure = new_figure(10, 6.2)
    scores, rates, sizes = panels = figure.subplots(3, sharex=True, height_ratios=(1.8, 1.2, 1))
    line: dict[str, Any] = {"linewidth": 1.1, "markersize": 3}
    line["marker"] = "o" if len(changes.snapshots) <= _MAX_DOTS else ","
    title, names = _short_names(changes)
    _draw_scores(scores, changes, line)
    _name_highlights(scores, changes, names)
    for count, colour in (("nodes", SKY), ("edges", BLACK)):
        sizes.plot(_column(changes.snapshots, count), color=colour, label=count, **line)
    _draw_events(scores, sizes, changes)
    sizes.set(ylabel="size", ylim=(0, 1.08 * sizes.dataLim.y1))
    sizes.yaxis.set_major_formatter("{x:,.0f}")
    sizes.locator_params(axis="y", integer=True, nbins=4)
    for axes in panels:
        _mark_events(axes, changes, with_legend=axes is scores)
        tidy(axes)
    for axes in (scores, sizes):
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    _draw_rates(rates, changes)
    figure.align_ylabels()
    _name_ticks(sizes, names, _STRIDES.get(changes.every or "", _STRIDES[""]))
    sizes.set(xlabel=title, xlim=(-0.5, len(names) - 0.5))
    scores.set_title(changes.summary(), loc="left")
    return figure


def _column(snapshots: Sequence[Snapshot], name: str) -> Any:
    """None becomes NaN, which leaves a gap in a line."""
    return np.array([getattr(snapshot, name) for snapshot in snapshots], float)


def _draw_scores(axes: Axes, changes: Changes, line: dict[str, Any]) -> None:
    scores, limits = (_column(changes.snapshots, name) for name in ("score", "limit"))
    if np.isfinite(limits).any():
        edges = np.arange(len(limits) + 1) - 0.5
        axes.stairs(limits, edges, fill=True, color="#dcebf5", label="usual range", zorder=0.4)
    axes.plot(scores, color=BLUE, label="score", **line)
    # A few high limits, as at the ends of a drift, mustn't squash the scores.
    top = max(float(np.nanmax(scores)), float(np.nanmedian(np.fmax(limits, scores))), 0.1)
    axes.set(ylabel="score against its neighbours", ylim=(0, 1.25 * top))


def _draw_events(scores: Axes, sizes: Axes, changes: Changes) -> None:
    """Each on the panel where it stood out. One found by size is hollow among the scores."""
    for events, marker, colour in ((changes.spikes, "^", RED), (changes.shifts, "D", GREEN)):
        style: dict[str, Any] = {"marker": marker, "edgecolor": colour, "zorder": 3}
        for alone, face, suffix in ((False, colour, ""), (True, "white", ", found by size")):
            if some := [event for event in events if (event.changed == "size") == alone]:
                places = _column(some, "index"), _column(some, "score")
                scores.scatter(*places, facecolor=face, label=some[0].kind + suffix, **style)
        sized = [event for event in events if event.changed != "structure"]
        sizes.scatter(_column(sized, "index"), _column(sized, "edges"), facecolor=colour, **style)


def _name_highlights(axes: Axes, changes: Changes, names: list[str]) -> None:
    """The highest few, as far as their names have room."""
    span, top = len(changes.snapshots), axes.get_ylim()[1]
    taken: list[tuple[float, float, float]] = []
    for event in sorted(changes.highlights(), key=lambda event: -(event.score or 0)):
        text = names[event.index]
        half = (len(text) + 3) / _AXIS_CHARACTERS / 2
        x, y = min(max((event.index + 0.5) / span, half), 1 - half), (event.score or 0) / top + 0.04
        free = all(abs(x - at) > half + room or abs(y - high) > 0.07 for at, high, room in taken)
        if free and len(taken) < _MAX_NAMED_EVENTS:
            taken.append((x, y, half))
            ground = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.text(
                x,
                y,
                text,
                transform=axes.transAxes,
                ha="center",
                va="bottom",
                size=9,
                bbox=ground,
                **AS_TEXT,
            )


def _draw_rates(axes: Axes, changes: Changes) -> None:
    """A column a signature. A spike shows as a stripe, a shift as an edge, drift as a fade."""
    judged = Series.of(list(changes.signatures.values())).points[:, :-2]
    facts = METHODS[changes.method]
    usual = np.median(judged, axis=0)
    cells = np.full((judged.shape[1], len(changes.snapshots)), np.nan)
    sums = np.maximum(judged + usual + 2 * facts.rate_offset, ROUNDING)
    cells[:, list(changes.signatures)] = ((judged - usual) / sums).T  # the score's terms, signed
    reach = max(float(np.nanquantile(np.abs(cells), 0.995)), 0.1)
    image = axes.imshow(
        cells,
        cmap="RdBu_r",
        vmin=-reach,
        vmax=reach,
        aspect="auto",
        origin="lower",
        extent=(-0.5, cells.shape[1] - 0.5, 0, facts.curves),
        zorder=0.6,
    )
    names = ("low", "middle", "high") if facts.curves > 1 else ("paper's",)
    axes.set_yticks(np.arange(facts.curves) + 0.5, names)
    axes.set_ylabel("structure: rates\nat each threshold")
    axes.grid(visible=False)
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.02, 0.1, 0.015, 0.8)))
    bar.set_ticks([-reach, 0, reach], labels=["cools slower", "as usual", "cools faster"])


def _mark_events(axes: Axes, changes: Changes, with_legend: bool) -> None:
    for shift in changes.shifts:
        axes.axvline(shift.index - 0.5, color=GREEN, linewidth=1.2, linestyle="dashed", zorder=1)
    for kind, colour in (("empty", "#d9d9d9"), ("partial", "#f3e6c4")):
        spans = [(each.index - 0.5, 1) for each in changes.snapshots if each.kind == kind]
        if spans:
            name = kind if with_legend else None
            axes.broken_barh(
                spans,
                (0, 1),
                transform=axes.get_xaxis_transform(),
                color=colour,
                linewidth=0,
                zorder=0.45,
                label=name,
            )
    if with_legend and changes.drifts:
        firsts, lasts = zip(*((drift.first, drift.last) for drift in changes.drifts), strict=True)
        axes.hlines(
            [0.98] * len(firsts),
            firsts,
            lasts,
            transform=axes.get_xaxis_transform(),
            color=ORANGE,
            linewidth=3,
            label="drift",
        )


def _short_names(changes: Changes) -> tuple[str, list[str]]:
    """The time axis's title and the snapshots' names. A day that all share moves to the title."""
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
    first = min(
        range(stride), key=lambda at: len(names[at].rstrip("0:")) if ":" in names[at] else 0
    )
    ticks = range(first, len(names), stride)
    axes.set_xticks(ticks, [names[tick] for tick in ticks], size=9, **AS_TEXT)
