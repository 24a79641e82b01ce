"""Formats that count their nodes from 1: Matrix Market, METIS, DIMACS, and what Pajek shares."""

from typing import NamedTuple

import numpy as np

from rwt.arrays import Array, Floats, Ints32, Mask
from rwt.readers.building.edges import Edges, Nodes, WeightField, interleave, require_size
from rwt.readers.building.labels import label_field
from rwt.readers.building.matrices import entry_edges, require_shape
from rwt.readers.building.weights import weight_field
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Dialect, Rows, map_rows, split, whole_number
from rwt.readers.text.values import Fields

OWN_FIELDS = ("source", "target", "weight")
_FLOW_FIELDS = ("source", "target", "low", "capacity", "cost")
_PLAIN_EDGES = "if it is a plain list of edges, use --format edges"
_METIS = "nodes edges [flags [weights a node]]"


class Listed(NamedTuple):
    """Some edges, as a reader finds them."""

    ends: Ints32
    weights: Floats | None = None
    arcs: Mask | bool = False
    """Whether they are directed: one answer for all, or an array."""


def read_matrix_market(source: OpenFile) -> Edges:
    """Also with a damaged or missing banner, as Network Repository has it.

    SciPy's reader takes `0,5` for 0, fills a symmetric array that is cut short with zeros, and can
    crash the interpreter. So the entries are read as any rows are.
    """
    top = b"".join(source.head[:200].lstrip().lower().splitlines()[:1]).decode(errors="ignore")
    banner = top.split() if "matrixmarket" in top else []
    dense, skew = "array" in banner, "skew-symmetric" in banner
    symmetric = skew or "symmetric" in banner or "hermitian" in banner
    cells, line = _first_row(source, Dialect())
    allowed = range(2, 3) if dense else range(3 if banner else 2, 4)
    sizes = counts(cells, allowed, "rows columns" if dense else "rows columns entries", line)
    height, width = shape = sizes[0], sizes[1 if dense else -2]
    if symmetric and height != width:
        raise Unreadable("a symmetric matrix must be square", line)
    require_shape(shape, source.options.format)
    require_size(0, sizes[-1])

    def values_at(rows: Rows, at: int) -> Array:
        if "complex" in banner:
            return rows.entries(rows.columns(at, at + 1)).view(complex)
        if not dense and ("pattern" in banner or (len(banner) <= 3 and (rows.widths <= at).any())):
            return np.ones(len(rows), bool)
        values = rows.entries(rows.columns(at))
        return abs(values) if skew else values  # where the sign tells only the triangle

    def entries(rows: Rows) -> tuple[Ints32, Array]:
        if dense:
            return np.empty(0, np.int32), values_at(rows, 0)
        limits = height if height == width else np.tile(shape, len(rows))
        return rows.node_numbers(rows.columns(0, 1), limits), values_at(rows, 2)

    parts = map_rows(source.blocks(line), Dialect(), entries, line + 1)
    ends, values = map(np.concatenate, zip(*parts, strict=True))
    in_array = height * (height + 1 - 2 * skew) // 2 if symmetric else height * width
    if len(values) != (stated := in_array if dense else sizes[-1]):
        raise disagreement(stated, len(values), "entries")
    rows, columns = ends[0::2], ends[1::2]
    if dense:  # by columns; a symmetric matrix has only the entries from the diagonal down
        columns, rows = (
            np.triu_indices(height, skew) if symmetric else np.divmod(np.arange(stated), height)
        )
    if symmetric and source.bipartite:
        values = np.append(values, values * (rows != columns))
        rows, columns = np.append(rows, columns), np.append(columns, rows)
    edges = entry_edges(rows, columns, values, shape, source.options.format)
    if symmetric or not banner:
        edges.directed, edges.unordered = False, symmetric
    edges.nodes.first_id = 1
    return edges


