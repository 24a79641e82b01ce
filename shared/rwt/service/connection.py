"""From a URL to a Redis connection, and from a Redis error to a sentence with no password."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis.backoff import ExponentialBackoff
from redis.retry import Retry
from redis.sentinel import SentinelManagedConnection

from rwt.errors import OptionError, ServiceError

CONNECT_SECONDS = 3
REPLY_SECONDS = 10
_QUERY = {
    "redis": [],
    "rediss": ["ssl_ca_certs", "ssl_cert_reqs", "ssl_certfile", "ssl_keyfile"],
    "sentinel": ["master_name", "sentinel_password"],
}
# A server that was just demoted by Sentinel refuses writes.
_OUTAGES = redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError
PAST_THE_LIMIT = "#!lua flags=allow-oom\n"
"""A script that starts with this line may write on a full server."""
# Each command comes as its length and then its words.
_RUN_COMMANDS = f"""{PAST_THE_LIMIT}
local answers, at = {{}}, 1
while at <= #ARGV do
  local last = at + ARGV[at]
  answers[#answers + 1] = redis.call(unpack(ARGV, at + 1, last))
  at = last + 1
end
return answers
"""


class UnreachableError(ServiceError):
    """Redis doesn't answer, for now."""


class Address:
    """A `redis://` or `rediss://` URL, or `sentinel://` URLs joined by semicolons.

    >>> str(Address("rediss://:secret@cache.example/2"))
    'rediss://cache.example:6379/2'
    """

    def __init__(self, url: str) -> None:
        is_sentinel = url.strip().startswith("sentinel:")
        try:
            parts = [urlsplit(each.strip()) for each in (url.split(";") if is_sentinel else [url])]
            if not all(p.scheme in _QUERY and p.hostname and not p.fragment for p in parts):
                raise ValueError
            usual_port = 26379 if is_sentinel else 6379
            self.hosts = [(str(part.hostname), part.port or usual_port) for part in parts]
            self.scheme, self.db = parts[0].scheme, int(parts[0].path.strip("/") or 0)
        except ValueError:
            raise OptionError(
                "A Redis URL looks like redis://:password@host:6379/0, with rediss:// for TLS or "
                "sentinel:// for Sentinel, and with any / ? # or ; in the password percent-encoded."
            ) from None
        self.username = unquote(parts[0].username or "") or None
        self.password = unquote(parts[0].password or "") or None
        self.query = dict(pair for part in parts for pair in parse_qsl(part.query))
        if self.query.keys() - _QUERY[self.scheme]:
            allowed = ", ".join(_QUERY[self.scheme]) or "nothing"
            raise OptionError(f"After the ?, a {self.scheme}:// URL takes {allowed}.")
        if self.tls.get("ssl_cert_reqs", "none") not in ("required", "optional", "none"):
            raise OptionError("ssl_cert_reqs is one of required, optional and none.")

    @property
    def tls(self) -> dict[str, Any]:
        """redis-py's TLS arguments. The server is verified unless the URL says otherwise."""
        checks = self.query.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
        arguments = self.query | {"ssl_cert_reqs": checks, "ssl_check_hostname": checks != "none"}
        return arguments if self.scheme == "rediss" else {}

    @property
    def sentinel(self) -> dict[str, Any]:
        """The master's name and how to talk to the sentinels, under Celery's names for them."""
        if self.scheme != "sentinel":
            return {}
        return {
            "master_name": self.query.get("master_name", "mymaster"),
            "sentinel_kwargs": {
                "password": self.query.get("sentinel_password"),
                "socket_timeout": CONNECT_SECONDS,
                "socket_connect_timeout": CONNECT_SECONDS,
            },
        }

    def url(self, login: str = "") -> str:
        """Without the query, and with `login` before each host."""
        hosts = [(f"[{host}]" if ":" in host else host, port) for host, port in self.hosts]
        return ";".join(f"{self.scheme}://{login}{host}:{port}/{self.db}" for host, port in hosts)

    __str__ = url

    def connect(self, retries: int, reply_seconds: float) -> redis.Redis:
        """The client connects on first use. Retries are 0.1 s apart at first, and 1 s at most."""
        options: dict[str, Any] = {
            "db": self.db,
            "username": self.username,
            "password": self.password,
            "socket_connect_timeout": CONNECT_SECONDS,
            "socket_timeout": reply_seconds,
            "socket_read_size": 1 << 20,  # a chunk of a shard comes in one call
            "retry": Retry(ExponentialBackoff(cap=1, base=0.05), retries),
        }
        if not self.sentinel:
            host, port = self.hosts[0]
            return redis.Redis(host, port, ssl=bool(self.tls), **self.tls, **options)
        asking = self.sentinel["sentinel_kwargs"] | {"retry": Retry(ExponentialBackoff(), 0)}
        master: redis.Redis = redis.Sentinel(self.hosts, sentinel_kwargs=asking).master_for(
            self.sentinel["master_name"], connection_class=_MasterConnection, **options
        )
        return master

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn what this server does wrong into a `ServiceError`."""
        try:
            yield
        except redis.AuthenticationError:
            raise ServiceError(f"Redis at {self} wants another user or password.") from None
        except redis.RedisError as error:
            cause = str(error).partition(" : ")[0].rstrip(".")  # Sentinel adds its clients' reprs
            for secret in filter(None, (self.password, self.query.get("sentinel_password"))):
                cause = cause.replace(secret, "***")
            if isinstance(error, _OUTAGES):
                raise UnreachableError(f"Can't reach Redis at {self}: {cause}.") from None
            what = "is out of memory" if is_out_of_memory(error) else f"refused a command: {cause}"
            raise ServiceError(f"Redis at {self} {what}.") from None


class _MasterConnection(SentinelManagedConnection):
    """redis-py retries a command at the master that died; this asks the sentinels each time."""

    def _connect(self) -> object:
        self.host, self.port = self.connection_pool.get_master_address()
        return super()._connect()  # type: ignore[no-untyped-call]


def is_out_of_memory(error: redis.RedisError) -> bool:
    """Memory that runs out between MULTI and EXEC is reported as an aborted transaction."""
    return isinstance(error, redis.OutOfMemoryError) or "OOM command" in str(error)


def overdraw(pool: redis.ConnectionPool, commands: Sequence[Sequence[object]]) -> list[object]:
    """Run commands as one, whatever the server's memory limit."""
    words = [word for command in commands for word in (len(command), *command)]
    return list(redis.Redis(connection_pool=pool).eval(_RUN_COMMANDS, 0, *words))  # type: ignore[arg-type]
