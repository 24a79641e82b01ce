"""The kernels of `match`. A node of the first graph has a few weighted candidates in the second.

Each neighbour of a node votes: it gives each of its own candidates' weights to the neighbours
of that candidate. So a pair's votes are the edges that the pair is expected to keep.
"""

import heapq
from typing import NamedTuple

import numpy as np

from rwt.arrays import Floats32, Ints, Ints32, Mask
from rwt.native.jit import inlined, kernel

NOBODY = -1
LEAST_WEIGHT = 1e-3  # a lighter candidate has no vote
_WORST = np.float32(-1e9)
_DEGREE_RATIO = 16  # a candidate with more edges than that isn't scored, or hubs would cost n²
_TURNS = 12
_CERTAIN, _TWIN = 20, 8  # in `settle`, as many settled neighbours
f32, u32 = np.float32, np.uint32


class Side(NamedTuple):
    """A graph whose nodes are numbered by falling degree, with equal signatures side by side."""

    offsets: Ints
    neighbours: Ints32
    arcs: Floats32
    """Each edge's outgoing and incoming size. Empty without weights and direction."""
    points: Floats32
    """Standardised node signatures."""
    norms: Floats32
    """What a node's votes are multiplied by, so that hubs don't attract every node."""
    kinds: Ints
    copies: Ints
    """Nodes with equal signatures are of one kind. `copies` counts those of each node's kind."""


class Beliefs(NamedTuple):
    candidates: Ints32
    weights: Floats32
    """Both have a row for each node of the first graph."""
    partners: Ints32
    """For each node of the first graph, the node that it is settled on, or `NOBODY`."""
    taken: Mask
    """For each node of the second graph, whether it is a partner."""


class Round(NamedTuple):
    reach: float
    """A candidate of weight 1 passes its vote to at most this many neighbours."""
    sharpness: float
    prior: float
    """A score is `sharpness` times the normed votes, less `prior` times the points' distance."""


class _Scratch(NamedTuple):
    marks: Floats32
    """For each candidate of a neighbour: its summed weight, and weight times each arc's size."""
    votes: Floats32
    voted: Ints32
    shortlist: Ints32
    rough_scores: Floats32


@kernel
def vote(
    a: Side, b: Side, beliefs: Beliefs, rules: Round, nodes: Ints, best: Ints32, scores: Floats32
) -> None:
    """Write the best candidates of these nodes, and their scores."""
    scratch = _scratch(b, best.shape[1])
    for node in nodes:
        _rank(a, b, beliefs, rules, scratch, node, best[node], scores[node])


@kernel
def settle(
    a: Side, b: Side, beliefs: Beliefs, rules: Round, prices: Floats32, nearest: Ints32
) -> None:
    """Give one node after another its best free candidate, so that equal choices stay consistent.

    Certain nodes go first, and those with many settled neighbours. A candidate's price says how
    much other nodes want it.
    """
    candidates, weights, partners, taken = beliefs
    best, scores = np.empty(candidates.shape[1], np.int32), np.empty(candidates.shape[1], f32)
    scratch, next_free = _scratch(b, len(best)), np.arange(len(taken))
    priority, waited = np.empty(len(partners)), np.zeros(len(partners), np.bool_)
    for node, copies in enumerate(a.copies):
        weights[node] /= copies
        priority[node] = -_CERTAIN * weights[node].max() / copies**2 - 0.01 / copies
    queue = [(priority[node], node) for node in range(len(partners))]
    heapq.heapify(queue)
    while queue:
        first, node = heapq.heappop(queue)
        if first != priority[node]:
            continue
        priority[node] = np.nan
        if partners[node] == NOBODY:
            # More nodes can be equal than a row has candidates, but equal ones stand side by side.
            free = next_free[nearest[node]]
            while taken[free] and free + 1 < len(taken) and b.kinds[free + 1] == b.kinds[free]:
                free += 1
            candidates[node, -1] = next_free[nearest[node]] = free
            _rank(a, b, beliefs, rules, scratch, node, best, scores)
            if scores[0] < scores[1] + 1e-3 and not waited[node]:  # a neighbour may break the tie
                waited[node], priority[node] = True, first + 0.5 * (first < -1)
                heapq.heappush(queue, (priority[node], node))
                continue
            partners[node] = best[(scores - prices[best]).argmax()]
        weights[node] = 0
        if partners[node] != NOBODY:
            candidates[node, 0], weights[node, 0], taken[partners[node]] = partners[node], 1, True
            for other in a.neighbours[a.offsets[node] : a.offsets[node + 1]]:
                if not np.isnan(priority[other]):
                    priority[other] = min(priority[other], -_TWIN * (a.copies[other] > 1)) - 1
                    heapq.heappush(queue, (priority[other], np.int64(other)))  # type: ignore[misc]


