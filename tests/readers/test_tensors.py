"""PyTorch's and PyTorch Geometric's objects, through stand-ins that have their methods."""

import numpy as np
import pytest

import rwt
from rwt import InputError
from rwt.readers import load_graph, read_graph
from tests.readers.support import contents


class Tensor:
    layout = "torch.strided"

    def __init__(self, values):
        self._values = np.array(values)
        self.dtype, self.ndim, self.shape = (
            self._values.dtype,
            self._values.ndim,
            self._values.shape,
        )

    def __array__(self, *_, **__):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad")

    def __len__(self):
        return len(self._values)

    def __getitem__(self, index):
        return Tensor(self._values[index])

    def to_sparse(self):
        return Sparse(self._values)

    def detach(self):
        return self

    cpu = to_sparse_coo = coalesce = detach

    def numpy(self):
        return self._values


class Sparse(Tensor):
    layout = "torch.sparse_csr"

    def indices(self):
        return Tensor(np.nonzero(self._values))

    def values(self):
        return Tensor(self._values[self._values != 0])


class Data:
    edge_stores = is_directed = num_nodes = None

    def __init__(self, **fields):
        self._fields, self.num_nodes = fields, 4
        self.edge_index = fields.get("edge_index")

    def to_dict(self):
        return dict(self._fields)

    def __iter__(self):
        return iter(self._fields.items())


class Batch(Data):
    def to_data_list(self):
        return [data(), Data(edge_index=Tensor([[0], [1]]))]


INDEX = [[0, 1, 1], [1, 0, 2]]
MATRIX = np.array([[0, 2, 0, 0], [1, 0, 5, 0], [0] * 4, [0] * 4], float)
WANTED = {"weights": {(0, 1): 2, (1, 2): 5}, "arcs": {(0, 1), (1, 0), (1, 2)}}


def data(**fields):
    return Data(edge_index=Tensor(INDEX), **fields)


@pytest.mark.parametrize(
    "source",
    [
        data(edge_weight=Tensor([2, 1, 5])),
        Data(adj_t=Sparse(MATRIX.T)),
        Sparse(MATRIX),
        Tensor(MATRIX),
    ],
)
def test_weights_direction_and_isolated_nodes_are_read(source):
    graph = load_graph(source)
    assert (contents(graph), graph.n_nodes) == (WANTED, 4)


def test_an_edge_index_of_three_edges_is_read():
    for source in (Tensor(INDEX), tuple(map(Tensor, INDEX))):
        assert contents(load_graph(source, directed=True))["arcs"] == WANTED["arcs"]


def test_features_count_only_when_named():
    source = data(edge_attr=Tensor([[2], [1], [5]]), x=Tensor(np.eye(3)[[2, 0, 0, 1]]))
    assert read_graph(source)[1].possible_weights == ("edge_attr",)
    labels = {"labels": dict(enumerate("2001"))}
    assert contents(load_graph(source, weights="edge_attr", labels="x")) == WANTED | labels


def test_a_batch_is_many_graphs():
    with pytest.raises(InputError, match="many graphs"):
        load_graph(Batch())
    for graphs, sizes in (Batch(), [2, 1]), ([Batch()] * 2, [2, 1] * 2), (data(), [2]):
        collection = rwt.Collection.build(graphs)
        assert [collection[name].n_edges for name in collection] == sizes


def test_a_hypergraph_is_refused():
    with pytest.raises(InputError, match="hyperedges"):
        load_graph(type("HyperGraphData", (Data,), {})(edge_index=Tensor(INDEX)))


def test_the_padding_of_a_dense_graph_is_no_node():
    mask, x = Tensor([True, True, True, False]), Tensor([[7], [8], [7], [0]])
    graph = load_graph(Data(adj=Tensor(MATRIX), mask=mask, x=x), labels="x")
    assert contents(graph) == WANTED | {"labels": {0: "7", 1: "8", 2: "7"}}
