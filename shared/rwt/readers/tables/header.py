"""Which of a text's first rows are titles, which is the header, and where the data begin."""

import re
from typing import NamedTuple

from rwt.options import ReadOptions
from rwt.readers.building.matrices import NARROW
from rwt.readers.problems import listed
from rwt.readers.tables import columns
from rwt.readers.tables.head import MAX_TITLE_ROWS, RULE, Head
from rwt.readers.text.rows import SPACE, Dialect, Rows, split
from rwt.readers.text.values import MISSING, is_numeric, read_number

_TYPE = re.compile(r"(?i)-|<\w+>|str(ing)?|text|varchar|integer|long|double|(int|float)(32|64)?")
_COMMENT_MARK = re.compile(r"(?i)^[#%\s]*(fields\b:?\s*)?")  # the keyword is a log's
_PROSE = re.compile(r"(?i)edges|links|graph|network|the|of|[-\d.,:/]+")
# What differs within a family of ids: `node1` has `node7`, and `a` has `k`.
_VARYING = re.compile(r"(?m)\d+|(?<![^\W_])[^\W\d_](?![^\W\d_])|(?<=[a-z])[A-Z]$")


class Top(NamedTuple):
    header: list[str]
    """Empty if there is none."""
    start: int
    """The first row of data."""
    guessed: bool = False
    """Whether only the form of its words shows that the header is one."""


def find_header(head: Head, text: Rows, options: ReadOptions) -> Top:
    """By its names, or as words above numbers, or in a comment, or else by its form."""
    rows = head.rows
    first = next((at for at in range(len(rows[:MAX_TITLE_ROWS])) if _is_data(head, at)), 0)
    # Without a header, titles are known only above numbers: among words they may be broken rows.
    numbers = [is_numeric(next(filter(None, row))) for row in rows[: first + 1]]
    full = any(len(row) == head.width and all(row) for row in rows[:first])
    start = first if numbers == [False] * first + [True] and not full else 0
    if options.header is False or not rows:
        return Top([], start)
    if (at := _named_header(head, first, options)) is not None:
        return _below(head, at)
    if unlike := [at for at in reversed(range(first)) if _could_be_header(head, rows[at])]:
        paired = [at for at in unlike if columns.named_pairs(rows[at])]
        return _below(head, max(paired or unlike, key=lambda at: sum(map(bool, rows[at]))))
    if commented := _commented_header(head, text.lines_above(start), options):
        return Top(commented, start)
    if options.header:
        return _below(head, start if numbers[-1] else first)
    if _has_the_form_of_a_header(head, first):
        return _below(head, first, guessed=not (options.columns or numbers[-1]))
    return Top([], start)


def _below(head: Head, at: int, guessed: bool = False) -> Top:
    """The header is row `at`. A rule, or a row of types or units, may stand under it."""
    row, *rest = head.rows[at + 1 :] or [[]]
    # The two ends have one type, and in a graph of types the names would come again.
    typed = rest and row[:1] == row[1:2] and _TYPE.fullmatch(row[0])
    types = typed and not any(row[0] in other for other in rest)
    return Top(head.rows[at], at + 1 + bool(types or RULE.fullmatch("".join(row))), guessed)


def _fills_a_row(head: Head, row: list[str]) -> bool:
    """Unlike a title in one cell, or a sentence that spaces have cut up."""
    return sum(map(bool, row)) > 1 and not (head.spaced and len(row) > head.width + 1)


def _is_data(head: Head, at: int) -> bool:
    """Whether a row has numbers wherever the later rows do, or else shares ids with them."""
    row = head.rows[at]
    if not _fills_a_row(head, row) or (head.spaced and row[head.width :] and row[-1].isalpha()):
        return False

    def is_value(cell: str) -> bool:
        """A matrix's entries may be `TRUE` or `inf`, too."""
        return is_numeric(cell) or (head.width > 2 and read_number(cell, ".") is not None)

    for column, cell in enumerate(row[:32]):
        if cell and cell not in MISSING and not is_value(cell):
            cells = {other[column] for other in head.later if other[column:]} - MISSING - {""}
            if cells and all(map(is_value, cells)):
                ids = {name for other in head.rows[at + 1 :] if other != row for name in other[:2]}
                shared = any(name in ids for name in row[:2] if name) and ids.isdisjoint(row[2:])
                return shared and not any(map(columns.names_a_measure, row[2:]))
    return True


def _named_header(head: Head, first: int, options: ReadOptions) -> int | None:
    """The row that has the names of `--columns` or of endpoints, unless it is one of the edges."""
    rows = head.rows
    # Among numbers, the header of a second table stands out however far down it is.
    for at, row in enumerate(rows if rows[-1][0].isdecimal() else rows[:MAX_TITLE_ROWS]):
        if columns.has_names(row, options.columns):
            return at
        if row[0].isdecimal() or not (_fills_a_row(head, row) and columns.names_endpoints(row)):
            continue
        below = set().union(*(other for other in rows[at + 1 :] if other != row)) - {""}
        if not options.header and all(row[end] in below for end in columns.named_pairs(row)[0]):
            return None
        above = [other for other in rows[first:at] if not other[0].endswith(":")]
        if options.header or not any(_is_like(o, rows[-1]) or o[0] in below for o in above):
            return at
        raise head.refusal(
            f"the row {listed(row)} looks like a header, but those above it like data",
            "Use --no-header if every row is an edge, or --header to begin at that row",
        )
    return None


