"""Exit code 1 means "not similar" and nothing else, and no message repeats a password."""

import os
import pickle
import subprocess
from pathlib import Path

import pytest

import rwt
from tests.commands import RWT, plain_environment, run_rwt, spawn_rwt


@pytest.fixture(autouse=True)
def graphs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("source,target\na,b\nb,c\n")


@pytest.mark.parametrize(
    "error",
    [
        KeyError("redis://:hunter2@x"),
        EOFError(),
        SystemExit(1),
        SystemExit("why"),
        ImportError(),
        BaseException(),
    ],
    ids=repr,
)
def test_an_unexpected_failure_has_its_own_code(error, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(rwt, "compare", fail)
    done = run_rwt("compare", "a.csv", "a.csv", "--check")
    assert done.returncode == 5
    assert "Traceback" in done.stderr and "please report" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_broken_library_is_not_taken_for_a_verdict(tmp_path):
    Path("numpy.py").write_text("raise ImportError('built for another Python')")
    done = spawn_rwt("compare", "a.csv", "a.csv", "--check", PYTHONPATH=str(tmp_path))
    assert (done.returncode, "another Python" in done.stderr) == (5, True)


@pytest.mark.parametrize("arguments", [["--version"], ["--help"], ["info", "a.csv"]])
def test_a_full_stdout_gets_one_sentence(arguments):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([RWT, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    (sentence,) = done.stderr.splitlines()
    assert (done.returncode, "No space left" in sentence) == (2, True)


def test_a_full_stderr_keeps_the_code():
    with Path("/dev/full").open("w") as full:
        assert (
            subprocess.run([RWT, "status", "x"], stderr=full, env=plain_environment()).returncode
            == 2
        )


@pytest.mark.parametrize("buffering", ["", "1"])
@pytest.mark.parametrize("argument", ["--version", "--help"])
def test_a_closed_pipe_ends_it_quietly(argument, buffering):
    reader, writer = os.pipe()
    os.close(reader)
    environment = plain_environment() | {"PYTHONUNBUFFERED": buffering}
    done = subprocess.run([RWT, argument], stdout=writer, stderr=subprocess.PIPE, env=environment)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_name_that_stdout_cannot_encode_is_spelled_out():
    rwt.signature("a.csv").save("图.json")
    done = spawn_rwt("matrix", "图.json", "--csv", PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stdout.split()[0]) == (0, r"name,\u56fe.json")


@pytest.mark.parametrize("scheme", ["reddis", "http", "Redis+socket", ""])
@pytest.mark.parametrize("command", ["status x", "signature a.csv", "doctor"])
def test_a_mistyped_scheme_gets_the_right_form(command, scheme):
    done = run_rwt(*command.split(), "--redis", f"{scheme}://:hunter2@127.0.0.1:1/0")
    printed = done.stdout + done.stderr
    assert done.returncode in (2, 3)
    assert "looks like redis://" in printed and "hunter2" not in printed


@pytest.mark.parametrize(
    "url",
    [
        "redis://:hunter2@127.0.0.1:1/0",
        "redis://:a/hunter2@127.0.0.1:1/0",
        "redis://hunter2@127.0.0.1:1",
        "reddis://ann:hunter2@127.0.0.1:1",
        "sentinel://127.0.0.1:1?sentinel_password=hunter2",
    ],
)
@pytest.mark.parametrize("command", ["", "doctor", "status", "info", "signature a.csv --seed"])
def test_a_url_in_the_wrong_place_is_not_repeated(command, url):
    done = run_rwt(*command.split(), url)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--redis" in done.stderr and "hunter2" not in done.stderr


def test_every_error_survives_pickling():
    """A process pool sends errors back that way."""
    kinds = [rwt.RwtError]
    for kind in kinds:
        kinds += kind.__subclasses__()
    errors = [rwt.MissingExtraError("matplotlib", "plot")]
    errors += [kind("Why.") for kind in kinds if "__init__" not in vars(kind)]
    for error in errors:
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy)) == (type(error), str(error))
    assert "pip install matplotlib" in str(errors[0])
