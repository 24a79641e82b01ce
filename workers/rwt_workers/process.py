"""What each process of a worker holds."""

from functools import cache

from xxhash import xxh3_64_hexdigest

from rwt.files import expanded
from rwt.service.connection import Address
from rwt.service.store import Store
from rwt_workers.app import settings
from rwt_workers.cache import ShardCache
from rwt_workers.notices import Noticeboards


@cache
def store() -> Store:
    """For tasks, which sit out a restart of Redis: the later retries are a second apart."""
    return Store(settings, retries=4 + round(settings.patience_seconds), worker=True)


@cache
def shard_cache() -> ShardCache:
    """Each cluster has its own folder, since a worker clears out the jobs that it doesn't know."""
    cluster = xxh3_64_hexdigest(str(Address(settings.redis_url)).encode())
    return ShardCache(expanded(settings.cache_dir) / f"shards-{cluster}", settings.cache_mb << 20)


@cache
def noticeboards() -> Noticeboards:
    return Noticeboards(shard_cache())
