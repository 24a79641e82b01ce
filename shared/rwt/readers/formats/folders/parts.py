"""Which files of a folder are the parts of one table, as Spark, Hive, Dask and Arrow write them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import unquote

from rwt.readers.problems import Unreadable

_MARKERS = {"_SUCCESS", "_metadata", "_common_metadata"}
# Names that only a program gives. `part-1.csv` and `2024.parquet` may well be whole graphs.
_PART = re.compile(
    r""".*/part-\d+\.[^/]* | (.*/)? (
        part-(\w-)?\d{5}[^/]* | 00\d{4}_\d\d?(_copy_\d+)?(\.[^/]*)? | \d+\.part
      | (part[-.]\d+ | [0-9a-f]{32}-\d+ | data_0 | 0000\d{4}) (\.\w+)? \.parquet )""",
    re.VERBOSE,
)
_BESIDE = re.compile(r"(?i)readme.*|.*(\.crc|\.md|_\$folder\$)")
_TABLE = re.compile(r".*\.(parquet|csv|tsv|jsonl)")


class Folder(NamedTuple):
    """On any of fsspec's file systems."""

    file_system: Any
    path: str


class Part(NamedTuple):
    path: str
    name: str
    """Its path below the folder."""
    size: int
    keys: dict[str, str]
    """The columns that its `key=value` folders stand for."""
    version: str = ""
    """Changes when the file does."""

    @classmethod
    def of(cls, entry: dict[str, Any], name: str, keys: dict[str, str]) -> "Part":
        """From what fsspec tells of a file."""
        marks = (entry.get(mark) for mark in ("ETag", "etag", "mtime", "ino"))
        return cls(
            entry["name"], name, entry["size"], keys, " ".join(map(str, filter(None, marks)))
        )


@contextmanager
def in_part(part: Part) -> Iterator[None]:
    try:
        yield
    except Unreadable as problem:
        problem.part = problem.part or part.name
        raise


def is_folder_of_parts(path: str) -> bool:
    """Whether a folder of this machine is one graph. Its names alone rule most folders out."""
    names = os.listdir(path)  # noqa: PTH208 - quicker
    if not (_is_marked(path, names) or any("=" in n or _PART.fullmatch(n) for n in names)):
        return False
    try:
        return list_parts(local_files(), path) is not None
    except Unreadable:  # reading it will say why
        return True


def local_files() -> Any:
    import fsspec

    return fsspec.filesystem("file")


def _is_marked(folder: str, names: Iterable[str]) -> bool:
    return not _MARKERS.isdisjoint(names) or bool(_TABLE.fullmatch(folder.rstrip("/")))


def list_parts(file_system: Any, folder: str) -> list[Part] | None:
    """The parts that aren't empty, by name, or None if this is an ordinary folder.

    `file_system` is any of fsspec's. Only the folder and its `key=value` folders are listed.
    """
    parts: list[Part] = []
    hidden: set[str] = set()
    pending: list[tuple[str, str, dict[str, str]]] = [(folder, "", {})]
    for place, prefix, keys in pending:
        for entry in file_system.ls(place, detail=True):
            path = entry["name"].rstrip("/")
            name = path.rpartition("/")[2]
            if name.startswith(("_", ".")) or _BESIDE.fullmatch(name):
                hidden.add(name)
            elif entry["name"].endswith("/") and entry["type"] != "directory":
                continue  # an object store's stand-in for the folder itself
            elif entry["type"] != "directory":
                parts.append(Part.of(entry, prefix + name, keys))
            elif "=" in name:
                key, value = map(unquote, name.split("=", 1))
                value = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
                pending.append((path, f"{prefix}{name}/", keys | {key: value}))
            else:
                return None
    named = parts and all(_PART.fullmatch(part.name) for part in parts)
    if not (named or _is_marked(folder, hidden)):
        return None
    if "_delta_log" in hidden or ".hoodie" in hidden:
        raise Unreadable("it is a versioned table, whose files hold old rows too; export the table")
    if "_temporary" in hidden and "_SUCCESS" not in hidden:
        raise Unreadable("it has a `_temporary` folder, so the job that writes it hasn't finished")
    return sorted((part for part in parts if part.size), key=lambda part: part.name)
