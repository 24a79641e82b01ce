"""Refusing at once what would end, much later, with the process being killed."""

from pathlib import Path

from rwt.errors import OptionError

ALWAYS_FITS_BYTES = 2**27
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class TooLargeError(OptionError):
    """The readers turn it into an `InputError` that names the file."""


def require_memory(size: float, claim: str, instead: str = "") -> None:
    """Refuse work that takes `size` bytes, if the machine hasn't that many.

    `claim` is a clause that says what is so large, and `instead` is what to ask for in its place.
    """
    if size > ALWAYS_FITS_BYTES and size > _memory_bytes():
        advice = f"; ask for {instead}" if instead else ""
        raise TooLargeError(f"{claim}, which is more than this machine's memory can hold{advice}.")


def _memory_bytes() -> int:
    import psutil

    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    # A caller's size includes what it has taken so far.
    within_reach = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    return min(within_reach, int(limit) if limit.isdecimal() else 2**63)
