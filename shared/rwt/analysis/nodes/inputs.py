"""What the questions about nodes share: reading graphs, finding ids and telling progress."""

import logging
from collections.abc import Callable, Iterable, Mapping
from itertools import count

import msgspec
import numpy as np

from rwt import readers
from rwt.arrays import Ints
from rwt.errors import InputError, OptionError
from rwt.graph import Graph, Ids
from rwt.options import ReadOptions, id_text, parse
from rwt.signatures import Signature, is_signature_file

Progress = Callable[[int, int], None]
_LAYERS = {"weights": "weights", "directed": "directions", "labels": "labels"}


def load(source: object, options: Mapping[str, object]) -> Graph:
    read = msgspec.structs.asdict(parse(ReadOptions, options))
    if isinstance(source, Signature) or is_signature_file(source):
        raise InputError("A signature holds no nodes, so give the graph itself.")
    return readers.load_graph(source, **read)


def load_pair(a: object, b: object, options: Mapping[str, object]) -> list[Graph]:
    """Both graphs, less any layer that only one declares."""
    graphs = [load(a, options), load(b, options)]
    for option, layer in _LAYERS.items():
        if sum(getattr(graph, layer) is None for graph in graphs) == 1:
            logging.getLogger("rwt").info("Only one graph has %s, so they are left out.", layer)
            graphs = [load(graph, {option: False}) for graph in graphs]
    return graphs


def find_nodes(ids: Ids, wanted: Iterable[object], where: str) -> Ints:
    """The place of each wanted id. 5 and "5" are the same id."""
    texts = [*map(id_text, wanted)]
    places = dict(zip(map(str, ids.tolist()), count())) if texts else {}
    try:
        return np.array([places[text] for text in texts], np.int64)
    except KeyError as error:
        raise OptionError(f"{where} has no node {error}.") from None


def stepper(progress: Progress | None, total: int) -> Callable[[], None]:
    """A call that reports one more step as done."""
    done = count(1)
    return lambda: progress(next(done), total) if progress else None
