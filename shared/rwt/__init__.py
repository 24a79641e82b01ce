"""How alike two graphs are in structure, in linear time, by Random Walker Termination."""

import lazy_loader

__version__ = "0.3.0"
# The names in __init__.pyi load on first use, so that a program waits only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# A star import brings no modules, and works without scikit-learn.
__all__ = [name for name in __all__ if name not in ("api", "local", "RWTTransformer")]
