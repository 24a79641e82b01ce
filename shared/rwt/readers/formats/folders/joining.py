"""A folder of parts as one open file, from whose first rows the layout of all parts is decided."""

import re
from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property

import msgspec

from rwt.options import ReadOptions
from rwt.readers import formats
from rwt.readers.formats.folders.parts import Folder, Part, in_part, list_parts
from rwt.readers.problems import Empty, Unreadable, listed
from rwt.readers.streams.archives import open_source
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import ROLES, names_endpoints, words
from rwt.readers.tables.dialect import DELIMITERS, given_delimiter
from rwt.readers.text.values import is_numeric


class OpenFolder(OpenFile):
    """Its text is that of all the parts, with the columns of their `key=value` folders."""

    def __init__(self, folder: Folder, parts: list[Part], options: ReadOptions) -> None:
        super().__init__("parts", iter(()), options, encoding="utf-8")
        self.file_system, self.parts = folder.file_system, parts
        self.first_lines: list[int] = []
        """For each part that has been reached, the line of the whole text on which it begins."""

    @contextmanager
    def open_part(self, part: Part) -> Iterator[OpenFile]:
        with in_part(part), self.file_system.open(part.path, "rb") as file:
            yield open_source(file, part.name, self.options)

    @cached_property
    def first_part(self) -> OpenFile:
        """The first that isn't empty once it is unpacked. Only its start is kept."""
        for part in self.parts:
            with self.open_part(part) as source:
                if source.start:
                    self.parts = self.parts[self.parts.index(part) :]
                    return replace(source, rest=iter([source.start]), file=None)
        raise Empty("its parts are all empty")

    def joined_blocks(self, kind: str) -> Generator[bytes, None, None]:
        first, line = self.first_part, 1
        top = _top_line(first)
        delimiter = given_delimiter(first) or next((m for m in DELIMITERS if m in top), ",")
        has_header = kind == "edges" and self._is_header(top, delimiter)
        ends = [key for key in self.parts[0].keys if ROLES.intersection(words(key))]
        if kind == "edges" and ends and not (has_header or self.options.columns):
            raise Unreadable(
                f"its folders name {listed(ends)}, but its parts have no header; give the "
                "endpoints with --columns, counting the folders' columns last"
            )
        for part in self.parts:
            self.first_lines.append(line)
            with self.open_part(part) as source:
                blocks: Iterator[bytes] = source.blocks()
                if part.keys and has_header and _top_line(source) == top:
                    yield with_cells(f"{top}\n".encode(), part.keys, delimiter)
                    blocks, line = source.blocks(skip_lines=1), line + 1
                for block in map(_with_newlines, blocks):
                    line += block.count(b"\n")
                    if kind == "jsonl" and part.keys:
                        block = block.replace(b"}\n", b",%b\n" % msgspec.json.encode(part.keys)[1:])
                    elif kind == "edges":
                        block = with_cells(block, part.keys.values(), delimiter)
                    yield block

    def _is_header(self, top: str, delimiter: str) -> bool:
        """It names the endpoints, or has words above numbers, or begins the last part too."""
        cells, keys = [cell.strip(' "') for cell in top.split(delimiter)], self.parts[0].keys
        if self.options.header is not None or not keys or names_endpoints([*cells, *keys]):
            return self.options.header is not False
        below = self.first_part.top(2).decode().removeprefix(top).split(delimiter)
        with self.open_part(self.parts[-1]) as last:
            repeated = len(self.parts) > 1 and _top_line(last) == top
        above_numbers = any(is_numeric(cell.strip()) for cell in below)
        return (repeated or above_numbers) and not any(map(is_numeric, cells))


@contextmanager
def open_folder(folder: Folder, options: ReadOptions) -> Iterator[OpenFolder]:
    """A problem's line in the whole text becomes a part, and the line in that part."""
    if (parts := list_parts(*folder)) is None:
        raise Unreadable("it is a folder, and `rwt index` reads folders of graphs")
    source = OpenFolder(folder, parts, options)
    first = source.first_part
    with in_part(source.parts[0]):
        kind = formats.detect(first)
        kind = "jsonl" if kind == "json" else kind  # a part of one line
        if kind not in ("parquet", "edges", "adjlist", "jsonl", "ntriples"):
            raise Unreadable("it is a whole graph, and `rwt index` reads folders of graphs")
    source.name = "parts.jsonl" if kind == "jsonl" else first.name
    source.compression = first.compression
    with closing(source.joined_blocks(kind)) as blocks:
        source.rest = iter([first.start]) if kind == "parquet" else blocks
        try:
            yield source
        except Unreadable as problem:
            if problem.line is not None and not problem.part:
                at = bisect_right(source.first_lines, problem.line) - 1
                problem.part = source.parts[at].name
                problem.line -= source.first_lines[at] - 1
            raise


def with_cells(block: bytes, cells: Iterable[str], delimiter: str) -> bytes:
    """These cells at the end of each line that isn't blank."""
    quoted = (
        c if re.fullmatch(r"[\w.+-]*", c) else '"' + c.replace('"', '""') + '"' for c in cells
    )
    if not (end := "".join(delimiter + cell for cell in quoted).encode()):
        return block
    block = _with_newlines(block)
    if b"\n\n" in block or block.startswith(b"\n"):
        return b"\n".join(line and line + end for line in block.split(b"\n"))
    return block.replace(b"\n", end + b"\n")


def _with_newlines(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _top_line(source: OpenFile) -> str:
    return source.top(1).decode().rstrip("\r\n")
