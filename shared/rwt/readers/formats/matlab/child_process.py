"""Decoding in a child process, so that a crash is one file's error.

`subprocess` starts it, since `multiprocessing` refuses to in a Celery worker. A start takes as
long as reading a hundred small files, so children are kept. They end when their input closes.
"""

import atexit
import os
import pickle
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from rwt.arrays import Array
from rwt.readers.problems import Unreadable

_COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("variables.py"))]
_IDLE: defaultdict[int, list[Popen[bytes]]] = defaultdict(list)
"""By the id of their parent, so that a fork doesn't talk to another's children."""


def read_variables(data: bytes) -> dict[str, Array | None]:
    idle = _IDLE[os.getpid()]
    try:
        child, fresh = idle.pop(), False
    except IndexError:
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        child, fresh = Popen(_COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=variables), True
    assert child.stdin and child.stdout
    try:
        pickle.dump(data, child.stdin)
        child.stdin.flush()
        answer: dict[str, Array | None] | Exception = pickle.load(child.stdout)
    except BaseException as error:
        _end(child)
        if not isinstance(error, OSError | EOFError | pickle.UnpicklingError):
            raise
        if fresh:
            ending = f"its decoder ended with status {child.returncode}"
            raise Unreadable(f"the MATLAB file is damaged or too large ({ending})") from error
        return read_variables(data)  # an earlier file may have been at fault
    idle.append(child)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _end(child: Popen[bytes]) -> None:
    with suppress(OSError), child:
        child.kill()


@atexit.register
def _end_idle() -> None:
    for child in _IDLE.pop(os.getpid(), ()):
        _end(child)
