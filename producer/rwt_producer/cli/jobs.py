"""`rwt submit`, `status`, `wait` and `cancel`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

import rwt_producer
from rwt import files, sources
from rwt.errors import InputError, OptionError
from rwt_producer.cli.output import (
    ExitCode,
    notice,
    print_fields,
    print_json,
    print_result,
    progress_bar,
)
from rwt_producer.cli.parameters import REDIS_VARIABLE, AsJson, Read, Verdict, Walk

if TYPE_CHECKING:
    from rwt.service.records import Status

Redis = Annotated[str | None, typer.Option(envvar=REDIS_VARIABLE, help="The cluster's Redis URL.")]
JobId = Annotated[str, typer.Argument(help="As `rwt submit` printed it, or a Celery task id.")]


def submit(
    *,
    graphs: Annotated[
        list[str],
        typer.Argument(help="One graph for its signature, or two to compare: files or URIs."),
    ],
    batch: Annotated[
        bool, typer.Option("--batch", help="Get the signatures of any number of graphs.")
    ] = False,
    idempotency_key: Annotated[
        str | None, typer.Option(help="The same key gives the same job.")
    ] = None,
    shards: Annotated[int | None, typer.Option(help="Shards to cut each graph into.")] = None,
    redis: Redis = None,
    as_json: AsJson = False,
    verdict: Verdict,
    walk: Walk,
    read: Read,
) -> None:
    """Start a job on a cluster, and print its id."""
    if not batch and len(graphs) > 2:
        raise OptionError("Give one graph or two, or add --batch.")
    if verdict and (batch or len(graphs) == 1):
        raise OptionError("--alpha and --size-filter go with two graphs to compare.")
    options = verdict | walk | read | {"shards": shards, "idempotency_key": idempotency_key}
    client = rwt_producer.Client(redis)
    if batch:
        found = sources.named_sources(graphs)
        if found.peek() is None:
            raise InputError("Found no graphs.")
        job = client.batch(found, **options).id
    elif len(graphs) == 2:
        job = client.compare(*graphs, **options).id
    else:
        job = client.submit(*graphs, **options).id
    if not client.workers():
        notice("No worker is alive; the job waits for one.")
    if as_json:
        print_json(client.status(job).to_dict())
    else:
        print(job)


def status(*, job: JobId, redis: Redis = None, as_json: AsJson = False) -> None:
    """Show where a job stands."""
    _print_status(rwt_producer.Client(redis).status(job), as_json)


def wait(
    *,
    job: JobId,
    timeout: Annotated[
        float | None, typer.Option(min=0, help="Give up after these seconds.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Save the result here, as JSON."),
        files.RESULT,
    ] = None,
    redis: Redis = None,
    as_json: AsJson = False,
) -> None:
    """Wait for a job, and print its result."""
    with progress_bar("Waiting") as progress:
        handle = rwt_producer.Client(redis).job(job)
        result, found = handle.result(timeout, progress), handle.status()
    record = result.to_dict()
    record = {"matches": record} if isinstance(record, list) else record
    record |= {"warnings": found.warnings} if found.warnings else {}
    if output:
        with files.atomic_write(output, files.RESULT) as file:
            file.write(msgspec.json.format(msgspec.json.encode(record)) + b"\n")
    if as_json:
        print_json(record)
    else:
        print_result(result, as_json)
    if found.graphs_failed:
        raise typer.Exit(ExitCode.SOME_FAILED)


def cancel(*, job: JobId, redis: Redis = None, as_json: AsJson = False) -> None:
    """Stop a job and free its memory."""
    _print_status(rwt_producer.Client(redis).cancel(job), as_json)


def _print_status(found: "Status", as_json: bool) -> None:
    if as_json:
        print_json(found.to_dict())
    else:
        fields = {"id": found.id, "state": found.state, "task": found.task, "phase": found.phase}
        fields |= {"request": found.request, "progress": found.summary() if found.units else None}
        fields |= {"outcome": found.outcome, "error": found.error}
        print_fields({name: value for name, value in fields.items() if value})
        for warning in found.warnings:
            notice(warning)
    if found.state == "unknown":
        notice(f"error: Redis doesn't know job {found.id}: the id is wrong, or it has expired.")
        raise typer.Exit(ExitCode.BAD_INPUT)
