"""How a parallel run is shared out."""

import os

import pytest


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than the cores, since tests of clusters mostly wait."""
    return min(2 * (os.cpu_count() or 1), 8)
