"""Tasks from other apps, which have none of rwt's code."""

import json
import shutil
import subprocess
import sys
import time

import jsonschema
import pytest
from celery import chain, chord
from celery.exceptions import ChordError, TaskRevokedError

import rwt
from rwt.service.messages import json_schema
from tests.cluster.harness import ROOT, wait_until
from tests.cluster.support import (
    EDGES,
    QUICK,
    SCHEMA_PATH,
    answer,
    assert_tidy,
    in_process,
    task,
    validate,
)

GRAPH = {"edges": EDGES}
RING = [[node, (node + 1) % 50] for node in range(50)]
STAR = [["hub", f"leaf {node}"] for node in range(49)]


def test_the_published_schema_is_current():
    assert json.loads(SCHEMA_PATH.read_text()) == json.loads(json.dumps(json_schema())), (
        "Run: python -m rwt.service.messages > docs/schema.json"
    )


def test_each_task_returns_what_json_output_prints(cluster, app):
    record = in_process().to_dict()
    assert answer(app, "signature", "SignatureRecord", graph=GRAPH, version=1, **QUICK) == record
    compared = answer(app, "compare", "Comparison", a={"signature": record}, b={"edges": STAR})
    assert compared == rwt.compare(in_process(), STAR).to_dict()
    batch = answer(app, "batch", "BatchResult", graphs={"one": GRAPH}, shards=2, **QUICK)
    assert batch == {"graphs": [{"name": "one", "signature": record, "error": None}]}
    assert_tidy(cluster)


def test_a_batch_reports_bad_graphs_by_name_and_keeps_the_others(app):
    graphs = [{"edges": [[1]], "name": "short"}, GRAPH, 7, {"uri": "/not/allowed.csv"}]
    entries = task(app, "batch", graphs=graphs, **QUICK).delay().get(timeout=60)["graphs"]
    assert [entry["name"] for entry in entries] == ["short", "1", "2", "/not/allowed.csv"]
    assert [entry["signature"] for entry in entries] == [None, in_process().to_dict(), None, None]
    assert [bool(entry["error"]) for entry in entries] == [True, False, True, True]


def test_the_callers_own_task_id_names_the_job_and_makes_a_resend_harmless(client, app):
    for _ in range(2):
        result = task(app, "signature", graph=GRAPH, **QUICK).apply_async(task_id="my id/1:é")
        assert result.get(timeout=60) == in_process().to_dict()
    assert client.wait("my id/1:é", 10) == in_process()
    assert client.status("my id/1:é").units_done == 1


def test_chains_that_share_a_task_id_all_go_on(app):
    def send():
        first = task(app, "signature", graph=GRAPH, **QUICK).set(task_id="shared")
        return chain(first, task(app, "compare", b=GRAPH)).delay()

    for at_once in (3, 1):
        for result in [send() for _ in range(at_once)]:
            assert result.get(timeout=60)["score"] == 0


def test_a_repeated_message_of_a_chain_runs_once(cluster, app):
    follower = task(app, "compare", b=GRAPH).set(task_id="follower")
    for _ in range(2):
        sent = {"kwargs": {"graph": GRAPH, **QUICK}, "chain": [follower], "task_id": "leader"}
        app.send_task("rwt.signature", queue="rwt", **sent)
        assert app.AsyncResult("follower").get(timeout=60)["score"] == 0
        assert_tidy(cluster)
    time.sleep(1.5)  # a message that waited its turn would be back by now
    assert sum(worker.log().count("Job leader: accepted") for worker in cluster.workers) == 1


def test_a_task_whose_result_was_forgotten_runs_again(cluster, app):
    for _ in range(2):
        result = task(app, "signature", graph=GRAPH, **QUICK).apply_async(task_id="forgotten")
        assert result.get(timeout=60) == in_process().to_dict()
        assert_tidy(cluster)
        result.forget()


def test_a_name_that_is_not_unicode_fails_its_job_and_no_more(cluster, client, app):
    with pytest.raises(Exception, match="malformed"):
        task(app, "signature", graph={"uri": "caf\udce9.csv"}).delay().get(timeout=60)
    bad, good = client.batch(["caf\udce9.csv", EDGES], **QUICK).result(60)
    assert "No such file" in bad.error and good.signature == in_process()
    assert_tidy(cluster)


def test_a_countdown_is_kept(app):
    start = time.monotonic()
    result = task(app, "signature", graph=GRAPH, **QUICK).apply_async(countdown=1.5)
    assert result.get(timeout=60) == in_process().to_dict()
    assert time.monotonic() - start >= 1.5


def test_a_task_that_is_revoked_in_its_countdown_says_so_at_once(cluster, app):
    result = task(app, "signature", graph=GRAPH, **QUICK).apply_async(countdown=3600)
    wait_until(lambda: any(result.id in worker.log() for worker in cluster.workers))
    result.revoke()
    with pytest.raises(TaskRevokedError):
        result.get(timeout=30)
    assert_tidy(cluster)


