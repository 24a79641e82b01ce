"""The two main calls: a signature from a graph, and a comparison from two."""

import logging
from collections.abc import Mapping

import msgspec

from rwt import readers
from rwt.backend import Backend, Progress, UriBackend, is_uri
from rwt.local import LocalBackend
from rwt.options import LAYER_OPTIONS, ReadOptions, VerdictOptions, WalkOptions, inherit, take
from rwt.signatures.comparison import Comparison, compare_signatures, require_comparable
from rwt.signatures.signature import Signature, is_signature_file, load_signature


def signature(
    graph: object,
    *,
    threads: int | None = None,
    backend: Backend | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Signature:
    """Walk a graph, given as anything that `load_graph` takes.

    The options are `method`, `iterations`, `runs`, `seed`, `threshold`, `quantile` and
    `method_version` (see `rwt.options.WalkOptions`), and those of `load_graph`. `threads` defaults
    to all cores, and never changes the result.

    >>> signature([(0, 1), (1, 2)], method="paper", iterations=2).rates.tolist()
    [[0.5, 1.0]]

    The method is from Fang and Wang, "Efficient identifications of structural similarities for
    graphs", doi:10.1007/s10878-012-9505-8.
    """
    read = take(ReadOptions, options)
    walk = options_to_meet([], options)
    return _walk(graph, read, walk, choose_backend(backend, threads), progress)


def compare(
    a: object,
    b: object,
    *,
    threads: int | None = None,
    backend: Backend | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Comparison:
    """Compare two graphs, signatures or files of either.

    The options are `alpha`, `size_filter` and those of `signature`. A graph that meets a
    signature is walked as that signature was, unless options say otherwise.

    >>> import networkx as nx
    >>> compare(nx.star_graph(30), nx.path_graph(31)).similar
    False
    """
    verdict = take(VerdictOptions, options)
    pair = signature_pair(a, b, options, choose_backend(backend, threads), progress)
    return compare_signatures(*pair, verdict)


def signature_pair(
    a: object, b: object, options: dict[str, object], backend: Backend, progress: Progress | None
) -> tuple[Signature, Signature]:
    """The two signatures that `compare` scores."""
    read = take(ReadOptions, options)
    sides = [stored_or_source(side, msgspec.structs.asdict(read)) for side in (a, b)]
    walk = options_to_meet([side for side in sides if isinstance(side, Signature)], options)
    first, second = (
        side if isinstance(side, Signature) else _walk(side, read, walk, backend, progress)
        for side in sides
    )
    return first, second


def stored_or_source(source: object, read: Mapping[str, object] | None = None) -> object:
    """The signature that `source` names if it names one, or else `source` itself.

    A signature loses the layers that the read options turn off.
    """
    found = load_signature(source) if is_signature_file(source) else source
    if read and isinstance(found, Signature):
        off = [layer for name, layer in LAYER_OPTIONS.items() if read.get(name) is False]
        return found.without(*off) if off else found
    return found


def options_to_meet(stored: list[Signature], given: dict[str, object]) -> WalkOptions:
    """The options for graphs that will be compared with these signatures."""
    walk = inherit(stored[0].options if stored else None, given)
    for other in stored:
        require_comparable(walk, other.options)
    return walk


def choose_backend(backend: Backend | None, threads: int | None) -> Backend:
    """`backend`, or else this process."""
    return LocalBackend(threads) if backend is None else backend


def _walk(
    graph: object, read: ReadOptions, walk: WalkOptions, backend: Backend, progress: Progress | None
) -> Signature:
    if is_uri(graph) and isinstance(backend, UriBackend):
        found = backend.signature_at(graph, read, walk, progress)
    else:
        threads = getattr(backend, "threads", None)
        loaded = readers.load_graph(graph, threads=threads, **msgspec.structs.asdict(read))
        found = backend.signature(loaded, walk, progress)
    warn_of_ignored(found)
    return found


def warn_of_ignored(signature: Signature) -> bool:
    """Say if the method left out a layer of the graph, and return whether it did."""
    if ignored := signature.ignored:
        message = "Method %s ignores the graph's %s; the default method doesn't."
        logging.getLogger("rwt").warning(message, signature.method, " and ".join(ignored))
    return bool(ignored)
