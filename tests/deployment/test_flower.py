"""A backend engineer's day on `rwt up`, as Flower shows it."""

import re
import shutil
import signal
import socket

import pytest
from playwright.sync_api import expect, sync_playwright

import rwt
from rwt.service.messages import TASKS
from rwt_producer import Client
from tests.cluster.harness import START_SECONDS, clean_environment, wait_until
from tests.cluster.support import EDGES, QUICK, STEPS, in_process, run_rwt, sender
from tests.deployment.support import ENDLESS, Up, alive

pytestmark = pytest.mark.slow

REQUEST = {"graph": {"edges": EDGES}}


@pytest.fixture(scope="module")
def silent_site():
    """A job that reads from here stays started, and takes no processor time."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture(scope="module")
def up(tmp_path_factory, silent_site):
    settings = {"RWT_ALLOWED_ROOTS": silent_site, "RWT_PATIENCE_SECONDS": "300"}
    with Up(tmp_path_factory.mktemp("up"), "--json", "--concurrency", 1, **settings) as started:
        yield started.ready()


@pytest.fixture
def flower(up):
    return up.flower


@pytest.fixture
def client(up):
    with Client(up.url) as connected:
        yield connected


@pytest.fixture
def app(up):
    with sender(up) as celery:
        yield celery


def test_another_apps_job_shows_under_its_name_with_its_shard_tasks(app, client, flower):
    task = app.send_task("rwt.signature", kwargs=REQUEST | QUICK | {"shards": 2}, queue="rwt")
    assert rwt.Signature.from_dict(task.get(60)) == in_process()
    assert flower.task(task.id, "SUCCESS")["name"] == "rwt.signature"

    def shards():
        found = flower.inner_tasks(task.id).items()
        return {name for name, (state, *_) in found if "shard" in name and state == "SUCCESS"}

    rounds = range(client.status(task.id).units // 2)
    expected = {f"rwt.shard iteration {i}, shard {s}, part 1" for i in rounds for s in range(2)}
    assert len(rounds) > QUICK["iterations"]
    wait_until(lambda: shards() == expected, what="each shard task")
    assert flower.search(task.id).keys() == {task.id}
    assert {row["name"] for row in flower.search("").values()} <= set(TASKS)


def test_a_job_shows_live_progress_and_then_that_it_was_cancelled(up, client, flower):
    job = client.compare(EDGES, EDGES, **ENDLESS)
    first = flower.task(job.id, "STARTED")
    assert first["name"] == "rwt.compare"
    assert first["received"], "Flower sorts its list by this"
    wait_until(lambda: flower.task(job.id, "STARTED")["result"] != first["result"])
    assert "of 1000" in flower.get(f"/task/{job.id}").text
    assert run_rwt(clean_environment(redis_url=up.url), "cancel", job.id).returncode == 0
    assert flower.task(job.id, "REVOKED")["name"] == "rwt.compare"


@pytest.mark.parametrize("suffix", ["", ".shard.0.1.2"], ids=["job", "shard"])
def test_terminate_on_a_job_or_on_its_shard_cancels_the_job(client, flower, suffix):
    job = client.submit(EDGES, **ENDLESS)
    try:
        flower.task(job.id, "STARTED")
        wait_until(lambda: "rwt.shard iteration 1, shard 2, part 0" in flower.inner_tasks(job.id))
        assert 'id="task-terminate"' in flower.get(f"/task/{job.id}").text
        url = f"/api/task/revoke/{job.id}{suffix}"
        assert "cancelled" in flower.request("POST", url, data={"terminate": "true"}).text
        assert job.status().state == "cancelled"
        flower.task(job.id, "REVOKED")
        assert "STARTED" not in [state for state, *_ in flower.inner_tasks(job.id).values()]
    finally:
        job.cancel()


def test_terminate_on_a_job_that_has_ended_says_so(client, flower):
    job = client.submit(EDGES, **QUICK)
    flower.task(job.id, "SUCCESS")
    assert "Too late" in flower.request("POST", f"/api/task/revoke/{job.id}").text


def test_a_job_is_found_by_its_graphs_names_and_shows_its_options(up, client, flower, tmp_path):
    for name in ("monday.csv", "tuesday.csv"):
        (tmp_path / name).write_text("source,target\na,b\nb,c\n")
    monday, tuesday = sorted(tmp_path.iterdir())
    jobs = [client.compare(monday, tuesday, seed=41).id, client.batch(tmp_path, seed=41).id]
    command = "submit", monday, "--seed", 41
    jobs.append(run_rwt(clean_environment(redis_url=up.url), *command).stdout.strip())
    results = [flower.task(job, "SUCCESS")["result"] for job in jobs]
    assert flower.search("monday.csv seed=41").keys() == set(jobs)
    assert [result.split(",")[0] for result in results] == ["similar", "2 graphs", "3 nodes"]


def test_a_jobs_runtime_spans_its_tasks(client, flower):
    job = client.submit(EDGES, shards=2, **QUICK)
    shown = flower.task(job.id, "SUCCESS")

    def first_steps():
        rows = [row for name, row in flower.inner_tasks(job.id).items() if "shard 0" in name]
        return [row[0] for row in rows] == ["SUCCESS"] * STEPS and rows[-3:]

    shards = wait_until(first_steps, what="the shard's tasks")
    runtimes = [float(n) / {"ms": 1000, "s": 1}[unit] for n, unit in (s[2].split() for s in shards)]
    status = job.status()
    assert shown["runtime"] == pytest.approx(status.ended - status.started)
    assert shown["runtime"] > sum(runtimes) / 2  # one task ends just after the next has begun


def test_a_batch_shows_the_graphs_that_failed(app, client, flower):
    ours = client.batch({"good": EDGES, "odd one": "/no/such.csv"}, **QUICK)
    graphs = {"good": {"edges": EDGES}, "odd one": {"uri": "/not/allowed.csv"}}
    theirs = app.send_task("rwt.batch", [graphs], QUICK, queue="rwt")
    for job in (ours, theirs):
        result = flower.task(job.id, "PARTIAL")["result"]
        assert result.startswith("1 of 2 graphs failed:\nodd one: ")
    assert flower.search("state:PARTIAL").keys() >= {ours.id, theirs.id}
    assert flower.task(client.batch({"odd": "/no/such.csv"}).id, "FAILURE")


def test_a_batch_is_found_by_any_of_its_graphs(app, client, flower):
    names = [f"Protein-{number}" for number in range(40)]
    ours = client.batch({name: [(0, 1)] for name in names}, **QUICK)
    theirs = app.send_task("rwt.batch", [{name: {"edges": []} for name in names}], queue="rwt")
    wait_until(lambda: flower.search("protein-37 state:SUCCESS").keys() == {ours.id, theirs.id})


def test_a_task_that_is_no_job_yet_shows_what_became_of_it(app, flower):
    misspelt = flower.task(app.send_task("rwt.signatures", queue="rwt").id, "FAILURE")
    assert (misspelt["name"], "has no task" in misspelt["result"]) == ("rwt.signatures", True)
    later = app.send_task("rwt.signature", kwargs=REQUEST, queue="rwt", countdown=600)
    flower.task(later.id, "RECEIVED")
    assert flower.request("POST", f"/api/task/revoke/{later.id}").ok
    flower.task(later.id, "REVOKED")


def test_a_control_that_can_do_nothing_does_not_report_success(flower):
    assert flower.request("POST", "/api/task/revoke/no-such-job").status_code == 404
    given = {"workername": min(flower.online()), "ratelimit": 1, "soft": 1}
    for control in ("rate-limit", "timeout", "abort"):
        assert (
            flower.request("POST", f"/api/task/{control}/rwt.shard", data=given).status_code == 400
        )


def test_a_workers_page_is_up_to_date(client, flower):
    for _ in range(2):
        job = client.submit(EDGES, **QUICK)
        worker = flower.worker_of(job.id)
        shown = flower.get(f"/worker/{worker}").text
        total = flower.get(f"/api/workers?refresh=1&workername={worker}").json()[worker]["stats"][
            "total"
        ]
        assert re.search(rf"rwt.signature</td>\s*<td[^>]*>{total['rwt.signature']}<", shown)
        for other in flower.online():
            flower.get(f"/worker/{other}")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_an_operator_finds_and_cancels_jobs_in_a_browser(
    app, client, flower, silent_site, tmp_path
):
    folder = "s3://graph-warehouse-production/exports/social/follower-edges/version-12/2026-03"
    for job in [client.submit(f"{folder}/day-{day:02}.parquet") for day in range(20)]:
        flower.task(job.id, "FAILURE")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        login = dict(zip(("username", "password"), flower.login, strict=True))
        page = browser.new_page(viewport={"width": 1280, "height": 900}, http_credentials=login)
        request = {"graph": {"uri": f"{silent_site}/edges.csv"}}
        app.send_task("rwt.signature", (), request, task_id="nightly #7", queue="rwt")
        flower.task("nightly%20%237", "STARTED")
        page.goto(tasks := f"http://127.0.0.1:{flower.port}/tasks")
        row = page.locator("#tasks-table tr", has_text="2026-03/day-19.parquet")
        expect(row).to_be_visible()
        page.screenshot(path=tmp_path / "list.png")
        fits = "e => e.scrollWidth <= e.clientWidth && e.getBoundingClientRect().right <= 1280"
        assert all(cell.evaluate(fits) for cell in row.locator("td").all())

        page.get_by_role("link", name="nightly #7").click()
        page.screenshot(path=tmp_path / "job.png")
        page.click("#task-terminate")
        wait_until(lambda: client.status("nightly #7").state == "cancelled")

        page.goto(tasks)
        page.click("#tasks-table_next")
        expect(page.locator("#tasks-table_info")).to_contain_text("Showing 16 to")
        flower.task("nightly%20%237", "REVOKED")
        page.goto(f"{tasks}?state=REVOKED")
        expect(page.get_by_role("link", name="nightly #7")).to_be_visible()

        page.goto(f"http://127.0.0.1:{flower.port}/worker/{min(flower.online())}")
        page.screenshot(path=tmp_path / "worker.png")
        expect(page.locator("#worker-pool-grow")).to_be_visible()
        expect(page.locator("#worker-tab-limits")).to_be_hidden()
    wait_until(lambda: not any(worker.busy for worker in client.workers()), what="its task to end")


def test_a_workers_page_shows_its_counts(client, flower):
    worker = flower.worker_of(client.submit(EDGES, **QUICK).id)

    def counts():
        found = flower.get(f"/api/workers?refresh=1&workername={worker}").json()
        return found.get(worker, {}).get("stats", {}).get("total", {}).get("rwt.signature")

    assert isinstance(wait_until(counts), int)
    assert "rwt.signature" in flower.get(f"/worker/{worker}").text


def test_a_failed_job_shows_its_cause_as_text(client, flower):
    job = client.submit("file:///<b>not-allowed</b>.csv")
    task = flower.task(job.id, "FAILURE")
    assert task["name"] == "rwt.signature"
    assert "may not read" in task["exception"]
    wait_until(
        lambda: "may not read" in flower.inner_tasks(job.id).get("rwt.load part 0", [""])[-1]
    )
    (listed,) = flower.search(f"state:FAILURE {job.id}").values()
    assert "may not read" in listed["result"]  # a column of the list
    page = flower.get(f"/task/{job.id}").text
    assert "not-allowed" in page
    assert "<b>not-allowed" not in page


@pytest.mark.parametrize("way", ["apply", "async-apply", "send-task"])
def test_a_job_can_be_submitted_through_the_http_api(flower, way):
    sent = flower.request(
        "POST", f"/api/task/{way}/rwt.signature", json={"kwargs": REQUEST | QUICK}
    )
    id = sent.json()["task-id"]
    answer = flower.get(f"/api/task/result/{id}?timeout=50").json()
    assert answer["state"] == "SUCCESS"
    assert rwt.Signature.from_dict(answer["result"]) == in_process()
    assert flower.task(id, "SUCCESS")["name"] == "rwt.signature"


@pytest.mark.parametrize("login", [None, ("rwt", ""), ("rwt", "wrong")])
def test_pages_and_api_need_the_login(flower, login):
    for path in ("/", "/tasks", "/broker", "/api/tasks", "/api/workers", "/metrics", "/task/x"):
        assert flower.request("GET", path, auth=login).status_code == 401
    body = {"kwargs": REQUEST}
    answer = flower.request("POST", "/api/task/async-apply/rwt.signature", auth=login, json=body)
    assert answer.status_code == 401


def test_a_killed_worker_is_replaced_and_its_job_ends_with_the_same_result(up, client, flower):
    options = {"iterations": 100, "runs": 1}
    job = client.submit(EDGES, shards=2, **options)
    wait_until(lambda: job.status().iteration >= 3)
    victim = client.workers()[0].name
    (process,) = [p for p in up.descendants() if victim.startswith(f"rwt-{p.pid}@")]
    pool = process.children()
    process.send_signal(signal.SIGKILL)
    assert job.result(60) == rwt.signature(EDGES, **options)
    flower.task(job.id, "SUCCESS")
    wait_until(lambda: len(flower.online() - {victim}) == 2, START_SECONDS, "a new worker")
    assert "was killed. Starting another." in up.errors()
    assert pool
    assert not alive(pool)


def test_the_broker_page_lists_the_queues_that_jobs_and_shards_wait_in(client, flower):
    expected = {"rwt", "rwt.bulk", f"rwt.host.{client.workers()[0].host}"}
    wait_until(lambda: expected <= flower.queues().keys())
    assert all(name in flower.get("/broker").text for name in expected)


def test_logs_carry_the_job_id_and_nothing_shows_a_password(up, client, flower):
    job = client.submit(EDGES, **QUICK)
    flower.task(job.id, "SUCCESS")
    assert job.id in up.logs()
    shown = flower.everything() + flower.get(f"/task/{job.id}").text + up.logs() + up.errors()
    assert "redis://:**" in shown
    assert not any(password in shown for password in up.passwords)
