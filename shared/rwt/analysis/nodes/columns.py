"""The columns of a node's signature. Nothing is drawn, and no column depends on the numbering."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh64_digest

from rwt.analysis.nodes.statistics import clustering, neighbour_means
from rwt.arrays import Array, Floats, Floats32, Ints
from rwt.graph import IN, OUT, Graph

_LOG, _SHARE = 0.7, 0.2  # least scales: such a difference is never large, even in a uniform graph
_PLAIN_COLUMNS = 15
_LABEL_COLUMNS = [f"label_{letter}" for letter in "abcdef"]
_OTHER_LABELS = "other labels nearby"
# For each column: its least scale, and what sets apart a node whose value is low, or high.
# A name that ends in a number is a mean over the ends of random walks of that many steps.
COLUMNS: dict[str, tuple[float, str, str]] = {
    "degree": (_LOG, "fewer edges", "more edges"),
    "triangles": (_LOG, "fewer triangles", "more triangles"),
    "arrivals": (_LOG, "fewer small neighbours", "more small neighbours"),
    "second_arrivals": (_LOG, "less central", "more central"),
    "reach": (_LOG, "smaller neighbours", "larger neighbours"),
    "log_reach": (_LOG, "fewer edges", "more edges"),
    "triangle_reach": (_LOG, "fewer triangles nearby", "more triangles nearby"),
    "largest": (_LOG, "smaller neighbours", "larger neighbours"),
    "clustering_1": (_SHARE, "less clustered neighbours", "more clustered neighbours"),
    "spread_1": (_LOG, "more uniform surroundings", "more varied surroundings"),
    "degree_2": (_LOG, "sparser surroundings", "denser surroundings"),
    "leaves_2": (_LOG, "fewer leaves nearby", "more leaves nearby"),
    "reach_2": (_LOG, "farther from hubs", "nearer to hubs"),
    "smallest_3": (_LOG, "sparser surroundings", "denser surroundings"),
    "clustering_4": (_SHARE, "a less clustered region", "a more clustered region"),
    "weight": (_SHARE, "lighter edges", "heavier edges"),
    "weight_1": (_SHARE, "lighter edges nearby", "heavier edges nearby"),
    "weight_spread": (_SHARE, "more even weights", "more uneven weights"),
    "negative": (_SHARE, "more positive weights", "more negative weights"),
    "sent": (_SHARE, "more weight coming in", "more weight going out"),
    "out": (_SHARE, "fewer arcs going out", "more arcs going out"),
    "in": (_SHARE, "fewer arcs coming in", "more arcs coming in"),
    "out_1": (_SHARE, "neighbours that send less", "neighbours that send more"),
    "in_1": (_SHARE, "neighbours that receive less", "neighbours that receive more"),
    **dict.fromkeys(_LABEL_COLUMNS, (_SHARE, "another label", "another label")),
    **{f"{name}_1": (_SHARE, _OTHER_LABELS, _OTHER_LABELS) for name in _LABEL_COLUMNS},
}
_AVERAGED = {"weight", "out", "in", *_LABEL_COLUMNS}


def node_columns(graph: Graph, triangles: Ints) -> tuple[list[str], Floats32]:
    """The names of the columns that the graph's layers give, and a row for each node."""
    edges = np.maximum(graph.degrees, 1).astype(np.float32)

    def means(*columns: Array) -> Floats32:
        return neighbour_means(graph, np.stack(columns, axis=1, dtype=np.float32)).T

    found, degrees, log = _layer_columns(graph), graph.degrees.astype(np.float32), np.log1p
    found["degree"], found["triangles"] = log(degrees), log(triangles)
    around = degrees[graph.neighbours]
    found["largest"] = log(_reduce(graph, around, np.maximum, np.float32))
    smallest = log(_reduce(graph, around, np.minimum, np.float32))

    averaged = sorted(_AVERAGED & set(found))
    inflow, reach, near_triangles, leaves, clustering_1, degree_1, *layers_1 = means(
        *(1 / edges, degrees, triangles, degrees == 1, clustering(edges, triangles), log(degrees)),
        *(found[name] for name in averaged),
    )
    found.update(zip([f"{name}_1" for name in averaged], layers_1, strict=True))
    arrivals, reach = log(inflow * edges), log(reach * edges)
    found |= {"arrivals": arrivals, "reach": reach, "clustering_1": clustering_1}
    found |= {"log_reach": log(degree_1 * edges), "triangle_reach": log(near_triangles * edges)}

    second, mean, square, found["degree_2"], *further = means(
        inflow, arrivals, arrivals**2, degree_1, log(leaves * edges), reach, smallest, clustering_1
    )
    found["second_arrivals"], spread = log(second * edges), np.sqrt((square - mean**2).clip(0))
    found["spread_1"], found["leaves_2"], found["reach_2"], *further = means(spread, *further)
    found["smallest_3"], found["clustering_4"] = means(*further)
    names = [name for name in COLUMNS if name in found]
    return names, np.array([found[name] for name in names], np.float32).T


