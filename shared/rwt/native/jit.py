"""The ways that rwt compiles a function."""

import functools
import inspect
import logging
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        logging.getLogger("rwt").debug("No writable cache folder; set NUMBA_CACHE_DIR.")
    else:
        # Numba watches only the kernel's own file, and would keep stale code after an upgrade.
        index = compiled._cache._cache_file
        index._source_stamp = index._source_stamp, _imported_sources(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of a kernel. Only compiled code calls it, and it makes and returns no array."""
    # Counting references to arrays takes atomic instructions, a third of a small graph's time.
    lean = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **lean)(function))


def _imported_sources(function: Callable[..., Any]) -> list[int]:
    """A checksum of each rwt module from which the function's module takes a function or class."""
    homes = {getattr(value, "__module__", None) for value in function.__globals__.values()}
    ours = {home for home in homes if isinstance(home, str) and home.startswith("rwt.")}
    return [_checksum(sys.modules[home]) for home in sorted(ours)]


@functools.cache
def _checksum(module: ModuleType) -> int:
    return zlib.crc32(Path(inspect.getfile(module)).read_bytes())


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once a process."""

    told = False

    def on_start(self, compilation: Any) -> None:
        if not self.told and compilation.data["dispatcher"].__module__.startswith("rwt."):
            self.told = True
            logging.getLogger("rwt").info("Compiling for this machine; later runs start at once.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