def read_metis(source: OpenFile) -> Edges:
    """After a line of counts, line `i` lists the neighbours of node `i`, and may be blank."""
    cells, line = _first_row(source, Dialect())
    n_nodes, n_edges, flags, n_weights = [*counts(cells, range(2, 5), _METIS, line), 0, 0][:4]
    if flags not in (0, 1, 10, 11, 100, 101, 110, 111):
        raise Unreadable(f"expected `{_METIS}`, with flags such as 011; see --format", line)
    require_size(n_nodes, n_edges)
    has_sizes, has_node_weights, has_weights = flags // 100, flags // 10 % 10, flags % 10
    leading = has_sizes + has_node_weights * min(max(n_weights, 1), 2**20)
    field = weight_field(source.options, OWN_FIELDS, taken=(0, 1))
    labelled = has_node_weights and label_field(source.options, ["weight"], own="weight")

    def work(rows: Rows) -> tuple[Array, ...]:
        degrees, spare = np.divmod((rows.widths - leading) * (rows.widths > 0), 1 + has_weights)
        if (uneven := (degrees < 0) | (spare > 0)).any():
            raise rows.problem(uneven.argmax(), "lacks a weight")
        lists = rows.fields.take(rows.positions()[1] >= leading)
        targets = rows.node_numbers(lists.take(np.s_[:: 1 + has_weights]), n_nodes)
        weights = weights_in(rows, lists.take(np.s_[1::2]), field) if has_weights else np.empty(0)
        labels = rows.take(rows.widths > 0).columns(has_sizes).texts() if labelled else []
        return degrees, targets, weights, np.array(labels, object)

    parts = map_rows(source.blocks(line), Dialect(keep_blank=True), work, line + 1)
    try:
        degrees, targets, weights, labels = map(np.concatenate, zip(*parts, strict=True))
    except Unreadable as problem:
        problem.cause += f"; {_PLAIN_EDGES}" * bool(problem.line)
        raise
    sources, arcs, n_rows = np.arange(len(degrees)).repeat(degrees), len(targets), len(degrees)
    last, loops = sources.max(initial=-1) + 1, np.count_nonzero(sources == targets)
    # Editors add and remove blank lines at the end, so the count of edges is the real test.
    if last > n_nodes or (labelled and len(labels) != n_nodes) or (not arcs and n_rows < n_nodes):
        raise disagreement(n_nodes, len(labels) or last or n_rows, "nodes")
    if 2 * n_edges not in (arcs, arcs + loops) and (arcs != n_edges or n_rows < n_nodes):
        raise disagreement(n_edges, arcs // 2, "edges")
    listed = Listed(interleave(sources, targets), weights if has_weights else None)
    edges = numbered([listed], n_nodes, field)
    edges.directed = None if arcs == n_edges else False  # a count of arcs shows a directed graph
    edges.nodes.labels = labels.tolist() or None
    return edges


def read_dimacs(source: OpenFile) -> Edges:
    """`p kind nodes edges`, then `e a b` or `a from to weight`; or bare pairs, as in PACE."""
    cells, line = _first_row(source, dialect := Dialect(comments="c#%"))
    sizes = cells[2:4] if cells[0] == "p" else cells[:1]
    n_nodes, n_edges = counts(sizes, range(2, 3), "p edge nodes edges", line)
    require_size(n_nodes, n_edges)
    names = _FLOW_FIELDS if cells[1] == "min" else OWN_FIELDS
    field = weight_field(source.options, names, (0, 1), numeric=range(2, len(names)))
    labelled = label_field(source.options, ["n"], own="n")
    labels: dict[int, str] = {}

    def work(rows: Rows) -> Listed:
        heads = rows.columns(0)
        kinds = np.where(heads.ends - heads.starts == 1, heads.data[heads.starts], 0)
        if labelled:
            about = rows.take((kinds == ord("n")) & (rows.widths > 2))
            nodes = about.node_numbers(about.columns(1), n_nodes).tolist()
            labels.update(zip(nodes, about.columns(2).texts(), strict=True))
        is_edge = ~np.isin(kinds, list(b"nvdx"))  # those are about nodes
        rows, kinds = rows.take(is_edge), kinds[is_edge]
        first = int(ord("e") in kinds or ord("a") in kinds)
        ends = rows.node_numbers(rows.columns(first, first + 1), n_nodes)
        at = first + (field.at or 2)
        weights = weights_in(rows, rows.column(at), field) if (rows.widths > at).any() else None
        return Listed(ends, weights, kinds == ord("a"))

    edges = numbered([*map_rows(source.blocks(line), dialect, work, line + 1)], n_nodes, field)
    edges.nodes.labels = list(map(labels.get, range(n_nodes))) if labels else None
    if 2 * edges.n_listed == n_edges > 0:  # some files count each edge twice
        source.notes.append(f"it declares {n_edges:,} edges and lists half as many")
    elif edges.n_listed < n_edges:
        raise disagreement(n_edges, edges.n_listed, "edges")
    else:
        edges.remarks.stated_edges = n_edges
    return edges


def numbered(parts: list[Listed], n_nodes: int, field: WeightField) -> Edges:
    """A weight that is left out is 1."""
    edges = Edges([part.ends for part in parts], Nodes(n_nodes, first_id=1))
    if any(part.weights is not None for part in parts):
        edges.weight_field = field
        if field.at is not None:
            edges.weights = [np.ones(len(ends) // 2) if w is None else w for ends, w, _ in parts]
    set_arcs(edges, [np.full(len(part.ends) // 2, part.arcs) for part in parts])
    return edges


def set_arcs(edges: Edges, arcs: list[Mask]) -> None:
    """From a mask for each chunk. Among arcs, an undirected edge leads both ways."""
    edges.directed = any(map(np.any, arcs))
    if edges.directed and not all(map(np.all, arcs)):
        edges.two_way = ~np.concatenate(arcs)


def weights_in(rows: Rows, values: Fields, field: WeightField) -> Floats:
    """Weights that an option leaves out may be anything."""
    return values.numbers() if field.at is None else rows.weights(values)


def _first_row(source: OpenFile, dialect: Dialect) -> tuple[list[str], int]:
    """Its fields, and its line, which is also the number of lines to skip."""
    rows = split(source.head, dialect)
    if not len(rows):
        raise Unreadable("it lacks the line that gives its size")
    return rows.texts(1)[0], int(rows.lines[0]) + 1


def counts(cells: list[str], allowed: range, form: str, line: int) -> list[int]:
    values = [value for value in map(whole_number, cells) if value is not None]
    if len(values) != len(cells) or len(values) not in allowed:
        raise Unreadable(f"expected `{form}`, not {quoted(' '.join(cells))}; see --format", line)
    return values


def disagreement(stated: int, found: int, things: str) -> Unreadable:
    cause = f"it declares {stated:,} {things} but has {found:,}, so it is damaged or cut short"
    return Unreadable(f"{cause}; {_PLAIN_EDGES}")
