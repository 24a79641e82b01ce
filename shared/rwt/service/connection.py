"""From a URL to a Redis connection, and from a Redis error to a sentence with no password."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis.backoff import ExponentialBackoff
from redis.retry import Retry
from redis.sentinel import SentinelManagedConnection

from rwt.errors import OptionError, ServiceError

CONNECT_SECONDS = 3
REPLY_SECONDS = 10
_PORTS = {"redis": 6379, "rediss": 6379, "sentinel": 26379}
_QUERY = {
    "redis": set[str](),
    "rediss": {"ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs"},
    "sentinel": {"master_name", "sentinel_password"},
}
# A server that was just demoted by Sentinel refuses writes.
OUTAGES = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)


class UnreachableError(ServiceError):
    """Redis doesn't answer, for now."""


@dataclass(frozen=True, slots=True)
class Address:
    """A Redis URL, taken apart. Its text form has no password."""

    scheme: str
    hosts: tuple[tuple[str, int], ...]
    """The server, or each sentinel."""
    db: int
    username: str | None
    password: str | None = field(repr=False)
    query: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Read `redis://`, `rediss://`, or `sentinel://` URLs joined by semicolons.

        >>> str(Address.parse("rediss://:secret@cache.example/2"))
        'rediss://cache.example:6379/2'
        """
        try:
            url = url.strip()
            parts = [urlsplit(u) for u in (url.split(";") if url[:9] == "sentinel:" else [url])]
            first = parts[0]
            query = dict(pair for part in parts for pair in parse_qsl(part.query))
            if not all(p.scheme in _PORTS and p.hostname and not p.fragment for p in parts):
                raise ValueError
            address = cls(
                scheme=first.scheme,
                hosts=tuple((str(p.hostname), p.port or _PORTS[p.scheme]) for p in parts),
                db=int(first.path.strip("/") or 0),
                username=unquote(first.username or "") or None,
                password=unquote(first.password or "") or None,
                query=query,
            )
        except ValueError:
            raise OptionError(
                "A Redis URL looks like redis://:password@host:6379/0, with rediss:// for TLS or "
                "sentinel:// for Sentinel, and with any / ? # or ; in the password percent-encoded."
            ) from None
        if not query.keys() <= _QUERY[address.scheme]:
            allowed = ", ".join(sorted(_QUERY[address.scheme])) or "nothing"
            raise OptionError(f"After the ?, a {address.scheme}:// URL takes {allowed}.")
        if address.tls.get("ssl_cert_reqs", "none") not in ("required", "optional", "none"):
            raise OptionError("ssl_cert_reqs is one of required, optional and none.")
        return address

    @property
    def tls(self) -> dict[str, Any]:
        """redis-py's TLS arguments. The server is verified unless the URL says otherwise."""
        if self.scheme != "rediss":
            return {}
        checks = self.query.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
        return self.query | {"ssl_cert_reqs": checks, "ssl_check_hostname": checks != "none"}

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

    def urls(self, login: str = "") -> list[str]:
        """A URL for each host, with `login` before it."""
        hosts = [(f"[{host}]" if ":" in host else host, port) for host, port in self.hosts]
        return [f"{self.scheme}://{login}{host}:{port}/{self.db}" for host, port in hosts]

    def __str__(self) -> str:
        return ";".join(self.urls())


class _MasterConnection(SentinelManagedConnection):
    """redis-py retries a command at the master that died; this asks the sentinels each time."""

    def _connect(self) -> object:
        self.host, self.port = self.connection_pool.get_master_address()
        return super()._connect()  # type: ignore[no-untyped-call]


def connect(url: str, retries: int = 3, reply_seconds: float = REPLY_SECONDS) -> redis.Redis:
    """A client that connects on first use. Retries are 0.1 s apart at first, and 1 s at most."""
    address = Address.parse(url)
    options: dict[str, Any] = {
        "db": address.db,
        "username": address.username,
        "password": address.password,
        "socket_connect_timeout": CONNECT_SECONDS,
        "socket_timeout": reply_seconds,
        "socket_read_size": 1 << 20,  # a chunk of a shard comes in one call
        "retry": Retry(ExponentialBackoff(cap=1, base=0.05), retries),
    }
    if sentinel := address.sentinel:
        asking = sentinel["sentinel_kwargs"] | {"retry": Retry(ExponentialBackoff(), 0)}
        sentinels = redis.Sentinel(address.hosts, sentinel_kwargs=asking)
        options["connection_class"] = _MasterConnection
        master: redis.Redis = sentinels.master_for(sentinel["master_name"], **options)
        return master
    ((host, port),) = address.hosts
    return redis.Redis(host=host, port=port, ssl=bool(address.tls), **address.tls, **options)


def is_out_of_memory(error: redis.RedisError) -> bool:
    """Memory that runs out between MULTI and EXEC is reported as an aborted transaction."""
    return isinstance(error, redis.OutOfMemoryError) or "OOM command" in str(error)


@contextmanager
def explained(url: str) -> Iterator[None]:
    """Turn what the server at `url` does wrong into a `ServiceError`."""
    try:
        yield
    except redis.RedisError as error:
        address = Address.parse(url)
        if isinstance(error, redis.AuthenticationError):
            raise ServiceError(f"Redis at {address} wants another user or password.") from None
        if is_out_of_memory(error):
            raise ServiceError(f"Redis at {address} is out of memory.") from None
        cause = str(error).partition(" : ")[0].rstrip(".")  # Sentinel adds its clients' reprs
        for secret in filter(None, (address.password, address.query.get("sentinel_password"))):
            cause = cause.replace(secret, "***")
        if isinstance(error, OUTAGES):
            raise UnreachableError(f"Can't reach Redis at {address}: {cause}.") from None
        raise ServiceError(f"Redis at {address} refused a command: {cause}.") from None
