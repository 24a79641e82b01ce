"""Which of a text's first rows are titles, which is the header, and where the data begin."""

import re

from rwt.options import ReadOptions
from rwt.readers.building.matrices import NARROW
from rwt.readers.problems import listed
from rwt.readers.tables import columns
from rwt.readers.tables.head import ENOUGH, MAX_TITLE_ROWS, RULE, Head
from rwt.readers.tables.layout import Statements
from rwt.readers.text.rows import Rows
from rwt.readers.text.values import MISSING, is_numeric, read_number

HEADER_ADVICE = "Use --no-header if that row is an edge, or --header if the edges begin below it"
_TYPE = re.compile(r"(?i)-|<\w+>|str(ing)?|text|varchar|integer|long|double|(int|float)(32|64)?")
_COMMENT_MARK = re.compile(r"(?i)^[#%\s]*(fields\b:?\s*)?")  # the keyword is a log's
_PROSE = re.compile(r"(?i)edges|links|graph|network|the|of|[-\d.,:/]+")
# What differs within a family of ids: `node1` has `node7`, and `a` has `k`.
_VARYING = re.compile(r"(?m)\d+|(?<![^\W_])[^\W\d_](?![^\W_])|(?<=[a-z])[A-Z]$")


def find_header(head: Head, text: Rows, options: ReadOptions, keys: list[str]) -> Statements:
    """By its names, or as unlike the rows below, or in a comment, or else by its form.

    `keys` name the further columns that a part's `key=value` folders add.
    """
    rows = head.rows[:MAX_TITLE_ROWS]
    fitting = [at for at, row in enumerate(rows) if _fits(head, row)]
    numeric = [at for at, row in enumerate(rows) if is_numeric(_filled(row)[0])]
    top = min(fitting + numeric, default=0)
    # Without a header, titles are known only above numbers: among words they may be broken rows.
    start = top if top in numeric or any(row[0].endswith(":") for row in rows[:top]) else 0
    if options.header is False or not rows:
        return Statements(start)
    first = next((at for at in fitting if _is_data(head, at)), top + 1)
    if (at := _named_header(head, first, options, keys)) is not None:
        return _below(head, at)
    if unlike := [at for at in fitting if at < first and _could_be_header(rows[at])]:
        at = max(reversed(unlike), key=lambda at: len({*_filled(rows[at])}))
        return _below(head, at, guessed=is_numeric(rows[at][0]))
    if commented := _commented_header(head, text.lines_above(start), options):
        return Statements(start, commented)
    if options.header or _numbers_the_columns(head, top):
        return _below(head, top)
    names = _unknown_names(head, text, top)
    if names and _has_the_form_of_a_header(names, head.rows[top + 1 :]):
        return _below(head, top, guessed=True)
    note = "took its first row for an edge; if it is a header, use --header"
    return Statements(start, note=note if names and rows[top + 2 :] else None)


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def _below(head: Head, at: int, guessed: bool = False) -> Statements:
    """The header is row `at`. A rule, or a row of types or units, may stand under it."""
    row, *rest = head.rows[at + 1 :] or [[]]
    # The two ends have one type, and in a graph of types the names would come again.
    typed = rest and row[:1] == row[1:2] and _TYPE.fullmatch(row[0])
    types = typed and not any(row[0] in other for other in rest)
    return Statements(at + 1 + bool(types or RULE.fullmatch("".join(row))), head.rows[at], guessed)


def _fits(head: Head, row: list[str]) -> bool:
    """Whether a row is about as wide as the table, and is no title or line such as `Author: us`."""
    as_wide = len(row) - head.width in ((-2, -1, 0) if head.spaced else (-1, 0, 1))
    return as_wide and len(_filled(row)) >= min(head.width, 2) and not row[0].endswith(":")


def _is_data(head: Head, at: int) -> bool:
    """Whether a row has numbers wherever the later rows do, or else shares ids with them."""

    def is_value(cell: str) -> bool:
        """A matrix's entries may be `TRUE` or `inf`, too."""
        return is_numeric(cell) or (head.width > 2 and read_number(cell, ".") is not None)

    row = head.rows[at]
    later = [other for other in head.later if other != row]
    if len(row) > 2 and not row[0] and all(other[0] for other in head.rows[at + 1 :]):
        return False  # a frame's index has no name
    for column, cell in enumerate(row[:32]):
        if not cell or cell in MISSING or is_value(cell):
            continue
        below = {other[column] for other in later if other[column:]} - MISSING - {""}
        if below and all(map(is_value, below)):
            ids = {name for other in head.rows[at + 1 :] if other != row for name in other[:2]}
            shared = not ids.isdisjoint(_filled(row[:2])) and ids.isdisjoint(row[2:])
            return shared and not any(map(columns.names_a_measure, row[2:]))
    return True


def _named_header(head: Head, first: int, options: ReadOptions, keys: list[str]) -> int | None:
    """The row with the names of `--columns` or of endpoints. The data seem to begin at `first`."""
    rows = head.rows
    # Among numbers, the header of a second table stands out however far down it is.
    for at, row in enumerate(rows if rows[-1][0].isdecimal() else rows[:MAX_TITLE_ROWS]):
        names = [*row, *keys]
        if columns.has_names(names, options.columns):
            return at
        is_sentence = head.spaced and len(row) > head.width + 1
        if row[0].isdecimal() or is_sentence or not columns.names_endpoints(names):
            continue
        ends = {names[end] for end in columns.named_pairs(names)[0]}
        # A row with both names is the header of another part, whatever its other columns.
        below = {cell for other in rows[at + 1 :] if not ends <= {*other, *keys} for cell in other}
        if not options.header and ends <= below:
            return None
        forms = [list(map(is_numeric, other)) for other in rows[first:at] if _fits(head, other)]
        is_shared = any(other[0] in below for other in rows[first:at] if other[0])
        if options.header or not (is_shared or list(map(is_numeric, rows[-1])) in forms):
            return at
        doubt = f"the row {listed(row)} looks like a header, but those above it like data"
        raise head.refusal(doubt, HEADER_ADVICE)
    return None


