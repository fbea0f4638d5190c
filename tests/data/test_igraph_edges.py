import igraph
import pytest

from commdetect.data import igraph_edges

ENDS = [(3, 1), (0, 2), (2, 2), (1, 3), (3, 1), (4, 0)]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("ends", [[], ENDS])
def test_the_arrays_hold_the_edge_list(ends, directed, monkeypatch):
    graph = igraph.Graph(6, [(5, 0), *ends], directed=directed)
    graph.delete_edges([0])
    expected = list(map(list, graph.get_edgelist()))
    monkeypatch.setattr(igraph.Graph, "get_edgelist", None)
    assert igraph_edges.igraph_ends(graph).tolist() == expected


def test_another_layout_is_not_read(monkeypatch):
    graph, other = igraph.Graph(ENDS), igraph.Graph.Ring(5)
    monkeypatch.setattr(graph, "_raw_pointer", other._raw_pointer)
    assert igraph_edges.igraph_ends(graph).tolist() == list(map(list, graph.get_edgelist()))
