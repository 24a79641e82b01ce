"""How a command ends. Exit code 1 means "not similar", so no failure may exit with 1."""

import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

from rwt.errors import OptionError, RwtError, ServiceError, without_passwords
from rwt_producer.cli.output import ExitCode, notice

_REDIS_LOGIN = re.compile(r"(rediss?|sentinel)://.*@", re.IGNORECASE)


def exit_code_of(program: Callable[[], object]) -> int:
    """Run the program, and explain any failure on stderr."""
    try:
        code = _run(program)
        if sys.stdout:
            sys.stdout.flush()  # a full disk may show only now
    except BaseException as error:
        code, lines = _explain(error)
        with suppress(OSError):
            for line in lines:
                notice(without_passwords(line))
        _drop_unwritten_text()
    return code


def refuse_stray_passwords(arguments: Sequence[str]) -> None:
    """Errors and results repeat every argument but the value of `--redis`."""
    for before, argument in pairwise(["", *arguments]):
        secret = without_passwords(argument) != argument or _REDIS_LOGIN.search(argument)
        if secret and before != "--redis" and not argument.startswith("--redis="):
            raise OptionError(
                "An argument is a URL with a password. A Redis URL goes after --redis, and the "
                "login for a graph's URI goes in the workers' RWT_ALLOWED_ROOTS."
            )


def _run(program: Callable[[], object]) -> int:
    try:
        program()
    except SystemExit as leaving:
        code = leaving.code or 0
        if isinstance(code, ExitCode) or (isinstance(code, int) and code != ExitCode.NOT_SIMILAR):
            return code
        # Typer and Rich leave with a plain 1 after some errors, such as a closed pipe.
        cause = leaving.__context__
        raise cause if isinstance(cause, Exception) else RuntimeError(code) from None
    return 0


def _explain(error: BaseException) -> tuple[ExitCode, list[str]]:
    match error:
        case ServiceError():
            return ExitCode.SERVICE, [f"error: {error}"]
        case RwtError():
            return ExitCode.BAD_INPUT, [f"error: {error}"]
        case MemoryError():
            return ExitCode.BAD_INPUT, ["error: This machine hasn't the memory for that."]
        case KeyboardInterrupt():
            return ExitCode.INTERRUPTED, []
        case BrokenPipeError():  # as after `| head`, which needs no comment
            return ExitCode.CLOSED_PIPE, []
        case OSError(strerror=str(cause)):
            subject = f"Can't use {error.filename}" if error.filename else "Can't read or write"
            return ExitCode.BAD_INPUT, [f"error: {subject}: {cause}."]
    trace = "".join(traceback.format_exception(error)).splitlines()
    return ExitCode.UNEXPECTED, [*trace, "error: This is a fault in rwt; please report it."]


def _drop_unwritten_text() -> None:
    """At exit, Python would try to flush the text again, complain, and change the exit code."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
