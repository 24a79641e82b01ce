"""Starting a worker as a fork of a process that has its libraries and kernels loaded already.

That saves seconds for each of the many workers that tests start and kill.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
from contextlib import chdir, suppress

_CONTEXT = multiprocessing.get_context("forkserver")


class Forked:
    """`python -m module` in a session of its own, with as much of `Popen` as tests use."""

    def __init__(self, module, environment, cwd, log):
        _CONTEXT.set_forkserver_preload(["tests.cluster.preloaded"])
        ours, theirs = _CONTEXT.Pipe()
        arguments = module, environment, log, theirs
        self._process = _CONTEXT.Process(target=_run, args=arguments, daemon=True)
        with chdir(cwd), ours:
            with theirs:
                self._process.start()
            ours.recv()  # from now on its group can be signalled
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired("a worker", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(module, environment, log, parent):
    os.setsid()
    with log.open("ab") as file, parent:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
        parent.send(None)
    os.environ.clear()
    os.environ.update(environment)
    del sys.argv[1:]
    runpy.run_module(module, run_name="__main__", alter_sys=True)
