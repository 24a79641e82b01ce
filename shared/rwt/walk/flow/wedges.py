"""The clustering coefficient, from a sample of wedges. A wedge is a node with two neighbours.

Drawing them and looking for the edge that closes each are separate, since that edge may lie in
another shard. The method is Schank and Wagner's, "Approximating clustering coefficient and
transitivity" (2005).
"""

import numpy as np

from rwt.arrays import Ints32
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import frozen, u64
from rwt.walk.draws import subkey
from rwt.walk.flow.rows import View
from rwt.walk.flow.rules import MOST_WEDGES, Rules

LEAST_WEDGES, NODE_WEDGES = 300, 6  # a small graph gets that many, and so many more for each node
WHOLE = 720_720  # a node's weight, which its wedges share. All numbers up to 16 divide it.


@inlined
def sampled_nodes(rules: Rules) -> int:
    return min(rules.nodes, MOST_WEDGES)


@kernel
def draw_wedges(rules: Rules, view: View) -> Ints32:
    """Those of the view's nodes: two ends and a weight for each. A node with few gives them all."""
    wedges, count, stretches = np.empty((MOST_WEDGES, 3), np.int32), 0, sampled_nodes(rules)
    each = min(LEAST_WEDGES + NODE_WEDGES * rules.nodes, MOST_WEDGES) // stretches
    for stretch in range(stretches):
        # One node is drawn from each stretch of the numbers.
        key = subkey(subkey(rules.seed, -2), stretch)
        low, high = stretch * rules.nodes // stretches, (stretch + 1) * rules.nodes // stretches
        node = low + _below(key, high - low) - view.first_node
        if not 0 <= node < len(view.offsets) - 1:
            continue
        start, degree = view.offsets[node], view.offsets[node + 1] - view.offsets[node]
        pairs = degree * (degree - 1) // 2
        first, second = 0, 0
        for wedge in range(min(pairs, each)):
            if pairs > each:
                drawn = subkey(key, wedge)
                first, second = _below(drawn, degree), _below(drawn << u64(32), degree - 1)
                second += second >= first
            elif second + 1 < first:
                second += 1
            else:
                first, second = first + 1, 0
            wedges[count, 0] = view.neighbours[start + first]
            wedges[count, 1] = view.neighbours[start + second]
            wedges[count, 2] = WHOLE // min(pairs, each)
            count += 1
    return frozen(wedges[:count])


@inlined
def _below(bits: int, limit: int) -> int:
    return np.int64((bits >> u64(32)) * u64(limit) >> u64(32))  # type: ignore[return-value]


@kernel
def closed_weight(view: View, wedges: Ints32) -> int:
    """Of the wedges whose first end is one of the view's nodes."""
    total = 0
    for wedge in range(len(wedges)):
        node, other = wedges[wedge, 0] - view.first_node, wedges[wedge, 1]
        if 0 <= node < len(view.offsets) - 1:
            at, size = u64(view.offsets[node]), u64(view.offsets[node + 1] - view.offsets[node])
            while size > u64(1):  # a binary search that has no branch to mispredict
                half = size >> u64(1)
                at, size = at + half * u64(view.neighbours[at + half] <= other), size - half
            total += wedges[wedge, 2] * (view.neighbours[at] == other)
    return total
