"""Node labels: from an attribute of the source, a mapping by id, or an array."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rwt.arrays import Ints32
from rwt.graph import Graph, Labels, read_only
from rwt.options import ReadOptions, id_text, is_missing
from rwt.readers.problems import Unreadable, listed, quoted


@dataclass(frozen=True, eq=False, repr=False)
class SetMember(Graph):
    """A graph of a data set. Sets are listed before any options are known, so its labels wait."""

    own_labels: Callable[[], Labels] | None = None


def label_field(options: ReadOptions, names: Iterable[str], own: str | None = None) -> str | None:
    """Which of a source's node attributes is asked for. `own` is the format's field for labels."""
    wanted, names = own if options.labels is True else options.labels, list(names)
    if not isinstance(wanted, str):
        return None
    loose = (name for name in names if str(name).casefold() == wanted.casefold())
    found = wanted if wanted in names else next(loose, None)
    if found is None and names:
        raise Unreadable(f"{no_labels(options.labels)}; its nodes have {listed(names)}")
    return found


def no_labels(wanted: object) -> str:
    if wanted is True:
        return "it has no labels of its own; name an attribute or a file"
    return f"--labels names {quoted(wanted)}, which is neither a file nor an attribute of its nodes"


def coded(values: Sequence[object], nodes: Ints32 | None, n_nodes: int) -> Labels:
    """The labels of these nodes, or of all in their order. Names are sorted, and all are in use."""
    values = values.tolist() if hasattr(values, "tolist") else values
    try:
        distinct = dict.fromkeys(values)
    except TypeError:  # lists can't be keys
        return coded([None if is_missing(v) else str(v) for v in values], nodes, n_nodes)
    # A column of integers that has a gap is often saved as floats.
    texts = ["" if is_missing(v) else re.sub(r"^(-?\d+)\.0$", r"\1", id_text(v)) for v in distinct]
    whole = nodes is None or np.bincount(nodes, minlength=n_nodes).all()
    names = sorted(set(texts) | (set() if whole else {""}))
    code = {value: bisect_left(names, text) for value, text in zip(distinct, texts, strict=True)}
    codes = np.zeros(n_nodes, np.int32)
    codes[slice(None) if nodes is None else nodes] = np.fromiter(map(code.get, values), np.int32)
    return Labels(read_only(codes), names)


def given_labels(
    given: Mapping[str, object] | Sequence[object], graph: Graph, order: Ints32 | None = None
) -> Labels:
    """A mapping goes by id. An array goes by the source's `order` of nodes, or else by id too."""
    if isinstance(given, Mapping):
        ids = list(map(str, graph.ids.tolist()))
        if ids and given.keys().isdisjoint(ids):
            raise Unreadable(
                f"the labels are for ids such as {listed(given, 3) or 'none'}, and its nodes "
                f"have others, such as {listed(ids, 3)}"
            )
        return coded(list(map(given.get, ids)), None, graph.n_nodes)
    if len(given) == (graph.n_nodes if order is None else len(order)):
        return coded(given, order, graph.n_nodes)
    numbers = graph.ids
    by_id = order is None and numbers.dtype != object and numbers.min(initial=0) >= 0
    if by_id and numbers.max(initial=-1) == len(given) - 1:
        return coded([given[number] for number in numbers.tolist()], None, graph.n_nodes)
    raise Unreadable(
        f"it has {graph.n_nodes:,} nodes, and there are {len(given):,} labels; give them by id"
    )
