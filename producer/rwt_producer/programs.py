"""The programs that make up a cluster, and how they are started."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rwt.errors import ServiceError
from rwt.service.settings import variable

# With -P, a file in the current folder can't take the place of a library.
WORKER = (sys.executable, "-P", "-m", "rwt_workers")
FLOWER = (sys.executable, "-P", "-m", "celery", "-A", "rwt_workers.app", "flower")
FLOWER_USER = "rwt"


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


class Program:
    """A process and its children, in a session of their own, where Ctrl-C doesn't reach."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        folder: Path,
        variables: dict[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        self.name, self._log = name, folder / f"{name}.log"
        self._command, self._variables, self._cwd = command, variables, cwd
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                env=self._variables,
                cwd=self._cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def kill(self) -> None:
        if self._process:
            # macOS says "not permitted" of a group that has only dead members.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def ending(self) -> str | None:
        """How it ended. None while it runs, and before it starts."""
        code = self._process.poll() if self._process else None
        if code is None:
            return None
        if code <= 0:
            return f"{self.name} was {'killed' if code else 'stopped'}."
        lines = self._log.read_text(errors="replace").strip().splitlines() or [""]
        return f"{self.name} failed, and its log ends: {lines[-1]}"
