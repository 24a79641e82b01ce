"""Graphs that workers read, and only under the roots that the operator lists."""

import gzip
import io
import os
import threading
from base64 import b64encode
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import h5py
import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest

import rwt
from rwt import InputError
from rwt.readers import read_stream
from rwt.service.messages import Source
from rwt.service.settings import Settings
from rwt_workers.sources import load_source
from tests.cluster.harness import free_port
from tests.cluster.support import EDGES, QUICK, in_process, run_rwt
from tests.readers.test_matlab import external_link, external_storage, virtual
from tests.readers.writers import hdf5_mat

TEXT = "".join(f"{a} {b}\n" for a, b in EDGES)


def load(uri, *roots, patience=30):
    settings = Settings(redis_url="", allowed_roots=roots, patience_seconds=patience)
    return load_source("graph", Source(uri=uri), settings)


def test_a_worker_reads_a_file_under_its_root(client, app, readable):
    path = readable / "my edges.txt.gz"
    path.write_bytes(gzip.compress(TEXT.encode()))
    assert client.submit(path.as_uri(), shards=2, **QUICK).result(60) == in_process()
    assert client.compare(in_process(), path.as_uri()).result(60).score == 0
    result = app.send_task("rwt.signature", [{"uri": str(path)}], QUICK, queue="rwt")
    assert result.get(timeout=60) == in_process().to_dict()


def test_read_options_reach_the_worker(client, readable):
    path = readable / "wide.csv"
    path.write_text("when,u,v\n" + "".join(f"7,{a},{b}\n" for a, b in EDGES))
    assert client.submit(path.as_uri(), columns=("u", "v"), **QUICK).result(60) == in_process()


def test_labels_reach_the_worker_from_its_roots_or_from_the_client(client, readable, tmp_path):
    (graph := readable / "labelled.csv").write_text("source,target\na,b\n")
    for folder in (readable, tmp_path):
        (folder / "labels.csv").write_text("id,label\nx,1\ny,2\n")
    for labels in ((readable / "labels.csv").as_uri(), tmp_path / "labels.csv"):
        with pytest.raises(InputError, match="the labels are for ids such as"):
            client.submit(graph.as_uri(), labels=labels).result(60)
    with pytest.raises(InputError, match="may not read"):
        client.submit(graph.as_uri(), labels=(tmp_path / "labels.csv").as_uri()).result(60)


def test_a_missing_file_fails_a_job_but_only_its_own_entry_in_a_batch(client, readable):
    (readable / "good.txt").write_text(TEXT)
    good, gone = ((readable / name).as_uri() for name in ("good.txt", "gone.txt"))
    with pytest.raises(InputError, match=r"gone\.txt: no such file"):
        client.submit(gone).result(60)
    first, second = client.batch([gone, good], **QUICK).result(60)
    assert (first.name, first.signature, second.signature) == (gone, None, in_process())
    with pytest.raises(InputError, match="all URIs"):
        client.compare(good, EDGES)


@pytest.fixture
def root(tmp_path):
    for folder in ("root", "root-2"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "edges.txt").write_text(TEXT)
    (tmp_path / "root" / "link.txt").symlink_to(tmp_path / "root-2" / "edges.txt")
    (tmp_path / "root" / "door").symlink_to(tmp_path / "root-2")
    return tmp_path / "root"


@pytest.mark.parametrize(
    "uri",
    [
        "{root}-2/edges.txt",
        "{root}-2/missing.txt",
        "{root}/../root-2/edges.txt",
        "file://{root}/%2e%2e/root-2/edges.txt",
        "{root}/link.txt",
        "{root}/door/edges.txt",
        "simplecache::file://{root}-2/edges.txt",
        "local://{root}-2/edges.txt",
        "memory://allowed-2/edges.txt",
        "memory://allowed/../other/edges.txt",
        "memory://allowed/..?edges.txt",
        "memory://allowed/a::file://{root}-2/edges.txt",
    ],
)
def test_nothing_outside_the_roots_is_read(root, uri):
    with pytest.raises(InputError, match="may not read"):
        load(uri.format(root=root), str(root), "memory://allowed")


def test_there_are_no_roots_by_default(root):
    uri = str(root / "edges.txt")
    assert load(uri, root.as_uri()).n_edges == len(EDGES)
    with pytest.raises(InputError, match="may not read"):
        load_source("graph", Source(uri=uri), Settings(redis_url=""))


@pytest.mark.parametrize("add", [external_storage, external_link, virtual])
def test_a_matlab_file_inside_the_roots_does_not_lead_out(client, readable, tmp_path, add):
    hdf5_mat(path := readable / f"{add.__name__}.mat")
    with h5py.File(path, "r+") as file:
        add(file, tmp_path / "secret")
    with pytest.raises(InputError, match="another file"):
        client.submit(path.as_uri()).result(60)


