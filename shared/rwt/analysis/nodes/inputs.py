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
from rwt.options import LAYER_OPTIONS, ReadOptions, id_text, parse
from rwt.signatures import Signature, is_signature_file
from rwt.walk.record import layers_of

Progress = Callable[[int, int], None]
_log = logging.getLogger("rwt")


def load(source: object, options: Mapping[str, object]) -> Graph:
    read = msgspec.structs.asdict(parse(ReadOptions, options))
    if isinstance(source, Signature) or is_signature_file(source):
        raise InputError("A signature holds no nodes, so give the graph itself.")
    return readers.load_graph(source, **read)


def load_pair(a: object, b: object, options: Mapping[str, object]) -> list[Graph]:
    return with_shared_layers([load(a, options), load(b, options)], also_empty=True)[0]


def with_shared_layers(
    graphs: list[Graph], also_empty: bool = False
) -> tuple[list[Graph], list[str]]:
    """Without the layers that only some graphs declare, and those layers' names.

    A graph with no edges has a say only with `also_empty`.
    """
    left_out = []
    for option, layer in LAYER_OPTIONS.items():
        counted = [layers_of(graph) for graph in graphs if graph.n_edges or also_empty]
        if len({layer in layers for layers in counted}) > 1:
            _log.info("Not every graph has %s, so that layer is left out.", layer)
            graphs = [load(graph, {option: False}) for graph in graphs]
            left_out.append(layer)
    return graphs, left_out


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
