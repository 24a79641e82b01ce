import pytest

from rwt.readers.streams import open_file


@pytest.fixture
def write(tmp_path):
    def write(content, name="graph.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_blocks(monkeypatch):
    """Small files then cross block boundaries, and are read by several threads."""
    monkeypatch.setattr(open_file, "BLOCK_BYTES", 512)
