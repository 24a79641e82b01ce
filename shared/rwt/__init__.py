"""How alike two graphs are in structure, in linear time, by Random Walker Termination."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rwt.errors import (
    InputError,
    MismatchError,
    MissingExtraError,
    OptionError,
    OutputError,
    RwtError,
    ServiceError,
)

if TYPE_CHECKING:
    from rwt.analysis.changes import changes as changes
    from rwt.analysis.collection import Collection as Collection
    from rwt.analysis.transformer import RWTTransformer as RWTTransformer
    from rwt.api import compare as compare
    from rwt.api import signature as signature
    from rwt.comparison import Comparison as Comparison
    from rwt.graph import Graph as Graph
    from rwt.readers import load_graph as load_graph
    from rwt.signatures import Signature as Signature
    from rwt.signatures import load_signature as load_signature

__version__ = "0.1.0"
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

# Loaded on first use, so that `import rwt` and `rwt --help` don't wait for Numba.
_HOMES = {
    "Collection": "rwt.analysis.collection",
    "Comparison": "rwt.comparison",
    "Graph": "rwt.graph",
    "RWTTransformer": "rwt.analysis.transformer",
    "Signature": "rwt.signatures",
    "changes": "rwt.analysis.changes",
    "compare": "rwt.api",
    "load_graph": "rwt.readers",
    "load_signature": "rwt.signatures",
    "signature": "rwt.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rwt' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
