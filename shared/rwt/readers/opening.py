"""Opening a path, a folder of parts or an open file, and naming it in problems and notes."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any, BinaryIO

from rwt import readers
from rwt.files import expanded
from rwt.options import ReadOptions
from rwt.readers import formats
from rwt.readers.formats.folders.parts import Folder
from rwt.readers.problems import Empty, Unreadable, reading
from rwt.readers.streams.archives import open_source
from rwt.readers.streams.open_file import OpenFile


@contextmanager
def opened(file: Any, name: str, options: ReadOptions) -> Iterator[OpenFile]:
    """A path or an open file, unpacked. Its problems get its name, and its notes are logged."""
    with reading(name), _unpacked(file, name, options) as source:
        if not source.start:
            raise Empty("it is empty")
        yield source
    warn(name, source.notes)


def name_of(path: Any) -> str:
    return "standard input" if path == "-" else os.fsdecode(path)


@contextmanager
def _unpacked(file: Any, name: str, options: ReadOptions) -> Iterator[OpenFile]:
    if isinstance(file, str | os.PathLike) and file != "-" and expanded(file).is_dir():
        file = Folder(readers.local_files(), str(expanded(file)))
    if isinstance(file, Folder):
        with readers.open_folder(*file, options) as source:
            yield source
    else:
        with (
            _binary(file) as binary,
            open_source(binary, name, options, formats.is_graph_name) as source,
        ):
            yield source


@contextmanager
def _binary(file: Any) -> Iterator[BinaryIO]:
    if file == "-":
        file = sys.stdin
    if isinstance(file, str | os.PathLike):
        path = expanded(file)
        if "\0" in str(path):
            raise Unreadable("no file has such a name")
        if "://" in os.fsdecode(file) and not path.exists():
            raise Unreadable(
                "it is a URI, which only a worker reads, for `rwt submit` or `Client`, "
                "or for `rwt signature` and `rwt compare` with --redis"
            )
        with path.open("rb") as binary:
            yield binary
    elif isinstance(file.read(0), str):
        yield file.buffer if file is sys.stdin and hasattr(file, "buffer") else _encoded(file)
    else:
        yield file


def _encoded(file: Any) -> BinaryIO:
    try:
        return BytesIO(file.read().encode(errors="surrogateescape"))
    except UnicodeError as error:
        raise Unreadable(
            "it isn't in the encoding that it was opened with; pass its path"
        ) from error


def warn(name: str, notes: list[str]) -> None:
    for note in notes:
        logging.getLogger("rwt").warning("%s: %s.", name, note)
