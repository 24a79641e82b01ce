"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rwt.errors import OutputError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` when the block ends well."""
    given = Path(path).expanduser()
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
