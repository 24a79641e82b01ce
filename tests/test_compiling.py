"""The cache of compiled kernels never costs a wrong result or a crash."""

import os
import subprocess
import sys

import pytest

KERNEL = """from rwt.native.jit import kernel
from rwt.probe_middle import STEP


@kernel
def stepped(x):
    return x + STEP
"""
PROGRAM = "import rwt; rwt.__path__.append('.'); from rwt.probe import stepped; print(stepped(1))"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "probe.py").write_text(KERNEL)
    (tmp_path / "probe_middle.py").write_text("from rwt.probe_low import STEP\n")
    (tmp_path / "probe_low.py").write_text("STEP = 1\n")
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-B", "-c", PROGRAM]
    return lambda: int(subprocess.check_output(command, cwd=tmp_path, env=env))


def test_a_constant_that_changes_two_imports_away_reaches_the_kernel(run, tmp_path):
    assert run() == 2
    (tmp_path / "probe_low.py").write_text("STEP = 5\n")
    assert run() == 6


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_empty_cache_file_is_replaced(run, tmp_path, suffix):
    run()
    (file,) = (tmp_path / "cache").rglob(f"*.{suffix}")
    file.write_bytes(b"")
    assert run() == 2
    assert file.stat().st_size


def test_turning_the_compiler_off_gets_a_sentence(tmp_path):
    (tmp_path / "a.txt").write_text("0 1\n")
    command = [
        sys.executable,
        "-c",
        "from rwt_producer.cli import main; main()",
        "signature",
        "a.txt",
    ]
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "unset NUMBA_DISABLE_JIT" in done.stderr


def test_cached_kernels_load_without_the_rest_of_the_compiler(tmp_path):
    (tmp_path / "a.txt").write_text("0 1\n1 2\n")
    program = "import rwt, sys; rwt.signature('a.txt'); print('numba.np.arraymath' in sys.modules)"
    command = [sys.executable, "-c", program]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "False\n"
