"""The layout of a text table: how its lines are split, its header, and how its rows may vary."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rwt.errors import OptionError
from rwt.readers.problems import Unreadable, listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import ROLES, about_nodes, names_endpoints, words
from rwt.readers.tables.endpoints import are_one_set
from rwt.readers.tables.head import ATTRIBUTES, CLOCK, SAMPLE_ROWS, TEXT, WHOLE, Head
from rwt.readers.tables.header import HEADER_ADVICE, find_header
from rwt.readers.tables.layout import Layout, Statements, decide
from rwt.readers.text.rows import SPACE, Dialect, Rows, split, whole_number
from rwt.readers.text.values import decimal_mark

_KONECT = re.compile(r"(?m)\s*%\s*(sym|asym|bip)\b *(\w*) *$(?:\s*%\s*(\d{1,18})\s+\d+\s+\d)?")
_SNAP_COUNTS = re.compile(r"(?im)^#\s*nodes:\s*(\d{1,18})\W+edges:\s*(\d{1,18})\b")
_SAYS_DIRECTED = re.compile(r"(?im)^#\s*directed\b(?!\W*(false|no|0)\b)|\A\s*%\s*asym\b")
_COUNTS = re.compile(r"([1-9][0-9]{0,9})(( \1)? [1-9][0-9]{0,9})?")
MAX_COLUMNS = 100_000
_JUDGED_BYTES = 2**19
DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", "\1": "^A", SPACE: "space"}
_SPELLED = {name.lower(): mark for mark, name in DELIMITERS.items()} | {r"\t": "\t", r"\s+": SPACE}
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?[,;\t ]*(?=[\r\n])')
_FIRST_LINES = re.compile(rb"\A(?:(?>(?:\s*[#%][^\r\n]*)*)\s*+[^\r\n]*[\r\n]){0,60}")
# What is left where a row was split at the wrong mark: half a bracket, or two ids in one cell.
_TORN = re.compile(r"""[,;|]$|" "|[)\]][ ;|\t][(\[]| \{['}]|^-?\d+(\s+-?\d+\b|;\d|,\d+,)""")


def text_layout(source: OpenFile, keys: Mapping[str, str]) -> Layout:
    """`keys` are the further columns that the first part's `key=value` folders add."""
    text, options = first_rows(source, may_be_one_column=bool(keys)), source.options
    head = _head(text, source)
    stated = find_header(head, text, options, list(keys))
    _read_comments("\n".join(text.lines_above(stated.start)), head.width, stated)
    if options.header is None and not (stated.header or stated.konect or stated.nodes):
        _read_counts(head, len(text) - stated.start - 1, stated)
    header, start = stated.header, stated.start
    may_name_an_end = head.width == 1 or any(ROLES.intersection(words(key)) for key in keys)
    if keys and may_name_an_end and not (header or options.columns):
        raise Unreadable(
            f"its folders name {listed(keys)}, but its parts show no header; use --header if they "
            "have one, or give the endpoints with --columns, counting the folders' columns last"
        )
    # The comments below a header belong to the data, where they may be doubted.
    above = text.lines_above(start)
    while start and above and re.match(r"\s*([#%]|$)", above[-1]):
        above.pop()

    below = text.take(np.arange(len(text)) >= start).without(header)
    first_key = len(header) or head.width
    below = below.with_cells(keys.values(), first_key)
    body = head if below is text else _head(below, source)
    if header:
        body = replace(body, names=_aligned([*header, *keys], body, "".join(above[-1:])))
    body.width = head.width + len(keys)
    layout = decide(body, options, stated)
    layout.header, layout.dialect, layout.preamble = header, text.dialect, source.top(len(above))
    layout.decimal, layout.first_key = _decimal(body, layout), first_key
    stated.guessed &= layout.ends == (0, 1) and not (layout.matrix or options.columns)
    if stated.guessed and not about_nodes(header[:2]):
        stated.note = f"took {listed(header)} as a header; --no-header reads it as an edge"
    layout.widths = layout.widths if options.columns or layout.matrix else _widths(body)
    return layout


def _head(text: Rows, source: OpenFile) -> Head:
    rows = text.texts(Head.size(len(text.fields.starts) // max(len(text), 1)))
    n_rows, delimiter = len(text) if source.ends_with_head else None, text.dialect.delimiter
    return Head(rows, n_rows, [], delimiter, lambda at: text.column(at).take(slice(SAMPLE_ROWS)))


def _read_comments(comments: str, width: int, stated: Statements) -> None:
    stated.directed = bool(_SAYS_DIRECTED.search(comments))
    if konect := _KONECT.match(comments):
        stated.konect, stated.edges = konect[1], int(konect[3]) if konect[3] else None
        stated.weighted = konect[2] not in ("unweighted", "dynamic") and width > 2
    elif snap := _SNAP_COUNTS.search(comments):
        stated.nodes, stated.edges = int(snap[1]), int(snap[2])


def _read_counts(head: Head, n_seen: int, stated: Statements) -> None:
    """From a first row such as `nodes edges`, if it is unlike an edge and the rows bear it out."""
    first, *rows = head.rows[stated.start :] or [[]]
    if len(rows) < 2 or not _COUNTS.fullmatch(" ".join(first)):
        return
    nodes, edges = int(first[0]), int(first[-1])
    ids = {whole_number(cell) for row in rows for cell in row[:2]}
    named = ids == {None}
    within = named or all(node is not None and node <= nodes for node in ids)
    counted = bool(head.n_rows) and edges == n_seen
    # As an edge, the row would lead to a node unlike all others, be a loop, or lack a field.
    unlike = named or len(first) < head.width or (within and (edges > nodes + 1 or first[2:]))
    if len(first) == 1:
        stated.in_first_row = head.width > 1 and (within or counted or not head.n_rows)
    elif unlike and (counted or (within and not head.n_rows and edges > max(n_seen, nodes))):
        stated.nodes, stated.edges, stated.in_first_row = nodes, edges, True
    elif named or (within and n_seen > 5 and (counted or (nodes in ids and edges > nodes + 1))):
        raise head.refusal("its first row may count the nodes and the edges", HEADER_ADVICE)
    if stated.in_first_row:
        stated.start += 1
        stated.note = "took its first row for counts; --no-header reads it as an edge"
    elif counted and within:
        stated.note = "took its first row for an edge; if it gives the counts, use --header"


def _aligned(names: list[str], body: Head, line: str) -> list[str]:
    """The names from the header's `line`, with room for the fields that have no name."""
    for column in body.columns[1:] if body.spaced else ():
        if len(names) < body.width and column.kind == CLOCK:
            names.insert(column.at, "")  # the time of day, after its date
    if len(names) == body.width - 1 > 1:  # R and pandas give the column of row names no name
        first, second, third = body.columns[:3]
        numbered = first.counts_rows and are_one_set(second, third)
        marked = line.startswith(('"', " "))
        labelled = first.kind == TEXT != second.kind and body.width > 3
        if first.is_distinct and (marked or numbered or labelled or first.values & {*names}):
            names.insert(0, "")
    return names


def _widths(body: Head) -> tuple[int, int]:
    """Where rows differ in length, a name may hold the delimiter, or they are adjacency lists."""
    named = max((at + 1 for at, name in enumerate(body.names) if name), default=0)
    unnamed = [column.kind for column in body.columns[named or 2 : 32]]
    if named:
        has_split_names = body.spaced and TEXT in unnamed[: body.width - named]
        return 2, named if has_split_names else max(named, body.width)
    if body.spaced and unnamed[1:][-1:] == [ATTRIBUTES]:  # networkx doesn't quote its names
        return 2, 2
    if len(unnamed) == 1 and unnamed[0] not in (TEXT, WHOLE):
        return 2, 3  # a weight or a time, which no list of nodes has
    remarks = not body.spaced and unnamed[:1] != [WHOLE]
    return 2 if remarks else body.width, max(body.width, 2)


def _decimal(body: Head, layout: Layout) -> str:
    """A semicolon stands between columns where a comma stands before fractions."""
    at, width = (layout.matrix.first, 99) if layout.matrix else (layout.weight_column, 1)
    cells = [] if at is None else [cell for row in body.rows for cell in row[at : at + width]]
    return decimal_mark(cells) or ("," if body.delimiter == ";" and "," in "".join(cells) else "")


def first_rows(source: OpenFile, may_be_one_column: bool = False) -> Rows:
    """The file's first block, split in the dialect that suits it best."""
    hint = _EXCEL_HINT.match(source.head)
    text = source.head[hint.end() :] if hint else source.head
    given = given_delimiter(source) or (hint[1].decode() if hint else None)
    top = _FIRST_LINES.findall(text, 0, _JUDGED_BYTES)[0] or text[:_JUDGED_BYTES] + b"\n"
    loose = "".join(mark for mark in "#%" if _begins_names(mark, text, top))
    top = text[:_JUDGED_BYTES] + b"\n" if loose else top
    marks = [given] if given else [mark for mark in DELIMITERS if mark.encode() in top] or [SPACE]
    if may_be_one_column and not given and not any(m.encode() in source.top(1) for m in marks):
        marks = [","]
    rows = split(text, Dialect(_best(marks, top, loose), loose_comments=loose))
    if rows.widths.max(initial=0) > MAX_COLUMNS:
        line = int(rows.lines[rows.widths.argmax()]) + 1
        raise Unreadable(f"a table may have at most {MAX_COLUMNS:,} columns", line)
    return rows


def given_delimiter(source: OpenFile) -> str | None:
    given = source.options.delimiter
    if given is not None and (not given or set(given) & set('"\r\n')):
        raise OptionError(f"Bad delimiter {given!r}: expected a character, or `tab` or `space`.")
    return given and _SPELLED.get(given.lower(), given)


def _best(marks: list[str], top: bytes, loose: str) -> str:
    """The first that splits most rows cleanly, but rather one under which a header has sense."""
    if len(marks) == 1:
        return marks[0]
    heads = {m: Head(split(top, Dialect(m, loose_comments=loose)).texts(100)) for m in marks}
    even = {mark for mark in marks if len(set(map(len, heads[mark].rows))) == 1}

    def merit(mark: str) -> tuple[bool, ...]:
        head, by_mark = heads[mark], mark != SPACE
        cut = sum(len(row) > 1 for row in head.later)
        torn = sum(any(map(_TORN.search, row[:2])) for row in head.later)
        aligns = mark == "\t" and mark not in even and SPACE in even  # tabs mixed with spaces
        splits = 2 * cut > len(head.later) and not aligns
        named = splits and any(map(names_endpoints, head.rows[:-1][:5]))
        return splits, named and by_mark, 2 * torn < cut, named, by_mark, mark in even

    return max(marks, key=merit)


def _begins_names(mark: str, text: bytes, top: bytes) -> bool:
    """Whether the mark begins hashtags or URL-encoded titles in the rows, and so not comments."""
    if (last := text.rfind(mark.encode())) < 0:
        return False
    lines = (text if last > len(top) else top).decode().splitlines()
    data = [line for line in lines if not re.match(r"\s*([#%]([\s#%]|$)|$)", line)]
    second = re.compile(rf"([^,;|\t]+[,;|\t]\s*|\S+\s+)\"?{mark}[^\W\d]|(%[0-9A-F]{{2}}){{2}}")
    first = re.compile(rf"{mark}\w\S*\s*[,;|\s]\s*\S")
    numbers = 2 * sum(bool(re.match(r"\s*\d+[,;|\s]+\d+\b", line)) for line in data) >= len(data)
    always_first = len(data) > 1 and all(map(first.match, data[1:]))
    return not numbers and (always_first or any(map(second.match, data)))
