"""Excel and OpenDocument workbooks. A sheet becomes text, which is read as any other table is."""

import re
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from rwt.readers.building.edges import Edges
from rwt.readers.formats import adjlist, detect, table
from rwt.readers.problems import Empty, Unreadable, damaged
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import columns

_GRAPH_NAME = re.compile(r"(?i)edge|link|adjacen|connection")
_HEAD_ROWS = 12


def read(source: OpenFile) -> Edges:
    sheet = _sheet(source)
    reader = adjlist if detect(sheet) == "adjlist" else table
    edges: Edges = reader.read(sheet)
    edges.remarks.details |= {"delimiter": None, "format": "excel"}
    return edges


def _sheet(source: OpenFile) -> OpenFile:
    with damaged("workbook"):
        try:
            book = CalamineWorkbook.from_filelike(source.seekable())
        except CalamineError as error:
            raise Unreadable(f"it is no workbook, or is locked or damaged ({error})") from error
        wanted = source.options.member
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = [wanted] if wanted in book.sheet_names else names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        sheets = {name: sheet for name, sheet in sheets.items() if sheet.width > 1}
    if not sheets:
        raise Empty("no sheet has two columns")
    likely = [name for name, sheet in sheets.items() if _shows_a_graph(sheet, source)]
    likely = likely or list(filter(_GRAPH_NAME.search, sheets))
    chosen = source.choose_member("sheet", list(sheets), likely)
    return table.as_text(source, sheets[chosen].iter_rows())


def _shows_a_graph(sheet: CalamineSheet, source: OpenFile) -> bool:
    """Whether a header names the endpoints, or the rows have the names of the columns."""
    top = islice(filter(any, sheet.iter_rows()), _HEAD_ROWS)
    rows = [list(map(table.cell_text, row)) for row in top]
    if str in map(type, source.options.columns or ()):
        return any(columns.has_names(row, source.options.columns) for row in rows)
    side = [row[0] for row in rows]
    matrix = any(row[1 : len(side) - at] == side[at + 1 :] for at, row in enumerate(rows[:-3]))
    return (matrix and len(set(side)) > 3) or any(map(columns.named_pairs, rows))
