"""Loading the graphs that a request holds or names."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO, cast
from urllib.parse import unquote, urlsplit

import msgspec

from rwt.errors import InputError, RwtError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.readers import load_graph, read_stream
from rwt.service.messages import Source, shown


def load_source(name: str, source: Source, roots: Sequence[str], patience: float) -> Graph:
    """The graph of inline edges, or of a URI under one of `roots`.

    A web server may stay silent for `patience` seconds.
    """
    if source.edges is not None:
        return load_graph(source.edges, threads=1)
    if source.uri is None:
        raise InputError(f"`{shown(name)}` is a signature, and only rwt.compare takes one.")
    options = {field.name: getattr(source, field.name) for field in _READ_FIELDS}
    if shown(source.uri) != source.uri:
        raise InputError(
            f"{shown(source.uri)} holds a password; put that in the workers' RWT_ALLOWED_ROOTS."
        )
    try:
        with _open(source.uri, roots, patience) as file:
            return read_stream(file, source.uri, threads=1, **options)
    except MemoryError:
        raise
    except RwtError as error:
        raise type(error)(shown(str(error))) from None
    except Exception as error:  # each file system has errors of its own
        raise InputError(shown(f"Can't read {source.uri}: {_cause(error)}.")) from None


_READ_FIELDS = msgspec.structs.fields(ReadOptions)


def _cause(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError):
        # fsspec says so of whatever goes wrong with a web server.
        behind = error.__cause__
        if behind is None or not type(behind).__module__.startswith("aiohttp"):
            return "no such file"
        error = behind
    if isinstance(error, TimeoutError):
        return "the server doesn't answer"
    if status := getattr(error, "status", None):
        return f"the server answers with status {status}"
    return str(getattr(error, "strerror", None) or error).rstrip(".")


def _open(uri: str, roots: Sequence[str], patience: float) -> BinaryIO:
    import fsspec

    if path := _local_path(uri):
        if any(path.is_relative_to(root) for root in filter(None, map(_local_path, roots))):
            if path.exists() and not path.is_file():  # a pipe would never end
                raise InputError(f"{uri} is not a file.")
            return path.open("rb")
    elif _is_plain(uri) and (whole := _under_a_root(uri, roots)):
        web = _web_options(patience) if uri.startswith(("http:", "https:")) else {}
        system, location = fsspec.url_to_fs(whole, use_listings_cache=False, **web)
        return cast(BinaryIO, system.open(location, "rb"))
    raise InputError(f"Workers may not read {uri}: it isn't under any of RWT_ALLOWED_ROOTS.")


def _under_a_root(uri: str, roots: Sequence[str]) -> str | None:
    """The URI with the login of its root."""
    for root in (root.rstrip("/") + "/" for root in roots):
        for start in (root, _without_login(root)):
            if uri.startswith(start):
                return root + uri.removeprefix(start)
    return None


def _without_login(uri: str) -> str:
    return re.sub(r"^(\w+://)[^/]*@", r"\1", uri)


def _web_options(patience: float) -> dict[str, Any]:
    from aiohttp import ClientTimeout

    # A redirect could lead out of the roots. aiohttp refuses the one that reaches this count.
    return {"max_redirects": 1, "timeout": ClientTimeout(connect=patience, sock_read=patience)}


def _local_path(uri: str) -> Path | None:
    """Where a path or file URI really leads, past any `..` and symlinks."""
    if uri.startswith("file:"):
        parts = urlsplit(uri)
        return Path(unquote(parts.path)).resolve() if parts.netloc in ("", "localhost") else None
    return None if "://" in uri else Path(uri).resolve()


def _is_plain(uri: str) -> bool:
    """Neither a way up, nor one of fsspec's chains of file systems, nor a file URI with a host."""
    steps = unquote(uri).replace("\\", "/").split("/")
    return ".." not in steps and "::" not in uri and not uri.startswith("file:")
