"""Opening the files that jobs name, and only under the roots that the operator lists."""

import gzip
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote, urlsplit

import fsspec
import urllib3

from rwt import readers
from rwt.errors import InputError, RwtError
from rwt.readers.formats.folders import Part
from rwt.readers.problems import reading
from rwt.service.messages import shown
from rwt.service.settings import Settings

WEB = "http:", "https:"
_RETRIED_STATUSES = 429, 500, 502, 503, 504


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
        inside = [] if is_folder or entry["size"] else self.file_system.ls(self.path, detail=False)
        if not is_folder and set(inside) <= {self.path}:
            return [Part.of(entry | {"name": self.path}, "", {})]
        with reading(self.uri):
            parts = readers.list_parts(
                self.file_system, self.path, check_link=lambda link: locate(link, self.roots)
            )
        locate(self.uri, self.roots, parts or ())
        return parts

    def require_unchanged(self, parts: list[Part] | None) -> None:
        """Since `listing` gave these."""
        now = None
        with reaching(self.uri), suppress(FileNotFoundError):
            now = self.listing()
        if now != parts:
            before, after = ({(p.name, p.size, p.version) for p in ps or ()} for ps in (parts, now))
            name = min(before ^ after, default=[""])[0]
            where = f"{self.uri.rstrip('/')}/{name}" if name else self.uri
            raise InputError(f"Can't read {where}: it changed while it was being read.")


@contextmanager
def reaching(uri: str) -> Iterator[None]:
    if shown(uri) != uri:
        raise InputError(f"{shown(uri)} holds a password; put that in RWT_ALLOWED_ROOTS.")
    try:
        yield
    except (MemoryError, RwtError):
        raise
    except Exception as error:  # each file system has errors of its own
        raise InputError(f"Can't read {uri}: {cause_of(error)}.") from None


@contextmanager
def open_uri(uri: str, settings: Settings) -> Iterator[BinaryIO]:
    """A file that can seek. A web file is copied whole, since many servers give no ranges."""
    if not uri.startswith(WEB):
        with reaching(uri):
            place = locate(uri, settings.allowed_roots)
            with place.file_system.open(place.path, "rb") as file:
                yield file
        return
    with tempfile.TemporaryFile() as copy:
        with _web_answer(uri, settings) as answer:
            # HTTP libraries take a gzip stream that ends early for a whole one; `gzip` doesn't.
            encoding = answer.headers.get("Content-Encoding", "identity").lower()
            if encoding not in ("identity", "gzip", "x-gzip"):
                raise OSError(f"the server sends it in the encoding {encoding}")
            shutil.copyfileobj(gzip.open(answer) if "gzip" in encoding else answer, copy)  # noqa: SIM115
        copy.seek(0)
        yield copy


@contextmanager
def _web_answer(uri: str, settings: Settings) -> Iterator[urllib3.BaseHTTPResponse]:
    """A busy or absent server is tried again, for about a quarter of the patience in all."""
    patience = settings.patience_seconds
    retries = urllib3.Retry(
        4, read=False, backoff_factor=patience / 60, status_forcelist=_RETRIED_STATUSES,
        raise_on_status=False, respect_retry_after_header=False,
    )  # fmt: skip
    with reaching(uri), urllib3.PoolManager() as pool:
        url = _allowed(uri, settings.allowed_roots)
        login = urllib3.util.parse_url(url).auth
        with pool.request(
            "GET", url, headers=urllib3.make_headers(basic_auth=login and unquote(login)),
            timeout=patience, retries=retries, redirect=False,  # one could lead out of the roots
            preload_content=False, decode_content=False,
        ) as answer:  # fmt: skip
            if answer.status == 404:
                raise FileNotFoundError
            if target := answer.get_redirect_location():
                raise OSError(f"the server redirects to {target}, and workers follow no redirect")
            if answer.status != 200:
                raise OSError(f"the server answers with status {answer.status}")
            yield answer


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


def version_of(uri: str, settings: Settings) -> str | None:
    """Text that changes when the file does. None if a web server gives nothing to tell by."""
    if not uri.startswith(WEB):
        with reaching(uri):
            return str(locate(uri, settings.allowed_roots).listing())
    with _web_answer(uri, settings) as answer:
        marks = [answer.headers.get(name) for name in ("ETag", "Last-Modified", "Content-Length")]
    return str(marks) if any(marks[:2]) else None


def file_name(uri: str) -> str:
    """As much of the URI as ends in the file's suffix, which tells its format.

    >>> file_name("https://example.org/g.adjlist?raw=1#top")
    'https://example.org/g.adjlist'
    >>> file_name("https://example.org/get.php?file=g.adjlist&raw=1")
    'https://example.org/get.php?file=g.adjlist'
    """
    if not uri.startswith((*WEB, "file:")):
        return uri.partition("?versionId=")[0]  # a path or an object's key may hold any other ?
    path, _, query = uri.partition("#")[0].partition("?")
    names = map(unquote, chain([path], (f"{path}?{field}" for field in query.split("&"))))
    return next(filter(readers.format_of_name, names), unquote(path))


def cause_of(error: BaseException) -> str:
    if isinstance(error, urllib3.exceptions.MaxRetryError) and error.reason:
        return cause_of(error.reason.__cause__ or error.reason)
    if isinstance(error, FileNotFoundError):
        return "no such file"
    if isinstance(error, TimeoutError | urllib3.exceptions.TimeoutError):
        return "the server doesn't answer"
    if isinstance(error, EOFError | urllib3.exceptions.ProtocolError):
        return "the download broke off"
    return shown(str(getattr(error, "strerror", None) or error)).rstrip(".")


def _allowed(uri: str, roots: Sequence[str]) -> str:
    """The URI with the login of its root."""
    # Neither a way up, nor one of fsspec's chains of file systems, nor a file URI with a host.
    steps = re.split(r"[/\\?#]", unquote(uri))
    if ".." not in steps and "::" not in uri and not uri.startswith("file:"):
        for root in (root.rstrip("/") + "/" for root in roots):
            for start in (root, re.sub(r"^(\w+://)[^/]*@", r"\1", root)):
                if uri.startswith(start):
                    return root + uri.removeprefix(start)
    raise _refusal(uri)


def _refusal(uri: str) -> InputError:
    return InputError(f"Workers may not read {uri}: it isn't under any of RWT_ALLOWED_ROOTS.")


def local_path(uri: str) -> Path | None:
    """Where a path or file URI really leads, past any `..` and symlinks."""
    if uri.startswith("file:"):
        parts = urlsplit(uri)
        return Path(unquote(parts.path)).resolve() if parts.netloc in ("", "localhost") else None
    return None if "://" in uri else Path(uri).resolve()
