"""Submitting work to an rwt cluster, and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rwt_producer.client import Client as Client
    from rwt_producer.job import Job as Job

__all__ = ["Client", "Job"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `rwt --help` doesn't wait for Redis and NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'rwt_producer' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{name.lower()}"), name)
