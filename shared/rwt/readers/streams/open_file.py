"""An open file, unpacked: as bytes, or as blocks of UTF-8 lines."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePath
from typing import BinaryIO

from rwt.native.memory import require_memory
from rwt.options import ReadOptions
from rwt.readers.problems import Unreadable, listed, quoted

BLOCK_BYTES = 2**19
SNIFF_BYTES = 2**13
HEAD_LINES = 24
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")

LINE_END = re.compile(rb"\r\n?|\n")
_CONTROL = re.compile(rb"[\x02-\x08\x0e-\x19]")


@dataclass
class OpenFile:
    """Can be read once, by `blocks`, `text` or `contents`, or else many times by `seekable`."""

    name: str
    """Without the suffix of its compression; for a zip archive, the member's."""
    rest: Iterator[bytes]
    """The bytes, of which `start` takes the first piece."""
    options: ReadOptions
    file: BinaryIO | None = None
    """The file itself, if it isn't packed and can seek."""
    compression: str | None = None
    member: str | None = None
    notes: list[str] = field(default_factory=list)
    """What the user should hear about, as clauses."""
    encoding: str | None = None
    """The encoding that the file declares, if that is known before any text is read."""

    @cached_property
    def start(self) -> bytes:
        return next(self.rest, b"")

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
            line_ends = islice(LINE_END.finditer(head), HEAD_LINES, None)
            if 2 * len(head) > BLOCK_BYTES and next(line_ends, None):
                break
        if _CONTROL.search(head, 0, SNIFF_BYTES):
            raise Unreadable("it is neither text nor a binary format that rwt reads")
        return head

    @cached_property
    def ends_with_head(self) -> bool:
        following = list(islice(self._blocks, 1)) if self.head else []
        self._blocks = chain(following, self._blocks)
        return not following

    def blocks(self, skip_lines: int = 0) -> Iterator[bytes]:
        """Blocks of whole lines. Only lines of the head can be skipped."""
        return chain([self.head[len(self.top(skip_lines)) :]], self._blocks)

    def top(self, n_lines: int) -> bytes:
        """The first lines of the head."""
        ends = [0, *(end.end() for end in islice(LINE_END.finditer(self.head), n_lines))]
        return self.head[: ends[-1]]

    def utf8(self, cost: int) -> bytes:
        """All of the text, for a parser that takes `cost` bytes of memory for each byte."""
        return self._joined(self.blocks(), cost)

    def text(self, cost: int) -> str:
        return self.utf8(cost).decode().replace("\r\n", "\n").replace("\r", "\n")

    def contents(self) -> bytes:
        return self._joined(chain([self.start], self.rest), 2)

    def seekable(self) -> BinaryIO:
        self.file = io.BytesIO(self.contents()) if self.file is None else self.file
        self.file.seek(0)
        return self.file

    def choose_member(self, kind: str, names: list[str], likely: list[str]) -> str:
        """Of files, sheets or variables: the one that is asked for, or the only `likely` one."""
        wanted = self.options.member
        if wanted is not None and wanted not in names:
            raise Unreadable(f"it has no {kind} {quoted(wanted)}, only {listed(names)}")
        if len(found := [wanted] if wanted is not None else likely or names) > 1:
            raise Unreadable(f"the graph could be the {kind} {listed(found)}; choose with --member")
        if wanted is None and (others := [name for name in names if name != found[0]]):
            self.notes.append(f"read the {kind} {quoted(found[0])}, and not {listed(others)}")
        self.member = found[0]
        return found[0]

    def _joined(self, pieces: Iterator[bytes], cost: int) -> bytes:
        whole = io.BytesIO()
        for piece in pieces:
            whole.write(piece)
            require_memory(cost * whole.tell(), f"it has over {whole.tell():,} bytes")
        return whole.getvalue()

    @cached_property
    def _blocks(self) -> Iterator[bytes]:
        pieces = chain([self.start], self.rest)
        return line_blocks(_decoded(pieces, self.encoding) if self.encoding else _as_utf8(pieces))


def line_blocks(utf8: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks of whole lines. Bytes that aren't UTF-8 raise `UnicodeDecodeError`."""
    return map(_composed, _whole_lines(utf8))


def _as_utf8(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The encoding is chosen once, where the file stops being ASCII, and holds to its end."""
    for piece in pieces:
        if piece.isascii() and b"\0" not in piece:
            yield piece
            continue
        import chardet

        sample = piece + next(pieces, b"")  # the piece may end inside a character
        found = chardet.detect(sample, max_bytes=len(sample), include_encodings=ENCODINGS)
        yield from _decoded(chain([sample], pieces), found["encoding"] or "utf-8")


def _decoded(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    return map(str.encode, codecs.iterdecode(pieces, encoding, "backslashreplace"))


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    pending = bytearray()
    for piece in pieces:
        if b"\0" in piece:
            raise Unreadable("it has NUL bytes, so it is damaged or in a format that isn't read")
        # A last CR may be half of a CRLF.
        if cut := piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1:
            yield b"".join([pending, memoryview(piece)[:cut]])
            pending.clear()
        pending += piece[cut:]
        require_memory(16 * len(pending), "it has a line of hundreds of megabytes")
    if pending:
        yield b"".join([pending, b"\n"])


def _composed(block: bytes) -> bytes:
    """A name is the same however its accents are stored. Joined files have byte-order marks."""
    if block.isascii():
        return block
    text = block.decode()
    composed = unicodedata.normalize("NFC", text.replace("\ufeff", ""))
    return block if composed is text else composed.encode()
