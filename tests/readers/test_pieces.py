"""A table that is read in pieces gives the graph that `load_graph` gives."""

import csv
import gzip
import io
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rwt
from rwt import readers
from rwt.graph_codec import decode_graph, encode_graph, node_range
from rwt.native.threads import thread_limit
from rwt.options import ReadOptions, WalkOptions
from rwt.readers.formats.folders import Folder, Part
from rwt.readers.pieces.letters import read_piece
from rwt.readers.pieces.shards import build_shard, finish_shard
from rwt.readers.pieces.surveying import check_graph, check_rows, review, survey
from rwt.readers.pieces.table import RetryHints, SurveyedTable
from rwt.readers.problems import reading
from rwt.readers.report import log_note
from rwt.walk.census import added, census_of
from rwt.walk.methods import METHODS

FILES = readers.local_files()
SEEDS = 150


def surveyed(path, piece_bytes=300, shards=3, hints=None, **options):
    path = str(path)
    is_folder = FILES.isdir(path)
    parts = readers.list_parts(FILES, path) if is_folder else [Part.of(FILES.info(path), "", {})]
    how = ReadOptions(**options), piece_bytes, lambda _: shards, hints or RetryHints()
    with thread_limit(1):  # as on a worker
        table = survey(Folder(FILES, path), parts, path, *how)
    return table and msgspec.json.decode(msgspec.json.encode(table), type=SurveyedTable)