def _could_be_header(row: list[str]) -> bool:
    """Numbers are names only above a matrix or a frame, and then they all differ."""
    numbers = list(filter(is_numeric, row))
    # A matrix's first row begins with an empty cell too, if its diagonal is blank.
    may_name = (len(row) > 3 or row[2:] == ["0"]) if row[0] else "." not in "".join(numbers)
    return not numbers or (may_name and len(set(numbers)) == len(numbers))


def _commented_header(head: Head, lines: list[str], options: ReadOptions) -> list[str] | None:
    """One of the last two comments, if it has the names of `--columns` or of endpoints."""
    for line in reversed(list(filter(str.strip, lines))[-2:]):
        for mark in head.delimiter, ",", None:
            names = [name.strip(' "') for name in _COMMENT_MARK.sub("", line).split(mark)]
            # A sentence can have as many words as a row has fields.
            fits = len(names) == head.width and not any(map(_PROSE.fullmatch, names))
            if (fits and columns.named_pairs(names)) or columns.has_names(names, options.columns):
                return names
    return None


def _unknown_names(head: Head, text: Rows, at: int) -> list[str]:
    """The endpoints in a row of words, unless the rows below have either or one of its family."""
    row = head.rows[at]
    pairs = columns.named_pairs(row)
    names = [row[end] for end in pairs[0]] if pairs else _filled(row)[:2]
    if len(names) < 2 or any(map(is_numeric, row[:2] if row[2:] == ["0"] else row)):
        return []
    ids = {cell[:999] for other in head.rows[at:] if other != row for cell in other[:NARROW]}
    families = _VARYING.sub("0", "\n".join(ids - {*filter(is_numeric, ids)})).split("\n")
    if any(_VARYING.sub("0", name[:999].strip()) in families for name in names):
        return []
    return [] if any(text.without(row).fields.equal_to(name).any() for name in names) else names


def _has_the_form_of_a_header(names: list[str], rows: list[list[str]]) -> bool:
    """Words for nodes, a pair such as `_c0,_c1`, or plain words above ids in some other style."""

    def style(name: str) -> tuple[bool, ...]:
        return name.replace("_", "").isalpha(), name.islower(), name.isupper(), name.isascii()

    nouns = any(parts and set(parts) <= columns.NODES for parts in map(columns.words, names))
    counting = all(re.fullmatch(rf"\D+{k}", name) for k, name in enumerate(names))
    plain = len(rows) >= MAX_TITLE_ROWS and all(style(name)[0] for name in names)
    styles = {style(cell) for row in rows for cell in _filled(row)[:2]}
    paired = bool(rows and (counting or columns.named_pairs(names)))
    return nouns or paired or (plain and styles.isdisjoint(map(style, names)))


def _numbers_the_columns(head: Head, at: int) -> bool:
    """Whether a row such as `0,1` is what pandas calls unnamed columns, and not an edge."""
    row, *rest = head.rows[at:]
    names, rest = _filled(row), [other for other in rest if other != row]
    counts = list(map(str, range(len(names) + 1)))
    if not rest or len(names) < 2 or names not in (counts[:-1], counts[1:]) or row[head.width :]:
        return False
    diagonal = {other[k] for k, other in enumerate(rest[: len(row)]) if other[k:]}
    if len(names) > NARROW or (len(rest) == len(names) > 2 and len(diagonal) == 1):
        flags = {cell for other in rest for cell in other[1:]} <= {"0", "1"}
        in_a_matrix = head.n_rows == at + len(names) and is_numeric(_filled(rest[0])[0])
        return flags or not in_a_matrix
    if names[0] == "1":
        return False
    below = list(zip(*(other[row.index("0") :] for other in rest), strict=False))
    judged = below[: len(names) if len(rest) > NARROW else 2]
    if not all(any(map(str.isdecimal, cells)) for cells in judged):
        return True  # whole numbers above words, dates or fractions
    cells = (cell for pair in zip(*below[:2], strict=True) for cell in pair)
    ends = [int(cell[:20]) for cell in cells if cell.isdecimal()]
    if is_first_edge(ends, head.spaced):
        return False
    is_sorted = ends[::2] == sorted(ends[::2])
    if 0 not in ends and min(ends[:2]) > 2 and len(rest) > NARROW and not is_sorted:
        return True
    raise head.refusal("its first row may be what pandas calls unnamed columns", HEADER_ADVICE)


def is_first_edge(ends: list[int], spaced: bool) -> bool:
    """Whether `0,1` is plainly an edge, going by the ends of the rows below it."""
    # A list that begins so is in some order: each next edge has a low or an earlier node.
    starts = range(0, min(len(ends), 2 * ENOUGH), 2)
    goes_on = all(min(ends[k : k + 2]) <= k + 2 or {*ends[k : k + 2]} & {*ends[:k]} for k in starts)
    if spaced:  # as pandas seldom writes, and people often type
        return goes_on or len(ends) < 2 * MAX_TITLE_ROWS
    # Under pandas's header, sorted edges may also begin at node 1.
    from_one = ends[:1] == [1] and ends.count(1) > 1 and 0 not in ends and len(ends) > 2 * NARROW
    return goes_on and not from_one
