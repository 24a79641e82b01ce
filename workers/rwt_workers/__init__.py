"""The Celery workers of an rwt cluster. Start one with `rwt worker`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
