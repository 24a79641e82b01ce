"""Settings, URLs and blobs."""

import re

import msgspec
import numpy as np
import pytest

from rwt import OptionError, ServiceError
from rwt.service import blobs
from rwt.service.connection import Address
from rwt.service.settings import Settings, variable
from rwt_producer import Client
from tests.cluster.harness import ROOT, RedisServer, free_port


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = RedisServer(tmp_path_factory.mktemp("redis"), password="right-secret")
    yield started
    started.kill()


def test_settings_come_from_variables_unless_given(monkeypatch):
    monkeypatch.setenv("RWT_REDIS_URL", "redis://:secret@a")
    monkeypatch.setenv("RWT_ALLOWED_ROOTS", "/data/my graphs, s3://bucket/x,")
    monkeypatch.setenv("RWT_LEASE_SECONDS", " 2.5 ")
    monkeypatch.setenv("RWT_LOG_LEVEL", "WARNING")
    monkeypatch.setenv("RWT_CONCURRENCY", "3")
    settings = Settings.from_environment(concurrency=4, redis_url=None)
    assert settings.allowed_roots == ("/data/my graphs", "s3://bucket/x")
    assert (settings.lease_seconds, settings.concurrency, settings.log_level) == (2.5, 4, "warning")
    assert "secret" in settings.redis_url
    assert "secret" not in repr(settings)


def test_a_bad_or_missing_setting_is_named(monkeypatch):
    monkeypatch.delenv("RWT_REDIS_URL", raising=False)
    with pytest.raises(OptionError, match="RWT_REDIS_URL"):
        Settings.from_environment()
    monkeypatch.setenv("RWT_CACHE_MB", "2 GB")
    with pytest.raises(OptionError, match="Bad RWT_CACHE_MB"):
        Settings.from_environment(redis_url="redis://a")


def test_the_docs_list_every_setting_once():
    listed = re.findall(r"^\| `(RWT_\w+)`", (ROOT / "docs" / "service.md").read_text(), re.M)
    assert listed == [variable(field.name) for field in msgspec.structs.fields(Settings)]


def test_a_url_is_taken_apart():
    address = Address("redis://me:p%40ss@[::1]:7000/3")
    assert (address.username, address.password) == ("me", "p@ss")
    assert str(address) == "redis://[::1]:7000/3"
    sentinels = Address("sentinel://:pw@a/1;sentinel://b:5?master_name=main")
    assert sentinels.hosts == [("a", 26379), ("b", 5)]
    assert sentinels.sentinel["master_name"] == "main"
    assert Address("rediss://a").tls["ssl_cert_reqs"] == "required"


@pytest.mark.parametrize(
    "url",
    [
        "localhost:6379",
        "http://:secret@a",
        "redis://:sec/ret@a",
        "redis://:sec#ret@a",
        "redis://:secret@a:port",
        "redis://:secret@a/zero",
        "redis://a?password=secret",
        "rediss://:secret@a?ssl_cert_reqs=maybe",
    ],
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(OptionError) as refusal:
        Address(url)
    assert "sec" not in str(refusal.value)


def test_an_unreachable_redis_and_a_wrong_password_get_a_sentence(server):
    for url, cause in (
        (f"redis://:wrong-secret@127.0.0.1:{free_port()}", "Can't reach Redis at redis://127"),
        (server.url.replace("right", "wrong"), "another user or password"),
    ):
        with Client(url) as client, pytest.raises(ServiceError, match=cause) as refusal:
            client.status("job")
        assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("seed", range(20))
def test_blobs_come_back_as_written_however_they_are_cut(server, monkeypatch, seed):
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 8)
    random = np.random.default_rng(seed)
    written = {
        f"blob {index}": [random.bytes(size) for size in random.integers(0, 20, index)]
        for index in range(6)
    }
    store = blobs.BlobServer(server.url, Settings(redis_url=server.url), 0)
    store.write("job", list(written.items()))
    assert list(store.read("job", list(written))) == [b"".join(p) for p in written.values()]
    store.discard("job", list(written))
    assert not server.redis.dbsize()
    store.redis.close()
