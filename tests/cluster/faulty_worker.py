"""A real worker whose steps pass through gates, so that a test can strike at a chosen moment.

A gate notes each visit in FOLDER/POINT.visits, and obeys the order in FOLDER/POINT if any.
"""

import ctypes
import functools
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import rwt


def visit(point):
    order = Path(os.environ["RWT_GATES"]) / point
    with order.with_suffix(".visits").open("a") as visits:
        visits.write(f"{os.getpid()}\n")
    with suppress(FileNotFoundError):
        what = order.read_text()
        if what == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if what == "allocate":
            bytearray(1 << 60)
        if what == "break":
            raise RuntimeError("broken on purpose")
        if what == "dawdle":
            time.sleep(0.2)
            return
        # The other orders are for the first visitor only.
        taken = order.rename(order.with_suffix(f".taken-by-{os.getpid()}"))
        if what == "hog":
            ctypes.PyDLL(None).sleep(3)  # without letting go of the GIL
        while what == "pause" and taken.exists():
            time.sleep(0.01)


def gate(owner, name, before=None, after=None):
    """Each is a point, or a function from the call's arguments to a list of points."""
    function = getattr(owner, name)

    def visit_all(points, arguments):
        for point in points(*arguments) if callable(points) else filter(None, [points]):
            visit(point)

    @functools.wraps(function)
    def gated(*arguments, **keywords):
        visit_all(before, arguments)
        result = function(*arguments, **keywords)
        visit_all(after, arguments)
        return result

    setattr(owner, name, gated)


if __name__ == "__main__":
    from rwt.service import server
    from rwt.service.store import Store
    from rwt_workers import calls, coordinator, pieces, units
    from rwt_workers.__main__ import main
    from rwt_workers.consumer import Consumer
    from rwt_workers.notices import Noticeboards
    from rwt_workers.shards import ShardStep

    rwt.__version__ = os.environ.get("RWT_PRETEND_VERSION", rwt.__version__)
    server.CONNECT_SECONDS = float(os.environ.get("RWT_SILENCE_SECONDS", server.CONNECT_SECONDS))
    gate(units, "load", before="load")
    gate(pieces, "read_piece", after="read")
    gate(pieces, "read", after="shuffled")
    gate(pieces, "check", after="review")
    gate(pieces, "build_shard", after="build")
    gate(pieces, "build", after="built")
    gate(pieces, "plan", after="plan")
    gate(units, "walk_pack", before="pack")
    gate(units, "walk_pack", lambda *given: [f"walk-{at}" for at in given[-1].positions[:9]])
    gate(units, "load_source", lambda name, *_: [f"source-{name}"] * name.isalnum())
    gate(Noticeboards, "read", after=lambda _, board, __: ["notices"] * (board.size > 1 << 20))
    gate(Consumer, "on_close", after="disconnected")
    gate(calls, "run", before="call")
    gate(rwt.Collection, "load", before="collection")
    gate(ShardStep, "run", before="shard", after="written")
    gate(ShardStep, "run", before=lambda step: ["third-step"] * (step.step == 2))
    gate(Store, "commit", after="committed")
    gate(coordinator, "aggregate", after="aggregate")
    gate(coordinator, "finish", before="finish")
    main()