def weight_roots(graph: Graph) -> list[Floats32]:
    """The signed square roots of the outgoing and the incoming weights, over their usual size."""
    assert graph.weights is not None
    ways = [graph.weights] if graph.in_weights is None else [graph.weights, graph.in_weights]
    roots = [np.copysign(np.sqrt(np.abs(weights)), weights) for weights in ways]
    sizes = abs(roots[0] if graph.directions is None else roots[0][graph.directions != IN])
    # The heaviest quarter counts for less, or a few heavy edges would make all others light.
    usual = sizes.clip(0, np.quantile(sizes, 0.75)).mean() + sizes.mean() / 100 if len(sizes) else 0
    scaled = [(each / (usual or 1)).astype(np.float32) for each in roots]
    return [scaled[0], scaled[-1]]


def scales(values: Floats32, names: Sequence[str], floor: float = 1) -> Floats32:
    """What to divide each column by, so that a distance of 1 is a standard deviation in each.

    A layer only adds to a distance, so a layer that agrees never softens one that doesn't.
    `floor` multiplies each column's least scale.
    """
    least = floor * np.array([COLUMNS[name][0] for name in names])
    variances = values.var(axis=0, dtype=float) if len(values) else 0
    return np.asarray(np.sqrt((variances + least**2) * _PLAIN_COLUMNS), np.float32)


def _layer_columns(graph: Graph) -> dict[str, Array]:
    found, edges, arcs = {}, np.maximum(graph.degrees, 1), 2.0 * graph.degrees
    if graph.directions is not None:
        arcs_out, arcs_in = (_reduce(graph, graph.directions & way > 0) for way in (OUT, IN))
        found["out"], found["in"], arcs = arcs_out / edges, arcs_in / edges, arcs_out + arcs_in
    if graph.weights is not None:
        sent, received = weight_roots(graph)
        size = _reduce(graph, abs(sent) + abs(received))
        mean, square = (size, _reduce(graph, sent**2 + received**2)) / np.maximum(arcs, 1)
        size += 1e-3  # so that a share has no cliff where all weights are 0
        found["weight"] = np.log1p(mean)
        found["weight_spread"] = np.log1p(np.sqrt(np.maximum(square - mean**2, 0)))
        found["negative"] = _reduce(graph, -np.minimum(sent, 0) - np.minimum(received, 0)) / size
        if graph.directions is not None:
            found["sent"] = _reduce(graph, abs(sent)) / size
    if graph.labels is not None:  # each label is a point in a cube, where its hash puts it
        hashes = [xxh64_digest(name.encode(errors="surrogatepass")) for name in graph.labels.names]
        points = np.frombuffer(b"".join(hashes), np.uint8).reshape(-1, 8) / 255
        found.update(zip(_LABEL_COLUMNS, points[graph.labels.codes].T, strict=False))
    return found


def _reduce(graph: Graph, values: Array, how: np.ufunc = np.add, dtype: type = float) -> Floats:
    """For each node, the sum (or other reduction) of its edges' values, or 0."""
    totals, linked = np.zeros(graph.n_nodes), graph.degrees > 0
    totals[linked] = how.reduceat(values, graph.offsets[:-1][linked], dtype=dtype)
    return totals
