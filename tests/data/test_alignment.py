import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, issparse

from commdetect import Features, GraphError, OptionError, as_graph
from commdetect.data.alignment import as_data


def edges_of(data, view):
    return {
        (frozenset((u, v)), w) for u, v, w in data.layer(view).to_networkx().edges(data="weight")
    }


def test_views_are_aligned_by_label():
    work = nx.Graph([("a", "b"), ("b", "c"), ("c", "c")])
    lunch = igraph.Graph.TupleList([("d", "c", 2.0), ("c", "a", 3.0)], weights=True)
    table = pd.DataFrame({"age": [4.0, 1.0, np.nan], "pay": [40, None, None]}, index=list("dab"))
    data = as_data({"work": as_graph(work), "lunch": lunch, "hr": Features(table)})
    assert data.nodes == list("abcd")
    assert [view.present.tolist() for view in data.views] == [
        [True, True, True, False],
        [True, False, True, True],
        [True, False, False, True],
    ]
    assert edges_of(data, data.views[0]) == {(frozenset(pair), 1) for pair in ("ab", "bc", "c")}
    assert edges_of(data, data.views[1]) == {(frozenset("cd"), 2), (frozenset("ac"), 3)}
    np.testing.assert_array_equal(data.views[2].matrix, [[1, np.nan], [0, 0], [0, 0], [4, 40]])
    assert data.views[2].features == ["age", "pay"]


def test_row_i_of_an_unlabelled_table_is_node_i():
    data = as_data([nx.Graph([(2, 0), (0, 1)]), Features(np.array([10, 11, 12]))])
    assert data.nodes == [2, 0, 1]
    assert data.views[1].matrix.ravel().tolist() == [12, 10, 11]


@pytest.mark.parametrize(
    "table",
    [
        np.ma.masked_equal([[1, 9], [0, 2]], 9),
        pd.DataFrame([[True, None], [False, 2]]).convert_dtypes(),
        pd.DataFrame([[1, pd.NA], [0, 2]], dtype=object),
        csr_array([[1, np.nan], [0, 2]]),
        [[1, None], [0, 2]],
    ],
)
def test_every_way_to_mark_a_missing_value(table):
    matrix = as_data(Features(table)).views[0].matrix
    assert issparse(matrix) == issparse(table)
    np.testing.assert_array_equal(csr_array(matrix).toarray(), [[1, np.nan], [0, 2]])


@pytest.mark.parametrize("convert", [lambda graph: graph, igraph.Graph.from_networkx])
def test_an_edge_attribute_splits_one_graph(convert):
    graph = nx.MultiGraph()
    graph.add_edges_from([(0, 1), (1, 2)], kind="work", weight=2)
    graph.add_edge(0, 1, kind="lunch")
    data = as_data(convert(graph), layer="kind")
    views = {view.name: view for view in data.views}
    assert edges_of(data, views["work"]) == {(frozenset([0, 1]), 2), (frozenset([1, 2]), 2)}
    assert edges_of(data, views["lunch"]) == {(frozenset([0, 1]), 1)}
    assert views["lunch"].present.tolist() == [True, True, False]


def test_only_some_views_need_the_weight_attribute():
    views = [nx.Graph([(0, 1, {"hours": 5})]), nx.Graph([(0, 1, {"weight": 7})])]
    assert [view.matrix[0, 1] for view in as_data(views, "hours").views] == [5, 1]
    with pytest.raises(OptionError, match="Did you mean 'hours'"):
        as_data(views, "hour")


def test_views_may_be_linked_through_others():
    assert as_data([nx.Graph([pair]) for pair in ("ab", "cd", "bc")]).n_nodes == 4


@pytest.mark.parametrize(
    ("views", "message"),
    [
        ([], "empty"),
        ({0: [1, 2]}, "View 0: .*list.*networkx"),
        ({"x": nx.Graph([(1, 2)]), "y": nx.Graph(["12"])}, "view 'x'.* 1.*view 'y'.*'1'"),
        ({"x": Features(np.ones((3, 2))), "y": Features(np.ones((4, 2)))}, "'x' has 3.*'y' has 4"),
        ({"g": nx.Graph([(1, 2)]), "t": Features(np.ones((2, 2)))}, "'t' has no labels.*node 2"),
        ({"t": np.ones((3, 2))}, "View 't': .*Features"),
        ({"t": Features(pd.DataFrame({"town": [1, "Ry"]}))}, "View 't': Column 'town'.*'Ry'"),
        (Features(pd.DataFrame({"x": [1, 2]}, index=["a", "a"])), "'a' occurs 2 times"),
        (Features(np.array([[1, np.inf]])), "Feature 1 of node 0 is inf"),
        (Features(csr_array([[1, -np.inf]])), "Feature 1 of node 0 is -inf"),
        (Features(np.ones((2, 2)), nodes="abc"), "3 labels.*2 rows"),
        (Features(np.ones((2, 0))), "no columns"),
        (Features(np.ones((2, 2, 2))), "table with a row a node"),
    ],
)
def test_bad_views_are_named(views, message):
    with pytest.raises(GraphError, match=message):
        as_data(views)


def test_bad_layers_are_named():
    graph = nx.Graph([(0, 1, {"kind": "work"}), (1, 2, {})])
    with pytest.raises(GraphError, match=r"Edge \(1, 2\) has None"):
        as_data(graph, layer="kind")
    with pytest.raises(OptionError, match="Did you mean 'kind'"):
        as_data(graph, layer="knd")
    with pytest.raises(OptionError, match="Leave layer out"):
        as_data([graph], layer="kind")
