"""An open file, unpacked: as bytes, or as blocks of UTF-8 lines."""

import codecs
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import PurePath
from typing import Any, BinaryIO

from rwt.native.memory import require_memory
from rwt.options import ReadOptions
from rwt.readers.problems import Unreadable

BLOCK_BYTES = 2**19
SNIFF_BYTES = 2**13
HEAD_LINES = 8

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def _windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "backslashreplace"), error.end


codecs.register_error("rwt-windows-1252", _windows_1252)


@dataclass
class OpenFile:
    """Can be read once, by `blocks`, `text`, `contents` or `seekable`."""

    name: str
    """Without the suffix of its compression; for a zip archive, the member's."""
    start: bytes
    """The first bytes."""
    rest: Iterator[bytes]
    options: ReadOptions
    file: BinaryIO | None = None
    """The file itself, if it isn't packed and can seek."""
    compression: str | None = None
    member: str | None = None
    notes: list[str] = field(default_factory=list)
    """What the user should hear about, as clauses."""

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def bipartite(self) -> bool:
        return self.options.format == "bipartite"

    @cached_property
    def head(self) -> bytes:
        """The first block of lines, or several if the lines are very long."""
        head = b""
        for block in self._blocks:
            head += block
            if len(head.split(b"\n", HEAD_LINES)) > HEAD_LINES or head.count(b"\r") > HEAD_LINES:
                break
        if _CONTROL.search(head, 0, SNIFF_BYTES):
            raise Unreadable("it is neither text nor a binary format that rwt reads")
        return head

    def blocks(self, skip_lines: int = 0) -> Iterator[bytes]:
        """Blocks of whole lines. Only lines of the head can be skipped."""
        start = 0
        for _, line_end in zip(
            range(skip_lines), re.finditer(rb"\r\n?|\n", self.head), strict=False
        ):
            start = line_end.end()
        return chain([self.head[start:]], self._blocks)

    def text(self, cost: int) -> str:
        """All of it, for a parser that takes `cost` bytes of memory for each byte."""
        return self._joined(self.blocks(), cost).decode().replace("\r\n", "\n").replace("\r", "\n")

    def contents(self) -> bytes:
        return self._joined(chain([self.start], self.rest), 2)

    def seekable(self) -> BinaryIO:
        if self.file is None:
            return io.BytesIO(self.contents())
        self.file.seek(0)
        return self.file

    def _joined(self, pieces: Iterator[bytes], cost: int) -> bytes:
        whole = io.BytesIO()
        for piece in pieces:
            whole.write(piece)
            require_memory(cost * whole.tell(), f"it has over {whole.tell():,} bytes")
        return whole.getvalue()

    @cached_property
    def _blocks(self) -> Iterator[bytes]:
        encoding = json.detect_encoding(self.start)
        pieces: Iterator[bytes] = chain([self.start], self.rest)
        if not encoding.startswith("utf-8"):
            pieces = (text.encode() for text in codecs.iterdecode(pieces, encoding, "replace"))
        return map(_as_utf8, _whole_lines(pieces))


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Holds a piece back until the next has come, so that a small file is one block."""
    pending: list[bytes | memoryview] = []
    piece = next(pieces, b"")
    for following in pieces:
        if b"\0" in piece:
            break
        # A last CR may be half of a CRLF.
        cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        if cut:
            yield b"".join([*pending, memoryview(piece)[:cut]])
            pending.clear()
        pending.append(piece[cut:])
        require_memory(len(pending) * BLOCK_BYTES * 16, "it has a line of hundreds of megabytes")
        piece = following
    if b"\0" in piece:
        raise Unreadable("it has NUL bytes, so it is damaged or in a format that rwt doesn't read")
    last = b"".join([*pending, piece])
    if last:
        yield last if last.endswith((b"\n", b"\r")) else last + b"\n"


def _as_utf8(block: bytes) -> bytes:
    """A name is the same however its accents are stored."""
    if block.isascii():
        return block
    text = block.decode("utf-8", "rwt-windows-1252").replace("\ufeff", "")
    return unicodedata.normalize("NFC", text).encode()
