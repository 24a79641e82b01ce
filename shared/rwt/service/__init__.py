"""What producer and workers share: settings, job messages and the state kept in Redis."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
