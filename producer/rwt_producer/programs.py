"""The programs that make up a cluster, and how they are told their settings."""

import os
import shutil
import sys

from rwt.errors import ServiceError
from rwt.service.settings import variable

# With -P, a file in the current folder can't take the place of a library.
WORKER = (sys.executable, "-P", "-m", "rwt_workers")
FLOWER = (sys.executable, "-P", "-m", "celery", "-A", "rwt_workers.app", "flower")
FLOWER_VARIABLES = {
    # A shard task's place is in its kwargs, and a running job's progress in its result.
    "FLOWER_TASKS_COLUMNS": "name,uuid,state,kwargs,result,received,runtime",
    "FLOWER_PURGE_OFFLINE_WORKERS": "300",  # seconds; each new worker has a new name
}


def environment(**settings: object) -> dict[str, str]:
    """This process's variables, with each setting that isn't None in the place of its own."""
    given = {variable(name): str(value) for name, value in settings.items() if value is not None}
    return dict(os.environ) | given


def redis_server() -> str:
    """The path of the server."""
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return found
    raise ServiceError(
        "There is no redis-server or valkey-server on PATH: run `apt install redis-server`, "
        "`dnf install valkey`, `brew install redis` or `conda install -c conda-forge redis-server`."
    )
