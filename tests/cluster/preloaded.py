"""What every worker loads before it looks at its settings. The fork server imports this."""

import celery.bin.celery  # noqa: F401

from rwt_workers.kernels import load_kernels

load_kernels()
