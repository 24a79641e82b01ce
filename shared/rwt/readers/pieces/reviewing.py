"""Checking the pieces' reports against each other."""

from collections.abc import Sequence

from msgspec.structs import replace

from rwt.readers.pieces.letters import Report
from rwt.readers.pieces.table import Lessons, Piece, Table
from rwt.readers.problems import Empty, Unreadable


def review(table: Table, reports: Sequence[Report]) -> Lessons | dict[int, Piece]:
    """Lessons with which to start anew, or else the pieces to read again, if any.

    Raises the first problem in the table's order.
    """
    again: dict[int, Piece] = {}
    lines, is_sound = 0, True
    for at, (piece, report) in enumerate(zip(table.pieces, reports, strict=True)):
        if not piece.start:
            lines, is_sound = 0, True
        elif (
            (before := reports[at - 1]).sizes
            and before.end != report.begin
            and not table.is_parquet
        ):
            again[at], is_sound = replace(piece, start=before.end), False
            continue
        if is_sound and report.lessons:
            return report.lessons
        if is_sound and report.problem and not again:
            raise problem_in(report, lines)
        is_sound &= bool(report.sizes)
        lines += report.lines
    for at, (piece, report) in enumerate(zip(table.pieces, reports, strict=True)):
        if at not in again and sum(report.sizes) > piece.room:
            again[at] = replace(piece, room=sum(report.sizes))
    if not (again or any(any(report.arcs) for report in reports)):
        raise Empty("it has a header but no edges" if table.layout.header else "it has no edges")
    return again


def problem_in(report: Report, lines_before: int = 0) -> Unreadable:
    assert report.problem
    cause, part, line = report.problem
    problem = Unreadable(cause, None if line is None else lines_before + line)
    problem.part = part
    return problem
