"""Whether a table is an adjacency matrix, and which of its columns hold the entries."""

from typing import NamedTuple

import numpy as np

from rwt.options import ReadOptions
from rwt.readers.building.matrices import NARROW
from rwt.readers.tables import columns
from rwt.readers.tables.endpoints import are_one_set
from rwt.readers.tables.head import Head
from rwt.readers.text.rows import NO_NUMBER
from rwt.readers.text.values import Fields, decimal_mark, is_numeric, read_number

CORNER = 32
"""So many rows and columns are looked at."""


class MatrixForm(NamedTuple):
    first: int
    end: int
    """The columns of entries are from `first` up to `end`."""
    row_names: bool
    """Whether the column before them names the rows."""


def matrix_form(body: Head, options: ReadOptions) -> MatrixForm | None:
    """`body` has the rows below any header."""
    table, given = body.columns, options.format == "matrix"
    names = [column.name for column in table]
    may_be_one = body.width > 2 and not (options.columns or options.format == "edges")
    if not body.rows or not (given or may_be_one):
        return None
    # A table may start further right in its sheet, and its rows may end in a delimiter.
    first, end = next((c.at for c in table if c.name or c.values), 0) * any(names), body.width
    if not (names[end - 1] or table[end - 1].values):
        end -= any(names) or body.n_rows != end
    top = names[first + 2 :][: len(body.rows)]
    if end > 3 and not names[first] and table[first + 1].cells == top:
        first += 1  # an index before the names
    labels = table[first]
    words = any(read_number(label, ",") is None for label in labels.cells[:CORNER])
    # A corner that is empty, or a word beside numbers, stands above the names of the rows.
    corner, *numbered = map(is_numeric, names[first:end])
    has_corner = any(names) and (not names[first] or (all(numbered) and not corner))
    row_names = words or has_corner or (body.n_rows == end - 1 > NARROW and labels.is_distinct)
    form = MatrixForm(first + row_names, end, row_names)
    named = row_names and any(names) and labels.is_distinct
    # Numbers from 0 are what pandas calls any rows and columns.
    twice = named and len(labels.values) > 1 and labels.values <= set(names[form.first :]) - {"0"}
    return form if given or twice or _has_entries(body, form, named, words, options) else None


def _has_entries(
    body: Head, form: MatrixForm, named: bool, words: bool, options: ReadOptions
) -> bool:
    """Whether its numbers are unlike edges. It may be `named` along both sides, with `words`."""
    width, n_rows = form.end - form.first, len(body.rows)
    names, wide = body.names[form.first : form.end], width > NARROW
    # The names of a matrix's nodes may look like a pair: in a large square, or with one stem.
    by_chance = (wide and body.n_rows == width) or len({columns.words(n)[:-1] for n in names}) < 2
    paired = columns.named_pairs(body.names) and not by_chance
    measured = any(map(columns.names_a_measure, names[2 * wide : NARROW]))
    if paired or measured or columns.names_endpoints(body.names):
        return False
    cells = [cell for row in body.rows[:CORNER] for cell in row[form.first : form.end][:CORNER]]
    is_whole = len(cells) == min(n_rows, CORNER) * min(width, CORNER)
    if min(width, n_rows) < 2 or not is_whole or not (wide or named or n_rows <= NARROW):
        return False
    values = Fields.of(cells).numbers(decimal_mark(cells) or ".", NO_NUMBER)
    values = values.reshape(min(n_rows, CORNER), -1)
    is_text = values == NO_NUMBER
    if is_text[:, :2].sum(0).max() > max(1, len(values) / 5) or is_text.mean() > 0.25:
        return False
    values[is_text | ~np.isfinite(values)] = 0
    blank, fractions = values == 0, (values % 1 != 0).any(0)
    # Where its end is unseen, a wide table is taken for square unless whole numbers lead it.
    led = not fractions[:2].any() and fractions.mean() > 0.5
    square = body.n_rows == width > 2 or (body.n_rows is None and width > CORNER and not led)
    # No id is a fraction, a graph has more nodes than 0 and 1, and node 0 is seldom at both ends.
    no_ids = fractions[:2].all() or (blank | (values == 1)).all()
    zeros = blank[:, :2].all(1).mean() >= 0.1 or (words and blank[:, :2].mean(0).min() >= 0.2)
    if square and (wide or no_ids or not values.diagonal().any() or np.allclose(values, values.T)):
        return True
    if (wide or named) and (no_ids or zeros):
        return True
    # Beside numbered rows, a wide table whose first numbers are one set of ids is a frame of edges.
    doubtful = (width > 2 or not body.names[0]) if named and words else named and wide
    if doubtful and (words or not are_one_set(*body.columns[form.first :][:2])):
        if options.format == "bipartite":
            return True
        advice = "Use --format bipartite if it is a matrix, or name the endpoints with --columns"
        raise body.refusal("it may be a matrix between two sets of nodes, or edges", advice)
    if n_rows < NARROW and width >= 2 * NARROW - 1:
        advice = "If each column is an edge, transpose it"
        raise body.refusal(f"it has {n_rows} rows of {width:,} numbers", advice)
    return False
