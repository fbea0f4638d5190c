"""Seeded properties of every method on any small graph."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from commdetect import GraphError, OptionError, components, detect

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::commdetect.ConvergenceWarning"
)
quick = settings(max_examples=60, derandomize=True, database=None, deadline=None)

POSITIVE = st.sampled_from([1, 1, 2, 0.5, 0, 1e-9, 1e9]) | st.floats(0.01, 100)
LABELS = st.integers(-20, 20) | st.text(max_size=3) | st.tuples(st.integers(0, 3), st.booleans())
RANKS = st.none() | st.lists(st.integers(1, 5), min_size=1, max_size=3, unique=True).map(
    lambda ranks: sorted(ranks, reverse=True)
)


@st.composite
def graphs(draw):
    kind = draw(st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]))
    graph = nx.empty_graph(draw(st.integers(1, 10)), kind)
    node = st.sampled_from(list(graph))
    weight = draw(st.sampled_from([st.just(1), POSITIVE, POSITIVE | POSITIVE.map(lambda w: -w)]))
    count = draw(st.integers(0, 25))
    edges = st.lists(st.tuples(node, node, weight), min_size=count, max_size=count)
    graph.add_weighted_edges_from(draw(edges))
    return graph


def attempt(graph, method, ranks):
    """Return None for a refusal. A PluginError from a built-in is a fault, and is not caught."""
    ranks = ranks if components("method")[method].takes_ranks else None
    try:
        return detect(graph, method, ranks=ranks, n_jobs=1)
    except (GraphError, OptionError):
        negative = any(weight < 0 for *_, weight in graph.edges(data="weight"))
        assert ranks or (negative and not components("method")[method].signed)
        return None


@quick
@given(graph=graphs(), ranks=RANKS)
def test_any_small_graph_gets_a_valid_result_or_a_refusal(method, valid, graph, ranks):
    if result := attempt(graph, method, ranks):
        valid(result, graph)
        for node in nx.isolates(graph):
            assert all({node} in level.communities for level in result.levels)


@settings(quick, max_examples=25)
@given(graph=graphs(), ranks=RANKS, names=st.lists(LABELS, min_size=10, max_size=10, unique=True))
def test_renaming_nodes_only_renames_the_answer(method, graph, ranks, names):
    plain = attempt(graph, method, ranks)
    renamed = attempt(nx.relabel_nodes(graph, names.__getitem__), method, ranks)
    assert (plain is None) == (renamed is None)
    if plain is not None:
        assert renamed.best_index == plain.best_index
        for ours, theirs in zip(plain.levels, renamed.levels, strict=True):
            assert theirs.communities == [{names[v] for v in c} for c in ours.communities]
            assert theirs.labels == {names[v]: label for v, label in ours.labels.items()}
            np.testing.assert_array_equal(theirs.memberships.toarray(), ours.memberships.toarray())
