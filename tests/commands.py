"""Running the installed `rwt` command."""

import os
import subprocess
import sys
from pathlib import Path

RWT = Path(sys.executable).with_name("rwt")


def plain_environment():
    """This process's variables, less any that would point at somebody's cluster."""
    return {name: value for name, value in os.environ.items() if not name.startswith("RWT_")}


def run_rwt(*arguments, stdin="", cwd=None, **variables):
    return subprocess.run(
        [RWT, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env=plain_environment() | variables,
    )
