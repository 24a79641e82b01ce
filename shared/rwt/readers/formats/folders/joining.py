"""A folder of parts as one file, so that the table's layout is decided once for all of them."""

import re
from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np

from rwt import readers
from rwt.options import ReadOptions
from rwt.readers import formats
from rwt.readers.formats.folders.parts import Part, in_part, list_parts
from rwt.readers.problems import Empty, Unreadable, quoted
from rwt.readers.streams.archives import open_source
from rwt.readers.streams.open_file import BLOCK_BYTES, OpenFile
from rwt.readers.tables import columns
from rwt.readers.tables.head import given_delimiter
from rwt.readers.text.values import read_number

_PARQUET = b"PAR1"


@contextmanager
def open_folder(file_system: Any, folder: str, options: ReadOptions) -> Iterator[OpenFile]:
    """On any of fsspec's file systems. A problem's line becomes a part and its line there."""
    parts = list_parts(file_system, folder)
    if parts is None:
        raise Unreadable(
            "it is a folder, and `rwt index` reads folders of graphs; if its files are the parts "
            "of one table, put an empty file named _SUCCESS among them"
        )
    if not parts:
        raise Empty("its parts are all empty")
    if file_system.cat_file(parts[0].path, 0, len(_PARQUET)) == _PARQUET:
        table = readers.ParquetParts(file_system, parts)
        yield OpenFile("parts", _PARQUET, iter(()), options, table=table)
        return
    text = _Text(file_system, parts, options)
    blocks = text.blocks()
    try:
        start = next(blocks, b"")
        if not text.first:
            raise Empty("its parts are all empty")
        # The first part may be tiny, and the layout is decided from the first block.
        while len(start) < BLOCK_BYTES and (more := next(blocks, b"")):
            start += more
        name = "parts.jsonl" if text.joint.kind == "jsonl" else text.first.name
        yield OpenFile(
            name, start, blocks, options, compression=text.first.compression, joined=text
        )
    except Unreadable as problem:
        if problem.line is not None and not problem.part:
            at = bisect_right(text.starts, problem.line - 1) - 1
            problem.part, problem.line = parts[at].name, problem.line - text.starts[at]
        raise
    finally:
        blocks.close()


class Joint(msgspec.Struct):
    """What the first part shows of them all."""

    kind: str = ""
    delimiter: bytes = b","
    header: bytes = b""

    def blocks(
        self, blocks: Iterable[bytes], keys: dict[str, str], from_top: bool = True
    ) -> Iterator[bytes]:
        """A part's lines, with the columns that its `key=value` folders stand for."""
        for block in blocks:
            top = _top(block) if from_top and self.header else self.header
            if top != self.header and columns.names_endpoints(self.cells(top)):
                raise Unreadable(
                    f"its header, {quoted(top.decode())}, isn't that of the first part"
                )
            yield self._with_keys(block, keys) if keys else block
            from_top = False

    def cells(self, line: bytes) -> list[str]:
        return [cell.strip(b' "').decode() for cell in line.split(self.delimiter)]

    def _with_keys(self, block: bytes, keys: dict[str, str]) -> bytes:
        block = block.replace(b"\r\n", b"\n")
        if self.kind == "jsonl":
            return block.replace(b"}\n", b",%b\n" % msgspec.json.encode(keys)[1:])
        if self.kind != "edges":
            return block
        names, values = (self._joined(cells) for cells in (keys, keys.values()))
        lines = block.replace(b"\n", values + b"\n")
        if self.header and block.startswith(self.header + b"\n"):
            lines = self.header + names + lines[len(self.header + values) :]
        return re.sub(rb"(?m)^%b$" % re.escape(values), b"", lines) if b"\n\n" in block else lines

    def _joined(self, cells: Iterable[str]) -> bytes:
        plain = (
            c if re.fullmatch(r"[\w.+-]*", c) else '"' + c.replace('"', '""') + '"' for c in cells
        )
        return b"".join(self.delimiter + cell.encode() for cell in plain)


class _Text:
    """The parts one after another."""

    def __init__(self, file_system: Any, parts: list[Part], options: ReadOptions) -> None:
        self.file_system, self.parts, self.options = file_system, parts, options
        self.starts: list[int] = []
        """How many lines come before each part."""
        self.first: OpenFile | None = None
        self.joint = Joint()

    def blocks(self) -> Generator[bytes, None, None]:
        lines = 0
        for part in self.parts:
            self.starts.append(lines)
            with self._opened(part) as source:
                for block in self._blocks(part, source) if source.start else ():
                    lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                    yield block

    @contextmanager
    def _opened(self, part: Part) -> Iterator[OpenFile]:
        with (
            in_part(part),
            self.file_system.open(part.path, "rb") as file,
            open_source(file, part.name, self.options) as source,
        ):
            yield source

    def _blocks(self, part: Part, source: OpenFile) -> Iterator[bytes]:
        if not self.first:
            self._learn(part, source, _top(source.head))
        return self.joint.blocks(source.blocks(), part.keys)

    def _learn(self, part: Part, source: OpenFile, top: bytes) -> None:
        self.first, kind = source, formats.detect(source)
        self.joint.kind = "jsonl" if kind == "json" else kind  # a part of one line
        if self.joint.kind not in ("edges", "adjlist", "jsonl", "ntriples"):
            raise Unreadable("it is a whole graph, and `rwt index` reads folders of graphs")
        if kind == "edges":
            given = given_delimiter(source)
            marks = [given.encode()] if given else [bytes([mark]) for mark in b"\x01\t,;| "]
            self.joint.delimiter = next((mark for mark in marks if mark in top), b",")
            self.joint.header = top if self._is_header(top, part) else b""

    def _is_header(self, top: bytes, part: Part) -> bool:
        """It names the endpoints, or it is a row of words with which the last part begins too."""
        if self.options.header is not None:
            return self.options.header
        cells = self.joint.cells(top)
        if columns.names_endpoints([*cells, *part.keys]):
            return True
        if not part.keys or any(read_number(cell) is not None for cell in cells):
            return False
        with self._opened(self.parts[-1]) as last:
            return part != self.parts[-1] and _top(last.head) == top


def _top(block: bytes) -> bytes:
    return block[: block.find(b"\n")].rstrip(b"\r")
