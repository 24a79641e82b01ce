"""A table's first rows, and the dialect that they are written in."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from rwt.errors import OptionError
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import surely_header
from rwt.readers.tables.rows import SPACE, Dialect, split

SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 20
DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", SPACE: "space"}

WHOLE = re.compile(r"[-+]?[0-9]+")
_WRAPPED_PAIR = re.compile(r'" "|\) \(|\] \[')
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?[,;\t ]*[\r\n]')


@dataclass
class Sample:
    dialect: Dialect
    rows: list[list[str]]
    lines: list[int]
    """Of each row, from 0."""
    n_rows: int
    """In the whole first block."""

    @cached_property
    def width(self) -> int:
        """The commonest among the later rows, since the first may be titles."""
        overall = Counter(map(len, self.rows))
        later = Counter(map(len, self.rows[min(len(self.rows) // 2, MAX_TITLE_ROWS) :]))
        return max(later, key=lambda width: (later[width], overall[width]), default=0)

    @property
    def share_split(self) -> float:
        return sum(len(row) > 1 for row in self.rows) / max(len(self.rows), 1)

    @property
    def share_even(self) -> float:
        return sum(len(row) == self.width > 1 for row in self.rows) / max(len(self.rows), 1)

    @cached_property
    def of_integers(self) -> bool:
        """Whether most rows begin with two integers."""
        count = sum(len(row) > 1 and all(map(WHOLE.fullmatch, row[:2])) for row in self.rows)
        return 2 * count >= len(self.rows) > 0

    @property
    def has_named_header(self) -> bool:
        pairs = zip(self.rows[:MAX_TITLE_ROWS], self.rows[1:], strict=False)
        return any(len(row) > 1 < len(below) and surely_header(row) for row, below in pairs)


def delimiter_name(delimiter: str) -> str:
    return DELIMITER_NAMES.get(delimiter, delimiter)


def given_delimiter(source: OpenFile) -> str | None:
    given = source.options.delimiter
    if given is None:
        return None
    if not given or set(given) & set('"\r\n'):
        raise OptionError(f"Bad delimiter {given!r}: expected a character, or `tab` or `space`.")
    spelled = {name: mark for mark, name in DELIMITER_NAMES.items()} | {r"\t": "\t", r"\s+": SPACE}
    return spelled.get(given.lower(), given)


def take_sample(source: OpenFile) -> Sample:
    hint = _EXCEL_HINT.match(source.head)
    delimiter = given_delimiter(source) or (hint[1].decode() if hint else None)
    head = source.head[hint.end() - 1 :] if hint else source.head
    sample = _best_sample(head, delimiter, "")
    if not sample.of_integers and (marks := _marks_in_names(head)):
        sample = _best_sample(head, delimiter, marks)
    return sample


def _best_sample(head: bytes, delimiter: str | None, loose_comments: str) -> Sample:
    def sample(delimiter: str) -> Sample:
        dialect = Dialect(delimiter, loose_comments=loose_comments)
        rows = split(head, dialect)
        lines = rows.lines[:SAMPLE_ROWS].tolist()
        return Sample(dialect, rows.texts(SAMPLE_ROWS), lines, len(rows))

    if delimiter:
        return sample(delimiter)
    spaced = sample(SPACE)
    rivals = [sample(mark) for mark in DELIMITER_NAMES if mark != SPACE and mark.encode() in head]
    rivals = [
        rival
        for rival in rivals
        if rival.share_split >= 0.5
        or rival.share_split > spaced.share_split
        or rival.has_named_header
    ] + ([] if spaced.rows else rivals)
    if not rivals:
        return spaced
    best = max(rivals, key=_merit)
    return spaced if _is_spaced(spaced, best) else best


def _merit(sample: Sample) -> tuple[float, ...]:
    leaves_marks = any(row[0].endswith((",", ";")) for row in sample.rows[-1:])
    return (
        not leaves_marks,
        sample.has_named_header,
        sample.of_integers,
        sample.share_split,
        sample.share_even,
    )


def _is_spaced(spaced: Sample, rival: Sample) -> bool:
    """Whether spaces separate the columns, although most rows have another delimiter too."""
    if not rival.rows:
        return False
    if rival.dialect.delimiter == "\t" and spaced.share_even == 1:
        # Tabs mixed with spaces, or doubled to align the columns.
        doubled = all("" in row[:2] for row in rival.rows)
        if doubled or (rival.share_even < 1 and all(all(row) for row in spaced.rows)):
            return True
    if spaced.share_even == 1 and any(_WRAPPED_PAIR.search(row[0]) for row in rival.rows):
        return True
    if rival.has_named_header:
        return False
    if spaced.of_integers and " " in rival.rows[-1][0]:
        return True
    if rival.dialect.delimiter == "\t" or _has_attributes(rival):
        return False
    return _has_attributes(spaced) or (spaced.has_named_header and spaced.share_even == 1)


def _has_attributes(sample: Sample) -> bool:
    """Whether rows end in a dictionary, as networkx writes them."""
    return any(cell.startswith(("{'", "{}")) for row in sample.rows[-1:] for cell in row[2:])


def _marks_in_names(head: bytes) -> str:
    """`#` and `%` don't begin comments where they begin names: hashtags, URL-encoded titles."""
    marks = ""
    for mark in "#%":
        if mark.encode() in head:
            lines = [line for line in head.decode().splitlines() if line.strip()]
            data = [line for line in lines if not re.match(r"\s*[#%]([\s#%]|$)", line)]
            second = re.compile(rf"([^,;\t]+[,;\t]\s*|\S+\s+)\"?{mark}\w").match
            tight = re.compile(rf"{mark}\w\S*\s*[,;\t ]\s*\S").match
            if (
                any(map(second, data))
                or (len(data) > 1 and all(map(tight, data[1:])))
                or (mark == "%" and any(re.match("(%[0-9A-F]{2}){2}", line) for line in data))
            ):
                marks += mark
    return marks
