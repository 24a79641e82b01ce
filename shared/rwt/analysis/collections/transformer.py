"""Graphs to features, as a step of a scikit-learn pipeline. It needs the `sklearn` extra."""

import copy
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import NDArray

from rwt.analysis.collections.building import walk_in_order
from rwt.analysis.collections.features import feature_matrix, feature_names, layers_of
from rwt.arrays import Floats
from rwt.backend import Backend
from rwt.errors import InputError, MissingExtraError, OptionError
from rwt.graph import Graph
from rwt.options import LAYER_OPTIONS, MethodName, WalkOptions, parse
from rwt.signatures import Signature
from rwt.signatures.tables import Block, blocks_of
from rwt.sources.listing import named_sources
from rwt.sources.records import require_same_options

try:
    from sklearn.base import BaseEstimator, TransformerMixin
except ImportError as error:
    raise MissingExtraError("scikit-learn", "sklearn") from error


@dataclass(eq=False, repr=False)
class RWTTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each graph the row that `Collection.features` would.

    The options are those of `rwt.signature`. `counts=False` leaves out the node and edge counts.
    `fit` notes in `layers_` which layers its graphs have, and those get columns. It also notes the
    method's version in `versions_`, so that no later release gives other columns or values.
    Nothing else is learnt, so a graph's values never depend on the other graphs.

    >>> import networkx as nx
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> graphs = [make(n) for make in (nx.star_graph, nx.path_graph) for n in (10, 20, 30)]
    >>> model = make_pipeline(RWTTransformer(), DecisionTreeClassifier(random_state=0))
    >>> model.fit(graphs, list("SSSPPP")).predict([nx.path_graph(25)]).tolist()
    ['P']
    """

    method: MethodName = "flow"
    _: KW_ONLY
    iterations: int = WalkOptions().iterations
    runs: int | None = None
    seed: int = WalkOptions().seed
    threshold: float | None = None
    quantile: float | None = None
    method_version: int | None = None
    counts: bool = True
    weights: bool | str | int | None = None
    directed: bool | None = None
    labels: bool | str | None = None
    threads: int | None = None
    backend: Backend | None = None

    def fit(self, X: object, y: object = None) -> "RWTTransformer":
        """Check the options, and note the graphs' layers if the method walks any."""
        self.versions_: dict[str, int | None] = {}
        self.layers_ = layers_of(self._records(X)) if self._options().flow_version else []
        return self

    def fit_transform(self, X: object, y: object = None) -> Floats:
        """Each graph is read and walked once."""
        self.versions_ = {}
        found = self._records(X)
        self.layers_ = layers_of(found)
        return feature_matrix(found, self._options(), self.counts, self.layers_)

    def transform(self, X: object) -> Floats:
        """`X` is whatever `Collection.build` takes. Before any `fit`, its layers are kept.

        Rows must line up with labels, so an item of a list that isn't one sound graph raises.
        """
        if not hasattr(self, "layers_"):
            return self.fit_transform(X)
        found = self._records(X)
        return feature_matrix(found, self._options(), self.counts, self.layers_)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """A name for each column."""
        layers = getattr(self, "layers_", [])
        return np.array(feature_names(self._options(), self.counts, layers), dtype=object)

    def _records(self, graphs: object) -> list[Block]:
        options, found = self._options(), list[tuple[str, Signature]]()
        read = {name: getattr(self, name) for name in LAYER_OPTIONS}
        loaded = _loaded(graphs, options, {name: it for name, it in read.items() if it is not None})
        walk_in_order(loaded, options, self.backend, self.threads, found.append)
        return list(blocks_of([signature for _, signature in found]))

    def _options(self) -> WalkOptions:
        given = {name: getattr(self, name) for name in WalkOptions.__struct_fields__}
        versions = getattr(self, "versions_", {})
        given["method_version"] = self.method_version or versions.get(self.method)
        options = parse(WalkOptions, given)
        versions[self.method] = options.method_version
        for name in () if options.flow_version else LAYER_OPTIONS:
            if getattr(self, name) is not None and getattr(self, name) is not False:
                raise OptionError(f"Method {self.method!r} can't use {name}: give method='flow'.")
        return options

    def __sklearn_clone__(self) -> "RWTTransformer":
        twin: RWTTransformer = BaseEstimator.__sklearn_clone__(copy.copy(self))
        twin.backend = self.backend  # which a copy leaves out
        return twin

    def __getstate__(self) -> dict[str, object]:
        """A connection can't be copied, and its password doesn't belong in a saved model."""
        return dict(super().__getstate__()) | {"backend": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        """A model that was saved before methods had versions has the first."""
        super().__setstate__({"method_version": 1} | state)

    def __sklearn_tags__(self) -> object:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        return tags


def _loaded(
    graphs: object, options: WalkOptions, read: dict[str, object]
) -> Iterator[tuple[str, Graph | Signature]]:
    if getattr(graphs, "shape", ())[1:] == (1,):  # as a ColumnTransformer hands over one column
        graphs = np.asarray(graphs)[:, 0]
    for source in named_sources(graphs, one_each=True):
        try:
            item = source.load(**read)
        except InputError as error:
            raise InputError(f"Graph {source.name}: {error}") from None
        if isinstance(item, Signature):
            require_same_options(item.options, options, f"Signature {source.name}")
        yield source.name, item
