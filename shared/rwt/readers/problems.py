"""A reader says what is wrong and on which line; the file's name is added in one place."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from rwt.errors import EmptyError, InputError
from rwt.native.memory import TooLargeError


class Unreadable(Exception):
    """The cause, as a clause. It never leaves the readers: `reading` turns it into `InputError`."""

    error = InputError

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.part: str | None = None
        """The file at fault, in a folder of parts."""


class Empty(Unreadable):
    error = EmptyError


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as problem:
        place = f"{name.rstrip('/')}/{problem.part}" if problem.part else name
        place += "" if problem.line is None else f", line {problem.line}"
        raise problem.error(f"Can't read {place}: {problem.cause}.") from problem.__cause__
    except TooLargeError as error:
        raise InputError(f"Can't read {name}: {error}") from None
    except OSError as error:
        raise InputError(f"Can't read {name}: {error.strerror or error}.") from error


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """Around a library's decoder, which meets bad bytes with errors of any type."""
    try:
        yield
    except (Unreadable, TooLargeError):
        raise
    except Exception as error:
        detail = str(error).partition("\n")[0][:120].rstrip(".") or type(error).__name__
        raise Unreadable(f"the {kind} is damaged or cut short ({detail})") from error


def quoted(value: object, most: int = 60) -> str:
    """A user's text, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= most else f"{text[: most - 3]}...")


def listed(values: Iterable[object], most: int = 8) -> str:
    shown = [quoted(value) for value in islice(values, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if shown[most:] else "")
