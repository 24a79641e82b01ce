"""An output replaces only an empty file or one of its own kind."""

import inspect
import json
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest

import rwt
from rwt import files, readers
from rwt.analysis import plots
from rwt.service.results import Batch, Entry
from rwt_producer.cli import COMMANDS
from tests.commands import run_rwt

GRAPH = "source,target\na,b\nb,c\nc,a\nc,d\n"
WRITERS = [
    ("signature a.csv -o", "out.json"),
    ("signature a.csv --plot", "out.svg"),
    ("compare a.csv b.csv --plot", "out.pdf"),
    ("convert a.csv", "out.rwtg"),
    ("convert a.csv -o", "out.rwtg"),
    ("index a.csv b.csv -o", "out.rwtc"),
    ("matrix a.csv b.csv --plot", "out.png"),
    ("plot a.csv -o", "out.svg"),
]


@pytest.fixture(autouse=True)
def graphs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("a.csv", "b.csv"):
        Path(name).write_text(GRAPH)


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_another_kind_of_file_gives_way_only_to_force(command, name):
    Path(name).write_text(GRAPH)
    refused = run_rwt(*command.split(), name)
    assert (refused.returncode, refused.stdout, Path(name).read_text()) == (2, "", GRAPH)
    assert "--force" in refused.stderr
    assert run_rwt(*command.split(), name, "--force").returncode == 0
    assert Path(name).read_bytes() != GRAPH.encode()
    assert run_rwt(*command.split(), name).returncode == 0  # now it is of its own kind


@pytest.mark.parametrize(
    "command",
    [
        "signature -o a.csv b.csv",  # as a shell expands -o *.csv
        "signature b.csv -o a.csv",
        "signature - -o a.csv",
        "signature ~/a.csv --output=~/a.csv",
        "signature b.csv -o link.json",
        "wait some-job -o a.csv",
        "index -o a.csv b.csv",
    ],
)
def test_a_slip_of_the_hand_costs_no_graph(command):
    Path("link.json").symlink_to("a.csv")
    done = run_rwt(*command.split(), stdin=GRAPH)
    assert (done.returncode, Path("a.csv").read_text()) == (2, GRAPH)
    assert "would overwrite" in done.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("convert missing.csv", "would overwrite missing.rwtg"),
        ("plot missing.csv", "would overwrite rwt-plot.png"),
        ("changes missing.csv --plot rwt-plot.png", "would overwrite rwt-plot.png"),
        ("signature missing.csv -o no/folder.json", "folder is missing"),
        ("signature missing.csv -o .", "is a folder"),
        ("signature missing.csv -o x.png --plot x.png --force", "same name"),
    ],
)
def test_outputs_are_checked_before_any_graph_is_read(command, cause):
    for name in ("missing.rwtg", "rwt-plot.png"):
        Path(name).write_text(GRAPH)
    assert cause in run_rwt(*command.split()).stderr


def test_an_empty_file_is_replaced():
    Path("empty").touch()
    assert run_rwt("signature", "a.csv", "-o", "empty").returncode == 0
    assert rwt.load_signature("empty").n_nodes == 4


def test_a_forced_command_that_fails_leaves_the_file():
    assert run_rwt("index", "missing.csv", "-o", "a.csv", "--force").returncode == 2
    assert Path("a.csv").read_text() == GRAPH


def test_every_path_parameter_of_every_command_declares_its_kind():
    """Inputs are text, since they may be globs, URIs or `-`."""
    paths = [
        marks
        for group in COMMANDS.values()
        for module, names in group.items()
        for name in names
        for parameter in inspect.signature(
            getattr(import_module(f"rwt_producer.cli.{module}"), name.replace("-", "_"))
        ).parameters.values()
        if (marks := get_args(parameter.annotation)) and marks[0] in (Path, Path | None)
    ]
    assert len(paths) > 10
    assert all(isinstance(marks[-1], files.FileKind) for marks in paths)


def test_the_librarys_saves_follow_the_rule():
    signature = rwt.signature("a.csv")
    Path("g.png").write_text(GRAPH)
    for save in (
        signature.save,
        rwt.Collection.build(["a.csv"]).save,
        lambda path: readers.save_graph(rwt.load_graph("a.csv"), path),
        lambda path: plots.save_figure(plots.cooling_curves({"a": signature}), path),
    ):
        with pytest.raises(rwt.RwtError, match="not a"):
            save("g.png")
        assert Path("g.png").read_text() == GRAPH


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("indent", [None, 2])
def test_results_are_known_however_a_shell_saved_them(encoding, indent):
    signature, path = rwt.signature("a.csv"), Path("result.json")
    batch = Batch([Entry('a,"b', signature, None)]).to_dict()
    for result in (batch, rwt.compare(signature, signature).to_dict(), signature.to_dict()):
        path.write_text(json.dumps(result, indent=indent), encoding)
        assert files.RESULT.may_replace(path)
        assert files.SIGNATURE.may_replace(path) == (result == signature.to_dict())


@pytest.mark.parametrize(
    "content",
    [
        b'{"graphs": [{"name": "g", "edges": []}]}',
        b'{"nodes": [{"id": "rwt-signature"}], "links": []}',
        b'<?xml version="1.0"?><graphml><data><svg/></data></graphml>',
        b"%PDF-1.5\n%\xd0\xd4\xc5\xd8\n a thesis",
        bytes(100),
        None,
    ],
)
def test_a_file_that_only_resembles_ours_is_of_no_kind(content):
    path = Path("other")
    if content:
        path.write_bytes(content)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute("CREATE TABLE RWTC (x)")
    kinds = [kind for kind in vars(files).values() if isinstance(kind, files.FileKind)]
    assert [kind.name for kind in kinds if kind.may_replace(path)] == []
