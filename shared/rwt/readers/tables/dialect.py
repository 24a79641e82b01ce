"""How a text table's lines are split: its delimiter, and which marks begin comments."""

import re

from rwt.errors import OptionError
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import names_endpoints
from rwt.readers.tables.head import Head
from rwt.readers.text.rows import SPACE, Dialect, Rows, split

MAX_COLUMNS = 100_000
_JUDGED_BYTES = 2**19
DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", "\1": "^A", SPACE: "space"}
_SPELLED = {name.lower(): mark for mark, name in DELIMITERS.items()} | {r"\t": "\t", r"\s+": SPACE}
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?[,;\t ]*(?=[\r\n])')
_FIRST_LINES = re.compile(rb"\A(?:(?>(?:\s*[#%][^\r\n]*)*)\s*+[^\r\n]*[\r\n]){0,60}")
# What is left where a row was split at the wrong mark: half a bracket, or two ids in one cell.
_TORN = re.compile(r"""[,;|]$|" "|[)\]][ ;|\t][(\[]| \{['}]|^-?\d+(\s+-?\d+\b|;\d|,\d+,)""")


def first_rows(source: OpenFile) -> Rows:
    """The file's first block, split in the dialect that suits it best."""
    hint = _EXCEL_HINT.match(source.head)
    text = source.head[hint.end() :] if hint else source.head
    given = given_delimiter(source) or (hint[1].decode() if hint else None)
    top = _FIRST_LINES.findall(text, 0, _JUDGED_BYTES)[0] or text[:_JUDGED_BYTES] + b"\n"
    loose = "".join(mark for mark in "#%" if _begins_names(mark, text, top))
    marks = [given] if given else [mark for mark in DELIMITERS if mark.encode() in top] or [SPACE]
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
