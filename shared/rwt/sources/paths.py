"""From the folders, globs and files that people give to a list of named files."""

# pathlib takes longer than reading a tiny file does.
# ruff: noqa: PTH100, PTH110, PTH111, PTH112, PTH113, PTH116, PTH118, PTH119, PTH120, PTH123
# ruff: noqa: PTH207, PTH208

import glob
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from natsort import natsort_keygen, ns

from rwt import readers
from rwt.errors import InputError
from rwt.files import StrPath, expanded
from rwt.sources.records import NamedSource
from rwt.sources.storage import SUFFIX

STDIN = "-"
# What lies beside graphs in a folder, and is no graph. A file named outright is always read.
_CLUTTER = re.compile(
    r"(readme|.*readme\.txt|licen[cs]e(\.txt)?"
    r"|.*\.(md|rst|pdf|html|png|svg|jpg|py|ipynb|sh))\Z",
    re.IGNORECASE | re.DOTALL,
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
    "kind,id,target,direction,first,",
    "index,name,kind,changed,score,",
)
_HEAD_BYTES = 1_000
_TABLE_SUFFIXES = ".csv", ".tsv", ".txt", ".edges", ".edgelist"
_TABLE_START = re.compile(rb'(?!SQLite)[\w#%"]')  # as no signature or collection starts
_log = logging.getLogger("rwt")

natural_order = natsort_keygen(alg=ns.IGNORECASE)  # day2 before day10


def origin_of(path: StrPath, real_folder: Callable[[str], str] = os.path.realpath) -> str:
    """The same however the path is typed. A link keeps its own name."""
    folder, last = os.path.split(os.path.abspath(path))
    return os.path.join(real_folder(folder), last)


def is_stream(item: object) -> bool:
    """Whether a source, such as a pipe, can be read only once."""
    if not isinstance(item, str | os.PathLike):
        return isinstance(item, Iterator)
    return item == STDIN or os.path.exists(item) != (os.path.isfile(item) or os.path.isdir(item))


def as_text(name: str) -> str:
    """Bytes of a file name that aren't UTF-8 are spelled out, so that it can be stored."""
    return os.fsencode(name).decode(errors="backslashreplace")


def named_paths(given: Sequence[StrPath], output: StrPath | None = None) -> list[NamedSource]:
    """Every graph file or data set, named by its path below what they all have in common.

    `output` is the collection being written, which may lie among them.
    """
    found, files, roots = [], [], set()
    for typed in map(os.fsdecode, given):
        if typed == STDIN or "://" in typed:  # a cluster's workers read URIs
            found.append(NamedSource(as_text(typed), typed, numbered=typed == STDIN))
            continue
        for path, named in _matches(os.path.expanduser(typed)):  # which keeps a last slash
            inside = list(_below(path, set(), named))
            is_root = [file.name for file in inside] != [path]
            if inside or named:
                roots.add(os.path.abspath(path if is_root else os.path.join(path, "..")))
            found += inside
            files += inside
    common, real_folder = "", cache(os.path.realpath)
    with suppress(ValueError):  # there are no roots, or they lie on several of Windows's drives
        common = os.path.join(os.path.commonpath(roots), "")
    for file in files:
        file.origin = "" if file.numbered else origin_of(file.name, real_folder)
        file.name = as_text(os.path.abspath(file.name)[len(common) :].replace(os.sep, "/"))
    target = output and expanded(output)
    own = [origin_of(target), os.path.realpath(target)] if target else []
    return [file for file in found if file.origin.removesuffix("-journal") not in own]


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
    if _HIDDEN.match(name) or (name.endswith(SUFFIX) and not pattern.endswith(SUFFIX)):
        return False
    if is_clutter := _CLUTTER.match(name):
        _log.info("Skipping %s, which isn't named like a graph.", path)
    return not is_clutter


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
    return readers.collection_members(folder) is not None or readers.is_folder_of_parts(folder)


def _below(path: str, above: set[str], named: bool = False) -> Iterator[NamedSource]:
    """The graph files at or below a path, each with its path for a name."""
    try:
        if (head := _head(path)) is not None:
            if named or not (path.endswith(".csv") and _is_our_report(path, head)):
                yield NamedSource(path, path, is_table=bool(_TABLE_START.match(head)))
            else:
                _log.info("Skipping %s, which rwt wrote.", path)
        elif not os.path.isdir(path) or _is_read_whole(path):
            yield NamedSource(path, path, numbered=is_stream(path))  # a stream's graph varies
        elif (real := os.path.realpath(path)) not in above:  # a link may lead back up
            folder, above = str(Path(path) / "_")[:-1], above | {real}
            names = sorted(sorted(os.listdir(path)), key=natural_order)
            for child in filter(_wanted, (folder + name for name in names)):
                yield from _below(child, above)
    except OSError as error:
        yield NamedSource(path, InputError(f"Can't read {path}: {error.strerror}."))
    except InputError as error:
        yield NamedSource(path, error)
