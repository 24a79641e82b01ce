"""Methods `paper` and `profile`: walkers that are drawn one by one."""

import lazy_loader

# The modules that compile load on first use, so that work on stored signatures needs no Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
