"""The columns of a node's signature. Nothing is drawn, and no column depends on the numbering."""

from typing import NamedTuple

import numpy as np
from xxhash import xxh64_digest

from rwt.analysis.nodes import sums
from rwt.analysis.nodes.statistics import clustering
from rwt.arrays import Array, Floats, Floats32, Ints
from rwt.graph import IN, OUT, Graph, Labels


class Column(NamedTuple):
    least_scale: float
    """A difference of this size is never large, however little the column varies in a graph."""
    low: str
    high: str
    """What sets a node apart whose value is below, or above, that of the nearest other nodes."""


_LOG, _SHARE = 0.7, 0.2
_LABEL_COLUMNS = [f"label_{letter}" for letter in "abcdef"]
# A name that ends in a number is a mean over the ends of random walks of that many steps.
COLUMNS = {
    "degree": Column(_LOG, "fewer edges", "more edges"),
    "triangles": Column(_LOG, "fewer triangles", "more triangles"),
    "arrivals": Column(_LOG, "fewer small neighbours", "more small neighbours"),
    "second_arrivals": Column(_LOG, "less central", "more central"),
    "reach": Column(_LOG, "smaller neighbours", "larger neighbours"),
    "log_reach": Column(_LOG, "fewer edges", "more edges"),
    "triangle_reach": Column(_LOG, "fewer triangles nearby", "more triangles nearby"),
    "largest": Column(_LOG, "smaller neighbours", "larger neighbours"),
    "clustering_1": Column(_SHARE, "less clustered neighbours", "more clustered neighbours"),
    "spread_1": Column(_LOG, "more uniform surroundings", "more varied surroundings"),
    "degree_2": Column(_LOG, "sparser surroundings", "denser surroundings"),
    "leaves_2": Column(_LOG, "fewer leaves nearby", "more leaves nearby"),
    "reach_2": Column(_LOG, "farther from hubs", "nearer to hubs"),
    "smallest_3": Column(_LOG, "sparser surroundings", "denser surroundings"),
    "clustering_4": Column(_SHARE, "a less clustered region", "a more clustered region"),
    "weight": Column(_SHARE, "lighter edges", "heavier edges"),
    "weight_1": Column(_SHARE, "lighter edges nearby", "heavier edges nearby"),
    "weight_spread": Column(_SHARE, "more even weights", "more uneven weights"),
    "negative": Column(_SHARE, "more positive weights", "more negative weights"),
    "sent": Column(_SHARE, "more weight coming in", "more weight going out"),
    "out": Column(_SHARE, "fewer arcs going out", "more arcs going out"),
    "in": Column(_SHARE, "fewer arcs coming in", "more arcs coming in"),
    "out_1": Column(_SHARE, "neighbours that send less", "neighbours that send more"),
    "in_1": Column(_SHARE, "neighbours that receive less", "neighbours that receive more"),
    **{name: Column(_SHARE, *["another label"] * 2) for name in _LABEL_COLUMNS},
    **{f"{name}_1": Column(_SHARE, *["other labels nearby"] * 2) for name in _LABEL_COLUMNS},
}
_AVERAGED = {"weight", "out", "in", *_LABEL_COLUMNS}


