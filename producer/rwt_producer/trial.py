"""The doctor's proof of health: a tiny job that passes through every queue and every server."""

import time
import uuid
from contextlib import closing, suppress

from rwt.errors import ServiceError
from rwt.service.messages import SIGNATURE, parse_request
from rwt.service.records import Caller
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt.service.upload import submit_request
from rwt.signatures import Signature
from rwt_producer.job import Job


def run_trial(settings: Settings) -> float:
    """The seconds that it took. Raises the job's error, or a `WaitTimeoutError`."""
    shards = max(len(settings.data_urls), 1)
    ring = [[node, (node + 1) % (8 * shards)] for node in range(8 * shards)]
    options = {"graph": {"edges": ring}, "method": "paper", "iterations": 1, "shards": shards}
    start = time.monotonic()
    # As a worker's, this store doesn't wait for room.
    with closing(Store(settings, worker=True)) as store:
        job: Job[Signature] = Job(store, f"doctor-{uuid.uuid4()}")
        caller = Caller(SIGNATURE, request="the trial of rwt doctor")
        submit_request(store, job.id, caller, parse_request(SIGNATURE, [], options))
        try:
            # Long enough for a frozen process to be replaced.
            if job.result(3 * settings.lease_seconds).n_edges != len(ring):
                raise ServiceError("Its result is of another graph.")
        finally:
            with suppress(ServiceError):
                store.cancel(job.id)
                # The job's record stays until it expires: workers take one that vanishes for lost.
                store.forget(job.id)
    return time.monotonic() - start
