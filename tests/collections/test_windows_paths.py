"""Drives, through Python's own rules for Windows paths, which run anywhere."""

import ntpath

from rwt.sources import paths, storage


def test_a_graph_on_another_drive_keeps_its_whole_path(monkeypatch):
    monkeypatch.setattr("os.path.relpath", ntpath.relpath)
    assert storage._relative(r"D:\graphs\a.csv", r"C:\work") == r"D:\graphs\a.csv"
    assert storage._relative(r"C:\graphs\a.csv", r"C:\work") == r"..\graphs\a.csv"


def test_graphs_on_several_drives_are_named_by_their_whole_paths(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.commonpath", lambda _: ntpath.commonpath(["C:\\", "D:\\"]))
    given = [str(tmp_path / drive / "a.csv") for drive in "CD"]
    assert [found.name for found in paths.named_paths(given)] == given
