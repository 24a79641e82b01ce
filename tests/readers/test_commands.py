"""`rwt info` and `rwt convert`."""

import json

from rwt.readers import load_graph
from tests.commands import run_rwt
from tests.readers.support import arrays

TABLE = "weight;source;target\n1;a;b\n2;b;a\n3;b;NA\n"


def test_info_reads_stdin_and_keeps_its_notes_off_the_json():
    result = run_rwt("info", "-", "--json", stdin=TABLE)
    fields = json.loads(result.stdout)
    assert (fields["nodes"], fields["edges"], fields["max_degree"]) == (3, 2, 2)
    assert fields["columns"] == ["source", "target"]
    assert "'NA' as names" in result.stderr


def test_info_takes_the_read_options_and_shows_a_table(write):
    lines = run_rwt("info", write(TABLE), "--columns", "0,target").stdout.splitlines()
    assert ["columns", "weight,", "target"] in [line.split() for line in lines]


def test_convert_writes_the_same_graph_beside_the_file(write):
    path = write(TABLE, "graph.csv")
    assert run_rwt("convert", path).returncode == 0
    assert arrays(load_graph(path.with_suffix(".rwtg"))) == arrays(load_graph(path))


def test_convert_never_writes_over_another_kind_of_file(write):
    path = write(TABLE, "graph.csv")
    result = run_rwt("convert", path, "-o", path)
    assert (result.returncode, path.read_text()) == (2, TABLE)
    assert ".rwtg" in result.stderr
