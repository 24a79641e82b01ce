"""What a monitor such as Flower learns from the workers' events."""

import json
import threading

import pytest

from tests.cluster.harness import Cluster, wait_until
from tests.cluster.support import EDGES, QUICK, sender

PASSWORD = "correct-horse"


class Monitor:
    """Celery's own model of the cluster, which is Flower's too."""

    def __init__(self, cluster, app):
        self.cluster, self.app, self.events, self.state = cluster, app, [], app.events.State()
        self.connection = app.connection()
        self.receiver = app.events.Receiver(self.connection, handlers={"*": self._note})
        self.thread = threading.Thread(target=self.receiver.capture, daemon=True)
        self.thread.start()
        wait_until(lambda: self.events, what="a heartbeat")

    def task(self, id, state):
        tasks = self.state.tasks
        return wait_until(lambda: id in tasks and tasks[id].state == state and tasks[id])

    def _note(self, event):
        self.events.append(dict(event))
        self.state.event(event)


@pytest.fixture(scope="module")
def monitor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitored")
    names = {"control_exchange": "rwt", "event_exchange": "rwt.events"}
    with Cluster(folder, 1, password=PASSWORD) as cluster, sender(cluster, **names) as app:
        started = Monitor(cluster, app)
        yield started
        started.receiver.should_stop = True
        started.thread.join()
        started.connection.release()


def test_a_job_shows_under_its_own_name_with_its_shard_tasks(monitor):
    job = monitor.cluster.client.submit(EDGES, shards=2, **QUICK)
    assert monitor.task(job.id, "SUCCESS").name == "rwt.signature"
    shard = monitor.task(f"{job.id}.shard.0.3.1", "SUCCESS")
    assert (shard.name, shard.root_id) == ("rwt.shard", job.id)
    assert json.loads(shard.kwargs) == {"job": job.id, "part": 0, "iteration": 3, "shard": 1}


def test_a_failed_job_shows_its_cause(monitor):
    job = monitor.cluster.client.submit("file:///not/allowed.csv")
    task = monitor.task(job.id, "FAILURE")
    assert task.name == "rwt.signature"
    assert "may not read" in task.exception


def test_no_password_reaches_an_event_a_log_or_an_inspection(monitor):
    monitor.task(monitor.cluster.client.submit(EDGES, **QUICK).id, "SUCCESS")
    inspect = monitor.app.control.inspect(timeout=10, limit=1)
    seen = [inspect.conf(), inspect.stats(), inspect.report()]
    assert all(seen)
    assert PASSWORD not in repr([seen, monitor.events, monitor.cluster.workers[0].log()])
