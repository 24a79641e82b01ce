"""Whether a table is an adjacency matrix, and which of its columns hold the entries."""

from typing import NamedTuple

import numpy as np

from rwt.options import ReadOptions
from rwt.readers.building.matrices import NARROW, core
from rwt.readers.tables import columns
from rwt.readers.tables.head import Head
from rwt.readers.text.rows import NO_NUMBER, Fields
from rwt.readers.text.values import decimal_mark, is_numeric, read_number

CORNER = 32
"""So many rows and columns are looked at."""


class MatrixForm(NamedTuple):
    first: int
    end: int
    """The columns of entries are from `first` up to `end`."""
    row_names: bool
    """Whether the column before them names the rows."""


def matrix_form(body: Head, names: list[str], options: ReadOptions) -> MatrixForm | None:
    """`body` has the rows below any header."""
    rows, headed = body.rows, any(names)
    if not rows or (options.format != "matrix" and not _may_be_one(body, names, options)):
        return None
    # A table may start further right in its sheet, and its rows may end in a delimiter.
    first, end = 0, body.width if len(rows) > 1 else len(rows[0])
    while headed and not names[first] and not any(row[first] for row in rows):
        first += 1
    if headed and not names[first] and end - first > NARROW:
        seconds = [cell for row in rows for cell in row[first + 1 : first + 2]]
        first += seconds == names[first + 2 :][: len(rows)]  # an index before the names
    if not names[end - 1] and not any(any(row[end - 1 :]) for row in rows):
        end -= headed or body.n_rows != end
    labels = [row[first] for row in rows]
    words = any(read_number(label, ",") is None for label in labels[:CORNER])
    # A corner that is empty, or a word beside numbers, stands above the names of the rows.
    tops = list(map(is_numeric, names[first:end]))
    corner = headed and (not names[first] or (all(tops[1:]) and not tops[0]))
    one_more = body.n_rows == end - 1 > NARROW and len(set(labels)) == len(labels)
    row_names = words or corner or one_more
    form = MatrixForm(first + row_names, end, row_names)
    names = names[form.first : end]
    if options.format == "matrix" or (row_names and _names_nodes_twice(labels, names, words)):
        return form
    if words and 2 * len(set(labels)) <= len(labels):
        return None
    return form if _has_entries(body, names, form, words, options) else None


def _may_be_one(body: Head, names: list[str], options: ReadOptions) -> bool:
    if options.columns or options.format == "edges" or body.width < 3 or len(body.rows) < 2:
        return False
    if not any(names):
        return body.width > NARROW or len(body.rows) <= NARROW
    return body.rows[0][0] in names[1:] or not columns.names_endpoints(names)


def _names_nodes_twice(labels: list[str], names: list[str], words: bool) -> bool:
    if not len(set(labels)) == len(labels) > 1 < len(names):
        return False
    if not words:  # numbers from 0 are what pandas calls any rows and columns
        return set(labels) == set(names) and names[0] != "0"
    return 2 * len(set(map(core, labels)) & set(map(core, names))) > min(len(labels), len(names))


def _has_entries(
    body: Head, names: list[str], form: MatrixForm, words: bool, options: ReadOptions
) -> bool:
    """Whether its numbers are unlike edges with their attributes. `words` name the rows."""
    width, named = form.end - form.first, form.row_names and any(names)
    wide = width > NARROW
    paired = columns.named_pairs(names) and len({columns.words(name)[:-1] for name in names}) > 1
    if width < 2 or paired or any(map(columns.names_a_measure, names * (not wide))):
        return False
    block = [row[form.first : form.end][:CORNER] for row in body.rows[:CORNER]]
    cells = [cell for row in block for cell in row]
    if len(cells) != len(block) * min(width, CORNER):
        return False
    values = Fields.of(cells).numbers(decimal_mark(cells) or ".", NO_NUMBER).reshape(len(block), -1)
    is_text = values == NO_NUMBER
    if is_text[:, :2].sum(0).max() > max(1, len(block) / 5) or is_text.mean() > 0.25:
        return False
    values[is_text | ~np.isfinite(values)] = 0
    blank, fractions = values == 0, (values % 1 != 0).any(0)
    # Where its end is unseen, a wide table is taken for square unless whole numbers lead it.
    led = not fractions[:2].any() and fractions.mean() > 0.5
    square = body.n_rows == width > 2 or (body.n_rows is None and width > CORNER and not led)
    if (blank | (values == 1)).all():
        return square or wide or named
    if square and (wide or not values.diagonal().any() or np.allclose(values, values.T)):
        return not any(map(columns.names_a_measure, names[2:NARROW]))
    # No id is a fraction, and node 0 is seldom at both ends.
    zeros = blank[:, :2].all(1).mean() >= 0.1 or (words and blank[:, :2].mean(0).min() >= 0.2)
    if (wide or named) and (zeros or fractions[:2].all()):
        return True
    distinct = len({row[form.first - 1] for row in body.rows}) == len(body.rows)
    if named and words and distinct and (width > 2 or not (body.names or [""])[0]):
        if options.format == "bipartite":
            return True
        raise body.refusal(
            "it may be a matrix between two sets of nodes, or a list of edges",
            "Use --format bipartite if it is a matrix, or name the endpoints with --columns",
        )
    if width > max(2 * len(body.rows), 2 * NARROW - 2) and len(body.rows) < NARROW:
        raise body.refusal(
            f"it has {len(body.rows)} rows of {width:,} numbers",
            "If each column is an edge, transpose it",
        )
    return False
