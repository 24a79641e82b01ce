"""The one way that rwt compiles a function."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        logging.getLogger("rwt").debug("No writable cache folder; set NUMBA_CACHE_DIR.")
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of a kernel that is too small to be worth a call."""
    return cast(Function, numba.njit(nogil=True, error_model="numpy", inline="always")(function))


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
