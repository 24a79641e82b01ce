"""The cooling curves of a few graphs, or of many."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

import rwt
from rwt.analysis.plots.figures import Axes, Figure, labels, new_figure, styled
from rwt.api import options_to_meet
from rwt.display import COLOURS
from rwt.signatures import Signature
from rwt.signatures.signature import WALKS
from rwt.signatures.tables import label_counts

Row = list[tuple[Signature, dict[str, object]]]
"""The graphs in a row of panels, each with the style of its lines."""

_DASHES = "solid", "dashed", "dotted"
MAX_NAMED_CURVES = len(COLOURS) * len(_DASHES)
_TITLES = "Low threshold", "Middle threshold", "High threshold", "Cohesion", "Lean"
_LEAST_RANGE = 0.1  # shown beside 0, so that noise doesn't fill the panel
_LABELS_SHOWN = 12


@styled
def cooling_curves(graphs: object) -> Figure:
    """Each graph's curves, in a band of two standard errors; a row of panels for each layer.

    `graphs` maps names to signatures, or is anything that `Collection.build` takes.
    """
    if isinstance(graphs, Mapping) and {*map(type, graphs.values())} == {Signature}:
        signatures: Mapping[str, Signature] = graphs
    else:
        signatures = rwt.Collection.build(graphs)
    first = next(iter(signatures.values()))
    options_to_meet([*signatures.values()], {})  # refuses signatures that can't be compared
    named = len(signatures) <= MAX_NAMED_CURVES
    drawn = [(each, _style(index, named)) for index, each in enumerate(signatures.values())]
    titles = _TITLES[: len(first.curves())] if len(first.rates) > 1 else ("The paper's threshold",)
    walks = chain.from_iterable(WALKS.values())
    rows = {walk: [each for each in drawn if walk in each[0].walks()] for walk in walks}
    rows["labels"] = [each for each in drawn if "labels" in each[0].layers]
    rows = {name: row for name, row in rows.items() if row}
    height = max(2.3 * len(rows) + 0.7, 0.2 * len(signatures) * named + 0.4)
    figure = new_figure(2.2 * len(titles) + 2.4, height)
    grid = figure.subplots(len(rows), len(titles), squeeze=False)
    for panels, (name, row) in zip(grid, rows.items(), strict=True):
        if name == "labels":
            _draw_labels(panels, row)
        else:
            _draw_walk(panels, titles, name, row, named)
        measure = "share of nodes" if name == "labels" else "termination rate"
        panels[0].set_ylabel(f"{name.capitalize()}\n{measure}" if len(rows) > 1 else measure)
    if named:
        # Names go in afterwards, since matplotlib drops any that starts with an underscore.
        legend = figure.legend(grid[0, 0].lines, ["name"] * len(drawn), loc="outside right center")
        for text, name in zip(legend.get_texts(), labels(list(signatures)), strict=True):
            text.set_text(name)
    return figure


def _style(index: int, named: bool) -> dict[str, object]:
    if not named:
        return {"color": COLOURS[0], "alpha": 0.25, "linewidth": 0.7}
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": _DASHES[index // len(COLOURS)]}


def _draw_walk(
    panels: Sequence[Axes], titles: Sequence[str], walk: str, row: Row, named: bool
) -> None:
    for signature, style in row:
        for axes, (_, values, errors) in zip(panels, signature.curves(walk), strict=True):
            iterations = np.arange(1, len(values) + 1)
            (line,) = axes.plot(iterations, values, marker="." * (named and len(values) <= 30))
            line.set(**style)
            if named:
                band = values - 2 * errors, values + 2 * errors
                axes.fill_between(iterations, *band, color=line.get_color(), alpha=0.2, linewidth=0)
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, xlabel="iteration")
        axes.update_datalim([(1, -_LEAST_RANGE * (title == "Lean")), (1, _LEAST_RANGE)])
        axes.autoscale_view()
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)


def _draw_labels(panels: Sequence[Axes], row: Row) -> None:
    """A panel for each round of label hashing. All graphs show the same hashes, in one order."""
    version = row[0][0].options.flow_version
    found = label_counts([signature.parts()["labels"] for signature, _ in row], version)
    titles = ["Own labels", *["Pairs of labels"] * (version > 1), "Round 1", "Round 2", "Round 3"]
    for number, axes in enumerate(panels):
        owners, keys, counts = (column[found.rounds == number] for column in found)
        if not len(keys):
            axes.set_visible(False)
            continue
        hashes, columns = np.unique(keys, return_inverse=True)
        shares = np.zeros((len(row), len(hashes)))
        shares[owners, columns] = counts / np.bincount(owners, counts)[owners]
        shares = shares[:, np.argsort(-shares.max(axis=0), kind="stable")[:_LABELS_SHOWN]]
        width = min(80 / shares.size, 8)  # in points
        for place, (_, style) in enumerate(row):
            places = np.arange(shares.shape[1]) + 0.7 * (place + 0.5) / len(row)
            axes.vlines(places, 0, shares[place]).set(**style | {"linewidth": width})
        axes.set(title=titles[number], xlabel="commonest", xticks=[], ylim=(0, None))
