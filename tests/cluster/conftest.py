import pytest

from tests.cluster.harness import Cluster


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
def start_cluster(tmp_path):
    """Makes clusters of a test's own, from the arguments of `Cluster`."""
    clusters = []

    def start(*arguments, **keywords):
        clusters.append(Cluster(tmp_path / f"cluster-{len(clusters)}", *arguments, **keywords))
        return clusters[-1]

    yield start
    for started in clusters:
        started.close()
