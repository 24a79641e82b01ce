"""Users' paths, and writing a file so that a crash leaves the old one or the new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rwt.errors import OutputError

StrPath = str | os.PathLike[str]


def expanded(path: StrPath) -> Path:
    """With `~` for a home folder. A name such as `~draft` stays, where `Path` would raise."""
    return Path(os.path.expanduser(os.fsdecode(path)))  # noqa: PTH111


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` when the block ends well."""
    given = expanded(path)
    target = given.resolve()
    draft = target.parent / f".{os.urandom(8).hex()}.tmp"
    try:
        if given.exists() and not given.is_file():  # /dev/stdout and pipes can't be replaced
            with given.open("wb") as file:
                yield file
            return
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"Can't write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
