"""The nodes of two graphs in one picture, with those that have no counterpart in colour."""

import numpy as np

import rwt
from rwt.analysis.nodes.inputs import find_nodes
from rwt.analysis.nodes.results import Explanation
from rwt.analysis.plots.figures import Figure, new_figure, styled
from rwt.display import COLOURS

_MOST_DOTS = 5_000
_AXES = {"triangles": "triangles + 1", "reach": "edges of its neighbours + 1"}


@styled
def odd_nodes(a: object, b: object, why: Explanation) -> Figure:
    """A column of panels for each graph that `rwt.explain` gave `why` for, and a dot for a node."""
    figure = new_figure(11, 8)
    grid = figure.subplots(len(_AXES), 2, sharex=True, sharey="row")
    sides = ("First", a, why.groups_in_first), ("Second", b, why.groups_in_second)
    for panels, (title, graph, groups) in zip(grid.T, sides, strict=True):
        nodes = rwt.node_signatures(graph)
        dots = [(np.arange(0, len(nodes.ids), 1 + len(nodes.ids) // _MOST_DOTS), "#bbbbbb", "")]
        for group, colour in zip(groups, COLOURS[:4], strict=False):
            members = find_nodes(nodes.ids, group.ids[:_MOST_DOTS], "The graph")
            dots.append((members, colour, f"{len(group.ids):,} with {group.reason}"))
        for axes, (column, name) in zip(panels, _AXES.items(), strict=True):
            shown = [nodes.columns.index("degree"), nodes.columns.index(column)]
            for members, colour, label in dots:
                x, y = np.exp(nodes.values[members][:, shown]).T
                axes.scatter(x, y, 18, colour, alpha=0.6, linewidths=0, label=label)
            if not len(nodes.ids):  # a log scale needs some value
                axes.update_datalim([(1, 1)])
            axes.loglog(base=2)
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.yaxis.set_major_formatter("{x:,.0f}")
            axes.set(xlabel="edges + 1", ylabel=name)
            axes.label_outer()
        panels[0].set_title(f"{title} graph")
        if groups:
            panels[0].legend(loc="lower right", fontsize="small", frameon=True)
    figure.suptitle(why.summary())
    return figure