def node_columns(graph: Graph, triangles: Ints) -> tuple[list[str], Floats32]:
    """The names of the columns that the graph's layers give, and a row for each node."""
    edges = np.maximum(graph.degrees, 1).astype(np.float32)

    def means(*columns: Array) -> Floats32:
        return sums.neighbour_means(graph, np.stack(columns, axis=1, dtype=np.float32)).T

    degrees, log = graph.degrees.astype(np.float32), np.log1p
    layers = _weights(graph) | _directions(graph) | _labels(graph.labels)
    averaged = sorted(_AVERAGED & set(layers))
    inflow, reach, near_triangles, leaves, clustering_1, degree_1, *layers_1 = means(
        *(1 / edges, degrees, triangles, degrees == 1, clustering(edges, triangles), log(degrees)),
        *(layers[name] for name in averaged),
    )
    arrivals, reach, around = log(inflow * edges), log(reach * edges), degrees[graph.neighbours]
    smallest = log(_reduce(graph, around, np.minimum))
    second, mean, square, degree_2, *ones = means(
        inflow, arrivals, arrivals**2, degree_1, log(leaves * edges), reach, smallest, clustering_1
    )
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    spread_1, leaves_2, reach_2, smallest_2, clustering_3 = means(spread, *ones)
    smallest_3, clustering_4 = means(smallest_2, clustering_3)
    found = layers | {
        "degree": log(degrees),
        "triangles": log(triangles),
        "arrivals": arrivals,
        "second_arrivals": log(second * edges),
        "reach": reach,
        "log_reach": log(degree_1 * edges),
        "triangle_reach": log(near_triangles * edges),
        "largest": log(_reduce(graph, around, np.maximum)),
        "clustering_1": clustering_1,
        "spread_1": spread_1,
        "degree_2": degree_2,
        "leaves_2": leaves_2,
        "reach_2": reach_2,
        "smallest_3": smallest_3,
        "clustering_4": clustering_4,
    }
    found |= {f"{name}_1": values for name, values in zip(averaged, layers_1, strict=True)}
    names = [name for name in COLUMNS if name in found]
    return names, np.stack([found[name] for name in names], axis=1, dtype=np.float32)


def weight_roots(graph: Graph) -> list[Floats32]:
    """The signed square roots of the outgoing and the incoming weights, over their usual size."""
    assert graph.weights is not None
    ways = [graph.weights] if graph.in_weights is None else [graph.weights, graph.in_weights]
    roots = [np.copysign(np.sqrt(np.abs(weights)), weights) for weights in ways]
    sizes = abs(roots[0] if graph.directions is None else roots[0][graph.directions != IN])
    # The heaviest quarter counts for less, or a few heavy edges would make all others light.
    usual = (
        np.minimum(sizes, np.quantile(sizes, 0.75)).mean() + sizes.mean() / 100 if len(sizes) else 0
    )
    scaled = [(each / (usual or 1)).astype(np.float32) for each in roots]
    return [scaled[0], scaled[-1]]


def _weights(graph: Graph) -> dict[str, Floats]:
    if graph.weights is None:
        return {}
    sent, received = weight_roots(graph)
    both = np.broadcast_to(2, sent.shape)
    ways = both if graph.directions is None else 1 + (graph.directions == OUT | IN)
    arcs, size = _reduce(graph, ways), _reduce(graph, abs(sent) + abs(received))
    mean = size / np.maximum(arcs, 1)
    square = _reduce(graph, sent**2 + received**2) / np.maximum(arcs, 1)
    size += 1e-3  # so that a share has no cliff where all weights are 0
    found = {
        "weight": np.log1p(mean),
        "weight_spread": np.log1p(np.sqrt(np.maximum(square - mean**2, 0))),
        "negative": _reduce(graph, -np.minimum(sent, 0) - np.minimum(received, 0)) / size,
    }
    return found if graph.directions is None else found | {"sent": _reduce(graph, abs(sent)) / size}


def _directions(graph: Graph) -> dict[str, Floats]:
    if graph.directions is None:
        return {}
    edges, ways = np.maximum(graph.degrees, 1), {"out": OUT, "in": IN}
    return {name: _reduce(graph, graph.directions & way > 0) / edges for name, way in ways.items()}


def _labels(labels: Labels | None) -> dict[str, Floats]:
    """Each label is a point in a cube, at the place that its hash gives."""
    if labels is None:
        return {}
    hashes = b"".join(xxh64_digest(name.encode(errors="surrogatepass")) for name in labels.names)
    points = np.frombuffer(hashes, np.uint8).reshape(-1, 8) / 255
    return {name: points[labels.codes, axis] for axis, name in enumerate(_LABEL_COLUMNS)}


def _reduce(graph: Graph, values: Array, how: np.ufunc = np.add) -> Floats:
    """For each node, the sum (or other reduction) of its edges' values, or 0."""
    totals, linked = np.zeros(graph.n_nodes), graph.degrees > 0
    totals[linked] = how.reduceat(values, graph.offsets[:-1][linked], dtype=float)
    return totals
