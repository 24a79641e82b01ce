"""Opening the files that jobs name, and only under the roots that the operator lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote, urlsplit

import fsspec
import urllib3

from rwt import readers
from rwt.errors import InputError, RwtError
from rwt.readers.formats.folders.parts import Part
from rwt.readers.problems import reading
from rwt.service.messages import shown
from rwt_workers import web

_WEB = "http:", "https:"


class Place(NamedTuple):
    """A file or a folder that a job may read."""

    uri: str
    roots: Sequence[str]
    file_system: fsspec.AbstractFileSystem
    path: str

    def listing(self) -> list[Part] | None:
        """The file as a part with no name, or a folder's parts. None for any other folder."""
        entry = self.file_system.info(self.path)
        is_folder = entry["type"] == "directory" or entry["name"].endswith("/")
        # Some tools mark a folder in an object store with an empty object of the same name.
        if not is_folder and (entry["size"] or not self._has_children()):
            return [Part.of(entry | {"name": self.path}, "", {})]
        with reading(self.uri):
            parts = readers.list_parts(
                self.file_system, self.path, check_link=lambda link: locate(link, self.roots)
            )
        locate(self.uri, self.roots, parts or ())
        return parts

    def _has_children(self) -> bool:
        return any(name != self.path for name in self.file_system.ls(self.path, detail=False))

    def require_unchanged(self, parts: list[Part] | None) -> None:
        """Since `listing` gave these."""
        with reaching(self.uri):
            try:
                now = self.listing()
            except FileNotFoundError:
                now = None
        if now != parts:
            before, after = ({(p.name, p.size, p.version) for p in ps or ()} for ps in (parts, now))
            name = min(before ^ after, default=[""])[0]
            where = f"{self.uri.rstrip('/')}/{name}" if name else self.uri
            raise InputError(f"Can't read {where}: it changed while it was being read.")


@contextmanager
def reaching(uri: str) -> Iterator[None]:
    if shown(uri) != uri:
        raise InputError(
            f"{shown(uri)} holds a password; put that in the workers' RWT_ALLOWED_ROOTS."
        )
    try:
        yield
    except (MemoryError, RwtError):
        raise
    except Exception as error:  # each file system has errors of its own
        raise InputError(f"Can't read {uri}: {cause_of(error)}.") from None


@contextmanager
def open_uri(uri: str, roots: Sequence[str], patience: float) -> Iterator[BinaryIO]:
    """A file that can seek. A web server may stay silent for `patience` seconds."""
    with reaching(uri):
        if is_on_the_web(uri):
            file = web.download(_allowed(uri, roots), patience)
        else:
            _, _, file_system, path = locate(uri, roots)
            file = file_system.open(path, "rb")
        with file:
            yield file


def locate(uri: str, roots: Sequence[str], parts: Iterable[Part] = ()) -> Place:
    """Anything but a web address. Its `parts` may be links, which must stay under the roots too."""
    if not (path := local_path(uri)):
        file_system, location = fsspec.url_to_fs(_allowed(uri, roots), use_listings_cache=False)
        return Place(uri, roots, file_system, location)
    folders = list(filter(None, map(local_path, roots)))
    for name, real in (("", path), *((f"/{p.name}", Path(p.path).resolve()) for p in parts)):
        if not any(map(real.is_relative_to, folders)):
            raise _refusal(uri + name)
        if not (real.is_file() or real.is_dir()) and real.exists():  # a pipe would never end
            raise InputError(f"{uri}{name} is not a file.")
    return Place(uri, roots, readers.local_files(), str(path))


def version_of(uri: str, roots: Sequence[str], patience: float) -> object:
    """A value that changes when the file does. None if there is nothing to tell by."""
    with reaching(uri):
        if is_on_the_web(uri):
            return web.version(_allowed(uri, roots), patience)
        return locate(uri, roots).listing()


def is_on_the_web(uri: str) -> bool:
    return uri.startswith(_WEB)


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


def cause_of(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file"
    if isinstance(error, TimeoutError | urllib3.exceptions.TimeoutError):
        return "the server doesn't answer"
    if isinstance(error, EOFError | urllib3.exceptions.ProtocolError):
        return "the download broke off"
    return shown(str(getattr(error, "strerror", None) or error)).rstrip(".")


def _allowed(uri: str, roots: Sequence[str]) -> str:
    if _is_plain(uri) and (whole := _under_a_root(uri, roots)):
        return whole
    raise _refusal(uri)


def _refusal(uri: str) -> InputError:
    return InputError(f"Workers may not read {uri}: it isn't under any of RWT_ALLOWED_ROOTS.")


def _under_a_root(uri: str, roots: Sequence[str]) -> str | None:
    """The URI with the login of its root."""
    for root in (root.rstrip("/") + "/" for root in roots):
        for start in (root, _without_login(root)):
            if uri.startswith(start):
                return root + uri.removeprefix(start)
    return None


def _without_login(uri: str) -> str:
    return re.sub(r"^(\w+://)[^/]*@", r"\1", uri)


def local_path(uri: str) -> Path | None:
    """Where a path or file URI really leads, past any `..` and symlinks."""
    if uri.startswith("file:"):
        parts = urlsplit(uri)
        return Path(unquote(parts.path)).resolve() if parts.netloc in ("", "localhost") else None
    return None if "://" in uri else Path(uri).resolve()


def _is_plain(uri: str) -> bool:
    """Neither a way up, nor one of fsspec's chains of file systems, nor a file URI with a host."""
    steps = re.split(r"[/\\?#]", unquote(uri))
    return ".." not in steps and "::" not in uri and not uri.startswith("file:")
