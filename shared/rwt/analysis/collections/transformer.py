"""Graphs to features, as a step of a scikit-learn pipeline. It needs the `sklearn` extra."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.analysis.collections.building import walk_in_order
from rwt.analysis.collections.features import feature_matrix, feature_names
from rwt.api import choose_backend
from rwt.backend import Backend
from rwt.errors import InputError, MissingExtraError, OptionError
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import LAYER_OPTIONS, MethodName, WalkOptions, parse
from rwt.signatures import Signature
from rwt.sources.listing import NamedSources
from rwt.sources.records import require_same_options
from rwt.walk.methods import METHODS
from rwt.walk.record import LAYERS

try:
    from sklearn.base import BaseEstimator, TransformerMixin
except ImportError as error:
    raise MissingExtraError("scikit-learn", "sklearn") from error


class RWTTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each graph the row that `Collection.features` would.

    The options are those of `rwt.signature`, but the method defaults to `expected`, which ignores
    weights, direction and labels. `counts=False` leaves out the node and edge counts. With
    `method="flow"`, `fit` notes in `layers_` which layers its graphs have, and those get columns.
    Nothing else is learnt, so a graph's values never depend on the other graphs.

    >>> import networkx as nx
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> graphs = [make(n) for make in (nx.star_graph, nx.path_graph) for n in (10, 20, 30)]
    >>> model = make_pipeline(RWTTransformer("flow"), DecisionTreeClassifier(random_state=0))
    >>> model.fit(graphs, list("SSSPPP")).predict([nx.path_graph(25)]).tolist()
    ['P']
    """

    weights: Any = None  # here too, for a model that was saved without these three
    directed: Any = None
    labels: Any = None

    def __init__(
        self,
        method: MethodName = "expected",
        *,
        iterations: int = WalkOptions().iterations,
        runs: int | None = None,
        seed: int = WalkOptions().seed,
        threshold: float | None = None,
        quantile: float | None = None,
        counts: bool = True,
        weights: bool | str | int | None = None,
        directed: bool | None = None,
        labels: bool | str | None = None,
        threads: int | None = None,
        backend: Backend | None = None,
    ) -> None:
        self.method = method
        self.iterations = iterations
        self.runs = runs
        self.seed = seed
        self.threshold = threshold
        self.quantile = quantile
        self.counts = counts
        self.weights = weights
        self.directed = directed
        self.labels = labels
        self.threads = threads
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> "RWTTransformer":
        """Check the options, and note the graphs' layers if the method walks any."""
        has_layers = METHODS[self._options().method].has_headings
        self.layers_ = _layers_of(self._signatures(X)) if has_layers else []
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        """Each graph is read and walked once."""
        found = self._signatures(X)
        self.layers_ = _layers_of(found)
        return feature_matrix(found, self._options(), self.counts, self.layers_)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """`X` is whatever `Collection.build` takes. Before any `fit`, its layers are kept.

        Rows must line up with labels, so an item of a list that isn't one sound graph raises.
        """
        found = self._signatures(X)
        if not hasattr(self, "layers_"):
            self.layers_ = _layers_of(found)
        return feature_matrix(found, self._options(), self.counts, self.layers_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """A name for each column."""
        layers = getattr(self, "layers_", [])
        return np.array(feature_names(self._options(), self.counts, layers), dtype=object)

    def _signatures(self, graphs: Any) -> list[Signature]:
        options = self._options()
        backend = partial(choose_backend, self.backend, self.threads)
        loaded = _loaded(graphs, options, self._read_options())
        with thread_limit(self.threads):
            return [each for _, each in walk_in_order(loaded, options, backend)]

    def _read_options(self) -> dict[str, Any]:
        return {name: value for name in LAYER_OPTIONS if (value := getattr(self, name)) is not None}

    def _options(self) -> WalkOptions:
        fields = WalkOptions.__struct_fields__
        options = parse(WalkOptions, {name: getattr(self, name) for name in fields})
        for name, value in self._read_options().items():
            if value is not False and not METHODS[options.method].has_headings:
                raise OptionError(f"Method {self.method!r} can't use {name}: give method='flow'.")
        return options

    def __sklearn_clone__(self) -> "RWTTransformer":
        twin = copy.deepcopy(self)
        twin.__dict__.pop("layers_", None)
        twin.backend = self.backend
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A connection can't be copied, and its password doesn't belong in a saved model."""
        return dict(super().__getstate__()) | {"backend": None}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        return tags


def _layers_of(signatures: list[Signature]) -> list[str]:
    found = {name for signature in signatures for name in signature.layers}
    return [name for name in LAYERS if name in found]


def _loaded(
    graphs: Any, options: WalkOptions, read: dict[str, Any]
) -> Iterator[tuple[str, Graph | Signature]]:
    if getattr(graphs, "shape", ())[1:] == (1,):  # as a ColumnTransformer hands over one column
        graphs = np.asarray(graphs)[:, 0]
    for source in NamedSources(graphs, one_each=True):
        try:
            item = source.load(**read)
        except InputError as error:
            raise InputError(f"Graph {source.name}: {error}") from None
        if isinstance(item, Signature):
            require_same_options(item.options, options, f"Signature {source.name}")
        yield source.name, item
