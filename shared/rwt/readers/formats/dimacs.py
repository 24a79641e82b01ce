"""DIMACS: `p kind nodes edges`, then `e a b` or `a from to weight`; or bare pairs, as in PACE."""

import numpy as np

from rwt.readers.building.edges import Edges, interleave, require_size
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import weight_field
from rwt.readers.formats.declared import OWN_FIELD, Listed, numbered, own_weights
from rwt.readers.formats.preamble import counts, disagreement, first_row
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Dialect, Rows, map_rows

DIALECT = Dialect(comments="c#%")
ABOUT_NODES = list(b"nvdx")
_FLOW_FIELDS = ("source", "target", "low", "capacity", "cost")


def read(source: OpenFile) -> Edges:
    cells, line = first_row(source, DIALECT)
    if cells[0] != "p":
        raise Unreadable("expected `p edge nodes edges`; see --format", line)
    n_nodes, n_edges = counts(cells[2:4], range(2, 3), "p edge nodes edges", line)
    require_size(n_nodes, n_edges)
    names = _FLOW_FIELDS if cells[1] == "min" else OWN_FIELD
    field = weight_field(source.options, names, (0, 1), numeric=range(2, len(names)))
    labelled = label_field(source.options, ["n"], own="n")
    labels: dict[int, str] = {}

    def work(rows: Rows) -> Listed:
        heads = rows.columns(0)
        kinds = np.where(heads.ends - heads.starts == 1, heads.data[heads.starts], 0)
        if labelled:
            about = (kinds == ord("n")) & (rows.widths > 2)
            nodes = rows.node_numbers(rows.columns(1, rows=about), n_nodes).tolist()
            labels.update(zip(nodes, rows.columns(2, rows=about).texts(), strict=True))
        lettered = (kinds == ord("e")) | (kinds == ord("a"))
        chosen = np.flatnonzero(~np.isin(kinds, ABOUT_NODES))
        firsts, room = rows.firsts[chosen] + lettered[chosen], (rows.widths - lettered)[chosen]
        if (room < 2).any():
            raise rows.problem(chosen[(room < 2).argmax()], "has too few fields")
        ends = rows.node_numbers(rows.fields.take(interleave(firsts, firsts + 1)), n_nodes)
        weights, at = None, field.at or 2
        if (has := room > at).any():
            weights = np.ones(len(chosen))
            weights[has] = own_weights(rows, rows.fields.take(firsts[has] + at), field)
        return Listed(ends, weights, kinds[chosen] == ord("a"))

    found = map_rows(source.blocks(line), DIALECT, work, line + 1)
    edges = numbered(found, n_nodes, source.options, field)
    edges.nodes.labels = list(map(labels.get, range(n_nodes))) if labels else None
    if edges.n_listed < n_edges != 2 * edges.n_listed:  # some files count each edge twice
        raise disagreement(n_edges, edges.n_listed, "edges")
    if 2 * edges.n_listed == n_edges > 0:
        source.notes.append(f"it declares {n_edges:,} edges and lists half as many")
    else:
        edges.remarks.stated_edges = n_edges
    return edges
