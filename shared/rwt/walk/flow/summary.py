"""From the tallies of a flow to its record."""

import numpy as np

from rwt.walk.flow.rules import view_columns, view_rules
from rwt.walk.flow.tally import summarise
from rwt.walk.plan import Plan, Tally
from rwt.walk.record import LABEL_BUCKETS, LABEL_ROUNDS, Layout


def summarise_layers(plan: Plan, tallies: Tally, layout: Layout) -> tuple[bytes, dict[str, bytes]]:
    """The plain curves, and each further layer. `tallies` has a row for each step of each run."""
    columns, curves = view_columns(plan), []
    for number, rules in enumerate(view_rules(plan)):
        record = np.zeros(layout.curves.itemsize // 8)
        own = tallies[:, number * columns : (number + 1) * columns]
        summarise(rules, own.astype(np.float64, order="C"), record)
        curves.append(record.tobytes())
    layers = {"weights": curves[1]} if plan.mean_weight else {}
    if plan.directed_arcs:
        layers["direction"] = b"".join(curves[-2:])
    if plan.label_counts:
        rounds = min(LABEL_ROUNDS, plan.options.iterations)
        counts = tallies[1 : 1 + rounds, -LABEL_BUCKETS:].astype("<u4").tobytes()
        layers["labels"] = (plan.label_counts + counts).ljust(
            layout.layers["labels"].itemsize, b"\0"
        )
    return curves[0], layers
