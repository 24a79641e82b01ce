"""The service's settings. Each is read from the variable `RWT_` + its name in capitals."""

import os
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from rwt.errors import OptionError

_Seconds = Annotated[float, Meta(ge=0.5, le=10**8)]
_TICKS_A_LEASE = 5


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """docs/service.md describes each one."""

    redis_url: str
    data_urls: tuple[str, ...] = ()
    allowed_roots: tuple[str, ...] = ()
    concurrency: Annotated[int, Meta(ge=1)] | None = None
    cache_dir: str = "~/.cache/rwt"
    cache_mb: Annotated[int, Meta(ge=0)] = 16_384
    piece_mb: Annotated[float, Meta(gt=0, le=1_024)] = 32.0
    max_inline_mb: Annotated[int, Meta(ge=1, le=256)] = 32
    assumed_redis_mb: Annotated[int, Meta(ge=1)] = 64
    lease_seconds: _Seconds = 5.0
    patience_seconds: _Seconds = 30.0
    work_ttl_seconds: _Seconds = 3_600.0
    result_ttl_seconds: _Seconds = 86_400.0
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @classmethod
    def from_environment(cls, **given: object) -> "Settings":
        """Read the variables. A keyword that isn't None takes the place of its variable."""
        values: dict[str, object] = {}
        for field in msgspec.structs.fields(cls):
            if text := os.environ.get(variable(field.name), "").strip():
                items = [item.strip() for item in text.split(",") if item.strip()]
                values[field.name] = items if field.default == () else text
        values |= {name: value for name, value in given.items() if value is not None}
        if "redis_url" not in values:
            raise OptionError("Name the cluster with --redis URL or RWT_REDIS_URL.")
        values["log_level"] = str(values.get("log_level", "info")).lower()
        try:
            return msgspec.convert(values, cls, strict=False)
        except msgspec.ValidationError as error:
            problem, _, name = str(error).partition(" - at `$.")
            raise OptionError(f"Bad {variable(name.rstrip('`'))}: {problem.lower()}.") from None

    @property
    def tick_seconds(self) -> float:
        """How often a worker renews its leases and sweeps."""
        return self.lease_seconds / _TICKS_A_LEASE

    def __repr__(self) -> str:
        return "Settings(...)"  # the URLs hold passwords


def variable(name: str) -> str:
    """The environment variable of a setting."""
    return f"RWT_{name.upper()}"