def in_pieces(path, *cutting, table=None, **options):
    """The shards' drafts and counts, their bounds and lists, as workers reach them."""
    table = table or surveyed(path, *cutting, **options)
    assert table, "one process would read it"
    read, todo = {}, dict(enumerate(table.pieces))
    while todo:
        for at, piece in todo.items():
            table.pieces[at], read[at] = piece, read_piece(FILES, table, piece)
        with reading(table.name):
            todo = review(table, [read[at][0] for at in range(len(read))])
        if isinstance(todo, RetryHints):
            return in_pieces(path, *cutting, **options | {"hints": todo})
    with reading(table.name):
        notes = check_rows(table, [report for report, _ in read.values()])
        drafts, borders, counts = zip(
            *(
                build_shard(table, [b"".join(sent[shard]) for _, sent in read.values()])
                for shard in range(table.shards)
            ),
            strict=True,
        )
        notes += check_graph(table, counts, sum(len(draft.neighbours) for draft in drafts) // 2)
    for note in notes:
        log_note(table.name, note)
    kept = [shard for shard, each in enumerate(counts) if each.connected]
    bounds = np.cumsum([0, *(counts[shard].connected for shard in kept)]).tolist()
    stored = [decode_graph(b"".join(encode_graph(draft))) for draft in drafts]
    shards = [finish_shard(stored[s], [borders[r][s] for r in kept], bounds) for s in kept]
    return list(zip(stored, counts, strict=True)), bounds, shards


def bits(graph):
    layers = graph.offsets, graph.neighbours, graph.weights, graph.in_weights, graph.directions
    return [None if array is None else array.tobytes() for array in layers]


def assert_same(path, *cutting, table=None, **options):
    graph = rwt.load_graph(path, **options)
    built, bounds, shards = in_pieces(path, *cutting, table=table, **options)
    for name, method in METHODS.items():
        walk = WalkOptions(method=name)
        census = added([census_of(draft, walk, counts.isolated) for draft, counts in built])
        assert method.plan_for(census, walk) == method.plan(graph, walk)
    assert bounds[-1] == graph.n_connected
    for start, stop, shard in zip(bounds, bounds[1:], shards, strict=False):
        assert bits(shard) == bits(node_range(graph.connected(), start, stop))
    return graph


def spelled(kind, random, count):
    """Ids as text."""
    wide = random.integers(-(2**63), 2**63, count)
    words = ["".join(random.choice(list("abZé漢 _'"), random.integers(9))) for _ in wide]
    return {
        "dense": lambda: [str(n + 5) for n in random.permutation(count + 9)[:count]],
        "negative": lambda: [str(n - count // 2) for n in range(count)],
        "sparse": lambda: list(map(str, [2**63 - 1, -(2**63), *wide[2:]])),
        "clustered": lambda: [str((n % 3 << 55) + n) for n in range(count)],
        "long": lambda: [str(int(n) * int(n % 1000) // 7 ** (n % 25).item()) for n in wide],
        "floats": lambda: [f"{n}.0" for n in range(count)],
        "zeros": lambda: [f"{n // 2:0{1 + n % 2 * 3}}" for n in range(count)],
        "text": lambda: [f"n{word}" for word in words],
        "spaced": lambda: [f"{n // 2}" + "\u2003" * (n % 2) for n in range(count)],
        "quoted": lambda: [
            f"x{n}{random.choice([',', chr(10), chr(34), ''])}y\n1,2\nz" for n in range(count)
        ],
    }[kind]()


KINDS = "dense negative sparse clustered long floats zeros text spaced quoted".split()  # noqa: SIM905


def random_rows(random, *kinds):
    """A stretch of rows for each kind of id, with repeats, reverses and loops."""
    rows = []
    for kind in kinds:
        ids = spelled(kind, random, int(random.integers(4, 90)))
        rows += [[ids[a], ids[b]] for a, b in random.integers(len(ids), size=(150, 2))]
    return [*rows, *([*row[::-1]] for row in rows[:20]), [rows[-1][0]] * 2]


def as_text(rows, header=(), line_end="\n"):
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows([header, *rows] if header else rows)
    return text.getvalue().encode()


def write_parts(folder, contents, suffix=".csv"):
    folder.mkdir(parents=True)
    for number, data in enumerate(contents):
        (folder / f"part-{number:05}{suffix}").write_bytes(data)
    return folder


@pytest.mark.parametrize("first", KINDS)
@pytest.mark.parametrize("later", [None, "dense", "sparse", "long", "floats", "text"])
def test_any_ids_and_any_mixture_of_them(tmp_path, first, later):
    random = np.random.default_rng(list(f"{first}{later}".encode()))
    rows = random_rows(random, *filter(None, (first, later)))
    (path := tmp_path / "g.csv").write_bytes(as_text(rows, ["source", "target"]))
    assert_same(path, int(random.integers(60, 400)), int(random.integers(1, 9)))


WEIGHTS = {
    "fractions": lambda random, rows: random.random(len(rows)).round(6),
    "signed with zeros": lambda random, rows: random.integers(-2, 3, len(rows)),
    "equal": lambda random, rows: np.full(len(rows), 3),
    "some missing": lambda random, rows: random.choice(["", "2", "0.5"], len(rows)),
    "by the ends": lambda random, rows: [1 + int(a) + int(b) for a, b in rows],
    "huge": lambda random, rows: random.random(len(rows)) * 1e307,
}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("listing", ["with repeats", "once", "both ways", "some both ways"])
def test_weights_counts_and_direction_are_merged_alike(tmp_path, weights, listing):
    random = np.random.default_rng(list(f"{weights}{listing}".encode()))
    rows = random_rows(random, "dense")
    if listing != "with repeats":
        once = sorted({tuple(sorted(row)) for row in rows})
        back = {"once": [], "both ways": once, "some both ways": once[:9]}[listing]
        rows = once + [row[::-1] for row in back]
    rows = [[*row, w] for row, w in zip(rows, WEIGHTS[weights](random, rows), strict=True)]
    (path := tmp_path / "g.csv").write_bytes(as_text(rows, ["source", "target", "weight"]))
    for options in (
        {},
        {"directed": True},
        {"weights": "count"},
        {"weights": False, "directed": True},
    ):
        assert_same(path, path.stat().st_size // 4, 5, **options)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_cut_may_fall_on_any_byte(tmp_path, line_end):
    rows = [["a", 'b\n"c",d\ne'], ["é", "a"], ["f\r\n\ng,h\n", "é"], ["a", "i"], ["i", "e\u0301"]]
    joined = [
        b"\xef\xbb\xbf" + as_text(some, ["from", "to"], line_end) for some in (rows, rows[1:])
    ]
    (path := tmp_path / "g.csv").write_bytes(b"# two\n# remarks\n" + b"".join(joined).rstrip())
    for piece_bytes in (1, 2, 3, 5, 7, 11, 16, 29):
        assert assert_same(path, piece_bytes, 3).n_nodes == 5


@pytest.mark.parametrize("top", ["# Directed graph\n# Nodes: 9\n", "% asym positive\n", ""])
def test_what_the_top_of_a_file_declares_holds_for_all_pieces(tmp_path, top):
    rows = np.random.default_rng(0).integers(1, 50, (200, 3))
    (path := tmp_path / "g.txt").write_text(top + "".join(f"{a} {b} {w}\n" for a, b, w in rows))
    assert (assert_same(path, columns=(0, 1)).directions is not None) == bool(top)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("header", [(), ("src", "dst")])
def test_a_folder_of_parts(tmp_path, packed, header):
    rows = random_rows(np.random.default_rng(1), "dense", "sparse")
    texts = [as_text(rows[a:b], header) for a, b in [(0, 0), (0, 5), (5, 9), (9, 200), (200, None)]]
    contents = map(gzip.compress, texts) if packed else texts
    assert_same(write_parts(tmp_path / "g", contents, ".csv.gz" if packed else ".csv"))


def test_the_sample_of_packed_parts_reserves_enough_room(tmp_path):
    text = as_text(np.random.default_rng(0).integers(10**8, 10**9, (60_000, 2)).tolist())
    table = surveyed(write_parts(tmp_path / "g", [gzip.compress(text, 1)] * 2, ".csv.gz"))
    assert review(table, [read_piece(FILES, table, piece)[0] for piece in table.pieces]) == {}


def test_a_folder_named_for_a_column(tmp_path):
    random = np.random.default_rng(2)
    for weight in (1, 4):
        text = as_text(random_rows(random, "dense"), ["source", "target"])
        write_parts(tmp_path / "g" / f"weight={weight}", [text])
    assert assert_same(tmp_path / "g").weights is not None


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_parts_in_another_encoding_are_read_whole(tmp_path, encoding):
    text = "from,to\n" + "".join(f"a{n},b{n % 7}\n" for n in range(99)) + "Müller,José\n"
    assert_same(write_parts(tmp_path / "g", [text.encode(encoding)] * 2))


@pytest.mark.parametrize("kind", ["dense", "sparse", "text", "unsigned"])
@pytest.mark.parametrize("as_folder", [False, True])
def test_parquet_is_cut_between_row_groups(tmp_path, kind, as_folder):
    random = np.random.default_rng(3)
    rows = random_rows(random, "sparse" if kind == "unsigned" else kind)
    ends = np.array(rows) if kind == "text" else np.array(rows).astype(np.int64)
    ends = ends.astype(np.uint64) if kind == "unsigned" else ends
    table = pa.table({"weight": random.random(len(ends)), "dst": ends[:, 1], "src": ends[:, 0]})
    files = [io.BytesIO() for _ in range(3)]
    for file, some in zip(files, (table[:0], table[:9], table), strict=True):
        pq.write_table(some, file, row_group_size=20)
    folder = write_parts(tmp_path / "g", [file.getvalue() for file in files], ".parquet")
    assert_same(folder if as_folder else folder / "part-00002.parquet", 600, 4, directed=True)


def test_a_table_of_loops_has_nodes_and_no_shard(tmp_path):
    (path := tmp_path / "g.csv").write_bytes(as_text([[n, n] for n in range(99)], ["from", "to"]))
    assert assert_same(path).n_nodes == 99


def test_many_nodes_fill_several_buckets_and_sparse_borders(tmp_path):
    ends = np.random.default_rng(4).integers(60_000, size=(40_000, 2))
    (path := tmp_path / "g.csv").write_bytes(as_text(ends.tolist(), ["source", "target"]))
    for shards in (2, 100):
        assert_same(path, 200_000, shards, directed=True)


@pytest.mark.parametrize("bad", ["7", "7,", "7,8,heavy", '7,"8', "7,\u2003"])
@pytest.mark.parametrize("as_folder", [False, True])
def test_a_bad_row_gets_the_message_that_one_process_gives(tmp_path, bad, as_folder):
    good = as_text(
        [[n, f"{n}\n" if n == 230 else n + 1, 2] for n in range(250)], ["from", "to", "weight"]
    )
    folder = write_parts(tmp_path / "g", [good, good + f"{bad}\n1,2,3\n".encode()])
    path = folder if as_folder else folder / "part-00001.csv"
    with pytest.raises(rwt.InputError) as expected:
        rwt.load_graph(path)
    with pytest.raises(rwt.InputError) as found:
        in_pieces(path)
    assert str(found.value) == str(expected.value)
    assert "part-00001.csv, line 253" in str(found.value) or "\u2003" in bad


FAULTS = "7", "7,", "7,8,heavy", "7,8,inf", '7,"8', "7,\u2003,1", "1,2,3,4,5", "(9 rows)", "1,NA,"


def random_table(folder, random):
    """A file or a folder of parts, as text or Parquet, with up to two odd rows."""
    rows = random_rows(random, *random.choice(KINDS, random.integers(1, 3)))
    weights = WEIGHTS[random.choice(["fractions", "equal", "some missing", "signed with zeros"])]
    rows = [[*row, str(w)] for row, w in zip(rows, weights(random, rows), strict=True)]
    cuts = [0, *np.sort(random.integers(3, len(rows), random.choice([0, 2, 9]))), len(rows)]
    header = ["source", "target", str(random.choice(["weight", "amount"]))]
    line_end = str(random.choice(["\n", "\r\n", "\r"]))
    suffix = str(random.choice([".csv", ".csv", ".csv", ".csv.gz", ".parquet"]))
    for _ in range(random.choice([0, 0, 1, 2])):
        rows[random.integers(3, len(rows))] = str(random.choice(FAULTS))
    files = []
    for some in (rows[a:b] for a, b in pairwise(cuts)):
        if suffix == ".parquet":
            cells = ([*row.split(","), None, None] if isinstance(row, str) else row for row in some)
            columns = [
                pa.array(c, pa.string()) for c in zip(*(row[:3] for row in cells), strict=True)
            ]
            with suppress(pa.ArrowInvalid):  # so parts differ in the types of their ids
                columns[:2] = [column.cast(pa.int64()) for column in columns[:2]]
            table = pa.table(columns or [pa.array([], pa.string())] * 3, header)
            pq.write_table(table, file := io.BytesIO(), row_group_size=25)
            files.append(file.getvalue())
        else:
            text = b"".join(
                (row + line_end).encode() if isinstance(row, str) else as_text([row], (), line_end)
                for row in [header, *some]
            )
            files.append(gzip.compress(text) if suffix == ".csv.gz" else text)
    write_parts(folder, files, suffix)
    return folder if len(files) > 1 else folder / f"part-00000{suffix}"


def error_of(read, *arguments, **options):
    try:
        read(*arguments, **options)
    except rwt.InputError as error:
        return str(error)


def test_random_tables_and_folders_give_the_same_bits_or_the_same_error(tmp_path):
    outcomes = Counter()
    for seed in range(SEEDS):
        random = np.random.default_rng(seed)
        path = random_table(tmp_path / str(seed), random)
        cutting = int(random.integers(150, 1_200)), int(random.integers(1, 7))
        options = {
            "directed": [None, True][random.integers(2)],
            "weights": [None, None, "count", "auto", False][random.integers(5)],
        }
        try:
            table = surveyed(path, *cutting, **options)
        except rwt.InputError as error:
            assert str(error) == error_of(rwt.load_graph, path, **options), seed
            outcomes["refused"] += 1
            continue
        if not table:
            outcomes["left to one process"] += 1
        elif error := error_of(rwt.load_graph, path, **options):
            assert error_of(in_pieces, path, *cutting, table=table, **options) == error, seed
            outcomes["refused"] += 1
        else:
            assert_same(path, *cutting, table=table, **options)
            outcomes["read"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > SEEDS / 5


@pytest.mark.parametrize(
    ("top", "last", "words"),
    [
        ("u,v,weight\n", "1,2,\n", "the weight 1"),
        ("u,v,weight\n", "1,0,5\n", "the larger weight"),
        ("u,v,length\n", "", "--weights length"),
        ("u,v,weight\n", "NA,1,1\n", "a missing value"),
        ("# Nodes: 400 Edges: 900\nu,v,weight\n", "3,3,1\n", "it states 400 nodes"),
    ],
)
def test_pieces_give_the_warnings_that_one_process_gives(top, last, words, write, caplog):
    path = write(top + "".join(f"{n},{n + 1},2\n" for n in range(300)) + last, "g.csv")
    rwt.load_graph(path)
    expected = set(caplog.messages)
    caplog.clear()
    in_pieces(path)
    assert set(caplog.messages) == expected and words in caplog.text


@pytest.mark.parametrize(
    ("name", "data", "options"),
    [
        ("small.csv", b"1,2\n2,3\n", {}),
        ("g.csv.gz", gzip.compress(b"1,2\n" * 999), {}),
        ("g.csv", "1,2\n".encode("utf-16") * 999, {}),
        ("g.adjlist", b"1 2 3\n" * 999, {}),
        ("g.csv", b"1,2\n" * 999, {"labels": {"1": "a"}}),
        ("g.csv", b"1,2\n" * 999, {"format": "bipartite"}),
        ("g.csv", b"Source,Target,Type\n" + b"1,2,Directed\n" * 999, {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_cut_is_left_to_one_process(tmp_path, name, data, options):
    (path := tmp_path / name).write_bytes(data)
    assert surveyed(path, **options) is None
