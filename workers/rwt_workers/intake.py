"""Turning a task that another app sent into a job."""

import json
import logging

from celery.app.task import Context
from kombu.utils.json import dumps
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from rwt.errors import InputError, RwtError
from rwt.service.connection import UnreachableError
from rwt.service.descriptions import describe_request
from rwt.service.messages import parse_request, shown
from rwt.service.records import Caller
from rwt.service.store import RESULT_KEY, Store
from rwt.service.upload import submit_request

logger = logging.getLogger(__name__)
_KEPT_HEADERS = "root_id", "parent_id", "group", "group_index", "shadow", "kwargsrepr"


def accept(store: Store, task: str, context: Context) -> Caller | None:
    """Record a task as a job, under the task's id. None if that job exists already.

    A job that has ended runs again for another chain, or if its result was forgotten.
    """
    job, caller = context.id, _caller(task, context)
    if earlier := store.caller(job):
        if caller.fingerprint:
            is_answered = caller.fingerprint == earlier.fingerprint
        else:
            is_answered = store.main.ask("EXISTS", RESULT_KEY + job)
        if earlier.body or is_answered:
            return None
        store.run("remove", job=job)
    try:
        request = parse_request(task, context.args, context.kwargs)
        submit_request(store, job, replace(caller, request=describe_request(request, {})), request)
    except UnreachableError:
        raise
    except RwtError as error:
        store.submit(job, caller, error)
    except (ValueError, TypeError, RecursionError) as error:
        store.submit(job, caller, InputError(f"The request is malformed: {error}."))
    logger.info("Job %s: accepted %s.", job, task)
    return caller


def waits_its_turn(store: Store, task: str, context: Context) -> bool:
    """Whether the job of this id is still serving another chain."""
    own = _caller(task, context).fingerprint
    return bool(own) and store.fields([context.id], "fingerprint") != [{"fingerprint": own}]


def _caller(task: str, context: Context) -> Caller:
    """All of the message that Celery needs to go on with the caller's chain or chord.

    The fingerprint is a digest of the tasks that follow, and empty if none does.
    """
    # Only whole numbers and clean text, since Lua's JSON reader is stricter than Python's.
    headers = {
        name: value if isinstance(value, int) else shown(str(value))
        for name in _KEPT_HEADERS
        if (value := context.get(name)) is not None
    }
    followers = {name: context.get(name) for name in ("callbacks", "errbacks", "chain", "chord")}
    body = dumps([[], {}, followers])  # type: ignore[no-untyped-call]
    return Caller(
        task=task,
        headers=json.dumps(headers),
        body=body,
        request=str(headers.get("kwargsrepr", "")),
        fingerprint=xxh3_128_hexdigest(body.encode()) if any(followers.values()) else "",
        sender=shown(str(context.get("reply_to") or context.get("origin"))),
    )
