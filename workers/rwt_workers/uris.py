"""Opening the files that jobs name, and only under the roots that the operator lists."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import unquote, urlsplit

import fsspec

from rwt import readers
from rwt.errors import InputError, MissingExtraError, RwtError
from rwt.service.messages import shown

_WEB = "http:", "https:"


@contextmanager
def open_uri(uri: str, roots: Sequence[str], patience: float) -> Iterator[BinaryIO]:
    """A file that can seek. A web server may stay silent for `patience` seconds."""
    if shown(uri) != uri:
        raise InputError(
            f"{shown(uri)} holds a password; put that in the workers' RWT_ALLOWED_ROOTS."
        )
    try:
        with _open(uri, roots, patience) as file:
            yield file
    except (MemoryError, RwtError):
        raise
    except Exception as error:  # each file system has errors of its own
        raise InputError(shown(f"Can't read {uri}: {_cause(error)}.")) from None


def file_name(uri: str) -> str:
    """As much of the URI as ends in the file's suffix, which tells its format.

    >>> file_name("https://example.org/g.adjlist?raw=1#top")
    'https://example.org/g.adjlist'
    >>> file_name("https://example.org/get.php?file=g.adjlist&raw=1")
    'https://example.org/get.php?file=g.adjlist'
    """
    if not uri.startswith((*_WEB, "file:")):
        return uri.partition("?versionId=")[0]  # a path or an object's key may hold any other ?
    path, _, query = uri.partition("#")[0].partition("?")
    names = map(unquote, chain([path], (f"{path}?{field}" for field in query.split("&"))))
    return next(filter(readers.format_of_name, names), unquote(path))


def _cause(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file"
    if isinstance(error, TimeoutError):
        return "the server doesn't answer"
    if status := getattr(error, "status", None):
        return f"the server answers with status {status}"
    return str(getattr(error, "strerror", None) or error).rstrip(".")


def _open(uri: str, roots: Sequence[str], patience: float) -> BinaryIO:
    if path := _local_path(uri):
        if any(path.is_relative_to(root) for root in filter(None, map(_local_path, roots))):
            if path.exists() and not path.is_file():  # a pipe would never end
                raise InputError(f"{uri} is not a file.")
            return path.open("rb")
    elif _is_plain(uri) and (whole := _under_a_root(uri, roots)):
        if uri.startswith(_WEB):
            return _downloaded(whole, patience)
        system, location = fsspec.url_to_fs(whole, use_listings_cache=False)
        return cast(BinaryIO, system.open(location, "rb"))
    raise InputError(f"Workers may not read {uri}: it isn't under any of RWT_ALLOWED_ROOTS.")


def _downloaded(url: str, patience: float) -> BinaryIO:
    """In one plain request, since many servers give neither ranges nor a length."""
    try:
        from aiohttp import ClientTimeout
    except ImportError as error:
        raise MissingExtraError("aiohttp", "s3") from error

    # A redirect could lead out of the roots. aiohttp refuses the one that reaches this count.
    limits = {"max_redirects": 1, "timeout": ClientTimeout(connect=patience, sock_read=patience)}
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    try:
        fsspec.filesystem("http", **limits).get_file(url, file)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return cast(BinaryIO, file)


def _under_a_root(uri: str, roots: Sequence[str]) -> str | None:
    """The URI with the login of its root."""
    for root in (root.rstrip("/") + "/" for root in roots):
        for start in (root, _without_login(root)):
            if uri.startswith(start):
                return root + uri.removeprefix(start)
    return None


def _without_login(uri: str) -> str:
    return re.sub(r"^(\w+://)[^/]*@", r"\1", uri)


def _local_path(uri: str) -> Path | None:
    """Where a path or file URI really leads, past any `..` and symlinks."""
    if uri.startswith("file:"):
        parts = urlsplit(uri)
        return Path(unquote(parts.path)).resolve() if parts.netloc in ("", "localhost") else None
    return None if "://" in uri else Path(uri).resolve()


def _is_plain(uri: str) -> bool:
    """Neither a way up, nor one of fsspec's chains of file systems, nor a file URI with a host."""
    steps = re.split(r"[/\\?#]", unquote(uri))
    return ".." not in steps and "::" not in uri and not uri.startswith("file:")
