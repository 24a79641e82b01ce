"""`rwt up` starts a whole cluster, and leaves nothing behind."""

import shutil
import signal
import socket
import stat
from pathlib import Path

import psutil
import pytest

from rwt_producer import Client
from tests.cluster.harness import free_port, redis_program, wait_until
from tests.cluster.support import EDGES, QUICK, in_process
from tests.deployment.support import ENDLESS, Up, alive

pytestmark = pytest.mark.slow


def assert_nothing_is_left(up):
    """Each process that `rwt up` starts has its temporary folder among its variables."""

    def processes():
        everyone = psutil.process_iter(["environ"])
        mark = str(up.temporary)
        return alive(p for p in everyone if mark in (p.info["environ"] or {}).get("TMPDIR", ""))

    wait_until(lambda: not processes(), 5, "every process to end")
    assert not list(up.temporary.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_everything_in_the_middle_of_a_job(tmp_path, stop):
    with Up(tmp_path, "--json", "--workers", 1) as up, Client(up.ready().url) as client:
        job = client.submit(EDGES, **ENDLESS)
        wait_until(lambda: job.status().iteration)
        started = up.descendants()
        up.process.send_signal(stop)
        up.process.send_signal(signal.SIGINT)  # an impatient user
        assert up.process.wait(30) == 0
    assert len(started) >= 4
    wait_until(lambda: not alive(started), 5)
    assert_nothing_is_left(up)
    assert "Traceback" not in up.errors()


def test_a_signal_during_the_start_leaves_nothing(tmp_path):
    with Up(tmp_path) as up:
        wait_until(lambda: len(up.descendants()) >= 3)
        started = up.descendants()
        up.process.terminate()
        assert up.process.wait(30) == 0
    wait_until(lambda: not alive(started), 5)
    assert_nothing_is_left(up)


def test_it_is_private_whatever_the_folder_and_the_variables_hold(tmp_path, start_redis):
    (tmp_path / "flowerconfig.py").write_text("basic_auth = ['rwt:weak']")
    (tmp_path / "celery.py").write_text("raise SystemExit('the wrong celery')")
    other, ports = start_redis(), [free_port(), free_port()]
    variables = {
        "RWT_REDIS_URL": other.url,
        "RWT_DATA_URLS": other.url,
        "FLOWER_ADDRESS": "127.0.0.2",
        "FLOWER_CONF": str(tmp_path / "flowerconfig.py"),
    }
    arguments = "--json", "--workers", 1, "--redis-port", ports[0], "--flower-port", ports[1]
    with Up(tmp_path, *arguments, **variables) as up, Client(up.ready().url) as client:
        assert client.submit(EDGES, shards=2, **QUICK).result(60) == in_process()
        assert not other.redis.keys()
        assert up.flower.request("GET", "/tasks", auth=("rwt", "weak")).status_code == 401

        processes = up.descendants()
        sockets = [s for process in processes for s in process.net_connections()]
        listening = {tuple(s.laddr) for s in sockets if s.status == psutil.CONN_LISTEN}
        assert listening == {("127.0.0.1", port) for port in ports}
        assert stat.S_IMODE(Path(up.access["logs"]).stat().st_mode) == 0o700
        arguments = repr([process.cmdline() for process in processes])
        assert len(set(up.passwords)) == 2
        assert not any(password in arguments + up.errors() for password in up.passwords)


def test_it_prints_how_to_reach_it_and_ends_if_redis_does(tmp_path):
    with Up(tmp_path, "--workers", 1) as up:
        line = next(line for line in up.process.stdout if "export RWT_REDIS_URL=" in line)
        with Client(line.strip().partition("=")[2]) as client:
            assert len(client.workers()) == 1
        (server,) = [p for p in up.descendants() if p.name().endswith("-server")]
        server.kill()
        assert up.process.wait(30) == 3
    assert up.errors().endswith("error: redis was killed.\n")
    assert_nothing_is_left(up)


def refusal(folder, *arguments, **variables):
    with Up(folder, *arguments, **variables) as up:
        code = up.process.wait(120)
        assert not up.process.stdout.read()
    assert_nothing_is_left(up)
    assert "Traceback" not in up.errors()
    return code, up.errors().splitlines()[-1]


def test_without_a_server_it_says_what_to_install(tmp_path):
    code, message = refusal(tmp_path, PATH=str(tmp_path))
    assert code == 3
    assert "apt install redis-server" in message


def test_valkey_server_is_taken_too_and_its_failure_is_explained(tmp_path):
    program = tmp_path / "valkey-server"
    program.write_text(f'#!{shutil.which("sh")}\nexec {redis_program()} "$@" --no-such-option\n')
    program.chmod(0o755)
    code, message = refusal(tmp_path, PATH=str(tmp_path))
    assert code == 3
    assert "redis failed, and its log ends:" in message


def test_a_worker_that_cannot_start_takes_the_rest_down(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "rwt_workers.py").write_text("raise SystemExit('broken')")
    code, message = refusal(tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert code == 3
    assert "failed, and its log ends:" in message
    assert "redis" not in message


@pytest.mark.parametrize("option", ["--redis-port", "--flower-port"])
def test_a_port_that_is_taken_is_refused(tmp_path, option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        code, message = refusal(tmp_path, option, port)
    assert code == 2
    assert f"port {port}: address already in use" in message


def test_a_bad_setting_is_refused_before_anything_starts(tmp_path):
    code, message = refusal(tmp_path, RWT_CACHE_MB="plenty")
    assert code == 2
    assert "RWT_CACHE_MB" in message
