"""The searches and the kernels that group nodes, against dense numpy."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import commdetect
from commdetect import Context
from commdetect_plugins.core import grouping, moving
from commdetect_plugins.core.connectivity import mended
from commdetect_plugins.core.leiden import Search
from commdetect_plugins.core.quotient import QuotientGraph
from commdetect_plugins.core.ranked import best_with_ranks, with_ranks

LABELS = np.repeat(np.arange(4, dtype=np.int32), 12)


def same(labels):
    return labels[:, None] == labels


def quality(network, labels, resolution):
    skew = network.skew if len(network.skew) else np.zeros(network.size)
    by_chance = (np.outer(network.mass, network.mass) - np.outer(skew, skew)) / network.total
    return ((network.matrix.toarray() - resolution * by_chance) * same(labels)).sum()


@pytest.fixture
def network(noisy_graph):
    return QuotientGraph.of(noisy_graph)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_contraction_sums_the_blocks(noisy_graph, network):
    members = np.eye(4)[LABELS]
    blocks = members.T @ noisy_graph.adjacency.toarray() @ members
    groups = network.contracted(LABELS)
    np.testing.assert_allclose(groups.matrix.toarray() + np.diag(groups.inside), blocks, rtol=1e-5)
    np.testing.assert_allclose(network.weight_inside(LABELS), np.diag(blocks), rtol=1e-5)
    assert groups.sizes.tolist() == [12] * 4


def test_inner_edges_are_those_within_kept_communities(network):
    inner = network.within(np.where(LABELS == 2, -1, LABELS))
    expected = network.matrix.toarray() * same(LABELS) * (LABELS != 2)
    np.testing.assert_array_equal(inner.matrix.toarray(), expected)
    np.testing.assert_allclose(inner.mass, expected.clip(0).sum(axis=1))


def test_copies_lie_side_by_side(network):
    expected = np.kron(np.eye(3), network.matrix.toarray())
    np.testing.assert_array_equal(network.repeated(3).matrix.toarray(), expected)


def test_compact_numbers_by_first_appearance():
    labels = np.array([7, 2, 7, 9, 2], dtype=np.int32)
    assert grouping.compact(labels) == 3
    assert labels.tolist() == [0, 1, 0, 2, 1]


def test_shared_pairs_are_counted_in_each_community(rng):
    others = rng.integers(3, size=48, dtype=np.int32)
    expected = np.bincount(LABELS, np.triu(same(LABELS) & same(others), 1).sum(axis=1))
    np.testing.assert_array_equal(grouping.shared_pairs(LABELS, others), expected)


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize("is_directed", [False, True])
@pytest.mark.parametrize("resolution", [0.5, 1, 3])
def test_a_node_makes_the_best_of_all_moves(network, rng, resolution, is_directed, at_once):
    if is_directed:
        network = replace(network, skew=network.mass * rng.uniform(-1, 1, 48))
    start = rng.integers(6, size=48, dtype=np.int32)
    rules = network.price(resolution), moving.NO_LIMIT, False, network.is_signed
    for node in range(48):
        labels, order = start.copy(), np.array([node], dtype=np.int32)
        state = labels, moving.totals_of(network.masses, labels, 48), np.ones(48, dtype=bool)
        inputs, moves = (network.edges, network.masses, rules, order, 1, state), moving.new_moves(1)
        if moving.sweep(*inputs, moving.new_scratch(48), moves, at_once) and not at_once:
            moving.make_moves(moves, network.masses, rules, state, order)
        options = [np.where(np.arange(48) == node, label, start) for label in range(7)]
        best = max(quality(network, option, resolution) for option in options)
        assert quality(network, labels, resolution) == pytest.approx(best)


def test_leiden_gives_connected_communities_from_any_start(network, rng):
    labels = Search(1, rng).leiden(network, rng.integers(3, size=48, dtype=np.int32))
    pieces, _ = connected_components((network.matrix.toarray() > 0) * same(labels))
    assert pieces == len(set(labels)) < 10


def test_searches_reach_the_known_optimum_of_the_karate_club(rng):
    network = QuotientGraph.of(commdetect.as_graph(nx.karate_club_graph(), weight=None))
    search = Search(1, rng)
    found = [search.leiden(network, search.louvain(network)[-1]) for _ in range(10)]
    assert max(map(network.modularity, found)) == pytest.approx(0.4198, 1e-3)


def test_every_step_shares_its_work_and_any_number_of_threads_finds_the_same():
    graph = commdetect.as_graph(commdetect.load_dataset("planted-overlap", nodes=20_000).graph)
    found = []
    for n_jobs in (1, 2, 8):
        shares = []

        class Counting(Context):
            def map(self, function, items, shares=shares):
                shares.append(len(items := list(items)))
                return super().map(function, items)

        network = QuotientGraph.of(graph, Counting(n_jobs=n_jobs))
        search = Search(1, np.random.default_rng(0))
        labels = search.moved(network)
        for step in (search.moved, search._refined, QuotientGraph.contracted):
            shares.clear()
            step(network, labels)
            assert max(shares) == n_jobs
        found.append(search.leiden(network).tolist())
    assert found[0] == found[1] == found[2]


def test_stray_pieces_join_a_neighbour_or_stand_alone():
    graph = nx.ring_of_cliques(4, 5)
    graph.add_edge(0, 20)
    labels = np.array([0] * 5 + [1] * 5 + [0] * 5 + [2] * 5 + [1], dtype=np.int32)
    found = mended(QuotientGraph.of(commdetect.as_graph(graph)), labels, 1.0)
    assert found.tolist() == [0] * 5 + [1] * 5 + [3] * 5 + [2] * 5 + [0]


@pytest.mark.parametrize("known", [None, [], [np.array([LABELS, np.arange(48) // 4], np.int32)]])
@pytest.mark.parametrize("ranks", [(1,), (4,), (48,), (47, 9, 2)])
def test_ranks_are_met_exactly_and_nest(network, rng, ranks, known):
    if known is None:
        levels = with_ranks(network, ranks, rng)
    else:
        levels = best_with_ranks(network, known, ranks, rng)
    assert tuple(len(set(labels)) for labels in levels) == ranks
    assert not (same(levels[0]) & ~same(levels[-1])).any()


@pytest.mark.parametrize("theta", [0, 0.5, 2])
def test_the_refinement_draws_a_part_in_proportion_to_exp_gain_over_theta(theta):
    # In each of many paths the middle node chooses first, between gains of 1 and 2.
    path = nx.Graph([(0, 1, {"weight": 1}), (0, 2, {"weight": 2})])
    paths = QuotientGraph.of(commdetect.as_graph(path)).repeated(4000)
    parts, middles = paths.singletons(), np.arange(0, paths.size, 3, dtype=np.int32)
    totals = paths.mass.copy(), paths.skew.copy(), paths.sizes.copy()
    inputs = paths.edges, paths.masses, 0.0, (float(theta), 7), middles, 0 * parts
    moving.refine(*inputs, parts, totals, moving.new_scratch(paths.size))
    expected = 1 / (1 + np.exp(-1 / theta)) if theta else 1
    assert np.mean(parts[middles] == middles + 2) == pytest.approx(expected, abs=0.02)


def test_pieces_are_the_components_of_the_positive_edges_in_each_community(network, rng):
    for count in (1, 5, 20):
        labels = rng.integers(count, size=48, dtype=np.int32)
        expected = connected_components((network.matrix.toarray() > 0) * same(labels))[1]
        assert network.pieces(labels).tolist() == expected.tolist()
