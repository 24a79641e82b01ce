"""Tables that workers read in pieces, on real workers."""

import json
import os
import signal

import numpy as np
import pytest

import rwt
from rwt import InputError
from tests.cluster.harness import wait_until
from tests.cluster.support import GatedCluster, assert_tidy, cached_shards, run_rwt, sender

SHORT = {"iterations": 3, "shards": 3}
ROWS = np.random.default_rng(0).integers(1, 400, (1_500, 3))


@pytest.fixture(scope="module")
def _reading(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    settings = {"allowed_roots": tmp_path_factory.getbasetemp(), "piece_mb": 0.004}
    with GatedCluster(folder, data_servers=2, **settings) as started:
        yield started


@pytest.fixture
def cluster(_reading):
    _reading.reset()
    yield _reading
    _reading.open_gates()
    assert_tidy(_reading)


def write(path, rows, header="source,target,weight"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        "".join(f"{line}\n" for line in (header, *(",".join(map(str, r)) for r in rows)))
    )
    return path


@pytest.fixture
def parts(tmp_path):
    for number, rows in enumerate(np.split(ROWS, [20, 50, 600])):
        write(tmp_path / "graph" / f"part-{number:05}.csv", rows)
    return tmp_path / "graph"


def local(path, **options):
    return rwt.signature(path, iterations=SHORT["iterations"], **options)


def blobs(cluster, job):
    """The kinds of the job's data."""
    names = (n for server in cluster.servers for n in server.redis.hkeys(f"rwt:data:{job.id}"))
    return {name.decode().split(".")[1].partition("/")[0] for name in names if b"." in name}


@pytest.mark.parametrize("method", ["flow", "profile", "paper", "expected"])
def test_every_method_keeps_its_bits(cluster, parts, method):
    job = cluster.client.submit(parts.as_uri(), method=method, directed=True, **SHORT)
    assert job.result(60) == local(parts, method=method, directed=True)
    status = job.status()
    assert status.pieces_done == status.pieces > 2
    assert (status.iteration, status.units_done) == (status.iterations, status.units)
    assert status.iteration >= 3


def test_the_command_line_and_other_apps_reach_it(cluster, parts):
    expected, uri = local(parts).to_dict(), parts.as_uri()
    done = run_rwt(cluster.environment(), "signature", uri, "--iterations", "3", "--json")
    assert json.loads(done.stdout) == expected
    assert done.stderr.count("took the larger weight") == 1
    with sender(cluster) as app:
        task = app.send_task("rwt.signature", [{"uri": str(parts)}], SHORT, queue="rwt")
        result = task.get(timeout=60)
        assert (len(result.pop("warnings")), result) == (1, expected)
    assert cluster.client.compare(uri, uri, **SHORT).result(60).score == 0
    assert len(cluster.visits("plan")) == 4


LATER_ROWS = {
    "text ids": [["a", 7, 1]],
    "quoted line ends": [['"' + "1,2,3\n" * 1_500 + '"', 7, 1], *ROWS[:50]],
    "shorter rows than were sampled": [[1, 2, ""]] * 9_000,
}


@pytest.mark.parametrize("later", LATER_ROWS)
def test_what_the_survey_missed_is_read_again(cluster, tmp_path, later):
    rows = [[a, b, f"{w}.{'0' * 60}"] for a, b, w in ROWS[:600]] + LATER_ROWS[later]
    path = write(tmp_path / "g.csv", rows)
    assert cluster.client.submit(path.as_uri(), **SHORT).result(60) == local(path)
    assert len(cluster.visits("review")) > 1


def test_the_readers_warnings_reach_the_status_once(cluster, tmp_path):
    rows = [[a, b, w if a % 50 else "", w] for a, b, w in ROWS]
    path = write(tmp_path / "g.csv", [*rows, ["NA", 1, 1, 1]], "source,target,weight,length")
    job = cluster.client.submit(path.as_uri(), **SHORT)
    job.result(60)
    notes = rwt.readers.read_graph(path)[1].notes
    assert len(notes) == 4
    assert sorted(job.status().warnings) == sorted(f"{path.as_uri()}: {note}." for note in notes)


def test_shards_may_be_empty_and_so_may_the_graph(cluster, tmp_path):
    loops = [[n, n, 1] for n in range(1_500)]
    for rows in (loops, [*loops, [700, 1_400, 1], [700, 701, 1]]):
        path = write(tmp_path / "g.csv", rows)
        for method in ("flow", "paper"):
            job = cluster.client.submit(path.as_uri(), method=method, iterations=3, shards=6)
            assert job.result(60) == local(path, method=method)


def test_status_shows_the_reading_and_data_goes_once_it_has_served(cluster, parts):
    for point in ("review", "plan", "aggregate"):
        cluster.order(point, "pause")
    job = cluster.client.submit(parts.as_uri(), runs=1, **SHORT)

    def at(point):
        taken = cluster.gates / f"{point}.taken-by-{cluster.caught(point)}"
        return taken, job.status()

    taken, status = at("review")
    assert status.summary().startswith(f"read {status.pieces} of {status.pieces} pieces")
    assert (status.phase, "arcs" in blobs(cluster, job)) == ("read", True)
    taken.unlink()
    taken, status = at("plan")
    assert status.summary().startswith("built 3 of 3 shards")
    wait_until(lambda: blobs(cluster, job) == {"manifest", "edges", "border", "counts"})
    taken.unlink()
    taken, _ = at("aggregate")
    assert "counts" not in blobs(cluster, job)
    taken.unlink()
    assert job.result(60) == local(parts, runs=1)


@pytest.mark.parametrize("line", [3, 800])
def test_a_bad_row_fails_the_job_with_its_file_and_line(cluster, parts, line):
    write(parts / "part-00003.csv", [*ROWS[: line - 2], [7], *ROWS[line:900]])
    with pytest.raises(InputError, match=rf"graph/part-00003\.csv, line {line}: the row '7' lacks"):
        cluster.client.submit(parts.as_uri(), **SHORT).result(60)


@pytest.mark.parametrize("change", ["rewritten", "removed", "added"])
def test_a_part_that_changes_while_it_is_read_fails_the_job(cluster, parts, change):
    cluster.order("read", "pause")
    job = cluster.client.submit(parts.as_uri(), **SHORT)
    cluster.caught("read")
    path = parts / ("part-00009.csv" if change == "added" else "part-00003.csv")
    path.unlink() if change == "removed" else write(path, ROWS[:599:-1])
    cluster.open_gates()
    with pytest.raises(InputError, match=f"{path.name}: it changed while"):
        job.result(60)


def test_a_batch_is_read_side_by_side_and_a_bad_table_spoils_no_other(cluster, parts, tmp_path):
    small = [write(tmp_path / f"{n}.csv", ROWS[n : n + 9]) for n in range(12)]
    bad = write(tmp_path / "bad.csv", [*ROWS, [7], *ROWS])
    paths = [*small[:5], bad, parts, tmp_path / "gone.csv", *small[5:]]
    cluster.order("load", "dawdle")
    entries = cluster.client.batch([path.as_uri() for path in paths], iterations=3).result(60)
    assert len(set(cluster.visits("load"))) == 2
    assert [entry.name for entry in entries] == [path.as_uri() for path in paths]
    assert "bad.csv, line 1502" in entries[5].error
    assert "no such file" in entries[7].error
    assert [e.signature for e in entries if not e.error] == [
        local(path) for path in (*small[:5], parts, *small[5:])
    ]


@pytest.mark.slow
@pytest.mark.parametrize("point", ["read", "shuffled", "review", "build", "built", "plan", "shard"])
def test_a_worker_that_is_killed_changes_no_bit(cluster, parts, point):
    expected = local(parts, runs=1)
    cluster.order(point, "pause")
    job = cluster.client.submit(parts.as_uri(), runs=1, **SHORT)
    cluster.worker_of(cluster.caught(point)).kill()
    assert job.result(60) == expected


@pytest.mark.slow
def test_processes_share_a_hosts_rows_and_one_of_them_dies(start_cluster, tmp_path):
    np.savetxt(
        path := tmp_path / "g.txt",
        np.random.default_rng(0).integers(99_000, size=(120_000, 2)),
        "%d",
    )
    settings = {"allowed_roots": tmp_path, "piece_mb": 0.3, "concurrency": 2}
    cluster = start_cluster(kind=GatedCluster, **settings)
    job = cluster.client.submit(path.as_uri(), shards=8, iterations=20, runs=1, directed=True)
    wait_until(lambda: job.status().iteration > 1)
    cluster.order("written", "pause")
    os.kill(cluster.caught("written"), signal.SIGKILL)
    assert any(file.suffix[1:].isdecimal() for file in cached_shards(cluster))
    assert job.result(60) == rwt.signature(path, iterations=20, runs=1, directed=True)
    assert_tidy(cluster)


@pytest.mark.slow
def test_a_table_that_cannot_fit_in_redis_is_refused_before_it_is_read(start_cluster, tmp_path):
    path = write(tmp_path / "g.csv", [[1, 2, 3]] * 600_000)
    tight = {"redis_arguments": ["--maxmemory", "12mb"], "allowed_roots": tmp_path, "piece_mb": 1}
    cluster = start_cluster(1, kind=GatedCluster, **tight)
    with pytest.raises(rwt.ServiceError, match=r"needs \d+ MB of memory in Redis"):
        cluster.client.submit(path.as_uri()).result(60)
    assert not cluster.visits("read")
