"""The options of `changes`, declared once for Python and the command line."""

from typing import Annotated, Literal

from msgspec import Meta

from rwt.options import Options

DateOrder = Literal["dmy", "mdy", "ymd"]
TimeUnit = Literal["s", "ms", "us", "ns", "excel"]


class TimeOptions(Options, frozen=True):
    """How one edge list is cut into snapshots."""

    every: Annotated[
        str | None, Meta(description="A snapshot's length: 30s, 10min, 1h, 1d, 1w, 1mo or steps.")
    ] = None
    time_column: Annotated[str | int | None, Meta(description="Its name, or place from 0.")] = None
    date_order: Annotated[
        DateOrder | None, Meta(description="How to read dates such as 01/02/2024.")
    ] = None
    time_unit: Annotated[
        TimeUnit | None, Meta(description="Times count this since 1970, or a spreadsheet's days.")
    ] = None
    timezone: Annotated[
        str | None, Meta(description="The clock that cuts snapshots, such as Europe/Paris (UTC).")
    ] = None
    from_: Annotated[str | None, Meta(description="The first time or snapshot to keep.")] = None
    to: Annotated[str | None, Meta(description="The last time, day, month or snapshot.")] = None
    skip_bad_times: Annotated[bool, Meta(description="Skip rows whose time can't be read.")] = False


class ChangeOptions(Options, frozen=True):
    """What counts as a change."""

    sensitivity: Annotated[
        float, Meta(ge=0.01, le=100, description="Above 1 flags more, and below 1 flags less.")
    ] = 1.0
    lasting: Annotated[
        int, Meta(ge=2, le=100, description="A change that lasts so many snapshots is a shift.")
    ] = 3
