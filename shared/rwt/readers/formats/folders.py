"""A folder of parts, as Spark, Hive, Dask and Arrow write them, opened as one table."""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

import msgspec

from rwt.options import ReadOptions
from rwt.readers import formats
from rwt.readers.problems import Empty, Unreadable
from rwt.readers.streams.archives import open_source
from rwt.readers.streams.open_file import OpenFile

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

_MARKERS = {"_SUCCESS", "_metadata", "_common_metadata"}
# Names that only a program gives. `part-1.csv` and `2024.parquet` may well be whole graphs.
_PART = re.compile(
    r""".*/part-\d+\.[^/]* | (.*/)? (
        part-(\w-)?\d{5}[^/]* | 00\d{4}_\d\d?(_copy_\d+)?(\.[^/]*)? | \d+\.part
      | (part[-.]\d+ | [0-9a-f]{32}-\d+ | data_0 | 0000\d{4}) (\.\w+)? \.parquet )""",
    re.VERBOSE,
)
_NOT_A_PART = re.compile(r"(?i)[._].*|readme.*|.*(\.crc|\.md|_\$folder\$)")
_TABLE = re.compile(r".*\.(parquet|csv|tsv|jsonl)")
# Delta, Hudi, Spark's streams and Iceberg keep a log that says which of their files count.
_LOGS = "_delta_log", ".hoodie", "_spark_metadata"
_LOGGED = "only its log says which of its files count, so export the table"


class Folder(NamedTuple):
    file_system: "AbstractFileSystem"
    path: str


class Part(NamedTuple):
    path: str
    name: str
    """The path below the folder."""
    size: int
    keys: dict[str, str]
    """The columns that the part's `key=value` folders stand for."""
    version: str = ""
    """Changes when the file does."""

    @classmethod
    def of(cls, entry: Mapping[str, Any], name: str, keys: dict[str, str]) -> "Part":
        """From what fsspec tells of a file."""
        marks = filter(None, map(entry.get, ("ETag", "etag", "mtime", "ino")))
        return cls(entry["name"], name, entry["size"], keys, " ".join(map(str, marks)))


@contextmanager
def in_part(part: Part) -> Iterator[None]:
    try:
        yield
    except Unreadable as problem:
        problem.part = problem.part or part.name
        raise


def local_files() -> "AbstractFileSystem":
    import fsspec

    return fsspec.filesystem("file")


def is_folder_of_parts(path: str) -> bool:
    """Whether a folder of this machine is one table. Names alone rule most folders out."""
    names = os.listdir(path)  # noqa: PTH208 - quicker
    of_parts = any("=" in name or name in _LOGS or _PART.fullmatch(name) for name in names)
    if not (of_parts or _is_marked(path, names) or re.search(r"(=[^/]*|\bdata)/*$", path)):
        return False
    with suppress(Unreadable):  # reading the folder will say why
        return list_parts(local_files(), os.path.abspath(path)) is not None  # noqa: PTH100
    return True


def list_parts(
    file_system: "AbstractFileSystem", folder: str, check_link: Callable[[str], object] = str
) -> list[Part] | None:
    """The parts that aren't empty, by name, or None if this is an ordinary folder.

    Only the folder and its `key=value` folders are listed. `check_link` may refuse a linked one.
    """
    if _lies_in_logged_table(file_system, folder):
        raise Unreadable(f"it lies in a Delta, Hudi, Iceberg or streaming table; {_LOGGED}")
    parts, listings, linked = list[Part](), list[set[str]](), set[str]()
    pending: list[tuple[str, str, dict[str, str]]] = [(folder, "", {})]
    for place, prefix, keys in pending:
        entries = file_system.ls(place, detail=True)
        names = [entry["name"].rstrip("/").rpartition("/")[2] for entry in entries]
        listings.append(set(names))
        if not listings[-1].isdisjoint(_LOGS):
            raise Unreadable(f"it is a Delta, Hudi or streaming table; {_LOGGED}")
        for entry, name in zip(entries, names, strict=True):
            key, equals, value = map(unquote, name.partition("="))
            path, is_link = entry["name"], entry.get("islink") and file_system.isdir(entry["name"])
            if entry["type"] != "directory" and not is_link:
                # A name that ends in a slash is an object store's stand-in for the folder itself.
                if not (_NOT_A_PART.fullmatch(name) or path.endswith("/")):
                    parts.append(Part.of(entry, prefix + name, keys))
            elif equals and key not in keys and not name.startswith("."):
                if is_link:
                    check_link(path)
                    if (real := os.path.realpath(path)) in linked:
                        raise Unreadable(f"{prefix}{name} links to a folder that it already has")
                    linked.add(real)
                value = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
                pending.append((path, f"{prefix}{name}/", keys | {key: value}))
            elif not name.startswith(("_", ".")):
                return None
    named = parts and all(_PART.fullmatch(part.name) for part in parts)
    if not (named or _is_marked(folder, set().union(*listings))):
        return None
    for listing in listings:
        _require_finished(listing)
    return sorted((part for part in parts if part.size), key=lambda part: part.name)


def _is_marked(folder: str, names: Collection[str]) -> bool:
    return not _MARKERS.isdisjoint(names) or bool(_TABLE.fullmatch(folder.rstrip("/")))


def _lies_in_logged_table(file_system: "AbstractFileSystem", folder: str) -> bool:
    """Whether it is a partition of such a table, or Iceberg's folder of data."""
    root, n_keys = re.subn(r"(/[^/=]*=[^/]*)+/*$", "", folder)
    with suppress(OSError):  # the folders above may be closed to us
        if n_keys and any(file_system.exists(f"{root}/{log}") for log in _LOGS):
            return True
        above, _, name = root.rstrip("/").rpartition("/")
        beside = file_system.ls(f"{above}/metadata", detail=False) if name == "data" else []
        return any(".metadata.json" in path for path in beside)
    return False


def _require_finished(names: set[str]) -> None:
    """Going by the names in one folder."""
    copying = any(name.endswith("._COPYING_") for name in names)
    # Databricks marks each write. The files of an earlier one stay, whether they count or not.
    writes = set(re.findall(r"-tid-(\d+)-", "/".join(names)))
    begun = any(f"_started_{w}" in names and f"_committed_{w}" not in names for w in writes)
    if copying or begun or ("_temporary" in names and "_SUCCESS" not in names):
        raise Unreadable("the job that writes or copies it hasn't finished")
    if len(writes) > 1 and any(name.startswith("_committed_") for name in names):
        raise Unreadable(f"Databricks has written to it more than once; {_LOGGED}")


class OpenFolder(OpenFile):
    """Its text is that of all the parts, from whose first rows the layout of each is decided."""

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
        line = 1
        for part in self.parts:
            self.first_lines.append(line)
            with self.open_part(part) as source:
                for block in source.blocks():
                    line += block.count(b"\n") or block.count(b"\r")
                    if kind == "jsonl" and part.keys:  # as further members of each object
                        members = b"," + msgspec.json.encode(part.keys)[1:]
                        block = block.replace(b"}\r", members + b"\r").replace(
                            b"}\n", members + b"\n"
                        )
                    yield block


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
