"""What the cluster's tests share, beyond the processes."""

import functools
import json
from contextlib import contextmanager
from pathlib import Path

import jsonschema
import networkx as nx
from celery import Celery

import rwt
from rwt.options import WalkOptions
from rwt.walk.methods import METHODS
from tests import commands
from tests.cluster.harness import ROOT, Cluster, wait_until

EDGES = [list(edge) for edge in nx.barabasi_albert_graph(300, 3, seed=1).edges]
QUICK = {"runs": 1, "iterations": 4}
STEPS = METHODS["flow"].plan(rwt.load_graph(EDGES), WalkOptions(**QUICK)).steps
SCHEMA_PATH = ROOT / "docs" / "schema.json"
_LASTING = (b"_kombu.", b"rwt:alive", b"rwt:workers", b"rwt:job:", b"celery-task-meta-")


@functools.cache
def in_process():
    return rwt.signature(EDGES, **QUICK)


@contextmanager
def sender(cluster, **settings):
    """Another app's Celery, which knows nothing of rwt."""
    with Celery("sender", broker=cluster.url, backend=cluster.url, set_as_current=False) as app:
        app.conf.update(settings)
        try:
            yield app
        finally:
            # Celery leaves these sockets to the garbage collector, which warns of them.
            app.backend.result_consumer.stop()
            app.backend.result_consumer._pubsub = None
            app.backend.client.connection_pool.disconnect()


def run_rwt(environment, *arguments):
    return commands.run_rwt(*arguments, env=environment)


def working_keys(cluster):
    """Every key but finished jobs' statuses and results, and the workers' own."""
    keys = [key for server in cluster.servers for key in server.redis.keys("*")]
    return [key for key in keys if not key.startswith((*_LASTING, b"celery-taskset"))]


def cached_shards(cluster):
    living = [worker for worker in cluster.workers if worker.process.poll() is None]
    homes = [Path(worker.environment["RWT_CACHE_DIR"]) for worker in living]
    return [path for home in homes for path in home.glob("shards-*/*.*")]


def assert_tidy(cluster):
    wait_until(lambda: not working_keys(cluster), 10, "the working keys to go")
    wait_until(lambda: not cached_shards(cluster), 10, "the shard caches to empty")


class GatedCluster(Cluster):
    """Its workers run faulty_worker.py, and its leases are short unless told otherwise."""

    def __init__(self, folder, workers=2, **keywords):
        self.gates = Path(folder) / "gates"
        self.gates.mkdir(parents=True)
        keywords = {"lease_seconds": 1, "log_level": "warning", "gates": self.gates} | keywords
        super().__init__(folder, workers, module="tests.cluster.faulty_worker", **keywords)

    def order(self, point, what):
        draft = self.gates / "draft"
        draft.write_text(what)
        draft.rename(self.gates / point)

    def caught(self, point):
        """Wait until a process obeys the order at this point, and give its id."""
        (taken,) = wait_until(lambda: list(self.gates.glob(f"{point}.taken-by-*")), what=point)
        return int(taken.name.rpartition("-")[2])

    def worker_of(self, pid):
        (worker,) = [w for w in self.living() if pid in [child.pid for child in w.children()]]
        return worker

    def visits(self, point):
        path = self.gates / f"{point}.visits"
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def open_gates(self):
        for path in self.gates.iterdir():
            if path.suffix != ".visits":
                path.unlink(missing_ok=True)

    def living(self):
        return [worker for worker in self.workers if worker.process.poll() is None]

    def reset(self, workers=2):
        """Make it whole again, for the next test."""
        for path in self.gates.iterdir():
            path.unlink(missing_ok=True)
        for worker in [self.start_worker(wait=False) for _ in range(workers - len(self.living()))]:
            self.wait_for(worker)
        for worker in self.living():
            self.wait_for(worker)


def task(app, name, **kwargs):
    return app.signature(f"rwt.{name}", kwargs=kwargs, queue="rwt")


def validate(value, definition):
    schema = json.loads(SCHEMA_PATH.read_text())
    jsonschema.validate(value, {"$ref": f"#/$defs/{definition}", "$defs": schema["$defs"]})


def answer(app, name, result_definition, **kwargs):
    """A task's result, where both request and result are as the published schema says."""
    validate(kwargs, f"{name.title()}Request")
    result = task(app, name, **kwargs).delay().get(timeout=60)
    validate(result, result_definition)
    return result
