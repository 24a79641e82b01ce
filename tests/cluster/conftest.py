import pytest

from tests.cluster.harness import Cluster
from tests.cluster.support import GatedCluster, sender


@pytest.fixture(scope="session")
def readable(tmp_path_factory):
    """The one folder that the shared cluster's workers may read."""
    return tmp_path_factory.mktemp("readable")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, readable):
    """Two workers with default settings, for tests that break nothing."""
    with Cluster(tmp_path_factory.mktemp("cluster"), allowed_roots=readable) as started:
        yield started


@pytest.fixture
def client(cluster):
    return cluster.client


@pytest.fixture
def app(cluster):
    with sender(cluster) as celery:
        yield celery


@pytest.fixture(scope="module")
def _gated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gated")
    with GatedCluster(folder, redis_arguments=["--appendonly", "yes"]) as started:
        yield started


@pytest.fixture
def gated(_gated):
    """Two workers with short leases and a Redis with AOF, for tests that break them."""
    _gated.reset()
    yield _gated
    _gated.open_gates()


@pytest.fixture
def start_cluster(tmp_path):
    """Makes clusters of a test's own, from the arguments of `Cluster`."""
    clusters = []

    def start(*arguments, kind=Cluster, **keywords):
        clusters.append(kind(tmp_path / f"cluster-{len(clusters)}", *arguments, **keywords))
        return clusters[-1]

    yield start
    for started in clusters:
        started.close()
