"""What is collected, and how a parallel run is shared out."""

import os

import pytest


def pytest_ignore_collect(collection_path):
    """The search for doctests would import the programs that tests start."""
    if collection_path.suffix == ".py" and not collection_path.name.startswith("test_"):
        return True
    return None


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than the cores, since tests of clusters often wait."""
    return min(2 * (os.cpu_count() or 1), 8)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A file's tests stay in one process to share fixtures, but for slow ones that share none.

    Slow work goes first, so that the processes end together.
    """
    if not hasattr(config, "workerinput"):
        return
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    for item in items:
        if not item.get_closest_marker("slow") or _shares_a_fixture(item):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))
    items.sort(key=lambda item: item.path not in slow_files)


def _shares_a_fixture(item):
    used = item._fixtureinfo.name2fixturedefs.values()
    return any(found[-1].scope != "function" and found[-1].baseid for found in used)
