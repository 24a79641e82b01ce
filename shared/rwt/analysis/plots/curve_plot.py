"""The cooling curves of a few graphs, or of many."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import rwt
from rwt.analysis.plots.figures import COLOURS, Figure, add_legend, new_figure, tidy
from rwt.errors import InputError
from rwt.signatures import Signature, require_comparable

_DASHES = "solid", "dashed", "dotted"
MAX_NAMED_CURVES = len(COLOURS) * len(_DASHES)
_BAND_ERRORS = 2
_PROFILE_TITLES = "Low threshold", "Middle threshold", "High threshold"


def cooling_curves(graphs: Any) -> Figure:
    """Each graph's termination rates, in a band of two standard errors; a panel a threshold.

    `graphs` maps names to signatures, or is anything that `Collection.build` takes.
    """
    ready = isinstance(graphs, Mapping) and all(isinstance(s, Signature) for s in graphs.values())
    signatures = graphs if ready else rwt.Collection.build(graphs)
    if not signatures:
        raise InputError("There is no graph to draw.")
    first, *others = signatures.values()
    for other in others:
        require_comparable(first.options, other.options)
    named = len(signatures) <= MAX_NAMED_CURVES
    titles = _PROFILE_TITLES if len(first.rates) > 1 else ("The paper's threshold",)
    figure = new_figure(2.8 * len(titles) + 2.6, max(3.4, 0.2 * len(signatures) * named + 0.4))
    panels = figure.subplots(1, len(titles), squeeze=False)[0]
    for curve, (axes, title) in enumerate(zip(panels, titles, strict=True)):
        for index, signature in enumerate(signatures.values()):
            rates, margin = signature.rates[curve], _BAND_ERRORS * signature.spread[curve]
            steps = np.arange(1, len(rates) + 1)
            if not named:
                axes.plot(steps, rates, color=COLOURS[0], alpha=0.25, linewidth=0.7)
                continue
            colour, dashes = COLOURS[index % len(COLOURS)], _DASHES[index // len(COLOURS)]
            marker = "." if len(rates) <= 30 else ""
            axes.plot(steps, rates, color=colour, linestyle=dashes, marker=marker)
            band = np.clip([rates - margin, rates + margin], 0, 1)
            axes.fill_between(steps, *band, color=colour, alpha=0.2, linewidth=0)
        axes.set(title=title, xlabel="iteration")
        top = min(max(axes.get_ylim()[1], 0.01), 1.03)
        axes.set_ylim(-0.03 * top, top)
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        tidy(axes)
    panels[0].set_ylabel("termination rate")
    if named:
        add_legend(figure, panels[0].lines, list(signatures), loc="outside right center")
    else:
        figure.suptitle(f"{len(signatures):,} graphs")
    return figure
