"""Running the `rwt` command: in this process, which is quick, or as a process of its own."""

import io
import logging
import os
import signal
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from rwt_producer.cli import main

RWT = Path(sys.executable).with_name("rwt")


def plain_environment():
    """This process's variables, less any that would point at somebody's cluster."""
    return {name: value for name, value in os.environ.items() if not name.startswith("RWT_")}


def run_rwt(*arguments, stdin="", cwd=None, env=None, **variables):
    """Run it in this process, and give what `subprocess.run` would."""
    command = ["rwt", *map(str, arguments)]
    data = stdin.encode() if isinstance(stdin, str) else stdin
    streams = {
        "stdin": io.TextIOWrapper(io.BufferedReader(io.BytesIO(data)), "utf-8"),
        "stdout": io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True),
        "stderr": io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", write_through=True),
    }
    logger, code = logging.getLogger("rwt"), 0
    level, on_terminate = logger.level, signal.getsignal(signal.SIGTERM)
    with (
        patch.multiple(sys, argv=command, **streams),
        patch.dict(os.environ, (env or plain_environment()) | variables, clear=True),
        patch.object(logger, "handlers", []),
        chdir(cwd or "."),
    ):
        try:
            main()
        except SystemExit as leaving:
            code = int(leaving.code or 0)
        finally:
            logger.setLevel(level)
            signal.signal(signal.SIGTERM, on_terminate)
    printed = [streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr")]
    return subprocess.CompletedProcess(command, code, *printed)


def spawn_rwt(*arguments, stdin="", cwd=None, env=None, **variables):
    """Run it as a process, for tests of start-up, imports, signals and real streams."""
    return subprocess.run(
        [RWT, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env=(env or plain_environment()) | variables,
    )
