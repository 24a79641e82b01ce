"""`python -m rwt_workers`: one worker, set up by the `RWT_*` variables."""

import os
import sys
import traceback
from contextlib import closing, suppress

import rwt_workers
from rwt.errors import RwtError, ServiceError
from rwt.options import thread_count
from rwt.service.connection import UnreachableError
from rwt.service.server import Server

# As the command line's codes, where 1 means "not similar". Celery's is 1 for whatever goes wrong.
BAD_SETTING, SERVICE, UNEXPECTED = 2, 3, 5


def main() -> None:
    """Serve until SIGTERM or Ctrl-C. Further arguments go to `celery worker`."""
    try:
        _serve()
    except RwtError as error:
        print(f"rwt: error: {error}", file=sys.stderr)
        sys.exit(SERVICE if isinstance(error, ServiceError) else BAD_SETTING)
    except Exception:
        traceback.print_exc()
        sys.exit(UNEXPECTED)
    except SystemExit as ending:
        sys.exit(UNEXPECTED if ending.code == 1 else ending.code)


def _serve() -> None:
    app, settings = rwt_workers.app.app, rwt_workers.app.settings
    rwt_workers.process.shard_cache()
    server = Server(settings.redis_url, settings, retries=0)
    with closing(server.redis), suppress(UnreachableError):  # a worker sits out an outage
        server.require_channels()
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
