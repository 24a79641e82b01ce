"""Users' paths, and the one way to write a file: whole, and never over another kind of file."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rwt.errors import OutputError

StrPath = str | os.PathLike[str]
_SAMPLE_BYTES = 1 << 16
_forced = ContextVar("forced", default=False)


class FileKind(NamedTuple):
    """A kind of file that rwt writes, known by its content and not by its name."""

    name: str
    start: bytes
    """A regular expression for the file's first bytes, which are followed by its last."""

    def may_replace(self, path: Path) -> bool:
        """Whether `path` is missing, empty, a stream such as a pipe, or a file of this kind."""
        if not path.exists() or path.is_fifo() or path.is_char_device():
            return True
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
            file.seek(max(file.tell(), path.stat().st_size - _SAMPLE_BYTES))
            sample += file.read(_SAMPLE_BYTES)
        if sample.startswith(codecs.BOM_UTF16):  # as PowerShell's `>` writes
            sample = sample.decode("utf-16", "replace").encode()
        return not sample or bool(re.match(self.start, sample, re.DOTALL))


_OBJECT = rb"(\xef\xbb\xbf)?\s*\{\s*"  # after any byte order mark
SIGNATURE = FileKind("a signature", _OBJECT + rb'"format":\s*"rwt-signature"')
RESULT = FileKind(
    "a job's result",
    SIGNATURE.start
    + (b"|" + _OBJECT + rb'(?=.*"similar":)(?=.*"edge_ratio":)')
    + (b"|" + _OBJECT + rb'"graphs":\s*\[\s*\{\s*"name":[^\n]*?,\s*"signature":'),
)
COLLECTION = FileKind("a collection", rb"SQLite format 3.{53}RWTC")
BINARY_GRAPH = FileKind("a binary graph (.rwtg)", rb"\x89RWTG")
# Most PDF files are documents, so only matplotlib's count. It starts them with these bytes.
PICTURE = FileKind("a picture", rb"\x89PNG|(<[?!][^>]*>\s*)*<svg|%PDF-...\n%\xac\xdc \xab\xba")


def expanded(path: StrPath) -> Path:
    """With `~` for a home folder. A name such as `~draft` stays, where `Path` would raise."""
    return Path(os.path.expanduser(os.fsdecode(path)))  # noqa: PTH111


@contextmanager
def forcing(force: bool) -> Iterator[None]:
    """What `--force` does: in this block, an output may replace a file of any kind."""
    token = _forced.set(force)
    try:
        yield
    finally:
        _forced.reset(token)


def require_writable(path: StrPath, kind: FileKind) -> None:
    """Refuse an output that would fail or destroy something. Call it before long work."""
    given = expanded(path)
    with _explained(path):
        folder = Path(os.path.realpath(given)).parent
        if given.is_dir():
            raise OutputError(f"Can't write {path}: it is a folder.")
        if not (given.exists() or (folder.is_dir() and os.access(folder, os.W_OK))):
            raise OutputError(f"Can't write {path}: its folder is missing or read-only.")
        if not (_forced.get() or kind.may_replace(given)):
            raise OutputError(
                f"That would overwrite {path}, which is not {kind.name}: "
                "choose another name, delete the file, or give the command --force."
            )


@contextmanager
def atomic_write(path: StrPath, kind: FileKind) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` when the block ends well."""
    require_writable(path, kind)
    given = expanded(path)
    if given.exists() and not given.is_file():  # /dev/stdout and pipes can't be replaced
        with _explained(path), given.open("wb") as file:
            yield file
        return
    target = Path(os.path.realpath(given))
    draft = target.parent / f".{os.urandom(8).hex()}.tmp"
    try:
        with _explained(path):
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _explained(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Can't write {path}: {error.strerror or error}.") from error
