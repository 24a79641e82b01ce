"""Ctrl-C ends work that would otherwise take many minutes."""

import signal
import subprocess

import numpy as np
import psutil
import pytest

import rwt
from benchmarks.shapes import heavy_tailed
from tests.cluster.harness import wait_until
from tests.commands import RWT, plain_environment

pytestmark = pytest.mark.slow
LONG = {
    "small graphs on threads, sampled": "index . -o all.rwtc --method profile --runs 1000000",
    "small graphs on threads, flow": "index . -o all.rwtc --runs 50000",
    "one graph, sampled": "signature a.npy --method profile --runs 1000000",
    "one graph, flow": "signature a.npy --runs 50000 --threads 1",
}


@pytest.mark.parametrize("case", LONG)
def test_a_long_walk_stops(case, tmp_path):
    for seed, name in enumerate("abc"):
        np.save(tmp_path / name, heavy_tailed(400_000, seed=seed))
    for method in ("profile", "flow"):  # so that the command has nothing to compile
        rwt.signature(tmp_path / "a.npy", method=method, runs=1)
    command = [RWT, *LONG[case].split()]
    with subprocess.Popen(
        command, cwd=tmp_path, env=plain_environment(), stderr=subprocess.PIPE
    ) as process:
        try:
            wait_until(lambda: psutil.Process(process.pid).cpu_times().user > 2.5, 60)
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=10)[1]
            assert process.returncode == 130
        finally:
            process.kill()
