"""Submitting work to an rwt cluster, and the command line."""

from typing import TYPE_CHECKING

from rwt.lazy import lazy_exports

if TYPE_CHECKING:
    from rwt_producer.client import Client as Client
    from rwt_producer.job import Job as Job

__all__ = ["Client", "Job"]
__getattr__ = lazy_exports(__name__, {"Client": "client", "Job": "job"})