def _is_like(row: list[str], other: list[str]) -> bool:
    return list(map(is_numeric, row)) == list(map(is_numeric, other))


def _could_be_header(head: Head, row: list[str]) -> bool:
    """Numbers are names only above a matrix."""
    numbers = list(filter(is_numeric, _without_series(row)))
    in_corner = numbers == row[:1] and len(row) > NARROW
    named = not numbers or not row[0] or in_corner or len(set(numbers)) == len(numbers) > 2
    return named and _fills_a_row(head, row) and -1 <= len(row) - head.width <= (not head.spaced)


def _without_series(row: list[str]) -> list[str]:
    """pandas calls the values of an unnamed series `0`, beside the names of its index."""
    return row[:2] if row[2:] == ["0"] else row


def _commented_header(head: Head, lines: list[str], options: ReadOptions) -> list[str] | None:
    """A comment that has the names of `--columns`, or one of the last two that names endpoints."""
    comments = [_COMMENT_MARK.sub("", line) for line in lines[-MAX_TITLE_ROWS:] if line.strip()]
    for distance, text in enumerate(reversed(comments)):
        for mark in head.delimiter, ",", SPACE:
            for names in split(f"{text}\n".encode(), Dialect(mark, "")).texts(1):
                # A sentence can have as many words as a row has fields.
                fits = len(names) == head.width and not any(map(_PROSE.fullmatch, names))
                named = fits and distance < 2 and columns.named_pairs(names)
                if named or columns.has_names(names, options.columns):
                    return names
    return None


def _has_the_form_of_a_header(head: Head, at: int) -> bool:
    """For a row that would pass for data."""
    row, *rest = head.rows[at:]
    if len(row) > 2 and not row[0] and all(other[0] for other in rest):  # above a frame's index
        fractions = any("." in cell and is_numeric(cell) for cell in row)
        return len(set(row[:-1])) == len(row) - 1 and not fractions
    if rest and row[0] in ("0", "1") and row == [str(int(row[0]) + k) for k in range(len(row))]:
        return _numbers_the_columns(head, row, rest)
    row = _without_series(row)
    if len(row) < 2 or any(map(is_numeric, row)):
        return False
    pairs, rest = columns.named_pairs(row) if rest else [], [o for o in rest if o != row]
    names = [row[end] for end in pairs[0]] if pairs else row[:2]
    counts = rest and all(re.fullmatch(rf"\D+{k}", name) for k, name in enumerate(row))
    nouns = any(parts and set(parts) <= columns.NODES for parts in map(columns.words, names))
    if pairs or counts or nouns:
        return not is_like_an_id(names, rest)
    # Plain words above ids that are all written in some other way, such as `Ann Lee` or `TP53`.
    styles, ids = set(map(_style, names)), (cell for other in rest for cell in other[:2])
    plain = len(rest) >= MAX_TITLE_ROWS and "".join(names).replace("_", "").isalpha()
    return plain and styles.isdisjoint(map(_style, ids))


def _style(name: str) -> tuple[bool, ...]:
    return name.replace("_", "").isalpha(), name.islower(), name.isupper(), name.isascii()


def is_like_an_id(names: list[str], rows: list[list[str]]) -> bool:
    """Whether the rows have one of the names, or an id of the same family."""
    cells = {cell[:999] for row in rows for cell in row[:NARROW] if cell and not is_numeric(cell)}
    shapes = set(_VARYING.sub("0", "\n".join(cells)).split("\n"))
    return any(_VARYING.sub("0", name[:999]) in shapes for name in names)


def _numbers_the_columns(head: Head, row: list[str], rest: list[list[str]]) -> bool:
    """Whether `0,1` is what pandas calls unnamed columns, and not an edge."""
    if len(row) < 2 or any(len(other) != len(row) for other in rest):
        return False
    diagonal = {other[at] for at, other in enumerate(rest[: len(row)])}
    if len(row) > NARROW or (head.n_rows == len(row) + 1 > 3 and len(diagonal) == 1):
        flags = {cell for other in rest for cell in other[1:]} <= {"0", "1"}
        return flags or head.n_rows != len(row)  # above a matrix
    if row[0] == "1" or head.spaced:
        return False
    for column in range(len(row)):
        if not any(other[column].isdecimal() for other in rest if other != row):
            return column < 2 or len(rest) > NARROW
    # A list of edges that begins with 0,1 is in order, so it goes on near there.
    goes_on = not {"0", "1", "2"}.isdisjoint(rest[0][:2])
    ids = [cell for other in rest for cell in other[:2]]
    if goes_on and ("0" in ids or ids.count("1") < 2 or len(rest) <= NARROW):
        return False
    if not goes_on and "0" not in ids and len(rest) > NARROW:
        return True
    raise head.refusal(
        "its first row may be an edge, or the numbers that pandas writes above unnamed columns",
        "Use --header if pandas wrote the file, or --no-header if the row is an edge",
    )
