"""`python -m rwt_workers`: one worker, set up by the `RWT_*` variables."""

import os
import sys

from rwt.errors import RwtError
from rwt.options import thread_count


def main() -> None:
    """Serve until SIGTERM or Ctrl-C. Further arguments go to `celery worker`."""
    try:
        from rwt_workers.app import app, settings
        from rwt_workers.process import shard_cache

        shard_cache()
    except RwtError as error:
        print(f"rwt: error: {error}", file=sys.stderr)
        sys.exit(2)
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
