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
_LEAST_WEIGHT = 1e-3  # a lighter candidate has no vote
_WORST = np.float32(-1e9)
_DEGREE_RATIO = 16  # a candidate with more edges than that isn't scored, or hubs would cost n²
_CERTAIN, _TWIN = 20, 8  # in `settle`, each counts for as many settled neighbours
f32, u32 = np.float32, np.uint32

Tally = tuple[Floats32, Floats32, Ints32]
"""For each node of the second graph: its weight as a voter, alone and times each arc's size; its
votes; and a list of the nodes that have votes."""


class Side(NamedTuple):
    """A graph whose nodes are numbered by falling degree, with twins side by side."""

    offsets: Ints
    neighbours: Ints32
    arcs: Floats32
    """Each edge's outgoing and incoming size. Empty without weights and direction."""
    points: Floats32
    """Standardised node signatures."""
    norms: Floats32
    """What a node's votes are multiplied by, so that hubs don't attract every node."""
    first_twins: Ints
    twins: Ints
    """Twins have equal signatures. For each node: the first of its twins, and their number."""


class Beliefs(NamedTuple):
    candidates: Ints32
    scores: Floats32
    weights: Floats32
    """These three have a row for each node of the first graph."""
    prices: Floats32
    taken: Mask
    """For each node of the second graph: how much it is wanted, and whether it is a partner."""


class Round(NamedTuple):
    reach: float
    """A candidate of weight 1 passes its vote to at most this many neighbours."""
    sharpness: float
    prior: float
    """A score is `sharpness` times the normed votes, less `prior` times the points' distance."""


def empty_tally(b: Side) -> Tally:
    size = len(b.norms) + 1  # the last entry is `NOBODY`'s
    return np.zeros((3, size), f32), np.zeros(size, f32), np.zeros(size, np.int32)


@kernel
def vote(
    a: Side, b: Side, beliefs: Beliefs, rules: Round, nodes: Ints, best: Ints32, tally: Tally
) -> None:
    """Write the new candidates of these nodes into `best`, and their scores into the beliefs."""
    (candidates, scores, weights, _, taken), (voters, votes, voted) = beliefs, tally
    shortlist = np.zeros(best.shape[1], np.int32)
    for node in nodes:
        # Shortlist by the votes that hubs cut short, and then count the shortlist's votes in full.
        most_edges = _DEGREE_RATIO * (a.offsets[node + 1] - a.offsets[node] + 2)
        shortlist[:], scores[node] = NOBODY, _WORST
        for other in voted[: _spread(a, b, beliefs, rules, node, tally)]:
            if not taken[other] and b.offsets[other + 1] - b.offsets[other] <= most_edges:
                _insert(shortlist, scores[node], other, votes[other] * b.norms[other])
            votes[other] = 0
        best[node], scores[node] = NOBODY, _WORST
        for others in shortlist, candidates[node]:
            for place in range(len(shortlist)):
                other = others[place]
                if other != NOBODY and not taken[other] and not votes[other]:
                    votes[other] = 1  # marks it as scored
                    score = _score(a, b, rules, node, other, voters, most_edges)
                    _insert(best[node], scores[node], other, score)
        for place in range(len(shortlist)):
            votes[shortlist[place]] = votes[candidates[node, place]] = 0
        for neighbour in a.neighbours[a.offsets[node] : a.offsets[node + 1]]:
            for place in range(len(shortlist)):
                if weights[neighbour, place] >= _LEAST_WEIGHT:
                    voters[:, candidates[neighbour, place]] = 0


@kernel
def settle(
    a: Side, b: Side, beliefs: Beliefs, rules: Round, partners: Ints32, alike: Ints, tally: Tally
) -> None:
    """Give one node after another its best free candidate, so that equal choices stay consistent.

    Certain nodes go first, and those with many settled neighbours. `alike` has the first twin of
    each node's nearest signature.
    """
    candidates, scores, weights, prices, taken = beliefs
    best, twins_taken = np.zeros_like(candidates), np.zeros(len(taken), np.int32)
    priorities = np.array([_CERTAIN * weights[n].max() / a.twins[n] ** 2 for n in range(len(best))])
    queue = [(-priority, node, False) for node, priority in enumerate(priorities)]
    heapq.heapify(queue)
    while queue:
        key, node, may_wait = heapq.heappop(queue)
        if np.isnan(priorities[node]):  # it is settled
            continue
        if partners[node] == NOBODY:
            first = alike[node]  # a row can't hold all twins, so offer one that is free
            while taken[first + twins_taken[first]] and twins_taken[first] + 1 < b.twins[first]:
                twins_taken[first] += 1
            candidates[node, -1] = first + twins_taken[first]
            vote(a, b, beliefs, rules, np.full(1, node), best, tally)
            if may_wait and scores[node, 0] < scores[node, :2][-1] + 1e-3:
                heapq.heappush(queue, (key + 0.5, node, False))  # a neighbour may break the tie
                continue
            partners[node] = best[node, (scores[node] - prices[best[node]]).argmax()]
        weights[node], priorities[node] = 0, np.nan
        if partners[node] != NOBODY:
            candidates[node, 0], weights[node, 0], taken[partners[node]] = partners[node], 1, True
            for other in a.neighbours[a.offsets[node] : a.offsets[node + 1]]:
                if not np.isnan(priorities[other]):
                    priorities[other] = max(priorities[other], _TWIN * (a.twins[other] > 1)) + 1
                    heapq.heappush(queue, (-priorities[other], np.int64(other), True))  # type: ignore[misc]


@inlined
def _spread(a: Side, b: Side, beliefs: Beliefs, rules: Round, node: int, tally: Tally) -> int:
    """Add up the votes of the node's neighbours, and count the nodes that got any."""
    voters, votes, voted = tally
    count = 0
    for arc in range(a.offsets[node], a.offsets[node + 1]):
        neighbour = a.neighbours[arc]
        for place, weight in enumerate(beliefs.weights[neighbour]):
            if weight < _LEAST_WEIGHT:
                continue
            voter = beliefs.candidates[neighbour, place]
            voters[0, voter] += weight
            if len(a.arcs):
                voters[1, voter] += weight * a.arcs[arc, 0]
                voters[2, voter] += weight * a.arcs[arc, 1]
            low, high, width = b.offsets[voter], b.offsets[voter + 1], int(weight * rules.reach) + 2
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
def _score(
    a: Side, b: Side, rules: Round, node: int, other: int, voters: Floats32, most_edges: int
) -> np.float32:
    votes, square, start = f32(0), f32(0), b.offsets[other]
    for arc in range(start, min(b.offsets[other + 1], start + most_edges)):
        voter = u32(b.neighbours[arc])
        weight = voters[0, voter]
        if len(b.arcs) and weight:
            weight *= _affinity(b.arcs[arc], voters[1, voter] / weight, voters[2, voter] / weight)
        votes += weight
    for column in range(a.points.shape[1]):
        square += (a.points[node, column] - b.points[other, column]) ** 2
    distance = np.sqrt(square) if square else -1  # an exact likeness is seldom chance
    return f32(rules.sharpness * votes * a.norms[node] * b.norms[other] - rules.prior * distance)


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
