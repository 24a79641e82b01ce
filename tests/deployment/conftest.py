import pytest

from tests.cluster.harness import RedisServer
from tests.deployment.support import PASSWORD


@pytest.fixture
def start_redis(tmp_path):
    """Starts servers that ask for a password, from the arguments of `redis-server`."""
    servers = []

    def start(*arguments):
        folder = tmp_path / f"redis-{len(servers)}"
        servers.append(RedisServer(folder, *arguments, password=PASSWORD))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
