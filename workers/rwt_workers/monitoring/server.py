"""The Flower that `celery -A rwt_workers.app flower` and `rwt flower` start."""

import ipaddress
import socket
import sys
from typing import NoReturn

import flower.app
import flower.command
from celery import Celery, Task
from flower.options import options
from tornado.options import OptionParser

from rwt.service.messages import TASKS
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt_workers.monitoring.pages import extended
from rwt_workers.monitoring.watcher import Watcher

_DEFAULTS = {
    "address": "127.0.0.1",
    "tasks_columns": "name,uuid,state,kwargs,result,runtime,received",
    "purge_offline_workers": 300,  # seconds; each new worker has a new name
}


class Server(flower.app.Flower):  # type: ignore[misc]
    def __init__(self, options: OptionParser, capp: Celery, **arguments: object) -> None:
        if refusal := _why_unsafe(options):
            _refuse(refusal)
        capp.conf.include = []  # Flower only sends tasks, so it needs their names and no kernels
        for name in TASKS:
            capp.register_task(type("Job", (Task,), {"name": name, "typing": False})())
        super().__init__(options, capp, **arguments)
        self.watcher = Watcher(self.events, Store(Settings.from_environment(), retries=0))

    def start_http_server(self) -> object:
        try:
            return super().start_http_server()
        except OSError as error:
            place = self.options.unix_socket or f"{self.options.address}:{self.options.port}"
            _refuse(f"Flower can't listen on {place}: {error.strerror}.")

    def get_handler_delegate(
        self, request: object, handler: type, *rest: object, **named: object
    ) -> object:
        return super().get_handler_delegate(request, extended(handler), *rest, **named)


def install() -> None:
    """Flower's command loads the Celery app first, and only then its options and its server."""
    flower.command.Flower = Server
    for name, value in _DEFAULTS.items():
        setattr(options, name, value)


def _refuse(message: str) -> NoReturn:
    print(f"rwt: error: {message}", file=sys.stderr)
    sys.exit(2)


def _why_unsafe(chosen: OptionParser) -> str | None:
    logins = chosen.basic_auth or []
    if not all(login.partition(":")[2] for login in logins):
        return "Each login in FLOWER_BASIC_AUTH needs a password, as in rwt:PASSWORD."
    if logins or chosen.auth or chosen.unix_socket or _is_loopback(chosen.address):
        return None
    return (
        f"On {chosen.address or 'every address'}, other machines could reach Flower, "
        "so it needs a login: set FLOWER_BASIC_AUTH=rwt:PASSWORD."
    )


def _is_loopback(address: str) -> bool:
    try:
        found = socket.getaddrinfo(address or None, 0, flags=socket.AI_PASSIVE)
    except (OSError, UnicodeError):
        return False
    return all(ipaddress.ip_address(place[0]).is_loopback for *_, place in found)
