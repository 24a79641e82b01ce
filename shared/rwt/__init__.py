"""How alike two graphs are in structure, in linear time, by Random Walker Termination."""

import lazy_loader

__version__ = "0.1.0"
# The names in __init__.pyi load on first use, so that a program waits only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("RWTTransformer")  # so that a star import works without scikit-learn
