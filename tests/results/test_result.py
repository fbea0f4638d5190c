"""A Result's attributes, its repr, and its conversions."""

import pickle

import igraph
import networkx as nx
import numpy as np
import pytest

import commdetect
from commdetect import Factors, GraphError, Layer, OptionError, detect

NODES = ["b", ("t", 1), 7, "a"]
FINE = np.array([[1, 0, 0], [3, 1, 0], [0, 2, 0], [0, 0, 5]])
COARSE = np.array([[1, 0], [1, 0], [1, 0], [0, 1]])


class Known(commdetect.Method):
    name = "known"

    def run(self, data, context):
        return Factors([Layer(FINE), Layer(COARSE)], best=0)


@pytest.fixture
def graph():
    path = nx.path_graph(NODES)
    path.add_edge("b", ("t", 1), weight=5, calls=9)
    return path


@pytest.fixture
def result(graph):
    return detect(graph, Known, seed=3)


def backwards_igraph(graph):
    other = igraph.Graph(4, [(3, 2), (2, 1), (1, 0)], vertex_attrs={"name": NODES[::-1]})
    other.es[0].update_attributes(graph.edges["b", ("t", 1)])
    return other


def test_the_attributes_are_those_of_the_best_level(result, valid):
    valid(result, NODES)
    assert result.communities == [{"b", ("t", 1)}, {("t", 1), 7}, {"a"}]
    assert result.partition == [{"b", ("t", 1)}, {7}, {"a"}]
    assert result.labels == {"b": 0, ("t", 1): 0, 7: 1, "a": 2}
    assert result.memberships.toarray()[1].tolist() == [0.75, 0.25, 0]
    assert result.best.factor.tolist() == FINE.tolist()
    assert (result.best.parents, result.best.overlapping) == ([0, 0, 1], [("t", 1)])
    assert (result.method, result.seed, result.converged) == ("known", 3, True)


def test_the_repr_reads_as_a_summary(result):
    assert repr(result).splitlines() == [
        "Result of known on 4 nodes (seed 3)",
        "  level 0: 3 communities of 1 to 2 nodes, 1 node in several (best)",
        "  level 1: 2 communities of 1 to 3 nodes",
    ]


def test_levels_go_by_index(result):
    assert result.level() is result.level(0) is result.levels[0]
    assert result.level(-1) is result.level(np.int64(1)) is result.levels[1]
    for level in (2, -3, "best", 0.5, 1.0):
        with pytest.raises(OptionError, match=r"Choose from 0 \(finest\) to 1"):
            result.level(level)


def test_the_frame_has_a_row_for_each_membership_of_each_level(result):
    frame = result.to_frame(confidence=True)
    assert list(frame)[5:] == ["level", "best", "id", "confidence"]
    assert frame["confidence"][:5].tolist() == result.best.confidence[[0, 1, 1, 2, 3]].tolist()
    fine = frame[frame["best"]].iloc[:, :5]
    assert list(fine) == ["node", "community", "membership", "member", "primary"]
    assert fine.to_numpy().tolist() == [
        ["b", 0, 1, True, True],
        [("t", 1), 0, 0.75, True, True],
        [("t", 1), 1, 0.25, True, False],
        [7, 1, 1, True, True],
        ["a", 2, 1, True, True],
    ]
    assert frame.loc[frame["level"] == 1, "community"].tolist() == [0, 0, 0, 1]


def test_the_frame_tells_weak_ties_from_members():
    result = detect(nx.karate_club_graph(), "fkm", ranks=2, assigner="argmax")
    frame = result.to_frame()
    assert len(frame) == 68
    members = frame[frame["member"]].groupby("community")["node"].agg(set)
    assert members.tolist() == result.communities


def test_igraph_conversions_follow_the_given_graphs_order(result, graph):
    other = backwards_igraph(graph)
    assert result.to_vertex_clustering().membership == [0, 0, 1, 2]
    assert result.to_vertex_clustering(other).membership == [2, 1, 0, 0]
    assert result.to_vertex_clustering(other, level=1).membership == [1, 0, 0, 0]
    assert list(result.to_vertex_cover()) == [[0, 1], [1, 2], [3]]
    assert list(result.to_vertex_cover(other)) == [[2, 3], [1, 2], [0]]


@pytest.mark.parametrize("weight", ["weight", "calls", None])
def test_a_clusterings_modularity_uses_the_runs_weights(graph, weight):
    result = detect(graph, Known, weight=weight)
    expected = nx.community.modularity(graph, result.partition, weight=weight)
    for given in (None, backwards_igraph(graph)):
        assert result.to_vertex_clustering(given).modularity == pytest.approx(expected)


def test_annotate_marks_a_copy(result, graph):
    marks = {"community": 0, "communities": "0 1", "membership": 0.75}
    other = backwards_igraph(graph)
    assert result.annotate(graph).nodes[("t", 1)] == result.annotate().nodes[("t", 1)] == marks
    assert result.annotate(graph).edges["b", ("t", 1)]["calls"] == 9
    assert result.annotate(other).vs[2].attributes() == {"name": ("t", 1), **marks}
    assert graph.nodes[("t", 1)] == {}
    assert other.vs.attributes() == ["name"]
    result.annotate(graph).edges["b", ("t", 1)]["calls"] = 0
    assert graph.edges["b", ("t", 1)]["calls"] == 9


def test_conversions_refuse_another_graph(result, graph):
    with pytest.raises(GraphError, match="Node 0 is not in the result"):
        result.annotate(nx.path_graph(4))
    with pytest.raises(GraphError, match="Only networkx and igraph"):
        result.annotate(np.eye(4))
    with pytest.raises(GraphError, match="Expected an igraph graph"):
        result.to_vertex_cover(graph)


@pytest.mark.parametrize("n", [0, 2])
def test_a_result_without_edges_converts_too(n):
    result = detect(nx.empty_graph(n), "leiden")
    assert result.to_frame()["community"].tolist() == list(range(n))
    assert list(result.to_vertex_clustering()) == [[v] for v in range(n)]
    assert list(result.to_vertex_cover()) == [[v] for v in range(n)]
    assert dict(result.annotate().nodes(data="community")) == {v: v for v in range(n)}


def test_a_result_pickles(result):
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.communities, copy.options) == (result.communities, result.options)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_an_annotated_graph_has_the_same_edges_from_both_ends(kind):
    graph = kind()
    graph.add_weighted_edges_from([("a", "b", 2.0), ("c", "b", 3.0), ("c", "c", 4.0)])
    result = commdetect.detect(graph)
    for copy in result.annotate(), result.annotate(graph):
        assert copy.adj == graph.adj
        assert sorted(nx.all_neighbors(copy, "b")) == ["a", "c"]
        copy["a"]["b"]["weight"] = 5
        assert copy.degree("b", "weight") == 8
    assert graph["a"]["b"]["weight"] == 2
