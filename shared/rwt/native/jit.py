"""The ways that rwt compiles a function."""

import functools
import gc
import inspect
import logging
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event, types
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from rwt.errors import OptionError

Function = TypeVar("Function", bound=Callable[..., object])
_logger = logging.getLogger("rwt")
_IMPORT = re.compile(r"^from (rwt[\w.]*) import (\([^)]*|.*)", re.MULTILINE)

if numba.config.DISABLE_JIT:
    raise OptionError("rwt's kernels run only when compiled, so unset NUMBA_DISABLE_JIT.")


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own watches only the kernel's file, and stops at a cache file that is damaged."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _sources(function.__module__)

    def load_overload(self, signature: object, context: object) -> object:
        # Numba would first import all that it can compile, and SciPy, which doubles the start-up.
        # Machine code needs only the runtime, as long as no kernel calls Python's `hash`.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # whatever unpickling it raises
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: object) -> None:
        with suppress(OSError):  # a full disk costs only the next run's time
            super().save_overload(*arguments)


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    compiled = _compiled(function, nogil=True)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _logger.debug("No writable cache folder; set NUMBA_CACHE_DIR.")
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of a kernel. Only compiled code calls it, and it makes and returns no array."""
    # Counting references to arrays takes atomic instructions, a third of a small graph's time.
    lean = {"_nrt": False, "no_cpython_wrapper": True}
    return cast(Function, _compiled(function, forceinline=True, **lean))


def share_with_kernels(*functions: Callable[..., object]) -> None:
    """Let kernels call these plain functions, whose modules then need no Numba."""
    for function in functions:
        register_jitable(error_model="numpy", forceinline=True)(function)


def _compiled(function: Callable[..., object], **options: bool) -> Any:
    """Numba would compile it anew for each constant that a kernel passes it."""
    compiled = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template(
        [*map(types.unliteral, kinds)], named
    )
    return compiled


@functools.cache
def _sources(module: str) -> list[int]:
    """A checksum of the module, and of each of ours that it imports, however indirectly."""
    checksums, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in checksums:
            checksums[name], imported = _read(name)
            waiting += imported
    return sorted(checksums.values())


@functools.cache
def _read(module: str) -> tuple[int, list[str]]:
    text = Path(inspect.getfile(sys.modules[module])).read_bytes()
    imported = []
    for package, names in _IMPORT.findall(text.decode()):
        imported += [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
    return zlib.crc32(text), [name for name in imported if name in sys.modules]


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Explains the pause, once a process. Collecting garbage meanwhile would add a quarter."""

    told = False

    def on_start(self, compilation: event.Event) -> None:
        if compilation.data["dispatcher"].__module__.startswith("rwt."):
            compilation.data["was_collecting"] = gc.isenabled()
            gc.disable()
            if not self.told:
                _logger.info("Compiling for this machine; later runs start at once.")
            self.told = True

    def on_end(self, compilation: event.Event) -> None:
        if compilation.data.get("was_collecting"):
            gc.enable()


event.register("numba:compile", _CompileListener())
