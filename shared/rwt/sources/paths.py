"""From the folders, globs and files that people give to a list of named files."""

# pathlib takes longer than reading a tiny file does.
# ruff: noqa: PTH100, PTH111, PTH113, PTH116, PTH118, PTH119, PTH120, PTH123, PTH207, PTH208

import fnmatch
import glob
import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from natsort import natsort_keygen, ns

from rwt import readers
from rwt.errors import InputError
from rwt.files import StrPath, expanded
from rwt.sources.storage import SUFFIX

STDIN = "-"
# What lies beside graphs in a folder, and is no graph. A file named outright is always read.
_CLUTTER = re.compile(
    "|".join(
        fnmatch.translate(pattern)
        for pattern in (
            *("readme", "*readme.txt", "licen[cs]e", "licen[cs]e.txt", "*.md", "*.rst", "*.pdf"),
            *("*.html", "*.png", "*.svg", "*.jpg", "*.py", "*.ipynb", "*.sh", f"*{SUFFIX}"),
        )
    ),
    re.IGNORECASE,
)
_HIDDEN = re.compile(
    r"(\..*|~\$.*|.*~|.*\.rwtc-journal|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini)\Z", re.DOTALL
)
_REPORT_HEADERS = (
    "name,score,noise,similar,",
    "name,rank,neighbour,score",
    "name,group,representative,score",
    "rank,name,graphs,distance,effect,",
    "kind,id,target,before,after,",
    "index,name,kind,changed,score,",
)
_HEAD_BYTES = 1_000
_TABLE_SUFFIXES = ".csv", ".tsv", ".txt", ".edges", ".edgelist"
_TABLE_START = re.compile(rb'(?!SQLite)[\w#%"]')  # as no signature or collection starts

natural_order = natsort_keygen(alg=ns.IGNORECASE)  # day2 before day10


class NamedPath(NamedTuple):
    name: str
    path: str
    origin: str
    problem: InputError | None
    is_table: bool
    """It is plainly one table of edges, which spares each tiny file several more looks."""


_Found = tuple[str, InputError | None, bool]
"""A path, its problem, and whether it is a table."""


def origin_of(path: str) -> str:
    """The same however the path is typed. A link keeps its own name."""
    folder, last = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), last)


def as_text(name: str) -> str:
    """Bytes of a file name that aren't UTF-8 are spelled out, so that it can be stored."""
    return os.fsencode(name).decode(errors="backslashreplace")


def named_paths(given: Sequence[StrPath], output: StrPath | None = None) -> list[NamedPath]:
    """Every graph file or data set, named by its path below what they all have in common.

    `output` is the collection being written, which may lie among them.
    """
    found: list[_Found] = []
    roots = set()
    for typed in map(os.fsdecode, given):
        if _is_no_path(typed):
            found.append((typed, None, False))
            continue
        for path, named in _matches(os.path.expanduser(typed)):  # which keeps a last slash
            inside = list(_below(path, set(), named))
            is_root = [place for place, *_ in inside] != [path]
            if inside or named:
                roots.add(os.path.abspath(path if is_root else os.path.join(path, "..")))
            found += inside
    if output is not None:
        own = expanded(output)
        found = [entry for entry in found if not _belongs_to(entry[0], own)]
    common = _common_folder(roots)

    @cache
    def prefixes(folder: str) -> tuple[str, str]:
        """Of the names and the origins of the tables in a folder."""
        return _name(os.path.join(folder, "_"), common)[:-1], origin_of(os.path.join(folder, "_"))[
            :-1
        ]

    def named_path(path: str, problem: InputError | None, is_table: bool) -> NamedPath:
        if not is_table:
            return NamedPath(_name(path, common), path, origin_of(path), problem, False)
        folder, last = os.path.split(path)
        name, origin = prefixes(folder)
        return NamedPath(name + as_text(last), path, origin + last, None, True)

    return list(starmap(named_path, found))


def _is_no_path(text: str) -> bool:
    return text == STDIN or "://" in text  # a cluster's workers read URIs


def _belongs_to(path: str, collection: Path) -> bool:
    database = path.removesuffix("-journal")
    return database.endswith(collection.name) and Path(database).resolve() == collection.resolve()


def _common_folder(roots: set[str]) -> str | None:
    try:
        return os.path.commonpath(roots)
    except ValueError:  # there are none, or they lie on several of Windows's drives
        return None


def _name(path: str, common: str | None) -> str:
    if _is_no_path(path):
        return as_text(path)
    place = Path(os.path.relpath(path, common)) if common else Path(path).absolute()
    return as_text(place.as_posix())


def _matches(pattern: str) -> list[tuple[str, bool]]:
    """Each path, and whether it was named outright.

    A pattern that matches nothing stays, to be reported as a missing file.
    """
    if os.path.lexists(pattern):
        return [(pattern, True)]
    paths = sorted(glob.glob(pattern, recursive=True))
    # `**` yields folders as well as all that is in them.
    parents = {os.path.dirname(os.path.normpath(path)) or "." for path in paths}
    paths = [p for p in paths if os.path.normpath(p) not in parents and _wanted(p, pattern)]
    return [(path, False) for path in sorted(paths, key=natural_order)] or [(pattern, True)]


def _wanted(path: str, pattern: str = "*") -> bool:
    name = os.path.basename(os.path.normpath(path))
    if _HIDDEN.match(name):
        return False
    if _CLUTTER.match(name) and not pattern.endswith(SUFFIX):
        if not name.endswith(SUFFIX):
            logging.getLogger("rwt").info("Skipping %s, which isn't named like a graph.", path)
        return False
    return True


def _head(path: str) -> bytes | None:
    """The first bytes of a regular file that is named like a table. A look would consume a pipe."""
    with suppress(OSError, ValueError):
        if path.endswith(_TABLE_SUFFIXES) and os.path.isfile(path):
            with open(path, "rb", buffering=0) as file:
                return file.read(_HEAD_BYTES)
    return None


def _is_our_report(path: str, head: bytes) -> bool:
    """Whether `--csv` has written it, or is about to."""
    header = head.partition(b"\n")[0].decode(errors="replace").rstrip()
    if not head:
        with suppress(OSError, ValueError):
            return os.path.samestat(os.stat(path), os.fstat(sys.stdout.fileno()))
    # A matrix of scores names the files beside it.
    return header.startswith(_REPORT_HEADERS) or (
        header.startswith("name,")
        and os.path.isfile(os.path.join(os.path.dirname(path), header.split(",")[1]))
    )


def _is_read_whole(folder: str) -> bool:
    """A TU or OGB data set, or the parts of one table."""
    is_set = readers.collection_members(folder) is not None
    return is_set or readers.is_folder_of_parts(folder)


def _below(path: str, above: set[str], named: bool = False) -> Iterator[_Found]:
    if (head := _head(path)) is not None:
        if not named and path.endswith(".csv") and _is_our_report(path, head):
            logging.getLogger("rwt").info("Skipping %s, which rwt wrote.", path)
        else:
            yield path, None, bool(_TABLE_START.match(head))
        return
    try:
        if not path or not Path(path).is_dir() or _is_read_whole(path):
            yield path, None, False
            return
        names = sorted(sorted(os.listdir(path)), key=natural_order)
    except OSError as error:
        yield path, InputError(f"Can't read {path}: {error.strerror}."), False
    except InputError as error:
        yield path, error, False
    else:
        if (real := os.path.realpath(path)) not in above:  # a link may lead back up
            folder, above = str(Path(path) / "_")[:-1], above | {real}
            for child in filter(_wanted, (folder + name for name in names)):
                yield from _below(child, above)
