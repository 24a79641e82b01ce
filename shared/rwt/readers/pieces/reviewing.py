"""Checking the pieces' reports against each other, and the checks that need the whole table."""

from collections.abc import Sequence

from msgspec.structs import replace

from rwt.graph import MAX_NODES
from rwt.readers.building.edges import Remarks
from rwt.readers.building.layers import weight_notes
from rwt.readers.pieces.letters import Report
from rwt.readers.pieces.shards import Counts
from rwt.readers.pieces.table import Piece, RetryHints, SurveyedTable
from rwt.readers.problems import Empty, Unreadable
from rwt.readers.tables.gathering import require_true_header
from rwt.readers.tables.spelling import doubts, stripped


def review(table: SurveyedTable, reports: Sequence[Report]) -> RetryHints | dict[int, Piece]:
    """Hints with which to start anew, or else the pieces to read again, if any.

    Raises the first problem in the table's order.
    """
    again: dict[int, Piece] = {}
    lines, is_sound = 0, True
    for at, (piece, report) in enumerate(zip(table.pieces, reports, strict=True)):
        if not piece.start:
            lines, is_sound = 0, True
        elif (
            not table.is_parquet
            and (before := reports[at - 1]).sizes
            and before.end != report.begin
        ):
            again[at], is_sound = replace(piece, start=before.end), False
            continue
        if is_sound and report.hints:
            return report.hints
        if is_sound and report.problem and not again:
            raise problem_in(report, lines)
        is_sound &= bool(report.sizes)
        lines += report.lines
    for at, (piece, report) in enumerate(zip(table.pieces, reports, strict=True)):
        if at not in again and sum(report.sizes) > piece.room:
            again[at] = replace(piece, room=sum(report.sizes))
    return again


def check_rows(table: SurveyedTable, reports: Sequence[Report]) -> list[str]:
    """Once all pieces are read: raise what one process would raise, or give its notes."""
    odd_ids = list(dict.fromkeys(name for report in reports for name in report.odd_ids))
    require_true_header(table.layout, lambda names: not set(names).isdisjoint(odd_ids))
    if not any(any(report.arcs) for report in reports):
        raise Empty("it has a header but no edges" if table.layout.header else "it has no edges")
    notes = [report.note for report in reports if report.note][:1]
    unweighted = sum(report.unweighted_rows for report in reports)
    notes += filter(None, [table.layout.stated.note, *doubts(stripped(odd_ids))])
    return notes + weight_notes(table.choice, table.options, unweighted, 0)


def check_graph(table: SurveyedTable, counts: Sequence[Counts], n_edges: int) -> list[str]:
    """The same, once all shards are built."""
    connected, isolated, arcs, loops, uneven = map(sum, zip(*counts, strict=True))
    if (n_nodes := connected + isolated) > MAX_NODES:
        raise Unreadable(f"it has more than {MAX_NODES:,} nodes")
    stated = Remarks(table.layout.stated.nodes, table.layout.stated.edges)
    notes = weight_notes(table.choice, table.options, 0, uneven)
    return notes + stated.count_notes(n_nodes, n_edges, arcs // 2, loops)


def problem_in(report: Report, lines_before: int = 0) -> Unreadable:
    assert report.problem
    cause, part, line = report.problem
    problem = Unreadable(cause, None if line is None else lines_before + line)
    problem.part = part
    return problem
