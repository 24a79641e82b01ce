"""Links in folders, archives and Parquet metadata, which mustn't lead out of a worker's roots."""

import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.local import LocalFileSystem

from rwt import InputError, load_graph
from rwt.service.messages import Source
from rwt.service.settings import Settings
from rwt_workers.sources import load_source


@pytest.fixture
def outside(write):
    return write("source,target\nhidden,secret\n", "outside/part-00000-private.csv")


@pytest.fixture
def folder(write):
    return write("source,target\nann,bo\n", "root/table/day=1/part-00000.csv").parents[1]


def ids_for_a_worker(path, **options):
    root = next(above for above in path.parents if above.name == "root")
    settings = Settings(redis_url="", allowed_roots=(str(root),))
    return list(load_source("graph", Source(uri=str(path), **options), settings).ids)


def test_a_partition_may_be_a_link(folder, write):
    (folder / "day=2").symlink_to(write("source,target\nbo,cy\n", "root/x/part-00000.csv").parent)
    assert list(load_graph(folder).ids) == ids_for_a_worker(folder) == ["ann", "bo", "cy"]
    (folder / "day=3").symlink_to(folder / "day=2")
    with pytest.raises(InputError, match="links to a folder that it already has"):
        load_graph(folder)


def test_a_partition_that_links_to_its_own_table_is_refused(folder):
    (folder / "day=2").symlink_to(folder)
    with pytest.raises(InputError, match="it is a folder"):
        load_graph(folder)


def test_a_linked_part_outside_the_roots_is_not_read(folder, outside):
    (folder / "day=1/part-00001.csv").symlink_to(outside)
    assert "secret" in load_graph(folder).ids
    with pytest.raises(InputError, match=r"may not read .*day=1/part-00001\.csv:"):
        ids_for_a_worker(folder)


def test_a_linked_partition_outside_the_roots_is_not_even_listed(folder, outside, monkeypatch):
    (folder / "day=2").symlink_to(outside.parent)
    assert "secret" in load_graph(folder).ids
    listed, ls = [], LocalFileSystem.ls
    monkeypatch.setattr(LocalFileSystem, "ls", lambda s, p, **k: listed.append(p) or ls(s, p, **k))
    with pytest.raises(InputError, match=r"may not read .*day=2:"):
        ids_for_a_worker(folder)
    assert listed == [str(folder)]


def test_a_link_in_an_archive_is_only_text(folder, outside):
    link = zipfile.ZipInfo("edges.csv")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(path := folder.with_name("graph.zip"), "w") as archive:
        archive.writestr(link, str(outside))
    with pytest.raises(InputError, match="lacks an endpoint"):
        ids_for_a_worker(path)


@pytest.mark.parametrize("form", ["../outside/{0.name}", "{0}"])
def test_a_member_is_looked_for_only_in_its_archive(folder, outside, form):
    member = form.format(outside)
    with zipfile.ZipFile(path := folder.with_name("graph.zip"), "w") as archive:
        archive.writestr("a.csv", "ann,bo\n")
        archive.writestr("b.csv", "bo,cy\n")
    with pytest.raises(InputError, match="it has no file"):
        ids_for_a_worker(path, member=member)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(member, "cy,di\n")
    assert ids_for_a_worker(path, member=member) == ["cy", "di"]


def test_the_files_that_parquets_metadata_names_are_not_opened(folder, outside):
    hidden, found = pa.table({"source": ["hidden"], "target": ["secret"]}), []
    pq.write_table(hidden, stored := outside.with_suffix(".parquet"), metadata_collector=found)
    found[0].set_file_path(str(stored))
    (parts := folder.with_name("parts")).mkdir()
    pq.write_metadata(hidden.schema, parts / "_metadata", found)
    pq.write_table(pa.table({"source": ["ann"], "target": ["bo"]}), parts / "part-0.parquet")
    assert ids_for_a_worker(parts) == ["ann", "bo"]
    with pytest.raises(InputError, match="damaged"):
        ids_for_a_worker(parts / "_metadata")
