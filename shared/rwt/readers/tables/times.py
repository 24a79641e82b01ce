"""Which column of an edge table holds the times, for the commands that follow a graph in time."""

from rwt.options import ReadOptions
from rwt.readers.problems import Unreadable
from rwt.readers.tables import columns
from rwt.readers.tables.contents import CLOCK, DATES, EMPTY, SECONDS, Column


class TimedOptions(ReadOptions, frozen=True):
    """Asks a table for each row's time as well."""

    time_column: str | int | None = None
    """A name or a position. None leaves the column to be found."""


def wants_times(options: ReadOptions) -> bool:
    return isinstance(options, TimedOptions)


def given_time_column(options: ReadOptions) -> str | int | None:
    return options.time_column if isinstance(options, TimedOptions) else None


def clear_time_column(table: list[Column], options: ReadOptions) -> int | None:
    """As given, or as named, or the one column of dates. The endpoints are among the others."""
    names = [column.name for column in table]
    if (given := given_time_column(options)) is not None:
        return columns.require_column(given, names, "--time-column")
    ends = {at for pair in columns.named_pairs(names)[:1] for at in pair}
    named = columns.time_column(["" if at in ends else name for at, name in enumerate(names)])
    dated = [c.at for c in table if c.at not in ends and c.kind in (DATES, SECONDS)]
    return named if named is not None or len(dated) != 1 else dated[0]


def remaining_time_column(rest: list[Column], is_konect: bool) -> int:
    """The only column beside the endpoints, or the one after a weight as in KONECT."""
    named = any(column.name for column in rest)
    rest = [c for c in rest if c.kind not in (EMPTY, CLOCK) and (c.name or not named)]
    if not named and [column.at for column in rest] == [2, 3]:
        return 3
    if len(rest) != 1 or is_konect or columns.names_a_measure(rest[0].name):
        raise Unreadable("no column is named for a time; choose one with --time-column")
    return rest[0].at


def with_clock(table: list[Column], first: int, spaced: bool) -> tuple[int, ...]:
    """Where spaces split the rows, a time takes several columns: date, time of day, and zone."""
    last = first
    while spaced and last + 1 < len(table) and table[last + 1].kind == CLOCK:
        last += 1
    return tuple(range(first, last + 1))