def test_a_chain_passes_a_signature_on_and_then_goes_to_the_callers_own_queue(cluster, app):
    steps = task(app, "signature", graph=GRAPH, shards=2, **QUICK), task(app, "compare", b=GRAPH)
    last = chain(*steps, app.signature("shop.store")).delay()
    assert last.parent.get(timeout=60)["score"] == 0
    with app.connection() as connection, connection.SimpleQueue("celery") as queue:
        message = queue.get(timeout=10)
        message.ack()
    assert (message.headers["task"], message.headers["id"]) == ("shop.store", last.id)
    assert message.payload[0][0]["similar"] is True


def test_a_chord_gets_its_results_in_order(app):
    header = [task(app, "signature", graph=g, **QUICK) for g in (GRAPH, {"edges": RING})]
    result = chord(header)(task(app, "compare", size_filter=False))
    assert result.get(timeout=60) == rwt.compare(EDGES, RING, size_filter=False, **QUICK).to_dict()


def test_a_failure_reaches_the_callers_chain_and_chord(app):
    def bad():
        return task(app, "signature", graph={"uri": "/not/allowed.csv"})

    with pytest.raises(rwt.InputError, match="may not read"):
        chain(bad(), task(app, "compare", b=GRAPH)).delay().get(timeout=30)
    with pytest.raises((ChordError, rwt.InputError), match="may not read"):
        chord([bad(), task(app, "signature", graph=GRAPH)])(task(app, "compare")).get(timeout=30)


@pytest.mark.parametrize(
    ("name", "kwargs", "cause"),
    [
        ("signature", {}, "takes `graph`"),
        ("signature", {"graph": EDGES}, "Expected `object`, got `array`"),
        ("signature", {"graph": {}}, "exactly one of"),
        ("signature", {"graph": GRAPH | {"uri": "a"}}, "exactly one of"),
        ("signature", {"graph": {"edges": [[1, 2], [1.5, None]]}}, r"\$\.edges\[1\]"),
        ("signature", {"graph": GRAPH, "sed": 1}, "Unknown option `sed`"),
        ("signature", {"graph": GRAPH, "self": 1}, "Unknown option `self`"),
        ("signature", {"graph": GRAPH, "version": 2}, "Bad version 2"),
        ("signature", {"graph": GRAPH, "iterations": 1001}, "Bad iterations"),
        ("signature", {"graph": GRAPH, "runs": 10**6 + 1}, "Bad runs"),
        ("signature", {"graph": GRAPH, "shards": 1025}, "Bad shards"),
        ("compare", {"a": GRAPH}, "takes `a` and `b`"),
        ("compare", {"a": GRAPH, "b": GRAPH, "seed": -1}, "Bad seed"),
        ("compare", {"a": GRAPH, "b": {"signature": {"rates": []}}}, "`b` is malformed"),
        ("batch", {"graphs": "all"}, "must be a list"),
    ],
)
def test_a_malformed_request_fails_with_its_cause_and_breaks_the_schema(
    client, app, name, kwargs, cause
):
    result = app.send_task(f"rwt.{name}", kwargs=kwargs, queue="rwt")
    with pytest.raises(rwt.RwtError, match=cause):
        result.get(timeout=30)
    assert client.status(result.id).state == "failed"
    with pytest.raises(jsonschema.ValidationError):
        validate(kwargs, f"{name.title()}Request")


def test_an_option_that_is_not_a_number_is_not_taken_for_its_default(app):
    with pytest.raises(rwt.InputError, match="malformed"):
        task(app, "compare", a=GRAPH, b=GRAPH, alpha=float("nan")).delay().get(timeout=60)


def test_requests_past_the_size_limits_are_refused(app):
    huge = {"edges": [["a" * (1 << 20), "b"]] * 33}
    with pytest.raises(rwt.InputError, match="at most 32 MB"):
        task(app, "signature", graph=huge).delay().get(timeout=60)
    many = [{"edges": []}] * 1001
    with pytest.raises(rwt.InputError, match="at most 1,000 graphs"):
        task(app, "batch", graphs=many, iterations=1000).delay().get(timeout=60)


def test_a_task_of_an_unknown_name_is_told_the_known_ones(app):
    with pytest.raises(rwt.InputError, match=r"no task 'rwt\.signatures'; .* rwt\.signature, "):
        app.send_task("rwt.signatures", queue="rwt").get(30)


def test_logs_carry_the_job_id(cluster, app):
    result = task(app, "signature", graph=GRAPH, shards=2, **QUICK).delay()
    result.get(timeout=60)
    wanted = f"rwt.shard[{result.id}.shard.1.3.1]"
    wait_until(lambda: any(wanted in worker.log() for worker in cluster.workers))


def test_the_celery_example_runs_without_rwt(cluster):
    hide = "import runpy, sys; sys.modules['rwt'] = None; runpy.run_path(sys.argv[1])"
    command = [sys.executable, "-c", hide, ROOT / "examples" / "celery_sender.py"]
    printed = json.loads(subprocess.check_output(command, env=cluster.environment()))
    assert printed["signature"] == rwt.signature(RING).to_dict()
    assert printed["comparison"] == rwt.compare(RING, STAR).to_dict()


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("node") and shutil.which("npm")), reason="needs Node.js")
def test_the_node_example_runs(cluster, tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "node_sender", tmp_path / "sender")
    subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=folder, check=True)
    printed = subprocess.check_output(["node", "send.js"], cwd=folder, env=cluster.environment())
    assert json.loads(printed) == rwt.compare(RING, STAR).to_dict()
