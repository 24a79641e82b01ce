"""Running one of the library's calls where a command's `PlaceOptions` say."""

from collections.abc import Callable
from typing import TypeVar, cast

import rwt_producer
from rwt.errors import OptionError
from rwt_producer.cli.parameters import Given, backend_for

Result = TypeVar("Result")


def run_at(
    place: Given, function: Callable[..., Result], first: object, second: object, **options: object
) -> Result:
    """Call `function` here, or with --redis have a worker run the task of the same name."""
    if "shards" in place:
        raise OptionError(f"One process runs {function.__name__}, so it takes no --shards.")
    if not place.get("redis"):
        return function(first, second, threads=place.get("threads"), **options)
    options.pop("progress", None)  # a worker's call is one step
    cluster = cast("rwt_producer.ClusterBackend", backend_for(place))
    job = getattr(cluster.client, function.__name__)(first, second, **options)
    return cast(Result, cluster.result(job))