def test_a_pipe_or_a_folder_is_refused(root):
    os.mkfifo(root / "pipe")
    for path, cause in ((root / "pipe", "is not a file"), (root, "it is a folder")):
        with pytest.raises(InputError, match=cause):
            load(str(path), str(root))


def test_a_part_that_links_out_of_the_roots_is_not_read(root):
    (root / "parts").mkdir()
    (root / "parts" / "part-00000.txt").write_text(TEXT)
    uri = str(root / "parts")
    assert load(uri, str(root)).n_edges == len(EDGES)
    (root / "parts" / "part-00001.txt").symlink_to(root.with_name("root-2") / "edges.txt")
    with pytest.raises(InputError, match=r"may not read .*part-00001"):
        load(uri, str(root))


def test_a_file_that_changes_while_one_worker_reads_it_is_refused(root, monkeypatch):
    def read_and_append(*arguments, **options):
        graph = read_stream(*arguments, **options)
        with (root / "edges.txt").open("a") as file:
            file.write("1 2\n")
        return graph

    monkeypatch.setattr("rwt.readers.read_stream", read_and_append)
    with pytest.raises(InputError, match=r"edges\.txt: it changed while"):
        load(str(root / "edges.txt"), str(root))


@pytest.mark.slow
def test_a_worker_reads_from_s3(start_cluster, monkeypatch):
    import boto3  # here, or each process of a parallel run would load these to collect the file
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            monkeypatch.delenv(name)
        for name, value in {
            "ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
            "ACCESS_KEY_ID": "dummy",
            "SECRET_ACCESS_KEY": "dummy",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": os.devnull,
            "SHARED_CREDENTIALS_FILE": os.devnull,
        }.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        s3 = boto3.session.Session().client("s3")
        s3.create_bucket(Bucket="graphs")
        for key in ("open/edges.txt.gz", "private/edges.txt.gz"):
            s3.put_object(Bucket="graphs", Key=key, Body=gzip.compress(TEXT.encode()))
        lines = TEXT.encode().splitlines(keepends=True)
        for number in range(3):
            part = b"".join(lines[number::3])
            s3.put_object(Bucket="graphs", Key=f"open/csv/part-{number:05}.csv", Body=part)
        for key in ("open/csv", "open/empty.csv"):  # the first marks the folder, as Hadoop does
            s3.put_object(Bucket="graphs", Key=key, Body=b"")
        table, file = pyarrow.table(list(np.array(EDGES).T), ["from", "to"]), io.BytesIO()
        pyarrow.parquet.write_table(table, file, row_group_size=100)
        s3.put_object(Bucket="graphs", Key="open/edges.parquet", Body=file.getvalue())
        s3.close()

        client = start_cluster(1, allowed_roots="s3://graphs/open", piece_mb=0.001).client
        assert client.submit("s3://graphs/open/edges.txt.gz", **QUICK).result(60) == in_process()
        for name in ("csv", "csv/", "edges.parquet"):
            job = client.submit(f"s3://graphs/open/{name}", shards=2, **QUICK)
            assert job.result(60) == in_process()
            assert job.status().pieces > 3
        with pytest.raises(InputError, match="may not read"):
            client.submit("s3://graphs/private/edges.txt.gz").result(60)
        with pytest.raises(InputError, match="is empty"):
            client.submit("s3://graphs/open/empty.csv").result(60)
        with pytest.raises(InputError, match="no such file"):
            client.submit("s3://graphs/open/gone.txt").result(60)
    finally:
        server.stop()


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        first_time = self.path not in dict(self.server.asked)
        self.server.asked.append((self.path, self.headers["Authorization"]))
        if self.path == "/open/silent.txt":
            self.server.closing.wait()
        statuses = {"moved": 302, "busy": 503, "hiccup": 503 if first_time else 200}
        self.send_response(statuses.get(Path(self.path).stem, 200))
        self.send_header("Location", "/private/edges.txt")
        body = TEXT.encode()
        if "packed" in self.path:
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        sent = body[: len(body) // 2] if "cut" in self.path else body
        if "unmeasured" not in self.path:
            self.send_header("Content-Length", str(len(sent if "packed" in self.path else body)))
        self.end_headers()
        self.wfile.write(sent)


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked, server.closing = [], threading.Event()
        server.root = f"http://127.0.0.1:{server.server_port}/open"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def test_a_redirect_does_not_lead_out_of_a_web_root(site):
    assert load(f"{site.root}/edges.txt", site.root).n_edges
    with pytest.raises(InputError, match=r"moved\.txt: the server redirects to /private/edges"):
        load(f"{site.root}/moved.txt", site.root)
    assert "/private/edges.txt" not in dict(site.asked)


@pytest.mark.parametrize(
    ("name", "patience", "cause"), [("busy", 1, "status 503"), ("silent", 0.2, "doesn't answer")]
)
def test_a_web_server_in_trouble_is_not_taken_for_a_missing_file(site, name, patience, cause):
    with pytest.raises(InputError, match=cause):
        load(f"{site.root}/{name}.txt", site.root, patience=patience)


def test_a_roots_login_serves_its_files_and_shows_nowhere(site, start_cluster):
    secret = site.root.replace("//", "//ann:sesame@")
    cluster = start_cluster(workers=1, allowed_roots=secret, patience_seconds=3)
    uris = [f"{site.root}/edges.txt", f"{site.root}/busy.txt", f"{secret}/edges.txt"]
    entries = cluster.client.batch(uris, **QUICK).result(60)
    assert entries[0].signature == in_process()
    assert dict(site.asked)["/open/edges.txt"] == f"Basic {b64encode(b'ann:sesame').decode()}"
    assert "holds a password" in entries[2].error
    assert "sesame" not in repr(entries) + cluster.workers[0].log()


@pytest.fixture
def plain_site(tmp_path):
    """Python's own server, which knows nothing of ranges."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("end", ["t?raw=1", "t#top", "t?as=a.gml&b=/c.d", "%74", "t.gz?raw=1"])
def test_nothing_after_a_uris_path_hides_its_suffix(plain_site, tmp_path, end):
    text = b"1 2 3\n2 3 4\n"  # as an edge list it has two edges
    (tmp_path / "g.adjlist").write_bytes(text)
    (tmp_path / "g.adjlist.gz").write_bytes(gzip.compress(text))
    for root in (plain_site, tmp_path.as_uri()):
        assert load(f"{root}/g.adjlis{end}", root).n_edges == 4


@pytest.mark.parametrize("name", ["large.csv", "large.parquet"])
def test_a_large_web_file_needs_no_ranges(plain_site, tmp_path, name):
    ends = np.random.default_rng(0).integers(2**62, size=(2, 400_000))
    write = pyarrow.csv.write_csv if name.endswith("csv") else pyarrow.parquet.write_table
    write(pyarrow.table(list(ends), ["source", "target"]), tmp_path / name)
    assert (tmp_path / name).stat().st_size > 6 << 20  # more than one of fsspec's blocks
    graph = load(f"{plain_site}/{name}", plain_site)
    assert graph.n_edges == 400_000


def test_a_missing_web_file_is_called_so(plain_site):
    with pytest.raises(InputError, match="no such file"):
        load(f"{plain_site}/gone.csv", plain_site)


@pytest.mark.parametrize("name", ["cut", "packed-cut", "unmeasured-packed-cut"])
def test_a_download_that_breaks_off_gives_no_graph(site, name):
    with pytest.raises(InputError, match=r"Can't read .*cut\.txt: the download broke off"):
        load(f"{site.root}/{name}.txt", site.root)


@pytest.mark.parametrize("name", ["hiccup", "packed", "unmeasured-packed", "a%2Fb"])
def test_a_web_file_is_asked_for_as_named_and_arrives_whole(site, name):
    graph = load(f"{site.root}/{name}.txt", site.root)
    assert (graph.n_edges, site.asked[-1][0]) == (len(EDGES), f"/open/{name}.txt")


def test_a_web_server_that_is_down_is_called_so():
    root = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(InputError, match="Connection refused"):
        load(f"{root}/edges.txt", root, patience=1)


def test_a_client_refuses_more_uris_than_a_batch_takes(client):
    with pytest.raises(InputError, match="at most 1,000 graphs"):
        client.batch([f"s3://graphs/{n}.csv" for n in range(1_001)], iterations=1_000)


def test_a_readers_warning_reaches_the_status_the_result_and_stderr(cluster, app, readable, caplog):
    (path := readable / "gaps.csv").write_text("source,target,weight\na,b,2\nb,c,\nc,d,3\n")
    rwt.load_graph(path)
    (warning,) = [line.replace(str(path), path.as_uri()) for line in caplog.messages]
    task = app.send_task("rwt.compare", [{"uri": path.as_uri()}] * 2, queue="rwt")
    assert task.get(60)["warnings"] == [warning]
    assert cluster.client.status(task.id).warnings == (warning,)
    for command in (("signature", path.as_uri()), ("wait", task.id), ("status", task.id)):
        done = run_rwt(cluster.environment(), *command)
        assert (done.returncode, done.stderr) == (0, f"rwt: {warning}\n")


def test_an_empty_file_is_bad_input_by_uri_too(cluster, readable):
    (path := readable / "empty.csv").touch()
    job = cluster.client.submit(path.as_uri())
    waited = run_rwt(cluster.environment(), "wait", job.id)
    assert (waited.returncode, "is empty" in waited.stderr) == (2, True)
