"""Turning a task that another app sent into a job."""

import json
import logging
from typing import Any

from kombu.utils import json as celery_json

from rwt.errors import InputError, RwtError
from rwt.service.connection import UnreachableError
from rwt.service.messages import parse_request
from rwt.service.records import Caller
from rwt.service.store import Store
from rwt.service.upload import submit_request

logger = logging.getLogger(__name__)

known_jobs: dict[str, Caller] = {}
"""Open jobs, remembered so that their callers can be told if Redis forgets them."""


def is_resent(context: Any) -> bool:
    """Whether a job's own task has come back for its result."""
    return context.get("rwt_unit") is not None


def accept(store: Store, task: str, context: Any) -> Caller | None:
    """Record a task as a job, under the task's id. None if that job exists already."""
    job = context.id
    if store.fingerprint(job) is not None:
        return None
    caller = _caller(task, context)
    try:
        submit_request(store, job, caller, parse_request(task, context.args, context.kwargs))
    except UnreachableError:
        raise
    except RwtError as error:
        store.submit_failed(job, caller, error)
    except (ValueError, TypeError, RecursionError) as error:
        store.submit_failed(job, caller, InputError(f"The request is malformed: {error}."))
    logger.info("Job %s: accepted %s.", job, task)
    return caller


def _caller(task: str, context: Any) -> Caller:
    """All of the message that Celery needs to go on with the caller's chain or chord."""
    kept = "root_id", "parent_id", "group", "group_index", "shadow", "kwargsrepr"
    headers = {name: context.get(name) for name in kept if context.get(name) is not None}
    embedded = {name: context.get(name) for name in ("callbacks", "errbacks", "chain", "chord")}
    body = celery_json.dumps([[], {}, embedded])  # type: ignore[no-untyped-call]
    return Caller(task, json.dumps(headers), body)
