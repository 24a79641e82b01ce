import json
import os
import pty
import subprocess
from contextlib import suppress

import networkx as nx
import pytest

import rwt
from tests.commands import RWT, plain_environment, run_rwt, spawn_rwt


@pytest.fixture(autouse=True)
def graphs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(nx.karate_club_graph(), "karate.txt", data=False)
    nx.write_edgelist(nx.cycle_graph(34), "ring.txt", data=False)


def test_signature_prints_and_saves_what_python_gives():
    printed = run_rwt("signature", "karate.txt", "--seed", 3, "--json", "-o", "karate.json")
    expected = rwt.signature("karate.txt", seed=3)
    assert json.loads(printed.stdout) == expected.to_dict()
    assert rwt.load_signature("karate.json") == expected


def test_compare_takes_a_saved_signature_and_its_options():
    rwt.signature("karate.txt", method="paper", seed=5).save("karate.json")
    printed = run_rwt("compare", "karate.json", "ring.txt", "--json", "--alpha", 9)
    expected = rwt.compare("karate.txt", "ring.txt", method="paper", seed=5, alpha=9)
    assert json.loads(printed.stdout) == expected.to_dict()


def test_only_check_turns_the_verdict_into_an_exit_code(tmp_path):
    unlike = run_rwt("compare", "karate.txt", "ring.txt", "--plot", "curves.svg")
    assert unlike.returncode == 0
    assert unlike.stdout.splitlines()[0].split() == ["similar", "no"]
    assert "ring.txt" in (tmp_path / "curves.svg").read_text()
    assert run_rwt("compare", "karate.txt", "ring.txt", "--check").returncode == 1
    assert run_rwt("compare", "karate.txt", "karate.txt", "--check").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["signature", "missing.txt"], "missing.txt"),
        (["signature", "karate.txt", "--iterations", 0], "iterations"),
        (["signature", "karate.txt", "--shards", 2], "--redis"),
        (["signature", "karate.txt", "-o", "./karate.txt"], "overwrite"),
        (["compare", "karate.txt", "ring.txt", "--plot", "curves.doc"], ".png"),
    ],
)
def test_bad_input_gets_one_sentence(arguments, cause):
    result = run_rwt(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    (sentence,) = result.stderr.splitlines()
    assert cause in sentence


def test_a_file_that_cannot_be_written_does_not_cost_the_result():
    result = run_rwt("signature", "karate.txt", "--json", "-o", "/dev/full")
    assert result.returncode == 2
    assert json.loads(result.stdout)["nodes"] == 34


def test_version_is_the_librarys():
    assert run_rwt("--version").stdout == f"rwt {rwt.__version__}\n"


def test_a_missing_command_is_an_error():
    assert run_rwt("--").returncode == 2


def test_help_loads_nothing_heavy():
    result = spawn_rwt("--help", PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "compare" in result.stdout
    assert "typer" in loaded
    assert not {"numba", "celery", "redis", "scipy", "networkx", "pyarrow"} & loaded


def test_a_terminal_gets_a_progress_bar_and_stdout_stays_clean():
    screen, terminal = pty.openpty()
    command = [RWT, "signature", "karate.txt", "--json"]
    environment = plain_environment() | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as run:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux reports a closed terminal as an error
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        assert json.load(run.stdout)["edges"] == 78
    assert b"Walking" in shown


@pytest.mark.slow
def test_the_first_compile_says_what_it_is_doing(tmp_path):
    cache = str(tmp_path / "cache")
    first, second = (spawn_rwt("info", "ring.txt", NUMBA_CACHE_DIR=cache) for _ in range(2))
    assert "Compiling" in first.stderr
    assert (second.stderr, second.stdout) == ("", first.stdout)


def test_a_second_walk_compiles_nothing():
    first, second = (spawn_rwt("signature", "ring.txt") for _ in range(2))
    assert (second.stderr, second.stdout) == ("", first.stdout)
