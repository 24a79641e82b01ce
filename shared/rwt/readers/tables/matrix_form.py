"""Whether a table is an adjacency matrix, and which of its columns hold the entries."""

from typing import NamedTuple

import numpy as np

from rwt.options import ReadOptions
from rwt.readers.tables import columns
from rwt.readers.tables.adjacency import NARROW, core
from rwt.readers.tables.head import Head
from rwt.readers.tables.rows import Fields
from rwt.readers.tables.values import decimal_mark, is_numeric, read_number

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
    rows, headed, given = body.rows, any(names), options.format == "matrix"
    long = not headed and body.width <= NARROW and len(rows) > NARROW
    if not rows or (not given and (options.columns or options.format == "edges" or long)):
        return None
    if not given and (body.width < 3 or len(rows) < 2):
        return None
    if not given and rows[0][0] not in names[1:] and columns.names_endpoints(names):
        return None
    # A table may start further right in its sheet, and its rows may end in a delimiter.
    first, end = 0, body.width if len(rows) > 1 else len(rows[0])
    while headed and not names[first] and not any(row[first] for row in rows):
        first += 1
    if not names[end - 1] and not any(any(row[end - 1 :]) for row in rows):
        end -= headed or body.n_rows != end
    labels = [row[first] for row in rows]
    words = any(read_number(label, ",") is None for label in labels[:CORNER])
    distinct = len(set(labels)) == len(labels)
    corner = headed and not names[first]
    numbered = (
        headed and not is_numeric(names[first]) and all(map(is_numeric, names[first + 1 : end]))
    )
    one_more = distinct and not headed and body.n_rows == end - 1 > NARROW
    row_names = words or corner or numbered or one_more
    form = MatrixForm(first + row_names, end, row_names)
    if given:
        return form
    if words and 2 * len(set(labels)) <= len(labels):
        return None
    return form if _is_matrix(body, names[form.first : end], labels, form, words, options) else None


def _is_matrix(
    body: Head,
    names: list[str],
    labels: list[str],
    form: MatrixForm,
    words: bool,
    options: ReadOptions,
) -> bool:
    width, named = form.end - form.first, form.row_names and any(names)
    shared = set(map(core, labels)) & set(map(core, names)) if named else set()
    # Numbers from 0 are what pandas calls any rows and columns.
    twice = 2 * len(shared) > min(len(labels), width) and (words or names[0] != "0")
    if twice and (words or set(labels) == set(names)):
        return width > 1 and len(set(labels)) == len(labels) > 1
    block = [row[form.first : form.end][:CORNER] for row in body.rows[:CORNER]]
    cells = [cell for row in block for cell in row]
    if width < 2 or len(cells) != len(block) * min(width, CORNER):
        return False
    values = Fields.of(cells).numbers(decimal_mark(cells) or ".", -np.pi).reshape(len(block), -1)
    is_text, blank = values == -np.pi, ~np.isfinite(values) | (values == 0)
    paired = columns.named_pairs(names) and len({columns.words(name)[:-1] for name in names}) > 1
    if is_text[:, :2].sum(0).max() > max(1, len(block) / 5) or is_text.mean() > 0.25 or paired:
        return False
    wide = width > NARROW
    square = body.n_rows == width > 2 or (body.n_rows is None and width > CORNER)
    if (blank | is_text | (values == 1)).all():
        return square or wide or named
    if square:
        values = np.where(blank, 0, values)[:, : len(values)]
        if wide or not values.diagonal().any() or np.allclose(values, values.T):
            return not any(map(columns.names_a_measure, names[2:NARROW]))
    # Among ids, few are zero and none is a fraction.
    fractions = np.where(blank | is_text, 0, values)[:, :2] % 1 != 0
    if (wide or named) and ((blank[:, :2].mean(0) >= 0.2) | fractions.any(0)).all():
        return True
    if named and words and len(set(labels)) == len(labels) and not is_text.any():
        if options.format == "bipartite":
            return width > 2 or not (body.names or [""])[0]
        if width > 2 or not (body.names or [""])[0]:
            raise body.refusal(
                "it may be a matrix between two sets of nodes, or a list of edges",
                "Use --format bipartite if it is a matrix, or name the endpoints with --columns",
            )
    if width > max(2 * len(body.rows), 2 * NARROW - 2) and len(body.rows) < NARROW:
        raise body.refusal(
            f"it has {len(body.rows)} rows of {width:,} numbers",
            "If each column is an edge, transpose it; if each row is one, use --format edges",
        )
    return False
