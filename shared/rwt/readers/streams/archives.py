"""Opening a file through its compression, which its first bytes tell."""

import gzip
import io
import re
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING, BinaryIO

from msgspec.structs import replace

from rwt.native.memory import require_memory
from rwt.options import ReadOptions
from rwt.readers.problems import Unreadable, damaged
from rwt.readers.streams import open_file
from rwt.readers.streams.open_file import OpenFile

if TYPE_CHECKING:
    from zipfile import ZipFile

    import pyarrow as pa

COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
PACKED_SUFFIX = re.compile(r"(\.(gz|gzip|bz2|xz|zstd?|zip))+$", re.IGNORECASE)
MAX_LAYERS = 3
# Real graphs shrink 3 to 30 times, and a matrix of mostly zeros about 1,000 times.
MAX_EXPANSION = 2_000
UNCHECKED_BYTES = 2**27

_NOT_DATA = re.compile(
    r"(?i)(^|/)(\.(?!/)|__MACOSX/|readme|licen[cs]e|meta\.)|(/|\.(md|html?|pdf))$"
)
_WORKBOOK_FILES = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TU_EDGES = re.compile(r"_A\.txt(\.gz|\.bz2|\.xz)?$")

IsGraphName = Callable[[str], bool]


def open_source(
    file: BinaryIO, name: str, options: ReadOptions, is_graph_name: IsGraphName = bool
) -> OpenFile:
    """`is_graph_name` picks the graph among a zip archive's files."""
    can_seek = file.seekable() and file.tell() == 0
    source = OpenFile(name, _pieces(file), options, file if can_seek else None)
    for _ in range(MAX_LAYERS):
        kind = next((k for k, mark in COMPRESSIONS.items() if re.match(mark, source.start)), None)
        if kind:
            name, pieces = PACKED_SUFFIX.sub("", name), _expanded(source.seekable(), kind)
        elif source.start.startswith(ZIP_STARTS) and not is_npz(source.start):
            archive = open_zip(source.seekable())
            if not _WORKBOOK_FILES.isdisjoint(archive.namelist()):
                break
            source.member = name = _choose_member(source, archive.namelist(), is_graph_name)
            kind, pieces = "zip", _unzipped(archive, name)
            if name == options.member:  # any other names a sheet or a variable of the file
                options = replace(options, member=None)
        else:
            break
        source = OpenFile(name, pieces, options, None, kind, source.member, source.notes)
    return source


def is_npz(start: bytes) -> bool:
    """By the name of a zip archive's first member."""
    name = start[30 : 30 + int.from_bytes(start[26:28], "little")]
    return start.startswith(ZIP_STARTS) and name.endswith(b".npy")


def open_zip(file: BinaryIO) -> "ZipFile":
    from zipfile import ZipFile

    with damaged("zip archive"):
        archive = ZipFile(file)
    size = sum(member.file_size for member in archive.infolist())
    _require_modest_expansion(size, sum(member.compress_size for member in archive.infolist()))
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise Unreadable("the zip archive needs a password; unpack it first")
    return archive


def tu_prefix(names: list[str]) -> str | None:
    """What the files of a TU data set begin with, if these are of exactly one."""
    prefixes = [
        _TU_EDGES.sub("", n) for n in names if _TU_EDGES.search(n) and not _NOT_DATA.search(n)
    ]
    if len(prefixes) == 1 and any(n.startswith(f"{prefixes[0]}_graph_indicator.") for n in names):
        return prefixes[0]
    return None


def _choose_member(source: OpenFile, names: list[str], is_graph_name: IsGraphName) -> str:
    if source.options.member in names:
        return str(source.options.member)
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise Unreadable("it is a document; save the edge table as CSV")
    if any(name.endswith("/data.pkl") for name in names):
        raise Unreadable("it is PyTorch's pickle; load it in Python, and pass the object")
    if tu_prefix(names):
        raise Unreadable("it is a TU data set of many graphs, which `rwt index` reads")
    if not (names := sorted(name for name in names if not _NOT_DATA.search(name))):
        raise Unreadable("the zip archive holds no graph")
    likely = [name for name in names if is_graph_name(name.rpartition("/")[2])]
    return source.choose_member("file", names, likely) if names[1:] else names[0]


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    while piece := file.read(open_file.BLOCK_BYTES):
        # A pipe or a socket may give less than it has.
        while len(piece) < open_file.BLOCK_BYTES and (more := file.read(open_file.BLOCK_BYTES)):
            piece += more
        yield piece


def _unzipped(archive: "ZipFile", name: str) -> Iterator[bytes]:
    with damaged("zip archive"), archive.open(name) as member:
        yield from _pieces(member)


def _expanded(packed: BinaryIO, kind: str) -> Iterator[bytes]:
    size, packed_size = 0, packed.seek(0, io.SEEK_END)
    packed.seek(0)
    with damaged(f"{kind} archive"), _decompressor(packed, kind) as file:
        for piece in _pieces(file):
            size += len(piece)
            if size > UNCHECKED_BYTES:
                _require_modest_expansion(size * packed_size / packed.tell(), packed_size)
            yield piece


def _decompressor(packed: BinaryIO, kind: str) -> "pa.NativeFile":
    """Python's own bz2 and lzma stop without a word at a later stream that is padded or damaged."""
    if kind == "gzip":
        return gzip.open(packed)
    if kind == "xz":
        import xz

        return xz.open(packed)
    import pyarrow as pa

    kept_open = SimpleNamespace(read=packed.read, close=lambda: None, closed=False)
    return pa.CompressedInputStream(pa.PythonFile(kept_open, "r"), kind)


def _require_modest_expansion(size: float, packed_size: float) -> None:
    if size > UNCHECKED_BYTES and size > MAX_EXPANSION * packed_size:
        raise Unreadable(f"it expands over {MAX_EXPANSION:,} times; if that is meant, unpack it")
    require_memory(size, f"it expands to about {size / 1e9:,.0f} GB")
