"""The line of counts that Matrix Market, METIS and DIMACS files begin with."""

from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Dialect, split, whole_number


def first_row(source: OpenFile, dialect: Dialect) -> tuple[list[str], int]:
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
    return Unreadable(
        f"it declares {stated:,} {things} but has {found:,}, so it is damaged or cut short; "
        "if it is a plain list of edges, use --format edges"
    )
