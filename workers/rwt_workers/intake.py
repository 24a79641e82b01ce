"""Turning a task that another app sent into a job."""

import json
import logging

import msgspec
from celery.app.task import Context
from kombu.utils import json as celery_json
from xxhash import xxh3_128_hexdigest

from rwt.errors import InputError, RwtError
from rwt.service.connection import UnreachableError
from rwt.service.descriptions import describe_request
from rwt.service.messages import parse_request, shown
from rwt.service.records import Caller
from rwt.service.store import Store
from rwt.service.upload import submit_request

logger = logging.getLogger(__name__)
_FOLLOWERS = "callbacks", "errbacks", "chain", "chord"

known_jobs: dict[str, Caller] = {}
"""Open jobs, remembered so that their callers can be told if Redis forgets them."""


def is_resent(context: Context) -> bool:
    """Whether a job's own task has come back for its result."""
    return context.get("rwt_unit") is not None


def accept(store: Store, task: str, context: Context) -> Caller | None:
    """Record a task as a job, under the task's id. None if that job exists already.

    A job that has ended runs again for another chain, or if its result was forgotten.
    """
    job, sequel = context.id, _sequel(context)
    if (earlier := store.fingerprint(job)) is not None:
        if store.caller(job) or (earlier == sequel if sequel else store.has_result(job)):
            return None
        store.remove_ended(job)
    caller = _caller(task, context)
    try:
        request = parse_request(task, context.args, context.kwargs)
        caller = msgspec.structs.replace(caller, request=describe_request(request))
        submit_request(store, job, caller, request, sequel)
    except UnreachableError:
        raise
    except RwtError as error:
        store.submit(job, caller, error, sequel)
    except (ValueError, TypeError, RecursionError) as error:
        malformed = InputError(f"The request is malformed: {error}.")
        store.submit(job, caller, malformed, sequel)
    logger.info("Job %s: accepted %s.", job, task)
    return caller


def waits_its_turn(store: Store, context: Context) -> bool:
    """Whether the job of this id is still serving another chain."""
    sequel = _sequel(context)
    return bool(sequel) and store.fingerprint(context.id) != sequel


def _caller(task: str, context: Context) -> Caller:
    """All of the message that Celery needs to go on with the caller's chain or chord."""
    kept = "root_id", "parent_id", "group", "group_index", "shadow", "kwargsrepr"
    # Only whole numbers and clean text, since Lua's JSON reader is stricter than Python's.
    headers = {
        name: value if isinstance(value, int) else shown(str(value))
        for name in kept
        if (value := context.get(name)) is not None
    }
    sent, sender = (
        str(headers.get("kwargsrepr", "")),
        shown(str(context.get("reply_to") or context.get("origin"))),
    )
    return Caller(task, json.dumps(headers), _body(context), sent, sender)


def _body(context: Context) -> str:
    embedded = {name: context.get(name) for name in _FOLLOWERS}
    return str(celery_json.dumps([[], {}, embedded]))  # type: ignore[no-untyped-call]


def _sequel(context: Context) -> str:
    """A digest of the tasks that wait for this one; empty if there are none."""
    return xxh3_128_hexdigest(_body(context).encode()) if any(map(context.get, _FOLLOWERS)) else ""
