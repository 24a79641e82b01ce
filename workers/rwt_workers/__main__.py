"""`python -m rwt_workers`: one worker, set up by the `RWT_*` variables."""

import gc
import os
import socket
import sys
import traceback
from contextlib import closing, suppress

from celery.worker import state

import rwt_workers
from rwt.errors import RwtError, ServiceError
from rwt.options import thread_count
from rwt.service.connection import UnreachableError
from rwt.service.server import Server

# As the command line's codes, where 1 means "not similar".
BAD_SETTING, SERVICE, UNEXPECTED = 2, 3, 5


def main() -> None:
    """Serve until SIGTERM or Ctrl-C."""
    try:
        sys.exit(0 if _serve() else UNEXPECTED)
    except RwtError as error:
        print(f"rwt: error: {error}", file=sys.stderr)
        sys.exit(SERVICE if isinstance(error, ServiceError) else BAD_SETTING)
    except Exception:
        traceback.print_exc()
        sys.exit(UNEXPECTED)


def _serve() -> bool:
    """Whether the worker ended because it was asked to. Celery returns alike after an error."""
    gc.disable()  # until the pool is forked, since little of what is loaded becomes garbage
    app, settings = rwt_workers.app.app, rwt_workers.app.settings
    rwt_workers.process.shard_cache()  # refuses a bad folder
    server = Server(settings.redis_url, settings, retries=0)
    with closing(server.redis), suppress(UnreachableError):  # a worker sits out an outage
        server.require_channels()
    worker = app.Worker(
        hostname=f"rwt-{os.getpid()}@{socket.gethostname()}",
        concurrency=thread_count(settings.concurrency),
        loglevel=settings.log_level,
        quiet=True,
        without_mingle=True,
        without_gossip=True,
    )
    worker.start()
    return worker.exitcode == 0 or (state.should_stop, state.should_terminate) != (None, None)


if __name__ == "__main__":
    main()
