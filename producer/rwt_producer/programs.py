"""The programs that make up a cluster, and how they are started and kept running."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from rwt.errors import ServiceError
from rwt.service.settings import variable

# With -P, a file in the current folder can't take the place of a library.
WORKER = (sys.executable, "-P", "-m", "rwt_workers")
FLOWER = (sys.executable, "-P", "-m", "celery", "-A", "rwt_workers.app", "flower")
FLOWER_USER = "rwt"
START_SECONDS = 600  # the first start compiles the kernels
POLL_SECONDS = 0.1
RESTART_SECONDS = 1


def environment(**settings: object) -> dict[str, str]:
    """This process's variables, with each setting that isn't None in the place of its own."""
    given = {variable(name): str(value) for name, value in settings.items() if value is not None}
    return dict(os.environ) | given


class Supervisor:
    """Runs named programs, each with a log in `folder`, in sessions that Ctrl-C doesn't reach.

    It takes over this process's stop signals, and each comes out as a `KeyboardInterrupt`.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._interrupted = folder, False
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._restarts: dict[str, Callable[[], None]] = {}
        signal.signal(signal.SIGINT, self._interrupt)
        signal.signal(signal.SIGTERM, self._interrupt)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, self._interrupt)

    def start(
        self, name: str, command: Sequence[str], variables: dict[str, str], cwd: str | None = None
    ) -> None:
        self._restarts[name] = partial(self.start, name, command, variables, cwd)
        with (self._folder / f"{name}.log").open("ab") as log:
            self._processes[name] = subprocess.Popen(
                command, env=variables, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                start_new_session=True,
            )  # fmt: skip

    def wait(self, what: str, ready: Callable[[], object]) -> None:
        """Until `ready` is true and raises no `ServiceError`. No program may end meanwhile."""
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            with suppress(ServiceError):
                if ready():
                    return
            for ending in filter(None, map(self._ending, self._processes)):
                raise ServiceError(ending)
            self._pause(POLL_SECONDS)
        raise ServiceError(f"Gave up waiting for {what} after {START_SECONDS} s.")

    def supervise(self, vital: str) -> NoReturn:
        """Replace any program that ends, for as long as the `vital` one runs."""
        while not (cause := self._ending(vital)):
            for name in self._processes.keys() - {vital}:
                if ending := self._ending(name):
                    logging.getLogger("rwt").warning("%s Starting another.", ending)
                    self._kill(name)  # its children may have outlived it
                    self._pause(RESTART_SECONDS)
                    self._restarts[name]()
            self._pause(POLL_SECONDS)
        raise ServiceError(cause)

    def close(self) -> None:
        for name in reversed(list(self._processes)):
            self._kill(name)

    def _kill(self, name: str) -> None:
        process = self._processes.pop(name)
        # macOS says "not permitted" of a group that has only dead members.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def _ending(self, name: str) -> str | None:
        """How a program ended, or None while it runs."""
        if (code := self._processes[name].poll()) is None:
            return None
        if code <= 0:
            return f"{name} was {'killed' if code else 'stopped'}."
        log = (self._folder / f"{name}.log").read_text(errors="replace").strip()
        return f"{name} failed, and its log ends: " + log.rpartition("\n")[2]

    def _interrupt(self, *_: object) -> None:
        """Raising at once could lose a process that is just being started."""
        self._interrupted = True

    def _pause(self, seconds: float) -> None:
        time.sleep(seconds)
        if self._interrupted:
            raise KeyboardInterrupt
