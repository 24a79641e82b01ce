"""Shares and drives, through Python's own rules for Windows paths, which run anywhere."""

import ntpath
import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from rwt.sources import paths, storage


def test_sqlite_takes_the_uri_of_a_file_on_a_share(tmp_path):
    # Windows would take the first folder for the server. Here, two slashes mean one.
    share = PureWindowsPath(f"/{tmp_path}/a b.rwtc")
    with pytest.raises(sqlite3.OperationalError, match="authority"):
        sqlite3.connect(share.as_uri(), uri=True)
    with closing(sqlite3.connect(storage._uri(share), uri=True)) as database:
        database.execute("CREATE TABLE t (x)")
    assert (tmp_path / "a b.rwtc").exists()
    assert storage._uri(PureWindowsPath(r"C:\a.rwtc")) == "file:///C:/a.rwtc"


def test_a_graph_on_another_drive_keeps_its_whole_path(monkeypatch):
    monkeypatch.setattr("os.path.relpath", ntpath.relpath)
    assert storage._relative(r"D:\graphs\a.csv", r"C:\work") == r"D:\graphs\a.csv"
    assert storage._relative(r"C:\graphs\a.csv", r"C:\work") == r"..\graphs\a.csv"


def test_graphs_on_several_drives_are_named_by_their_whole_paths(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.commonpath", lambda _: ntpath.commonpath(["C:\\", "D:\\"]))
    given = [str(tmp_path / drive / "a.csv") for drive in "CD"]
    assert [found.name for found in paths.named_paths(given)] == given
