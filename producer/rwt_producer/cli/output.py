"""Results go to stdout; progress and notices go to stderr. Users' text stays text in both."""

import csv
import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from itertools import chain
from types import SimpleNamespace

import typer

from rwt.display import Result, Row, Table, cell_text, printable

_LINES = csv.writer(SimpleNamespace(write=str))  # whose `writerow` returns the line


class ExitCode(IntEnum):
    NOT_SIMILAR = 1
    BAD_INPUT = 2
    SERVICE = 3
    SOME_FAILED = 4
    UNEXPECTED = 5
    # As a shell reports any program that these signals end.
    INTERRUPTED = 130
    CLOSED_PIPE = 141


def notice(message: str) -> None:
    print(f"rwt: {printable(message)}", file=sys.stderr)


class NoticeHandler(logging.Handler):
    """Shows what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


def fail_on(problems: list[str]) -> None:
    """End a `--check`: if there are problems, tell each in a line and exit with 1."""
    for problem in problems:
        notice(f"check failed: {problem}.")
    if problems:
        raise typer.Exit(ExitCode.NOT_SIMILAR)


def print_result(result: Result, as_json: bool, as_csv: bool = False) -> None:
    if as_json:
        print_json(result.to_dict())
    elif as_csv:
        print_csv(result.header, result.rows())
    else:
        print_tables(result.summary(), result.tables())


def print_tables(summary: str, tables: Iterable[Table]) -> None:
    """The summary, if there is one, and then the tables, with blank lines between."""
    if summary:
        print(printable(summary))
    for number, table in enumerate(tables):
        if summary or number:
            print()
        print_table(*table)


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def print_fields(fields: Mapping[str, object]) -> None:
    """One record, a field a line."""
    print_table(None, [(name.replace("_", " "), _cell(value)) for name, value in fields.items()])


def print_table(header: Sequence[str] | None, rows: Iterable[Row]) -> None:
    """Aligned columns, with numbers to the right. No cell is ever cut short."""
    from rich.cells import cell_len

    body = list(rows)
    numeric = [type(value) in (int, float) for value in body[0]] if body else []
    lines = [[_cell(value) for value in row] for row in ([header] if header else []) + body]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [
            gap + cell if numeric and numeric[column] else cell + gap
            for column, (cell, gap) in enumerate(zip(line, gaps, strict=True))
        ]
        print("  ".join(cells).rstrip())


def print_csv(header: Sequence[str], rows: Iterable[Row]) -> None:
    sys.stdout.writelines(f"{csv_line(row)}\n" for row in chain([header], rows))


def csv_line(row: Row) -> str:
    """Without the line's end. The writer quotes a bare CR only if its lines end in CR LF."""
    cells = (csv_text(cell) if isinstance(cell, str) else cell for cell in row)
    line: str = _LINES.writerow(cells).removesuffix("\r\n")
    return line


def csv_text(text: str, for_stdout: bool = True) -> str:
    """Text that is no formula to a spreadsheet, and no command to a terminal."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        text = f"'{text}"  # spreadsheets take a leading apostrophe to mean text
    is_risky = for_stdout and not text.isprintable() and sys.stdout.isatty()
    return printable(text) if is_risky else text


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar with the time left, when stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(description)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _cell(value: object) -> str:
    return printable(cell_text(value))
