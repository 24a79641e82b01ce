"""How alike two graphs are in structure, in linear time, by Random Walker Termination."""

from typing import TYPE_CHECKING

from rwt.errors import (
    InputError,
    MismatchError,
    MissingExtraError,
    OptionError,
    OutputError,
    RwtError,
    ServiceError,
)
from rwt.lazy import lazy_exports

if TYPE_CHECKING:
    from rwt.analysis.collections.collection import Collection as Collection
    from rwt.analysis.collections.transformer import RWTTransformer as RWTTransformer
    from rwt.analysis.series.changes import changes as changes
    from rwt.api import compare as compare
    from rwt.api import signature as signature
    from rwt.comparison import Comparison as Comparison
    from rwt.graph import Graph as Graph
    from rwt.readers import load_graph as load_graph
    from rwt.signatures import Signature as Signature
    from rwt.signatures import load_signature as load_signature

__version__ = "0.1.0"
# RWTTransformer is left out, so that a star import works without scikit-learn.
__all__ = [
    "Collection",
    "Comparison",
    "Graph",
    "InputError",
    "MismatchError",
    "MissingExtraError",
    "OptionError",
    "OutputError",
    "RwtError",
    "ServiceError",
    "Signature",
    "changes",
    "compare",
    "load_graph",
    "load_signature",
    "signature",
]

_HOMES = {
    "Collection": "analysis.collections.collection",
    "Comparison": "comparison",
    "Graph": "graph",
    "RWTTransformer": "analysis.collections.transformer",
    "Signature": "signatures",
    "changes": "analysis.series.changes",
    "compare": "api",
    "load_graph": "readers",
    "load_signature": "signatures",
    "signature": "api",
}
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
