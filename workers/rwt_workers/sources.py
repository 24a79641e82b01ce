"""Loading the graphs that a request holds or names."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import unquote, urlsplit

import msgspec

from rwt.errors import InputError, RwtError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.readers import load_graph, read_stream
from rwt.service.messages import Source


def load_source(name: str, source: Source, roots: Sequence[str]) -> Graph:
    """The graph of inline edges, or of a URI under one of `roots`."""
    if source.edges is not None:
        return load_graph(source.edges)
    if source.uri is None:
        raise InputError(f"`{name}` is a signature, and only rwt.compare takes one.")
    options = {field.name: getattr(source, field.name) for field in _READ_FIELDS}
    try:
        with _open(source.uri, roots) as file:
            return read_stream(file, source.uri, **options)
    except (RwtError, MemoryError):
        raise
    except Exception as error:  # each file system has errors of its own
        missing = isinstance(error, FileNotFoundError)
        cause = "no such file" if missing else getattr(error, "strerror", None) or error
        raise InputError(f"Can't read {source.uri}: {str(cause).rstrip('.')}.") from None


_READ_FIELDS = msgspec.structs.fields(ReadOptions)


def _open(uri: str, roots: Sequence[str]) -> BinaryIO:
    import fsspec

    if path := _local_path(uri):
        if any(path.is_relative_to(root) for root in filter(None, map(_local_path, roots))):
            if path.exists() and not path.is_file():  # a pipe would never end
                raise InputError(f"{uri} is not a file.")
            return path.open("rb")
    elif _is_plain(uri) and any(uri.startswith(root.rstrip("/") + "/") for root in roots):
        # A redirect could lead out of the roots. aiohttp refuses the one that reaches this count.
        web = {"max_redirects": 1} if uri.startswith(("http:", "https:")) else {}
        system, location = fsspec.url_to_fs(uri, use_listings_cache=False, **web)
        return cast(BinaryIO, system.open(location, "rb"))
    raise InputError(f"Workers may not read {uri}: it isn't under any of RWT_ALLOWED_ROOTS.")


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
