"""From the folders, globs and files that people give to a list of named files."""

import fnmatch
import glob
import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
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
    "kind,id,target,before,after,",
    "index,name,kind,changed,score,",
)
_HEADER_CHARACTERS = 1_000

natural_order = natsort_keygen(alg=ns.IGNORECASE)  # day2 before day10


class NamedPath(NamedTuple):
    name: str
    path: str
    problem: InputError | None = None


def origin_of(path: str) -> str:
    """The same however the path is typed. A link keeps its own name."""
    folder, last = os.path.split(os.path.abspath(path))  # noqa: PTH100 - Path's keeps `..`
    return os.path.join(os.path.realpath(folder), last)  # noqa: PTH118


def as_text(name: str) -> str:
    """Bytes of a file name that aren't UTF-8 are spelled out, so that it can be stored."""
    return os.fsencode(name).decode(errors="backslashreplace")


def named_paths(given: Sequence[StrPath], output: StrPath | None = None) -> list[NamedPath]:
    """Every graph file or TU folder, named by its path below what they all have in common.

    `output` is the collection being written, which may lie among them.
    """
    found: list[tuple[str, InputError | None]] = []
    roots = set()
    for typed in map(os.fsdecode, given):
        if _is_no_path(typed):
            found.append((typed, None))
            continue
        for path in _matches(os.path.expanduser(typed)):  # noqa: PTH111 - keeps a last slash
            inside = list(_below(path, set()))
            is_root = [place for place, _ in inside] != [path]
            roots.add(os.path.normpath(Path(path).absolute() / ("." if is_root else "..")))
            found += inside
    if output is not None:
        own = expanded(output)
        found = [entry for entry in found if not _belongs_to(entry[0], own)]
    common = _common_folder(roots)
    return [NamedPath(_name(path, common), path, problem) for path, problem in found]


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


def _matches(pattern: str) -> list[str]:
    """A pattern that matches nothing stays, to be reported as a missing file."""
    if os.path.lexists(pattern):
        return [pattern]
    paths = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 - it may be absolute
    # `**` yields folders as well as all that is in them.
    parents = {str(Path(path).parent) for path in paths}
    paths = [path for path in paths if str(Path(path)) not in parents and _wanted(path, pattern)]
    return sorted(paths, key=natural_order) or [pattern]


def _wanted(path: str, pattern: str = "*") -> bool:
    name = Path(path).name
    if _HIDDEN.match(name):
        return False
    if _CLUTTER.match(name) and not pattern.endswith(SUFFIX):
        if not name.endswith(SUFFIX):
            logging.getLogger("rwt").info("Skipping %s, which isn't named like a graph.", path)
        return False
    if name.endswith(".csv") and _is_our_report(Path(path)):
        logging.getLogger("rwt").info("Skipping %s, which rwt wrote.", path)
        return False
    return True


def _is_our_report(path: Path) -> bool:
    """Whether `--csv` has written it, or is about to."""
    try:
        if not path.is_file():
            return False
        with path.open(encoding="utf-8", errors="replace") as file:
            header = file.readline(_HEADER_CHARACTERS)
            if not header:
                return os.path.sameopenfile(file.fileno(), sys.stdout.fileno())
        # A matrix of scores names the files beside it.
        is_matrix = header.startswith("name,") and (path.parent / header.split(",")[1]).is_file()
    except (OSError, ValueError):
        return False
    return is_matrix or header.startswith(_REPORT_HEADERS)


def _is_read_whole(folder: str) -> bool:
    """A TU data set, or the parts of one table."""
    is_set = readers.collection_members(folder) is not None
    return is_set or readers.is_folder_of_parts(folder)


def _below(path: str, above: set[Path]) -> Iterator[tuple[str, InputError | None]]:
    folder = Path(path)
    try:
        if not path or not folder.is_dir() or _is_read_whole(path):
            yield path, None
            return
        children = sorted(sorted(map(str, folder.iterdir())), key=natural_order)
    except OSError as error:
        yield path, InputError(f"Can't read {path}: {error.strerror}.")
    except InputError as error:
        yield path, error
    else:
        if (real := folder.resolve()) not in above:  # a link may lead back up
            for child in filter(_wanted, children):
                yield from _below(child, above | {real})
