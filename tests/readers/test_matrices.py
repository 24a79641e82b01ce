"""Adjacency matrices as programs and people save them, in files and in data frames."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rwt import InputError
from rwt.readers import load_graph, read_graph
from tests.readers.support import contents

NAMES = ["ann", "bo", "cy", "di", "ed", "flo", "gus", "hal", "ida", "jo", "kim", "lu"]
sizes = pytest.mark.parametrize("n", [3, 4, 5, 12])


def matrix(n, directed=False, whole=False, dense=False):
    rng = np.random.default_rng(n)
    values = rng.integers(1, 30, (n, n)) if whole else rng.integers(1, 99, (n, n)) / 100
    path = np.eye(n, k=1, dtype=bool) | np.eye(n, k=1 - n, dtype=bool)
    values = values * (dense | path | (rng.random((n, n)) < 0.3)) * ~np.eye(n, dtype=bool)
    return values if directed else np.triu(values) + np.triu(values).T


def framed(values):
    return pd.DataFrame(values, NAMES[: len(values)], NAMES[: len(values)])


def truth(values, named=True):
    graph = nx.from_numpy_array(values, create_using=nx.DiGraph)
    return contents(load_graph(nx.relabel_nodes(graph, dict(enumerate(NAMES))) if named else graph))


def saved(values, **options):
    text = io.StringIO()
    np.savetxt(text, values, **options)
    return text.getvalue()


def with_diagonal(values, value):
    return np.where(np.eye(len(values)), value, values)


def with_totals(frame, name):
    frame = frame.assign(**{name: frame.sum(axis=1)})
    return pd.concat([frame, frame.sum().to_frame(name).T])


BARE = {
    "savetxt": saved,
    "savetxt with commas": lambda m: saved(m, delimiter=","),
    "savetxt with a header": lambda m: saved(m, fmt="%8.3f", header="Flows between regions"),
    "inf on the diagonal": lambda m: saved(with_diagonal(m, np.inf), fmt="%g"),
    "nan on the diagonal": lambda m: saved(with_diagonal(m, np.nan), fmt="%g", delimiter="\t"),
    "inf for no edge": lambda m: saved(with_diagonal(np.where(m, m, np.inf), 0), fmt="%g"),
    "decimal commas": lambda m: saved(m, fmt="%g", delimiter=";").replace(".", ","),
    "pandas": lambda m: pd.DataFrame(m).to_csv(),
    "pandas without its index": lambda m: pd.DataFrame(m).to_csv(index=False),
    "its size above it": lambda m: f"{len(m)}\n{saved(m, fmt='%g')}",
    "a delimiter after each row": lambda m: saved(m, fmt="%g", delimiter=",", newline=",\n"),
}
NAMED = {
    "pandas": lambda f: f.to_csv(),
    "a named corner": lambda f: f.to_csv(index_label="from/to"),
    "an index before the names": lambda f: f.reset_index().to_csv(),
    "names above only": lambda f: f.to_csv(index=False),
    "names beside only": lambda f: f.to_csv(header=False),
    "other order": lambda f: f.iloc[::-1].to_csv(),
    "r's write.table": lambda f: f.to_csv(sep=" ", quoting=2, index_label=False),
    "r without quotes": lambda f: f.to_csv(sep="\t", index_label=False),
    "r's write.csv2": lambda f: f.to_csv(sep=";", decimal=",", quoting=0),
    "printed": lambda f: f.to_string(),
    "blank for no edge": lambda f: f.replace(0, np.nan).to_csv(),
    "dots for no edge": lambda f: f.replace(0, np.nan).to_csv(
        sep=" ", na_rep=".", index_label=False
    ),
    "errors on the diagonal": lambda f: f.mask(np.eye(len(f)) > 0).to_csv(na_rep="#DIV/0!"),
    "per cent": lambda f: f.map(lambda value: f"{100 * value:.0f}%").to_csv(),
    "pivot table": lambda f: (
        "Sum of n,Column Labels\n"
        + with_totals(f, "Grand Total").replace(0, np.nan).to_csv(index_label="Row Labels")
    ),
    "offset in its sheet": lambda f: "".join(f",{line}\n" for line in f.to_csv().splitlines()),
}
FRAMES = {
    "pandas": lambda f: f,
    "other order": lambda f: f.iloc[::-1],
    "names in a column": lambda f: f.reset_index(),
    "names above only": lambda f: f.reset_index(drop=True),
    "text": lambda f: f.astype(str),
    "totals": lambda f: with_totals(f, "All"),
    "arrow": pa.table,
    "polars": pl.from_pandas,
    "parquet": lambda f: io.BytesIO(f.to_parquet()),
}
kinds = pytest.mark.parametrize(
    "kind",
    [{}, {"directed": True}, {"whole": True}, {"dense": True, "whole": True, "directed": True}],
    ids=["symmetric", "directed", "counts", "dense"],
)


@sizes
@kinds
def test_a_matrix_without_names_keeps_its_weights_and_direction(n, kind, write):
    values = matrix(n, **kind)
    for case, save in BARE.items():
        assert contents(load_graph(write(save(values)))) == truth(values, named=False), case


@sizes
@kinds
def test_a_matrix_with_names_keeps_them_too(n, kind, write):
    values = matrix(n, **kind)
    for case, save in NAMED.items():
        assert contents(load_graph(write(save(framed(values))))) == truth(values), case
    for case, convert in FRAMES.items():
        assert contents(load_graph(convert(framed(values)))) == truth(values), case


@pytest.mark.parametrize("n", [3, 4, 12, 60])
def test_correlations_are_a_symmetric_complete_graph(n, write, small_blocks):
    values = np.corrcoef(np.random.default_rng(0).normal(size=(n, 99)))
    graph = load_graph(write(saved(values)))
    assert graph.in_weights is graph.weights
    assert graph.weights == pytest.approx(values[~np.eye(n, dtype=bool)])


def test_totals_are_known_by_their_sums_in_any_language(write):
    values = matrix(12, whole=True)
    text = with_totals(framed(values), "Gesamtergebnis").to_csv()
    assert contents(load_graph(write(text))) == truth(values)


def test_a_hub_in_the_last_place_is_no_total(write):
    values = nx.to_numpy_array(nx.windmill_graph(4, 3), nodelist=[*range(1, 9), 0])
    assert contents(load_graph(write(framed(values).to_csv()))) == truth(values)


@pytest.mark.parametrize("mark", ["1", "x", "TRUE", "yes"])
@pytest.mark.parametrize("corner", ["", "member"])
@pytest.mark.parametrize("n_clubs", [3, 6, 9])
def test_rows_and_columns_with_other_names_are_two_sets_of_nodes(mark, corner, n_clubs, write):
    joins = np.random.default_rng(1).random((9, n_clubs)) < 0.5
    blank = {"1": "0", "x": "", "TRUE": "FALSE", "yes": "no"}[mark]
    clubs = ["chess", "judo", "choir", "polo", "golf", "darts", "yoga", "go", "film"][:n_clubs]
    frame = pd.DataFrame(np.where(joins, mark, blank), NAMES[:9], clubs)
    graph = nx.empty_graph(NAMES[:9] + clubs)
    graph.add_edges_from((NAMES[row], clubs[column]) for row, column in np.argwhere(joins))
    for source in write(frame.to_csv(index_label=corner)), frame:
        assert contents(load_graph(source)) == contents(load_graph(graph))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",bee,fly,moth\naster,3,7,1\nclover,5,2,9\n", "may be a matrix.*--format bipartite"),
        ("user,1,2,3,4,5\n1,0,4,0,0,5\n2,3,0,0,1,0\n3,0,0,2,0,0\n", "--format bipartite"),
        ("0,1,0,0,1,1\n1,0,0,1,0,0\n0,0,0,1,1,0\n", "3 by 6, not square"),
        (",a,b,c\na,0,1,2\nb,1,0,oops\nc,2,1,0\n", "line 3: 'oops' is not a number"),
        (",a,b,Total\na,1,.2,.7\nb,.2,1,.6\nTotal,.7,.6,1\n", "doesn't hold its sums"),
        ("id,chess,judo\n" + "".join(f"{k},{k % 2},1\n" for k in range(9)), "number the rows"),
        ("0\n1 0\n0 1 0\n1 1 0 0\n0 1 0 1 0\n", "line"),
    ],
)
def test_a_matrix_that_is_unclear_is_refused(text, cause, write):
    with pytest.raises(InputError, match=f"{cause}"):
        load_graph(write(text))


@pytest.mark.parametrize("names", [["source", "a", "b", "sink"], [7, 3, 9, 1], [0, 1, 2, 3, 4]])
def test_any_names_will_do_in_any_order(names, write):
    frame = pd.DataFrame(matrix(len(names), directed=True, whole=True), names, names)
    graph = contents(load_graph(nx.from_pandas_adjacency(frame, nx.DiGraph)))
    for rows in frame, frame.iloc[::-1]:
        assert contents(load_graph(rows)) == contents(load_graph(write(rows.to_csv()))) == graph


@pytest.mark.parametrize(("corner", "names"), [("0", range(1, 6)), ("id", NAMES[:5])])
def test_numbers_may_name_the_rows(corner, names, write):
    values = (matrix(5) > 0).astype(int)
    graph = load_graph(write(pd.DataFrame(values, range(1, 6), names).to_csv(index_label=corner)))
    assert graph.degrees.tolist() == values.sum(axis=0).tolist()


def test_two_names_in_a_square_matrix_are_no_pair_of_endpoints(write):
    values = with_diagonal(matrix(6, directed=True, whole=True), 7)
    frame = pd.DataFrame(values, NAMES[:6], ["cook", "Child1", "Child2", "maid", "nun", "mayor"])
    assert load_graph(write(frame.to_csv())).n_edges == np.count_nonzero(values)


@pytest.mark.parametrize("n", [3, 4])
def test_a_small_square_of_fractions_is_a_matrix_whatever_its_diagonal(n, write):
    values = with_diagonal(matrix(n, directed=True, dense=True), 0.5)
    assert contents(load_graph(write(saved(values)))) == truth(values, named=False)


def test_ids_that_have_become_floats_may_name_a_pivot_tables_columns(write):
    values, ids = matrix(5), np.arange(5.0)
    graph = load_graph(write(pd.DataFrame(values, ids, ids).to_csv(index_label="source")))
    assert graph.degrees.tolist() == np.count_nonzero(values, axis=0).tolist()


def test_one_triangle_is_undirected(write):
    values = matrix(5)
    for half in np.triu, np.tril:
        text = framed(half(values)).replace(0, np.nan).to_csv()
        graph, reading = read_graph(write(text))
        assert (contents(graph), reading.format) == (
            {"weights": truth(values)["weights"]},
            "matrix",
        )


def test_a_frames_rows_and_columns_may_have_names_of_several_levels():
    names, values = pd.MultiIndex.from_product([["a", "b"], ["x", "y"]]), matrix(4)
    graph = load_graph(pd.DataFrame(values, names, names))
    assert (graph.ids[0], graph.degrees.tolist()) == ("(a, x)", (values > 0).sum(0).tolist())


def test_the_zeros_of_a_matrix_market_array_are_no_edges_though_it_is_called_a_pattern(write):
    text = "%%MatrixMarket matrix array pattern general\n3 3\n" + "\n".join("010101010")
    assert load_graph(write(text, "a.mtx")).degrees.tolist() == [1, 2, 1]
