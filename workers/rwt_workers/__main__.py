"""`python -m rwt_workers`: one worker, set up by the `RWT_*` variables."""

import os
import sys
import traceback
from contextlib import closing, suppress

from celery import signals
from celery.worker import WorkController, state

import rwt_workers
from rwt.errors import RwtError, ServiceError
from rwt.options import thread_count
from rwt.service.connection import UnreachableError
from rwt.service.server import Server

# As the command line's codes, where 1 means "not similar".
BAD_SETTING, SERVICE, UNEXPECTED = 2, 3, 5


def main() -> None:
    """Serve until SIGTERM or Ctrl-C. Further arguments go to `celery worker`."""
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
    app, settings = rwt_workers.app.app, rwt_workers.app.settings
    rwt_workers.process.shard_cache()
    server = Server(settings.redis_url, settings, retries=0)
    with closing(server.redis), suppress(UnreachableError):  # a worker sits out an outage
        server.require_channels()
    workers: list[WorkController] = []
    signals.worker_init.connect(lambda sender, **_: workers.append(sender), weak=False)
    app.worker_main(
        [
            "--quiet",
            "worker",
            "--pool=prefork",
            f"--concurrency={thread_count(settings.concurrency)}",
            f"--hostname=rwt-{os.getpid()}@%h",
            f"--loglevel={settings.log_level}",
            "--without-mingle",
            "--without-gossip",
            *sys.argv[1:],
        ]
    )
    signalled = state.should_stop is not None or state.should_terminate is not None
    return signalled or all(worker.exitcode == 0 for worker in workers)


if __name__ == "__main__":
    main()
