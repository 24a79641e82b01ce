"""`rwt up`, `worker`, `flower` and `doctor`."""

import os
import secrets
import sys
from contextlib import suppress
from typing import Annotated

import msgspec
import typer

import rwt_producer
from rwt.service.settings import Settings
from rwt_producer.cli.jobs import Redis
from rwt_producer.cli.output import ExitCode, notice, print_fields, print_json, print_table
from rwt_producer.cli.parameters import REDIS_VARIABLE, AsJson
from rwt_producer.programs import FLOWER, FLOWER_USER, WORKER, environment

Concurrency = Annotated[
    int | None, typer.Option(min=1, help="A worker's processes (together, one for each core).")
]
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="By default, any free port.")]


def up(
    *,
    workers: Annotated[int, typer.Option(min=1, help="Workers to start.")] = 2,
    concurrency: Concurrency = None,
    redis_port: Port = None,
    flower_port: Port = None,
    as_json: AsJson = False,
) -> None:
    """Run a private Redis, workers and Flower on this machine, until Ctrl-C."""

    def announce(access: dict[str, str]) -> None:
        if as_json:
            print_json(access)
        else:
            print_fields(access)
            print(f"\nIn another terminal:\n  export {REDIS_VARIABLE}={access['redis_url']}")
        sys.stdout.flush()
        notice("Ready. Ctrl-C stops it all, and its jobs and results go with it.")

    with suppress(KeyboardInterrupt):
        rwt_producer.stack.run_stack(workers, concurrency, (redis_port, flower_port), announce)


def worker(*, redis: Redis = None, concurrency: Concurrency = None) -> None:
    """Serve a cluster's jobs. The RWT_* variables hold the other settings."""
    # A worker sits out any outage, so with a wrong URL or password it would wait for ever.
    rwt_producer.Client(redis).workers()
    # The worker takes this process's place, so the URL's password leaves the process list.
    os.execve(WORKER[0], WORKER, environment(redis_url=redis, concurrency=concurrency))


def flower(
    *,
    redis: Redis = None,
    address: Annotated[
        str,
        typer.Option(
            envvar="FLOWER_ADDRESS",
            help="Where to listen. Any but loopback needs FLOWER_BASIC_AUTH=USER:PASSWORD.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(envvar="FLOWER_PORT", min=1, max=65535, help="Flower's port.")
    ] = 5555,
) -> None:
    """Watch and cancel a cluster's jobs in a browser. FLOWER_* variables hold other settings."""
    rwt_producer.Client(redis).workers()  # is it there?
    variables = environment(redis_url=redis) | {"FLOWER_ADDRESS": address, "FLOWER_PORT": str(port)}
    # Flower's buttons work only behind a login. Beyond loopback, the operator must choose it.
    has_login = variables.keys() & {"FLOWER_BASIC_AUTH", "FLOWER_AUTH"}
    if not has_login and address in ("127.0.0.1", "::1", "localhost"):
        password = secrets.token_hex(16)
        variables["FLOWER_BASIC_AUTH"] = f"{FLOWER_USER}:{password}"
        print_fields({"flower_user": FLOWER_USER, "flower_password": password})
        sys.stdout.flush()
    os.execve(FLOWER[0], FLOWER, variables)


def doctor(
    *,
    redis: Redis = None,
    local: Annotated[
        bool, typer.Option("--local", help="Only check that a worker on this machine is alive.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check a cluster's Redis and workers, and say what to change."""
    checks = rwt_producer.doctor.examine(Settings.from_environment(redis_url=redis), local)
    healthy = all(check.state != "problem" for check in checks)
    if as_json:
        print_json({"healthy": healthy, "checks": msgspec.to_builtins(checks)})
    else:
        rows: list[tuple[str, str, str]] = []
        for check in checks:
            rows.append((check.state, check.name, check.found))
            if check.advice:
                rows.append(("", "", check.advice))
        print_table(None, rows)
    if not healthy:
        raise typer.Exit(ExitCode.SERVICE)
