"""The levels that no one asks for cost nothing, and are the same whenever they are asked for."""

import copy
import pickle
from dataclasses import replace

import networkx as nx
import pytest

import commdetect
from commdetect import Factors, PluginError, detect

GRAPH = nx.random_geometric_graph(300, 0.11, seed=0)


def deferring(other_layers):
    class Deferring(commdetect.Method):
        name = "deferring"

        def run(self, data, context):
            return replace(Factors.from_labels([0, 0, 1, 1, 2, 2]), other_layers=other_layers)

    return Deferring


def test_other_layers_are_made_once_and_only_when_needed():
    calls = []

    def other_layers():
        calls.append(1)
        return Factors.from_labels(range(6)).layers, Factors.from_labels([0] * 4 + [1] * 2).layers

    result = detect(nx.path_graph(6), deferring(other_layers))
    assert (result.partition, result.best.overlapping, calls) == ([{0, 1}, {2, 3}, {4, 5}], [], [])
    assert result.best.parents == [0, 0, 1]
    assert [len(level.partition) for level in result.levels] == [6, 3, 2]
    assert result.levels[result.best_index] is result.best
    assert calls == [1]


@pytest.mark.parametrize("other_layers", [lambda: 1 / 0, lambda: ([], ["a layer"])])
def test_a_fault_in_them_still_names_the_plugin(other_layers):
    result = detect(nx.path_graph(6), deferring(other_layers))
    with pytest.raises(PluginError, match="deferring"):
        len(result.levels)


@pytest.mark.parametrize(
    "duplicate", [replace, copy.deepcopy, lambda r: pickle.loads(pickle.dumps(r))]
)
def test_a_copy_has_every_level(duplicate):
    expected = detect(GRAPH)
    assert len(expected.levels) > 2
    assert duplicate(detect(GRAPH)).to_frame().equals(expected.to_frame())


def test_changing_the_graph_afterwards_does_not_change_them():
    matrix = nx.to_scipy_sparse_array(GRAPH, dtype=float)
    expected, result = detect(matrix).to_frame(), detect(matrix)
    matrix.indices[:], matrix.data[:] = 0, -1
    assert result.to_frame().equals(expected)
