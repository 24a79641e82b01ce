"""The picture of a collection: every pair's score, with like graphs side by side."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

import rwt
from rwt.analysis.plots.figures import Axes, Figure, labels, new_figure, styled
from rwt.arrays import Floats, Ints
from rwt.errors import InputError

MAX_GRAPHS = 10_000
_MAX_NAMED, _MAX_BRANCHES = 60, 300
_MAX_CELLS = 1_000  # along a side; more than the picture has pixels for


@styled
def heat_map(graphs: object) -> Figure:
    """Rows and columns follow an average-linkage tree, which is drawn above the map.

    `graphs` is a collection, or anything that `Collection.build` takes.
    """
    collection = graphs if isinstance(graphs, rwt.Collection) else rwt.Collection.build(graphs)
    count = len(collection)
    if count > MAX_GRAPHS:
        raise InputError(f"A heat map holds at most {MAX_GRAPHS:,} graphs, not {count:,}.")
    names, scores = labels(collection.names), collection.matrix()
    named = count <= _MAX_NAMED
    side = min(max(0.16 * count, 4.2), 9.6) if named else 6.5
    margin = 0.07 * max(map(len, names)) if named else 0.3
    figure = new_figure(side + margin + 1.2, side + margin + 1.0)
    above, axes = figure.subplots(2, sharex=True, height_ratios=(0.8, side))
    above.set_axis_off()
    order = np.arange(count)
    if count > 1:
        tree = linkage(squareform(scores, checks=False), "average")
        order = leaves_list(tree)
        _draw_tree(above, tree, order)
    shown = order[:: -(-count // _MAX_CELLS)]
    image = axes.imshow(scores[np.ix_(shown, shown)], "viridis_r", aspect="auto")
    image.set(clim=(0, max(scores.max(), 0.1)), interpolation="nearest")
    image.set_extent((-0.5, count - 0.5, count - 0.5, -0.5))
    axes.grid(False)
    figure.colorbar(image, ax=axes, label="score (0 is alike)", aspect=30)
    ticks = [names[graph] for graph in order] if named else []
    axes.set_xticks(range(len(ticks)), ticks, rotation=90, size=8.5)
    axes.set_yticks(range(len(ticks)), ticks, size=8.5)
    return figure


def _draw_tree(axes: Axes, tree: Floats, order: Ints) -> None:
    """SciPy's `dendrogram` recurses, and so fails on the deep trees that equal graphs make."""
    places, heights = np.argsort(order).tolist(), [0.0] * len(order)
    branches = []
    for left, right, height in ((int(a), int(b), height) for a, b, height, _ in tree):
        xs = [places[left], places[left], places[right], places[right]]
        branches.append([xs, [heights[left], height, height, heights[right]]])
        places.append((places[left] + places[right]) / 2)
        heights.append(height)
    axes.plot(*np.transpose(branches[-_MAX_BRANCHES:], (1, 2, 0)), color="grey", linewidth=0.9)
