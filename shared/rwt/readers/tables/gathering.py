"""A table's edges, put together from its stretches of rows, with their ids tidied."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rwt.arrays import Floats, Mask
from rwt.readers.building.edges import Edges, Nodes, Remarks, require_size
from rwt.readers.building.ids import INTEGER, Chunk, Numbering, separate_sides
from rwt.readers.problems import Unreadable, listed, quoted
from rwt.readers.tables.layout import Layout
from rwt.readers.tables.text_layout import DELIMITERS
from rwt.readers.text.values import MISSING

BEYOND_CHANCE = 5
"""What chance brings about so many times is absent from fewer than one table in a hundred."""
MAX_TYPED_IDS = 50_000  # larger tables come from programs

# As pandas, NumPy and R write an integer that has been a float, or with a remark after it.
_DISGUISED = re.compile(
    r"(-?(?:0|[1-9][0-9]{0,15})(?:\.0+)?|-?[0-9](?:\.[0-9]+)?(?:e\+1|[eE]\+0)[0-9])(\s+#.*)?"
)
_ROUNDED = re.compile(r"^\d(?:[.,]\d+)?E\+[1-9]\d$", re.MULTILINE)
_REMARK = re.compile(r"(?m)^.* # .*")


class Stretch(NamedTuple):
    """What some rows hold. Each array has one value for each edge, and `ends` two."""

    ends: Chunk
    weights: Floats | None = None
    directed: Mask | None = None
    """Where the table says it for each row."""
    times: object = None
    """An Arrow array."""
    note: str | None = None
    n_lines: int = 0
    """How many lines of text the rows take, with any comments."""


def gather(stretches: Iterable[Stretch], layout: Layout, notes: list[str]) -> Edges:
    ids, others, stated = Numbering(), [], layout.stated
    for stretch in stretches:
        ids.add(stretch.ends)
        others.append((stretch.weights, stretch.directed, stretch.times, stretch.note))
    weights, directed, times, row_notes = zip(*others, strict=True) if others else [()] * 4
    notes += filter(None, [next(filter(None, row_notes), None), stated.note])
    require_true_header(layout, ids.has_any)
    edges = _numbered(ids, (stated.in_first_row and stated.nodes) or 0, notes)
    if layout.two_kinds and not _numbers_are_nodes(edges):
        raise Unreadable(layout.two_kinds)
    layout.declare(edges)
    edges.weights = list(weights) if layout.has_weights and weights else None
    if layout.two_sets:
        separate_sides(edges)
    if layout.direction is not None and any(map(np.any, directed)):
        edges.directed = True
        if not layout.times and not all(map(np.all, directed)):
            edges.two_way = ~np.concatenate(directed)
    found = details(layout) | {"columns": tuple(layout.names[at] or at for at in layout.ends)}
    edges.remarks = Remarks(stated.nodes, stated.edges, details=found)
    for at in layout.times[:1]:
        edges.times, edges.time_name = times, layout.names[at] or f"column {at}"
    return edges


def _numbered(ids: Numbering, n_declared: int, notes: list[str]) -> Edges:
    """Declared nodes that no row names are isolated."""
    require_size(n_declared)
    edges = ids.edges(
        lambda names: respell(names, notes) + [f"~{k + 1}" for k in range(n_declared - len(names))]
    )
    first, end = min(edges.nodes.low, 1), edges.nodes.low + edges.nodes.span
    if edges.nodes.gaps and first >= 0 and end <= first + n_declared:  # from 0 or from 1
        edges.nodes = Nodes(n_declared, low=first)
    return edges


def _numbers_are_nodes(edges: Edges) -> bool:
    """Whether the ends share no number, or have a pattern that two numberings wouldn't have."""
    span, pairs = edges.nodes.span, np.concatenate(edges.chunks).reshape(-1, 2) - edges.nodes.low
    keys = np.sort(pairs @ [span, 1])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    a, b = np.divmod(keys, span)
    as_first, as_second = (np.bincount(end, minlength=span) for end in (a, b))
    loops, chance_loops = np.count_nonzero(a == b), as_first[b].mean()
    if not chance_loops or chance_loops >= BEYOND_CHANCE + 3 * loops:
        return True
    # The rows that could as well stand the other way round.
    low, high = max(a.min(), b.min()), min(a.max(), b.max())
    shared = (np.minimum(a, b) >= low) & (np.maximum(a, b) <= high)
    one_way = shared.sum() > 2 * BEYOND_CHANCE and (a < b)[shared].mean() in (0, 1)
    returned = np.isin(b * span + a, keys).sum()
    chance_returned = (as_first[b] * as_second[a]).mean()
    return not loops and bool(one_way or returned >= 2 * BEYOND_CHANCE + 3 * chance_returned)


def require_true_header(layout: Layout, has_any_id: Callable[[Sequence[str]], bool]) -> None:
    if layout.stated.guessed and has_any_id(layout.names[:2]):
        raise Unreadable(
            f"its first row, {listed(layout.header)}, looks like a header, but later rows have "
            "those names too; say which it is with --header or --no-header"
        )


def details(layout: Layout) -> dict[str, object]:
    """Fields of the `Reading`."""
    mark = layout.dialect and layout.dialect.delimiter
    header = any(layout.header) or layout.stated.in_first_row
    return {"header": header, "delimiter": mark and DELIMITERS.get(mark, mark)}


def respell(ids: list[str], notes: list[str]) -> list[str]:
    """Tidy a table's distinct ids, some of which are not plain integers."""
    ids = stripped(ids)
    if (values := disguised_integers(ids)) is not None:
        plain = list(map(str, values))
        if len(set(plain)) < len(set(ids)):
            example = next(name for name in ids if not INTEGER.fullmatch(name))
            notes.append(f"read ids such as {quoted(example)} as the integers that they equal")
        return plain
    notes += doubts(ids)
    return ids


def stripped(ids: list[str]) -> list[str]:
    ids = [name.strip() for name in ids]
    if "" in ids:
        raise Unreadable("a row lacks an endpoint, and has only an unusual space in its place")
    return ids


def disguised_integers(ids: list[str]) -> list[int] | None:
    """The integers that the ids stand for, if they all do."""
    if all(map(_DISGUISED.fullmatch, ids)):
        values = [float(name.partition("#")[0]) for name in ids]
        if all(value.is_integer() and abs(value) < 2**53 for value in values):
            return list(map(int, values))
    return None


def doubts(ids: list[str]) -> list[str]:
    """Notes on ids that other programs or people may have misspelt."""
    notes = []
    text = "\n".join(ids)
    if missing := sorted(MISSING.intersection(ids)):
        notes.append(f"read {listed(missing)} as names, though they often mean a missing value")
    if "E+" in text and (match := _ROUNDED.search(text)):
        notes.append(f"a spreadsheet seems to have rounded ids such as {quoted(match[0])}")
    if " # " in text and (match := _REMARK.search(text)):
        notes.append(f"read {quoted(match[0])} as a name; a comment needs a line of its own")
    spellings: dict[str, str] = {}
    for name in ids if len(ids) <= MAX_TYPED_IDS else ():
        plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").strip(" .")
        if (twin := spellings.setdefault(plain, name)) != name:
            notes.append(f"read {quoted(twin)} and {quoted(name)} as two nodes")
            break
    some = ids[:MAX_TYPED_IDS]
    numbers = sum(map(str.isdecimal, some))
    numeric = not missing and numbers + ("Total" in some) > 0.9 * len(some)
    if numeric and (words := [name for name in ids if not re.search(r"\d", name)]):
        notes.append(f"read {listed(words, 3)} as nodes, though nearly all ids are numbers")
    return notes
