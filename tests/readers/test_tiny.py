"""The short cut for tiny files gives what the whole reader gives."""

import random

from rwt import InputError, load_graph
from rwt.readers import read_graph
from rwt.readers.loading import plain_pairs

HEADERS = [
    "",
    "",
    "",
    "source target",
    "to from",
    "From To",
    "userId movieId",
    "a b",
    '"from" "to"',
    "src weight",
]


def outcome(read, path, options, caplog):
    caplog.clear()
    try:
        graph = read(path, **options)
    except InputError as error:
        return str(error)
    arrays = graph.ids, graph.offsets, graph.neighbours, graph.weights
    return [array is None or array.tolist() for array in arrays], graph.directions, caplog.messages


def test_random_tiny_tables_read_the_same_either_way(tmp_path, caplog):
    chance, taken = random.Random(0), 0
    for case in range(1_500):
        low, span = chance.choice([0, 1, 95, 2020, 10**8]), chance.choice([2, 5, 30, 10**6])
        rows = [
            [low + chance.randrange(span) for _ in "ab"] for _ in range(chance.randrange(1, 12))
        ]
        first = chance.choice(
            [None, None, [0, 1], [low + span, len(rows)], [max(map(max, rows))] * 2]
        )
        lines = [chance.choice(HEADERS).split(), first, *rows]
        mark, end = chance.choice(", \t"), chance.choice(["\n", "\r\n"])
        path = str(tmp_path / f"{case}{chance.choice(['.csv', '.tsv', '.txt', '.edges'])}")
        with open(path, "w", newline="") as file:  # noqa: PTH123
            file.writelines(mark.join(map(str, line)) + end for line in lines if line)
        taken += plain_pairs(path) is not None
        options = chance.choice([{}, {"weights": "auto"}, {"weights": "count"}])
        whole = outcome(lambda *given, **more: read_graph(*given, **more)[0], path, options, caplog)
        assert outcome(load_graph, path, options, caplog) == whole, lines
    assert taken > 300
