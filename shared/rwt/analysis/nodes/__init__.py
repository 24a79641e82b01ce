"""Questions about single nodes: what each is like, which have no counterpart, which is which."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
