"""Opening a path, a folder of parts or an open file, and naming it in problems and notes."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from typing import BinaryIO, TextIO, cast

from rwt.files import expanded
from rwt.options import ReadOptions
from rwt.readers import formats
from rwt.readers.formats.folders import Folder, local_files, open_folder
from rwt.readers.problems import Empty, Unreadable, reading
from rwt.readers.report import log_note
from rwt.readers.streams.archives import open_source
from rwt.readers.streams.open_file import OpenFile


@contextmanager
def noting(name: str) -> Iterator[list[str]]:
    """Problems get this name, and so do the notes in the list, which are logged at the end."""
    notes: list[str] = []
    with reading(name):
        yield notes
    for note in notes:
        log_note(name, note)


@contextmanager
def opened(file: object, name: str, options: ReadOptions) -> Iterator[OpenFile]:
    """A path, a folder of parts or an open file, unpacked."""
    with noting(name) as notes, ExitStack() as stack:
        if isinstance(file, str | os.PathLike) and file != "-" and expanded(file).is_dir():
            file = Folder(local_files(), str(expanded(file).absolute()))
        source: OpenFile
        if isinstance(file, Folder):
            source = stack.enter_context(open_folder(file, options))
        else:
            source = open_source(_binary(file, stack), name, options, formats.is_graph_name)
        if not source.start:
            raise Empty("it is empty")
        yield source
        notes += source.notes


def file_name(source: object) -> str | None:
    """For messages. None if it is neither a path nor an open file."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fsdecode(source)
    if hasattr(type(source), "read") or hasattr(source, "readline"):
        name = getattr(source, "name", None)
        return name if isinstance(name, str) and name else "the file"
    return None


def _binary(file: object, stack: ExitStack) -> BinaryIO:
    if isinstance(file, str | os.PathLike) and file != "-":
        path = expanded(file)
        if "\0" in str(path):
            raise Unreadable("no file has such a name")
        if "://" in os.fsdecode(file) and not path.exists():
            raise Unreadable("it is a URI, which only a worker reads, for `rwt submit` or `Client`")
        return stack.enter_context(path.open("rb"))
    if file in ("-", sys.stdin):
        file = getattr(sys.stdin, "buffer", sys.stdin)
    if not isinstance((text := cast(TextIO, file)).read(0), str):
        return cast(BinaryIO, file)
    try:
        return BytesIO(text.read().encode(errors="surrogateescape"))
    except UnicodeError as error:
        cause = "it isn't in the encoding that it was opened with; pass its path"
        raise Unreadable(cause) from error
