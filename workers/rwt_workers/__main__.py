"""`python -m rwt_workers`: one worker, set up by the `RWT_*` variables."""

import os
import sys
from contextlib import closing, suppress

import rwt_workers
from rwt.errors import RwtError, ServiceError
from rwt.options import thread_count
from rwt.service.connection import UnreachableError
from rwt.service.server import Server


def main() -> None:
    """Serve until SIGTERM or Ctrl-C. Further arguments go to `celery worker`."""
    try:
        app, settings = rwt_workers.app.app, rwt_workers.app.settings
        rwt_workers.process.shard_cache()
        server = Server(settings.redis_url, settings, retries=0)
        with closing(server.redis), suppress(UnreachableError):  # a worker sits out an outage
            server.require_channels()
    except RwtError as error:
        print(f"rwt: error: {error}", file=sys.stderr)
        sys.exit(3 if isinstance(error, ServiceError) else 2)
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


if __name__ == "__main__":
    main()
