"""The Celery app, for workers and for Flower (`celery -A rwt_workers.app flower`)."""

import os
import ssl
import sys
from importlib import import_module
from urllib.parse import quote

from celery import Celery
from kombu.entity import Exchange, Queue
from kombu.transport import TRANSPORT_ALIASES

from rwt.service.connection import CONNECT_SECONDS, REPLY_SECONDS, Address
from rwt.service.records import QUEUE, SHARED_QUEUES, UNACKED
from rwt.service.settings import Settings


def _redis_config(address: Address) -> dict[str, object]:
    """Each password stands where Celery hides it from logs and from Flower."""
    user, password = (quote(text or "", safe="") for text in (address.username, address.password))
    tls = address.tls
    if tls:
        tls["ssl_cert_reqs"] = ssl.VerifyMode[f"CERT_{tls['ssl_cert_reqs'].upper()}"]
    timeouts = {"socket_timeout": REPLY_SECONDS, "socket_connect_timeout": CONNECT_SECONDS}
    broker = address.url(f"{user}:{password}@" if user or password else "")
    backend = "SentinelBackend" if address.sentinel else "RedisBackend"
    return {
        # `broker_use_ssl` turns TLS on. With rediss://, kombu would warn that it verifies nothing.
        "broker_url": broker.replace("rediss://", "redis://"),
        "broker_use_ssl": tls,
        "broker_transport_options": address.sentinel
        | timeouts
        | {
            "queue_order_strategy": "rwt_workers.hooks:Turns",
            # Under kombu's names, our short timeout would repeat other apps' tasks.
            "unacked_key": UNACKED,
            "unacked_index_key": f"{UNACKED}_index",
            "unacked_mutex_key": f"{UNACKED}_mutex",
            # Tasks are acknowledged as they start, so this only brings back a message whose
            # worker went away in the moment of taking it, or during its countdown.
            "visibility_timeout": settings.lease_seconds,
            "unacked_restore_interval": 2 * settings.tick_seconds,
            "unacked_restore_throttle": 1,
            "unacked_mutex_expire": max(round(settings.lease_seconds), 1),
        },
        "result_backend": f"rwt_workers.hooks:{backend}+{address}",
        "result_backend_transport_options": address.sentinel,
        "redis_username": address.username,
        "redis_password": address.password,
        "redis_backend_use_ssl": tls,
    } | {f"redis_{name}": seconds for name, seconds in timeouts.items()}


# Celery would put another app's variables before our configuration.
for _name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{_name}", None)

TRANSPORT_ALIASES.update(
    redis="rwt_workers.hooks:RedisTransport", sentinel="rwt_workers.hooks:SentinelTransport"
)

if "flower" in sys.modules:  # its command loads this app
    import_module("rwt_workers.monitoring.server").install()

settings = Settings.from_environment()
app = Celery("rwt", include=["rwt_workers.tasks", "rwt_workers.consumer"])
app.conf.update(
    _redis_config(Address(settings.redis_url)),
    accept_content=["json"],
    broker_channel_error_retry=True,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    # Apps that share the Redis keep Celery's default names, and never see or command our workers.
    control_exchange="rwt",
    event_exchange="rwt.events",
    result_backend_always_retry=True,
    result_expires=max(round(settings.result_ttl_seconds), 1),
    # Other tasks in a caller's chain keep Celery's default queue, which we don't read.
    task_queues=[Queue(name, Exchange(name), name) for name in SHARED_QUEUES],  # type: ignore[no-untyped-call]
    task_routes={"rwt.*": {"queue": QUEUE}},
    worker_cancel_long_running_tasks_on_connection_loss=True,  # ours are never acked late
    worker_consumer="rwt_workers.consumer:Consumer",
    worker_disable_prefetch=True,
    worker_disable_rate_limits=True,  # a message that is held back would count as lost
    worker_enable_prefetch_count_reduction=False,
    worker_lost_wait=settings.tick_seconds,  # until then a dead process keeps its slot
    worker_prefetch_multiplier=1,
    worker_send_task_events=True,
)