@kernel
def balance(candidates: Ints32, weights: Floats32, scales: Floats32) -> Floats32:
    """Scale rows to a sum of 1 and columns to at most 1 in turn, as Sinkhorn did.

    It starts from these scales of the columns, and gives their last ones.
    """
    for turn in range(_TURNS):
        totals = np.zeros_like(scales)
        for node in range(len(weights)):
            total = f32(1e-9)
            for place in range(weights.shape[1]):
                total += weights[node, place] * scales[candidates[node, place]]
            for place in range(weights.shape[1]):
                totals[candidates[node, place]] += weights[node, place] / total
                if turn == _TURNS - 1:
                    weights[node, place] /= total
        scales = np.reciprocal(np.maximum(f32(1), totals))
    return scales


@kernel
def _scratch(b: Side, width: int) -> _Scratch:
    count = len(b.norms)
    marks, voted = np.zeros((3, count), f32), np.empty(count + 1, np.int32)
    return _Scratch(
        marks, np.zeros(count, f32), voted, np.empty(2 * width, np.int32), np.empty(width, f32)
    )


@inlined
def _rank(
    a: Side, b: Side, beliefs: Beliefs, rules: Round, scratch: _Scratch, node: int,
    best: Ints32, scores: Floats32,
) -> None:  # fmt: skip
    """Shortlist by the votes that hubs cut short, and then count the shortlist's votes in full."""
    marks, votes, voted, shortlist, rough_scores = scratch
    most_edges = _DEGREE_RATIO * (a.offsets[node + 1] - a.offsets[node] + 2)
    shortlist[:], rough_scores[:], best[:], scores[:] = NOBODY, _WORST, NOBODY, _WORST
    for other in voted[: _spread(a, b, beliefs, rules.reach, scratch, node)]:
        if not beliefs.taken[other] and b.offsets[other + 1] - b.offsets[other] <= most_edges:
            _insert(shortlist, rough_scores, other, votes[other] * b.norms[other])
        votes[other] = 0
    for place in range(len(best)):
        shortlist[len(best) + place] = beliefs.candidates[node, place]
    for other in shortlist:
        if other == NOBODY or votes[other] or beliefs.taken[other]:
            continue
        votes[other], kept, square = 1, f32(0), f32(0)
        for arc in range(
            b.offsets[other], min(b.offsets[other + 1], b.offsets[other] + most_edges)
        ):
            voter = u32(b.neighbours[arc])
            weight = marks[0, voter]
            if len(b.arcs) and weight:
                weight *= _affinity(b.arcs[arc], marks[1, voter] / weight, marks[2, voter] / weight)
            kept += weight
        for column in range(a.points.shape[1]):
            square += (a.points[node, column] - b.points[other, column]) ** 2
        score = rules.sharpness * kept * a.norms[node] * b.norms[other]
        distance = np.sqrt(square) if square else -1  # an exact likeness is seldom chance
        _insert(best, scores, other, f32(score - rules.prior * distance))
    for other in shortlist:
        votes[other] = 0
    for neighbour in a.neighbours[a.offsets[node] : a.offsets[node + 1]]:
        for place in range(len(best)):
            if beliefs.weights[neighbour, place] >= LEAST_WEIGHT:
                marks[:, beliefs.candidates[neighbour, place]] = 0


@inlined
def _spread(a: Side, b: Side, beliefs: Beliefs, reach: float, scratch: _Scratch, node: int) -> int:
    """Add up the votes of the node's neighbours, and count the nodes that got any."""
    marks, votes, voted = scratch.marks, scratch.votes, scratch.voted
    count = 0
    for arc in range(a.offsets[node], a.offsets[node + 1]):
        neighbour = a.neighbours[arc]
        for place in range(beliefs.weights.shape[1]):
            voter, weight = beliefs.candidates[neighbour, place], beliefs.weights[neighbour, place]
            if weight < LEAST_WEIGHT:
                continue
            marks[0, voter] += weight
            if len(a.arcs):
                marks[1, voter] += weight * a.arcs[arc, 0]
                marks[2, voter] += weight * a.arcs[arc, 1]
            low, high, width = b.offsets[voter], b.offsets[voter + 1], int(weight * reach) + 2
            if high - low > width:  # a hub votes only for neighbours of about the node's rank
                own = a.neighbours[a.offsets[neighbour] : a.offsets[neighbour + 1]]
                middle = low + np.searchsorted(own, node) * (high - low) // len(own)
                low = min(max(low, middle - width // 2), high - width)
                high = low + width
            for other in b.neighbours[low:high]:
                voted[u32(count)] = other
                count += votes[u32(other)] == 0
                votes[u32(other)] += weight
    return count


@inlined
def _affinity(arc: Floats32, sent: float, received: float) -> np.float32:
    """1 for two edges of the same sizes, and 0.2 for two arcs that lead opposite ways."""
    gap = (arc[0] - sent) ** 2 + (arc[1] - received) ** 2
    return f32(1 / (1 + 4 * gap / (arc[0] ** 2 + arc[1] ** 2 + sent**2 + received**2 + 1e-6)))


@inlined
def _insert(nodes: Ints32, scores: Floats32, node: int, score: np.float32) -> None:
    """Keep the highest scores, in order."""
    place = len(scores) - 1
    if score > scores[place]:
        while place and scores[place - 1] < score:
            nodes[place], scores[place] = nodes[place - 1], scores[place - 1]
            place -= 1
        nodes[place], scores[place] = node, score
