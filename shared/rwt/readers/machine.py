"""What the readers ask of the machine: its cores, its memory and two of its instructions."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from rwt.options import thread_count
from rwt.readers.problems import Unreadable

Item = TypeVar("Item")
Result = TypeVar("Result")

ALWAYS_FITS_BYTES = 2**27
MAX_THREADS = 8  # more only wait for the one that reads the file
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def reading_threads() -> int:
    return min(thread_count(None), MAX_THREADS)


def work_ahead(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[Item, Callable[[], Result]]]:
    """Each item in order, with a call that gives its result. Threads keep a few items ahead."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2:
        yield from ((item, partial(work, item)) for item in first)
        return
    threads = reading_threads()
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[tuple[Item, Future[Result]]] = deque()
        for item in chain(first, remaining):
            pending.append((item, pool.submit(work, item)))
            if len(pending) > 2 * threads:
                oldest, future = pending.popleft()
                yield oldest, future.result
        yield from ((item, future.result) for item, future in pending)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    return [result() for _, result in work_ahead(work, items)]


def require_memory(size: float, claim: str) -> None:
    """Refuse input that would take `size` bytes, if the machine hasn't that many."""
    if size > ALWAYS_FITS_BYTES and size > _memory_bytes():
        raise Unreadable(f"{claim}, which is more than this machine's memory can hold")


@cache
def _memory_bytes() -> int:
    import psutil

    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    return min(psutil.virtual_memory().total, int(limit) if limit.isdecimal() else 2**63)


intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def word_at(typing_context: Any, data: Any, index: Any) -> Any:
    """The eight bytes from `data[index]` on, with the first as the lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.uint64), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = cgutils.voidptr_t, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(_address(context, builder, signature, arguments), pointer)
        builder.call(function, [address, flag(0), flag(3), flag(1)])

    return types.void(array, types.uint64), generate
